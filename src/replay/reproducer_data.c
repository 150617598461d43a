/* A reproducer's data files, in the format that template/main.c reads. */
#include "replay/reproducer.h"

#define MAX_STRETCH (4 * MIB)
/* Kept on each side of a buffer, for a kernel that reads or writes just outside it. */
#define BOUNDS_STEP UINT64_C(256)

enum {
    STORED = 256,
    UNCHANGED = 257,
    UNCHECKED = 258
};

struct stretch {
    uint64_t offset;
    uint32_t size;
    uint16_t before, after; /* a byte that fills it, or one of the above */
};

/* Part of a snapshot, in memory. */
struct slab {
    uint64_t offset; /* in the data file's buffer */
    uint64_t size;
    const uint8_t *before, *after; /* `after` is null where nothing changed */
    bool zeroed, unchecked;
};

static uint16_t kind_of(const uint8_t *data, size_t size)
{
    return memcmp(data, data + 1, size - 1) == 0 ? data[0] : STORED;
}

static struct stretch classify_chunk(const struct slab *slab, uint64_t at)
{
    uint32_t size = MIN(slab->size - at, DIGEST_CHUNK_SIZE);
    bool changed = slab->after && memcmp(slab->before + at, slab->after + at, size) != 0;
    return (struct stretch){slab->offset + at, size,
                            slab->zeroed ? 0 : kind_of(slab->before + at, size),
                            slab->unchecked ? UNCHECKED
                            : changed       ? kind_of(slab->after + at, size)
                                            : UNCHANGED};
}

static void write_slab(FILE *file, const struct slab *slab)
{
    for (uint64_t at = 0; at < slab->size;) {
        struct stretch stretch = classify_chunk(slab, at);
        while (at + stretch.size < slab->size) {
            struct stretch next = classify_chunk(slab, at + stretch.size);
            if (next.before != stretch.before || next.after != stretch.after)
                break;
            stretch.size += next.size;
        }
        fwrite(&stretch, sizeof stretch, 1, file);
        if (stretch.before == STORED)
            fwrite(slab->before + at, 1, stretch.size, file);
        if (slab->after && stretch.after == STORED)
            fwrite(slab->after + at, 1, stretch.size, file);
        at += stretch.size;
    }
}

/* Whether the span holds `at`. Lowers `end` to where that next changes. */
static bool holds_until(struct span span, uint64_t at, uint64_t *end)
{
    if (at < span.end)
        *end = MIN(*end, at < span.begin ? span.begin : span.end);
    return at >= span.begin && at < span.end;
}

/* A buffer has a value unless many arrays lie in it, as in a scratch block of XLA's. */
static bool is_one_array(const struct tape_op *op, const struct tape_pointer *pointer)
{
    for (uint32_t i = 0; i < op->value_count; i++)
        if (op->values[i].allocation == pointer->allocation &&
            pointer->offset - op->values[i].offset < op->values[i].size)
            return true;
    return false;
}

/* The addresses of the array behind a pointer, as closely as the tape knows them. */
static struct span array_behind(const struct stored_launch *stored,
                                const struct tape_pointer *pointer)
{
    const struct view *view = &stored->view;
    const struct tape_allocation *allocation = tape_allocation(view->reader, pointer->allocation);
    uint64_t address = allocation->address + pointer->offset;
    if (!(pointer->flags & TAPE_POINTER_BOUNDED))
        return (struct span){MIN(allocation->address, address - pointer->before),
                             MAX(allocation->address + allocation->size, address + pointer->after)};
    struct span array = {address - pointer->before, address + pointer->after};
    const struct tape_tensor *tensor = tape_tensor(view->reader, pointer->tensor);
    if (tensor && tensor_element(tensor).scalar && !is_one_array(stored->op, pointer))
        array = span_intersect(
            array, (struct span){address, address + tensor_size(tensor, tensor_element(tensor))});
    uint64_t begin = round_down(array.begin, BOUNDS_STEP);
    return (struct span){begin - MIN(begin, BOUNDS_STEP),
                         round_up(array.end, BOUNDS_STEP) + BOUNDS_STEP};
}

