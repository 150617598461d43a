#include "capture/plan/lessons.h"

#include "capture/memory/memory.h"
#include "capture/plan/bounds.h"

/* Reading less than these costs no more than the scan's launch, so nothing is risked for it. */
#define SMALLEST_UNBOUNDED (4 * MIB)
#define SMALLEST_IN_GRAPH MIB

#define WHOLE_READS_FOR_TRUST 3
#define FEW_VARIABLES 6
#define GUARD ((uint64_t)2 * DIGEST_CHUNK_SIZE)

/* Past this many, a kernel's scalars are taken for counters or seeds rather than sizes. */
#define MAX_VARIANTS 32
#define MAX_LESSONS (512 * 1024)

struct lesson {
    uint64_t key;
    struct lesson *next; /* the one that was wanted after it, last time */
    uint64_t extent;     /* the furthest byte written, from the pointer */
    uint32_t whole_reads;
    uint32_t epoch;
    uint32_t variants;
};

static struct {
    struct map by_key;
    struct lesson *latest;
    uint32_t epoch; /* a lesson of an earlier one is checked by a whole read */
} lessons;
FORGET_AT_FORK(lessons)

static struct lesson *add_lesson(uint64_t key)
{
    struct lesson *lesson = lessons.by_key.count < MAX_LESSONS ? malloc(sizeof *lesson) : NULL;
    if (lesson && map_put_pointer(&lessons.by_key, key, lesson)) {
        *lesson = (struct lesson){.key = key, .epoch = lessons.epoch};
        return lesson;
    }
    free(lesson);
    return NULL;
}

/* Programs repeat themselves, so the next lesson can be fetched from memory before it is wanted. */
static struct lesson *find_lesson(uint64_t key)
{
    struct lesson *latest = lessons.latest, *found = latest ? latest->next : NULL;
    if (!found || found->key != key)
        found = map_get_pointer(&lessons.by_key, key);
    if (!found)
        return NULL;
    if (latest)
        latest->next = found;
    __builtin_prefetch(found->next);
    return lessons.latest = found;
}

struct lesson_keys lessons_keys(const struct capture_op *op, bool in_graph)
{
    const struct tape_launch *launch = &op->tape.launch;
    struct lesson_keys keys = {map_mix(launch->kernel, launch->shape.shared_bytes), 0, in_graph};
    for (int i = 0; i < 3; i++)
        keys.general = map_mix(map_mix(keys.general, launch->shape.grid[i]),
                               launch->shape.origin[i] << 16 ^ launch->shape.block[i]);
    keys.exact = map_mix(keys.general, 1);
    const struct tape_kernel *layout = &op->kernel->layout;
    for (uint32_t i = 0; i < layout->parameter_count; i++) {
        const struct tape_parameter *parameter = &layout->parameters[i];
        uint64_t value = 0;
        if ((parameter->size == 4 || parameter->size == 8) &&
            parameter->offset + parameter->size <= launch->parameters.size)
            memcpy(&value, launch->parameters.data + parameter->offset, parameter->size);
        keys.exact = map_mix(keys.exact, value <= UINT32_MAX ? value : 0);
    }
    return keys;
}

static void find_lessons(struct claim *claim, struct lesson_keys keys, uint32_t position)
{
    uint64_t key =
        map_mix(map_mix(keys.general, position), claim->bounded ? span_size(claim->span) : 0);
    struct lesson *general = find_lesson(key) ?: add_lesson(key);
    claim->lesson = general;
    if (!general || claim->bounded)
        return;
    key = map_mix(keys.exact, position);
    struct lesson *exact = find_lesson(key);
    if (!exact && general->variants < MAX_VARIANTS && (exact = add_lesson(key)))
        general->variants++;
    if (exact) {
        claim->lesson = exact;
        claim->general_lesson = general;
    }
}

static bool is_trusted(struct lesson *lesson)
{
    bool check = lesson->epoch != lessons.epoch;
    lesson->epoch = lessons.epoch;
    return lesson->whole_reads >= WHOLE_READS_FOR_TRUST && !check;
}

