"""Plays a script on the CUDA driver or its double: player.py CODE ALLOCATOR SCRIPT.

A script is Python that calls the functions below. Buffers are addresses, and sizes count floats.
"""

import contextlib
import ctypes
import sys
import threading
import zlib
from ctypes import byref, c_float, c_int, c_size_t, c_uint64, c_void_p

CODE, ALLOCATOR, SCRIPT = sys.argv[1:]
driver = ctypes.CDLL("libcuda.so.1")
allocator = ctypes.CDLL(ALLOCATOR)
allocator.take.restype = c_void_p
allocator.take.argtypes = [c_size_t]


def call(name, *arguments):
    status = getattr(driver, name)(*arguments)
    assert status == 0, f"{name} gave {status}"


def made(name, *arguments):
    result = c_void_p()
    call(name, byref(result), *arguments)
    return result


def allocate(n):
    return made("cuMemAlloc_v2", c_size_t(4 * n)).value


def pinned(n):
    address = made("cuMemHostAlloc", c_size_t(4 * n), 2).value
    ctypes.memset(address, 0, 4 * n)
    return address


def tensor(n, at):
    """From the framework's allocator, `at` floats into its pool."""
    allocator.set_arena(c_void_p(pool + 4 * at))
    return allocator.take(4 * n)


def release(address):
    allocator.give_back(c_void_p(address))


def new_stream():
    return made("cuStreamCreate", 1)


def launch(name, out, source=0, n=1, k=0, on=None):
    values = c_uint64(out), c_uint64(source), c_int(n), c_int(k)
    threads = n + (k if name in ("overrun", "clear_too_much") else 0)
    call("cuLaunchKernel", made("cuModuleGetFunction", module, name.encode()),
         -(-threads // 32), 1, 1, 32, 1, 1, 0, on or main,
         (c_void_p * 4)(*map(ctypes.addressof, values)), None)


def zero(address, n, on=None):
    call("cuMemsetD32Async", c_uint64(address), 0, c_size_t(n), on or main)


def copy(to, source, n, on=None):
    call("cuMemcpyAsync", c_uint64(to), c_uint64(source), c_size_t(4 * n), on or main)


def host_fill(address, n, value):
    (c_float * n).from_address(address)[:] = [value] * n


def wait(stream, other):
    event = made("cuEventCreate", 2)
    call("cuEventRecord", event, other)
    call("cuStreamWaitEvent", stream, event, 0)


def host_function(function, on):
    """Gives an event that is set once it has run."""
    done = threading.Event()
    done.callback = ctypes.CFUNCTYPE(None, c_void_p)(lambda _: function() or done.set())
    call("cuLaunchHostFunc", on, done.callback, None)
    return done


def finish():
    call("cuCtxSynchronize")


def show(address, n):
    finish()
    values = (c_float * n)()
    call("cuMemcpyDtoH_v2", values, c_uint64(address), c_size_t(4 * n))
    print(values[0], zlib.crc32(values), flush=True)


@contextlib.contextmanager
def named_range(name):
    program = ctypes.CDLL(None)
    program.kerntape_range_push(name.encode())
    yield
    program.kerntape_range_pop()


@contextlib.contextmanager
def graph(executions):
    call("cuStreamBeginCapture_v2", main, 0)
    yield
    captured = c_void_p()
    call("cuStreamEndCapture", main, byref(captured))
    executable = made("cuGraphInstantiateWithFlags", captured, c_uint64(0))
    for _ in range(executions):
        call("cuGraphLaunch", executable, main)


call("cuInit", 0)
call("cuCtxSetCurrent", made("cuDevicePrimaryCtxRetain", 0))
module = made("cuModuleLoad", CODE.encode())
main = new_stream()
pool = allocate(1 << 18)
with open(SCRIPT) as file:
    exec(compile(file.read(), SCRIPT, "exec"))
finish()
