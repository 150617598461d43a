/*
 * `trainer SCHEME [WORD...]` is one rank of a job of four steps, and prints a checksum after each.
 * Ranks meet in the folder $MEETING. FAULT="KIND RANK STEP" plants a fault.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nccl.h"

#define MUST(call) check(#call, call)
#define LAUNCH(name, ...)                                                                          \
    MUST(cuLaunchKernel(kernel(name), COUNT / 256, 1, 1, 256, 1, 1, 0, stream,                     \
                        (void *[]){__VA_ARGS__}, NULL))
#define UPDATE "_Z6updatePfPKf"

enum {
    COUNT = 2048,
    SIZE = COUNT * 4,
    STEPS = 4,
};

static char **words;
static int rank, size, step;
static CUmodule module;
static CUstream stream;
static ncclComm_t world;
static CUdeviceptr batch, hidden, gradients, weights, all, more;

static void check(const char *call, int status)
{
    while (status == ncclInProgress && world)
        ncclCommGetAsyncError(world, &status);
    if (status) {
        fprintf(stderr, "%s gave %d\n", call, status);
        exit(1);
    }
}

static bool given(const char *word)
{
    for (char **each = words; *each; each++)
        if (!strcmp(*each, word))
            return true;
    return false;
}

static bool fault(const char *kind)
{
    char here[64];
    snprintf(here, sizeof here, "%s %d %d", kind, rank, step);
    return !strcmp(getenv("FAULT") ?: "", here);
}

static CUfunction kernel(const char *name)
{
    CUfunction function;
    MUST(cuModuleGetFunction(&function, module, name));
    return function;
}

/* With "pooled", buffers are tensors that lie side by side in a made-up PyTorch's pool. */
static CUdeviceptr allocate(size_t bytes)
{
    static void *framework;
    CUdeviceptr memory;
    if (given("pooled") && !framework) {
        framework = dlopen(getenv("FRAMEWORK"), RTLD_NOW);
        MUST(cuMemAlloc(&memory, 1 << 20));
        ((void (*)(CUdeviceptr))dlsym(framework, "set_arena"))(memory);
    }
    if (framework)
        return ((CUdeviceptr(*)(size_t))dlsym(framework, "take"))(bytes);
    MUST(cuMemAlloc(&memory, bytes));
    return memory;
}

static void upload(CUdeviceptr to, int seed)
{
    float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)((i + seed) % 97 + 1) / 64;
    values[77] = fault("input") ? 5 : fault("nan") ? -1e9f : values[77];
    MUST(cuMemcpyHtoDAsync(to, values, SIZE, stream));
}

static void print_checksum(CUdeviceptr from)
{
    uint32_t values[COUNT], sum = 0;
    MUST(cuMemcpyDtoHAsync(values, from, SIZE, stream));
    MUST(cuStreamSynchronize(stream));
    for (int i = 0; i < COUNT; i++)
        sum = sum * 31 + values[i];
    printf("rank %d, step %d: %08x\n", rank, step, sum);
    fflush(stdout);
}

static void compute(CUdeviceptr to, CUdeviceptr by)
{
    LAUNCH("_Z5layerPfPKfS1_", &hidden, &batch, &by);
    LAUNCH(given("untyped") ? "plain_root" : "_Z4rootPfPKf", &to, &hidden);
}

static void replicated(void)
{
    compute(gradients, weights);
    if (!fault("skip"))
        MUST(ncclAllReduce(gradients, gradients, COUNT - fault("count"), ncclFloat, ncclSum, world,
                           stream));
    LAUNCH(UPDATE, &weights, &gradients);
}

static void graph(void)
{
    static CUgraphExec executable;
    CUgraph captured;
    if (!executable) {
        MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
        replicated();
        MUST(ncclGroupStart());
        MUST(ncclAllGather(weights, all, COUNT, ncclFloat, world, stream));
        if (given("grouped"))
            MUST(ncclAllGather(hidden, more, COUNT, ncclFloat, world, stream));
        MUST(ncclGroupEnd());
        MUST(cuStreamEndCapture(stream, &captured));
        MUST(cuGraphInstantiate(&executable, captured, 0));
    }
    MUST(cuGraphLaunch(executable, stream));
}

