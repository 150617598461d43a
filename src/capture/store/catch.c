#include "capture/store/catch.h"

#include "base/text.h"
#include "capture/flight/pending.h"
#include "capture/plan/nans.h"
#include "capture/plan/values.h"
#include "capture/stack.h"
#include "capture/store/caught.h"
#include "device/mirror.h"

#define RESERVE_SIZE (128 * MIB)
#define MOST_CATCHES 16 /* of each sign */

/* A device's room for the memory that one launch may update in place. */
struct catch_reserve {
    struct device_memory memory;
    bool exists, was_refused;
    const struct capture_op *user;
    ARRAY(struct caught_copy) copies;
};

static struct {
    struct map sites;        /* kernels and contexts that have been caught */
    struct map pure_kernels; /* whose launches have only ever changed their fresh outputs */
    struct map seen_kernels;
    unsigned counts[NAN_SIGN_MADE + 1];
} catches;
FORGET_AT_FORK(catches)

static struct span addresses_of(const struct scanner_range *range, struct span offsets)
{
    uint64_t base = range_allocation(range)->tape.address;
    return (struct span){base + offsets.begin, base + offsets.end};
}

/* Whether the chunks are those of buffers that were just handed out, with no gap between them. */
static bool is_in_outputs(const struct capture_op *op, const struct scanner_range *range,
                          struct span offsets)
{
    struct span left = addresses_of(range, offsets);
    uint64_t base = range_allocation(range)->tape.address;
    for (bool moved = true; moved && !span_is_empty(left);) {
        moved = false;
        array_each (buffer, &op->buffers) {
            struct span own = buffer->addresses;
            if (buffer->fresh && own.begin < left.begin + DIGEST_CHUNK_SIZE &&
                own.end > left.begin) {
                left.begin = base + round_up(own.end - base, DIGEST_CHUNK_SIZE);
                moved = true;
            }
        }
    }
    return span_is_empty(left);
}

static bool touches_inputs(const struct capture_op *op, const struct scanner_range *range,
                           struct span offsets)
{
    array_each (buffer, &op->buffers)
        if (!buffer->fresh && span_overlaps(buffer->addresses, addresses_of(range, offsets)))
            return true;
    return !is_in_outputs(op, range, offsets);
}

/* Null while another thread's launch has it. */
static struct catch_reserve *take_reserve(const struct capture_op *op)
{
    struct capture_device *device = op->stream->device;
    struct catch_reserve *reserve = device->catch_reserve =
        device->catch_reserve ?: calloc(1, sizeof *reserve);
    if (!reserve || reserve->user || reserve->was_refused)
        return NULL;
    reserve->user = op;
    reserve->copies.count = 0;
    return reserve;
}

void catch_before(struct capture_op *op)
{
    uint32_t kernel = op->kernel->layout.id;
    struct device *device = op->stream->device->device;
    struct catch_reserve *reserve =
        op->has_job && !map_get(&catches.pure_kernels, kernel) ? take_reserve(op) : NULL;
    if (!reserve)
        return;
    struct error error;
    recorder_unlock();
    reserve->exists =
        reserve->exists || device->api->allocate(device, RESERVE_SIZE, &reserve->memory, &error);
    uint64_t used = 0;
    for (uint32_t i = 0; reserve->exists && i < op->scanned; i++) {
        const struct scanner_range *range = &op->ranges.items[i];
        uint64_t size = span_size(range->span);
        struct caught_copy copy = {*range, device_memory_at(reserve->memory, used)};
        if (size <= RESERVE_SIZE - used && touches_inputs(op, range, range->span) &&
            mirror_fetch(device, op->stream->queue, &range->region->image, range->region->memory,
                         range->span, &error) &&
            device->api->copy(device, op->stream->queue, copy.memory,
                              device_memory_at(range->region->memory, range->span.begin), size,
                              &error) &&
            array_push(&reserve->copies, copy))
            used += round_up(size, DIGEST_CHUNK_SIZE);
    }
    recorder_lock();
    reserve->was_refused = !reserve->exists;
}

/* One launch that changed nothing shows little, so a kernel is pure only after one that did. */
static void learn(const struct capture_op *op, const struct tape_scan *scans)
{
    uint32_t kernel = op->kernel->layout.id;
    bool changed = false, in_place = false;
    for (uint32_t i = 0; i < op->scanned; i++) {
        changed |= scans[i].changed_chunks != 0;
        in_place |=
            scans[i].changed_chunks && touches_inputs(op, &op->ranges.items[i], scans[i].changed);
    }
    if (in_place)
        map_remove(&catches.pure_kernels, kernel);
    else if (changed && !map_get(&catches.seen_kernels, kernel))
        map_put(&catches.pure_kernels, kernel, 1);
    if (changed)
        map_put(&catches.seen_kernels, kernel, 1);
}

