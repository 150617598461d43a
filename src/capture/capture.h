/*
 * The recorder, as a back end sees it. Probes describe what the program does in these terms, and
 * the recorder decides what to read and what to write down.
 *
 * Every function is safe from any thread, accepts a null device, stream, module or kernel, and does
 * nothing when the process is not recording. A `handle` is the program's own name for an object;
 * handles of one kind must be distinct within a device.
 */
#pragma once

#include "device/device.h"
#include "tape/writer.h"

struct capture_device;
struct capture_stream;
struct capture_module;
struct capture_kernel;

/* The process */

/*
 * Opens this process's log at the first GPU call, and again in a forked child. Null if it failed.
 */
struct tape_writer *capture_start(void);
/* Once that has succeeded: tape_writer_hold_call_log. */
struct log_file *capture_hold_call_log(void);
/* False while the user's window is closed, or after the recorder has stepped aside. */
bool capture_is_recording(void);
/* Reads what is outstanding and ends the log. Runs by itself at exit. */
void capture_finish(void);
/* Ends the log without touching a device, where the process leaves by _exit or exec. */
void capture_abandon(void);
/* Opens it again, where the exec failed. */
void capture_resume(void);
/* The program did something that kerntape does not follow, which may change device memory. */
void capture_gap(struct capture_stream *stream, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Named ranges, and the window that the user chose */

void capture_range_push(const char *name);
void capture_range_pop(void);
/* A range that need not nest, and may end on another thread. */
uint32_t capture_range_begin(const char *name);
void capture_range_end(uint32_t range);
void capture_profiler_set(bool started);

/* Devices: one for each context */

struct capture_device *capture_device_find(const void *handle);
/*
 * Takes over `device`, even if another thread has added the handle first. The description's id is
 * ignored. Call it as early as the context exists: it loads the scan kernel, which may wait.
 */
struct capture_device *capture_device_add(const void *handle, struct device *device,
                                          const struct tape_device *description);
struct device *capture_device_of(struct capture_device *device);
/* Before a call that may destroy the context: reads all that is outstanding. */
void capture_device_flush(struct capture_device *device);
/* After the context is gone. Its streams, modules and memory go with it. */
void capture_device_remove(struct capture_device *device);
/* Flushes and removes a device whose context lives on, and frees the recorder's memory in it. */
void capture_device_release(struct capture_device *device);
/* The runtime reported an error that kills the context, such as an illegal access. */
void capture_device_fault(struct capture_device *device, const char *error_name);

/* Streams and the order between them */

enum capture_stream_kind {
    CAPTURE_STREAM_INDEPENDENT,
    CAPTURE_STREAM_BLOCKING, /* ordered with the legacy stream */
    CAPTURE_STREAM_LEGACY,
};

struct capture_stream *capture_stream_find(struct capture_device *device, uint64_t handle);
/* `queue` is what the device_api is given for work on this stream, on the program's thread. */
struct capture_stream *capture_stream_add(struct capture_device *device, uint64_t handle,
                                          void *queue, enum capture_stream_kind kind);
/* Before the stream is destroyed. Its queue is not used again. */
void capture_stream_remove(struct capture_stream *stream);
/*
 * While the stream waits for something that only the host will do, the recorder never waits on it.
 */
void capture_stream_set_gated(struct capture_stream *stream, bool gated);
/* Once the stream gets here it tells the host, which may act on that before any wait. */
void capture_stream_tells_host(struct capture_stream *stream);

/* Event handles are distinct in the whole process. */
void capture_event_record(const void *event, struct capture_stream *stream);
void capture_event_wait(const void *event, struct capture_stream *stream);
/* The event follows all that the device's streams hold now. */
void capture_event_record_device(const void *event, struct capture_device *device);
/* All later work of the device waits for the event, also on streams that are made later. */
void capture_event_wait_device(const void *event, struct capture_device *device);
void capture_event_remove(const void *event);
/* Before the program waits for the stream. Results that keep coming are written down meanwhile. */
void capture_before_wait(struct capture_stream *stream);
/*
 * After the program has learned that this work has finished, by a wait or a query. All that it
 * issues later is ordered after it. A blocking operation needs no such call.
 */
void capture_stream_finished(struct capture_stream *stream);
void capture_event_finished(const void *event);
void capture_device_finished(struct capture_device *device);
/* After the program has waited for anything on the device. Finished results reach the tape. */
void capture_synchronized(struct capture_device *device);
/* Waits for the scans that the event follows, where the program's own wait does not. */
void capture_event_wait_for_scans(const void *event);

/* Memory */

struct capture_allocation {
    enum tape_memory_kind kind;
    uint64_t address; /* 0 for memory that goes by handle */
    void *handle;
    uint64_t size;
    bool has_contents;             /* imported, registered or initialised: it must not be filled */
    struct capture_stream *stream; /* that a POOL allocation is ordered in */
    uint64_t reservation;          /* the start of the range around a MAPPED allocation */
    struct capture_module *module; /* of a VARIABLE, with its symbol */
    const char *name;
    uint32_t image; /* from capture_image, if the handle is of storage with a hidden layout */
};

/*
 * After the memory exists. Gives the address by which the other calls know it, made up for memory
 * that goes by handle; a back end puts that in the parameter block in the handle's place.
 */
uint64_t capture_allocate(struct capture_device *device, const struct capture_allocation *memory);
/*
 * Around a free of the allocation that starts at `address`, or with a size, of all that start in
 * that span. `stream` is for frees in stream order. Unknown addresses are ignored.
 */
void capture_free_begin(uint64_t address, uint64_t size, struct capture_stream *stream);
void capture_free_end(uint64_t address, uint64_t size, bool succeeded);
/* While memory is lent to the host, only operations that reach it read it, and they read it all. */
void capture_memory_set_lent(uint64_t address, bool lent);
/* Another process can write the allocation around this address. */
void capture_memory_set_shared(uint64_t address);
/* Any kernel may now write memory that is not followed, such as another API's. */
void capture_note_unseen_memory(void);
/* Whether the address lies in known memory, and if so which. The output may be null. */
bool capture_find_memory(uint64_t address, struct tape_allocation *allocation);

/*
 * The id of an equal image where there is one; the id in the argument is ignored. Each element has
 * `channels` numbers of the type, which is named as a tensor's is.
 */
uint32_t capture_image(const struct tape_image *image, const char *type, uint32_t channels);
/* From now on a kernel that has the image's handle reaches the memory at this address. */
void capture_texture_add(struct capture_device *device, uint32_t image, uint64_t address);
void capture_texture_remove(struct capture_device *device, uint64_t handle);

enum capture_buffer_kind {
    CAPTURE_BUFFER_TENSOR, /* one array, which views may point into */
    CAPTURE_BUFFER_PACKED, /* one array, or many if a pointer ever leads past its start */
};

/*
 * A framework's allocator handed out this part of an allocation; with size 0, took it back. Telling
 * it again before any operation has had it corrects its size.
 */
void capture_note_buffer(uint64_t address, uint64_t size, enum capture_buffer_kind kind);

/* Context: where work comes from, in the user's terms */

/*
 * Each gives the id of an equal one where there is one, and 0 before the first GPU call. The id in
 * the argument is ignored.
 */
uint32_t capture_context(const struct tape_context *context);
uint32_t capture_tensor(const struct tape_tensor *tensor);
/* Once for each text. It may come before the first GPU call, as may the next two. */
void capture_note(const char *text);
/* The program's next step begins. Until this is first called, operations have no step.
 * It does nothing where the user has named a range for steps. */
void capture_step_begin(void);
/* The same, said by the program itself, after which a framework's steps no longer count. */
void capture_own_step_begin(void);
/* The program names the tensor at this address; with null, no longer. False outside known memory.
 */
bool capture_mark(uint64_t address, const struct tape_tensor *tensor);
/* False with --no-context. */
bool capture_wants_context(void);

struct capture_context_source {
    /*
     * All run on the thread that issues or captures the work, with none of the recorder's locks.
     */
    uint32_t (*context)(void);
    /* The tensor whose first element lies at this address, or 0. */
    uint32_t (*tensor_at)(uint64_t address);
    /*
     * Optional: the tensor that whole argument `index` of `count` points to, or 0. It is asked
     * where tensor_at has none, and not for the nodes of a graph as that is launched.
     */
    uint32_t (*tensor_of_argument)(uint32_t index, uint32_t count);
};

/* The one source of this process. It must last. */
void capture_set_context_source(const struct capture_context_source *source);

/* The program's state, which level `step` reads once in each step */

struct capture_state_tensor {
    struct span addresses;
    uint32_t id; /* from capture_tensor */
};

bool capture_wants_state(void);
/* False if the state is all that the next step will need of a framework. */
bool capture_wants_operators(void);
/* Reads these after the calling thread's latest launch. Those that no device has are left out. */
void capture_state(const struct capture_state_tensor *tensors, size_t count);

/* Code */

/* Stores bytes for the structs below, once however often it is called. */
struct tape_blob capture_blob(struct bytes contents);
/* The id is ignored. A module whose image equals `output` is tied to this source. */
uint32_t capture_source(const struct tape_source *source);
/*
 * The id is ignored. Null unless the role is LOADED. Modules belong to the process, since some
 * runtimes load them into every context, so their handles are distinct in the whole process.
 */
struct capture_module *capture_module_add(const void *handle, const struct tape_module *module);
struct capture_module *capture_module_find(const void *handle);
/* Before it is unloaded. Its kernels' handles and its variables go with it. */
void capture_module_remove(struct capture_module *module);
/* True once for each module and device: the moment to add the module's variables. */
bool capture_module_first_use(struct capture_module *module, struct capture_device *device);

struct capture_kernel *capture_kernel_find(struct capture_device *device, const void *handle);
/* The description is copied, and its id and module are ignored. The module may be null. */
struct capture_kernel *capture_kernel_add(struct capture_device *device, const void *handle,
                                          struct capture_module *module,
                                          const struct tape_kernel *description);
/* Valid for the life of the process. */
const struct tape_kernel *capture_kernel_layout(const struct capture_kernel *kernel);

/* Operations */

/* How an audit runs a launch once more on its stream, from within capture_end. */
struct capture_rerun {
    bool (*run)(void *context);
    void *context;
    const char *obstacle; /* why it must not; or null */
};

/* An argument whose address stands for an image. */
struct capture_image_argument {
    uint32_t position, image;
};

struct capture_launch {
    struct capture_kernel *kernel;
    struct tape_shape shape;
    /* One of the two: a pointer to each argument, or the packed block. */
    void *const *arguments;
    struct bytes packed;
    const struct tape_attribute *attributes;
    uint32_t attribute_count;
    const uint64_t *indirect; /* addresses that the program declared reachable */
    uint32_t indirect_count;
    const struct span *bounds; /* addresses of the sub-buffers among its arguments */
    uint32_t bounds_count;
    struct capture_rerun rerun;
    const struct capture_image_argument *images;
    uint32_t image_count;
    uint32_t graph; /* if the launch stands for a whole one */
};

/* An address outside known memory is ordinary host memory. */
struct capture_place {
    uint64_t address;
    uint64_t row_pitch, slice_pitch;
    bool on_host; /* the recorder may read the source's bytes, to find addresses among them */
};

/* Finds part of an image that lies at `address`, from an origin in bytes, rows and slices. */
bool capture_locate_in_image(const struct tape_image *image, uint64_t address,
                             const uint64_t origin[3], struct tape_extent extent,
                             struct capture_place *place);

struct capture_copy {
    struct capture_place to, from;
    struct tape_extent extent;
};

struct capture_set {
    struct capture_place to;
    struct tape_extent extent;
    struct bytes pattern; /* as on the tape */
};

struct capture_communicator;

struct capture_collective {
    struct capture_communicator *communicator;
    /* Its texts must last. The recorder sets its communicator, its sequence and its parts. */
    struct tape_collective call;
    struct span input, output; /* addresses; empty where this rank has none */
};

struct capture_work {
    enum tape_op_type type; /* any work; GAP for a graph node that touches no memory */
    bool blocking;          /* the program takes it as finished when the call returns */
    bool reads_host_later;  /* an upload whose source the runtime may read after the call returns */
    bool in_sub_buffer;     /* a copy or set names its device memory by a sub-buffer */
    union {
        struct capture_launch launch;
        struct capture_copy copy;
        struct capture_set set;
        struct capture_collective collective;
    };
};

/*
 * Work that a stream captures into a graph in place of running it. Its buffers' bounds and its
 * context are kept for the node that later has the same kernel and arguments, or the same places.
 */
void capture_note_captured(struct capture_device *device, const struct capture_work *work);

struct capture_op;

enum capture_outcome {
    CAPTURE_ACCEPTED,
    CAPTURE_REFUSED,
    CAPTURE_LOST, /* it will run, and the recorder cannot tell when */
};

/*
 * Around the real call, on one thread. The stream is held in between, so that nothing comes between
 * the work and its scan. A call that returns the device's own fault counts as accepted.
 */
struct capture_op *capture_begin(struct capture_stream *stream, const struct capture_work *work);
void capture_end(struct capture_op *op, enum capture_outcome outcome);
