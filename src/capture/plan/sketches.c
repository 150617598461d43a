#include "capture/plan/sketches.h"

#include "capture/plan/bounds.h"
#include "capture/plan/pointees.h"

#define MOST_REMEMBERED 262144

static struct {
    ARRAY(struct sketch_shape) tensors; /* by id; with no type where there can be no sketch */
    struct map written;                 /* the last digest on the tape, by place and shape */
} known;
FORGET_AT_FORK(known)

void sketches_note_tensor(const struct tape_tensor *tensor)
{
    struct sketch_shape shape;
    if (!sketch_shape_of_tensor(tensor, &shape))
        shape.type = SKETCH_NO_TYPE;
    if (known.tensors.count + 1 == tensor->id)
        array_push(&known.tensors, shape);
}

/* Kernels take raw memory as characters. */
static enum sketch_type declared_type(const struct tape_kernel *kernel,
                                      const struct tape_pointer *pointer)
{
    enum code_scalar scalar = pointee_of(kernel, pointer);
    if (scalar == CODE_UNTYPED || scalar == CODE_I8 || scalar == CODE_U8)
        return recorder->options.sketch_type;
    return sketch_type_named(code_scalar_name(scalar));
}

/* With no tensor, an array goes on to the end of its buffer, or to the launch's next pointer. */
static bool find_shape(const struct capture_op *op, size_t index, struct sketch_shape *shape)
{
    const struct tape_pointer *pointer = &op->pointers.items[index];
    uint64_t address = op->addresses.items[index], size = pointer->after;
    if (pointer->tensor) {
        if (pointer->tensor > known.tensors.count)
            return false;
        *shape = known.tensors.items[pointer->tensor - 1];
        return shape->type && sketch_shape_extent(shape) <= size;
    }
    const struct op_buffer *buffer =
        bounds_listed(op, (struct span){address - pointer->before, address + size});
    enum sketch_type type = declared_type(&op->kernel->layout, pointer);
    array_each (other, &op->addresses)
        size = *other > address ? MIN(size, *other - address) : size;
    return !(buffer && buffer->live && buffer->live->is_scratch) &&
           sketch_shape_of(type, &(uint64_t){size / sketch_type_size(type)}, &(uint64_t){1}, 1,
                           shape);
}

/* What the scan reads is mapped and held; and what lessons leave out of it is not written. */
static bool is_scanned(const struct capture_op *op, struct span addresses)
{
    uint64_t covered = 0;
    for (uint32_t i = 0; i < op->scanned; i++) {
        const struct scanner_range *range = &op->ranges.items[i];
        uint64_t base = range_allocation(range)->tape.address;
        covered += span_size(span_intersect(
            addresses, (struct span){base + range->span.begin, base + range->span.end}));
    }
    return covered == span_size(addresses);
}

static bool is_listed(const struct capture_op *op, uint64_t address)
{
    array_each (pointer, &op->sketched_pointers)
        if (op->addresses.items[*pointer] == address)
            return true;
    return false;
}

static void add(struct capture_op *op, uint32_t pointer, struct device_array array)
{
    if (op->sketched.count < SKETCHER_MOST_ARRAYS) {
        OP_PUSH(op, sketched, array);
        OP_PUSH(op, sketched_pointers, pointer);
    }
}

void sketches_plan(struct capture_op *op)
{
    struct sketch_rows rows = recorder->options.sketch_rows;
    for (uint32_t i = 0; i < op->pointers.count; i++) {
        uint64_t address = op->addresses.items[i];
        const struct allocation *allocation = memory_find(address);
        struct device_array array;
        if (!allocation || !find_shape(op, i, &array.shape) ||
            address % sketch_type_size(array.shape.type) || is_listed(op, address) ||
            !is_scanned(op, (struct span){address, address + sketch_shape_extent(&array.shape)}))
            continue;
        array.data =
            device_memory_at(allocation->region.memory, address - allocation->tape.address);
        add(op, i, array);
        if (rows.count == rows.total || array.shape.count % rows.total)
            continue;
        array.shape.first = array.shape.count / rows.total * rows.first;
        array.shape.count = array.shape.count / rows.total * rows.count;
        add(op, i, array);
    }
}