/* Each place in the program is caught once, so that one which repeats cannot use up the room. */
static bool is_wanted(const struct capture_op *op, enum nan_sign sign)
{
    uint64_t site = map_mix(op->kernel->layout.id, op->tape.context);
    if (sign == NAN_SIGN_NONE || sign == NAN_SIGN_HANDED_ON || nans_are_expected_of(op) ||
        (sign == NAN_SIGN_MADE && map_get(&catches.sites, site)))
        return false;
    /* Such bits from a kernel's first launch are most often integers. */
    bool is_early =
        sign == NAN_SIGN_POSSIBLE && !map_get(&catches.seen_kernels, op->kernel->layout.id);
    if (catches.counts[is_early ? NAN_SIGN_NONE : sign]++ < MOST_CATCHES)
        return sign != NAN_SIGN_MADE || map_put(&catches.sites, site, 1);
    recorder_note("So many launches made NaNs, or may have, that --catch nan passed over some.");
    return false;
}

static bool has_lost_inputs(const struct capture_op *op, const struct tape_scan *scans,
                            const struct caught *caught)
{
    for (uint32_t i = 0, copy = 0; i < op->scanned; i++) {
        const struct scanner_range *range = &op->ranges.items[i];
        if (copy < caught->copy_count && caught->copies[copy].range.region == range->region &&
            caught->copies[copy].range.span.begin == range->span.begin)
            copy++;
        else if (scans[i].changed_chunks && !is_in_outputs(op, range, scans[i].changed))
            return true;
    }
    return false;
}

static void store(struct capture_op *op, const struct tape_scan *scans,
                  const struct catch_reserve *reserve)
{
    struct caught caught = {op, reserve ? reserve->copies.items : NULL,
                            reserve ? reserve->copies.count : 0};
    struct error error, note;
    bool stored = has_lost_inputs(op, scans, &caught)
                      ? error_set(&error,
                                  "it updated an input in place, and no copy of that was "
                                  "made or would fit in %s",
                                  text_size(RESERVE_SIZE).text)
                      : caught_store(&caught, &error);
    tape_writer_keep(recorder->writer, op->tape.id, TAPE_KEEP_CAUGHT);
    if (!stored) {
        error_format(&note, "--catch nan could not store launch %s: %s.",
                     text_count(op->tape.launch.number).text, error.message);
        recorder_note(note.message);
        return;
    }
    recorder_unlock();
    capture_stack(&op->stack);
    recorder_lock();
    op->tape.snapshots = op->snapshots.items;
    op->tape.snapshot_count = op->snapshots.count;
    op->tape.stack = op->stack.size ? (const char *)op->stack.data : NULL;
    if (!op->written)
        tape_write_snapshots(recorder->writer, &op->tape);
}

static void judge(struct capture_op *op, const struct catch_reserve *reserve)
{
    struct tape_scan *scans = calloc(op->scanned + 1, sizeof *scans);
    if (!scans)
        return;
    for (uint32_t i = 0; i < op->scanned; i++)
        scanner_result(op->stream->device->scanner, &op->job, i, op->ranges.items[i].span,
                       &scans[i]);
    values_collect(op);
    if (is_wanted(op, nans_judge(op, scans)))
        store(op, scans, reserve);
    learn(op, scans);
    free(scans);
}

void catch_after(struct capture_op *op, bool ran)
{
    struct capture_device *device = op->stream->device;
    bool has_result = ran && op->has_job &&
                      pending_wait(op->stream, op->tape.id, recorder->options.patience) &&
                      !op->written;
    struct catch_reserve *reserve =
        device->catch_reserve && device->catch_reserve->user == op ? device->catch_reserve : NULL;
    if (has_result)
        judge(op, reserve);
    else if (ran && op->has_job && device_is_read(device))
        recorder_note("--catch nan did not look at launches that outlasted --patience.");
    if (reserve)
        reserve->user = NULL;
}

void catch_close(struct capture_device *device, bool device_lives)
{
    struct catch_reserve *reserve = device->catch_reserve;
    if (!reserve)
        return;
    if (device_lives && reserve->exists)
        device->device->api->release(device->device, reserve->memory);
    array_free(&reserve->copies);
    free(reserve);
    device->catch_reserve = NULL;
}
