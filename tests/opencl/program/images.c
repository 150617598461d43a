/* Images of every shape, and every way to move their bytes. */
#include <math.h>

#include "program.h"

#define WIDTH 96
#define HEIGHT 40
#define AT(...) ((size_t[3]){__VA_ARGS__})

static const char source[] =
    "#define HERE (int2)(get_global_id(0) % 96, get_global_id(0) / 96)\n"
    "kernel void resample(read_only image2d_t from, sampler_t filter, write_only image2d_t to,\n"
    "                     float gain) {\n"
    "    float4 colour = read_imagef(from, filter, convert_float2(HERE) * 0.75f);\n"
    "    write_imagef(to, HERE, HERE.y == 30 ? colour * gain : colour);\n"
    "}\n"
    "kernel void gather(read_only image1d_t line, read_only image1d_array_t lines,\n"
    "                   read_only image2d_array_t planes, read_only image3d_t volume,\n"
    "                   read_only image1d_buffer_t laid, global int *x) {\n"
    "    int i = get_global_id(0);\n"
    "    int4 at = (int4)(i % 16, i / 16 % 4, i / 64, 0);\n"
    "    x[i] = read_imagei(line, at.x).x + read_imagei(lines, at.xy).x +\n"
    "           read_imagei(planes, at).x + read_imagei(volume, at).x + read_imagei(laid, i).x;\n"
    "}\n";

static const cl_image_format floats = {CL_RGBA, CL_FLOAT}, bytes = {CL_RGBA, CL_UNORM_INT8},
                             ints = {CL_RGBA, CL_SIGNED_INT32};

static cl_mem make_image(cl_mem_flags flags, cl_image_format format, cl_image_desc shape,
                         void *host)
{
    return MAKE(clCreateImage, context, flags, &format, &shape, host);
}

static cl_mem make_plane(cl_mem_flags flags, cl_image_format format, void *host)
{
    return make_image(flags, format,
                      (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, WIDTH, .image_height = HEIGHT}, host);
}

static float *gradient(void)
{
    static float values[HEIGHT * WIDTH * 4];
    for (int i = 0; i < HEIGHT * WIDTH * 4; i++)
        values[i] = (float)(i % 251) / 256;
    return values;
}

static void resample(cl_mem from, cl_filter_mode filter, cl_mem to, float gain)
{
    static cl_kernel kernel;
    kernel = kernel ?: MAKE(clCreateKernel, build(source, getenv("BUILD_OPTIONS")), "resample");
    cl_sampler sampler = MAKE(clCreateSampler, context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, filter);
    SET(kernel, 0, from);
    SET(kernel, 1, sampler);
    SET(kernel, 2, to);
    SET(kernel, 3, gain);
    launch(queue, kernel, WIDTH * HEIGHT, NULL, NULL);
    CHECK(clFinish(queue));
    CHECK(clReleaseSampler(sampler));
}

static void print_plane(cl_mem image)
{
    static int values[HEIGHT * WIDTH * 4];
    CHECK(clEnqueueReadImage(queue, image, CL_TRUE, AT(0), AT(WIDTH, HEIGHT, 1), 0, 0, values,
                             NO_EVENTS));
    print_ints(values, HEIGHT * WIDTH * 4);
}

/* Faults: a pixel, a filter, a gain, a format, and a NaN. */
SCENARIO(image_pipeline)
{
    float *pixels = gradient();
    pixels[1000] += (float)(fault == 1);
    cl_mem first = make_plane(CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY, floats, NULL);
    cl_mem second =
        make_plane(CL_MEM_HOST_NO_ACCESS,
                   (cl_image_format){fault == 4 ? CL_BGRA : CL_RGBA, CL_UNORM_INT8}, NULL);
    cl_mem third = make_plane(0, floats, NULL), last = make_plane(CL_MEM_WRITE_ONLY, floats, NULL);
    CHECK(clEnqueueWriteImage(queue, first, CL_TRUE, AT(0), AT(WIDTH, HEIGHT, 1), 0, 0, pixels,
                              NO_EVENTS));
    resample(first, CL_FILTER_NEAREST, second, 1);
    resample(second, fault == 2 ? CL_FILTER_NEAREST : CL_FILTER_LINEAR, third,
             fault == 5 ? NAN : 1);
    resample(third, CL_FILTER_NEAREST, last, fault == 3 ? 2 : 1);
    CHECK(clReleaseMemObject(third));
    print_plane(last);
}

