/*
 * Replays one launch from its snapshot. The scan kernel tells what each run changed, so a repeat
 * restores only that, and values are read back only for a result not seen before.
 */
#include "replay/session.h"
#include "replay/stored_launch.h"

struct watched_piece {
    const struct stored_launch_piece *piece;
    struct scanner_region region;
    struct span changed; /* by the last run, in the allocation */
};

enum result_kind {
    RESULT_NEW,
    RESULT_EQUAL,
    RESULT_OTHER
};

struct rerun {
    struct session *session;
    struct machine *machine;
    struct stored_launch stored;
    struct address_set addresses;
    ARRAY(struct watched_piece) pieces;
    struct map results; /* a result_kind for each fingerprint */
    ARRAY(uint64_t) times;

    uint8_t *expected;
    struct value_differences *differences; /* of this run, for each of the launch's buffers */
    uint64_t other_bytes;
};

static bool scan(struct rerun *rerun, const struct watched_piece *watched, struct tape_scan *result,
                 struct error *error)
{
    struct scanner_range range = {&watched->region, {0, watched->region.size}};
    return scanner_scan(rerun->machine->scanner, rerun->machine->queue, &range, 1, result, error);
}

static bool place_blocks(struct rerun *rerun, struct error *error)
{
    array_each (block, &rerun->stored.blocks)
        if (!address_set_add(&rerun->addresses, block->allocation, block->needed, error))
            return false;
    address_set_settle(&rerun->addresses);
    if (!session_open_machine(rerun->session, &rerun->stored.view, rerun->stored.device,
                              &rerun->addresses, error))
        return false;
    struct device *device = rerun->machine->device;
    array_each (block, &rerun->stored.blocks) {
        const struct machine_memory *memory =
            machine_place(rerun->machine, block->allocation, block->needed.begin, error);
        if (!memory || (!tape_is_variable(block->allocation) &&
                        !device->api->fill(device, rerun->machine->queue,
                                           device_memory_at(memory->start, block->needed.begin), 0,
                                           span_size(block->needed), error)))
            return false;
    }
    return true;
}

static bool watch_pieces(struct rerun *rerun, struct error *error)
{
    struct machine *machine = rerun->machine;
    array_each (piece, &rerun->stored.pieces) {
        struct span span = piece->snapshot->span;
        const struct machine_memory *memory =
            machine_memory(machine, piece->snapshot->allocation, error);
        struct watched_piece watched = {
            piece, {device_memory_at(memory->start, span.begin), .size = span_size(span)}, span};
        if (span_is_empty(span) ||
            stored_launch_block(&rerun->stored, piece->snapshot->allocation)->as_loaded)
            continue;
        if (!scanner_add(machine->scanner, &watched.region, error) ||
            !scanner_reset(machine->scanner, machine->queue, &watched.region, error))
            return false;
        if (!array_push(&rerun->pieces, watched))
            return error_no_memory(error);
    }
    return true;
}

static bool restore_inputs(struct rerun *rerun, struct error *error)
{
    struct tape_scan ignored;
    array_each (watched, &rerun->pieces)
        if (!span_is_empty(watched->changed) &&
            (!machine_restore(rerun->machine, watched->piece->snapshot, TAPE_BEFORE,
                              watched->changed, error) ||
             !scan(rerun, watched, &ignored, error)))
            return false;
    return true;
}

static bool fingerprint_result(struct rerun *rerun, uint64_t *fingerprint, struct error *error)
{
    *fingerprint = 0;
    array_each (watched, &rerun->pieces) {
        struct tape_scan result;
        if (!scan(rerun, watched, &result, error))
            return false;
        uint64_t begin = watched->piece->snapshot->span.begin;
        watched->changed = (struct span){begin + result.changed.begin, begin + result.changed.end};
        *fingerprint = map_mix(*fingerprint, result.delta);
    }
    return true;
}

