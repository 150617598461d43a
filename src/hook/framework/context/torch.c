#include "hook/framework/context/torch.h"

#include <errno.h>
#include <pthread.h>

#include "capture/capture.h"
#include "hook/framework/context/torch_names.h"
#include "hook/framework/context/torch_state.h"
#include "hook/framework/context/torch_steps.h"
#include "hook/framework/context/torch_tensors.h"

enum {
    MAX_DEPTH = 64,
    MAX_NAME = 112,
    REMEMBERED_NODES = 1 << 16,
};

enum role {
    ROLE_OPERATOR,
    ROLE_ENGINE, /* the autograd engine, around a node and the sums of its gradients */
    ROLE_NODE,
    ROLE_RESIZE,
    ROLE_VIEW, /* which launches nothing */
};

/* One at::RecordFunction that is running. */
struct scope {
    const struct torch_record *record;
    enum role role;
    struct python_place place;
    struct site site;
    bool lacks_site; /* until it launches */
    bool is_backward;
    bool updates_weights;
    uint64_t engine_frame; /* in a backward pass, the Python frame that waits for it */
    int64_t sequence;
    uint64_t thread;
    uint64_t resized; /* the tensor, with ROLE_RESIZE */
    struct tensors_mark mark;
    char name[MAX_NAME];
};

struct thread {
    size_t depth;
    const struct torch_record *optimizer; /* while its step runs */
    uint64_t launching_frame;             /* where Python itself issues the work */
    struct tensors tensors;
    struct scope scopes[MAX_DEPTH];
};

/* Where the latest autograd nodes were made. */
static struct node {
    uint64_t key;
    struct site site;
} nodes[REMEMBERED_NODES];

static HOOK_THREAD_LOCAL struct thread *this_thread;
static pthread_key_t thread_key;

static void end_thread(void *state)
{
    struct thread *thread = state;
    this_thread = NULL;
    tensors_free(&thread->tensors);
    free(thread);
}

static void make_thread_key(void)
{
    pthread_key_create(&thread_key, end_thread);
}

static struct thread *begin_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_thread_key);
    if ((this_thread = calloc(1, sizeof *this_thread)))
        pthread_setspecific(thread_key, this_thread);
    return this_thread;
}

static struct scope *innermost(struct thread *thread)
{
    return thread && thread->depth ? &thread->scopes[thread->depth - 1] : NULL;
}

/* A thread's nodes lie in a row, so that the latest of them all have a place. */
static uint64_t node_key(uint64_t thread, int64_t sequence)
{
    return map_mix(0, thread) + (uint64_t)sequence;
}

static struct site site_of_node(const struct torch_event *event)
{
    uint64_t key = node_key(event->thread, event->sequence);
    const struct node *node = &nodes[key % REMEMBERED_NODES];
    context_lock();
    struct site site = event->sequence >= 0 && node->key == key ? node->site : (struct site){0};
    context_unlock();
    return site;
}

/* Those that operators inside this one have made are theirs already. */
static void remember_nodes(const struct scope *scope, int64_t end)
{
    context_lock();
    for (int64_t i = MAX(scope->sequence, end - REMEMBERED_NODES); i < end; i++) {
        uint64_t key = node_key(scope->thread, i);
        if (nodes[key % REMEMBERED_NODES].key != key)
            nodes[key % REMEMBERED_NODES] = (struct node){key, scope->site};
    }
    context_unlock();
}

static bool has_made_nodes(const struct scope *scope)
{
    return scope->role != ROLE_NODE && scope->sequence >= 0 &&
           torch_next_sequence() > scope->sequence;
}

/*
 * For Python code that runs inside `around`. In a backward pass it stands for the forward operator,
 * unless it calls modules, as a checkpoint does to compute them again.
 */
static struct python_origin find_origin(uint64_t frame, const struct scope *around, bool may_learn)
{
    bool is_backward = around && around->is_backward;
    context_lock();
    struct python_origin origin = python_origin(frame, is_backward ? around->engine_frame : 0);
    if (may_learn && torch_names_are_due(origin.module)) {
        context_unlock();
        torch_names_learn(frame, origin.module);
        context_lock();
    }
    origin.site.module = torch_module_name(origin.module);
    context_unlock();
    if (is_backward && !origin.module)
        origin.site = around->site;
    else if (is_backward && around->site.file && !origin.is_users_line)
        origin.site = (struct site){origin.site.module, around->site.file, around->site.line};
    return origin;
}

#define BEGINS(name, prefix) (strncmp(name, prefix, sizeof(prefix) - 1) == 0)

