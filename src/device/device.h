/*
 * One small interface over a runtime. The recorder uses it inside the program's own context, and a
 * replay in a fresh one. An implementation embeds `struct device` at the start of its own.
 *
 * A queue is an in-order stream in the implementation's terms. Calls that take one only enqueue.
 * All calls are safe from any thread, leave the runtime's last error alone, and never touch a
 * stream that the program is capturing.
 */
#pragma once

#include "base/error.h"
#include "tape/events.h"

#include "device/scan_layout.h"
#include "device/sketch_batch.h"

struct device;

/* An address; or, where the runtime hides addresses, a handle and an offset. */
struct device_memory {
    void *handle;
    uint64_t address;
};

static inline struct device_memory device_memory_at(struct device_memory memory, uint64_t offset)
{
    return (struct device_memory){memory.handle, memory.address + offset};
}

/* Host memory that transfers are fast to. Where kernels can use it, `memory` is their view. */
struct device_host_memory {
    void *host;
    struct device_memory memory;
};

/* Storage whose layout the runtime hides: an OpenCL image, or an array. */
struct device_image {
    void *handle;
    struct tape_extent extent;
    uint32_t element_size;
};

/* Whole rows of an image, to or from memory in which they lie back to back. */
struct device_image_copy {
    const struct device_image *image;
    uint64_t first_row, first_slice, rows, slices;
    struct device_memory memory; /* of the first row */
    bool into_image;
};

struct device_image_api {
    bool (*copy)(struct device *, void *queue, const struct device_image_copy *, struct error *);

    /* The rest serves replays. `under` is the memory of a linear image, which may need no handle.
     */
    bool (*create)(struct device *, const struct tape_image *, struct device_memory under,
                   void **handle, struct error *);
    void (*destroy)(struct device *, void *handle);
    /* A texture or surface, and the word that names it. Null where a binding takes the image. */
    bool (*create_texture)(struct device *, const struct tape_image *, struct device_memory under,
                           void *handle, uint64_t *word, struct error *);
    void (*destroy_texture)(struct device *, const struct tape_image *, uint64_t word);
};

struct device_scan_range {
    struct device_memory data, states; /* of its first chunk; data may have any alignment */
    uint64_t size;
    uint32_t first_chunk;
    bool value_only;                   /* its states are left alone */
    uint64_t value_offset, value_size; /* as in scanner_read */
    struct scan_nan_kinds nans;
};

/*
 * One run of the scan kernel. `results` is zeroed, with a slot for each range and one more. With no
 * further call from the host, `changed` in that last slot becomes 1 after the ranges' results have
 * arrived, or 1 more than the count of their non-zero words, which may then still be on their way.
 * `sums` is device memory of the same shape, zero before and after.
 */
struct device_scan {
    const struct device_scan_range *ranges;
    uint32_t range_count; /* from 0 to SCAN_MANY_RANGES */
    struct device_memory sums;
    struct device_host_memory results;
    struct device_host_memory addresses; /* scan_address entries, unchanged while it runs */
    uint32_t address_count;
    struct scan_hole hole; /* between those entries; it may be left empty */
    uint64_t watch;        /* the address of a scan_watch, or 0 */
    bool follows_sketch;   /* at once, on its queue; the two may then read side by side */
};

struct device_array {
    struct device_memory data; /* aligned for its type */
    struct sketch_shape shape;
};

/* As many arrays as a sketch_batch takes. Their sketches arrive before the queue goes on. */
struct device_sketch {
    const struct device_array *arrays;
    uint32_t count;
    struct device_memory room; /* a sketch_room */
    struct device_host_memory results;
};

enum device_queue_state {
    DEVICE_QUEUE_IDLE,
    DEVICE_QUEUE_BUSY,
    DEVICE_QUEUE_FAILED
};

/* A pointer argument of a replayed launch, for memory that goes by handle. */
struct device_binding {
    uint32_t position;
    struct device_memory memory;
};

struct device_launch {
    void *kernel;
    const struct tape_kernel *layout;
    const struct tape_launch *launch;
    const struct device_binding *bindings;
    uint32_t binding_count;
};

