"""Launches from plain Python, and through a library. Its argument is that library."""

import ctypes
import sys

import device

library = ctypes.CDLL(sys.argv[1])
installed = {}
exec(compile("def call(function, *words):\n    function(*words)\n",
             "/venv/lib/site-packages/package.py", "exec"), installed)
room = (ctypes.c_float * 1)()
device.library.device_share(room, ctypes.c_size_t(4))
values = ctypes.c_void_p(ctypes.addressof(room)), ctypes.c_float(0)
words = b"stamp", 1, (ctypes.c_void_p * 2)(*map(ctypes.addressof, values))

device.library.device_launch(*words)  # direct
installed["call"](device.library.device_launch, *words)  # through a package
for number in range(3):
    exec(compile("\n" * number + "device.library.device_launch(*words)", f"cell{number}", "exec"))
for name in ["cublasSscal_v2", "cublasSaxpy_v2"] * 2 * hasattr(library, "cublasSscal_v2"):
    getattr(library, name)()
if hasattr(library, "cublasGemmEx"):
    library.cublasGemmEx(0, 0, 1, 768, 8192, 64, 0, 0, 14, 0, 0, 2, 0, 0, 0, 0, 0, 68, -1)
if hasattr(library, "roctxMarkA"):
    library.roctxMarkA(b"batch")
device.library.device_launch(*words)
