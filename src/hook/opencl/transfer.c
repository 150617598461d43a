/* Copies and fills. */
#include "hook/opencl/command.h"
#include "hook/opencl/image.h"

/* One end of a copy, as the call gave it. A pitch of 0 means no padding. */
struct side {
    cl_mem buffer;
    const void *pointer; /* where there is no buffer */
    const size_t *origin;
    size_t row_pitch, slice_pitch;
};

#define IN_BUFFER(handle, offset) ((struct side){(handle), .origin = (size_t[3]){(offset)}})
#define AT_POINTER(address) ((struct side){.pointer = (address), .origin = (size_t[3]){0}})
#define LINEAR(size) ((size_t[3]){(size), 1, 1})

/* False for memory that is not followed, and for what the runtime is about to refuse. */
static bool locate(struct side side, struct tape_extent extent, struct capture_place *place)
{
    if (!side.origin)
        return false;
    struct tape_place at = {.row_pitch = side.row_pitch ?: extent.width};
    at.slice_pitch = side.slice_pitch ?: at.row_pitch * extent.height;
    at.offset = side.origin[2] * at.slice_pitch + side.origin[1] * at.row_pitch + side.origin[0];
    *place = (struct capture_place){.address = (uintptr_t)side.pointer + at.offset,
                                    .row_pitch = at.row_pitch,
                                    .slice_pitch = at.slice_pitch};
    if (!side.buffer)
        return side.pointer != NULL;

    const struct opencl_memory *memory = opencl_memory_find(side.buffer);
    if (!memory || !memory->followed || at.offset > memory->size ||
        tape_place_size(&at, extent) > memory->size - at.offset)
        return false;
    place->address = memory->address + at.offset;
    return true;
}

static bool is_in_part(struct side side)
{
    return side.buffer && opencl_memory_is_part(opencl_memory_find(side.buffer));
}

static void copy(struct hook_call *call, struct opencl_command *command, struct side to,
                 struct side from, const size_t *region)
{
    struct capture_work work = {.type = TAPE_OP_COPY};
    if (region)
        work.copy.extent = (struct tape_extent){region[0], region[1], region[2]};
    if (!region || !locate(to, work.copy.extent, &work.copy.to) ||
        !locate(from, work.copy.extent, &work.copy.from)) {
        opencl_command_run_unfollowed(call, command);
        return;
    }
    if (!to.buffer)
        opencl_mappings_note_write(to.pointer);
    bool from_host = !from.buffer && !capture_find_memory(work.copy.from.address, NULL);
    /* Addresses are of use in shared virtual memory only, so no other source is searched. */
    work.copy.from.on_host = from_host && !to.buffer;
    work.reads_host_later = from_host && command->blocking && !*command->blocking;
    work.in_sub_buffer = is_in_part(to) || is_in_part(from);
    opencl_command_run(call, command, &work);
}

/* The same in the bytes of an image. It has no origin if the region does not fit. */
static struct side in_image(cl_mem handle, const size_t *origin, const size_t *region,
                            size_t byte_origin[3], size_t byte_region[3])
{
    const struct opencl_memory *image = opencl_image_find(handle);
    struct capture_place place;
    struct tape_extent extent;
    if (!opencl_image_locate(image, origin, region, &place, &extent))
        return (struct side){.buffer = handle};
    byte_origin[0] = place.address - image->address;
    memcpy(byte_region, (size_t[3]){extent.width, extent.height, extent.depth}, sizeof(size_t[3]));
    return (struct side){handle, NULL, byte_origin, place.row_pitch, place.slice_pitch};
}

/* Sets `bytes` to the call's region. */
#define IN_IMAGE(handle, origin) in_image(handle, origin, args->region, (size_t[3]){0}, bytes)

/* The layers of a 1D array are rows here, and slices to the program. */
static struct side beside_image(cl_mem handle, struct side host, size_t row_pitch,
                                size_t slice_pitch)
{
    const struct opencl_memory *image = opencl_image_find(handle);
    bool has_layers = image && image->image.tape.form == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    host.row_pitch = has_layers && slice_pitch ? slice_pitch : row_pitch;
    host.slice_pitch = has_layers ? 0 : slice_pitch;
    return host;
}

static void fill(struct hook_call *call, struct opencl_command *command, struct side to,
                 struct bytes pattern, size_t size)
{
    const size_t longest_pattern = 128;
    struct capture_work work = {.type = TAPE_OP_SET,
                                .in_sub_buffer = is_in_part(to),
                                .set = {.extent = {size, 1, 1}, .pattern = pattern}};
    if (pattern.data && pattern.size && pattern.size <= longest_pattern &&
        locate(to, work.set.extent, &work.set.to))
        opencl_command_run(call, command, &work);
    else
        opencl_command_run_unfollowed(call, command);
}

