#include "capture/audit/look.h"

#include <sched.h>

#define SPINNING (2 * MILLISECOND)

static bool is_in_sight(const struct piece *piece, enum sight sight)
{
    return sight == SIGHT_PATCHED ? piece->part->is_patched
                                  : sight == SIGHT_ALL || part_is_saved(piece->part);
}

bool look_begin(struct trial *trial, struct look *look)
{
    struct scanner *scanner = trial->op->stream->device->scanner;
    struct scanner_job *job = &look->job;
    struct scanner_read *reads =
        trial->failed ? NULL : malloc((trial->pieces.count + 1) * sizeof *reads);
    uint32_t count = 0;
    array_each (piece, &trial->pieces) {
        if (!reads || !is_in_sight(piece, look->sight))
            continue;
        struct allocation *allocation = piece->part->allocation;
        uint64_t offset = piece->addresses.begin - allocation->tape.address;
        uint64_t size = span_size(piece->addresses);
        reads[count++] = (struct scanner_read){
            {&allocation->region, {offset, offset + size}}, true, .value_size = size};
    }
    recorder_lock();
    bool reserved = reads && scanner_reserve(scanner, job, count, false);
    recorder_unlock();
    if (reserved)
        trial->failed =
            !scanner_enqueue(scanner, trial->op->stream->queue, job, reads, &trial->error);
    else
        trial_fail(trial, "there was no room for its scan");
    free(reads);
    return !trial->failed;
}

/* The slots of a scan that may yet run are never used again. */
bool look_end(struct trial *trial, const struct look *look, struct reading *readings,
              uint64_t limit)
{
    const struct scanner_job *job = &look->job;
    struct scanner *scanner = trial->op->stream->device->scanner;
    struct device *device = trial->op->stream->device->device;
    for (uint64_t start = clock_now(); !trial->failed && !scanner_is_done(scanner, job);) {
        uint64_t waited = clock_now() - start;
        if (waited >= limit)
            trial_fail(trial,
                       "it did not end in time, and may wait for other work; see --patience");
        else if (waited < SPINNING)
            sched_yield();
        else if (device->api->poll(device, trial->op->stream->queue, &trial->error) ==
                 DEVICE_QUEUE_FAILED)
            trial->failed = true;
        else
            clock_sleep(MIN(waited / 16, MILLISECOND));
    }
    if (trial->failed)
        return false;
    recorder_lock();
    for (uint32_t i = 0, read = 0; read < job->range_count; i++) {
        if (!is_in_sight(&trial->pieces.items[i], look->sight))
            continue;
        struct tape_value value = {0};
        scanner_add_to_value(scanner, job, read++, &value);
        readings[i] = (struct reading){value.digest, value.specials[DIGEST_F32_NAN]};
    }
    scanner_release(scanner, job);
    recorder_unlock();
    return true;
}

bool look_at(struct trial *trial, enum sight sight, struct reading *readings, uint64_t limit)
{
    struct look look = {.sight = sight};
    return look_begin(trial, &look) && look_end(trial, &look, readings, limit);
}
