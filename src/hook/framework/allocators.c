#include "hook/framework/allocators.h"

#include <stdatomic.h>

#include "device/vendor/hip.h"
#include "hook/hook.h"
#include "hook/modules.h"

void allocators_attach(void)
{
    static _Atomic uint64_t loads_seen;
    static atomic_flag busy = ATOMIC_FLAG_INIT;
    uint64_t loads = module_load_count();
    if (loads == loads_seen || atomic_flag_test_and_set(&busy))
        return;
    loads_seen = loads;
    pytorch_attach();
    xla_attach();
    cupy_attach();
    atomic_flag_clear(&busy);
}

/* A framework makes one of these calls before its first array. On CUDA it is cuInit. */
HOOK_PROBE(hipInit)
{
    allocators_attach();
    hook_forward(call);
}
HOOK_SAME_PROBE(hipGetDeviceCount, hipInit);