bool sketches_reserve(struct capture_op *op)
{
    return !op->sketched.count || op->sketch_job.count ||
           sketcher_reserve(op->stream->device->sketcher, &op->sketch_job, op->sketched.count,
                            op->stream);
}

bool sketches_go_without(struct capture_op *op)
{
    if (!op->sketched.count || op->sketch_job.count)
        return false;
    op->sketched.count = 0;
    recorder_note("some outputs have no sketch, since too many streams were waiting at once");
    return true;
}

bool sketches_enqueue(const struct capture_op *op, struct error *error)
{
    const struct capture_device *device = op->stream->device;
    return !op->sketch_job.count || (scanner_fetch_images(device->scanner, op->stream->queue,
                                                          op->reads.items, op->scanned, error) &&
                                     sketcher_enqueue(device->sketcher, op->stream->queue,
                                                      &op->sketch_job, op->sketched.items, error));
}

static bool may_have_changed(const struct capture_op *op, struct span addresses)
{
    for (uint32_t i = 0; i < op->tape.scan_count; i++) {
        struct span changed = op->tape.scans[i].changed;
        uint64_t base = range_allocation(&op->ranges.items[i])->tape.address;
        if (span_overlaps(addresses, (struct span){base + changed.begin, base + changed.end}))
            return true;
    }
    return false;
}

/* An input's sketch is kept too if it is new, since a copy or an untyped launch leaves none. */
static bool is_news(const struct capture_op *op, const struct tape_sketch *sketch,
                    const struct sketch_shape *shape)
{
    const struct tape_pointer *pointer = &op->pointers.items[sketch->pointer];
    uint64_t address = op->addresses.items[sketch->pointer];
    uint64_t key = map_mix(map_mix(map_mix(0, address), pointer->tensor), shape->count);
    uint64_t digest = sketch->sketch.totals.digest ?: 1;
    bool is_other = map_get(&known.written, key) != digest;
    if (known.written.count >= MOST_REMEMBERED)
        map_free(&known.written);
    map_put(&known.written, key, digest);
    return is_other || pointer->flags & TAPE_POINTER_FRESH ||
           may_have_changed(op, (struct span){address, address + sketch_shape_extent(shape)});
}

void sketches_write(struct capture_op *op)
{
    static ARRAY(struct tape_sketch) kept;
    if (!op->sketch_job.count || !array_reserve(&kept, op->sketch_job.count))
        return;
    const struct sketch *results = sketcher_results(op->stream->device->sketcher, &op->sketch_job);
    kept.count = 0;
    for (uint32_t i = 0; i < op->sketch_job.count; i++) {
        const struct sketch_shape *shape = &op->sketched.items[i].shape;
        uint32_t pointer = op->sketched_pointers.items[i];
        bool is_part = i && op->sketched_pointers.items[i - 1] == pointer;
        struct tape_sketch *sketch = &kept.items[kept.count];
        *sketch = (struct tape_sketch){pointer,      shape->type,  is_part,
                                       shape->first, shape->count, results[i]};
        kept.count +=
            is_part ? kept.count && sketch[-1].pointer == pointer : is_news(op, sketch, shape);
    }
    op->tape.sketches = kept.items;
    op->tape.sketch_count = kept.count;
    if (kept.count)
        tape_write_sketches(recorder->writer, &op->tape);
}

void sketches_release(struct capture_op *op)
{
    if (op->sketch_job.count && op->stream->device->sketcher)
        sketcher_release(op->stream->device->sketcher, &op->sketch_job);
    op->sketch_job.count = 0;
}
