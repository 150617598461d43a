/*
 * Most operators make their outputs without the dispatcher, and then launch. Every device's
 * tensors come from these two functions of libtorch_cpu, which the loader lets us stand around.
 */
#include <errno.h>

#include "hook/framework/context/torch.h"
#include "hook/modules.h"

/* Elsewhere the place for the result is passed in a register that C cannot name. */
#if defined(__x86_64__)

#define EMPTY_GENERIC                                                                              \
    "_ZN2at6detail13empty_genericEN3c108ArrayRefIlEEPNS1_9AllocatorENS1_14DispatchKeySetENS1_"     \
    "10ScalarTypeESt8optionalINS1_12MemoryFormatEE"
#define EMPTY_STRIDED_GENERIC                                                                      \
    "_ZN2at6detail21empty_strided_genericEN3c108ArrayRefIlEES3_PNS1_9AllocatorENS1_"               \
    "14DispatchKeySetENS1_10ScalarTypeE"

/* Both take seven words of arguments at most, which are passed on as they came. */
typedef uint64_t *make_tensor(uint64_t *result, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                              uint64_t, uint64_t);

static make_tensor *find_real(const char *symbol, const void *return_address)
{
    int saved_errno = errno;
    struct module caller = module_at(return_address), library = module_providing(&caller, symbol);
    make_tensor *real = module_function(&library, symbol);
    errno = saved_errno;
    return real;
}

#define STAND_AROUND(function, symbol)                                                             \
    __attribute__((visibility("default"))) make_tensor function __asm__(symbol);                   \
    uint64_t *function(uint64_t *result, uint64_t a, uint64_t b, uint64_t c, uint64_t d,           \
                       uint64_t e, uint64_t f, uint64_t g)                                         \
    {                                                                                              \
        static make_tensor *_Atomic real;                                                          \
        if (!real)                                                                                 \
            real = find_real(symbol, __builtin_return_address(0));                                 \
        real(result, a, b, c, d, e, f, g);                                                         \
        torch_note_new_tensor(*result);                                                            \
        return result;                                                                             \
    }

STAND_AROUND(torch_empty, EMPTY_GENERIC)
STAND_AROUND(torch_empty_strided, EMPTY_STRIDED_GENERIC)

#endif
