#include "analysis/values/stored.h"

#define BLOCK_SIZE (256 * KIB)

/* Bytes counted from a pointer. */
struct reach {
    int64_t begin, end;
};

static struct reach reach_of(const struct op_buffer *buffer, struct span addresses)
{
    if (span_is_empty(addresses))
        return (struct reach){0};
    return (struct reach){(int64_t)(addresses.begin - buffer->extent.begin),
                          (int64_t)(addresses.end - buffer->extent.begin)};
}

static struct span addresses_of(const struct op_buffer *buffer, struct reach reach)
{
    return (struct span){buffer->extent.begin + (uint64_t)reach.begin,
                         buffer->extent.begin + (uint64_t)reach.end};
}

/* What a walk reads: the two things to compare, and for two runs what each held before. */
struct walk {
    struct op_pair pair;
    enum tape_moment moments[2];
    bool two_runs;
};

/* A copy to the host writes nothing that is stored: what it delivers is its source. */
static enum tape_moment result_moment(const struct tape_op *op)
{
    return op->type == TAPE_OP_COPY && !op->copy.to.allocation ? TAPE_BEFORE : TAPE_AFTER;
}

static struct walk walk_of_pair(const struct op_pair *pair)
{
    return (struct walk){*pair, {result_moment(pair->ops[0]), result_moment(pair->ops[1])}, true};
}

/* The first stretch of whole scalars in `wanted` that both sides stored. */
static struct reach next_stored(const struct walk *walk, const struct buffer_comparison *buffer,
                                struct reach wanted)
{
    int64_t step = code_scalar_size(buffer->element.scalar);
    while (wanted.begin < wanted.end) {
        struct reach held[2];
        for (int side = 0; side < 2; side++) {
            const struct op_buffer *one = &buffer->buffers[side];
            held[side] =
                reach_of(one, op_stored_span(walk->pair.views[side], walk->pair.ops[side],
                                             walk->moments[side], addresses_of(one, wanted)));
            if (held[side].begin == held[side].end)
                return held[side];
        }
        struct reach both = {(MAX(held[0].begin, held[1].begin) + step - 1) & -step,
                             MIN(held[0].end, held[1].end) & -step};
        if (both.begin < both.end)
            return both;
        wanted.begin = MAX(both.begin, wanted.begin + step);
    }
    return (struct reach){0};
}

/* Whether two words are addresses of the same place in buffers of the two launches. */
static bool are_same_place(const struct op_pair *pair, const uint64_t words[2])
{
    const struct tape_launch *a = &pair->ops[0]->launch, *b = &pair->ops[1]->launch;
    for (uint32_t i = 0; i < a->pointer_count; i++) {
        const struct tape_allocation *in_a =
            tape_allocation(pair->views[0]->reader, a->pointers[i].allocation);
        if (words[0] - in_a->address > in_a->size)
            continue;
        for (uint32_t j = 0; j < b->pointer_count; j++)
            if (words[1] -
                    tape_allocation(pair->views[1]->reader, b->pointers[j].allocation)->address ==
                words[0] - in_a->address)
                return true;
    }
    return false;
}

static void mask_addresses(const struct op_pair *pair, uint8_t *const after[2], size_t size)
{
    for (size_t at = 0; at + 8 <= size; at += 8) {
        uint64_t words[2] = {value_load(CODE_U64, after[0] + at),
                             value_load(CODE_U64, after[1] + at)};
        bool in_user_space = words[0] >> 32 && !(words[0] >> 48);
        if (words[0] != words[1] && in_user_space && are_same_place(pair, words))
            memcpy(after[1] + at, after[0] + at, 8);
    }
}

