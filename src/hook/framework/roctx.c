/* ROCTx ranges. The program keeps the library's own ids. */
#include <pthread.h>

#include "base/map.h"
#include "capture/capture.h"
#include "device/vendor/function.h"
#include "hook/hook.h"

API_FUNCTION(void, roctxMarkA, const char *message)
API_FUNCTION(int, roctxRangePushA, const char *message)
API_FUNCTION_VOID(int, roctxRangePop)
API_FUNCTION(uint64_t, roctxRangeStartA, const char *message)
API_FUNCTION(void, roctxRangeStop, uint64_t id)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map ranges_by_id;

/* A mark is a range with nothing in it. */
HOOK_PROBE(roctxMarkA)
{
    hook_forward(call);
    capture_range_push(args->message ?: "");
    capture_range_pop();
}

HOOK_PROBE(roctxRangePushA)
{
    hook_forward(call);
    capture_range_push(args->message ?: "");
}

HOOK_PROBE(roctxRangePop)
{
    capture_range_pop();
    hook_forward(call);
}

HOOK_PROBE(roctxRangeStartA)
{
    hook_forward(call);
    uint32_t range = capture_range_begin(args->message ?: "");
    pthread_mutex_lock(&lock);
    if (range)
        map_put(&ranges_by_id, (uintptr_t)call->result, range);
    pthread_mutex_unlock(&lock);
}

HOOK_PROBE(roctxRangeStop)
{
    pthread_mutex_lock(&lock);
    uint32_t range = (uint32_t)map_remove(&ranges_by_id, args->id);
    pthread_mutex_unlock(&lock);
    if (range)
        capture_range_end(range);
    hook_forward(call);
}
