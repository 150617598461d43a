/*
 * Replays every operation of a process in the order of issue, on one queue. After each it scans
 * exactly what the recorder scanned, so even a write that a shortcut missed shows in the same
 * place.
 */
#include <inttypes.h>

#include "replay/session.h"
#include "replay/stored_launch.h"
#include "replay/transfer.h"
#include "replay/variables.h"

/* What a first pass over the tape finds. */
struct survey {
    struct address_set addresses;
    struct map overlapped;  /* operations that a later, unordered one shared memory with */
    struct map used_pinned; /* most pinned memory only stages copies, and need not exist */
    uint32_t device;
    uint64_t operations;
};

struct followed {
    struct scanner_region region;
    /* Recorded less replayed changes. Overlapping operations may share them out otherwise. */
    uint64_t drift, portable_drift;
};

struct playback {
    struct session *session;
    struct machine *machine;
    struct view view;
    const struct survey *survey;
    struct map followed; /* by allocation */
    struct map first_digests;
};

static bool survey_scan(struct survey *survey, struct view *view, const struct tape_scan *scan,
                        struct error *error)
{
    const struct tape_allocation *allocation = tape_allocation(view->reader, scan->allocation);
    if (scan->shared_with && !map_put(&survey->overlapped, scan->shared_with, 1))
        return error_no_memory(error);
    if (allocation->kind != TAPE_MEMORY_PINNED || map_get(&survey->used_pinned, allocation->id))
        return true;
    return (map_put(&survey->used_pinned, allocation->id, 1) || error_no_memory(error)) &&
           address_set_add(&survey->addresses, allocation, (struct span){0, allocation->size},
                           error);
}

static bool survey_op(struct survey *survey, struct view *view, const struct tape_op *op,
                      struct error *error)
{
    survey->operations++;
    for (uint32_t i = 0; i < op->scan_count; i++)
        if (!survey_scan(survey, view, &op->scans[i], error))
            return false;
    if (op->device && !survey->device)
        survey->device = op->device;
    if (op->device && strcmp(tape_device(view->reader, op->device)->runtime,
                             tape_device(view->reader, survey->device)->runtime) != 0)
        return error_set(error, "the process used two runtimes; replay single launches instead");
    if (op->type != TAPE_OP_ALLOC)
        return true;
    const struct tape_allocation *allocation = tape_allocation(view->reader, op->allocation);
    return allocation->kind == TAPE_MEMORY_PINNED ||
           address_set_add(&survey->addresses, allocation, (struct span){0, allocation->size},
                           error);
}

static bool survey_tape(struct survey *survey, struct view *view, struct error *error)
{
    enum tape_level level = view->process->level;
    if (level != TAPE_LEVEL_REPLAY && level != TAPE_LEVEL_FULL)
        return error_set(error, "it lacks the program's inputs; record with --level replay, or "
                                "replay a launch that has a snapshot with --launch N");
    const struct tape_op *op;
    enum read_status status;
    while ((status = tape_next_op(view->reader, &op, error)) == READ_ITEM)
        if (!survey_op(survey, view, op, error))
            return false;
    address_set_settle(&survey->addresses);
    return status == READ_END &&
           (survey->device || error_set(error, "the process ran nothing on a device"));
}

/* Loading sets it, with the addresses of functions that suit this process. */
static bool set_variable(struct playback *playback, const struct tape_allocation *variable,
                         const struct tape_op *op, struct error *error)
{
    if (!variable_note_arrival(&playback->first_digests, variable, op))
        return error_no_memory(error);
    return !op->scan_count ||
           variable_is_as_loaded(&playback->first_digests, variable, op->scans[0].after) ||
           transfer_replay(playback->machine, op, error);
}

