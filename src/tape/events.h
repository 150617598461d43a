/*
 * What a tape says, in no runtime's terms. Ids count from 1 in each process, and 0 means none.
 * Times are clock_now() values. Strings are never null when read. Enum values are on disk: add at
 * the end only. Memory is (allocation, offset), since addresses differ between runs.
 */
#pragma once

#include "base/cursor.h"
#include "base/numbers.h"
#include "tape/sketch.h"

enum tape_level {
    TAPE_LEVEL_CALLS,
    TAPE_LEVEL_DIGEST,
    TAPE_LEVEL_REPLAY,
    TAPE_LEVEL_FULL,
    TAPE_LEVEL_WATCH, /* no interception: launches and samples only */
};

#define TAPE_NO_FILL (-1)
#define TAPE_NO_RANK (-1)

enum tape_process_flag {
    TAPE_EXACT = 1,      /* every reachable allocation was read whole */
    TAPE_SERIALIZED = 2, /* the host waited after each operation */
    TAPE_IMPORTED = 4,   /* converted from another tool's file */
    TAPE_HAS_VALUES = 8, /* results have the digests of copies and bounded buffers */
    TAPE_HAS_ORDER = 16, /* every wait between streams, and by the host, is on the tape */
    TAPE_HAS_SKETCHES = 256,
    TAPE_BY_STEP =
        1024, /* level `step`: the state was read in each step, and work only in windows */
    TAPE_SWITCHED = 2048, /* `kerntape deep` opens and closes a window */
};

struct tape_process {
    const char *recorder; /* kerntape's version */
    const char *host;
    const char *command;
    uint32_t pid;
    int32_t rank;
    enum tape_level level;
    int32_t fill; /* the byte that new allocations were filled with */
    uint32_t flags;
    uint64_t start_time;
    uint64_t start_date; /* nanoseconds since 1970, at start_time */
    const char *window;  /* the options that chose one, one a line, as `record` takes them */
};

/* Stored bytes, named by content. */
struct tape_blob {
    uint64_t key; /* 0: none */
    uint64_t size;
};

/* One context on one device. */
struct tape_device {
    uint32_t id;
    const char *runtime; /* the device_api's name */
    const char *name;
    const char *architecture;
    uint32_t ordinal;
};

struct tape_named_blob {
    const char *name;
    struct tape_blob blob;
};

struct tape_lowered_name {
    const char *expression;
    const char *symbol;
};

/* One run-time compilation. A module whose image is `output` came from it. */
struct tape_source {
    uint32_t id;
    const char *compiler;
    struct tape_blob output;
    const char *log;
    const struct tape_named_blob *files; /* the program, then its headers */
    uint32_t file_count;
    const char *const *options;
    uint32_t option_count;
    const struct tape_lowered_name *names;
    uint32_t name_count;
};

enum tape_module_role {
    TAPE_MODULE_LOADED, /* only these have an id */
    TAPE_MODULE_FAILED,
    TAPE_MODULE_LINK_INPUT,
    TAPE_MODULE_LINK_OUTPUT,
};

struct tape_module {
    uint32_t id;
    enum tape_module_role role;
    struct tape_blob image; /* as the program handed it over: binary, container or source */
    uint32_t source;
    const char *origin;  /* the call, and the file if it named one */
    const char *options; /* build options */
    const char *log;
};

enum tape_parameter_kind {
    TAPE_PARAMETER_UNKNOWN, /* only its size is known */
    TAPE_PARAMETER_POINTER,
    TAPE_PARAMETER_SCALAR, /* every byte has meaning */
    TAPE_PARAMETER_STRUCT, /* may hold pointers and padding */
    TAPE_PARAMETER_LOCAL,  /* a u64: the size of work-group memory */
    TAPE_PARAMETER_OPAQUE, /* a handle of something that is not followed, such as a pipe */
};

struct tape_parameter {
    uint32_t offset, size;
    enum tape_parameter_kind kind;
    bool read_only;   /* declared so; a cast can still write through it */
    const char *name; /* where the runtime told; the module may tell more */
    const char *type;
};

/* An OpenCL sampler is a number: the one that a kernel would write for it, of these bits. */
#define TAPE_SAMPLER_TYPE "sampler_t"

