/* Sketches on the host: the reference that every device's kernel must equal, and their measures. */
#pragma once

#include "tape/digest.h"

typedef uint32_t digest_u32;
#include "tape/sketch_layout.h"

/* A sketch leaves out magnitudes from the first on, and f16 values from the second down. */
#define SKETCH_HUGE_VALUE 0x1p96
#define SKETCH_F16_MASK (-61440.0)

struct tape_tensor;

uint32_t sketch_type_size(enum sketch_type type);
/* As code_scalar_name gives them. A bool is a u8. */
const char *sketch_type_name(enum sketch_type type);
enum sketch_type sketch_type_named(const char *name);

/*
 * All of an array whose strides count elements, less the dimensions that only repeat it. False if
 * it is empty, or too large or too scattered for a sketch.
 */
bool sketch_shape_of(enum sketch_type type, const uint64_t *sizes, const uint64_t *strides,
                     uint32_t rank, struct sketch_shape *shape);
/* The same for a tensor, which may be null. Frameworks' workspaces are tensors of u8: not those. */
bool sketch_shape_of_tensor(const struct tape_tensor *tensor, struct sketch_shape *shape);
/* The bytes from its first element to the end of its last. */
uint64_t sketch_shape_extent(const struct sketch_shape *shape);
/* How many elements after the array's start the shape's element `index` lies. */
uint64_t sketch_shape_offset(const struct sketch_shape *shape, uint32_t index);
uint32_t sketch_shape_blocks(const struct sketch_shape *shape);

/* `data` is aligned for the type, and holds the shape's extent. False when memory runs out. */
bool sketch_compute(const void *data, const struct sketch_shape *shape, struct sketch *sketch);

double sketch_norm(const struct sketch_totals *totals);
double sketch_largest_magnitude(const struct sketch_totals *totals);
/* An estimate of the norm of the arrays' difference. */
double sketch_distance(const struct sketch *a, const struct sketch *b);
