"""A few kernels through PyOpenCL, for the programs and suites that these tests record."""

import functools

import numpy
import pyopencl
import pyopencl.array

SOURCE = """
kernel void scale(global const float *x, global float *y, float factor)
{
    y[get_global_id(0)] = x[get_global_id(0)] * factor;
}

kernel void root(global const float *x, global float *y)
{
    y[get_global_id(0)] = sqrt(x[get_global_id(0)]);
}

kernel void nudge(global const float *x, global float *y, int place, float amount)
{
    int i = get_global_id(0);
    y[i] = x[i] + (i == place ? amount : 0);
}

/* Unlike a race for an atomic, this gives another result under any load. */
kernel void add_clock(global const float *x, global float *y)
{
    y[get_global_id(0)] = x[get_global_id(0)] + (__builtin_ia32_rdtsc() & 0xffffff);
}
"""


@functools.cache
def queue():
    return pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))


@functools.cache
def kernels():
    program = pyopencl.Program(queue().context, SOURCE).build(["-cl-kernel-arg-info"])
    return {kernel.function_name: kernel for kernel in program.all_kernels()}


def upload(values, dtype="f4"):
    return pyopencl.array.to_device(queue(), numpy.asarray(values, dtype))


def apply(name, x, *scalars, y=None):
    y = pyopencl.array.empty_like(x) if y is None else y
    typed = [numpy.int32(each) if isinstance(each, int) else numpy.float32(each)
             for each in scalars]
    kernels()[name](queue(), (x.size,), None, x.data, y.data, *typed)
    return y
