/* The HIP runtime, AMD's or chipStar's, declared here as far as it is used. */
#include <dlfcn.h>

#include "reproducer.h"

struct location {
    int type, id;
};

struct access {
    struct location location;
    int flags;
};

int hipInit(unsigned flags);
int hipDeviceGetName(char *name, int size, int device);
int hipDeviceSynchronize(void);
int hipModuleLoadData(void **module, const void *image);
int hipModuleGetFunction(void **function, void *module, const char *name);
int hipModuleGetGlobal(uint64_t *address, size_t *size, void *module, const char *name);
int hipMemAddressReserve(uint64_t *address, size_t size, size_t alignment, uint64_t wanted,
                         uint64_t flags);
int hipMemCreate(void **handle, size_t size, const void *properties, uint64_t flags);
int hipMemMap(uint64_t address, size_t size, size_t offset, void *handle, uint64_t flags);
int hipMemSetAccess(uint64_t address, size_t size, const struct access *, size_t count);
int hipMalloc(uint64_t *address, size_t size);
int hipMemcpyHtoD(uint64_t to, const void *from, size_t size);
int hipMemcpyDtoH(void *to, uint64_t from, size_t size);
int hipModuleLaunchKernel(void *function, unsigned, unsigned, unsigned, unsigned, unsigned,
                          unsigned, unsigned shared_bytes, void *stream, void **arguments,
                          void **extra);
int hipModuleLaunchCooperativeKernel(void *function, unsigned, unsigned, unsigned, unsigned,
                                     unsigned, unsigned, unsigned shared_bytes, void *stream,
                                     void **arguments);
/* Before ROCm 6, this one has only its C++ name. */
#define EXT_LAUNCH_NAME                                                                            \
    "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_t"  \
    "S6_j"
int hipExtModuleLaunchKernel(void *function, unsigned, unsigned, unsigned, unsigned, unsigned,
                             unsigned, size_t shared_bytes, void *stream, void **arguments,
                             void **extra, void *start, void *stop, unsigned flags);

enum {
    RESERVATION_STEP = 32 << 20,
    ALLOCATION_TYPE_PINNED = 1,
    LOCATION_TYPE_DEVICE = 1,
    ACCESS_READ_WRITE = 3,
};

static void *library, *module, *function;
static int is_chipstar;

void runtime_open(char **argv)
{
    static const char *const amd[] = {"libamdhip64.so.7",
                                      "libamdhip64.so.6",
                                      "libamdhip64.so.5",
                                      "libamdhip64.so",
                                      "/opt/rocm/lib/libamdhip64.so",
                                      NULL};
    is_chipstar = strncmp(launch.architecture, "spirv", 5) == 0;
    if (!is_chipstar)
        keep_clear_of_buffers(argv);
    library = open_library(is_chipstar ? (const char *const[]){"libCHIP.so", NULL} : amd);
    char name[256];
    CALL(hipInit, 0);
    CALL(hipDeviceGetName, name, sizeof name, 0);
    printf("Running on %s; recorded on %s.\n", name, launch.device);
}

/* chipStar sets a module's variables up with kernels, which it runs only for linked-in code. */
static void run_helper(const char *prefix, const char *name, uint64_t argument)
{
    char *symbol = allocate(strlen(prefix) + strlen(name));
    void *helper, *values[] = {&argument};
    sprintf(symbol, "%s%s", prefix, name);
    CALL(hipModuleGetFunction, &helper, module, symbol);
    CALL(hipModuleLaunchKernel, helper, 1, 1, 1, 1, 1, 1, 0, NULL, values, NULL);
    CALL(hipDeviceSynchronize);
    free(symbol);
}

static uint64_t allocate_anywhere(size_t size)
{
    uint64_t address;
    CALL(hipMalloc, &address, size);
    return address;
}

/* Every variable must be bound, used or not, before any initialiser refers to it. */
static void bind_chipstar_variables(const char *image, size_t size)
{
    static const char bind[] = "__chip_var_bind_", init[] = "__chip_var_init_";
    static const char reset[] = "__chip_reset_non_symbols";
    uint64_t answer = allocate_anywhere(3 * sizeof answer), size_and_more[3];
    for (const char *at = image; (at = memmem(at, size - (at - image), bind, strlen(bind))); at++) {
        if (memmem(image, at - image, at, strlen(at) + 1))
            continue;
        const char *name = at + strlen(bind);
        run_helper("__chip_var_info_", name, answer);
        CALL(hipMemcpyDtoH, size_and_more, answer, sizeof size_and_more);
        uint64_t address = allocate_anywhere(size_and_more[0]);
        run_helper(bind, name, address);
        for (struct buffer *buffer = buffers; buffer->name; buffer++)
            if (buffer->is_variable && strcmp(buffer->name, name) == 0)
                buffer->now = address;
    }
    for (const char *at = image; (at = memmem(at, size - (at - image), init, strlen(init))); at++)
        if (!memmem(image, at - image, at, strlen(at) + 1))
            run_helper(at, "", 0);
    if (memmem(image, size, reset, sizeof reset))
        run_helper(reset, "", 0);
}

