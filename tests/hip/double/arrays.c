/* Arrays, textures and surfaces. As on ROCm, a handle is an address, which differs between runs. */
#include "doubles/arrays.h"
#include "hip/double/double.h"

static unsigned channels_of(hipChannelFormatDesc bits)
{
    return !!bits.x + !!bits.y + !!bits.z + !!bits.w;
}

static hipArray_Format format_of(hipChannelFormatDesc bits)
{
    if (bits.f == hipChannelFormatKindFloat)
        return bits.x == 16 ? HIP_AD_FORMAT_HALF : HIP_AD_FORMAT_FLOAT;
    return bits.x / 16 + (bits.f == hipChannelFormatKindSigned ? HIP_AD_FORMAT_SIGNED_INT8
                                                               : HIP_AD_FORMAT_UNSIGNED_INT8);
}

static int create(hipArray_t *array, hipExtent size, unsigned format, unsigned channels,
                  unsigned flags)
{
    return double_array_create(
        current_context(),
        (struct double_array_shape){{size.width, size.height, size.depth}, format, channels, flags},
        (struct double_array **)array);
}

SIMPLE(hipMalloc3DArray,
       (hipArray_t * array, const hipChannelFormatDesc *bits, hipExtent size, unsigned flags),
       create(array, size, format_of(*bits), channels_of(*bits), flags))
SIMPLE(hipMallocArray,
       (hipArray_t * array, const hipChannelFormatDesc *bits, size_t width, size_t height,
        unsigned flags),
       hipMalloc3DArray(array, bits, (hipExtent){width, height, 0}, flags))
SIMPLE(hipArrayCreate, (hipArray_t * array, const HIP_ARRAY_DESCRIPTOR *shape),
       create(array, (hipExtent){shape->Width, shape->Height, 0}, shape->Format, shape->NumChannels,
              0))
SIMPLE(hipArray3DCreate, (hipArray_t * array, const HIP_ARRAY3D_DESCRIPTOR *shape),
       create(array, (hipExtent){shape->Width, shape->Height, shape->Depth}, shape->Format,
              shape->NumChannels, shape->Flags))
SIMPLE(hipFreeArray, (hipArray_t array), double_array_destroy((struct double_array *)array))
SIMPLE(hipArrayDestroy, (hipArray_t array), hipFreeArray(array))

static size_t element_size_of(const void *array)
{
    return array && double_is(DOUBLE_ARRAY, array)
               ? ((const struct double_array *)array)->element_size
               : 1;
}

static int locate(const void *array, hipPos at, const struct double_work *work,
                  struct double_place *place)
{
    const size_t origin[] = {at.x * element_size_of(array), at.y, at.z};
    return array ? double_array_locate(array, origin, work, place) : hipSuccess;
}

int copy_box(hipStream_t stream, const hipMemcpy3DParms *copy, bool waits)
{
    struct double_work work = box_copy(copy);
    work.width *= element_size_of(copy->dstArray ?: copy->srcArray);
    int status = locate(copy->dstArray, copy->dstPos, &work, &work.to)
                     ?: locate(copy->srcArray, copy->srcPos, &work, &work.from);
    status = status ?: submit(stream, &work);
    return status || !waits ? status : double_stream_synchronize(stream_of(stream));
}

int copy_bytes(hipStream_t stream, hipMemcpy3DParms copy, bool waits)
{
    copy.dstPos.x /= element_size_of(copy.dstArray);
    copy.srcPos.x /= element_size_of(copy.srcArray);
    copy.extent.width /= element_size_of(copy.dstArray ?: copy.srcArray);
    return copy_box(stream, &copy, waits);
}

