#include "capture/audit/trial.h"

#include <sched.h>

#include "base/text.h"
#include "device/mirror.h"

#define MOST_SAVED (8 * GIB)
#define ALWAYS_KEPT (64 * MIB)
#define KEPT_SHARE 16 /* of the free memory */
#define SMALLEST_LOAD (256 * KIB)
#define LARGEST_LOAD (16 * MIB)
#define SMALLEST_PIECE (16 * KIB)
#define PIECES_IN_A_PART 64
#define MOST_PIECES 1024
#define COPY_ALIGNMENT 256
#define WORD 4
#define SPINNING (2 * MILLISECOND)

/* What trials keep on a device. */
struct trial_room {
    struct device_memory copies, load;
    uint64_t size;
    void *load_queue;
};

static struct device *device_of(const struct trial *trial)
{
    return trial->op->stream->device->device;
}

/* A call of the device's on the launch's stream. */
#define QUEUE(trial, function, ...)                                                                \
    (!((trial)->failed = (trial)->failed || !device_of(trial)->api->function(                      \
                                                device_of(trial), (trial)->op->stream->queue,      \
                                                ##__VA_ARGS__, &(trial)->error)))

static bool fail(struct trial *trial, const char *reason)
{
    if (!trial->failed)
        error_format(&trial->error, "%s", reason);
    trial->failed = true;
    return false;
}

static void cut_into_pieces(struct trial *trial, const struct part *part, uint64_t size)
{
    for (uint64_t at = part->addresses.begin; at < part->addresses.end; at += size)
        if (!array_push(&trial->pieces,
                        (struct piece){{at, MIN(at + size, part->addresses.end)}, .part = part}))
            fail(trial, "the host's memory ran out");
}

static struct reading *new_readings(struct trial *trial, size_t count)
{
    struct reading *readings = arena_take(&trial->arena, (count + 1) * sizeof *readings);
    if (!readings)
        fail(trial, "the host's memory ran out");
    return readings;
}

bool trial_plan(struct trial *trial, bool far)
{
    if (!parts_list(&trial->parts, trial->op, far))
        return fail(trial, "the host's memory ran out");
    array_each (part, &trial->parts.list) {
        if (!part_is_saved(part))
            continue;
        /* Copies are fastest between addresses that are aligned alike. Parts that touch still do.
         */
        part->saved_at =
            trial->saved_size + (part->addresses.begin - trial->saved_size) % COPY_ALIGNMENT;
        trial->saved_size = part->saved_at + span_size(part->addresses);
    }
    trial->saved_size = round_up(trial->saved_size, COPY_ALIGNMENT);
    if (trial->saved_size > MOST_SAVED) {
        error_format(&trial->error, "its memory does not fit: %s would have to be saved",
                     text_size(trial->saved_size).text);
        return !(trial->failed = true);
    }
    array_each (part, &trial->parts.list) {
        uint64_t size =
            MAX(span_size(part->addresses) / PIECES_IN_A_PART, trial->saved_size / MOST_PIECES);
        if (part_is_saved(part))
            cut_into_pieces(trial, part,
                            part_is_given(part) ? round_up(size + 1, SMALLEST_PIECE)
                                                : span_size(part->addresses));
    }
    trial->saved_pieces = trial->pieces.count;
    array_each (part, &trial->parts.list)
        if (!part_is_saved(part))
            cut_into_pieces(trial, part, span_size(part->addresses));
    if (trial->pieces.count > SCANNER_MAX_RANGES)
        return fail(trial, "it can reach too many buffers");
    trial->own = (struct outcome){new_readings(trial, trial->pieces.count),
                                  new_readings(trial, trial->pieces.count)};
    return !trial->failed;
}

static bool begin_look(struct trial *trial, size_t count, struct scanner_job *job)
{
    struct scanner *scanner = trial->op->stream->device->scanner;
    struct scanner_read *reads = trial->failed ? NULL : malloc((count + 1) * sizeof *reads);
    recorder_lock();
    bool reserved = reads && scanner_reserve(scanner, job, (uint32_t)count, false);
    recorder_unlock();
    for (size_t i = 0; reserved && i < count; i++) {
        const struct piece *piece = &trial->pieces.items[i];
        struct allocation *allocation = piece->part->allocation;
        uint64_t offset = piece->addresses.begin - allocation->tape.address;
        uint64_t size = span_size(piece->addresses);
        reads[i] = (struct scanner_read){
            {&allocation->region, {offset, offset + size}}, true, .value_size = size};
    }
    if (reserved)
        trial->failed =
            !scanner_enqueue(scanner, trial->op->stream->queue, job, reads, &trial->error);
    else
        fail(trial, "there was no room for its scan");
    free(reads);
    return !trial->failed;
}

/* The slots of a scan that may yet run are never used again. */
static bool end_look(struct trial *trial, const struct scanner_job *job, struct reading *readings,
                     uint64_t limit)
{
    struct scanner *scanner = trial->op->stream->device->scanner;
    struct device *device = device_of(trial);
    for (uint64_t start = clock_now(); !trial->failed && !scanner_is_done(scanner, job);) {
        uint64_t waited = clock_now() - start;
        if (waited >= limit)
            fail(trial, "it did not end in time, and may wait for other work; see --patience");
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
    for (uint32_t i = 0; i < job->range_count; i++) {
        struct tape_value value = {0};
        scanner_add_to_value(scanner, job, i, &value);
        readings[i] = (struct reading){value.digest, value.specials[DIGEST_F32_NAN]};
    }
    scanner_release(scanner, job);
    recorder_unlock();
    return true;
}

static bool look(struct trial *trial, size_t count, struct reading *readings, uint64_t limit)
{
    struct scanner_job job;
    return begin_look(trial, count, &job) && end_look(trial, &job, readings, limit);
}

/* What the program's launch left alone has only the one copy. */
static struct device_memory saved_memory(const struct trial *trial, enum moment moment,
                                         const struct part *part, uint64_t address)
{
    uint64_t half = moment == MOMENT_AFTER && part->is_written ? trial->saved_size : 0;
    return device_memory_at(trial->copies, half + part->saved_at + address - part->addresses.begin);
}

static bool is_copied(const struct part *part, enum moment moment, bool back)
{
    return part_is_saved(part) &&
           (back ? part->is_disturbed : moment == MOMENT_BEFORE || part->is_written);
}

/* Copies between an image and its mirror, which is all that a trial reads and writes. */
static void copy_image(struct trial *trial, const struct part *part, typeof(mirror_fetch) *copy)
{
    const struct scanner_region *region = &part->allocation->region;
    trial->failed =
        trial->failed || !copy(device_of(trial), trial->op->stream->queue, &region->image,
                               region->memory, (struct span){0, region->size}, &trial->error);
}

/* Parts that touch are copied in one call. */
static bool copy_parts(struct trial *trial, enum moment moment, bool back)
{
    const struct part *end = trial->parts.list.items + trial->parts.list.count;
    for (const struct part *part = trial->parts.list.items; part && part < end; part++) {
        if (!is_copied(part, moment, back))
            continue;
        struct device_memory own = part_memory(part, part->addresses.begin);
        struct device_memory saved = saved_memory(trial, moment, part, part->addresses.begin);
        uint64_t size = span_size(part->addresses);
        for (; part + 1 < end && is_copied(&part[1], moment, back) &&
               part[1].allocation == part->allocation &&
               part[1].addresses.begin == part->addresses.end &&
               saved_memory(trial, moment, &part[1], part[1].addresses.begin).address ==
                   saved.address + size;
             part++)
            size += span_size(part[1].addresses);
        if (!back)
            copy_image(trial, part, mirror_fetch);
        (void)QUEUE(trial, copy, back ? own : saved, back ? saved : own, size);
        if (back)
            copy_image(trial, part, mirror_store);
    }
    return !trial->failed;
}

static void give_back_copies(struct device *device, struct trial_room *room)
{
    if (room->size)
        device->api->release(device, room->copies);
    room->size = 0;
}

/* Allocating it for each trial is slow, but the program may need the memory. */
static bool may_keep_copies(struct device *device, const struct trial_room *room)
{
    return room->size <= ALWAYS_KEPT ||
           (device->api->free_memory &&
            room->size <= device->api->free_memory(device) / KEPT_SHARE);
}

static bool make_room(struct trial *trial)
{
    struct capture_device *owner = trial->op->stream->device;
    struct device *device = owner->device;
    struct trial_room *room = owner->trial_room = owner->trial_room ?: calloc(1, sizeof *room);
    if (!room)
        return fail(trial, "the host's memory ran out");
    uint64_t size = 2 * trial->saved_size;
    if (size > room->size) {
        give_back_copies(device, room);
        size = size > ALWAYS_KEPT ? size : MIN(MAX(2 * size, MIB), ALWAYS_KEPT);
        if (!device->api->allocate(device, size, &room->copies, &trial->error))
            return fail(trial, "its memory does not fit on the device twice more");
        room->size = size;
    }
    trial->copies = room->copies;
    return true;
}

bool trial_save(struct trial *trial)
{
    return !trial->failed && make_room(trial) && copy_parts(trial, MOMENT_BEFORE, false) &&
           look(trial, trial->pieces.count, trial->own.before, recorder->options.patience);
}

static void note_disturbed(struct trial *trial, const struct reading *after)
{
    for (size_t i = 0; i < trial->saved_pieces; i++)
        ((struct part *)trial->pieces.items[i].part)->is_disturbed |=
            after[i].digest != trial->own.before[i].digest;
}

bool trial_take_result(struct trial *trial, uint64_t limit)
{
    trial->runs = 1;
    if (!look(trial, trial->pieces.count, trial->own.after, limit))
        return false;
    note_disturbed(trial, trial->own.after);
    array_each (part, &trial->parts.list)
        part->is_written = part->is_disturbed;
    return copy_parts(trial, MOMENT_AFTER, false);
}

/* Other work beside the launch changes the order in which its blocks run. */
static void add_load(struct trial *trial)
{
    struct device *device = device_of(trial);
    struct trial_room *room = trial->op->stream->device->trial_room;
    struct error ignored;
    if (!room->load_queue && device->api->allocate(device, LARGEST_LOAD, &room->load, &ignored) &&
        !device->api->create_queue(device, &room->load_queue, &ignored))
        device->api->release(device, room->load);
    if (!room->load_queue || !QUEUE(trial, wait))
        return;
    for (uint32_t i = 0; i <= trial->runs / 2 % 3; i++)
        device->api->fill(device, room->load_queue, room->load, 0,
                          MIN(MAX(trial->saved_size, SMALLEST_LOAD), LARGEST_LOAD), &ignored);
    device->api->poll(device, room->load_queue, &ignored);
}

static void apply(struct trial *trial, const struct patch *patch)
{
    for (uint64_t at = patch->addresses.begin; at < patch->addresses.end;) {
        const struct part *part = parts_find(&trial->parts, at);
        if (!part || !part_is_saved(part))
            return;
        ((struct part *)part)->is_disturbed = true;
        uint64_t size = MIN(patch->addresses.end, part->addresses.end) - at;
        if (patch->is_copy)
            (void)QUEUE(trial, copy, part_memory(part, at),
                        device_memory_at(patch->from, at - patch->addresses.begin), size);
        else
            (void)QUEUE(trial, fill, part_memory(part, at), patch->byte, size);
        copy_image(trial, part, mirror_store);
        at += size;
    }
}

bool trial_run(struct trial *trial, const struct setting *setting, struct outcome *outcome)
{
    bool patched = setting->patches.count;
    size_t count = trial->saved_pieces;
    *outcome = (struct outcome){patched ? new_readings(trial, count) : trial->own.before,
                                new_readings(trial, count)};
    if (trial->failed)
        return false;
    trial->disturbed = true;
    copy_parts(trial, MOMENT_BEFORE, true);
    array_each (patch, &setting->patches)
        apply(trial, patch);
    struct scanner_job before;
    if (patched)
        begin_look(trial, count, &before);
    if (setting->under_load)
        add_load(trial);
    if (!trial->failed && !trial->rerun.run(trial->rerun.context))
        fail(trial, "the runtime would not run it again");
    trial->runs += !trial->failed;
    if (!look(trial, count, outcome->after, recorder->options.patience) ||
        (patched && !end_look(trial, &before, outcome->before, recorder->options.patience)))
        return false;
    note_disturbed(trial, outcome->after);
    return true;
}

bool trial_fetch(struct trial *trial, enum moment moment, const struct piece *piece,
                 struct span addresses, uint8_t *out)
{
    struct device_memory from = moment == MOMENT_NOW
                                    ? part_memory(piece->part, addresses.begin)
                                    : saved_memory(trial, moment, piece->part, addresses.begin);
    return QUEUE(trial, read, from, out, span_size(addresses)) && QUEUE(trial, wait);
}

uint8_t *trial_fetch_piece(struct trial *trial, enum moment moment, const struct piece *piece)
{
    uint8_t *bytes = malloc(span_size(piece->addresses) + 1);
    if (bytes ? trial_fetch(trial, moment, piece, piece->addresses, bytes)
              : fail(trial, "the host's memory ran out"))
        return bytes;
    free(bytes);
    return NULL;
}

struct span trial_changed_bytes(struct trial *trial, size_t index)
{
    const struct piece *piece = &trial->pieces.items[index];
    uint8_t *before = trial_fetch_piece(trial, MOMENT_BEFORE, piece);
    uint8_t *after = trial_fetch_piece(trial, MOMENT_AFTER, piece);
    uint64_t first = 0, end = span_size(piece->addresses);
    while (before && after && first < end && before[first] == after[first])
        first++;
    while (before && after && first < end && before[end - 1] == after[end - 1])
        end--;
    free(before);
    free(after);
    /* A new number may share some of its bytes with the old one. */
    struct span words = {round_down(piece->addresses.begin + first, WORD),
                         round_up(piece->addresses.begin + end, WORD)};
    return first < end ? span_intersect(words, piece->addresses) : (struct span){0, 0};
}

struct tape_flaw *trial_add_flaw(struct trial *trial, enum tape_flaw_kind kind,
                                 const struct part *part, struct span addresses)
{
    struct tape_flaw flaw = {kind,
                             true,
                             part->pointer,
                             part->allocation->tape.id,
                             addresses.begin - part->allocation->tape.address,
                             span_size(addresses),
                             .victim = part->victim};
    flaw.is_beside = part->pointer && !part_is_given(part);
    if (flaw.is_beside) {
        flaw.below = addresses.end <= part->buffer.begin;
        flaw.distance =
            flaw.below ? part->buffer.begin - addresses.end : addresses.begin - part->buffer.end;
    }
    return array_push(&trial->flaws, flaw) ? &trial->flaws.items[trial->flaws.count - 1] : NULL;
}

bool trial_restore(struct trial *trial)
{
    struct device *device = device_of(trial);
    struct trial_room *room = trial->op->stream->device->trial_room;
    bool failed = trial->failed;
    struct error cause = trial->error;
    trial->failed = false;
    /* A run that failed was not looked at. */
    array_each (part, &trial->parts.list)
        part->is_disturbed |= failed && part->role != PART_NEIGHBOUR;
    bool restored = !trial->disturbed || copy_parts(trial, MOMENT_AFTER, true);
    /* Work on other streams must find the result in place. After a failure, a wait could hang. */
    if (!failed)
        restored = restored && QUEUE(trial, wait);
    if (!failed && room && !may_keep_copies(device, room))
        give_back_copies(device, room);
    if (failed)
        trial->error = cause;
    trial->failed |= failed;
    return restored;
}

void trial_free(struct trial *trial)
{
    parts_free(&trial->parts);
    array_free(&trial->pieces);
    array_free(&trial->flaws);
    arena_free(&trial->arena);
}

void trial_close(struct capture_device *owner, bool device_lives)
{
    struct trial_room *room = owner->trial_room;
    struct device *device = owner->device;
    struct error ignored;
    if (room && device_lives)
        give_back_copies(device, room);
    if (room && device_lives && room->load_queue) {
        device->api->wait(device, room->load_queue, &ignored);
        device->api->destroy_queue(device, room->load_queue);
        device->api->release(device, room->load);
    }
    free(room);
    owner->trial_room = NULL;
}