/* Stale bytes that neither run wrote are not the operation's doing. */
static bool mask_unwritten(const struct walk *walk, const struct buffer_comparison *buffer,
                           struct reach block, uint8_t *const after[2], struct error *error)
{
    uint8_t *before[2] = {after[0] + BLOCK_SIZE, after[1] + BLOCK_SIZE};
    for (int side = 0; side < 2; side++) {
        struct view *view = walk->pair.views[side];
        const struct tape_op *op = walk->pair.ops[side];
        struct span addresses = addresses_of(&buffer->buffers[side], block);
        if (!span_contains(op_stored_span(view, op, TAPE_BEFORE, addresses), addresses))
            return true;
        if (!op_read_memory(view, op, TAPE_BEFORE, addresses, before[side], error))
            return false;
    }
    size_t size = (size_t)(block.end - block.begin);
    size_t step = code_scalar_size(buffer->element.scalar);
    if (memcmp(before[0], before[1], size) == 0)
        return true;
    for (size_t at = 0; at < size; at += step)
        if (memcmp(before[0] + at, after[0] + at, step) == 0 &&
            memcmp(before[1] + at, after[1] + at, step) == 0)
            memcpy(after[1] + at, after[0] + at, step);
    return true;
}

static bool read_block(const struct walk *walk, const struct buffer_comparison *buffer,
                       struct reach block, uint8_t *const values[2], struct error *error)
{
    for (int side = 0; side < 2; side++)
        if (!op_read_memory(walk->pair.views[side], walk->pair.ops[side], walk->moments[side],
                            addresses_of(&buffer->buffers[side], block), values[side], error))
            return false;
    size_t size = (size_t)(block.end - block.begin);
    if (!walk->two_runs || walk->pair.ops[0]->type != TAPE_OP_LAUNCH ||
        memcmp(values[0], values[1], size) == 0)
        return true;
    mask_addresses(&walk->pair, values, size);
    return mask_unwritten(walk, buffer, block, values, error);
}

static bool run_walk(const struct walk *walk, const struct buffer_comparison *buffer,
                     stored_visitor *visit, void *context, struct error *error)
{
    uint8_t *memory = malloc(4 * BLOCK_SIZE);
    if (!memory)
        return error_no_memory(error);
    uint8_t *const values[2] = {memory, memory + 2 * BLOCK_SIZE};
    bool ok = true;
    for (struct reach rest = {buffer->begin, buffer->end}; ok;) {
        struct reach block = next_stored(walk, buffer, rest);
        if (block.begin == block.end)
            break;
        size_t size = MIN((size_t)(block.end - block.begin), BLOCK_SIZE);
        rest.begin = block.end = block.begin + (int64_t)size;
        ok = read_block(walk, buffer, block, values, error);
        if (ok)
            visit(bytes_of(values[0], size), bytes_of(values[1], size),
                  (uint64_t)(block.begin - buffer->begin) /
                      code_scalar_size(buffer->element.scalar),
                  context);
    }
    free(memory);
    return ok;
}

bool stored_walk(const struct op_pair *pair, const struct buffer_comparison *buffer,
                 stored_visitor *visit, void *context, struct error *error)
{
    struct walk walk = walk_of_pair(pair);
    return run_walk(&walk, buffer, visit, context, error);
}

struct tally {
    struct buffer_comparison *buffer;
    struct tolerance tolerance;
};

static void tally_block(struct bytes a, struct bytes b, uint64_t first_index, void *context)
{
    struct tally *tally = context;
    values_compare(tally->buffer->element.scalar, a, b, first_index, tally->tolerance,
                   &tally->buffer->differences);
}

/* Sets the bytes to compare: what either side changed, inside both shares, in whole scalars. */
static void choose_reach(const struct walk *walk, struct buffer_comparison *buffer)
{
    struct reach changed = {INT64_MAX, INT64_MIN}, shared = {INT64_MIN, INT64_MAX};
    for (int side = 0; side < 2; side++) {
        const struct op_buffer *one = &buffer->buffers[side];
        const struct tape_op *op = walk->pair.ops[side];
        struct reach share = reach_of(one, one->share), wrote = share;
        if (op->type != TAPE_OP_COPY && op->type != TAPE_OP_SET)
            wrote = reach_of(one, op_changed_span(walk->pair.views[side], op, one->share));
        shared = (struct reach){MAX(shared.begin, share.begin), MIN(shared.end, share.end)};
        if (wrote.begin < wrote.end)
            changed = (struct reach){MIN(changed.begin, wrote.begin), MAX(changed.end, wrote.end)};
    }
    int64_t step = code_scalar_size(buffer->element.scalar);
    buffer->begin = MAX(changed.begin, shared.begin);
    buffer->end = MIN(changed.end, shared.end);
    if (buffer->begin >= buffer->end)
        buffer->begin = buffer->end = 0;
    /* A chunk may end inside a scalar; a share may not be left. */
    buffer->begin = MAX(buffer->begin & -step, (shared.begin + step - 1) & -step);
    buffer->end = MAX(buffer->begin, MIN((buffer->end + step - 1) & -step, shared.end & -step));
}

