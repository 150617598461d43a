// A texture over ordinary memory, which is as much of textures.cu as chipStar can run.
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void fetch(float *to, hipTextureObject_t from)
{
    *to = tex1Dfetch<float>(from, 2);
}

int main()
{
    float values[] = {1, 2, 3, 4}, *memory;
    hipTextureObject_t texture;
    hipTextureDesc sampling = {};
    hipResourceDesc line = {hipResourceTypeLinear};
    if (hipMalloc(&memory, sizeof values) ||
        hipMemcpy(memory, values, sizeof values, hipMemcpyHostToDevice))
        return 1;
    line.res.linear = {memory, {32, 0, 0, 0, hipChannelFormatKindFloat}, sizeof values};
    if (hipCreateTextureObject(&texture, &line, &sampling, nullptr))
        return 1;
    fetch<<<1, 1>>>(memory, texture);
    if (hipMemcpy(values, memory, sizeof values, hipMemcpyDeviceToHost))
        return 1;
    printf("%g\n", values[0]);
    return hipDestroyTextureObject(texture);
}