static bool allocate(struct playback *playback, const struct tape_op *op, struct error *error)
{
    struct machine *machine = playback->machine;
    const struct tape_allocation *allocation =
        tape_allocation(playback->view.reader, op->allocation);
    if (allocation->kind == TAPE_MEMORY_PINNED &&
        !map_get(&playback->survey->used_pinned, allocation->id))
        return true;
    if (map_get(&playback->followed, allocation->id))
        return error_set(error, "allocation %u is made twice", allocation->id);
    const struct machine_memory *memory = machine_place(machine, allocation, 0, error);
    if (!memory)
        return false;
    struct followed *followed = calloc(1, sizeof *followed);
    if (!followed || !map_put_pointer(&playback->followed, allocation->id, followed)) {
        free(followed);
        return error_no_memory(error);
    }
    followed->region = (struct scanner_region){.memory = memory->start, .size = allocation->size};
    if (!allocation->by_handle)
        scanner_note_addresses(
            machine->scanner,
            (struct span){memory->start.address, memory->start.address + allocation->size});
    if (!scanner_add(machine->scanner, &followed->region, error) ||
        !scanner_reset(machine->scanner, machine->queue, &followed->region, error))
        return false;
    if (allocation->kind == TAPE_MEMORY_VARIABLE)
        return set_variable(playback, allocation, op, error);
    if (!allocation->filled)
        return transfer_replay(machine, op, error);
    return machine->device->api->fill(machine->device, machine->queue, memory->start,
                                      (uint8_t)playback->view.process->fill, allocation->size,
                                      error);
}

static bool has_drifted(const struct followed *followed)
{
    return followed->drift && followed->portable_drift;
}

static void forget(struct playback *playback, uint32_t allocation, struct followed *followed)
{
    if (has_drifted(followed) && playback->session->report->outcome == REPLAY_EQUAL)
        session_inconclusive(
            playback->session,
            "streams overlapped in allocation %u, and the tape never shows it settled; "
            "record with --serialize",
            allocation);
    free(followed);
}

static bool release(struct playback *playback, uint32_t allocation, struct error *error)
{
    struct machine *machine = playback->machine;
    struct followed *followed = map_remove_pointer(&playback->followed, allocation);
    if (followed) {
        scanner_remove(machine->scanner, &followed->region);
        forget(playback, allocation, followed);
    }
    if (!machine->device->api->wait(machine->device, machine->queue, error))
        return false;
    machine_remove(machine, allocation);
    return true;
}

static void compare_scan(struct playback *playback, const struct tape_op *op,
                         const struct tape_scan *recorded, const struct tape_scan *replayed)
{
    struct followed *followed = map_get_pointer(&playback->followed, recorded->allocation);
    bool had_drifted = has_drifted(followed);
    if (!had_drifted) {
        if (recorded->delta == replayed->delta ||
            recorded->portable_delta == replayed->portable_delta)
            return;
        *followed = (struct followed){.region = followed->region};
    }
    followed->drift += recorded->delta - replayed->delta;
    followed->portable_drift += recorded->portable_delta - replayed->portable_delta;
    if (!has_drifted(followed))
        return;

    if (recorded->flags & TAPE_SCAN_SHARED || map_get(&playback->survey->overlapped, op->id) ||
        (had_drifted && span_size(recorded->read) < followed->region.size))
        return;
    struct replay_report *report = playback->session->report;
    report->outcome = REPLAY_OTHER_RESULT;
    report->overlapped = had_drifted;
    report->in_host_memory = view_is_host_memory(&playback->view, recorded->allocation);
    report->recorded = *recorded;
    report->replayed = *replayed;
    report->replayed.allocation = recorded->allocation;
}

static bool check_write_set(struct playback *playback, const struct tape_op *op,
                            struct error *error)
{
    struct replay_report *report = playback->session->report;
    bool judged =
        op->type != TAPE_OP_ALLOC ||
        tape_allocation(playback->view.reader, op->allocation)->kind != TAPE_MEMORY_VARIABLE;
    for (uint32_t first = 0; first < op->scan_count; first += SCAN_MANY_RANGES) {
        const struct tape_scan *recorded = op->scans + first;
        uint32_t count = MIN(op->scan_count - first, SCAN_MANY_RANGES);
        struct scanner_range ranges[SCAN_MANY_RANGES];
        struct tape_scan replayed[SCAN_MANY_RANGES];
        memset(replayed, 0, count * sizeof *replayed);
        for (uint32_t i = 0; i < count; i++) {
            if (!machine_memory(playback->machine, recorded[i].allocation, error))
                return false;
            struct followed *followed =
                map_get_pointer(&playback->followed, recorded[i].allocation);
            ranges[i] = (struct scanner_range){&followed->region, recorded[i].read};
        }
        if (!scanner_scan(playback->machine->scanner, playback->machine->queue, ranges, count,
                          replayed, error))
            return false;
        for (uint32_t i = 0; judged && i < count && report->outcome == REPLAY_EQUAL; i++)
            compare_scan(playback, op, &recorded[i], &replayed[i]);
    }
    return true;
}

