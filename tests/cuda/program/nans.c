/* NaNs whose inputs are soon written over. */
#include <math.h>

#include "program.h"

#define TABLE 100

/* Queues the rest behind a gate, if asked, so that none of it runs before all is launched. */
static volatile unsigned *close_gate(CUstream stream)
{
    volatile unsigned *go = new_pinned(sizeof *go);
    CHECK(cuCtxSynchronize());
    if (given("gated"))
        CHECK(cuStreamWaitValue32(stream, (CUdeviceptr)go, 1, 0));
    return go;
}

/* Three launches a step. The first of step 3 makes the NaNs, and the next hands them on. */
SCENARIO(first_nan)
{
    CUdeviceptr a = new_floats(), b = new_floats(), c = new_floats();
    CUstream stream = new_stream();
    volatile unsigned *go = NULL;
    for (int step = 1; step <= 4; step++) {
        if (step == 2)
            go = close_gate(stream);
        if (given("graph"))
            begin_capture(stream);
        scale(stream, b, given("in_place") ? b : a, step == 3 ? NAN : 2);
        scale(stream, c, b, 2);
        stamp(stream, a, (float)step);
        if (given("graph"))
            CHECK(cuGraphLaunch(instantiate(end_capture(stream)), stream));
    }
    *go = 1;
    print_floats(c);
}

/* Launch 10 makes the NaNs, on the second of two streams that nothing orders. */
SCENARIO(nan_beside_a_stream)
{
    CUdeviceptr buffers[2] = {new_floats(), new_floats()};
    CUstream streams[2] = {new_stream(), new_stream()};
    stamp(streams[0], buffers[0], 1);
    stamp(streams[1], buffers[1], 2);
    for (int step = 1; step <= 4; step++)
        for (int i = 0; i < 2; i++)
            scale(streams[i], buffers[i], buffers[i], step == 4 && i ? NAN : 2);
    CHECK(cuCtxSynchronize());
    print_floats(buffers[0]);
}

/* Launch 3 reaches more buffers than one launch of the scan reads, and spoils the last few. */
SCENARIO(nan_in_table)
{
    CUdeviceptr buffers[TABLE], table = new_memory(sizeof buffers);
    CUstream stream = new_stream();
    for (int i = 0; i < TABLE; i++)
        buffers[i] = new_floats();
    CHECK(cuMemcpyHtoD(table, buffers, sizeof buffers));
    LAUNCH(stream, SCATTER, TABLE, THREADS, &table, &(float){1});
    stamp(stream, buffers[0], 1);
    volatile unsigned *go = close_gate(stream);
    LAUNCH(stream, SCATTER, TABLE, THREADS, &table, &(float){NAN});
    stamp(stream, buffers[0], 2);
    *go = 1;
    print_floats(buffers[TABLE - 1]);
}

/* Launches 3 and on each make NaNs, in a buffer of their own. */
SCENARIO(many_nans)
{
    CUdeviceptr buffers[40], from = new_floats();
    CUstream stream = new_stream();
    for (int i = 0; i < 40; i++)
        buffers[i] = new_floats();
    scale(stream, buffers[0], from, 2);
    stamp(stream, buffers[0], 1);
    volatile unsigned *go = close_gate(stream);
    for (int i = 1; i < 40; i++)
        scale(stream, buffers[i], from, NAN);
    stamp(stream, buffers[0], NAN);
    *go = 1;
    print_floats(buffers[0]);
}
