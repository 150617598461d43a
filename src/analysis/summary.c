#include "analysis/summary.h"

#include <stdlib.h>

bool op_is_silent(const struct tape_op *op)
{
    if (op->type != TAPE_OP_SWEEP && op->type != TAPE_OP_HOST_WRITE)
        return false;
    for (uint32_t i = 0; i < op->scan_count; i++)
        if (op->scans[i].changed_chunks)
            return false;
    return true;
}

static void count_writes(struct summary *summary, const struct view *view, const struct tape_op *op)
{
    bool overlapped = false, on_device = false;
    for (uint32_t i = 0; i < op->scan_count; i++) {
        const struct tape_scan *scan = &op->scans[i];
        overlapped |= scan->changed_chunks && scan->flags & TAPE_SCAN_SHARED;
        on_device |= scan->changed_chunks && !view_is_host_memory(view, scan->allocation);
    }
    summary->overlapped += overlapped && op_is_work(op);
    if (op->type == TAPE_OP_SWEEP && op->sweep.reason == TAPE_SWEEP_ROUTINE && on_device &&
        !summary->unexplained++)
        summary->first_unexplained =
            (struct launch_window){op->sweep.first_launch, op->sweep.last_launch};
}

bool summary_add(struct summary *summary, const struct view *view, const struct tape_event *event)
{
    summary->modules += event->type == TAPE_EVENT_MODULE && event->module->id;
    if (event->type == TAPE_EVENT_NOTE)
        return array_push(&summary->notes, event->note->text);
    if (event->type != TAPE_EVENT_OP)
        return true;
    const struct tape_op *op = event->op;
    summary->operations[op->type]++;
    summary->snapshot_gaps += op->type == TAPE_OP_GAP && op->gap.kind == TAPE_GAP_SNAPSHOT;
    if (op->type == TAPE_OP_GAP && !summary->first_gap)
        summary->first_gap = op->gap.reason;
    if (op->type == TAPE_OP_LAUNCH && !summary->first_launch)
        summary->first_launch = op->launch.number;
    summary->last_time = MAX(summary->last_time, op->time);
    count_writes(summary, view, op);
    if (op->type == TAPE_OP_ALLOC || op->type == TAPE_OP_FREE) {
        uint64_t size = tape_allocation(view->reader, op->allocation)->size;
        summary->live_bytes += op->type == TAPE_OP_ALLOC ? size : -MIN(size, summary->live_bytes);
        summary->peak_bytes = MAX(summary->peak_bytes, summary->live_bytes);
    }
    if (!op_is_work(op))
        return true;
    summary->snapshots += op->type == TAPE_OP_LAUNCH && op->snapshot_count;
    summary->unobserved += op->status == TAPE_STATUS_UNOBSERVED;
    summary->faulted_count += op->status == TAPE_STATUS_FAULTED;
    struct tape_op **first = op->status == TAPE_STATUS_FAULTED      ? &summary->faulted
                             : op->status == TAPE_STATUS_UNFINISHED ? &summary->unfinished
                                                                    : NULL;
    return !first || *first || (*first = tape_op_copy(op));
}

void summary_free(struct summary *summary)
{
    free(summary->faulted);
    free(summary->unfinished);
    array_free(&summary->notes);
}

const char *summary_interruption(const struct view *view)
{
    switch (log_view_ending(tape_reader_log(view->reader))) {
    case LOG_FINISHED:
        return NULL;
    case LOG_DISK_FULL:
        return "the disk was full";
    case LOG_SIZE_LIMIT:
        return "the tape reached its --max-size";
    case LOG_WRITE_FAILED:
        return "the tape could not be written";
    case LOG_UNSWEPT:
        return "the process left by _exit or exec, before the last sweep of memory";
    default:
        return "the process was killed, crashed or still runs";
    }
}

static bool has_write_sets(const struct view *view)
{
    return view->process->level != TAPE_LEVEL_CALLS && view->process->level != TAPE_LEVEL_WATCH;
}

bool op_describe_unobserved(struct view *view, const struct tape_op *op, char *text, size_t size)
{
    const char *path = tape_path(view->tape);
    if (op->type == TAPE_OP_GAP && op->gap.kind != TAPE_GAP_SNAPSHOT) {
        snprintf(text, size, "%s has a gap: %s", path, op->gap.reason);
        return true;
    }
    if (op->status == TAPE_STATUS_OBSERVED || op->type == TAPE_OP_GAP || op->type == TAPE_OP_FREE)
        return false;
    if (!has_write_sets(view))
        return view_describe_unobserved(view, text, size);
    bool launch = op->type == TAPE_OP_LAUNCH;
    snprintf(text, size, "%s %s of %s %s%s", launch ? "launch" : "operation",
             text_count(launch ? op->launch.number : op->id).text, path,
             op->status == TAPE_STATUS_FAULTED      ? "faulted: "
             : op->status == TAPE_STATUS_UNFINISHED ? "has no result on the tape"
                                                    : "was not observed",
             op->status == TAPE_STATUS_FAULTED ? op->fault : "");
    return true;
}

bool view_describe_unobserved(const struct view *view, char *text, size_t size)
{
    if (!has_write_sets(view))
        snprintf(text, size, "%s has no write sets: record it at level digest or above",
                 tape_path(view->tape));
    else if (summary_interruption(view))
        snprintf(text, size, "%s stops early: %s", tape_path(view->tape),
                 summary_interruption(view));
    else
        return false;
    return true;
}