void lessons_apply(struct claim *claim, struct lesson_keys keys, uint32_t position, bool fresh)
{
    uint64_t smallest = claim->bounded  ? BOUNDS_SMALL
                        : keys.in_graph ? SMALLEST_IN_GRAPH
                                        : SMALLEST_UNBOUNDED;
    if (fresh || span_size(claim->span) < smallest)
        return;
    find_lessons(claim, keys, position);
    struct lesson *lesson = claim->lesson;
    if (!lesson || !is_trusted(lesson) || (claim->bounded && lesson->extent))
        return;
    uint64_t end = claim->pointer + lesson->extent + lesson->extent / 16 + GUARD;
    claim->span = (struct span){claim->pointer, MIN(end, claim->span.end)};
    claim->shortened = true;
}

bool lessons_skip_variables(const struct capture_kernel *kernel)
{
    return kernel->results == WHOLE_READS_FOR_TRUST &&
           kernel->module->variables.count > FEW_VARIABLES;
}

uint64_t lessons_cost(const struct capture_op *op)
{
    uint64_t largest = 0;
    array_each (claim, &op->claims)
        if (claim->lesson && !claim->shortened && !claim->bounded)
            largest = MAX(largest, span_size(claim->span));
    return largest;
}

/* What an operation's scans say of one claim, in addresses. */
struct changes {
    struct span changed; /* from the pointer's chunk up to the next pointer's */
    bool changed_below;  /* in a range that begins before every pointer */
    bool changed_inside; /* in chunks that the claim shares with no neighbour */
    bool changed_at_ends;
    bool ran_off; /* the last chunk that was read had changed */
    bool shared;
};

static struct span addresses_of(const struct capture_op *op, uint32_t range, struct span offsets)
{
    uint64_t base = range_allocation(&op->ranges.items[range])->tape.address;
    return (struct span){base + offsets.begin, base + offsets.end};
}

static struct changes changes_in(const struct capture_op *op, const struct tape_scan *scans,
                                 const struct claim *claim)
{
    struct changes changes = {0};
    struct span inside = {claim->span.begin + DIGEST_CHUNK_SIZE,
                          claim->span.end - (claim->shortened ? 0 : DIGEST_CHUNK_SIZE)};
    for (uint32_t i = claim->first_range; i < claim->end_range; i++) {
        struct span read = addresses_of(op, i, scans[i].read);
        struct span changed = addresses_of(op, i, scans[i].changed);
        changes.shared |= scans[i].flags & TAPE_SCAN_SHARED;
        if (span_is_empty(changed))
            continue;
        changes.changed_inside |= span_overlaps(changed, inside);
        changes.changed_at_ends |= span_overlaps(changed, claim->span);
        if (read.end <= claim->pointer)
            changes.changed_below = true;
        else
            changes.changed = span_hull(changes.changed, changed);
        bool continued =
            i + 1 < op->scanned && addresses_of(op, i + 1, scans[i + 1].read).begin == read.end;
        changes.ran_off |= changed.end == read.end && !continued &&
                           scans[i].read.end < op->ranges.items[i].region->size;
    }
    return changes;
}

static void learn(struct lesson *lesson, const struct claim *claim, const struct changes *changes)
{
    if (claim->bounded) {
        lesson->extent |= changes->changed_inside;
        lesson->whole_reads += !claim->shortened && !changes->changed_at_ends;
        return;
    }
    if (changes->changed.end > claim->pointer)
        lesson->extent = MAX(lesson->extent, changes->changed.end - claim->pointer);
    if (changes->changed_below || changes->ran_off)
        lesson->whole_reads = MIN(lesson->whole_reads, WHOLE_READS_FOR_TRUST - 1);
    else
        lesson->whole_reads += !claim->shortened;
}

void lessons_learn(const struct capture_op *op, const struct tape_scan *scans)
{
    if (op->kernel && op->kernel->results < WHOLE_READS_FOR_TRUST)
        op->kernel->results++;
    array_each (claim, &op->claims) {
        if (!claim->lesson)
            continue;
        struct changes changes = changes_in(op, scans, claim);
        if (changes.shared)
            continue;
        learn(claim->lesson, claim, &changes);
        if (claim->general_lesson)
            learn(claim->general_lesson, claim, &changes);
        if (claim->bounded ? claim->shortened && changes.changed_inside : changes.ran_off)
            op->stream->device->sweep.wanted = true;
    }
}

/* Writes that no lesson can explain would otherwise have every lesson checked after every sweep. */
void lessons_note_miss(struct capture_device *device)
{
    uint32_t misses = ++device->sweep.misses;
    lessons.epoch += (misses & (misses - 1)) == 0;
}
