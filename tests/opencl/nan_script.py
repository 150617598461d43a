"""nan_script.py KERNEL...: each kernel gets a new buffer and the one before; the last is read."""

import sys

import numpy
import pyopencl

SOURCE = """
#define KERNEL(name) kernel void name(global float *y, global const float *x, float zero)
#define I get_global_id(0)
KERNEL(set) { y[I] = I; }
KERNEL(gemv) { y[I] = I + zero * y[I]; }
KERNEL(bias) { y[I] = x[I] + 1; }
KERNEL(divide) { y[I] = x[I] * zero / (I == 7 ? zero : 1); }
KERNEL(clean) { y[I] = isnan(x[I]) ? 0 : x[I]; }
"""
COUNT = 4096

context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
program = pyopencl.Program(context, SOURCE).build(cache_dir=False)
x = None
for name in sys.argv[1:]:
    y = pyopencl.Buffer(context, pyopencl.mem_flags.READ_WRITE, 4 * COUNT)
    getattr(program, name)(queue, (COUNT,), None, y, x, numpy.float32(0)).wait()
    x = y
result = numpy.empty(COUNT, numpy.float32)
pyopencl.enqueue_copy(queue, result, x)
print(numpy.isnan(result).sum())
