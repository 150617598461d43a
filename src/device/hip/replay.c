#include "device/hip/replay.h"

#include <dlfcn.h>
#include <errno.h>

#include "base/clock.h"
#include "base/file.h"
#include "device/hip/compile.h"

#define MANGLED_EXT_LAUNCH                                                                         \
    "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_"   \
    "tS6_j"

/* A library that is there and does not load is worth more to the user than any that is absent. */
static void *try_library(const char *name, struct error *error)
{
    void *library = dlopen(name, RTLD_NOW);
    const char *cause = library ? NULL : dlerror();
    bool absent = cause && strstr(cause, name) == cause && strstr(cause, strerror(ENOENT));
    if (cause && !absent)
        error_format(error, "cannot open %s: %s", name, cause);
    return library;
}

/* The loader's own search comes first, then the places where HIP is usually installed. */
static void *open_library(const char *const *names, struct error *error)
{
    error_format(error, "cannot open %s: set HIP_PATH or LD_LIBRARY_PATH", names[0]);
    const char *roots[] = {getenv("HIP_PATH"), getenv("ROCM_PATH"), "/opt/rocm"};
    void *library = NULL;
    for (const char *const *name = names; *name && !library; name++)
        library = try_library(*name, error);
    for (size_t root = 0; root < COUNT_OF(roots); root++)
        for (const char *const *name = names; roots[root] && *name && !library; name++) {
            char path[PATH_MAX];
            if (path_format(path, NULL, "%s/lib/%s", roots[root], *name))
                library = try_library(path, error);
        }
    return library;
}

static bool open_runtime(const struct tape_device *recorded, struct hip_runtime *runtime,
                         struct error *error)
{
    static const char *const chipstar[] = {"libCHIP.so", NULL};
    static const char *const rocm[] = {"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6",
                                       "libamdhip64.so.5", NULL};
    const char *const *names =
        strcmp(recorded->architecture, HIP_SPIRV_ARCHITECTURE) == 0 ? chipstar : rocm;
    void *library = open_library(names, error);
    return library && hip_runtime_init(runtime, dlsym, library, error);
}

struct device *hip_replay_open(const struct tape_device *recorded, struct error *error)
{
    struct hip_runtime runtime;
    int count = 0;
    if (!open_runtime(recorded, &runtime, error))
        return NULL;
    if (runtime.hipGetDeviceCount(&count) != hipSuccess || count == 0)
        return error_format(error, "the HIP runtime finds no device"), NULL;

    int best = 0, best_likeness = -1;
    struct tape_device description;
    for (int ordinal = 0; ordinal < count; ordinal++) {
        struct hip_device *device = hip_device_create(&runtime, ordinal, &description, NULL);
        if (device && device_likeness(&description, recorded) > best_likeness) {
            best_likeness = device_likeness(&description, recorded);
            best = ordinal;
        }
        free(device);
    }
    struct hip_device *device = hip_device_create(&runtime, best, &description, error);
    return device ? &device->base : NULL;
}

void hip_replay_close(struct hip_device *device)
{
    array_each (loaded, &device->loaded)
        hip_replay_unload(device, *loaded);
    array_free(&device->loaded);
    reservations_free(&device->reservations, &device->base);
}

#define EXTENT(span) (void *)(uintptr_t)(span).begin, span_size(span)

union memory_properties {
    hipMemAllocationProp since_6;
    hipMemAllocationProp_v5 before_6;
};

static union memory_properties properties_of(const struct hip_device *device)
{
    union memory_properties properties;
    const hipMemLocation location = {hipMemLocationTypeDevice, device->ordinal};
    memset(&properties, 0, sizeof properties);
    if (device->runtime.has_rocm6_layouts) {
        properties.since_6.type = hipMemAllocationTypePinned;
        properties.since_6.location = location;
    } else {
        properties.before_6.type = hipMemAllocationTypePinned;
        properties.before_6.location = location;
    }
    return properties;
}

static bool reserve_span(struct device *base, struct span wanted, uint64_t *given,
                         struct error *error)
{
    HIP_ENTER(base);
    return HIP_TRY(runtime, error, hipMemAddressReserve, (void **)given, span_size(wanted), 0,
                   (void *)(uintptr_t)wanted.begin, 0);
}

static void unreserve_span(struct device *base, struct span span)
{
    HIP_ENTER(base);
    HIP_TRY(runtime, NULL, hipMemAddressFree, EXTENT(span));
}

static void unmap_span(struct device *base, struct span span)
{
    HIP_ENTER(base);
    HIP_TRY(runtime, NULL, hipMemUnmap, EXTENT(span));
}

