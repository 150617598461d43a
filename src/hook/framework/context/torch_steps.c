#include "hook/framework/context/torch_steps.h"

#include <pthread.h>
#include <stdatomic.h>

#include "capture/capture.h"

#define MAX_CALLS 128

enum stage {
    STAGE_BETWEEN, /* before the first step, or after an update */
    STAGE_FORWARD,
    STAGE_BACKWARD,
};

struct calls {
    size_t count;
    struct {
        uint64_t code, position;
    } list[MAX_CALLS]; /* innermost first */
};

static _Atomic enum stage stage;
static struct {
    pthread_t thread;
    struct calls calls;
} update;

void steps_note_forward(void)
{
    enum stage expected = STAGE_BETWEEN;
    if (stage == expected && atomic_compare_exchange_strong(&stage, &expected, STAGE_FORWARD))
        capture_step_begin();
}

void steps_note_backward(void)
{
    if (stage != STAGE_BACKWARD && atomic_exchange(&stage, STAGE_BACKWARD) == STAGE_BETWEEN)
        capture_step_begin();
}

/* None if they do not fit, since comparing starts with the outermost. */
static void read_calls(uint64_t frame, struct calls *calls)
{
    for (calls->count = 0; frame && calls->count < MAX_CALLS; frame = python_caller(frame)) {
        calls->list[calls->count].code = python_code(frame);
        calls->list[calls->count].position = python_position(frame);
        calls->count += python_code(frame) != 0;
    }
    calls->count = frame ? 0 : calls->count;
}

void steps_note_update(uint64_t frame)
{
    if (stage != STAGE_BACKWARD)
        return;
    context_lock();
    update.thread = pthread_self();
    read_calls(frame, &update.calls);
    stage = STAGE_BETWEEN;
    context_unlock();
}

/* Whether the outermost function that has moved since the update has moved backwards. */
static bool has_turned(const struct calls *then, const struct calls *now)
{
    for (size_t i = then->count, j = now->count;
         i-- > 0 && j-- > 0 && then->list[i].code == now->list[j].code;)
        if (then->list[i].position != now->list[j].position)
            return now->list[j].position < then->list[i].position;
    return false;
}

void steps_note_work(uint64_t frame)
{
    if (stage != STAGE_BETWEEN)
        return;
    struct calls now;
    now.count = 0;
    context_lock();
    if (update.calls.count && pthread_equal(update.thread, pthread_self()))
        read_calls(frame, &now);
    bool turned = has_turned(&update.calls, &now);
    context_unlock();
    if (turned)
        steps_note_forward();
}
