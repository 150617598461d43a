/*
 * The device interface over one OpenCL context. Its queues are `struct opencl_queue`. Memory with a
 * handle is a buffer and an offset; without one, shared virtual memory.
 */
#pragma once

#include "base/map.h"
#include "device/opencl/queue.h"

struct opencl_scan {
    pthread_mutex_t lock; /* a kernel's arguments are shared between threads */
    cl_kernel kernel;
    size_t threads;            /* of a work-group; may be lowered before prepare_scan */
    struct device_memory done; /* holds the word that marks a scan as finished */
    cl_mem addresses;          /* the latest table, */
    struct buffer addressed;   /* and its contents */
};

/* The scan's lock guards these kernels' arguments too. */
struct opencl_sketch {
    cl_kernel read, join;
    size_t threads;
};

struct opencl_device {
    struct device device;
    struct opencl_library cl;
    cl_context context;
    cl_device_id id; /* the context's first */
    bool replaying;  /* the context is ours */
    struct opencl_queue *queue;
    struct opencl_scan scan;
    struct opencl_sketch sketch;

    /* Releasing a context frees nothing that is still referenced, so `close` needs these. */
    pthread_mutex_t lock;
    struct map buffers; /* by cl_mem: the host's view of it, or else itself */
    ARRAY(struct opencl_queue *) queues;
    ARRAY(cl_program) programs;
    ARRAY(cl_kernel) kernels;
    ARRAY(struct span) reserved;
    ARRAY(void *) shared; /* from clSVMAlloc, until it closes */
};

extern const struct device_api opencl_device_api;
extern const struct device_image_api opencl_image_api;

static inline struct opencl_device *opencl_device_of(struct device *device)
{
    return (struct opencl_device *)device;
}

/* The context stays the caller's. */
struct opencl_device *opencl_device_attach(const struct opencl_library *cl, cl_context context,
                                           struct error *error);
bool opencl_device_is_cpu(const struct opencl_library *cl, cl_device_id id);
/* Builds source, SPIR-V or a binary for the context's devices. The caller releases the program. */
cl_program opencl_device_build(struct opencl_device *device, struct bytes image,
                               const char *options, struct error *error);

/* The rest joins the files of this folder. */

void opencl_scan_init(struct opencl_device *device, const cl_device_id *ids);
void opencl_scan_free(struct opencl_device *device);
bool opencl_scan_prepare(struct device *, struct error *);
bool opencl_scan_enqueue(struct device *, void *queue, const struct device_scan *, struct error *);
/* Sets a pointer and the offset after it. */
cl_int opencl_set_memory(struct opencl_device *, cl_kernel, cl_uint index, struct device_memory);
bool opencl_sketch_prepare(struct device *, struct error *);
bool opencl_sketch_enqueue(struct device *, void *queue, const struct device_sketch *,
                           struct error *);

bool opencl_memory_allocate(struct device *, uint64_t size, struct device_memory *, struct error *);
void opencl_memory_release(struct device *, struct device_memory);
bool opencl_memory_allocate_host(struct device *, uint64_t size, struct device_host_memory *,
                                 struct error *);
void opencl_memory_release_host(struct device *, struct device_host_memory);
bool opencl_memory_reserve(struct device *, const struct span *, size_t count, struct error *);
bool opencl_memory_allocate_shared(struct device *, uint64_t size, struct device_memory *,
                                   struct error *);
void opencl_memory_release_all(struct opencl_device *device);
bool opencl_memory_fill(struct device *, void *queue, struct device_memory, uint8_t byte,
                        uint64_t size, struct error *);
bool opencl_memory_read(struct device *, void *queue, struct device_memory from, void *to,
                        uint64_t size, struct error *);
bool opencl_memory_write(struct device *, void *queue, struct device_memory to, const void *from,
                         uint64_t size, struct error *);
bool opencl_memory_copy(struct device *, void *queue, struct device_memory to,
                        struct device_memory from, uint64_t size, struct error *);

/* From the offset to the buffer's end. The caller releases it. */
cl_mem opencl_memory_rest(struct opencl_device *device, struct device_memory memory,
                          cl_int *status);

bool opencl_program_load(struct device *, struct bytes image, const char *options, void **module,
                         struct error *);
bool opencl_program_find_kernel(struct device *, void *module, const char *symbol, void **kernel,
                                struct error *);
bool opencl_program_find_variable(struct device *, void *module, const char *symbol,
                                  struct device_memory *, uint64_t *size, struct error *);
bool opencl_program_launch(struct device *, void *queue, const struct device_launch *,
                           uint64_t *nanoseconds, struct error *);
