#include "workflow/sighting.h"

#include <fnmatch.h>
#include <signal.h>

/* The first launch of one process that may have faulted. */
struct fault {
    struct view view;
    struct tape_op *op;
    uint64_t suspects;
};

/* A kernel that faults on a CPU device, or under a runtime that aborts, ends its process so. */
static bool has_crashed(const struct view *view)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    int status = tape_run(view->tape)->exit_status;
    if (status == 0 || log_view_ending(tape_reader_log(view->reader)) != LOG_INTERRUPTED)
        return false;
    /* A launcher reports its children's signals in ways of its own. */
    bool crashed = status <= 128;
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        crashed |= status == 128 + signals[i];
    return crashed;
}

static bool find_fault(struct fault *fault, struct error *error)
{
    bool crashed = has_crashed(&fault->view);
    const struct tape_op *op;
    enum read_status status;
    while ((status = tape_next_op(fault->view.reader, &op, error)) == READ_ITEM) {
        bool suspect =
            op->status == TAPE_STATUS_FAULTED || (crashed && op->status == TAPE_STATUS_UNFINISHED);
        if (op->type == TAPE_OP_LAUNCH && suspect && fault->suspects++ == 0 &&
            !(fault->op = tape_op_copy(op)))
            return error_no_memory(error);
    }
    return status == READ_END;
}

/* Processes that a launcher killed after the fault have unfinished launches too, but later ones. */
static bool is_likelier(const struct tape_op *op, const struct tape_op *other)
{
    if (!op || !other)
        return op != NULL;
    return op->status == other->status ? op->time < other->time : op->status == TAPE_STATUS_FAULTED;
}

bool sighting_of_fault(struct sighting *sighting, const char *tape, struct error *error)
{
    bool read = (sighting->tapes[0] = tape_open(tape, error)) != NULL;
    struct fault best = {0};
    for (size_t i = 0; read && i < tape_process_count(sighting->tapes[0]); i++) {
        struct fault fault = {0}, loser;
        read = view_open(&fault.view, sighting->tapes[0], i, error) && find_fault(&fault, error);
        bool wins = is_likelier(fault.op, best.op);
        loser = wins ? best : fault;
        best = wins ? fault : best;
        free(loser.op);
        view_close(&loser.view);
    }
    sighting->fault_view = best.view;
    sighting->ops[0] = sighting->fault = best.op;
    if (best.op) {
        sighting->kind = SIGHTED_FAULT;
        sighting->is_proven = true;
        sighting->views[0] = &sighting->fault_view;
        sighting->certain = best.view.process->flags & TAPE_SERIALIZED ||
                            (best.suspects == 1 && best.op->status == TAPE_STATUS_FAULTED);
        sighting->overlapped = !sighting->certain;
    }
    return read;
}

bool sighting_of_nan(struct sighting *sighting, const char *tape,
                     const struct type_overrides *types, struct error *error)
{
    if (!(sighting->tapes[0] = tape_open(tape, error)) ||
        !nan_search(sighting->tapes[0], EVERY_PROCESS, types, &sighting->nan, error))
        return false;
    struct nan_process *process = sighting->nan.decisive;
    if (!process || !process->nan.op)
        return true;
    const struct tape_op *op = process->nan.op;
    sighting->kind = SIGHTED_NAN;
    sighting->is_proven = true;
    sighting->ops[0] = op;
    sighting->views[0] = &process->view;
    sighting->windows[0] = process->nan.window;
    for (uint32_t i = 0; i < op->scan_count; i++)
        sighting->overlapped |= op->scans[i].flags & TAPE_SCAN_SHARED &&
                                op->scans[i].allocation == process->nan.buffer.allocation;
    sighting->certain = op->type != TAPE_OP_SWEEP && !sighting->overlapped &&
                        process->nan.window.first == process->nan.window.last;
    return true;
}

/* Goes by the names that XLA gives its kernels. A wrong guess costs one more search. */
static bool runs_xla(const struct view *view)
{
    static const char *const names[] = {"loop_*fusion*", "input_*fusion*", "gemm_fusion*",
                                        "wrapped_*", "fusion_[0-9]*"};
    const struct tape_kernel *kernel;
    for (uint32_t id = 1; view->reader && (kernel = tape_kernel(view->reader, id)); id++)
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (fnmatch(names[i], kernel->symbol, 0) == 0)
                return true;
    return false;
}

bool sighting_of_difference(struct sighting *sighting, const char *a, const char *b,
                            const struct diff_options *options, struct error *error)
{
    if (!(sighting->tapes[0] = tape_open(a, error)) ||
        !(sighting->tapes[1] = tape_open(b, error)) ||
        !diff_tapes(sighting->tapes[0], sighting->tapes[1], options, &sighting->diff, error))
        return false;
    struct diff_process *process = sighting->diff.decisive;
    if (!process)
        return true;
    const struct finding *finding =
 diff_first_to_reach_host(process) ?: process->first ?: process->suspect;
    sighting->remedy = process->remedy;
    sighting->runs_xla = runs_xla(&process->views[0]);
    /* Recording more exactly can judge any mismatch but one that follows a gap. */
    if (!finding || (process->verdict != DIFF_DIFFERENT && finding->after_gap))
        return true;
    sighting->kind = SIGHTED_DIFFERENCE;
    sighting->finding = finding;
    sighting->is_proven = process->verdict == DIFF_DIFFERENT;
    for (int side = 0; side < 2; side++) {
        sighting->ops[side] = finding->ops[side];
        sighting->views[side] = &process->views[side];
        sighting->windows[side] = finding->windows[side];
    }
    bool is_race = finding->detail == DETAIL_RACE && finding->ops[finding->with_side];
    sighting->with = is_race ? finding->with : NULL;
    sighting->side = is_race ? finding->with_side : finding->ops[1] != NULL;
    sighting->certain = finding->certain && sighting->is_proven;
    sighting->overlapped = finding->overlapped || is_race;
    return true;
}

void sighting_free(struct sighting *sighting)
{
    diff_result_free(&sighting->diff);
    nan_result_free(&sighting->nan);
    free(sighting->fault);
    view_close(&sighting->fault_view);
    for (int side = 0; side < 2; side++)
        if (sighting->tapes[side])
            tape_close(sighting->tapes[side]);
    *sighting = (struct sighting){0};
}
