#include "hook/opencl/image.h"

struct opencl_memory *opencl_image_find(cl_mem handle)
{
    struct opencl_memory *memory = opencl_memory_find(handle);
    return memory && memory->followed && memory->image.type ? memory : NULL;
}

uint32_t opencl_image_id(struct opencl_memory *memory, bool may_write)
{
    struct opencl_image *image = &memory->image;
    struct tape_image tape = image->tape;
    if (!may_write)
        tape.flags &= ~TAPE_IMAGE_WRITABLE;
    if (!image->ids[may_write])
        image->ids[may_write] = capture_image(&tape, image->type, image->channels);
    return image->ids[may_write];
}

bool opencl_image_locate(const struct opencl_memory *memory, const size_t *origin,
                         const size_t *region, struct capture_place *place,
                         struct tape_extent *extent)
{
    if (!memory || !origin || !region)
        return false;
    const struct tape_image *image = &memory->image.tape;
    *extent = (struct tape_extent){region[0] * image->element_size, region[1], region[2]};
    const uint64_t start[] = {origin[0] * image->element_size, origin[1], origin[2]};
    return capture_locate_in_image(image, memory->address, start, *extent, place);
}

/* Channels that are packed into one word count as one. */
static const struct {
    const char *name;
    uint32_t size;
    cl_channel_type types[6];
} channel_types[] = {
    {"i8", 1, {CL_SNORM_INT8, CL_SIGNED_INT8}},
    {"u8", 1, {CL_UNORM_INT8, CL_UNSIGNED_INT8}},
    {"i16", 2, {CL_SNORM_INT16, CL_SIGNED_INT16}},
    {"u16", 2, {CL_UNORM_INT16, CL_UNSIGNED_INT16, CL_UNORM_SHORT_565, CL_UNORM_SHORT_555}},
    {"i32", 4, {CL_SIGNED_INT32}},
    {"u32", 4, {CL_UNSIGNED_INT32, CL_UNORM_INT_101010, CL_UNORM_INT_101010_2}},
    {"f16", 2, {CL_HALF_FLOAT}},
    {"f32", 4, {CL_FLOAT}},
};

static bool describe_channels(struct opencl_image *image)
{
    for (size_t i = 0; i < COUNT_OF(channel_types); i++) {
        for (const cl_channel_type *type = channel_types[i].types; *type; type++) {
            if (*type != image->tape.format)
                continue;
            image->type = channel_types[i].name;
            image->channels = image->tape.element_size / channel_types[i].size;
        }
    }
    /* Vendors' orders are planar or subsampled, and a copy does not take them as plain rows. */
    return image->channels && image->tape.channels >= CL_R && image->tape.channels <= CL_ABGR;
}

/* The layers of a 1D array are its rows, as they are in a copy's region. */
static bool describe_shape(struct tape_image *image, const cl_image_desc *shape)
{
    image->form = shape->image_type;
    image->size[0] = shape->image_width;
    switch (shape->image_type) {
    case CL_MEM_OBJECT_IMAGE1D:
    case CL_MEM_OBJECT_IMAGE1D_BUFFER:
        return true;
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
        return (image->size[1] = shape->image_array_size);
    case CL_MEM_OBJECT_IMAGE2D:
        return (image->size[1] = shape->image_height);
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
        return (image->size[1] = shape->image_height) && (image->size[2] = shape->image_array_size);
    case CL_MEM_OBJECT_IMAGE3D:
        return (image->size[1] = shape->image_height) && (image->size[2] = shape->image_depth);
    default:
        return false;
    }
}

static bool describe(struct opencl_memory *memory, const cl_image_format *format,
                     const cl_image_desc *shape)
{
    const struct opencl_library *cl = &memory->object.context->cl;
    cl_mem handle = memory->object.handle;
    cl_mem_flags flags = OPENCL_VALUE(cl_mem_flags, cl->clGetMemObjectInfo, handle, CL_MEM_FLAGS);
    struct tape_image *tape = &memory->image.tape;
    tape->flags = flags & CL_MEM_READ_ONLY ? 0 : TAPE_IMAGE_WRITABLE;
    tape->format = format->image_channel_data_type;
    tape->channels = format->image_channel_order;
    tape->element_size = OPENCL_VALUE(size_t, cl->clGetImageInfo, handle, CL_IMAGE_ELEMENT_SIZE);
    tape->row_pitch = shape->image_width * tape->element_size;
    return shape->num_mip_levels <= 1 && !shape->num_samples && tape->row_pitch &&
           describe_shape(tape, shape) && describe_channels(&memory->image);
}