HOOK_PROBE(clEnqueueReadBuffer)
{
    copy(call, OPENCL_COMMAND(.blocking = &args->blocking_read), AT_POINTER(args->ptr),
         IN_BUFFER(args->buffer, args->offset), LINEAR(args->size));
}

HOOK_PROBE(clEnqueueWriteBuffer)
{
    copy(call, OPENCL_COMMAND(.blocking = &args->blocking_write),
         IN_BUFFER(args->buffer, args->offset), AT_POINTER(args->ptr), LINEAR(args->size));
}

HOOK_PROBE(clEnqueueCopyBuffer)
{
    copy(call, OPENCL_COMMAND(), IN_BUFFER(args->dst_buffer, args->dst_offset),
         IN_BUFFER(args->src_buffer, args->src_offset), LINEAR(args->size));
}

#define BUFFER_RECTANGLE                                                                           \
    ((struct side){args->buffer, NULL, args->buffer_origin, args->buffer_row_pitch,                \
                   args->buffer_slice_pitch})
#define HOST_RECTANGLE                                                                             \
    ((struct side){NULL, args->ptr, args->host_origin, args->host_row_pitch,                       \
                   args->host_slice_pitch})

HOOK_PROBE(clEnqueueReadBufferRect)
{
    copy(call, OPENCL_COMMAND(.blocking = &args->blocking_read), HOST_RECTANGLE, BUFFER_RECTANGLE,
         args->region);
}

HOOK_PROBE(clEnqueueWriteBufferRect)
{
    copy(call, OPENCL_COMMAND(.blocking = &args->blocking_write), BUFFER_RECTANGLE, HOST_RECTANGLE,
         args->region);
}

HOOK_PROBE(clEnqueueCopyBufferRect)
{
    struct side to = {args->dst_buffer, NULL, args->dst_origin, args->dst_row_pitch,
                      args->dst_slice_pitch};
    struct side from = {args->src_buffer, NULL, args->src_origin, args->src_row_pitch,
                        args->src_slice_pitch};
    copy(call, OPENCL_COMMAND(), to, from, args->region);
}

HOOK_PROBE(clEnqueueSVMMemcpy)
{
    copy(call, OPENCL_COMMAND(.blocking = &args->blocking_copy), AT_POINTER(args->dst_ptr),
         AT_POINTER(args->src_ptr), LINEAR(args->size));
}

HOOK_PROBE(clEnqueueReadImage)
{
    size_t bytes[3] = {0};
    copy(call, OPENCL_COMMAND(.blocking = &args->blocking_read),
         beside_image(args->image, AT_POINTER(args->ptr), args->row_pitch, args->slice_pitch),
         IN_IMAGE(args->image, args->origin), bytes);
}

HOOK_PROBE(clEnqueueWriteImage)
{
    size_t bytes[3] = {0};
    copy(call, OPENCL_COMMAND(.blocking = &args->blocking_write),
         IN_IMAGE(args->image, args->origin),
         beside_image(args->image, AT_POINTER(args->ptr), args->input_row_pitch,
                      args->input_slice_pitch),
         bytes);
}

HOOK_PROBE(clEnqueueCopyImage)
{
    size_t bytes[3] = {0};
    copy(call, OPENCL_COMMAND(), IN_IMAGE(args->dst_image, args->dst_origin),
         IN_IMAGE(args->src_image, args->src_origin), bytes);
}

HOOK_PROBE(clEnqueueCopyImageToBuffer)
{
    size_t bytes[3] = {0};
    copy(call, OPENCL_COMMAND(), IN_BUFFER(args->dst_buffer, args->dst_offset),
         IN_IMAGE(args->src_image, args->src_origin), bytes);
}

HOOK_PROBE(clEnqueueCopyBufferToImage)
{
    size_t bytes[3] = {0};
    copy(call, OPENCL_COMMAND(), IN_IMAGE(args->dst_image, args->dst_origin),
         IN_BUFFER(args->src_buffer, args->src_offset), bytes);
}

HOOK_PROBE(clEnqueueFillImage)
{
    const struct opencl_memory *image = opencl_image_find(args->image);
    struct capture_work work = {.type = TAPE_OP_SET, .in_sub_buffer = opencl_memory_is_part(image)};
    if (opencl_image_locate(image, args->origin, args->region, &work.set.to, &work.set.extent))
        opencl_command_run(call, OPENCL_COMMAND(), &work);
    else
        opencl_command_run_unfollowed(call, OPENCL_COMMAND());
}

HOOK_PROBE(clEnqueueFillBuffer)
{
    fill(call, OPENCL_COMMAND(), IN_BUFFER(args->buffer, args->offset),
         bytes_of(args->pattern, args->pattern_size), args->size);
}

HOOK_PROBE(clEnqueueSVMMemFill)
{
    fill(call, OPENCL_COMMAND(), AT_POINTER(args->svm_ptr),
         bytes_of(args->pattern, args->pattern_size), args->size);
}
