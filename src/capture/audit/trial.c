#include "capture/audit/trial.h"

#include "base/text.h"
#include "capture/audit/look.h"
#include "device/mirror.h"

#define MOST_SAVED (8 * GIB)
#define ALWAYS_KEPT (64 * MIB)
#define KEPT_SHARE 16 /* of the free memory */
#define SMALLEST_LOAD (256 * KIB)
#define LARGEST_LOAD (16 * MIB)
#define SMALLEST_PIECE (16 * KIB)
#define USUAL_PIECE MIB /* more pieces make each look slower */
#define FEWEST_PIECES_IN_A_PART 8
#define FIRST_SEARCHED (4 * KIB)
#define MOST_PIECES_IN_A_PART 64
#define MOST_PIECES 256
#define COPY_ALIGNMENT 256
#define WORD 4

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

bool trial_fail(struct trial *trial, const char *reason)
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
            trial_fail(trial, "the host's memory ran out");
}

static uint64_t size_of_pieces(const struct trial *trial, const struct part *part)
{
    uint64_t whole = span_size(part->addresses);
    uint64_t least = MAX(whole / MOST_PIECES_IN_A_PART, trial->saved_size / MOST_PIECES);
    uint64_t size = MAX(least, MIN(whole / FEWEST_PIECES_IN_A_PART, USUAL_PIECE));
    return part_is_given(part) ? round_up(size + 1, SMALLEST_PIECE) : whole;
}

static struct reading *new_readings(struct trial *trial, size_t count)
{
    struct reading *readings = arena_take(&trial->arena, (count + 1) * sizeof *readings);
    if (!readings)
        trial_fail(trial, "the host's memory ran out");
    return readings;
}

bool trial_plan(struct trial *trial, bool far)
{
    if (!parts_list(&trial->parts, trial->op, far))
        return trial_fail(trial, "the host's memory ran out");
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
    array_each (part, &trial->parts.list)
        if (part_is_saved(part))
            cut_into_pieces(trial, part, size_of_pieces(trial, part));
    trial->saved_pieces = trial->pieces.count;
    array_each (part, &trial->parts.list)
        if (!part_is_saved(part))
            cut_into_pieces(trial, part, span_size(part->addresses));
    if (trial->pieces.count > SCANNER_MAX_RANGES)
        return trial_fail(trial, "it can reach too many buffers");
    trial->own = (struct outcome){new_readings(trial, trial->pieces.count),
                                  new_readings(trial, trial->pieces.count)};
    return !trial->failed;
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
        return trial_fail(trial, "the host's memory ran out");
    uint64_t size = 2 * trial->saved_size;
    if (size > room->size) {
        give_back_copies(device, room);
        size = size > ALWAYS_KEPT ? size : MIN(MAX(2 * size, MIB), ALWAYS_KEPT);
        if (!device->api->allocate(device, size, &room->copies, &trial->error))
            return trial_fail(trial, "its memory does not fit on the device twice more");
        room->size = size;
    }
    trial->copies = room->copies;
    return true;
}

bool trial_save(struct trial *trial)
{
    return !trial->failed && make_room(trial) && copy_parts(trial, MOMENT_BEFORE, false) &&
           look_at(trial, SIGHT_ALL, trial->own.before, recorder->options.patience);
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
    if (!look_at(trial, SIGHT_ALL, trial->own.after, limit))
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

/* A part that a patch covers need not be put back first. */
static void mark_patched(struct trial *trial, const struct setting *setting)
{
    array_each (part, &trial->parts.list)
        part->is_patched = false;
    array_each (patch, &setting->patches) {
        struct part *part;
        for (uint64_t at = patch->addresses.begin;
             at < patch->addresses.end && (part = parts_find(&trial->parts, at)) &&
             part_is_saved(part);
             at = part->addresses.end) {
            part->is_patched = true;
            part->is_disturbed &= !span_contains(patch->addresses, part->addresses);
        }
    }
}

/* One call for each allocation. */
static void apply(struct trial *trial, const struct patch *patch)
{
    for (uint64_t at = patch->addresses.begin, end = at; at < patch->addresses.end; at = end) {
        const struct part *first = parts_find(&trial->parts, at);
        for (const struct part *part = first;
             end < patch->addresses.end && part && part_is_saved(part) &&
             part->allocation == first->allocation;
             part = parts_find(&trial->parts, end))
            end = MIN(patch->addresses.end, part->addresses.end);
        if (end == at)
            return;
        if (patch->is_copy)
            (void)QUEUE(trial, copy, part_memory(first, at),
                        device_memory_at(patch->from, at - patch->addresses.begin), end - at);
        else
            (void)QUEUE(trial, fill, part_memory(first, at), patch->byte, end - at);
        copy_image(trial, first, mirror_store);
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
    mark_patched(trial, setting);
    copy_parts(trial, MOMENT_BEFORE, true);
    array_each (part, &trial->parts.list)
        part->is_disturbed |= part->is_patched;
    array_each (patch, &setting->patches)
        apply(trial, patch);
    struct look before = {.sight = SIGHT_PATCHED};
    if (patched) {
        memcpy(outcome->before, trial->own.before, count * sizeof *outcome->before);
        look_begin(trial, &before);
    }
    if (setting->under_load)
        add_load(trial);
    if (!trial->failed && !trial->rerun.run(trial->rerun.context))
        trial_fail(trial, "the runtime would not run it again");
    trial->runs += !trial->failed;
    if (!look_at(trial, SIGHT_SAVED, outcome->after, recorder->options.patience) ||
        (patched && !look_end(trial, &before, outcome->before, recorder->options.patience)))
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
              : trial_fail(trial, "the host's memory ran out"))
        return bytes;
    free(bytes);
    return NULL;
}

/* How many of these bytes, from one end, the program's launch left as they were. */
static uint64_t count_unchanged(struct trial *trial, const struct piece *piece, struct span window,
                                bool from_end)
{
    uint64_t size = span_size(window), count = 0;
    uint8_t *before = malloc(2 * size + 1), *after = before ? before + size : NULL;
    bool fetched = before ? trial_fetch(trial, MOMENT_BEFORE, piece, window, before) &&
                                trial_fetch(trial, MOMENT_AFTER, piece, window, after)
                          : trial_fail(trial, "the host's memory ran out");
    for (; fetched && count < size; count++) {
        uint64_t at = from_end ? size - 1 - count : count;
        if (before[at] != after[at])
            break;
    }
    free(before);
    return count;
}

/* Most launches write a buffer from end to end, so little is fetched at first. */
uint64_t trial_edge_of_change(struct trial *trial, size_t index, bool from_end)
{
    const struct piece *piece = &trial->pieces.items[index];
    struct span left = piece->addresses;
    for (uint64_t size = FIRST_SEARCHED, unchanged; !piece->is_overwritten && !span_is_empty(left);
         size *= 8) {
        size = MIN(size, span_size(left));
        unchanged = count_unchanged(trial, piece,
                                    from_end ? (struct span){left.end - size, left.end}
                                             : (struct span){left.begin, left.begin + size},
                                    from_end);
        left = from_end ? (struct span){left.begin, left.end - unchanged}
                        : (struct span){left.begin + unchanged, left.end};
        if (unchanged < size)
            break;
    }
    /* A new number may share some of its bytes with the old one. */
    return from_end ? MIN(round_up(left.end, WORD), piece->addresses.end)
                    : MAX(round_down(left.begin, WORD), piece->addresses.begin);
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