void *runtime_library(void)
{
    return library;
}

void runtime_load(const char *image, size_t size)
{
    CALL(hipModuleLoadData, &module, image);
    CALL(hipModuleGetFunction, &function, module, launch.kernel);
    if (is_chipstar)
        bind_chipstar_variables(image, size);
    for (struct buffer *buffer = buffers; buffer->name; buffer++)
        if (buffer->is_variable && !is_chipstar)
            CALL(hipModuleGetGlobal, &buffer->now, &size, module, buffer->name);
}

static int back_addresses(uint64_t begin, uint64_t end)
{
    /* ROCm 6 put the fields of hipMemAllocationProp in another order. */
    static const int rocm5[8] = {0, LOCATION_TYPE_DEVICE, 0, 0, ALLOCATION_TYPE_PINNED};
    static const int rocm6[8] = {ALLOCATION_TYPE_PINNED, 0, LOCATION_TYPE_DEVICE};
    const int *properties = dlsym(library, "hipGetDevicePropertiesR0600") ? rocm6 : rocm5;
    struct access access = {{LOCATION_TYPE_DEVICE, 0}, ACCESS_READ_WRITE};
    uint64_t address, size = end - begin;
    void *handle;
    if (TRY(hipMemAddressReserve, &address, size, 0, begin, 0) != 0 || address != begin ||
        TRY(hipMemCreate, &handle, size, properties, 0) != 0 ||
        TRY(hipMemMap, begin, size, 0, handle, 0) != 0)
        return 0;
    /* hipMemMap reports success even where it has failed, and the runtime may then hang. */
    int usable = TRY(hipMemSetAccess, begin, size, &access, 1) == 0;
    if (!usable)
        restart_without_addresses();
    return usable;
}

void runtime_place_buffers(void)
{
    int can_reserve = !is_chipstar && dlsym(library, "hipMemAddressReserve");
    place_buffers(RESERVATION_STEP, can_reserve ? back_addresses : NULL, allocate_anywhere);
    for (struct buffer *buffer = buffers; buffer->name; buffer++)
        if (buffer->is_object)
            buffer->now = allocate_anywhere(buffer->size);
}

void runtime_write(const struct buffer *to, uint64_t offset, const void *from, size_t size)
{
    CALL(hipMemcpyHtoD, to->now + offset, from, size);
}

void runtime_read(const struct buffer *from, uint64_t offset, void *to, size_t size)
{
    CALL(hipMemcpyDtoH, to, from->now + offset, size);
}

int runtime_launch(void)
{
    /* A kernel whose arguments are not known one by one takes them as one block. */
    size_t size = launch.parameter_size;
    void *packed[] = {(void *)1, parameters, (void *)2, &size, (void *)3};
    void **extra = size && !arguments[0].name ? packed : NULL;
    void **values = extra ? NULL : argument_addresses();
    const uint64_t *grid = launch.grid, *block = launch.block;
    __typeof__(&hipExtModuleLaunchKernel) launch_threads = dlsym(library, EXT_LAUNCH_NAME);
    if (launch.cooperative)
        CALL(hipModuleLaunchCooperativeKernel, function, grid[0], grid[1], grid[2], block[0],
             block[1], block[2], launch.shared_bytes, NULL, values);
    else if (launch.grid_in_threads && launch_threads)
        check("hipExtModuleLaunchKernel",
              launch_threads(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                             launch.shared_bytes, NULL, values, extra, NULL, NULL, 0));
    else if (launch.grid_in_threads)
        CALL(hipExtModuleLaunchKernel, function, grid[0], grid[1], grid[2], block[0], block[1],
             block[2], launch.shared_bytes, NULL, values, extra, NULL, NULL, 0);
    else
        CALL(hipModuleLaunchKernel, function, grid[0], grid[1], grid[2], block[0], block[1],
             block[2], launch.shared_bytes, NULL, values, extra);
    return TRY(hipDeviceSynchronize);
}
