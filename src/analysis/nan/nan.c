/* The search keeps only ids. A second reading, as far as the last, fetches the operations. */
#include "analysis/nan/nan.h"

#include <pthread.h>

#include "analysis/nan/across.h"
#include "analysis/nan/pass.h"
#include "analysis/roll.h"
#include "base/parallel.h"

const char *nan_confidence_name(enum nan_confidence confidence)
{
    static const char *const names[] = {"possible", "likely", "certain"};
    return names[confidence];
}

const char *nan_fate_name(enum nan_fate fate)
{
    static const char *const names[] = {"reached_host", "live", "discarded", "intended"};
    return names[fate];
}

const char *nan_purpose_name(enum nan_purpose purpose)
{
    static const char *const names[] = {"", "fill", "skipped_step"};
    return names[purpose];
}

struct wanted {
    uint64_t id;
    struct tape_op **op;
    struct nan_finding *finding; /* whose operation it is, or null */
};

struct wanted_list {
    ARRAY(struct wanted) list;
};

static bool want(struct wanted_list *all, uint64_t id, struct tape_op **op,
                 struct nan_finding *finding)
{
    return !id || array_push(&all->list, (struct wanted){id, op, finding});
}

static bool want_finding(struct wanted_list *all, struct nan_finding *finding)
{
    return want(all, finding->op_id, &finding->op, finding);
}

static bool want_all(struct nan_process *process, struct wanted_list *all)
{
    bool ok = want_finding(all, &process->infinity) && want_finding(all, &process->possible);
    array_each (origin, &process->origins.list) {
        ok = ok && want_finding(all, &origin->finding) && want_finding(all, &origin->operand) &&
             want(all, origin->maker_id, &origin->maker, NULL) &&
             want(all, origin->path.doubted_id, &origin->doubted, NULL);
        for (size_t i = 0; i < NAN_PATH_KEPT; i++)
            ok = ok && want(all, origin->path.op_ids[i], &origin->path_ops[i], NULL);
    }
    return ok;
}

