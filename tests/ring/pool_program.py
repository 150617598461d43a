"""Scales arrays from a mock of PyTorch's allocator: pool_program.py CODE LIBRARY LAUNCHES.

The last launch but one makes NaNs, and the last hands them on.
"""

import ctypes
import sys
from ctypes import byref, c_float, c_size_t, c_void_p

code, library, launches = sys.argv[1:]
pool, driver = ctypes.CDLL(library), ctypes.CDLL("libcuda.so.1")
pool.take.restype = c_void_p
context, module, stamp, scale, arena = (c_void_p() for _ in range(5))


def launch(kernel, *values):
    assert not driver.cuLaunchKernel(kernel, 1, 1, 1, 8, 1, 1, 0, None,
                                     (c_void_p * len(values))(*map(ctypes.addressof, values)), None)


def take():
    return c_void_p(pool.take(c_size_t(32)))


assert not any([driver.cuInit(0), driver.cuDevicePrimaryCtxRetain(byref(context), 0),
                driver.cuCtxSetCurrent(context), driver.cuModuleLoad(byref(module), code.encode()),
                driver.cuModuleGetFunction(byref(stamp), module, b"stamp"),
                driver.cuModuleGetFunction(byref(scale), module, b"_Z5scalePfPKff"),
                driver.cuMemAlloc_v2(byref(arena), c_size_t(1 << 20))])
pool.set_arena(arena)
array = take()
launch(stamp, array, c_float(1))
for factor in [2] * (int(launches) - 3) + [float("nan"), 2]:
    array, source = take(), array
    launch(scale, array, source, c_float(factor))
    pool.give_back(source)
assert not driver.cuCtxSynchronize()
