/*
 * What the sketch kernel and the host share, in the subset of C that all their languages read. The
 * includer defines `digest_u64` and `digest_u32`.
 */
#ifndef KERNTAPE_SKETCH_LAYOUT_H
#define KERNTAPE_SKETCH_LAYOUT_H

#define SKETCH_SUMS 64
#define SKETCH_MOST_DIMENSIONS 5
#define SKETCH_MOST_ELEMENTS 0xffff0000u

/* The elements are dealt to blocks of lanes by their count alone, whatever the device. */
#define SKETCH_LANES 256
#define SKETCH_BLOCK_ELEMENTS 8192
#define SKETCH_MOST_BLOCKS 512

/* The values are on disk. */
enum sketch_type {
    SKETCH_NO_TYPE,
    SKETCH_F64,
    SKETCH_F32,
    SKETCH_BF16,
    SKETCH_F16,
    SKETCH_F8_E4M3,
    SKETCH_F8_E5M2,
    SKETCH_I64,
    SKETCH_I32,
    SKETCH_I8,
    SKETCH_U8,
    SKETCH_TYPES
};

/* Some elements of an array, in logical order: the last dimension counts fastest. */
struct sketch_shape {
    digest_u32 type;
    digest_u32 first, count;
    digest_u32 rank; /* from 1; here the fastest dimension comes first */
    digest_u32 sizes[SKETCH_MOST_DIMENSIONS], strides[SKETCH_MOST_DIMENSIONS];
};

/* All but the digest leave out NaNs, infinities and huge values. */
struct sketch_totals {
    digest_u64 digest;  /* of the elements as numbers */
    digest_u32 largest; /* magnitude, as the bits of a float */
    float squares;      /* their sum, in units of the square of the power of two below `largest` */
    digest_u32 nans, infinities;
    digest_u32 huge; /* of magnitude 2^96 or more, or near the lowest f16: what masks hold */
    digest_u32 unused;
};

struct sketch {
    float sums[SKETCH_SUMS];
    struct sketch_totals totals;
};

#endif