/* `addresses` are the recorded ones of the bytes at hand. */
static void compare_slab(struct rerun *rerun, struct span addresses, uint8_t *actual)
{
    const struct op_buffers *buffers = &rerun->stored.buffers;
    for (size_t i = 0; i < buffers->list.count; i++) {
        const struct op_buffer *buffer = &buffers->list.items[i];
        struct span part = span_intersect(span_intersect(buffer->share, buffer->extent), addresses);
        if (span_is_empty(part))
            continue;
        uint64_t step = code_scalar_size(buffer->element.scalar);
        uint64_t first = divide_up(part.begin - buffer->extent.begin, step);
        part.begin = buffer->extent.begin + first * step;
        uint64_t at = part.begin - addresses.begin, size = round_down(span_size(part), step);
        values_compare(buffer->element.scalar, bytes_of(rerun->expected + at, size),
                       bytes_of(actual + at, size), first, rerun->session->options->tolerance,
                       &rerun->differences[i]);
        memcpy(actual + at, rerun->expected + at, size);
    }
    if (memcmp(actual, rerun->expected, span_size(addresses)) != 0)
        for (uint64_t at = 0; at < span_size(addresses); at++)
            rerun->other_bytes += actual[at] != rerun->expected[at];
}

static bool compare_piece(struct rerun *rerun, const struct watched_piece *watched,
                          struct error *error)
{
    struct machine *machine = rerun->machine;
    struct device *device = machine->device;
    const struct tape_snapshot *snapshot = watched->piece->snapshot;
    struct span span = span_hull(watched->changed, watched->piece->written);
    for (uint64_t at = span.begin; at < span.end; at += MACHINE_STAGING_SIZE) {
        struct span slab = {at, MIN(span.end, at + MACHINE_STAGING_SIZE)};
        if (!device->api->read(device, machine->queue,
                               device_memory_at(watched->region.memory, at - snapshot->span.begin),
                               machine->staging.host, span_size(slab), error) ||
            !device->api->wait(device, machine->queue, error) ||
            !machine_recall(machine, snapshot, TAPE_AFTER, slab, rerun->expected, error))
            return false;
        compare_slab(rerun, view_addresses(machine->view, snapshot->allocation, slab),
                     machine->staging.host);
    }
    return true;
}

static void report_buffer(struct replay_report *report, const struct op_buffer *buffer,
                          const struct value_differences *now)
{
    struct replay_buffer *entry = report->buffers, *end = entry + report->buffer_count;
    while (entry < end && (entry->argument != buffer->argument ||
                           strncmp(entry->name, buffer->name, sizeof entry->name - 1) != 0))
        entry++;
    if (entry == report->buffers + REPLAY_MAX_BUFFERS)
        return;
    if (entry == end) {
        report->buffer_count++;
        *entry = (struct replay_buffer){buffer->argument, "", buffer->element, *now};
        snprintf(entry->name, sizeof entry->name, "%s", buffer->name);
    }
    struct value_differences *most = &entry->differences;
    if (now->max_absolute > most->max_absolute)
        most->worst = now->worst;
    most->compared = MAX(most->compared, now->compared);
    most->differing = MAX(most->differing, now->differing);
    most->special = MAX(most->special, now->special);
    most->max_absolute = MAX(most->max_absolute, now->max_absolute);
    most->max_relative = MAX(most->max_relative, now->max_relative);
    most->max_ulps = MAX(most->max_ulps, now->max_ulps);
}

