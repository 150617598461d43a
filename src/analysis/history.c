#include "analysis/history.h"

#include "analysis/summary.h"
#include "flow/flow.h"

enum {
    FIRST_LOOK_BACK = 4096, /* launches */
    MOST_NAMED = 8          /* buffers whose names are looked for further on, at a pass each */
};

static bool no_such_launch(const struct view *view, uint64_t launch, uint64_t last,
                           struct error *error)
{
    if (launch && launch < last)
        return error_set(error, "%s: launch %s was not recorded", tape_path(view->tape),
                         text_count(launch).text);
    return error_set(error, "%s: there is no launch %s: the tape has %s, counted from 1",
                     tape_path(view->tape), text_count(launch).text, text_count(last).text);
}

bool view_seek_launch(struct view *view, uint64_t launch, const struct tape_op **op,
                      struct error *error)
{
    uint64_t last = 0;
    enum read_status status;
    while ((status = tape_next_op(view->reader, op, error)) == READ_ITEM) {
        if ((*op)->type != TAPE_OP_LAUNCH)
            continue;
        if ((*op)->launch.number == launch)
            return true;
        last = MAX(last, (*op)->launch.number);
    }
    return status == READ_END && no_such_launch(view, launch, last, error);
}

static int by_id(const void *left, const void *right)
{
    uint64_t a = ((const struct wanted_op *)left)->id, b = ((const struct wanted_op *)right)->id;
    return (a > b) - (a < b);
}

bool view_fetch_ops(const struct view *view, struct wanted_op *wanted, size_t count,
                    struct tape_reader **pass, struct error *error)
{
    if (!count)
        return true;
    qsort(wanted, count, sizeof *wanted, by_id);
    struct tape_reader *reader = *pass = tape_reader_open(view->tape, view->index, error);
    bool ok = reader && tape_reader_seek(reader, wanted[0].id, UINT64_MAX, error);
    const struct tape_op *op = NULL;
    for (size_t i = 0; ok && i < count; i++) {
        while (ok && (!op || op->id < wanted[i].id)) {
            enum read_status status = tape_next_op(reader, &op, error);
            ok = status == READ_ITEM ||
                 (status == READ_END &&
                  error_set(error, "%s: changed while it was being read", tape_path(view->tape)));
        }
        struct tape_op *copy = *wanted[i].copy = ok ? tape_op_copy(op) : NULL;
        ok = ok && (copy || error_no_memory(error));
    }
    return ok;
}

/* A pass that starts at a checkpoint may know too little, and must then start earlier. */
struct pass {
    struct flow *flow;
    bool is_late, needs_more;
    uint64_t blind_until; /* the latest operation before which writes may have gone unseen */
    struct map guesses; /* by operation and allocation: writes that went by changed chunks alone */
    struct map users;   /* by allocation: the latest launch that was given it */
};

static bool note_guesses(struct pass *pass, const struct flow_step *step)
{
    for (uint32_t i = 0; pass->is_late && i < step->access_count; i++) {
        const struct access *access = &step->accesses[i];
        if (access->measured && !access->fresh && !access->before.exact &&
            access->role != ACCESS_DESTINATION &&
            !map_put(&pass->guesses, map_mix(step->op->id, access->allocation), 1))
            return false;
    }
    return true;
}

/* Reads on to the launch, and leaves the flow as that launch found the memory. */
static bool seek_step(struct view *view, struct pass *pass, uint64_t launch,
                      const struct flow_step **step, struct error *error)
{
    uint64_t last = 0;
    enum read_status status;
    while ((status = flow_next(pass->flow, step, error)) == READ_ITEM) {
        const struct tape_op *op = (*step)->op;
        if (!note_guesses(pass, *step))
            return error_no_memory(error);
        if (op->type == TAPE_OP_LAUNCH && op->launch.number == launch)
            return true;
        char reason[1];
        if (op_describe_unobserved(view, op, reason, sizeof reason) ||
            (op->type == TAPE_OP_SWEEP && op->sweep.reason == TAPE_SWEEP_RESUME))
            pass->blind_until = op->id;
        if (op->type != TAPE_OP_LAUNCH)
            continue;
        last = MAX(last, op->launch.number);
        for (uint32_t i = 0; i < op->launch.pointer_count; i++)
            if (!map_put(&pass->users, op->launch.pointers[i].allocation, op->launch.number))
                return error_no_memory(error);
    }
    pass->needs_more = pass->is_late && status == READ_END && !last;
    return status == READ_END && no_such_launch(view, launch, last, error);
}

