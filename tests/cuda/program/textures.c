/* Arrays, textures and surfaces. */
#include "program.h"
#include "texture_kernels.h"

#define SOFTEN "_Z6softenyyf"
#define GATHER "_Z6gather7sourcesm"
#define LOOK_UP "_Z7look_upPfPKy"

static float *pattern(float start)
{
    static float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = start + (float)(i * 7 % 89);
    return values;
}

static CUarray new_array(size_t width, size_t height, size_t depth, const float *values)
{
    CUarray array;
    CHECK(
        cuArray3DCreate(&array, &(CUDA_ARRAY3D_DESCRIPTOR){width, height, depth, CU_AD_FORMAT_FLOAT,
                                                           1, CUDA_ARRAY3D_SURFACE_LDST}));
    if (values)
        CHECK(cuMemcpy3D(&(CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_HOST,
                                          .srcHost = values,
                                          .srcPitch = width * sizeof *values,
                                          .srcHeight = height,
                                          .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                                          .dstArray = array,
                                          .WidthInBytes = width * sizeof *values,
                                          height,
                                          depth ?: 1}));
    return array;
}

static CUarray new_plane(const float *values)
{
    return new_array(PLANE_WIDTH, PLANE_HEIGHT, 0, values);
}

static CUDA_RESOURCE_DESC of_array(CUarray array)
{
    return (CUDA_RESOURCE_DESC){CU_RESOURCE_TYPE_ARRAY, .res.array = {array}};
}

static CUtexObject new_texture(CUDA_RESOURCE_DESC resource, CUfilter_mode filter)
{
    CUtexObject texture;
    const CUaddress_mode clamp = CU_TR_ADDRESS_MODE_CLAMP;
    CHECK(cuTexObjectCreate(&texture, &resource,
                            &(CUDA_TEXTURE_DESC){{clamp, clamp, clamp}, .filterMode = filter},
                            NULL));
    return texture;
}

static CUsurfObject new_surface(CUarray array)
{
    CUsurfObject surface;
    CUDA_RESOURCE_DESC resource = of_array(array);
    CHECK(cuSurfObjectCreate(&surface, &resource));
    return surface;
}

static void soften(CUstream stream, CUsurfObject to, CUtexObject from, float gain)
{
    LAUNCH(stream, SOFTEN, BLOCKS, THREADS, &to, &from, &gain);
}

static void print_plane(CUarray plane)
{
    CUdeviceptr floats = new_memory(SIZE);
    CHECK(cuCtxSynchronize());
    CHECK(cuMemcpy3D(&(CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_ARRAY,
                                      .srcArray = plane,
                                      .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                      .dstDevice = floats,
                                      .dstPitch = SIZE / PLANE_HEIGHT,
                                      .dstHeight = PLANE_HEIGHT,
                                      .WidthInBytes = SIZE / PLANE_HEIGHT,
                                      PLANE_HEIGHT,
                                      1}));
    print_floats(floats);
}

SCENARIO(textures)
{
    float *pixels = pattern(1);
    pixels[5000] += (float)given("input");
    CUarray planes[] = {new_plane(pixels), new_plane(pattern(2)), new_plane(pattern(3))};
    if (given("later_handles"))
        new_surface(new_plane(NULL));
    CUtexObject first = new_texture(of_array(planes[0]), CU_TR_FILTER_MODE_POINT);
    CUtexObject second = new_texture(
        of_array(planes[1]), given("filter") ? CU_TR_FILTER_MODE_POINT : CU_TR_FILTER_MODE_LINEAR);
    CUsurfObject middle = new_surface(planes[1]), last = new_surface(planes[2]);
    CUstream stream = new_stream();
    CHECK(cuCtxSynchronize());
    if (given("graph"))
        begin_capture(stream);
    soften(stream, middle, first, given("nan") ? __builtin_nanf("") : 1);
    soften(stream, last, second, 1);
    soften(stream, middle, first, factor_unless("planted"));
    if (given("graph"))
        CHECK(cuGraphLaunch(instantiate(end_capture(stream)), stream));
    print_plane(planes[2]);
    CHECK(cuTexObjectDestroy(first));
    CHECK(cuArrayDestroy(planes[0]));
    print_plane(planes[1]);
}