static const struct op_buffer *counterpart(const struct op_buffers *list,
                                           const struct op_buffer *buffer, size_t earlier_alike)
{
    array_each (other, &list->list)
        if (other->argument == buffer->argument && !other->pointer == !buffer->pointer &&
            earlier_alike-- == 0)
            return other;
    return NULL;
}

/* Layouts differ between runtimes, so pointers pair by argument and then by order in it. */
static const struct op_buffer *find_counterpart(const struct op_buffers lists[2],
                                                const struct op_buffer *buffer, bool one_layout)
{
    array_each (other, &lists[1].list) {
        if (!buffer->pointer && !other->pointer && *buffer->name &&
            strcmp(buffer->name, other->name) == 0)
            return other;
        if (one_layout && buffer->pointer && other->pointer &&
            buffer->pointer->position == other->pointer->position &&
            !((buffer->pointer->flags | other->pointer->flags) & TAPE_POINTER_INDIRECT))
            return other;
    }
    if (one_layout && buffer->pointer && !(buffer->pointer->flags & TAPE_POINTER_INDIRECT))
        return NULL;
    size_t earlier_alike = 0;
    for (const struct op_buffer *other = lists[0].list.items; other < buffer; other++)
        earlier_alike += other->argument == buffer->argument && !other->pointer == !buffer->pointer;
    return counterpart(&lists[1], buffer, earlier_alike);
}

static bool compare_buffer(const struct walk *walk, struct buffer_comparison *buffer,
                           struct tolerance tolerance, struct error *error)
{
    for (int side = 0; side < 2; side++)
        if (!op_buffer_guess_type(walk->pair.views[side], walk->pair.ops[side],
                                  &buffer->buffers[side], error))
            return false;
    buffer->typed_by = buffer->buffers[1].source > buffer->buffers[0].source;
    buffer->element = buffer->buffers[buffer->typed_by].element;
    choose_reach(walk, buffer);
    return run_walk(walk, buffer, tally_block, &(struct tally){buffer, tolerance}, error);
}

/* Whether the comparison took in every byte that the side changed in this buffer. */
static bool covers(const struct walk *walk, const struct stored_comparison *comparison, int side,
                   const struct op_buffer *written)
{
    const struct view *view = walk->pair.views[side];
    struct span changed = op_changed_span(view, walk->pair.ops[side], written->share);
    array_each (buffer, &comparison->list) {
        const struct op_buffer *one = &buffer->buffers[side];
        if (one->pointer != written->pointer || one->extent.begin != written->extent.begin)
            continue;
        /* Placed differently, the runs have chunks, and so neighbours, that do not line up. */
        uint64_t slack =
            buffer->buffers[0].offset != buffer->buffers[1].offset ||
                    span_size(buffer->buffers[0].share) != span_size(buffer->buffers[1].share)
                ? DIGEST_CHUNK_SIZE
                : code_scalar_size(buffer->element.scalar) - 1;
        struct span compared = addresses_of(one, (struct reach){buffer->begin, buffer->end});
        bool whole = buffer->differences.compared * code_scalar_size(buffer->element.scalar) ==
                     span_size(compared);
        return whole && changed.begin + slack >= compared.begin &&
               changed.end <= compared.end + slack;
    }
    return false;
}

static bool is_complete(const struct walk *walk, const struct op_buffers lists[2],
                        const struct stored_comparison *comparison)
{
    for (int side = 0; side < 2; side++) {
        const struct tape_op *op = walk->pair.ops[side];
        for (uint32_t i = 0; i < op->scan_count; i++) {
            const struct tape_scan *scan = &op->scans[i];
            struct span changed =
                view_addresses(walk->pair.views[side], scan->allocation, scan->changed);
            bool reached = !scan->changed_chunks;
            array_each (buffer, &lists[side].list)
                reached |= span_overlaps(buffer->share, changed);
            if (!reached)
                return false;
        }
        array_each (buffer, &lists[side].list)
            if (buffer->written && !covers(walk, comparison, side, buffer))
                return false;
    }
    return true;
}