static enum role role_of(const struct torch_event *event, size_t length)
{
#define NAMED(text) (length == sizeof(text) - 1 && memcmp(event->name, text, sizeof(text) - 1) == 0)
    if (event->scope == TORCH_SCOPE_BACKWARD)
        return ROLE_NODE;
    if (NAMED("aten::view") || NAMED("aten::detach") || NAMED("aten::as_strided") ||
        NAMED("aten::t") || NAMED("aten::transpose") || NAMED("record_param_comms"))
        return ROLE_VIEW;
    if (NAMED("aten::resize_") && event->input_count)
        return ROLE_RESIZE;
    return event->name[0] && event->name[1] == 'u' && BEGINS(event->name, "autograd::engine::")
               ? ROLE_ENGINE
               : ROLE_OPERATOR;
}

static bool updates_by_hand(const struct torch_event *event, const struct python_origin *origin)
{
    static const char *const by_hand[] = {"aten::add_", "aten::sub_", "aten::_foreach_add_",
                                          "aten::_foreach_sub_"};
    for (size_t i = 0; origin->is_users_own_call && i < COUNT_OF(by_hand); i++)
        if (strcmp(event->name, by_hand[i]) == 0)
            return !origin->module && !torch_records_gradients();
    return false;
}

static void begin_backward(struct scope *scope, struct scope *parent,
                           const struct torch_event *event)
{
    steps_note_backward();
    scope->is_backward = true;
    scope->lacks_site = false;
    scope->engine_frame = scope->place.frame;
    scope->site = scope->role == ROLE_NODE ? site_of_node(event) : (struct site){0};
    if (scope->role == ROLE_NODE && parent && parent->role == ROLE_ENGINE)
        parent->site = scope->site;
}

static void begin_from_python(const struct thread *thread, struct scope *scope,
                              const struct scope *parent, const struct torch_event *event)
{
    /* An optimizer runs hundreds of operators on the host for each one that launches. */
    scope->lacks_site = thread->optimizer && event->sequence < 0 && !scope->is_backward;
    if (scope->lacks_site)
        return;
    struct python_origin origin = find_origin(scope->place.frame, parent, true);
    scope->site = origin.site;
    /* An optimizer's closure runs a forward pass too. */
    if (!scope->is_backward && origin.module && torch_records_gradients())
        steps_note_forward();
    if (scope->is_backward || thread->optimizer)
        return;
    steps_note_work(scope->place.frame);
    /* The loop that turns next may be the one over the weights. */
    scope->updates_weights = updates_by_hand(event, &origin);
    torch_state_note_operator(scope->place.frame, event);
    if (scope->updates_weights || strcmp(event->name, "aten::_amp_update_scale_") == 0) {
        torch_state_note_other_update();
        steps_note_update(scope->updates_weights ? 0 : scope->place.frame);
    }
}

static void on_start(const struct torch_record *record, const struct torch_event *event)
{
    struct thread *thread = this_thread ?: begin_thread();
    if (!thread || thread->depth == MAX_DEPTH)
        return;
    /* The program's own scopes need not nest, and may end on another thread. */
    if (event->scope == TORCH_SCOPE_USER) {
        if (!thread->optimizer && BEGINS(event->name, "Optimizer.step#"))
            thread->optimizer = record;
        return;
    }
    if (torch_ignores_operators()) {
        if (event->scope == TORCH_SCOPE_BACKWARD)
            steps_note_backward();
        return;
    }
    size_t length = strnlen(event->name, MAX_NAME - 1);
    enum role role = role_of(event, length);
    if (role == ROLE_VIEW && event->sequence < 0)
        return;
    struct scope *parent = innermost(thread), *scope = &thread->scopes[thread->depth++];
    memcpy(scope->name, event->name, length);
    scope->name[length] = '\0';
    scope->record = record;
    scope->role = role;
    scope->place = python_here();
    scope->site = parent ? parent->site : (struct site){0};
    scope->lacks_site = parent && parent->lacks_site;
    scope->is_backward = parent && parent->is_backward;
    scope->engine_frame = parent ? parent->engine_frame : 0;
    scope->updates_weights = false;
    scope->sequence = event->sequence;
    scope->thread = event->thread;
    scope->resized = scope->role == ROLE_RESIZE ? torch_tensor_of_value(event->inputs) : 0;
    bool is_node = scope->role == ROLE_ENGINE || scope->role == ROLE_NODE;
    if (is_node || (!parent && !scope->place.frame))
        thread->tensors.made.count = 0;
    tensors_move_to(&thread->tensors, scope->place);
    scope->mark = (struct tensors_mark){thread->tensors.inputs.count, thread->tensors.made.count};
    if (is_node)
        begin_backward(scope, parent, event);
    else if (!parent || !python_same_place(parent->place, scope->place))
        begin_from_python(thread, scope, parent, event);
    if (scope->updates_weights || !capture_wants_state() || capture_is_recording())
        scope->mark = tensors_enter(&thread->tensors, event);
}

