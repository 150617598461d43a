/* Queues, events and threads. A later command that overtook a scan would spoil its write set. */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

#include "program.h"

/* Large enough that a scan takes longer than starting the next command. */
static cl_mem large_buffer(void)
{
    const size_t size = 4 << 20;
    cl_mem buffer = MAKE(clCreateBuffer, context, 0, size, NULL);
    CHECK(clEnqueueFillBuffer(queue, buffer, &(int){1}, sizeof(int), 0, size, NO_EVENTS));
    CHECK(clFinish(queue));
    return buffer;
}

static cl_command_queue new_queue(cl_command_queue_properties properties)
{
    cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, properties | CL_QUEUE_PROFILING_ENABLE, 0};
    return MAKE(clCreateCommandQueueWithProperties, context, devices[1] ?: devices[0], list);
}

static cl_int event_number(cl_event event, cl_event_info name)
{
    cl_int value;
    CHECK(clGetEventInfo(event, name, sizeof value, &value, NULL));
    return value;
}

static sem_t called;
static cl_event reported;

static void wake(cl_event event, cl_int status, void *data)
{
    reported = status == CL_COMPLETE && data == &called ? event : NULL;
    sem_post(&called);
}

/* Two queues take turns with one buffer, in each way that a program can order them. */
SCENARIO(handovers)
{
    cl_command_queue queues[] = {queue, new_queue(0)};
    cl_mem x = large_buffer();
    cl_event last = NULL;
    cl_ulong time;
    sem_init(&called, 0, 0);
    for (int i = 0; i < 18; i++) {
        cl_command_queue on = queues[i % 2];
        cl_event done, after = i % 6 == 1 ? last : NULL;
        add(on, x, 1 + (fault == i + 1), after, &done);
        CHECK(clFlush(on));
        if (i % 6 == 1)
            CHECK(clWaitForEvents(1, &done));
        while (i % 6 == 2 && event_number(done, CL_EVENT_COMMAND_EXECUTION_STATUS) != CL_COMPLETE)
            sched_yield();
        while (i % 6 == 3 &&
               clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL))
            sched_yield();
        if (i % 6 == 4) {
            CHECK(clSetEventCallback(done, CL_COMPLETE, wake, &called));
            sem_wait(&called);
            printf("callback %d, type %x\n", reported == done,
                   event_number(done, CL_EVENT_COMMAND_TYPE));
        }
        if (i % 6 == 5)
            CHECK(clFinish(on));
        if (last)
            CHECK(clReleaseEvent(last));
        last = done;
    }
    CHECK(clReleaseEvent(last));
    print_buffer(x);
}

/* Two queues take turns, and each launch is followed by a transfer. Only the last does not wait. */
SCENARIO(transfers_between)
{
    cl_command_queue other = new_queue(0);
    cl_mem x = ramp_buffer(0), y = ramp_buffer(0);
    int first;
    add(queue, x, 1, NULL, NULL);
    CHECK(clEnqueueReadBuffer(queue, x, CL_TRUE, 0, sizeof first, &first, NO_EVENTS));
    add(other, x, 1, NULL, NULL);
    CHECK(clEnqueueWriteBuffer(other, x, CL_TRUE, 0, sizeof first, &first, NO_EVENTS));
    add(queue, y, 1, NULL, NULL);
    void *mapped = MAKE(clEnqueueMapBuffer, queue, y, CL_TRUE, CL_MAP_WRITE, 0, BYTES, NO_EVENTS);
    CHECK(clEnqueueUnmapMemObject(queue, y, mapped, NO_EVENTS));
    add(other, x, 1, NULL, NULL);
    CHECK(clEnqueueWriteBuffer(other, x, CL_FALSE, 0, sizeof first, &first, NO_EVENTS));
    add(queue, y, 1, NULL, NULL);
    CHECK(clFinish(other));
    print_buffer(x);
}

SCENARIO(out_of_order)
{
    cl_command_queue any = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem x[20], sum = large_buffer();
    cl_event done[20], joined;
    for (int i = 0; i < 20; i++) {
        x[i] = ramp_buffer(0);
        add(any, x[i], i + 1, NULL, &done[i]);
    }
    for (int i = 0; i < 20; i++)
        add(any, x[i], 1 + (fault == i + 1), done[i], NULL);
    CHECK(clEnqueueMarkerWithWaitList(any, 0, NULL, &joined));
    blend(any, x[19], sum, joined, NULL);
    CHECK(clEnqueueBarrierWithWaitList(any, NO_EVENTS));
    add(any, x[0], 1, NULL, NULL);
    add(any, sum, 1, NULL, &joined);
    CHECK(clEnqueueBarrierWithWaitList(any, 1, &joined, NULL));
    blend(any, x[7], sum, NULL, NULL);
    CHECK(clEnqueueBarrier(any));
    blend(any, x[0], sum, NULL, NULL);
    CHECK(clEnqueueMarker(any, &joined));
    CHECK(clWaitForEvents(1, &joined));
    print_buffer(sum);
}