static void sharded(void)
{
    MUST(ncclAllGather(weights, all, COUNT, ncclFloat, world, stream));
    for (size_t i = 0; i < (size_t)size; i++)
        compute(more + i * SIZE, all + i * SIZE);
    MUST(ncclReduceScatter(more, gradients, COUNT, ncclFloat, ncclSum, world, stream));
    LAUNCH(UPDATE, &weights, &gradients);
}

/* Only the first rank has a batch, and only the last keeps anything. */
static void pipeline(void)
{
    if (rank)
        MUST(ncclRecv(batch, COUNT, ncclFloat, rank - 1, world, stream));
    compute(gradients, weights);
    if (rank + 1 < size)
        MUST(ncclSend(gradients, COUNT, ncclFloat, rank + 1, world, stream));
    else
        LAUNCH(UPDATE, &weights, &gradients);
}

/* What each form delivers goes into the next. */
static void every_form(void)
{
    static ncclComm_t half;
    void *registered;
    CUdeviceptr own = all + (size_t)rank * SIZE;
    if (!half) {
        MUST(ncclCommSplit(world, rank % 2, -rank, &half, NULL));
        MUST(ncclCommRegister(world, all, SIZE, &registered));
        MUST(ncclBcast(weights, COUNT, ncclFloat, size, world, stream) - ncclInvalidArgument);
    }
    compute(own, weights);
    MUST(ncclAllGather(own, all, COUNT, ncclFloat, world, stream));
    MUST(ncclAlltoAll(all, more, COUNT, ncclFloat, world, stream));
    MUST(ncclReduceScatter(more, more + (size_t)rank * SIZE, COUNT, ncclFloat, ncclSum, world,
                           stream));
    MUST(ncclGather(more + (size_t)rank * SIZE, all, COUNT, ncclFloat, 0, world, stream));
    MUST(ncclScatter(all, hidden, COUNT, ncclFloat, 0, world, stream));
    MUST(ncclAllReduce(hidden, gradients, COUNT, ncclFloat, ncclSum, half, stream));
    MUST(ncclGroupStart());
    MUST(ncclRecv(hidden, COUNT, ncclFloat, (rank + size - 1) % size, world, stream));
    MUST(ncclGroupStart());
    MUST(ncclSend(gradients, COUNT, ncclFloat, (rank + 1) % size, world, stream));
    MUST(ncclGroupEnd());
    MUST(ncclGroupEnd());
    MUST(ncclReduce(hidden, hidden, COUNT, ncclFloat, ncclSum, 1, world, stream));
    MUST(ncclBcast(hidden, COUNT, ncclFloat, 1, world, stream));
    MUST(ncclBroadcast(hidden, gradients, COUNT, ncclFloat, 0, world, stream));
    LAUNCH(UPDATE, &weights, &gradients);
}

static int variable(const char *own, const char *of_mpi, const char *of_slurm)
{
    return (int)strtol(getenv(own) ?: getenv(of_mpi) ?: getenv(of_slurm) ?: "1", NULL, 10);
}

static void join(void)
{
    rank = variable("RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID");
    size = variable("WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_NTASKS");
    CUcontext context;
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&context, 0));
    MUST(cuCtxSetCurrent(context));
    MUST(cuModuleLoad(&module, getenv("KERNELS_FATBIN")));
    MUST(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    ncclUniqueId id = {0};
    snprintf(id.internal, sizeof id.internal, "%s", getenv("MEETING") ?: ".");
    if (given("nonblocking"))
        MUST(ncclCommInitRankConfig(&world, size, id, rank, &(ncclConfig_t){.blocking = false}));
    else
        MUST(ncclCommInitRank(&world, size, id, rank));
}

int main(int count, char **arguments)
{
    words = arguments + (count > 0);
    join();
    CUdeviceptr *buffers[] = {&batch, &hidden, &gradients, &weights, &all, &more};
    for (size_t i = 0; i < 6; i++)
        *buffers[i] = allocate(i < 4 ? SIZE : (size_t)size * SIZE);
    upload(weights, given("sharded") ? rank : 0);
    void (*scheme)(void) = given("sharded")    ? sharded
                           : given("pipeline") ? pipeline
                           : given("graph")    ? graph
                           : given("every")    ? every_form
                                               : replicated;
    for (step = 1; step <= STEPS; step++) {
        if (scheme != pipeline || !rank)
            upload(batch, rank * STEPS + step);
        scheme();
        print_checksum(weights);
    }
    MUST(ncclCommDestroy(world));
    return 0;
}
