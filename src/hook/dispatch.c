#include "hook/dispatch.h"

#include <errno.h>

#include "capture/capture.h"
#include "hook/collectives/private.h"
#include "hook/journal.h"

struct active_call {
    struct hook_call call;
    const struct hook_binding *binding;
    void *arguments;
    uint64_t *result;
    int *errno_place;
    int program_errno;
};

static HOOK_THREAD_LOCAL const struct hook_binding *entering;
static HOOK_THREAD_LOCAL struct active_call *current;

bool dispatch_is_program(void)
{
    return !current;
}

struct hook_runtime *dispatch_current_runtime(void)
{
    return current ? current->call.runtime : NULL;
}

struct hook_call *hook_suspend(void)
{
    struct active_call *suspended = current;
    current = NULL;
    return (struct hook_call *)suspended;
}

void hook_resume(struct hook_call *suspended)
{
    current = (struct active_call *)suspended;
}

/* Its known relatives needed a probe, so what this one does cannot be vouched for. */
__attribute__((cold, noinline)) static void enter_unknown(const struct hook_binding *binding)
{
    int saved_errno = errno;
    capture_gap(NULL, "an unknown variant of %s", binding->function->base_name);
    errno = saved_errno;
}

void *dispatch_enter(const struct hook_binding *binding, uintptr_t caller)
{
    if (!dispatch_is_program() || private_hides(binding, caller))
        return binding->real;
    if (!binding->shape) {
        if (binding->probe)
            enter_unknown(binding);
        return binding->real;
    }
    entering = binding;
    return binding->shape->wrapper;
}

static int **status_pointer(const struct call_function *function, void *arguments)
{
    return (int **)((char *)arguments + function->parameters.fields[function->status_field].offset);
}

static inline int forward(struct active_call *active)
{
    struct hook_call *call = &active->call;
    const struct hook_binding *binding = active->binding;
    *active->errno_place = active->program_errno;
    binding->shape->invoke(binding->real, active->arguments, active->result);
    active->program_errno = *active->errno_place;

    call->result = (void *)(uintptr_t)active->result[0];
    if (binding->function->returns_status)
        call->status = (int)active->result[0];
    else if (binding->function->status_field != CALL_NO_FIELD)
        call->status = **status_pointer(binding->function, active->arguments);
    return call->status;
}

int hook_forward(struct hook_call *call)
{
    return forward((struct active_call *)call);
}

void hook_answer(struct hook_call *call, int status)
{
    struct active_call *active = (struct active_call *)call;
    const struct call_function *function = active->binding->function;
    call->status = status;
    if (function->returns_status)
        active->result[0] = (uint32_t)status;
    else if (function->status_field != CALL_NO_FIELD)
        **status_pointer(function, active->arguments) = status;
}

void hook_answer_pointer(struct hook_call *call, void *result)
{
    call->result = result;
    ((struct active_call *)call)->result[0] = (uintptr_t)result;
}

/* Works on a copy of the arguments, since the log keeps the program's. */
__attribute__((noinline)) static void run_on_copy(struct active_call *active,
                                                  const struct hook_probe *probe)
{
    const struct call_function *function = active->binding->function;
    uint64_t copy[SHAPE_MAX_ARGUMENT_WORDS];
    int status = 0;
    active->arguments = memcpy(copy, active->arguments, function->parameters.size);
    if (function->status_field != CALL_NO_FIELD && !*status_pointer(function, copy))
        *status_pointer(function, copy) = &status;
    if (probe)
        probe->run(&active->call, copy);
    else
        forward(active);
    active->arguments = NULL;
}

void dispatch_call(void *arguments, uint64_t *result)
{
    const struct hook_binding *binding = entering;
    const struct call_function *function = binding->function;
    struct active_call active = {.call = {binding->runtime, function->name, function->per_thread},
                                 .binding = binding,
                                 .arguments = arguments,
                                 .result = result,
                                 .errno_place = &errno,
                                 .program_errno = errno};
    current = &active;
    bool follows = function->role != CALL_ORDINARY || journal_start();
    uint64_t begin = follows && function->role != CALL_SILENT ? journal_begin() : 0;

    if (function->status_field != CALL_NO_FIELD || (follows && binding->probe))
        run_on_copy(&active, follows ? binding->probe : NULL);
    else
        forward(&active);

    if (begin)
        journal_call(binding, begin, active.call.status, arguments, result);
    if (follows && active.call.status && binding->runtime->on_failure)
        binding->runtime->on_failure->run(&active.call, arguments);
    current = NULL;
    *active.errno_place = active.program_errno;
}