bool stored_compare(const struct op_pair *pair, const struct type_overrides *types,
                    struct tolerance tolerance, struct stored_comparison *comparison,
                    struct error *error)
{
    comparison->list.count = 0;
    comparison->complete = false;
    if (!pair->ops[0]->snapshot_count || !pair->ops[1]->snapshot_count)
        return true;
    struct walk walk = walk_of_pair(pair);
    struct op_buffers lists[2] = {0};
    bool ok = op_buffers_find(pair->views[0], pair->ops[0], types, &lists[0], error) &&
              op_buffers_find(pair->views[1], pair->ops[1], types, &lists[1], error);
    bool is_launch = pair->ops[0]->type == TAPE_OP_LAUNCH;
    bool one_layout =
        is_launch && pair->ops[0]->launch.parameters.size == pair->ops[1]->launch.parameters.size;
    array_each (own, &lists[0].list) {
        const struct op_buffer *other = ok ? find_counterpart(lists, own, one_layout) : NULL;
        if (!other || (is_launch && !own->written && !other->written))
            continue;
        struct buffer_comparison buffer = {.buffers = {*own, *other}};
        ok = compare_buffer(&walk, &buffer, tolerance, error) &&
             (!buffer.differences.compared || array_push(&comparison->list, buffer) ||
              error_no_memory(error));
    }
    comparison->complete = ok && comparison->list.count && is_complete(&walk, lists, comparison);
    op_buffers_free(&lists[0]);
    op_buffers_free(&lists[1]);
    return ok;
}

const struct buffer_comparison *stored_first_beyond(const struct stored_comparison *comparison)
{
    array_each (buffer, &comparison->list)
        if (buffer->differences.beyond)
            return buffer;
    return NULL;
}

void stored_comparison_free(struct stored_comparison *comparison)
{
    array_free(&comparison->list);
}

struct op_buffer buffer_comparison_subject(const struct buffer_comparison *buffer)
{
    struct op_buffer subject = buffer->buffers[0];
    subject.element = buffer->element;
    subject.source = buffer->buffers[buffer->typed_by].source;
    subject.evidence = buffer->buffers[buffer->typed_by].evidence;
    subject.tensor = subject.tensor ?: buffer->buffers[1].tensor;
    subject.name = *subject.name ? subject.name : buffer->buffers[1].name;
    return subject;
}

int64_t buffer_comparison_element(const struct buffer_comparison *buffer, uint64_t index,
                                  uint32_t *lane)
{
    int64_t lanes = MAX(buffer->element.lanes, 1);
    int64_t scalar =
        buffer->begin / (int64_t)code_scalar_size(buffer->element.scalar) + (int64_t)index;
    int64_t remainder = (scalar % lanes + lanes) % lanes;
    *lane = (uint32_t)remainder;
    return (scalar - remainder) / lanes;
}

bool stored_changes(struct view *view, const struct tape_op *op, const struct op_buffer *buffer,
                    struct buffer_comparison *changes, struct error *error)
{
    struct walk walk = {{{view, view}, {op, op}}, {TAPE_BEFORE, TAPE_AFTER}, false};
    *changes = (struct buffer_comparison){.buffers = {*buffer, *buffer}};
    return compare_buffer(&walk, changes, (struct tolerance){0}, error);
}

bool stored_changes_walk(struct view *view, const struct tape_op *op,
                         const struct op_buffer *buffer, struct buffer_comparison *changes,
                         stored_visitor *visit, void *context, bool *stored, struct error *error)
{
    struct walk walk = {{{view, view}, {op, op}}, {TAPE_BEFORE, TAPE_AFTER}, false};
    *changes =
        (struct buffer_comparison){.buffers = {*buffer, *buffer}, .element = buffer->element};
    choose_reach(&walk, changes);
    struct reach held = next_stored(&walk, changes, (struct reach){changes->begin, changes->end});
    *stored = held.begin == changes->begin && held.end == changes->end && held.begin < held.end;
    return !*stored || run_walk(&walk, changes, visit, context, error);
}