SCENARIO(textures_of_each_kind)
{
    CUdeviceptr line = new_floats(), rows = new_floats();
    stamp(NULL, rows, factor_unless("rows"));
    float *voxels = pattern(1);
    voxels[3000] += (float)given("box");
    struct sources from = {
        (float *)new_memory(SIZE),
        new_texture((CUDA_RESOURCE_DESC){CU_RESOURCE_TYPE_LINEAR,
                                         .res.linear = {line, CU_AD_FORMAT_FLOAT, 1, SIZE}},
                    CU_TR_FILTER_MODE_POINT),
        new_texture(
            (CUDA_RESOURCE_DESC){CU_RESOURCE_TYPE_PITCH2D,
                                 .res.pitch2D = {rows + 1024, CU_AD_FORMAT_FLOAT, 1, 100, 60, 512}},
            CU_TR_FILTER_MODE_POINT),
        new_texture(of_array(new_array(BOX_SIDE, BOX_SIDE, BOX_SIDE, voxels)),
                    CU_TR_FILTER_MODE_POINT)};
    size_t step = (size_t)factor_unless("step");
    LAUNCH(NULL, GATHER, BLOCKS, THREADS, &from, &step);
    print_floats((CUdeviceptr)from.to);
}

SCENARIO(stored_textures)
{
    CUarray planes[] = {new_plane(pattern(1)), new_plane(pattern(2))};
    CUtexObject handles[] = {new_texture(of_array(planes[0]), CU_TR_FILTER_MODE_POINT),
                             new_texture(of_array(planes[1]), CU_TR_FILTER_MODE_POINT)};
    soften(NULL, new_surface(planes[1]), handles[0], factor_unless("planted"));
    CUdeviceptr to = new_memory(SIZE), table;
    if (given("pinned")) {
        table = (CUdeviceptr)memcpy(new_pinned(sizeof handles), handles, sizeof handles);
    } else {
        table = new_memory(sizeof handles);
        CHECK(cuMemcpyHtoD(table, handles, sizeof handles));
    }
    LAUNCH(NULL, LOOK_UP, BLOCKS, THREADS, &to, &table);
    print_floats(to);
}

SCENARIO(array_copies)
{
    CUdeviceptr floats = new_floats();
    CUarray line, plane = new_plane(pattern(1)),
                  box = new_array(BOX_SIDE, BOX_SIDE, BOX_SIDE, pattern(2));
    CHECK(cuArrayCreate(&line, &(CUDA_ARRAY_DESCRIPTOR){COUNT / 2, 0, CU_AD_FORMAT_FLOAT, 1}));
    CHECK(cuMemcpyDtoA(line, 0, floats, SIZE / 2));
    CHECK(cuMemcpyHtoA(line, 400, pattern(factor_unless("line")), 200));
    CHECK(cuMemcpyAtoD(floats + SIZE / 2, line, 40, SIZE / 4));
    CHECK(cuMemcpy2D(&(CUDA_MEMCPY2D){.srcMemoryType = CU_MEMORYTYPE_HOST,
                                      .srcHost = pattern(factor_unless("rows")),
                                      .srcPitch = 80,
                                      .dstXInBytes = 12,
                                      .dstY = 50,
                                      .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                                      .dstArray = plane,
                                      .WidthInBytes = 40,
                                      .Height = 9}));
    CHECK(cuMemcpy3DAsync(&(CUDA_MEMCPY3D){.srcXInBytes = 8,
                                           .srcY = 1,
                                           .srcZ = 5,
                                           .srcMemoryType = CU_MEMORYTYPE_ARRAY,
                                           .srcArray = box,
                                           .dstXInBytes = 100,
                                           .dstY = 30,
                                           .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                                           .dstArray = plane,
                                           .WidthInBytes = 32,
                                           10,
                                           1},
                          NULL));
    scale(NULL, floats, floats, 2);
    float end;
    CHECK(cuMemcpyAtoH(&end, line, SIZE / 2 - sizeof end, sizeof end));
    printf("%g %d\n", end, cuMemcpyDtoA(line, 4, floats, SIZE / 2) != CUDA_SUCCESS);
    print_floats(floats);
    print_plane(plane);
}

SCENARIO(texture_with_a_view)
{
    CUDA_RESOURCE_DESC resource = of_array(new_plane(pattern(1)));
    CUDA_RESOURCE_VIEW_DESC view = {CU_RES_VIEW_FORMAT_FLOAT_1X32, PLANE_WIDTH,
                                    .height = PLANE_HEIGHT};
    CUtexObject texture;
    CHECK(cuTexObjectCreate(&texture, &resource, &(CUDA_TEXTURE_DESC){0}, &view));
    CUarray to = new_plane(pattern(2));
    soften(NULL, new_surface(to), texture, 1);
    print_plane(to);
}