static bool find_writers(struct launch_history *history, struct pass *pass,
                         const struct flow_step *step, struct error *error)
{
    size_t count = history->buffers.list.count, found = 0;
    struct wanted_op *wanted = calloc(count + 1, sizeof *wanted);
    history->writers = calloc(count + 1, sizeof *history->writers);
    bool ok = (wanted && history->writers) || error_no_memory(error);
    for (size_t i = 0; ok && i < count; i++) {
        struct op_buffer *buffer = &history->buffers.list.items[i];
        const struct access *access =
            buffer->pointer ? &step->accesses[buffer->pointer - history->op->launch.pointers]
                            : NULL;
        struct flow_writer writer = flow_last_writer(
            pass->flow,
            access ? flow_own_area(step, access)
                   : area_of_allocation(tape_allocation(history->view.reader, buffer->allocation)));
        /* An input may share its chunk with the output, but has its own digest. */
        buffer->written &= !access || access->writes;
        history->writers[i].overlapped = writer.overlapped;
        history->writers[i].before_gap = writer.stamp.op < pass->blind_until;
        history->writers[i].fresh = access && access->fresh;
        history->writers[i].last_user = map_get(&pass->users, buffer->allocation);
        pass->needs_more |=
            pass->is_late &&
            (!writer.stamp.op ||
             map_get(&pass->guesses, map_mix(writer.stamp.op, buffer->allocation)) ||
             map_get(&pass->guesses, map_mix(step->op->id, buffer->allocation)));
        if (writer.stamp.op)
            wanted[found++] = (struct wanted_op){writer.stamp.op, &history->writers[i].op};
    }
    ok = ok && !pass->needs_more &&
         view_fetch_ops(&history->view, wanted, found, &history->writers_pass, error);
    free(wanted);
    return ok;
}

static bool read_history(struct launch_history *history, struct pass *pass, uint64_t launch,
                         const struct type_overrides *types, struct error *error)
{
    const struct flow_step *step;
    if (!seek_step(&history->view, pass, launch, &step, error) ||
        !((history->op = tape_op_copy(step->op)) || error_no_memory(error)) ||
        !op_buffers_find(&history->view, history->op, types, &history->buffers, error))
        return false;
    array_each (buffer, &history->buffers.list)
        if (!op_buffer_guess_type(&history->view, history->op, buffer, error))
            return false;
    for (size_t i = 0; i < MIN(history->buffers.list.count, MOST_NAMED); i++)
        op_buffer_find_name(&history->view, history->op, &history->buffers.list.items[i]);
    return find_writers(history, pass, step, error);
}

bool launch_history_read(const struct tape *tape, size_t process, uint64_t launch,
                         const struct type_overrides *types, struct launch_history *history,
                         struct error *error)
{
    struct view *view = &history->view;
    for (uint64_t back = FIRST_LOOK_BACK;; back = back > launch / 32 ? launch : 8 * back) {
        struct pass pass = {0};
        *history = (struct launch_history){0};
        bool ok =
            view_open(view, tape, process, error) &&
            tape_reader_seek(view->reader, UINT64_MAX, launch - MIN(launch, back), error) &&
            ((pass.flow = flow_open(view->reader, view->process, true)) || error_no_memory(error));
        pass.is_late = ok && tape_reader_last_op(view->reader);
        ok = ok && read_history(history, &pass, launch, types, error);
        flow_close(pass.flow);
        map_free(&pass.guesses);
        map_free(&pass.users);
        if (!pass.needs_more)
            return ok;
        launch_history_free(history);
    }
}

void launch_history_free(struct launch_history *history)
{
    for (size_t i = 0; history->writers && i < history->buffers.list.count; i++)
        free(history->writers[i].op);
    free(history->writers);
    op_buffers_free(&history->buffers);
    free(history->op);
    tape_reader_close(history->writers_pass);
    view_close(&history->view);
}