enum tape_sampler_bits {
    TAPE_SAMPLER_NORMALIZED = 1,
    TAPE_SAMPLER_ADDRESSING = 0xe, /* twice the mode, counted from CL_ADDRESS_NONE */
    TAPE_SAMPLER_NEAREST = 0x10,
    TAPE_SAMPLER_LINEAR = 0x20,
};

struct tape_kernel {
    uint32_t id;
    uint32_t module;
    const char *symbol;
    bool layout_known;
    const struct tape_parameter *parameters;
    uint32_t parameter_count;
};

enum tape_memory_kind {
    TAPE_MEMORY_DEVICE,
    TAPE_MEMORY_POOL,     /* allocated and freed in stream order */
    TAPE_MEMORY_MAPPED,   /* one mapping inside a reserved address range */
    TAPE_MEMORY_MANAGED,  /* the host can write it with no call */
    TAPE_MEMORY_PINNED,   /* likewise */
    TAPE_MEMORY_VARIABLE, /* belongs to a module */
};

struct tape_allocation {
    uint32_t id;
    uint32_t device;
    enum tape_memory_kind kind;
    uint64_t address, size;
    bool by_handle; /* the runtime gives it no address, so `address` is made up */
    bool filled;    /* it began as the process's fill byte */
    uint32_t module;
    const char *name; /* a variable's symbol */
};

/* A __managed__ variable is managed memory that a module holds. */
static inline bool tape_is_variable(const struct tape_allocation *allocation)
{
    return allocation->kind == TAPE_MEMORY_VARIABLE || allocation->module;
}

/* A stretch of one thread that the program named. */
struct tape_range {
    uint32_t id;
    uint32_t parent;
    uint32_t thread;
    const char *name;
    uint64_t begin_time, end_time; /* end_time is 0 until the reader has seen the end */
};

/* Every operation of `stream` up to and with `op`. */
struct tape_precedent {
    uint32_t stream;
    uint64_t op;
};

/*
 * A wait: operations that `stream` issues from here on come after these. Stream 0 is the host, and
 * then all later operations do. The list includes whatever those had waited for themselves.
 */
struct tape_order {
    uint32_t stream;
    const struct tape_precedent *precedents;
    uint32_t precedent_count;
};

/* A framework's allocator took a buffer back. It may run on into the next mapping. */
struct tape_release {
    uint32_t allocation;
    uint64_t offset, size;
};

/* The program named the tensor that begins here. With tensor 0, that name has ended. */
struct tape_mark {
    uint32_t allocation;
    uint64_t offset;
    uint32_t tensor;
    uint64_t step;
};

enum tape_phase {
    TAPE_PHASE_UNKNOWN,
    TAPE_PHASE_FORWARD,
    TAPE_PHASE_BACKWARD,
    TAPE_PHASE_OPTIMIZER,
};

/* Where an operation came from, in the user's terms. What is not known is "" or 0. */
struct tape_context {
    uint32_t id;
    enum tape_phase phase;
    const char *module;
    const char *operator_name;
    const char *library_call;
    const char *library_details; /* the sizes and types that the call stated */
    const char *file;
    uint32_t line;
    const char *outer_operator; /* the outermost around `operator_name`, or a jitted function */
};

/* How a framework reads the memory behind a pointer. */
struct tape_tensor {
    uint32_t id;
    const char *type;                /* "f32", "bf16", "i64" */
    const char *name;                /* a parameter's, or "" */
    const uint64_t *shape, *strides; /* strides count elements */
    uint32_t rank;
};

enum tape_image_flag {
    TAPE_IMAGE_LINEAR = 1,   /* it lies over ordinary memory, and has no storage of its own */
    TAPE_IMAGE_WRITABLE = 2, /* a surface, or an OpenCL image that the kernel may write */
};

#define TAPE_SAMPLING_WORDS 14

/*
 * How a kernel sees memory through an OpenCL image, a texture or a surface. Storage whose layout
 * the runtime hides is an allocation that goes by handle, whose bytes are its rows back to back.
 */
struct tape_image {
    uint32_t id;
    uint32_t flags;
    uint64_t handle;  /* what the kernel is given; 0 where that is the memory's made-up address */
    uint64_t size[3]; /* elements, rows and slices, which may be layers; 0 for one that it lacks */
    uint64_t row_pitch;
    uint32_t element_size;
    /* The rest means something to the runtime alone. */
    uint32_t form;                          /* cl_mem_object_type, or an array's flags */
    uint32_t format, channels;              /* cl_image_format, or CUarray_format and a count */
    uint32_t sampling[TAPE_SAMPLING_WORDS]; /* the start of a CUDA_TEXTURE_DESC */
};