struct device_api {
    const char *runtime;
    const struct device_image_api *images;
    bool can_watch; /* its scans take a scan_watch, which needs kernels that write host memory */

    bool (*allocate)(struct device *, uint64_t size, struct device_memory *, struct error *);
    void (*release)(struct device *, struct device_memory);
    /* The bytes that can still be allocated, or 0. Null where the runtime does not tell. */
    uint64_t (*free_memory)(struct device *);
    bool (*allocate_host)(struct device *, uint64_t size, struct device_host_memory *,
                          struct error *);
    void (*release_host)(struct device *, struct device_host_memory);

    /* The new queue is ordered with no other. */
    bool (*create_queue)(struct device *, void **queue, struct error *);
    void (*destroy_queue)(struct device *, void *queue);
    /* Also starts whatever the runtime was holding back. */
    enum device_queue_state (*poll)(struct device *, void *queue, struct error *);
    bool (*wait)(struct device *, void *queue, struct error *);

    bool (*fill)(struct device *, void *queue, struct device_memory, uint8_t byte, uint64_t size,
                 struct error *);
    bool (*read)(struct device *, void *queue, struct device_memory from, void *to, uint64_t size,
                 struct error *);
    bool (*write)(struct device *, void *queue, struct device_memory to, const void *from,
                  uint64_t size, struct error *);

    /* Loads the scan kernel wholly, so that no later scan waits for running work. */
    bool (*prepare_scan)(struct device *, struct error *);
    /* On the path of every launch. */
    bool (*scan)(struct device *, void *queue, const struct device_scan *, struct error *);
    /* Many copies for the price of one. Null where kernels take no addresses. */
    bool (*gather)(struct device *, void *queue, struct scan_gather *, struct error *);
    /* As for the scan, for the sketch kernel. The scan kernel is prepared first. */
    bool (*prepare_sketch)(struct device *, struct error *);
    bool (*sketch)(struct device *, void *queue, const struct device_sketch *, struct error *);

    /* The rest serves replays. */

    /* Opens the runtime and a fresh context on the device most like the recorded one. */
    struct device *(*open)(const struct tape_device *recorded, struct error *);
    /* Frees what the implementation holds; the context too, if `open` made it. */
    void (*close)(struct device *);
    /* Backs exactly these sorted, disjoint addresses until it closes. Calls share no 32 MiB. */
    bool (*reserve)(struct device *, const struct span *addresses, size_t count, struct error *);
    /* In place of addresses that it refused. Null where `allocate` gives addresses as well. */
    bool (*allocate_addressed)(struct device *, uint64_t size, struct device_memory *,
                               struct error *);
    bool (*copy)(struct device *, void *queue, struct device_memory to, struct device_memory from,
                 uint64_t size, struct error *);
    bool (*load)(struct device *, struct bytes image, const char *options, void **module,
                 struct error *);
    bool (*find_kernel)(struct device *, void *module, const char *symbol, void **kernel,
                        struct error *);
    bool (*find_variable)(struct device *, void *module, const char *symbol, struct device_memory *,
                          uint64_t *size, struct error *);
    /* Applies the launch's attributes. Given `nanoseconds`, waits and times it on the device. */
    bool (*launch)(struct device *, void *queue, const struct device_launch *,
                   uint64_t *nanoseconds, struct error *);
};

struct device {
    const struct device_api *api;
    uint32_t scan_blocks; /* how many blocks of the scan kernel fill the device */
    /*
     * How many may wait beside a graph's kernel, and leave room for whatever that waits for.
     * 0 where a graph's kernels cannot overlap.
     */
    uint32_t early_scan_blocks;
    /* An allocation is mapped up to a multiple of this, and shares that with no other. Or 0. */
    uint32_t allocation_granule;
};

/* For choosing a replay's device: the greater, the more alike. */
int device_likeness(const struct tape_device *a, const struct tape_device *b);

/* Null for a runtime that this build does not know. */
const struct device_api *device_api_find(const char *runtime);
