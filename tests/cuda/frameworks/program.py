"""Fills arrays from a made-up framework's allocator: program.py CODE LIBRARY [WORD...]."""

import ctypes
import sys
import types
from ctypes import byref, c_float, c_size_t, c_uint64, c_void_p, py_object

CODE, LIBRARY, *WORDS = sys.argv[1:]
framework = ctypes.CDLL(LIBRARY)
framework.take.restype = c_void_p
framework.take.argtypes = [c_size_t]


class Plain:
    take = framework.take

    @staticmethod
    def give_back(address):
        framework.give_back(c_void_p(address))


class CupyPool:
    """Calls hooks as CuPy's pool does. With "hooked", the program has one of its own."""

    def __init__(self):
        own = types.SimpleNamespace(malloc_postprocess=lambda size, **_: print("hook", size),
                                    free_preprocess=lambda **_: print("hook"))
        hooks = {"own": own} if "hooked" in WORDS else {}
        self.has = self.export("_has_memory_hooks", b"int", ctypes.c_int, lambda _: len(hooks))
        self.get = self.export("get_memory_hooks", b"PyObject *", py_object, lambda _: hooks)

    kept = []

    def export(self, name, c_result, result, function):
        prototype = ctypes.PYFUNCTYPE(result, ctypes.c_int)
        pointer = prototype(function)
        parameters = b"(void)" if "unknown" in WORDS else b"(int __pyx_skip_dispatch)"
        signature = c_result + (b"" if c_result.endswith(b"*") else b" ") + parameters
        self.kept += pointer, signature
        ctypes.pythonapi.PyCapsule_New.restype = py_object
        module = sys.modules.setdefault("cupy.cuda.memory_hook", types.ModuleType("memory_hook"))
        vars(module).setdefault("__pyx_capi__", {})[name] = ctypes.pythonapi.PyCapsule_New(
            pointer, signature, None)
        imported = c_void_p.in_dll(framework, name.lstrip("_"))
        imported.value = ctypes.cast(pointer, c_void_p).value
        return lambda: prototype(imported.value)(0)

    def hooks(self):
        return self.get().values() if self.has() else ()

    def take(self, size):
        address = framework.take(size)
        for hook in self.hooks():
            hook.malloc_postprocess(device_id=0, size=size, mem_size=4096, mem_ptr=address or 0)
        return address

    def give_back(self, address):
        for hook in self.hooks():
            hook.free_preprocess(device_id=0, mem_size=4096, mem_ptr=address)


def main():
    pool = CupyPool() if "cupy" in LIBRARY else Plain
    driver = (ctypes.CDLL if "unlocked" in WORDS else ctypes.PyDLL)("libcuda.so.1")
    context, module, stamp, stream, arena, graph, executable = (c_void_p() for _ in range(7))

    def call(name, *arguments):
        assert getattr(driver, name)(*arguments) == 0, name

    def fill(address, size):
        values = c_uint64(address), c_float(size)
        call("cuLaunchKernel", stamp, 1, 1, 1, size // 4, 1, 1, 0, stream,
             (c_void_p * 2)(*map(ctypes.addressof, values)), None)

    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoad", byref(module), CODE.encode())
    call("cuModuleGetFunction", byref(stamp), module, b"stamp")
    call("cuStreamCreate", byref(stream), 1)
    call("cuMemAlloc_v2", byref(arena), c_size_t(1 << 20))
    framework.set_arena(arena)
    if "captured" in WORDS:
        call("cuStreamBeginCapture_v2", stream, 0)
    for size in 1000, 60:
        address = pool.take(size)
        fill(address, size)
        pool.give_back(address)
    if "captured" in WORDS:
        call("cuStreamEndCapture", stream, byref(graph))
        call("cuGraphInstantiateWithFlags", byref(executable), graph, c_uint64(0))
        call("cuGraphLaunch", executable, stream)
    if "failing" in WORDS:
        fill(pool.take(1), 4)
    call("cuCtxSynchronize")


main()