/* Something that the recorder has to say of the whole run, such as a framework that it lacks. */
struct tape_note {
    const char *text;
};

enum tape_pointer_flag {
    TAPE_POINTER_ARGUMENT = 1, /* a whole argument, not part of a struct */
    TAPE_POINTER_BOUNDED = 2,  /* `before` and `after` are those of a tensor or a sub-buffer */
    TAPE_POINTER_INDIRECT = 4, /* found in memory that the pointer at `position` leads to */
    TAPE_POINTER_FRESH = 8,    /* no operation has had its buffer since that was handed out */
};

/* An address that a launch was given. It may also be stale padding or an integer. */
struct tape_pointer {
    uint32_t position; /* in the parameter block */
    uint32_t flags;
    uint32_t allocation;
    uint64_t offset;
    uint64_t before, after; /* its buffer's bytes on each side; mappings run on into neighbours */
    uint32_t tensor;
    uint32_t image; /* through which it is reached; the word at `position` then stands for that */
};

enum tape_attribute_scope {
    TAPE_ATTRIBUTE_OF_KERNEL,
    TAPE_ATTRIBUTE_OF_LAUNCH,
};

/* A setting that a replay must restore. The id and value mean something to the runtime alone. */
struct tape_attribute {
    enum tape_attribute_scope scope;
    uint32_t id;
    uint64_t value[2];
};

struct tape_shape {
    uint64_t grid[3];   /* in blocks, or in threads with grid_in_threads */
    uint32_t block[3];  /* zeros: the runtime chose */
    uint64_t origin[3]; /* the first thread's index */
    uint32_t dimensions;
    uint64_t shared_bytes;
    bool grid_in_threads;
    bool cooperative;
};

struct tape_launch {
    uint64_t number; /* from 1 in each process */
    uint32_t kernel;
    struct tape_shape shape;
    struct bytes parameters; /* laid out as the kernel's parameters say, with zeros between */
    const struct tape_pointer *pointers;
    uint32_t pointer_count;
    const struct tape_attribute *attributes;
    uint32_t attribute_count;
};

/* One side of a copy or set. Allocation 0 is ordinary host memory. */
struct tape_place {
    uint32_t allocation;
    uint64_t offset;
    uint64_t row_pitch, slice_pitch;
};

/* `width` bytes in each of `height` rows in each of `depth` slices. */
struct tape_extent {
    uint64_t width, height, depth;
};

struct tape_copy {
    struct tape_place to, from;
    struct tape_extent extent;
    /* Of a queued upload: the value digest of its source at the time of the call, or 0. */
    uint64_t offered;
    uint32_t tensor; /* on the device's side; the destination's if both are */
};

struct tape_set {
    struct tape_place to;
    struct tape_extent extent;
    struct bytes pattern; /* empty for a colour, which the runtime turns into bytes */
};

/* This process's place, or one of its devices', among ranks that exchange data. */
struct tape_communicator {
    uint32_t id;
    uint64_t key; /* the same in all its ranks, and another in each run */
    uint32_t rank, size;
};

enum tape_collective_kind {
    TAPE_ALL_REDUCE,
    TAPE_ALL_GATHER,
    TAPE_REDUCE_SCATTER,
    TAPE_ALL_TO_ALL,
    TAPE_BROADCAST, /* from here on, each has a peer */
    TAPE_REDUCE,
    TAPE_GATHER,
    TAPE_SCATTER,
    TAPE_SEND,
    TAPE_RECEIVE,
};

/* What one rank gives to a collective, or gets from it. Allocation 0 is none. */
struct tape_part {
    uint32_t allocation;
    uint64_t offset, size;
    uint32_t tensor;
};

/* One rank's share of an exchange between ranks. */
struct tape_collective {
    enum tape_collective_kind kind;
    const char *function;
    uint32_t communicator;
    uint64_t sequence; /* from 1, or 0 if not known; messages count for each peer and direction */
    uint64_t count;
    const char *element_type, *reduction;
    uint32_t peer; /* or the root, as a rank of the communicator */
    bool in_place; /* it writes over its input */
    struct tape_part input, output;
};

