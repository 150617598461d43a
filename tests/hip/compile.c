/*
 * `compile LIBRARY PREFIX GETTER OPTION...` compiles a program with a header and a name expression,
 * and writes the output that GETTER gives to the file "output". If the library, or the one that
 * COMPILE_FOR names, can load code, it then launches the kernel with an array of arguments and with
 * a packed block.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "device/vendor/hip.h"

#define ELEMENTS 256

static const char source[] = "#include \"twice.h\"\n"
                             "template <class T> __global__ void grow(T *samples, int offset)\n"
                             "{ samples[threadIdx.x] = twice(samples[threadIdx.x]) + offset; }\n";
static const char *header = "template <class T> __device__ T twice(T x) { return FACTOR * x; }\n";
static const char *header_name = "twice.h";

static void *library, *runtime;

static void *find(const char *prefix, const char *name, const char *suffix)
{
    char symbol[64];
    snprintf(symbol, sizeof symbol, "%s%s%s", prefix, name, suffix);
    return dlsym(library, symbol);
}

#define RTC(name, suffix) ((int (*)())find(argv[2], name, suffix))
#define HIP(name) ((name##_fn *)dlsym(runtime, #name))

static int launch(const char *code, const char *symbol)
{
    float host[ELEMENTS] = {1, 2};
    struct {
        void *samples;
        int offset;
    } block = {NULL, 5};
    size_t size = sizeof block;
    void *arguments[] = {&block.samples, &block.offset};
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &block, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     HIP_LAUNCH_PARAM_END};
    hipModule_t module;
    hipFunction_t grow;
    if (HIP(hipModuleLoadData)(&module, code) != hipSuccess)
        return puts("not loaded") < 0;
    bool failed =
        HIP(hipModuleGetFunction)(&grow, module, symbol) ||
        HIP(hipMalloc)(&block.samples, sizeof host) ||
        HIP(hipMemcpy)(block.samples, host, sizeof host, hipMemcpyHostToDevice) ||
        HIP(hipModuleLaunchKernel)(grow, 1, 1, 1, ELEMENTS, 1, 1, 0, NULL, arguments, NULL) ||
        HIP(hipModuleLaunchKernel)(grow, 1, 1, 1, ELEMENTS, 1, 1, 0, NULL, NULL, extra) ||
        HIP(hipMemcpy)(host, block.samples, sizeof host, hipMemcpyDeviceToHost) ||
        HIP(hipModuleUnload)(module);
    printf("%g %g\n", host[0], host[1]);
    return failed;
}

int main(int argc, char **argv)
{
    library = argc > 3 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    runtime = getenv("COMPILE_FOR") ? dlopen(getenv("COMPILE_FOR"), RTLD_NOW) : library;
    void *program;
    const char *symbol;
    size_t size;
    if (!library || !runtime ||
        RTC("CreateProgram", "")(&program, source, "grow.cu", 1, &header, &header_name) ||
        RTC("AddNameExpression", "")(program, "grow<float>"))
        return 2;
    if (RTC("CompileProgram", "")(program, argc - 4, argv + 4))
        return puts("not compiled") < 0;
    if (RTC("GetLoweredName", "")(program, "grow<float>", &symbol) ||
        RTC(argv[3], "Size")(program, &size))
        return 2;
    char *code = malloc(size);
    FILE *file = fopen("output", "wb");
    int failed = RTC(argv[3], "")(program, code) || !fwrite(code, size, 1, file);
    fclose(file);
    puts(symbol);
    failed = failed || (HIP(hipModuleLoadData) && launch(code, symbol));
    free(code);
    return failed || RTC("DestroyProgram", "")(&program);
}
