/*
 * What the test doubles of CUDA and HIP share: a make-believe device that runs kernels compiled for
 * the host. Each stream has a thread of its own, so work is really asynchronous.
 *
 * KERNTAPE_DOUBLE_KERNELS names the library of kernels (see host_kernel.h). If
 * KERNTAPE_DOUBLE_COUNTS names a file, it gets two u64: kernels begun and kernels finished, by all
 * processes, less kerntape's own.
 */
#pragma once

#include "base/array.h"
#include "base/cursor.h"
#include "base/numbers.h"
#include "doubles/kernel.h"

/* Both runtimes give these numbers the same meaning. */
enum double_result {
    DOUBLE_OK = 0,
    DOUBLE_INVALID_VALUE = 1,
    DOUBLE_OUT_OF_MEMORY = 2,
    DOUBLE_INVALID_HANDLE = 400,
    DOUBLE_ILLEGAL_STATE = 401,
    DOUBLE_NOT_READY = 600,
    DOUBLE_ILLEGAL_ADDRESS = 700,
    DOUBLE_CAPTURE_UNSUPPORTED = 900,
    DOUBLE_CAPTURE_INVALIDATED = 901,
    DOUBLE_CAPTURE_UNJOINED = 904,
    DOUBLE_CAPTURE_ISOLATION = 905,
    DOUBLE_CAPTURE_IMPLICIT = 906,
    DOUBLE_CAPTURED_EVENT = 907,
    DOUBLE_UPDATE_FAILURE = 910,
};

/* Objects. Their addresses serve as handles, and a deleted one is the next to be handed out. */

enum double_kind {
    DOUBLE_CONTEXT,
    DOUBLE_STREAM,
    DOUBLE_EVENT,
    DOUBLE_GRAPH,
    DOUBLE_EXECUTABLE,
    DOUBLE_NODE,
    DOUBLE_ARRAY,
    DOUBLE_OWN_KINDS, /* a double numbers its own from here */
    DOUBLE_KINDS = 16,
};

/* Zeroed. All objects of a kind have one size. */
void *double_new(int kind, size_t size);
bool double_is(int kind, const void *handle);
void double_delete(void *object);
/* Differs between runs. */
uint64_t double_random(void);

/* Contexts */

struct double_stream;

struct double_context {
    int ordinal;
    _Atomic int fault; /* sticky: once set, work is dropped */
    struct double_stream *legacy;
};

struct double_context *double_context_create(int ordinal);
/* Waits for its work, then frees its streams and memory. */
void double_context_destroy(struct double_context *context);
/* The program's device-wide wait, which breaks any capture in the context. */
int double_context_synchronize(struct double_context *context);
/* The wait that a runtime makes by itself, to load code or free memory. */
void double_context_drain(struct double_context *context);

/* Memory. Addresses differ between runs, and new memory holds rubbish. */

enum double_memory_kind {
    DOUBLE_MEMORY_DEVICE, /* faults when the host touches it while the device is idle */
    DOUBLE_MEMORY_PINNED,
    DOUBLE_MEMORY_MANAGED,
    DOUBLE_MEMORY_MAPPED,     /* as DEVICE, once access is granted */
    DOUBLE_MEMORY_REGISTERED, /* this and the next are memory that the engine did not allocate */
    DOUBLE_MEMORY_VARIABLE,
};

struct double_memory {
    enum double_memory_kind kind;
    struct double_context *context;
    uint64_t address, size;
};

int double_allocate(struct double_context *context, enum double_memory_kind kind, uint64_t size,
                    uint64_t *address);
int double_register(struct double_context *context, enum double_memory_kind kind, uint64_t address,
                    uint64_t size);
/* Frees, unregisters or unmaps what starts at the address, at once. */
int double_free(uint64_t address);
bool double_find_memory(uint64_t address, struct double_memory *memory);
/* Bytes of device memory in the context. */
uint64_t double_memory_in_use(const struct double_context *context);
/* As the real driver does, it honours `wanted` only at a multiple of 32 MiB. */
int double_reserve(uint64_t size, uint64_t wanted, uint64_t *address);
void double_unreserve(uint64_t address, uint64_t size);
/* Physical memory, as a file descriptor for the caller to close. */
int double_physical_create(uint64_t size);
int double_map(uint64_t address, uint64_t size, int physical, uint64_t offset);
int double_set_access(uint64_t address, uint64_t size, bool granted);

/* Kernels */

/* A private copy of the library of kernels, with fresh variables. Null if there is none. */
struct double_library *double_library_open(void);
void double_library_close(struct double_library *library);
/* Also finds kerntape's scan kernels, for which the library may be null. */
const struct double_kernel *double_library_kernel(struct double_library *library,
                                                  const char *symbol);
bool double_library_variable(struct double_library *library, const char *symbol, uint64_t *address,
                             uint64_t *size);

/* Work */