static int by_id(const void *left, const void *right)
{
    const struct wanted *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static uint64_t distance(struct span span, uint64_t address)
{
    if (span_is_empty(span))
        return UINT64_MAX;
    return address < span.begin ? span.begin - address : address - MIN(address, span.end - 1);
}

static bool complete(struct view *view, const struct type_overrides *types,
                     struct nan_finding *finding, struct error *error)
{
    const struct tape_op *op = finding->op;
    struct op_buffers buffers = {0};
    bool ok = op_buffers_find(view, op, types, &buffers, error);
    struct op_buffer read_as = finding->buffer, *nearest = NULL;
    array_each (buffer, &buffers.list)
        if (!nearest ||
            distance(buffer->share, finding->address) < distance(nearest->share, finding->address))
            nearest = buffer;
    finding->buffer = nearest ? *nearest : read_as;
    op_buffers_free(&buffers);
    if (finding->buffer.element.scalar != read_as.element.scalar ||
        read_as.source == TYPE_FROM_VALUES) {
        finding->buffer.element = (struct code_element){read_as.element.scalar, 1};
        finding->buffer.source = read_as.source < TYPE_DECLARED ? read_as.source : TYPE_UNKNOWN;
    } else if (finding->buffer.source >= TYPE_DECLARED) {
        finding->reached_launch = 0;
    }
    if (op->type == TAPE_OP_LAUNCH)
        finding->window = (struct launch_window){
            MIN(finding->window.first ?: UINT64_MAX, op->launch.number), op->launch.number};
    else if (op->type == TAPE_OP_SWEEP)
        finding->window = (struct launch_window){op->sweep.first_launch, op->sweep.last_launch};
    else
        finding->window = (struct launch_window){0};
    return ok;
}

static bool fetch_operations(struct nan_process *process, const struct type_overrides *types,
                             struct error *error)
{
    struct view *view = &process->view;
    struct wanted_list all = {0};
    bool ok = want_all(process, &all) || error_no_memory(error);
    array_sort(&all.list, by_id);
    const struct tape_op *op = NULL;
    array_each (wanted, &all.list) {
        while (ok && (!op || op->id < wanted->id)) {
            enum read_status status = tape_next_op(view->reader, &op, error);
            ok = status == READ_ITEM ||
                 (status == READ_END &&
                  error_set(error, "%s changed while it was read", tape_path(view->tape)));
        }
        ok = ok && ((*wanted->op = tape_op_copy(op)) || error_no_memory(error)) &&
             (!wanted->finding || complete(view, types, wanted->finding, error));
    }
    array_free(&all.list);
    return ok;
}

static void free_process(struct nan_process *process)
{
    array_each (origin, &process->origins.list) {
        free(origin->finding.op);
        free(origin->operand.op);
        free(origin->maker);
        free(origin->doubted);
        for (size_t n = 0; n < NAN_PATH_KEPT; n++)
            free(origin->path_ops[n]);
    }
    array_free(&process->origins.list);
    free(process->infinity.op);
    free(process->possible.op);
    contributions_free(&process->gave);
    view_close(&process->view);
    *process = (struct nan_process){0};
}

struct search {
    const struct tape *tape;
    size_t first; /* process */
    const struct type_overrides *types;
    struct nan_result *result;
    pthread_mutex_t lock;
    struct roll roll;
};

/* In a job, a damaged log leaves the others to be read. */
static bool search_process(size_t number, void *context, struct error *error)
{
    struct search *search = context;
    struct nan_process *process = &search->result->processes[number];
    size_t index = search->first + number;
    struct view view = {0};
    bool opened = view_open(&view, search->tape, index, error);
    bool ok = opened && nan_pass(&view, search->types, process, error);
    if (opened && !ok && search->result->process_count > 1) {
        free_process(process);
        snprintf(process->unobserved, sizeof process->unobserved, "%.319s", error->message);
        ok = true;
    }
    pthread_mutex_lock(&search->lock);
    ok = ok && (roll_add_all(&search->roll, view.reader, index) || error_no_memory(error));
    pthread_mutex_unlock(&search->lock);
    view_close(&view);
    ok = ok && view_open(&process->view, search->tape, index, error) &&
         fetch_operations(process, search->types, error);
    if (ok)
        tape_reader_rest(process->view.reader);
    return ok;
}

static bool comes_first(const struct nan_process *a, const struct nan_process *b)
{
    if (!a->lead || !b->lead)
        return a->lead || (!b->lead && *a->unobserved && !*b->unobserved);
    if ((a->lead->fate == NAN_DISCARDED) != (b->lead->fate == NAN_DISCARDED))
        return b->lead->fate == NAN_DISCARDED;
    if (!a->lead->sender != !b->lead->sender)
        return b->lead->sender;
    if (a->nan.window.last && b->nan.window.last && a->nan.window.last != b->nan.window.last)
        return a->nan.window.last < b->nan.window.last;
    return view_date(&a->view, a->nan.op) < view_date(&b->view, b->nan.op);
}

static void choose_decisive(struct nan_result *result)
{
    for (size_t i = 0; i < result->process_count; i++) {
        struct nan_process *process = &result->processes[i];
        if ((process->lead = nan_find_lead(&process->origins)))
            process->nan = process->lead->finding;
        if (!result->decisive || comes_first(process, result->decisive))
            result->decisive = process;
    }
    struct nan_process *process = result->decisive;
    if (process && process->lead)
        op_buffer_find_name(&process->view, process->nan.op, &process->nan.buffer);
}

/* A collective that no other rank is known to have given NaNs may have had them from any. */
static void note_unseen_ranks(const struct search *search, struct nan_process *process)
{
    const struct nan_result *result = search->result;
    char *text = process->unobserved;
    bool may_be_received = process->lead && process->nan.op->type == TAPE_OP_COLLECTIVE;
    if (result->process_count < tape_process_count(search->tape)) {
        if (may_be_received)
            snprintf(text, sizeof process->unobserved, "the other ranks were not searched");
    } else if (!roll_describe_absent(&search->roll, search->tape, text,
                                     sizeof process->unobserved)) {
        for (size_t i = 0; may_be_received && !*text && i < result->process_count; i++)
            memmove(text, result->processes[i].unobserved, sizeof process->unobserved);
    }
}

bool nan_search(const struct tape *tape, size_t process, const struct type_overrides *types,
                struct nan_result *result, struct error *error)
{
    size_t count = process == EVERY_PROCESS ? tape_process_count(tape) : 1;
    *result = (struct nan_result){.processes = calloc(count + 1, sizeof *result->processes)};
    result->process_count = result->processes ? count : 0;
    struct search search = {tape, process == EVERY_PROCESS ? 0 : process, types, result,
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    bool ok = (result->processes || error_no_memory(error)) &&
              parallel_each(count, search_process, &search, error);
    if (ok) {
        nan_across_link(result);
        choose_decisive(result);
    }
    if (result->decisive && !*result->decisive->unobserved)
        note_unseen_ranks(&search, result->decisive);
    roll_free(&search.roll);
    return ok;
}

void nan_result_free(struct nan_result *result)
{
    for (size_t i = 0; i < result->process_count; i++)
        free_process(&result->processes[i]);
    free(result->processes);
    *result = (struct nan_result){0};
}
