/* The ways in which one stream's work comes after another's. */
#include <semaphore.h>

#include "program.h"

static sem_t called;

static void wake(void *semaphore)
{
    sem_post(semaphore);
}

static void wake_with_status(CUstream stream, CUresult status, void *semaphore)
{
    printf("callback %d %d\n", stream != NULL, status);
    sem_post(semaphore);
}

static CUevent record_event(CUstream stream)
{
    CUevent event;
    CHECK(cuEventCreate(&event, 0) ?: cuEventRecord(event, stream));
    return event;
}

static void wait_on_host(CUstream stream, CUdeviceptr spare)
{
    CUevent event = record_event(stream);
    float number;
    if (given("stream"))
        CHECK(cuStreamSynchronize(stream));
    while (given("stream_query") && cuStreamQuery(stream))
        continue;
    if (given("event"))
        CHECK(cuEventSynchronize(event));
    while (given("event_query") && cuEventQuery(event))
        continue;
    while (given("elapsed") && cuEventElapsedTime(&number, event, event))
        continue;
    if (given("context"))
        CHECK(cuCtxSynchronize());
    if (given("download"))
        CHECK(cuMemcpyDtoHAsync(&number, spare, sizeof number, stream));
    if (given("legacy_download"))
        CHECK(cuMemcpyDtoH(&number, spare, sizeof number));
    if (given("free"))
        CHECK(cuMemFree(spare));
    if (given("host_function"))
        CHECK(cuLaunchHostFunc(stream, wake, &called));
    if (given("callback"))
        CHECK(cuStreamAddCallback(stream, wake_with_status, &called, 0));
    if (given("host_function") || given("callback"))
        sem_wait(&called);
}

static void wait_on_device(CUstream earlier, CUstream later, CUdeviceptr flag)
{
    CUevent event = record_event(later);
    if (given("stream_event"))
        order_streams(earlier, later);
    if (given("value"))
        CHECK(cuStreamWriteValue32(earlier, flag, 1, 0) ?: cuStreamWaitValue32(later, flag, 1, 0));
    if (given("context_event"))
        CHECK(cuCtxRecordEvent(context, event) ?: cuStreamWaitEvent(later, event, 0));
    if (given("context_wait"))
        CHECK(cuCtxWaitEvent(context, record_event(earlier)));
}

/* Launches 2 and 3 are on two streams, with the named wait between them. 2 may be "gated". */
SCENARIO(handover)
{
    CUdeviceptr floats = new_floats(), other = new_floats(), spare = new_floats();
    volatile unsigned *go = new_pinned(2 * sizeof *go);
    CUstream earlier, later = new_stream();
    CHECK(cuStreamCreate(&earlier, CU_STREAM_DEFAULT));
    stamp(later, other, 0); /* loading a kernel would wait for the gate */
    CHECK(cuCtxSynchronize());
    sem_init(&called, 0, 0);
    if (given("gated"))
        CHECK(cuStreamWaitValue32(earlier, (CUdeviceptr)go, 1, 0));
    stamp(earlier, floats, 1);
    *go = 1;
    wait_on_host(earlier, spare);
    wait_on_device(earlier, later, (CUdeviceptr)(go + 1));
    stamp(given("gated") ? earlier : later, other, 2);
    print_floats(floats);
}

/* The runtime reads pageable memory during the call, and pinned memory at any time after it. */
SCENARIO(uploads)
{
    static float pageable[COUNT];
    CUdeviceptr floats = new_memory(SIZE);
    void *pinned = new_pinned(SIZE);
    CUstream stream = new_stream();
    CHECK(cuMemcpyHtoD(floats, pinned, SIZE));
    CHECK(cuMemcpyHtoDAsync(floats, pageable, SIZE, stream));
    CHECK(cuMemcpyHtoDAsync(floats, pinned, SIZE, stream));
    print_floats(floats);
}