/* False where the tape does not say enough to go on. */
static bool can_follow(struct playback *playback, const struct tape_op *op)
{
    struct session *session = playback->session;
    if (op->type == TAPE_OP_GAP) {
        if (op->gap.kind != TAPE_GAP_SNAPSHOT)
            session_inconclusive(session, "the tape has a gap: %s", op->gap.reason);
        return op->gap.kind != TAPE_GAP_STOPPED;
    }
    if (op->type == TAPE_OP_LAUNCH && op->status == TAPE_STATUS_UNOBSERVED)
        session_inconclusive(session, "what launch %" PRIu64 " wrote was not recorded",
                             op->launch.number);
    if (op->type == TAPE_OP_FREE || op->type == TAPE_OP_LAUNCH)
        return true;
    if (session->report->place.faulted)
        session_inconclusive(session, "the recording ends before operation %" PRIu64 " finished",
                             op->id);
    else if (!transfer_is_stored(&playback->view, op))
        session_inconclusive(session, "the tape lacks the host's bytes for operation %" PRIu64,
                             op->id);
    else
        return true;
    return false;
}

static bool carry_out(struct playback *playback, const struct tape_op *op, struct error *error)
{
    switch (op->type) {
    case TAPE_OP_ALLOC:
        return allocate(playback, op, error);
    case TAPE_OP_FREE:
        return release(playback, op->allocation, error);
    case TAPE_OP_LAUNCH:
        return session_launch(playback->session, op, NULL, error) ||
               error_prefix(error, "launch %" PRIu64, op->launch.number);
    default:
        return transfer_replay(playback->machine, op, error);
    }
}

static bool play(struct playback *playback, struct error *error)
{
    struct session *session = playback->session;
    struct replay_report *report = session->report;
    report->operations = report->launches = report->place.launch = 0;
    const struct tape_op *op;
    enum read_status status;
    while ((status = tape_next_op(playback->view.reader, &op, error)) == READ_ITEM) {
        session_progress(session, report->operations, playback->survey->operations);
        session_arrive(session, op);
        if (!can_follow(playback, op))
            return true;
        if (!carry_out(playback, op, error) ||
            (report->outcome == REPLAY_EQUAL && !check_write_set(playback, op, error)))
            return false;
        if (report->outcome != REPLAY_EQUAL)
            return true;
        report->operations++;
        report->launches += op->type == TAPE_OP_LAUNCH;
    }
    if (status != READ_END)
        return false;
    if (log_view_ending(tape_reader_log(playback->view.reader)) != LOG_FINISHED)
        session_inconclusive(session, "the recording stops before the program's end");
    report->equal_runs++;
    return !session->options->module.size || playback->machine->replaced_kernels ||
           error_set(error, "the code given with --module has none of the tape's kernels");
}

static bool play_once(struct session *session, const struct survey *survey,
                      const struct tape_device *device, struct error *error)
{
    struct playback playback = {.session = session, .machine = &session->machine, .survey = survey};
    session->report->runs++;
    bool done = view_open(&playback.view, session->tape, session->options->process, error) &&
                session_open_machine(session, &playback.view, device, &survey->addresses, error) &&
                play(&playback, error);
    for (struct map_entry *entry = NULL; (entry = map_next(&playback.followed, entry));)
        forget(&playback, (uint32_t)entry->key, entry->pointer);
    map_free(&playback.followed);
    map_free(&playback.first_digests);
    session_close_machine(session);
    view_close(&playback.view);
    return done;
}

bool session_replay_tape(struct session *session, struct error *error)
{
    const struct replay_report *report = session->report;
    struct survey survey = {0};
    struct view view = {0};
    bool done = view_open(&view, session->tape, session->options->process, error) &&
                process_can_run_again(view.process, error) && survey_tape(&survey, &view, error);
    while (done && report->equal_runs == report->runs && report->runs < session->options->repeat)
        done = play_once(session, &survey, tape_device(view.reader, survey.device), error);
    view_close(&view);
    array_free(&survey.addresses.spans);
    map_free(&survey.overlapped);
    map_free(&survey.used_pinned);
    return done;
}
