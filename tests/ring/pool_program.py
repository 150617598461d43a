"""Scales arrays from a mock PyTorch allocator: pool_program.py CODE LIBRARY LAUNCHES [WORD...].

The last launch but one makes NaNs, and the last hands them on. Those two may be in a "graph",
behind a gate, and work "in_place".
"""

import ctypes
import sys
from ctypes import byref, c_float, c_size_t, c_void_p

code, library, launches, *words = sys.argv[1:]
pool, driver = ctypes.CDLL(library), ctypes.CDLL("libcuda.so.1")
pool.take.restype = c_void_p
context, module, stamp, scale, arena, stream, graph, executable, go = (c_void_p() for _ in range(9))


def launch(kernel, *values):
    assert not driver.cuLaunchKernel(kernel, 1, 1, 1, 8, 1, 1, 0, stream,
                                     (c_void_p * len(values))(*map(ctypes.addressof, values)), None)


def take():
    return c_void_p(pool.take(c_size_t(32)))


assert not any([driver.cuInit(0), driver.cuDevicePrimaryCtxRetain(byref(context), 0),
                driver.cuCtxSetCurrent(context), driver.cuModuleLoad(byref(module), code.encode()),
                driver.cuModuleGetFunction(byref(stamp), module, b"stamp"),
                driver.cuModuleGetFunction(byref(scale), module, b"_Z5scalePfPKff"),
                driver.cuStreamCreate(byref(stream), 0),
                driver.cuMemHostAlloc(byref(go), c_size_t(4), 0),
                driver.cuMemAlloc_v2(byref(arena), c_size_t(1 << 20))])
pool.set_arena(arena)
array = take()
launch(stamp, array, c_float(1))
for factor in [2] * (int(launches) - 3) + [float("nan"), 2]:
    if factor != 2 and "graph" in words:
        assert not driver.cuCtxSynchronize()
        assert not driver.cuStreamBeginCapture_v2(stream, 0)
    array, source = array if "in_place" in words else take(), array
    launch(scale, array, source, c_float(factor))
    if source is not array:
        pool.give_back(source)
if "graph" in words:
    ctypes.memset(go, 0, 4)
    assert not any([driver.cuStreamEndCapture(stream, byref(graph)),
                    driver.cuGraphInstantiateWithFlags(byref(executable), graph, c_size_t(0)),
                    driver.cuStreamWaitValue32_v2(stream, go, 1, 0),
                    driver.cuGraphLaunch(executable, stream)])
    ctypes.memset(go, 1, 4)
assert not driver.cuCtxSynchronize()
