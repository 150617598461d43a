// A program with textures and surfaces, written for the runtime API. hipcc builds it for HIP.
#include <cstdio>
#include <cstring>
#include <vector>

#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#define TEXTURES_OF_HIP
#define GPU(name) hip##name
#else
#define GPU(name) cuda##name
#endif

#include "../cuda/program/texture_kernels.h"

#define CHECK(call) check(call, #call)

constexpr int COUNT = PLANE_WIDTH * PLANE_HEIGHT, THREADS = 256, BLOCKS = COUNT / THREADS;
constexpr size_t ROW = PLANE_WIDTH * sizeof(float);

static const char *planted = "";

static void check(GPU(Error_t) status, const char *call)
{
    if (status == GPU(Success))
        return;
    printf("%s: error %d\n", call, status);
    exit(1);
}

static float plant(const char *word)
{
    return strcmp(planted, word) == 0;
}

static std::vector<float> pattern(float start)
{
    std::vector<float> values(COUNT);
    for (int i = 0; i < COUNT; i++)
        values[i] = start + float(i * 7 % 89);
    return values;
}

static GPU(ChannelFormatDesc) floats()
{
    return {32, 0, 0, 0, GPU(ChannelFormatKindFloat)};
}

static GPU(ResourceDesc) of_array(GPU(Array_t) array)
{
    GPU(ResourceDesc) resource = {};
    resource.resType = GPU(ResourceTypeArray);
    resource.res.array.array = array;
    return resource;
}

static GPU(Array_t) new_plane(float start)
{
    GPU(Array_t) array;
    GPU(ChannelFormatDesc) format = floats();
    CHECK(GPU(MallocArray)(&array, &format, PLANE_WIDTH, PLANE_HEIGHT, GPU(ArraySurfaceLoadStore)));
    CHECK(GPU(Memcpy2DToArray)(array, 0, 0, pattern(start).data(), ROW, ROW, PLANE_HEIGHT,
                               GPU(MemcpyHostToDevice)));
    return array;
}

static GPU(Array_t) new_box(float start)
{
    GPU(ChannelFormatDesc) format = floats();
    std::vector<float> values = pattern(start);
    GPU(Memcpy3DParms) copy = {};
    copy.srcPtr = {values.data(), BOX_SIDE * sizeof(float), BOX_SIDE, BOX_SIDE};
    copy.extent = {BOX_SIDE, BOX_SIDE, BOX_SIDE};
    copy.kind = GPU(MemcpyHostToDevice);
    CHECK(GPU(Malloc3DArray)(&copy.dstArray, &format, copy.extent, 0));
    CHECK(GPU(Memcpy3D)(&copy));
    return copy.dstArray;
}

static texture_t new_texture(GPU(ResourceDesc) resource, bool interpolates = false)
{
    GPU(TextureDesc) sampling = {};
    for (auto &mode : sampling.addressMode)
        mode = GPU(AddressModeClamp);
    sampling.filterMode = interpolates ? GPU(FilterModeLinear) : GPU(FilterModePoint);
    texture_t texture;
    CHECK(GPU(CreateTextureObject)(&texture, &resource, &sampling, nullptr));
    return texture;
}

static surface_t new_surface(GPU(Array_t) array)
{
    GPU(ResourceDesc) resource = of_array(array);
    surface_t surface;
    CHECK(GPU(CreateSurfaceObject)(&surface, &resource));
    return surface;
}

// Textures over the plane's values as one line and as rows, and over a box.
static sources new_sources(GPU(Array_t) plane)
{
    float *copy, *to;
    CHECK(GPU(Malloc)(&copy, COUNT * sizeof *copy));
    CHECK(GPU(Malloc)(&to, COUNT * sizeof *to));
    CHECK(GPU(Memcpy2DFromArray)(copy, ROW, plane, 0, 0, ROW, PLANE_HEIGHT,
                                 GPU(MemcpyDeviceToDevice)));
    GPU(ResourceDesc) line = {}, rows = {};
    line.resType = GPU(ResourceTypeLinear);
    line.res.linear = {copy, floats(), COUNT * sizeof *copy};
    rows.resType = GPU(ResourceTypePitch2D);
    rows.res.pitch2D = {copy, floats(), 100, PLANE_HEIGHT, ROW};
    return {to, new_texture(line), new_texture(rows),
            new_texture(of_array(new_box(4 + plant("box"))))};
}

static void print(const std::vector<float> &values)
{
    double sum = 0;
    for (float value : values)
        sum = sum / 2 + value;
    printf("%.17g\n", sum);
}

int main(int count, char **words)
{
    planted = count > 1 ? words[1] : "";
    GPU(Array_t) planes[] = {new_plane(1), new_plane(2), new_plane(3)};
    CHECK(GPU(Memcpy2DToArray)(planes[0], 12, 50, pattern(plant("patch")).data(), 80, 40, 9,
                               GPU(MemcpyHostToDevice)));
    texture_t first = new_texture(of_array(planes[0]));
    texture_t second = new_texture(of_array(planes[1]), !plant("filter"));
    surface_t middle = new_surface(planes[1]), last = new_surface(planes[2]);
    soften<<<BLOCKS, THREADS>>>(middle, first, 1);
    soften<<<BLOCKS, THREADS>>>(last, second, 1 + plant("gain"));
    sources from = new_sources(planes[2]);
    gather<<<BLOCKS, THREADS>>>(from, 2);

    std::vector<float> values(COUNT);
    CHECK(GPU(Memcpy)(values.data(), from.to, COUNT * sizeof(float), GPU(MemcpyDeviceToHost)));
    print(values);
    CHECK(GPU(Memcpy2DFromArray)(values.data(), ROW, planes[1], 0, 0, ROW, PLANE_HEIGHT,
                                 GPU(MemcpyDeviceToHost)));
    print(values);
    CHECK(GPU(DestroyTextureObject)(first));
    CHECK(GPU(DestroySurfaceObject)(last));
    CHECK(GPU(FreeArray)(planes[0]));
}
