#include "analysis/drift/arrays.h"

#include <math.h>

#include "analysis/values/values.h"

/* Leaves `*data` null if not all of it was stored. */
static bool load(struct view *view, const struct tape_op *op, const struct tape_pointer *pointer,
                 const struct sketch_shape *shape, uint8_t **data, struct error *error)
{
    uint64_t size = sketch_shape_extent(shape);
    struct span addresses = view_addresses(view, pointer->allocation,
                                           (struct span){pointer->offset, pointer->offset + size});
    *data = NULL;
    if (!size || span_size(op_stored_span(view, op, TAPE_AFTER, addresses)) != size)
        return true;
    return ((*data = malloc(size)) || error_no_memory(error)) &&
           op_read_memory(view, op, TAPE_AFTER, addresses, *data, error);
}

static bool shape_of_buffer(const struct op_buffer *buffer, struct sketch_shape *shape)
{
    if (buffer->source == TYPE_FROM_FRAMEWORK)
        return sketch_shape_of_tensor(buffer->tensor, shape);
    enum sketch_type type = sketch_type_named(code_scalar_name(buffer->element.scalar));
    const struct tape_tensor *tensor = op_buffer_shaped(buffer);
    uint64_t count =
        span_size(span_intersect(buffer->extent, buffer->share)) / sketch_type_size(type);
    return tensor ? sketch_shape_of(type, tensor->shape, tensor->strides, tensor->rank, shape)
                  : sketch_shape_of(type, &count, &(uint64_t){1}, 1, shape);
}

static bool sketch_buffer(struct view *view, const struct tape_op *op, struct op_buffer *buffer,
                          struct sketch_list *sketches, struct error *error)
{
    struct sketch_shape shape;
    if (!op_buffer_guess_type(view, op, buffer, error))
        return false;
    if (!shape_of_buffer(buffer, &shape))
        return true;
    struct tape_sketch sketch = {.pointer = (uint32_t)(buffer->pointer - op->launch.pointers),
                                 .type = shape.type,
                                 .count = shape.count};
    uint8_t *data;
    bool ok =
        load(view, op, buffer->pointer, &shape, &data, error) &&
        (!data ||
         (sketch_compute(data, &shape, &sketch.sketch) && array_push(&sketches->list, sketch)) ||
         error_no_memory(error));
    free(data);
    return ok;
}

bool arrays_sketch_stored(struct view *view, const struct tape_op *op,
                          const struct type_overrides *types, struct sketch_list *sketches,
                          struct error *error)
{
    sketches->list.count = 0;
    if (op->type != TAPE_OP_LAUNCH || !op->snapshot_count)
        return true;
    struct op_buffers buffers = {0};
    bool ok = op_buffers_find(view, op, types, &buffers, error);
    array_each (buffer, &buffers.list)
        ok = ok && (!buffer->pointer || sketch_buffer(view, op, buffer, sketches, error));
    op_buffers_free(&buffers);
    return ok;
}

struct loaded {
    struct sketch_shape shape;
    enum code_scalar scalar;
    uint8_t *data;
};

static bool load_array(const struct sketched_array *array, struct loaded *loaded,
                       struct error *error)
{
    const struct tape_sketch *sketch = array->sketch;
    const struct tape_pointer *pointer = &array->op->launch.pointers[sketch->pointer];
    uint64_t end = (uint64_t)sketch->first + sketch->count;
    struct sketch_shape *shape = &loaded->shape;
    struct code_element element;
    if (!((sketch_shape_of_tensor(tape_tensor(array->view->reader, pointer->tensor), shape) &&
           shape->type == sketch->type && end <= shape->count) ||
          sketch_shape_of(sketch->type, &end, &(uint64_t){1}, 1, shape)) ||
        !code_element_parse(sketch_type_name(sketch->type), &element, NULL))
        return true;
    loaded->scalar = element.scalar;
    shape->first = sketch->first;
    shape->count = sketch->count;
    return load(array->view, array->op, pointer, shape, &loaded->data, error);
}

static double element_of(const struct loaded *array, uint32_t index)
{
    uint64_t offset = sketch_shape_offset(&array->shape, index) * code_scalar_size(array->scalar);
    return value_number(array->scalar, value_load(array->scalar, array->data + offset));
}

/* As a sketch takes it. */
static double counted(const struct loaded *array, double value)
{
    bool is_masked = array->scalar == CODE_F16 && value <= SKETCH_F16_MASK;
    return fabs(value) < SKETCH_HUGE_VALUE && !is_masked ? value : 0;
}

static void keep_if_worst(struct true_error *found, double *gaps, struct element_error element,
                          double gap)
{
    uint32_t place = found->worst_count;
    found->worst_count = MIN(place + 1, WORST_ELEMENTS);
    for (; place && gaps[place - 1] < gap; place--) {
        if (place < WORST_ELEMENTS) {
            gaps[place] = gaps[place - 1];
            found->worst[place] = found->worst[place - 1];
        }
    }
    if (place < WORST_ELEMENTS) {
        gaps[place] = gap;
        found->worst[place] = element;
    }
}

static void compare_loaded(const struct loaded *a, const struct loaded *b, struct true_error *found)
{
    double squares[2] = {0}, apart = 0, gaps[WORST_ELEMENTS] = {0};
    for (uint32_t i = 0; i < a->shape.count; i++) {
        struct element_error element = {{a->shape.first + i, b->shape.first + i},
                                        {element_of(a, i), element_of(b, i)}};
        double x = counted(a, element.values[0]), y = counted(b, element.values[1]);
        bool one_nan = !isnan(element.values[0]) != !isnan(element.values[1]);
        squares[0] += x * x;
        squares[1] += y * y;
        apart += (x - y) * (x - y);
        found->differing += x != y || one_nan;
        if (x != y || one_nan)
            keep_if_worst(found, gaps, element, one_nan ? INFINITY : fabs(x - y));
    }
    found->is_known = true;
    found->compared = a->shape.count;
    found->error = apart > 0 ? sqrt(apart / MAX(squares[0], squares[1])) : 0;
}

bool arrays_compare(const struct sketched_array arrays[2], struct true_error *found,
                    struct error *error)
{
    struct loaded a = {0}, b = {0};
    *found = (struct true_error){0};
    bool ok = load_array(&arrays[0], &a, error) && load_array(&arrays[1], &b, error);
    if (ok && a.data && b.data)
        compare_loaded(&a, &b, found);
    free(a.data);
    free(b.data);
    return ok;
}