enum double_work_type {
    DOUBLE_WORK_EMPTY,
    DOUBLE_WORK_LAUNCH,
    DOUBLE_WORK_COPY,
    DOUBLE_WORK_SET,
    DOUBLE_WORK_HOST,
    DOUBLE_WORK_WAIT_VALUE, /* until the u32 at `to` is at least `value` */
    DOUBLE_WORK_FREE,       /* of `to`, in stream order */
    /* The rest are nodes only. */
    DOUBLE_WORK_ALLOCATE, /* `to` exists already */
    DOUBLE_WORK_RECORD,
    DOUBLE_WORK_WAIT,
    DOUBLE_WORK_CHILD,
};

struct double_place {
    uint64_t address, row_pitch, slice_pitch;
};

/* Whoever takes one makes a copy, with its parameters and its child graph. */
struct double_work {
    enum double_work_type type;

    const struct double_kernel *kernel;
    void *function; /* the runtime's handle */
    struct double_shape shape;
    /* Give one of the two. A copy has both. */
    void **arguments;
    struct bytes packed;

    struct double_place to, from;
    uint64_t width, height, depth; /* the width is in bytes */
    uint64_t value;
    uint32_t value_size;

    void (*host_function)(void *);
    void *host_data;
    struct double_event *event;
    struct double_graph *child;
};

void double_work_copy(struct double_work *to, const struct double_work *from);
void double_work_free(struct double_work *work);

/* Streams and events */

struct double_stream *double_stream_create(struct double_context *context, bool blocking);
/* The calling thread's own default stream. */
struct double_stream *double_stream_of_thread(struct double_context *context);
/* Its work still finishes. */
void double_stream_destroy(struct double_stream *stream);
struct double_context *double_stream_context(const struct double_stream *stream);
bool double_stream_is_blocking(const struct double_stream *stream);
int double_stream_query(struct double_stream *stream);
int double_stream_synchronize(struct double_stream *stream);
/*
 * Queues the work, or adds a node while the stream is captured. As in the real runtimes, a copy
 * from ordinary host memory is staged, one to it waits, and one that leaves known memory is
 * refused.
 */
int double_submit(struct double_stream *stream, const struct double_work *work);

struct double_event *double_event_create(void);
int double_event_record(struct double_event *event, struct double_stream *stream);
int double_event_wait(struct double_event *event, struct double_stream *stream);
int double_event_query(struct double_event *event);
int double_event_synchronize(struct double_event *event);
int double_event_elapsed(struct double_event *start, struct double_event *end, float *milliseconds);

/* Capture. Modes and states are numbered as in both runtimes. */

enum double_capture_mode {
    DOUBLE_CAPTURE_GLOBAL,
    DOUBLE_CAPTURE_THREAD_LOCAL,
    DOUBLE_CAPTURE_RELAXED,
};

enum double_capture_state {
    DOUBLE_CAPTURE_NONE,
    DOUBLE_CAPTURE_ACTIVE,
    DOUBLE_CAPTURE_BROKEN,
};

int double_capture_begin(struct double_stream *stream, enum double_capture_mode mode);
int double_capture_end(struct double_stream *stream, struct double_graph **graph);
enum double_capture_state double_capture_state(struct double_stream *stream);
/* The node that a captured stream added last, or null. */
struct double_node *double_capture_last_node(struct double_stream *stream);
enum double_capture_mode double_capture_exchange_mode(enum double_capture_mode mode);
/* Call before allocating, freeing or loading. Breaks the captures that forbid this thread to. */
int double_unsafe_call(void);

/* Graphs. An executable graph is a clone of kind DOUBLE_EXECUTABLE. */

struct double_node {
    struct double_graph *graph;
    struct double_work work;
    ARRAY(struct double_node *) dependencies;
    uint64_t serial, original; /* its own number, and that of the node it was cloned from */
    bool disabled;
    uint32_t mark;
};

struct double_graph {
    ARRAY(struct double_node *) nodes; /* in the order of their creation */
};

struct double_graph *double_graph_create(void);
struct double_graph *double_graph_clone(const struct double_graph *graph, enum double_kind kind);
void double_graph_destroy(struct double_graph *graph);
int double_graph_add(struct double_graph *graph, struct double_node *const *dependencies,
                     size_t dependency_count, const struct double_work *work,
                     struct double_node **node);
void double_node_destroy(struct double_node *node);
/* Refuses work of another type. */
int double_node_set(struct double_node *node, const struct double_work *work);
/* The clone's node that came from `original`, inside child graphs too, or null. */
struct double_node *double_graph_find(const struct double_graph *clone,
                                      const struct double_node *original);
/* Takes the parameters of a graph of the same shape. */
int double_graph_update(struct double_graph *executable, const struct double_graph *graph);
/* Runs the nodes one at a time, in a random order that their dependencies allow. */
int double_graph_launch(struct double_graph *executable, struct double_stream *stream);
