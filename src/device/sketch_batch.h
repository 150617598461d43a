/* One run of the sketch kernel, as that and the host see it. It follows sketch_layout.h. */
#ifndef KERNTAPE_SKETCH_BATCH_H
#define KERNTAPE_SKETCH_BATCH_H

#define SKETCH_BATCH_ARRAYS 12
#define SKETCH_BATCH_BLOCKS (4 * SKETCH_MOST_BLOCKS)

/* Device memory that one queue's batches use in turn. */
struct sketch_room {
    struct sketch shares[SKETCH_BATCH_BLOCKS];
    digest_u32 finished[SKETCH_BATCH_ARRAYS];   /* each array's blocks; zero before and after */
    struct sketch results[SKETCH_BATCH_ARRAYS]; /* where kernels cannot write to the host */
};

struct sketch_array {
    digest_u64 data;
    struct sketch_shape shape;
    digest_u32 end_block; /* its blocks and those of the arrays before it */
    digest_u32 unused;
};

/* The one parameter of kerntape_sketch, where kernels take addresses. */
struct sketch_batch {
    digest_u64 room;
    digest_u64 results; /* host memory: a sketch for each array */
    struct sketch_array arrays[SKETCH_BATCH_ARRAYS];
};

#endif