#define IN_ARRAY(side, array, x, y) .side##Array = (hipArray_t)(array), .side##Pos = {x, y, 0}
#define IN_MEMORY(side, pointer, pitch) .side##Ptr = {(void *)(pointer), pitch}
#define ROWS(width, height, ...) ((hipMemcpy3DParms){.extent = {width, height, 1}, __VA_ARGS__})
#define KIND UNUSED hipMemcpyKind kind
#define LIST(...) __VA_ARGS__
#define COPY(name, parameters, copy) SIMPLE(name, parameters, copy_bytes(NULL, copy, true))
#define COPIES(name, parameters, copy)                                                             \
    COPY(name, parameters, copy)                                                                   \
    SIMPLE(name##Async, (LIST parameters, hipStream_t stream), copy_bytes(stream, copy, false))

COPIES(hipMemcpy2DToArray,
       (hipArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width,
        size_t height, KIND),
       ROWS(width, height, IN_ARRAY(dst, to, x, y), IN_MEMORY(src, from, pitch)))
COPIES(hipMemcpy2DFromArray,
       (void *to, size_t pitch, hipArray_const_t from, size_t x, size_t y, size_t width,
        size_t height, KIND),
       ROWS(width, height, IN_MEMORY(dst, to, pitch), IN_ARRAY(src, from, x, y)))
COPY(hipMemcpy2DArrayToArray,
     (hipArray_t to, size_t to_x, size_t to_y, hipArray_const_t from, size_t x, size_t y,
      size_t width, size_t height, KIND),
     ROWS(width, height, IN_ARRAY(dst, to, to_x, to_y), IN_ARRAY(src, from, x, y)))
COPY(hipMemcpyHtoA, (hipArray_t to, size_t x, const void *from, size_t size),
     ROWS(size, 1, IN_ARRAY(dst, to, x, 0), IN_MEMORY(src, from, size)))
COPY(hipMemcpyAtoH, (void *to, hipArray_t from, size_t x, size_t size),
     ROWS(size, 1, IN_MEMORY(dst, to, size), IN_ARRAY(src, from, x, 0)))
COPY(hipMemcpyAtoA, (hipArray_t to, size_t to_x, hipArray_t from, size_t x, size_t size),
     ROWS(size, 1, IN_ARRAY(dst, to, to_x, 0), IN_ARRAY(src, from, x, 0)))

/* ROCm shortens both the rows and their number for a count that is less than the whole. */
API(hipMemcpyToArray)(hipArray_t to, size_t x, size_t y, const void *from, size_t count, KIND)
{
    const size_t *size = ((const struct double_array *)to)->shape.size;
    size_t width = count / MAX(size[1], 1), height = count / size[0] / element_size_of(to);
    return hipMemcpy2DToArray(to, x, y, from, width, width, height, kind);
}

static int create_object(void *object, const HIP_RESOURCE_DESC *resource,
                         const HIP_TEXTURE_DESC *sampling)
{
    uint64_t index;
    int status = double_texture_create(resource, sampling, &index);
    if (!status)
        *(void **)object = &double_texture_table()[index];
    return status;
}

static int destroy_object(const void *object)
{
    double_context_drain(current_context());
    return double_texture_destroy((const struct double_texture *)object - double_texture_table());
}

static HIP_RESOURCE_DESC driver_form(const hipResourceDesc *given)
{
    HIP_RESOURCE_DESC resource = {(HIPresourcetype)given->resType,
                                  .res.array.hArray = given->res.array.array};
    typeof(given->res.pitch2D) rows = given->res.pitch2D;
    /* A line's description is the start of this one. */
    if (given->resType != hipResourceTypeArray)
        resource.res.pitch2D = (typeof(resource.res.pitch2D)){
            rows.devPtr, format_of(rows.desc), channels_of(rows.desc),
            rows.width,  rows.height,          rows.pitchInBytes};
    return resource;
}

SIMPLE(hipTexObjectCreate,
       (hipTextureObject_t * texture, const HIP_RESOURCE_DESC *resource,
        const HIP_TEXTURE_DESC *sampling, UNUSED const HIP_RESOURCE_VIEW_DESC *view),
       create_object(texture, resource, sampling))

API(hipCreateTextureObject)
(hipTextureObject_t *texture, const hipResourceDesc *given, const hipTextureDesc *sampling,
 UNUSED const struct hipResourceViewDesc *view)
{
    HIP_RESOURCE_DESC resource = driver_form(given);
    return answer(
        create_object(texture, &resource,
                      &(HIP_TEXTURE_DESC){.filterMode = (HIPfilter_mode)sampling->filterMode}));
}

API(hipCreateSurfaceObject)(hipSurfaceObject_t *surface, const hipResourceDesc *given)
{
    HIP_RESOURCE_DESC resource = driver_form(given);
    return answer(create_object(surface, &resource, NULL));
}

SIMPLE(hipTexObjectDestroy, (hipTextureObject_t texture), destroy_object(texture))
SIMPLE(hipDestroyTextureObject, (hipTextureObject_t texture), destroy_object(texture))
SIMPLE(hipDestroySurfaceObject, (hipSurfaceObject_t surface), destroy_object(surface))

/* The names that ROCm 5's header gives these two. */
EXPORT hipCreateSurfaceObject_fn
    create_surface __asm__("_Z22hipCreateSurfaceObjectPP13__hip_surfacePK15hipResourceDesc")
        __attribute__((alias("hipCreateSurfaceObject")));
EXPORT hipDestroySurfaceObject_fn
    destroy_surface __asm__("_Z23hipDestroySurfaceObjectP13__hip_surface")
        __attribute__((alias("hipDestroySurfaceObject")));

SIMPLE(hipTexRefSetArray,
       (textureReference * reference, hipArray_const_t array, UNUSED unsigned flags),
       reference &&double_is(DOUBLE_ARRAY, array) ? hipSuccess : hipErrorInvalidValue)