/* Faults: a colour, the bytes between the host's rows, one in them, a mapped one, an origin. */
SCENARIO(image_copies)
{
    cl_mem a = make_plane(CL_MEM_COPY_HOST_PTR, bytes, ramp()), b = make_plane(0, bytes, NULL);
    cl_mem x = ramp_buffer(0);
    CHECK(clEnqueueFillImage(queue, b, (float[]){0.3f, 0.5f, fault == 1, 1}, AT(0),
                             AT(WIDTH, HEIGHT, 1), NO_EVENTS));
    CHECK(clEnqueueFillImage(queue, b, (float[]){1, 0, 0.7f, 0}, AT(5, 6), AT(7, 8, 1), NO_EVENTS));
    int *host = ramp();
    host[10] += fault == 2;
    host[17] += fault == 3;
    CHECK(clEnqueueWriteImage(queue, a, CL_TRUE, AT(3, 20), AT(8, 9, 1), 16 * sizeof *host, 0, host,
                              NO_EVENTS));
    size_t pitch;
    char *mapped = MAKE(clEnqueueMapImage, queue, a, CL_TRUE, CL_MAP_WRITE, AT(0, 10),
                        AT(WIDTH, 4, 1), &pitch, NULL, NO_EVENTS);
    mapped[pitch + 2] = (char)(70 + (fault == 4));
    CHECK(clEnqueueUnmapMemObject(queue, a, mapped, NO_EVENTS));
    CHECK(clEnqueueCopyImage(queue, a, b, AT(2 + (fault == 5), 9), AT(40, 1), AT(30, 25, 1),
                             NO_EVENTS));
    CHECK(clEnqueueCopyImageToBuffer(queue, b, x, AT(1, 2), AT(80, 30, 1), 400, NO_EVENTS));
    add(queue, x, 1, NULL, NULL);
    CHECK(clEnqueueCopyBufferToImage(queue, x, a, 800, AT(10, 3), AT(50, 20, 1), NO_EVENTS));
    print_plane(a);
    print_plane(b);

    printf("%d %d %d\n",
           clEnqueueWriteImage(queue, a, CL_TRUE, AT(90), AT(8, 1, 1), 0, 0, host, NO_EVENTS),
           clEnqueueReadImage(queue, a, CL_TRUE, NULL, AT(8, 1, 1), 0, 0, host, NO_EVENTS),
           clEnqueueFillImage(queue, x, host, AT(0), AT(1, 1, 1), NO_EVENTS));
}

/* Fault N changes image N. */
SCENARIO(image_shapes)
{
    cl_mem whole = ramp_buffer(0), x = ramp_buffer(0);
    const cl_image_desc shapes[] = {
        {CL_MEM_OBJECT_IMAGE1D, .image_width = 16},
        {CL_MEM_OBJECT_IMAGE1D_ARRAY, 16, .image_array_size = 4},
        {CL_MEM_OBJECT_IMAGE2D_ARRAY, 16, 4, .image_array_size = 3},
        {CL_MEM_OBJECT_IMAGE3D, 16, 4, .image_depth = 3},
        {CL_MEM_OBJECT_IMAGE1D_BUFFER, 192, .buffer = whole},
    };
    const size_t origins[][3] = {{3}, {3, 2}, {3, 2, 1}, {3, 2, 2}, {100}};
    cl_kernel kernel = MAKE(clCreateKernel, build(source, getenv("BUILD_OPTIONS")), "gather");
    for (int i = 0; i < 5; i++) {
        bool is_laid = shapes[i].buffer;
        cl_mem image = make_image(is_laid ? 0 : CL_MEM_COPY_HOST_PTR, ints, shapes[i],
                                  is_laid ? NULL : ramp());
        const int pixel[4] = {-7 * (i + 1) - (fault == i + 1)};
        if (is_laid)
            CHECK(clEnqueueWriteBuffer(queue, whole, CL_TRUE, origins[i][0] * sizeof pixel,
                                       sizeof pixel, pixel, NO_EVENTS));
        else
            CHECK(clEnqueueWriteImage(queue, image, CL_TRUE, origins[i], AT(1, 1, 1), 0, 0, pixel,
                                      NO_EVENTS));
        SET(kernel, i, image);
    }
    SET(kernel, 5, x);
    launch(queue, kernel, 192, NULL, NULL);
    print_buffer(x);
}

/* The fault is a pixel that the host stores with no call. */
SCENARIO(image_in_host_memory)
{
    float *pixels = gradient();
    cl_mem from = make_plane(CL_MEM_USE_HOST_PTR, floats, pixels), to = make_plane(0, floats, NULL);
    resample(from, CL_FILTER_NEAREST, to, 1);
    pixels[4] = (float)(3 + fault);
    resample(from, CL_FILTER_NEAREST, to, 1);
    print_plane(to);
}

SCENARIO(image_unset)
{
    cl_mem from = make_plane(0, floats, NULL), to = make_plane(0, floats, NULL);
    if (!fault)
        CHECK(clEnqueueFillImage(queue, from, (float[]){1, 2, 3, 4}, AT(0), AT(WIDTH, HEIGHT, 1),
                                 NO_EVENTS));
    resample(from, CL_FILTER_NEAREST, to, 1);
    print_plane(to);
}
