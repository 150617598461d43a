/* Work that runs side by side: streams, threads, contexts and devices. */
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "program.h"

#define WORKERS 8

extern __typeof__(cuLaunchKernel) cuLaunchKernel_ptsz;

/* Each stream writes its half of one allocation. When "held", both are in flight at once. */
SCENARIO(halves)
{
    CUdeviceptr block = new_memory(2 * SIZE), result = new_floats();
    CUstream first = new_stream(), second = new_stream();
    volatile unsigned *go = new_pinned(sizeof *go);
    stamp(first, result, 0);
    CHECK(cuCtxSynchronize());
    for (int i = 0; i < 2 && given("held"); i++)
        CHECK(cuStreamWaitValue32(i ? second : first, (CUdeviceptr)go, 1, 0));
    stamp(first, block, 1);
    if (given("ordered"))
        order_streams(first, second);
    stamp(second, block + SIZE, factor_unless("planted"));
    *go = 1;
    order_streams(second, first);
    scale(first, result, block + SIZE / 2, 2);
    print_floats(result);
}

/* Neither kernel ends before the other has begun. */
SCENARIO(rendezvous)
{
    CUdeviceptr flags = new_memory(8), other = flags + 4, met[] = {new_floats(), new_floats()};
    CUstream first = new_stream(), second = new_stream();
    CHECK(cuMemsetD32Async(flags, 0, 2, first) ?: cuCtxSynchronize());
    LAUNCH(first, MEET, 1, 1, &flags, &other, &met[0]);
    if (given("allocating"))
        new_memory(SIZE);
    LAUNCH(second, MEET, 1, 1, &other, &flags, &met[1]);
    print_floats(met[0]);
    print_floats(met[1]);
}

/* A kernel waits for the host, which first queues more work behind it. */
SCENARIO(handshake)
{
    CUdeviceptr met = new_floats();
    volatile unsigned *started = new_pinned(8), *go = started + 1;
    scale(NULL, met, met, 2);
    LAUNCH(NULL, MEET, 1, 1, &started, &go, &met);
    for (int i = 0; i < 3; i++)
        scale(NULL, met, met, 2);
    while (!*started)
        sched_yield();
    *go = 1;
    print_floats(met);
}

struct worker {
    pthread_t thread;
    CUdeviceptr floats;
    CUstream stream;
    int number;
};

/* A sweep reads the memory of a worker that has stalled, and may take its next write. */
#define MOST_LAUNCHES_AHEAD 16
static pthread_barrier_t in_step;

static void *work(void *argument)
{
    struct worker *worker = argument;
    CHECK(cuCtxSetCurrent(context));
    CUfunction function = kernel(STAMP);
    for (long i = given_number(); i > 0; i--) {
        float value = i == 10 && worker->number == 5 ? factor_unless("planted") / 8 : (float)i;
        CHECK(cuLaunchKernel_ptsz(function, 1, 1, 1, 32 + (unsigned)worker->number, 1, 1, 0,
                                  worker->stream, (void *[]){&worker->floats, &value}, NULL));
        if (i % MOST_LAUNCHES_AHEAD == 1)
            pthread_barrier_wait(&in_step);
    }
    CHECK(cuStreamSynchronize(worker->stream ?: CU_STREAM_PER_THREAD));
    return NULL;
}

/* Each worker makes that many launches: on stream 0 of its own, or on a created stream. */
SCENARIO(workers)
{
    struct worker workers[WORKERS];
    CUstream shared = new_stream();
    for (int i = 0; i < WORKERS; i++) {
        CUstream stream = given("shared") ? shared : i % 2 ? NULL : new_stream();
        workers[i] = (struct worker){.floats = new_memory(256), .stream = stream, .number = i};
    }
    pthread_barrier_init(&in_step, NULL, WORKERS);
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    for (int i = 0; i < WORKERS; i++) {
        float last;
        pthread_join(workers[i].thread, NULL);
        CHECK(cuMemcpyDtoH(&last, workers[i].floats, sizeof last));
        printf("%g\n", last);
    }
}

/* A context comes and goes twice, on the last device, and trades data with the first context. */
SCENARIO(contexts)
{
    int devices;
    CHECK(cuDeviceGetCount(&devices));
    CUdeviceptr home = new_floats();
    for (int round = 0; round < 2; round++) {
        CUcontext guest;
        CHECK(cuCtxCreate(&guest, NULL, 0, devices - 1));
        CHECK(cuModuleLoadData(&module, code));
        CUdeviceptr away = new_memory(SIZE);
        CHECK(cuMemcpy(away, home, SIZE));
        scale(NULL, away, away, round ? factor_unless("planted") : 2);
        CHECK(cuMemcpy(home, away, SIZE) ?: cuCtxSynchronize());
        CHECK(cuCtxDestroy(guest));
        module = NULL;
        scale(NULL, home, home, 2);
        print_floats(home);
    }
}

/* Work is still queued when the primary context is reset, and its handles then come round again. */
SCENARIO(reset)
{
    stamp(new_stream(), new_floats(), 1);
    CHECK(cuDevicePrimaryCtxReset(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0) ?: cuCtxSetCurrent(context));
    CHECK(cuModuleLoadData(&module, code));
    CUdeviceptr floats = new_floats();
    scale(new_stream(), floats, floats, factor_unless("planted"));
    print_floats(floats);
}

static void linger(void *unused)
{
    (void)unused;
    usleep(100000);
}

/* The host gets three seconds ahead of a stream that keeps moving. */
SCENARIO(backlog)
{
    CUdeviceptr floats = new_floats();
    CUstream stream = new_stream();
    for (int i = 0; i < 30; i++) {
        CHECK(cuLaunchHostFunc(stream, linger, NULL));
        stamp(stream, floats, (float)i);
    }
    CHECK(cuStreamSynchronize(stream));
    print_floats(floats);
}