static bool judge_result(struct rerun *rerun, enum result_kind *kind, struct error *error)
{
    struct replay_report *report = rerun->session->report;
    const struct op_buffers *buffers = &rerun->stored.buffers;
    memset(rerun->differences, 0, buffers->list.count * sizeof *rerun->differences);
    rerun->other_bytes = 0;
    array_each (watched, &rerun->pieces)
        if (!compare_piece(rerun, watched, error))
            return false;
    *kind = rerun->other_bytes ? RESULT_OTHER : RESULT_EQUAL;
    report->other_bytes = MAX(report->other_bytes, rerun->other_bytes);
    for (size_t i = 0; i < buffers->list.count; i++) {
        if (rerun->differences[i].beyond)
            *kind = RESULT_OTHER;
        if (rerun->differences[i].differing)
            report_buffer(report, &buffers->list.items[i], &rerun->differences[i]);
    }
    return true;
}

static bool run_once(struct rerun *rerun, struct error *error)
{
    struct replay_report *report = rerun->session->report;
    uint64_t time = 0, fingerprint;
    report->runs++;
    if (!restore_inputs(rerun, error) ||
        !session_launch(rerun->session, rerun->stored.op, &time, error))
        return false;
    if (report->fault.message[0])
        return true;
    if (!array_push(&rerun->times, time))
        return error_no_memory(error);
    if (!fingerprint_result(rerun, &fingerprint, error))
        return false;
    if (!rerun->stored.finished)
        return true;
    enum result_kind kind = map_get(&rerun->results, fingerprint);
    if (kind == RESULT_NEW && !judge_result(rerun, &kind, error))
        return false;
    if (!map_put(&rerun->results, fingerprint, kind))
        return error_no_memory(error);
    report->distinct_results = rerun->results.count;
    report->equal_runs += kind == RESULT_EQUAL;
    if (kind == RESULT_OTHER)
        report->outcome = REPLAY_OTHER_RESULT;
    return true;
}

static int compare_times(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static bool run_all(struct rerun *rerun, struct error *error)
{
    struct session *session = rerun->session;
    struct replay_report *report = session->report;
    session_arrive(session, rerun->stored.op);
    if (!machine_prepare(rerun->machine, rerun->stored.op, error))
        return false;
    if (session->options->module.size && !rerun->machine->replaced_kernels)
        return error_set(error, "the code given with --module has no kernel %s",
                         rerun->stored.kernel->symbol);
    while (report->runs < session->options->repeat && !report->fault.message[0]) {
        session_progress(session, report->runs, session->options->repeat);
        if (!run_once(rerun, error))
            return false;
    }
    if (rerun->times.count) {
        array_sort(&rerun->times, compare_times);
        report->fastest = rerun->times.items[0];
        report->median = rerun->times.items[rerun->times.count / 2];
        report->slowest = rerun->times.items[rerun->times.count - 1];
    }
    report->overlapped = rerun->stored.overlapped;
    if (report->overlapped && report->outcome == REPLAY_OTHER_RESULT &&
        report->distinct_results == 1)
        session_inconclusive(session, "another stream could write this memory while the launch was "
                                      "recorded; record again with --serialize");
    if (rerun->stored.partly_stored && report->outcome == REPLAY_EQUAL)
        session_inconclusive(session,
                             "the launch also wrote memory that its snapshot does not hold");
    return true;
}

bool session_replay_launch(struct session *session, struct error *error)
{
    const struct replay_options *options = session->options;
    struct rerun rerun = {.session = session, .machine = &session->machine};
    bool done = stored_launch_open(&rerun.stored, session->tape, options->process, options->launch,
                                   options->types, error);
    rerun.expected = malloc(MACHINE_STAGING_SIZE);
    rerun.differences = calloc(rerun.stored.buffers.list.count + 1, sizeof *rerun.differences);
    done = done && ((rerun.expected && rerun.differences) || error_no_memory(error)) &&
           place_blocks(&rerun, error) && watch_pieces(&rerun, error) && run_all(&rerun, error);
    session_close_machine(session);
    free(rerun.expected);
    free(rerun.differences);
    array_free(&rerun.times);
    array_free(&rerun.pieces);
    array_free(&rerun.addresses.spans);
    map_free(&rerun.results);
    stored_launch_close(&rerun.stored);
    return done;
}