static void *read_when_ready(void *buffer)
{
    print_buffer(buffer);
    return NULL;
}

/* The host does all manner of things while commands wait for it. */
SCENARIO(user_events)
{
    cl_command_queue any = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), other = new_queue(0);
    cl_mem x = ramp_buffer(0), y = ramp_buffer(0), z = ramp_buffer(0), brief = ramp_buffer(0);
    cl_event gate = MAKE(clCreateUserEvent, context), behind, beside;
    add(any, x, 1, gate, &behind);
    blend(queue, brief, x, behind, NULL);
    CHECK(clReleaseMemObject(brief));
    for (int i = 0; i < 20; i++) {
        add(any, y, 1 + (fault == 1), NULL, &beside);
        CHECK(clWaitForEvents(1, &beside));
    }
    CHECK(clReleaseMemObject(y));
    CHECK(clReleaseMemObject(ramp_buffer(0)));
    add(other, z, 1, NULL, NULL);
    CHECK(clFinish(other));
    printf("waiting %d\n", event_number(behind, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_RUNNING);

    pthread_t reader;
    pthread_create(&reader, NULL, read_when_ready, x);
    nanosleep(&(struct timespec){0, 200000000}, NULL);
    CHECK(clEnqueueMarkerWithWaitList(queue, NO_EVENTS));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    pthread_join(reader, NULL);
    add(queue, x, 1 + (fault == 2), NULL, NULL);
    print_buffer(x);
}

SCENARIO(many_user_events)
{
    cl_command_queue any = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gates[80], done[80];
    cl_mem x[80];
    for (int i = 0; i < 80; i++) {
        gates[i] = MAKE(clCreateUserEvent, context);
        x[i] = ramp_buffer(0);
        add(any, x[i], i + 1, gates[i], &done[i]);
    }
    for (int i = 80; i-- > 0;) {
        CHECK(clSetUserEventStatus(gates[i], CL_COMPLETE));
        CHECK(clWaitForEvents(1, &done[i]));
    }
    print_buffer(x[40]);
}

/* The program ends with a command that still waits. */
SCENARIO(never_set)
{
    cl_mem x = ramp_buffer(0);
    add(queue, x, 1, NULL, NULL);
    CHECK(clFinish(queue));
    add(queue, x, 1, MAKE(clCreateUserEvent, context), NULL);
    context = NULL;
}

static cl_mem chained;

static void go_on(cl_event event, cl_int status, void *used)
{
    CHECK(status);
    CHECK(clReleaseEvent(event));
    if (used)
        CHECK(clReleaseMemObject(used));
    if (launches == 10) {
        sem_post(&called);
        return;
    }
    cl_mem next = ramp_buffer(0);
    blend(queue, next, chained, NULL, &event);
    CHECK(clFlush(queue));
    CHECK(clSetEventCallback(event, CL_COMPLETE, go_on, next));
}

/* Each launch is made by the callback of the one before. */
SCENARIO(callbacks)
{
    cl_event first;
    sem_init(&called, 0, 0);
    chained = large_buffer();
    add(queue, chained, 1, NULL, &first);
    CHECK(clSetEventCallback(first, CL_COMPLETE, go_on, NULL));
    CHECK(clFlush(queue));
    sem_wait(&called);
    print_buffer(chained);
}

static void *work_alone(void *buffer)
{
    cl_command_queue own = new_queue(0);
    for (int i = 0; i < 50; i++)
        add(own, buffer, 1, NULL, NULL);
    CHECK(clFinish(own));
    CHECK(clReleaseCommandQueue(own));
    return NULL;
}

SCENARIO(threads)
{
    pthread_t workers[8];
    cl_mem x[8];
    for (int i = 0; i < 8; i++)
        x[i] = ramp_buffer(0);
    for (int i = 0; i < 8; i++)
        pthread_create(&workers[i], NULL, work_alone, x[i]);
    for (int i = 0; i < 8; i++) {
        pthread_join(workers[i], NULL);
        print_buffer(x[i]);
    }
}

static void say_ended(cl_context ended, void *data)
{
    (void)ended, (void)data;
    sem_post(&called);
}

/* A context lives on in its queue and buffer, and ends with them. Another follows it. */
SCENARIO(contexts)
{
    sem_init(&called, 0, 0);
    for (int i = 1; i <= 3; i++) {
        cl_mem x = ramp_buffer(0);
        CHECK(clSetContextDestructorCallback(context, say_ended, NULL));
        CHECK(clReleaseContext(context));
        add(queue, x, 1 + (fault == i), NULL, NULL);
        print_buffer(x);
        CHECK(clReleaseProgram(program));
        CHECK(clReleaseCommandQueue(queue));
        CHECK(clReleaseMemObject(x));
        sem_wait(&called);
        open_context();
    }
}
