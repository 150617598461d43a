/* OpenCL, declared here as far as it is used. */
#include "reproducer.h"

int clGetPlatformIDs(unsigned room, void **platforms, unsigned *count);
int clGetDeviceIDs(void *platform, uint64_t type, unsigned room, void **devices, unsigned *count);
int clGetDeviceInfo(void *device, unsigned what, size_t room, void *value, size_t *size);
void *clCreateContext(const intptr_t *, unsigned count, void **devices, void *, void *,
                      int *status);
void *clCreateCommandQueue(void *context, void *device, uint64_t properties, int *status);
void *clCreateProgramWithSource(void *context, unsigned count, const char **texts,
                                const size_t *sizes, int *status);
void *clCreateProgramWithIL(void *context, const void *il, size_t size, int *status);
void *clCreateProgramWithBinary(void *context, unsigned count, void **devices, const size_t *sizes,
                                const char **binaries, int *statuses, int *status);
int clBuildProgram(void *program, unsigned count, void **devices, const char *options, void *,
                   void *);
int clGetProgramBuildInfo(void *program, void *device, unsigned what, size_t room, void *value,
                          size_t *size);
void *clCreateKernel(void *program, const char *name, int *status);
void *clCreateBuffer(void *context, uint64_t flags, size_t size, void *host, int *status);
void *clCreateSubBuffer(void *buffer, uint64_t flags, unsigned type, const void *, int *status);
void *clSVMAlloc(void *context, uint64_t flags, size_t size, unsigned alignment);
int clEnqueueWriteBuffer(void *queue, void *buffer, unsigned blocking, size_t offset, size_t size,
                         const void *from, unsigned, void **, void **);
int clEnqueueReadBuffer(void *queue, void *buffer, unsigned blocking, size_t offset, size_t size,
                        void *to, unsigned, void **, void **);
int clEnqueueSVMMemcpy(void *queue, unsigned blocking, void *to, const void *from, size_t size,
                       unsigned, void **, void **);
void *clCreateImage(void *context, uint64_t flags, const unsigned *format, const void *shape,
                    void *host, int *status);
void *clCreateSampler(void *context, unsigned normalized, unsigned addressing, unsigned filter,
                      int *status);
int clEnqueueCopyBufferToImage(void *queue, void *buffer, void *image, size_t offset,
                               const size_t *origin, const size_t *region, unsigned, void **,
                               void **);
int clEnqueueCopyImageToBuffer(void *queue, void *image, void *buffer, const size_t *origin,
                               const size_t *region, size_t offset, unsigned, void **, void **);
int clSetKernelArg(void *kernel, unsigned index, size_t size, const void *value);
int clSetKernelArgSVMPointer(void *kernel, unsigned index, const void *address);
int clSetKernelExecInfo(void *kernel, unsigned what, size_t size, const void *value);
int clEnqueueNDRangeKernel(void *queue, void *kernel, unsigned dimensions, const size_t *origin,
                           const size_t *threads, const size_t *block, unsigned, void **, void **);
int clFinish(void *queue);

struct image_shape {
    unsigned type;
    size_t width, height, depth, layers, row_pitch, slice_pitch;
    unsigned levels, samples;
    void *buffer;
};

enum {
    MEM_READ_WRITE = 1,
    MEM_READ_ONLY = 4,
    DEVICE_NAME = 0x102b,
    ADDRESS_NONE = 0x1130,
    FILTER_NEAREST = 0x1140,
    FILTER_LINEAR = 0x1141,
    PROGRAM_BUILD_LOG = 0x1183,
    KERNEL_EXEC_INFO_SVM_PTRS = 0x11b6,
    BUFFER_CREATE_TYPE_REGION = 0x1220,
    MAX_FOUND = 16,
};

static void *library, *device, *context, *queue, *kernel;