enum tape_sweep_reason {
    TAPE_SWEEP_ROUTINE, /* at an interval, before a free, or at the end */
    TAPE_SWEEP_SETTLE,  /* after operations that overlapped */
    TAPE_SWEEP_RESUME,  /* after a gap, which explains what it finds */
    TAPE_SWEEP_STATE,   /* it has values alone: part of the program's state in one step */
};

/* A look at memory outside any operation. What it finds was written after operation `since`. */
struct tape_sweep {
    enum tape_sweep_reason reason;
    uint64_t since;
    uint64_t first_launch, last_launch; /* the same window in launches */
    uint64_t step;                      /* whose state it is, which may have ended by now */
    bool overlapped;                    /* other streams may have been writing that state */
};

enum tape_gap_kind {
    TAPE_GAP_UNFOLLOWED, /* the program did something that may have changed memory unseen */
    TAPE_GAP_PAUSED,     /* outside the window that the user chose */
    TAPE_GAP_STOPPED,    /* the recorder could not go on */
    TAPE_GAP_SNAPSHOT,   /* only stored bytes are missing; write sets are whole */
};

struct tape_gap {
    enum tape_gap_kind kind;
    const char *reason;
};

enum tape_scan_flag {
    TAPE_SCAN_PARTIAL = 1, /* a shortcut left out part of the allocation */
    TAPE_SCAN_SHARED = 2,  /* an unordered operation could reach it too; either may be the writer */
};

/*
 * A stretch of an allocation that was read after an operation, and what had changed in it since it
 * was last read. Spans are in bytes and cover whole chunks. Summing `delta` over a tape gives the
 * allocation's digest. The portable digests read stored addresses as offsets; memory is equal when
 * either form is.
 */
struct tape_scan {
    uint32_t allocation;
    uint32_t flags;
    struct span read;
    uint64_t shared_with; /* an operation */

    uint32_t changed_chunks; /* if 0, so is everything below */
    struct span changed;     /* from the first changed chunk to the last */
    uint64_t delta;          /* the changed chunks' weighted digests, new less old */
    uint64_t after;          /* the changed chunks' weighted digests, new */
    uint64_t portable_delta, portable_after;
    uint32_t gained[DIGEST_SPECIALS]; /* the rise in each chunk's count, where it rose */
    uint32_t held[DIGEST_SPECIALS];   /* in changed chunks; format 1 omits both ends of `read` */
};

enum tape_value_flag {
    TAPE_VALUE_IN_BUFFER = 1, /* it lies in a tensor or a sub-buffer, or is one */
    TAPE_VALUE_FRESH = 2,     /* as for a pointer */
    TAPE_VALUE_NEIGHBOUR = 4, /* the operation was not given it, but an overrun would land in it */
};

/*
 * What exactly these bytes held after an operation: a bounded buffer of a launch that was read
 * whole, the destination of a copy or set, or the source of a copy to the host. The digests count
 * from its first byte, so they do not depend on where it lies. It may run on into the next mapping.
 */
struct tape_value {
    uint32_t allocation;
    uint32_t flags;
    uint64_t offset, size;
    uint64_t digest;
    uint64_t portable; /* with all stored addresses alike; only up to DIGEST_LARGEST_PORTABLE */
    uint32_t specials[DIGEST_SPECIALS];
    uint32_t tensor; /* in a state */
};

/* The name of the tensor that a backward pass starts from. */
#define TAPE_LOSS_NAME "loss"

/*
 * The array behind a launch's pointer, as the launch left it: its tensor, or else elements that lie
 * back to back. An input has one only if its memory has not had the same before.
 */
struct tape_sketch {
    uint32_t pointer; /* its index in the launch */
    enum sketch_type type;
    bool is_part;          /* chosen rows of the array whose sketch comes just before */
    uint32_t first, count; /* elements, in logical order */
    struct sketch sketch;
};

/* Stored memory, as lists of chunk keys that tape_read_memory follows. Either may be absent. */
struct tape_snapshot {
    uint32_t allocation;
    struct span span; /* whole chunks */
    struct tape_blob before, after;
};

enum tape_op_type {
    TAPE_OP_ALLOC, /* its scan is the allocation's first digest */
    TAPE_OP_FREE,
    TAPE_OP_LAUNCH,
    TAPE_OP_COPY,
    TAPE_OP_SET,
    TAPE_OP_HOST_WRITE, /* memory that the host can write, read just before the device uses it */
    TAPE_OP_SWEEP,
    TAPE_OP_GAP,
    TAPE_OP_COLLECTIVE,
};

