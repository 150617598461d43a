/*
 * A double of NCCL on the CUDA double, for floats and sums. Ranks pass their data as files. Like
 * the real library, it allocates on a thread of its own, keeps words there that differ in each run,
 * adds a device to a multicast object, and runs a whole group as one kernel.
 *
 * NCCL_DOUBLE_DAMAGE=N flips a bit of the Nth thing that this process gets.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nccl.h"

#define MUST(call) ((call) ? (fprintf(stderr, "%s failed\n", #call), abort()) : (void)0)

enum {
    MAX_RANKS = 8,
    MAX_TASKS = 16,
    EVERYONE = -1,
};

struct communicator {
    char name[256];
    int rank, size, splits;
    bool blocking;
    _Atomic int status;
    CUcontext context;
    CUfunction kernel;
    CUdeviceptr flags;
    int counts[2][2][MAX_RANKS]; /* by whether it is a message, whether it is sent, and peer */
};

struct task {
    ncclComm_t comm;
    float *input, *output;
    size_t count;
    int from, to;          /* a rank, or EVERYONE */
    bool divides, gathers; /* each rank has a piece of the input; of the output */
    bool is_message;
};

struct plan {
    struct task tasks[MAX_TASKS];
    int count;
    CUstream stream;
};

static __thread struct plan planned;
static __thread int depth;

static void name_file(char path[512], ncclComm_t comm, bool is_message, int peer, bool sent)
{
    snprintf(path, 512, "%s-%d-%d-%d-%d", comm->name, is_message, sent ? comm->rank : peer,
             sent ? peer : comm->rank, comm->counts[is_message][sent][peer]++);
}

static void put(ncclComm_t comm, bool is_message, int peer, const void *data, size_t size)
{
    char path[512], partial[520];
    name_file(path, comm, is_message, peer, true);
    snprintf(partial, sizeof partial, "%s.new", path);
    FILE *file = fopen(partial, "w");
    /* A system call cannot read the double's device memory. */
    void *copy = memcpy(malloc(size), data, size);
    MUST(!file || fwrite(copy, 1, size, file) != size || fclose(file) || rename(partial, path));
    free(copy);
}

static void get(ncclComm_t comm, bool is_message, int peer, void *data, size_t size)
{
    char path[512];
    name_file(path, comm, is_message, peer, false);
    FILE *file;
    while (!(file = fopen(path, "r")))
        usleep(500);
    MUST(!fread(data, 1, size, file) || fclose(file) || unlink(path));
}

static bool includes(int choice, int rank)
{
    return choice == EVERYONE || choice == rank;
}

static void give(const struct task *task)
{
    for (int peer = 0; task->input && peer < task->comm->size; peer++)
        if (includes(task->from, task->comm->rank) && includes(task->to, peer))
            put(task->comm, task->is_message, peer,
                task->input + (task->divides ? peer * task->count : 0), task->count * 4);
}

static void take(const struct task *task)
{
    static int taken;
    if (!task->output || !includes(task->to, task->comm->rank))
        return;
    float *piece = calloc(task->count, 4);
    for (int peer = 0; peer < task->comm->size; peer++) {
        if (!includes(task->from, peer))
            continue;
        get(task->comm, task->is_message, peer, piece, task->count * 4);
        float *output = task->output + (task->gathers ? peer * task->count : 0);
        bool adds = peer && task->from == EVERYONE && !task->gathers;
        for (size_t i = 0; i < task->count; i++)
            output[i] = adds ? output[i] + piece[i] : piece[i];
    }
    free(piece);
    if (++taken == strtol(getenv("NCCL_DOUBLE_DAMAGE") ?: "", NULL, 10))
        ((unsigned char *)task->output)[2] ^= 1;
}

static void run_plan(void *work)
{
    const struct plan *plan = work;
    for (int i = 0; i < plan->count; i++)
        give(&plan->tasks[i]);
    for (int i = 0; i < plan->count; i++)
        take(&plan->tasks[i]);
}

/* The plan is never freed, since a graph may run it again. */
static void *launch(void *work)
{
    struct plan *plan = work;
    ncclComm_t comm = plan->tasks[0].comm;
    void (*run)(void *) = run_plan;
    if (!comm->blocking)
        usleep(2000);
    MUST(cuCtxSetCurrent(comm->context));
    MUST(cuLaunchKernel(comm->kernel, 1, 1, 1, 1, 1, 1, 0, plan->stream,
                        (void *[]){&run, &plan, &comm->flags}, NULL));
    comm->status = ncclSuccess;
    return NULL;
}

int ncclGroupStart(void)
{
    depth++;
    return ncclSuccess;
}

int ncclGroupEnd(void)
{
    if (--depth || !planned.count)
        return ncclSuccess;
    struct plan *plan = memcpy(malloc(sizeof *plan), &planned, sizeof *plan);
    ncclComm_t comm = plan->tasks[0].comm;
    pthread_t thread;
    planned.count = 0;
    comm->status = ncclInProgress;
    if (comm->blocking)
        launch(plan);
    else
        MUST(pthread_create(&thread, NULL, launch, plan) || pthread_detach(thread));
    return comm->blocking ? ncclSuccess : ncclInProgress;
}

static int add(struct task task, CUstream stream)
{
    if (task.from >= task.comm->size || task.to >= task.comm->size)
        return ncclInvalidArgument;
    ncclGroupStart();
    planned.tasks[planned.count++] = task;
    planned.stream = stream;
    return ncclGroupEnd();
}