#define CREATE(function, ...)                                                                      \
    ({                                                                                             \
        int status = 0;                                                                            \
        void *created = TRY(function, __VA_ARGS__, &status);                                       \
        check(#function, status);                                                                  \
        created;                                                                                   \
    })

/* Takes a device of the recorded name, or else the first. */
void runtime_open(char **argv)
{
    (void)argv;
    library = open_library((const char *const[]){"libOpenCL.so.1", NULL});
    void *platforms[MAX_FOUND], *devices[MAX_FOUND];
    unsigned platform_count, count;
    char name[1024];
    CALL(clGetPlatformIDs, MAX_FOUND, platforms, &platform_count);
    for (unsigned i = 0; i < platform_count && i < MAX_FOUND; i++) {
        if (TRY(clGetDeviceIDs, platforms[i], UINT32_MAX, MAX_FOUND, devices, &count) != 0)
            continue;
        for (unsigned j = 0; j < count && j < MAX_FOUND; j++) {
            CALL(clGetDeviceInfo, devices[j], DEVICE_NAME, sizeof name, name, NULL);
            if (!device || strcmp(name, launch.device) == 0)
                device = devices[j];
        }
    }
    if (!device)
        fail("there is no OpenCL device");
    CALL(clGetDeviceInfo, device, DEVICE_NAME, sizeof name, name, NULL);
    printf("Running on %s; recorded on %s.\n", name, launch.device);
    context = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
    queue = CREATE(clCreateCommandQueue, context, device, 0);
}

void runtime_load(const char *image, size_t size)
{
    void *program;
    if (size >= 4 && memcmp(image, "\x03\x02\x23\x07", 4) == 0)
        program = CREATE(clCreateProgramWithIL, context, image, size);
    else if (strlen(image) == size && !strstr(image, "\n.target sm_"))
        program = CREATE(clCreateProgramWithSource, context, 1, &image, &size);
    else
        program = CREATE(clCreateProgramWithBinary, context, 1, &device, &size, &image, NULL);
    if (TRY(clBuildProgram, program, 1, &device, launch.build_options, NULL, NULL) != 0) {
        CALL(clGetProgramBuildInfo, program, device, PROGRAM_BUILD_LOG, 0, NULL, &size);
        char *log = allocate(size);
        CALL(clGetProgramBuildInfo, program, device, PROGRAM_BUILD_LOG, size, log, NULL);
        fail("the kernel does not build:\n%s", log);
    }
    kernel = CREATE(clCreateKernel, program, launch.kernel);
}

/* Shared virtual memory cannot be asked for by address. */
static uint64_t allocate_shared(size_t size)
{
    void *memory = TRY(clSVMAlloc, context, MEM_READ_WRITE, size, 0);
    if (!memory)
        fail("clSVMAlloc failed for %zu bytes", size);
    return (uintptr_t)memory;
}

static void *object_from(const struct buffer *buffer, uint64_t offset)
{
    size_t region[] = {offset, buffer->size - offset};
    return offset ? CREATE(clCreateSubBuffer, buffer->object, 0, BUFFER_CREATE_TYPE_REGION, region)
                  : buffer->object;
}

static void *create_image(const struct image *image)
{
    const size_t *size = image->size;
    const unsigned format[] = {image->channels, image->format};
    struct image_shape shape = {image->form, size[0], size[1], size[2],
                                .layers = size[2] ?: size[1]};
    if (image->is_linear) {
        shape.buffer = object_from(image->buffer, image->offset);
        shape.row_pitch = size[1] ? image->row_pitch : 0;
    }
    return CREATE(clCreateImage, context, image->is_written ? MEM_READ_WRITE : MEM_READ_ONLY,
                  format, &shape, NULL);
}

/* From their buffers, or back to them. */
static void copy_images(int back)
{
    for (const struct image *image = images; image->buffer; image++) {
        const size_t origin[3] = {0};
        const size_t region[] = {image->size[0], image->size[1] ?: 1, image->size[2] ?: 1};
        if (image->is_linear || image->owner != image)
            continue;
        if (!back)
            CALL(clEnqueueCopyBufferToImage, queue, image->buffer->object, image->object,
                 image->offset, origin, region, 0, NULL, NULL);
        else if (image->is_written)
            CALL(clEnqueueCopyImageToBuffer, queue, image->object, image->buffer->object, origin,
                 region, image->offset, 0, NULL, NULL);
    }
}

void runtime_place_buffers(void)
{
    place_buffers(1, NULL, allocate_shared);
    size_t count = 0, shared_count = 0;
    while (buffers[count].name)
        count++;
    uint64_t *shared = allocate(count * sizeof *shared);
    for (struct buffer *buffer = buffers; buffer->name; buffer++) {
        if (buffer->is_object)
            buffer->object = CREATE(clCreateBuffer, context, MEM_READ_WRITE, buffer->size, NULL);
        else
            shared[shared_count++] = buffer->now;
    }
    if (shared_count)
        CALL(clSetKernelExecInfo, kernel, KERNEL_EXEC_INFO_SVM_PTRS, shared_count * sizeof *shared,
             shared);
    free(shared);
    for (struct image *image = images; image->buffer; image++)
        image->object = image->owner->object ?: create_image(image);
}

void runtime_write(const struct buffer *to, uint64_t offset, const void *from, size_t size)
{
    if (to->object)
        CALL(clEnqueueWriteBuffer, queue, to->object, 1, offset, size, from, 0, NULL, NULL);
    else
        CALL(clEnqueueSVMMemcpy, queue, 1, (char *)to->now + offset, from, size, 0, NULL, NULL);
}

void runtime_read(const struct buffer *from, uint64_t offset, void *to, size_t size)
{
    if (from->object)
        CALL(clEnqueueReadBuffer, queue, from->object, 1, offset, size, to, 0, NULL, NULL);
    else
        CALL(clEnqueueSVMMemcpy, queue, 1, to, (char *)from->now + offset, size, 0, NULL, NULL);
}

static void set_argument(unsigned index, const struct argument *argument)
{
    const unsigned char *value = parameters + argument->offset;
    uint64_t word = 0;
    memcpy(&word, value, argument->size < sizeof word ? argument->size : sizeof word);
    const struct buffer *buffer = NULL;
    for (const struct pointer *pointer = pointers; pointer->name; pointer++)
        if (pointer->position == argument->offset && pointer->use == CERTAIN &&
            argument->size == sizeof word)
            buffer = pointer->buffer;
    const struct image *image = images;
    while (image->buffer && image->position != argument->offset)
        image++;

    if (image->buffer) {
        CALL(clSetKernelArg, kernel, index, sizeof image->object, &image->object);
    } else if (argument->is_sampler) {
        void *sampler = CREATE(clCreateSampler, context, word & 1, ADDRESS_NONE + (word >> 1 & 7),
                               word & 0x20 ? FILTER_LINEAR : FILTER_NEAREST);
        CALL(clSetKernelArg, kernel, index, sizeof sampler, &sampler);
    } else if (argument->is_local) {
        CALL(clSetKernelArg, kernel, index, word, NULL);
    } else if (!buffer) {
        CALL(clSetKernelArg, kernel, index, argument->size, value);
    } else if (!buffer->object) {
        CALL(clSetKernelArgSVMPointer, kernel, index, (void *)word);
    } else {
        void *object = object_from(buffer, word - buffer->address);
        CALL(clSetKernelArg, kernel, index, sizeof object, &object);
    }
}

int runtime_launch(void)
{
    for (unsigned i = 0; arguments[i].name; i++)
        set_argument(i, &arguments[i]);
    copy_images(0);
    CALL(clFinish, queue);
    CALL(clEnqueueNDRangeKernel, queue, kernel, launch.dimensions, launch.origin, launch.grid,
         launch.block[0] ? launch.block : NULL, 0, NULL, NULL);
    int fault = TRY(clFinish, queue);
    if (!fault)
        copy_images(1);
    return fault;
}