/* Whether the byte at `address` lies beside the launch's buffers, and not in one. */
static bool is_neighbour(const struct reproducer *reproducer,
                         const struct stored_launch_block *block, uint64_t address, uint64_t *end)
{
    const struct stored_launch *stored = &reproducer->stored;
    const struct tape_launch *launch = &stored->op->launch;
    if (reproducer->options->keeps_neighbours || !stored->finished)
        return false;
    bool is_given = false, is_inside = false;
    for (uint32_t i = 0; i < launch->pointer_count; i++) {
        is_given |= launch->pointers[i].allocation == block->allocation->id;
        is_inside |= holds_until(array_behind(stored, &launch->pointers[i]), address, end);
    }
    return is_given && !is_inside;
}

/* Writes the stored bytes of these addresses, in parts that are kept or zeroed. */
static void write_parts(struct reproducer *reproducer, const struct stored_launch_block *block,
                        struct span addresses, const uint8_t *before, const uint8_t *after,
                        FILE *file)
{
    const struct extract_options *options = reproducer->options;
    for (uint64_t at = addresses.begin, end; at < addresses.end; at = end) {
        end = addresses.end;
        bool is_left_out = is_neighbour(reproducer, block, at, &end), zeroed = false;
        for (size_t i = 0; i < options->zeroed_count; i++)
            zeroed |= holds_until(options->zeroed[i], at, &end);
        uint64_t skipped = at - addresses.begin;
        struct slab slab = {at - block->allocation->address - block->needed.begin, end - at,
                            before + skipped, after ? after + skipped : NULL,
                            .unchecked = options->symptom != SYMPTOM_AS_RECORDED};
        /* A kernel that writes outside its buffers may read there too. */
        is_left_out = is_left_out && (!after || memcmp(slab.before, slab.after, slab.size) == 0);
        reproducer->extraction->left_out += is_left_out ? slab.size : 0;
        slab.zeroed = zeroed || is_left_out;
        write_slab(file, &slab);
    }
}

static bool write_piece(struct reproducer *reproducer, const struct stored_launch_block *block,
                        const struct stored_launch_piece *piece, uint8_t *before, FILE *file,
                        struct error *error)
{
    struct view *view = &reproducer->stored.view;
    const struct tape_snapshot *snapshot = piece->snapshot;
    for (uint64_t at = snapshot->span.begin; at < snapshot->span.end; at += MAX_STRETCH) {
        struct span part = {at, MIN(at + MAX_STRETCH, snapshot->span.end)};
        uint8_t *after = span_overlaps(part, piece->written) ? before + MAX_STRETCH : NULL;
        if (!tape_read_memory(view->reader, snapshot, TAPE_BEFORE, part, before, error) ||
            (after && !tape_read_memory(view->reader, snapshot, TAPE_AFTER, part, after, error)))
            return false;
        write_parts(reproducer, block, view_addresses(view, snapshot->allocation, part), before,
                    after, file);
    }
    return true;
}

bool reproducer_write_data(struct reproducer *reproducer, const struct stored_launch_block *block,
                           FILE *file, struct error *error)
{
    uint8_t *slabs = malloc(2 * MAX_STRETCH);
    bool written = slabs || error_no_memory(error);
    array_each (piece, &reproducer->stored.pieces)
        if (written && piece->snapshot->allocation == block->allocation->id)
            written = write_piece(reproducer, block, piece, slabs, file, error);
    free(slabs);
    fwrite(&(struct stretch){0}, sizeof(struct stretch), 1, file);
    return written;
}

bool reproducer_has_data(const struct reproducer *reproducer,
                         const struct stored_launch_block *block)
{
    array_each (piece, &reproducer->stored.pieces)
        if (piece->snapshot->allocation == block->allocation->id)
            return true;
    return false;
}