#define TASK(in, out, ...)                                                                         \
    ((void)type,                                                                                   \
     add((struct task){comm, (float *)(in), (float *)(out), count, __VA_ARGS__}, stream))
#define SUMS int reduction __attribute__((unused))

int ncclAllReduce(BUFFERS, SUMS, COMM_AND_STREAM)
{
    return TASK(input, output, EVERYONE, .to = EVERYONE);
}

int ncclReduceScatter(BUFFERS, SUMS, COMM_AND_STREAM)
{
    return TASK(input, output, EVERYONE, EVERYONE, .divides = true);
}

int ncclReduce(BUFFERS, SUMS, int root, COMM_AND_STREAM)
{
    return TASK(input, output, EVERYONE, .to = root);
}

int ncclAllGather(BUFFERS, COMM_AND_STREAM)
{
    return TASK(input, output, EVERYONE, EVERYONE, .gathers = true);
}

int ncclAlltoAll(BUFFERS, COMM_AND_STREAM)
{
    return TASK(input, output, EVERYONE, EVERYONE, .divides = true, .gathers = true);
}

int ncclBroadcast(BUFFERS, int root, COMM_AND_STREAM)
{
    return TASK(input, output, root, .to = EVERYONE);
}

int ncclGather(BUFFERS, int root, COMM_AND_STREAM)
{
    return TASK(input, output, EVERYONE, root, .gathers = true);
}

int ncclScatter(BUFFERS, int root, COMM_AND_STREAM)
{
    return TASK(input, output, root, EVERYONE, .divides = true);
}

int ncclBcast(CUdeviceptr buffer, size_t count, int type, int root, COMM_AND_STREAM)
{
    return ncclBroadcast(buffer, buffer, count, type, root, comm, stream);
}

int ncclSend(CUdeviceptr buffer, size_t count, int type, int peer, COMM_AND_STREAM)
{
    return TASK(buffer, NULL, comm->rank, peer, .is_message = true);
}

int ncclRecv(CUdeviceptr buffer, size_t count, int type, int peer, COMM_AND_STREAM)
{
    return TASK(NULL, buffer, peer, comm->rank, .is_message = true);
}

static void *serve(void *communicator)
{
    ncclComm_t comm = communicator;
    MUST(cuCtxSetCurrent(comm->context));
    MUST(cuMemAlloc(&comm->flags, 4096));
    MUST(cuMemsetD32Async(comm->flags, (unsigned)getpid(), 1024, NULL));
    MUST(cuStreamSynchronize(NULL));
    MUST(cuMulticastAddDevice(1, 0));
    return NULL;
}

static ncclComm_t create(int rank, int size, const ncclConfig_t *config)
{
    ncclComm_t comm = calloc(1, sizeof *comm);
    *comm = (struct communicator){.rank = rank, size, .blocking = !config || config->blocking};
    CUmodule module;
    pthread_t thread;
    MUST(cuCtxGetCurrent(&comm->context));
    MUST(cuModuleLoad(&module, getenv("KERNELS_FATBIN")));
    MUST(cuModuleGetFunction(&comm->kernel, module, "ncclDevKernel_Generic"));
    MUST(pthread_create(&thread, NULL, serve, comm) || pthread_join(thread, NULL));
    return comm;
}

int ncclCommInitRankConfig(ncclComm_t *comm, int size, ncclUniqueId id, int rank,
                           ncclConfig_t *config)
{
    *comm = create(rank, size, config);
    snprintf((*comm)->name, sizeof(*comm)->name, "%s/world", id.internal);
    return (*comm)->blocking ? ncclSuccess : ncclInProgress;
}

int ncclCommInitRank(ncclComm_t *comm, int size, ncclUniqueId id, int rank)
{
    return ncclCommInitRankConfig(comm, size, id, rank, NULL);
}

int ncclCommSplit(ncclComm_t parent, int color, int key, ncclComm_t *comm, ncclConfig_t *config)
{
    int own[2] = {color, key}, other[2], rank = 0, size = 0;
    for (int peer = 0; peer < parent->size; peer++)
        put(parent, false, peer, own, sizeof own);
    for (int peer = 0; peer < parent->size; peer++) {
        get(parent, false, peer, other, sizeof other);
        size += other[0] == color;
        rank += other[0] == color && other[1] < key;
    }
    *comm = create(rank, size, config);
    snprintf((*comm)->name, sizeof(*comm)->name, "%.200s.%d.%d", parent->name, parent->splits++,
             color);
    return ncclSuccess;
}

int ncclCommDestroy(ncclComm_t comm)
{
    MUST(cuMemFree(comm->flags));
    free(comm);
    return ncclSuccess;
}

int ncclCommRegister(ncclComm_t comm, CUdeviceptr buffer, size_t size, void **handle)
{
    MUST(cuMemsetD32Async(comm->flags, (unsigned)(buffer + size), 1, NULL));
    *handle = comm;
    return ncclSuccess;
}

int ncclCommCount(ncclComm_t comm, int *count)
{
    *count = comm->size;
    return ncclSuccess;
}

int ncclCommUserRank(ncclComm_t comm, int *rank)
{
    *rank = comm->rank;
    return ncclSuccess;
}

int ncclCommGetAsyncError(ncclComm_t comm, int *status)
{
    *status = comm->status;
    return ncclSuccess;
}
