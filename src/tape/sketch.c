#include "tape/sketch.h"

#include <math.h>
#include <stdlib.h>

#include "tape/events.h"

#define SCAN_THREADS 1
#define SCAN_GLOBAL
#define SCAN_LOCAL
#define SKETCH_UNROLLED _Pragma("GCC unroll 8")
#define scan_thread() 0u
#define scan_barrier()
#define scan_load_pair(from, a, b) (memcpy(a, from, 8), memcpy(b, (from) + 8, 8))
#include "tape/sketch_definition.h"

static const struct {
    const char *name;
    uint32_t size;
} types[SKETCH_TYPES] = {{"", 1},    {"f64", 8},    {"f32", 4},    {"bf16", 2},
                         {"f16", 2}, {"f8e4m3", 1}, {"f8e5m2", 1}, {"i64", 8},
                         {"i32", 4}, {"i8", 1},     {"u8", 1}};

uint32_t sketch_type_size(enum sketch_type type)
{
    return types[type].size;
}

const char *sketch_type_name(enum sketch_type type)
{
    return types[type].name;
}

enum sketch_type sketch_type_named(const char *name)
{
    for (enum sketch_type type = SKETCH_NO_TYPE; type < SKETCH_TYPES; type++)
        if (strcmp(name, types[type].name) == 0)
            return type;
    return strcmp(name, "bool") == 0 ? SKETCH_U8 : SKETCH_NO_TYPE;
}

bool sketch_shape_of(enum sketch_type type, const uint64_t *sizes, const uint64_t *strides,
                     uint32_t rank, struct sketch_shape *shape)
{
    *shape = (struct sketch_shape){.type = type, .count = 1, .sizes = {1}, .strides = {1}};
    for (uint32_t i = rank; i-- > 0;) {
        if (sizes[i] == 1 || (sizes[i] && !strides[i]))
            continue;
        if (!sizes[i] || sizes[i] > SKETCH_MOST_ELEMENTS / shape->count || strides[i] > UINT32_MAX)
            return false;
        shape->count *= sizes[i];
        uint32_t last = shape->rank - 1;
        if (shape->rank && strides[i] == (uint64_t)shape->sizes[last] * shape->strides[last]) {
            shape->sizes[last] *= sizes[i];
        } else if (shape->rank < SKETCH_MOST_DIMENSIONS) {
            shape->sizes[shape->rank] = sizes[i];
            shape->strides[shape->rank++] = strides[i];
        } else {
            return false;
        }
    }
    shape->rank = MAX(shape->rank, 1);
    return type != SKETCH_NO_TYPE;
}

bool sketch_shape_of_tensor(const struct tape_tensor *tensor, struct sketch_shape *shape)
{
    return tensor && strcmp(tensor->type, "u8") != 0 &&
           sketch_shape_of(sketch_type_named(tensor->type), tensor->shape, tensor->strides,
                           tensor->rank, shape);
}

uint64_t sketch_shape_extent(const struct sketch_shape *shape)
{
    uint64_t last = 0;
    for (uint32_t i = 0; i < shape->rank; i++)
        last += (uint64_t)(shape->sizes[i] - 1) * shape->strides[i];
    return (MIN(last, UINT64_MAX / 16) + 1) * sketch_type_size(shape->type);
}

uint64_t sketch_shape_offset(const struct sketch_shape *shape, uint32_t index)
{
    return sketch_locate(shape, index, &(uint32_t){0});
}

uint32_t sketch_shape_blocks(const struct sketch_shape *shape)
{
    return sketch_block_count(shape->count);
}

bool sketch_compute(const void *data, const struct sketch_shape *shape, struct sketch *sketch)
{
    uint32_t count = sketch_shape_blocks(shape);
    struct {
        struct sketch_block block;
        struct sketch shares[];
    } *room = malloc(sizeof *room + count * sizeof *room->shares);
    if (!room)
        return false;
    for (uint32_t i = 0; i < count; i++)
        sketch_read(&room->block, data, shape, i, &room->shares[i]);
    sketch_join(&room->block, room->shares, count, sketch);
    free(room);
    return true;
}

double sketch_norm(const struct sketch_totals *totals)
{
    return ldexp(sqrt((double)totals->squares), (int)(totals->largest >> 23) - 127);
}

double sketch_largest_magnitude(const struct sketch_totals *totals)
{
    return sketch_float(totals->largest);
}

double sketch_distance(const struct sketch *a, const struct sketch *b)
{
    double sums[4] = {0};
    for (int i = 0; i < SKETCH_SUMS; i++) {
        double difference = (double)a->sums[i] - b->sums[i];
        sums[i % 4] += difference * difference;
    }
    return sqrt(sums[0] + sums[1] + sums[2] + sums[3]);
}