static void on_end(const struct torch_record *record)
{
    struct thread *thread = this_thread;
    if (!thread)
        return;
    if (record == thread->optimizer) {
        thread->optimizer = NULL;
        torch_state_note_optimizer(python_here().frame);
        steps_note_update(python_here().frame);
    }
    size_t depth = thread->depth;
    while (depth && thread->scopes[depth - 1].record != record)
        depth--;
    if (!depth)
        return;
    thread->depth = depth - 1;
    const struct scope *scope = &thread->scopes[thread->depth];
    if (scope->updates_weights)
        torch_state_note_weights(thread->tensors.inputs.items + scope->mark.inputs,
                                 thread->tensors.inputs.count - scope->mark.inputs);
    tensors_leave(&thread->tensors, scope->mark);
    tensors_add_made(&thread->tensors, scope->resized);
    if (has_made_nodes(scope)) {
        remember_nodes(scope, torch_next_sequence());
        if (!scope->is_backward)
            steps_note_forward();
    }
}

void torch_notice(void)
{
    static const struct torch_observer observer = {on_start, on_end};
    torch_observe(&observer);
}

/* The first of the scopes that one Python instruction has entered, less the engine's own. */
static const struct scope *outermost(const struct thread *thread, const struct scope *scope)
{
    while (scope > thread->scopes && scope->role != ROLE_NODE && scope[-1].role != ROLE_ENGINE &&
           python_same_place(scope[-1].place, scope->place))
        scope--;
    return scope;
}

static enum tape_phase phase_of(const struct thread *thread, const struct scope *scope,
                                bool is_in_module)
{
    if (scope && scope->is_backward)
        return TAPE_PHASE_BACKWARD;
    bool makes_nodes = false;
    for (size_t i = 0; scope && i < thread->depth; i++)
        makes_nodes |= has_made_nodes(&thread->scopes[i]);
    if (thread && thread->optimizer && !is_in_module && !makes_nodes)
        return TAPE_PHASE_OPTIMIZER;
    if (makes_nodes)
        steps_note_forward();
    return makes_nodes || is_in_module ? TAPE_PHASE_FORWARD : TAPE_PHASE_UNKNOWN;
}

void torch_describe(struct python_place here, struct tape_context *context)
{
    struct thread *thread = this_thread ?: torch_is_observed() ? begin_thread() : NULL;
    const struct scope *scope = innermost(thread);
    bool is_by_operator = scope && python_same_place(scope->place, here);
    struct python_origin origin = {0};
    if (is_by_operator && !scope->lacks_site)
        origin.site = scope->site;
    else if (here.frame)
        origin = find_origin(here.frame, scope, false);
    if (thread) {
        thread->launching_frame = is_by_operator ? 0 : here.frame;
        tensors_move_to(&thread->tensors, here);
    }
    if (thread && !scope && !thread->optimizer)
        steps_note_work(here.frame);
    context->phase = phase_of(thread, scope, origin.site.module);
    context->module = origin.site.module;
    context->file = origin.site.file;
    context->line = origin.site.line;
    context->operator_name = origin.fused && !is_by_operator ? origin.fused
                             : scope                         ? scope->name
                                                             : NULL;
    const char *outer = scope ? outermost(thread, scope)->name : NULL;
    if (outer && strcmp(outer, context->operator_name) != 0)
        context->outer_operator = outer;
}

uint32_t torch_tensor_at(uint64_t address)
{
    struct thread *thread = this_thread;
    if (!thread)
        return 0;
    const struct scope *scope = innermost(thread);
    return tensors_find_in_python(&thread->tensors, thread->launching_frame, address)
               ?: tensors_find(&thread->tensors, scope ? scope->mark : (struct tensors_mark){0},
                               address);
}

void torch_note_new_tensor(uint64_t implementation)
{
    struct thread *thread = this_thread;
    if (!thread)
        return;
    int saved_errno = errno;
    struct python_place here = python_here();
    torch_state_note_new_tensor(here.frame);
    if (!torch_ignores_operators()) {
        tensors_move_to(&thread->tensors, here);
        tensors_add_made(&thread->tensors, implementation);
    }
    errno = saved_errno;
}

void torch_note_block(uint64_t address, int64_t size)
{
    torch_notice();
    if (size >= 0 || !torch_is_observed())
        return;
    torch_names_forget(address);
    if (this_thread)
        tensors_forget(&this_thread->tensors, address);
}