/* An image over another has the same elements, with their channels in another order. */
static bool lay_over(struct opencl_memory *memory, const struct opencl_memory *under,
                     const cl_image_desc *shape)
{
    struct tape_image *tape = &memory->image.tape;
    const struct tape_image *other = &under->image.tape;
    if (under->image.type) {
        if (other->element_size != tape->element_size ||
            memcmp(other->size, tape->size, sizeof tape->size) != 0)
            return false;
        tape->flags |= other->flags & TAPE_IMAGE_LINEAR;
        tape->row_pitch = other->row_pitch;
    } else {
        tape->flags |= TAPE_IMAGE_LINEAR;
        tape->row_pitch = MAX(tape->row_pitch, tape->size[1] ? shape->image_row_pitch : 0);
    }
    memory->address = under->address;
    memory->size = under->size;
    memory->is_part = under->is_part;
    memory->in_host_memory = under->in_host_memory;
    struct tape_allocation around;
    return under->followed && tape_image_size(tape) <= under->size &&
           !(tape->flags & TAPE_IMAGE_LINEAR && tape->size[2]) &&
           capture_find_memory(under->address, &around) && around.by_handle;
}

static void add_image(struct hook_call *call, cl_context context, cl_mem_flags flags,
                      const cl_image_format *format, const cl_image_desc *shape, const void *host,
                      bool imported)
{
    if (call->status != CL_SUCCESS)
        return;
    struct opencl_memory *under = shape->buffer ? opencl_memory_find(shape->buffer) : NULL;
    struct opencl_memory *memory =
        under ? opencl_object_add(&opencl_memory_class, call->result, &under->object)
              : opencl_context_add_result(call, &opencl_memory_class, context);
    if (!memory || !describe(memory, format, shape))
        return;
    if (shape->buffer) {
        memory->followed = under && lay_over(memory, under, shape);
        return;
    }
    /* Over shared virtual memory, it would be a second name for bytes that have one. */
    memory->followed =
        !(flags & CL_MEM_USE_HOST_PTR) || !capture_find_memory((uintptr_t)host, NULL);
    memory->size = tape_image_size(&memory->image.tape);
    if (memory->followed)
        opencl_memory_allocate_for(memory, flags, imported);
}

HOOK_PROBE(clCreateImage)
{
    hook_forward(call);
    add_image(call, args->context, args->flags, args->image_format, args->image_desc,
              args->host_ptr, false);
}

HOOK_PROBE(clCreateImageWithProperties)
{
    bool imported = hook_forward(call) == CL_SUCCESS && args->properties && *args->properties;
    add_image(call, args->context, args->flags, args->image_format, args->image_desc,
              args->host_ptr, imported);
}

HOOK_PROBE(clCreateImage2D)
{
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, args->image_width,
                           .image_height = args->image_height};
    hook_forward(call);
    add_image(call, args->context, args->flags, args->image_format, &shape, args->host_ptr, false);
}

HOOK_PROBE(clCreateImage3D)
{
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE3D, args->image_width, args->image_height,
                           .image_depth = args->image_depth};
    hook_forward(call);
    add_image(call, args->context, args->flags, args->image_format, &shape, args->host_ptr, false);
}

struct sampler {
    struct opencl_object object;
    uint32_t bits;
};

static const struct opencl_class sampler_class = {.size = sizeof(struct sampler)};

uint32_t opencl_sampler_bits(cl_sampler handle)
{
    const struct sampler *sampler = opencl_object_find(&sampler_class, handle);
    return sampler ? sampler->bits : 0;
}

static void add_sampler(struct hook_call *call, cl_context context, bool normalized,
                        cl_addressing_mode addressing, cl_filter_mode filter)
{
    struct sampler *sampler = opencl_context_add_result(call, &sampler_class, context);
    if (sampler && addressing >= CL_ADDRESS_NONE && addressing <= CL_ADDRESS_MIRRORED_REPEAT)
        sampler->bits = normalized | (addressing - CL_ADDRESS_NONE) * 2 |
                        (filter == CL_FILTER_LINEAR ? TAPE_SAMPLER_LINEAR : TAPE_SAMPLER_NEAREST);
}

HOOK_PROBE(clCreateSampler)
{
    hook_forward(call);
    add_sampler(call, args->context, args->normalized_coords, args->addressing_mode,
                args->filter_mode);
}

/* Any other property is for mipmaps, and leaves the sampler unknown. */
HOOK_PROBE(clCreateSamplerWithProperties)
{
    if (hook_forward(call) != CL_SUCCESS)
        return;
    cl_sampler_properties normalized = CL_TRUE, addressing = CL_ADDRESS_CLAMP,
                          filter = CL_FILTER_NEAREST;
    for (const cl_sampler_properties *next = args->sampler_properties; next && *next; next += 2) {
        if (*next == CL_SAMPLER_NORMALIZED_COORDS)
            normalized = next[1];
        else if (*next == CL_SAMPLER_ADDRESSING_MODE)
            addressing = next[1];
        else if (*next == CL_SAMPLER_FILTER_MODE)
            filter = next[1];
        else
            addressing = 0;
        if (!addressing)
            break;
    }
    add_sampler(call, args->context, normalized, addressing, filter);
}
