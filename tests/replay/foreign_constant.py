"""Launches a kernel on a variable of another module, as XLA does with its constants."""

import sys
from ctypes import CDLL, addressof, byref, c_float, c_size_t, c_uint64, c_void_p

driver = CDLL("libcuda.so.1")


def call(name, *arguments):
    assert getattr(driver, name)(*arguments) == 0, name


context, code, constants, kernel = (c_void_p() for _ in range(4))
result, constant, gain = c_uint64(), c_uint64(), c_float(3)
call("cuInit", 0)
call("cuDevicePrimaryCtxRetain", byref(context), 0)
call("cuCtxSetCurrent", context)
for module in code, constants:
    call("cuModuleLoad", byref(module), sys.argv[1].encode())
call("cuModuleGetGlobal_v2", byref(constant), byref(c_size_t()), constants, b"offset")
call("cuModuleGetFunction", byref(kernel), code, b"advance")
call("cuMemAlloc_v2", byref(result), c_size_t(4))
values = (c_void_p * 3)(*map(addressof, (result, constant, gain)))
call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, None, values, None)
call("cuCtxSynchronize")