static bool map_span(struct device *base, struct span span, struct error *error)
{
    HIP_ENTER(base);
    const union memory_properties properties = properties_of(device);
    const hipMemAccessDesc access = {{hipMemLocationTypeDevice, device->ordinal},
                                     hipMemAccessFlagsProtReadWrite};
    hipMemGenericAllocationHandle_t physical;
    if (!HIP_TRY(runtime, error, hipMemCreate, &physical, span_size(span), &properties.since_6, 0))
        return false;
    /*
     * hipMemMap reports success even where it has failed, which then shows in hipMemSetAccess.
     * hipMemUnmap crashes on what is not mapped, so the span is left as it is.
     */
    bool usable = HIP_TRY(runtime, error, hipMemMap, EXTENT(span), 0, physical, 0) &&
                  HIP_TRY(runtime, error, hipMemSetAccess, EXTENT(span), &access, 1);
    HIP_TRY(runtime, NULL, hipMemRelease, physical); /* the mapping keeps it */
    return usable;
}

bool hip_replay_reserve(struct device *base, const struct span *addresses, size_t count,
                        struct error *error)
{
    static const struct reservation_api api = {reserve_span, unreserve_span, map_span, unmap_span};
    HIP_ENTER(base);
    if (runtime->is_chipstar || hip_runtime_version(runtime) < HIP_ROCM_5_3)
        return error_set(error, "%s cannot place memory at a chosen address",
                         runtime->is_chipstar ? "chipStar" : "ROCm before 5.3");
    const union memory_properties properties = properties_of(device);
    size_t granule;
    return HIP_TRY(runtime, error, hipMemGetAllocationGranularity, &granule, &properties.since_6,
                   hipMemAllocationGranularityRecommended) &&
           reservations_add(&device->reservations, &api, base, addresses, count, granule, error);
}

static bool launch_in_shape(const struct hip_runtime *runtime, hipStream_t stream,
                            hipFunction_t kernel, const struct tape_shape *shape, void **arguments,
                            void **extra, struct error *error)
{
    const uint32_t grid[] = {(uint32_t)shape->grid[0], (uint32_t)shape->grid[1],
                             (uint32_t)shape->grid[2]};
    const uint32_t *block = shape->block, shared = (uint32_t)shape->shared_bytes;
    if (shape->cooperative)
        return HIP_TRY(runtime, error, hipModuleLaunchCooperativeKernel, kernel, grid[0], grid[1],
                       grid[2], block[0], block[1], block[2], shared, stream, arguments);
    if (!shape->grid_in_threads)
        return HIP_CALL(runtime, error, hipModuleLaunchKernel, kernel, grid[0], grid[1], grid[2],
                        block[0], block[1], block[2], shared, stream, arguments, extra);
    hipExtModuleLaunchKernel_fn *launch = runtime->look_up(runtime->library, MANGLED_EXT_LAUNCH)
                                              ?: HIP_FIND(runtime, hipExtModuleLaunchKernel);
    return hip_check(runtime,
                     launch ? launch(kernel, grid[0], grid[1], grid[2], block[0], block[1],
                                     block[2], shared, stream, arguments, extra, NULL, NULL, 0)
                            : hipErrorNotSupported,
                     "hipExtModuleLaunchKernel", error);
}

static bool launch_kernel(const struct hip_runtime *runtime, hipStream_t stream,
                          const struct device_launch *launch, struct error *error)
{
    const struct tape_kernel *layout = launch->layout;
    uint8_t *block = (uint8_t *)launch->launch->parameters.data;
    size_t size = launch->launch->parameters.size;
    if (!layout->layout_known) {
        void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, block, HIP_LAUNCH_PARAM_BUFFER_SIZE,
                         &size, HIP_LAUNCH_PARAM_END};
        return size ? launch_in_shape(runtime, stream, launch->kernel, &launch->launch->shape, NULL,
                                      extra, error)
                    : error_set(error, "the kernel's arguments were not recorded");
    }
    void **arguments = calloc(layout->parameter_count + 1, sizeof *arguments);
    if (!arguments)
        return error_no_memory(error);
    for (uint32_t i = 0; i < layout->parameter_count; i++)
        arguments[i] = block + layout->parameters[i].offset;
    bool launched = launch_in_shape(runtime, stream, launch->kernel, &launch->launch->shape,
                                    arguments, NULL, error);
    free(arguments);
    return launched;
}

bool hip_replay_launch(struct device *base, void *queue, const struct device_launch *launch,
                       uint64_t *nanoseconds, struct error *error)
{
    HIP_ENTER(base);
    if (!nanoseconds)
        return launch_kernel(runtime, queue, launch, error);
    hipEvent_t begin = NULL, end = NULL;
    float milliseconds = 0;
    bool timed = HIP_CALL(runtime, error, hipEventCreate, &begin) &&
                 HIP_CALL(runtime, error, hipEventCreate, &end) &&
                 HIP_CALL(runtime, error, hipEventRecord, begin, queue) &&
                 launch_kernel(runtime, queue, launch, error) &&
                 HIP_CALL(runtime, error, hipEventRecord, end, queue) &&
                 HIP_CALL(runtime, error, hipStreamSynchronize, queue) &&
                 HIP_CALL(runtime, error, hipEventElapsedTime, &milliseconds, begin, end);
    *nanoseconds = (uint64_t)(MAX(milliseconds, 0) * (double)MILLISECOND);
    if (begin)
        runtime->hipEventDestroy(begin);
    if (end)
        runtime->hipEventDestroy(end);
    return timed;
}