#define TAPE_OP_TYPES (TAPE_OP_COLLECTIVE + 1)

enum tape_op_status {
    TAPE_STATUS_UNFINISHED, /* the tape ends, or the device failed, before its result */
    TAPE_STATUS_OBSERVED,   /* it finished, and the scans are its write set */
    TAPE_STATUS_UNOBSERVED, /* the runtime took it, and no memory was read */
    TAPE_STATUS_REFUSED,    /* the runtime refused it; readers skip these */
    TAPE_STATUS_FAULTED,    /* it was running, or next in its stream, when the device failed */
};

struct tape_op {
    enum tape_op_type type;
    bool is_made_up; /* by the reader, to stand for what a ring has dropped */
    uint64_t id;     /* in the order of issue */
    uint64_t time;
    uint32_t thread; /* the system's thread id */
    uint32_t device, stream;
    uint32_t range;
    uint32_t graph, node; /* both 0 outside a graph; the node is 0 for a whole one */
    uint32_t context;
    uint64_t step; /* of the program, from 1 */
    union {
        uint32_t allocation; /* of ALLOC and FREE */
        struct tape_launch launch;
        struct tape_copy copy;
        struct tape_set set;
        struct tape_sweep sweep;
        struct tape_gap gap;
        struct tape_collective collective;
    };

    /* The result, written when the device has finished. */
    enum tape_op_status status;
    const struct tape_scan *scans;
    uint32_t scan_count;
    const struct tape_value *values;
    uint32_t value_count;
    const struct tape_snapshot *snapshots;
    uint32_t snapshot_count;
    const struct tape_sketch *sketches;
    uint32_t sketch_count;
    const char *stack;                 /* the host's frames, one a line, for a selected operation */
    const char *fault;                 /* the runtime's error, with TAPE_STATUS_FAULTED */
    uint64_t device_begin, device_end; /* times, where the runtime gave them */
};

/* From the first byte of a place to the end of its last row. */
static inline uint64_t tape_place_size(const struct tape_place *place, struct tape_extent extent)
{
    if (!extent.width || !extent.height || !extent.depth)
        return 0;
    return (extent.depth - 1) * place->slice_pitch + (extent.height - 1) * place->row_pitch +
           extent.width;
}

static inline struct tape_extent tape_image_extent(const struct tape_image *image)
{
    return (struct tape_extent){image->size[0] * image->element_size, MAX(image->size[1], 1),
                                MAX(image->size[2], 1)};
}

static inline struct tape_place tape_image_place(const struct tape_image *image)
{
    return (struct tape_place){.row_pitch = image->row_pitch,
                               .slice_pitch = image->row_pitch * MAX(image->size[1], 1)};
}

/* From its first byte to its last. */
static inline uint64_t tape_image_size(const struct tape_image *image)
{
    struct tape_place place = tape_image_place(image);
    return tape_place_size(&place, tape_image_extent(image));
}

/* The runtime would tell neither the kernel's parameters nor their bytes. */
static inline bool tape_launch_lacks_arguments(const struct tape_launch *launch,
                                               const struct tape_kernel *kernel)
{
    return !kernel->layout_known && !launch->parameters.size;
}

/* An index, as NVIDIA's are, which an ordinary number may equal. AMD's are addresses. */
static inline bool tape_handle_is_small(uint64_t handle)
{
    return handle <= UINT32_MAX;
}

/* The kernel may reach the image, but the word at the pointer's position is not its handle. */
static inline bool tape_image_is_indirect(const struct tape_pointer *pointer)
{
    return pointer->image && pointer->flags & TAPE_POINTER_INDIRECT;
}

static inline bool tape_parameter_is_sampler(const struct tape_parameter *parameter)
{
    return parameter->kind == TAPE_PARAMETER_SCALAR &&
           strcmp(parameter->type, TAPE_SAMPLER_TYPE) == 0;
}

/* Its bytes are known only as an upload's are: by their digest, or stored. */
static inline bool op_sets_a_colour(const struct tape_op *op)
{
    return op->type == TAPE_OP_SET && !op->set.pattern.size;
}

static inline bool op_is_whole_graph(const struct tape_op *op)
{
    return op->graph && !op->node;
}

static inline bool op_is_state(const struct tape_op *op)
{
    return op->type == TAPE_OP_SWEEP && op->sweep.reason == TAPE_SWEEP_STATE;
}
