"""Two sets on two streams, with the named wait between them: waits.py [WORD...]."""

import ctypes
import sys
import threading
from ctypes import byref, c_size_t, c_void_p

WORDS = sys.argv[1:]
SIZE = c_size_t(4096)
runtime = ctypes.CDLL("libamdhip64.so")
earlier, later, event, first, second, spare, other, pinned = (c_void_p() for _ in range(8))
called = threading.Event()
wake = ctypes.CFUNCTYPE(None, c_void_p, ctypes.c_int, c_void_p)(lambda *_: called.set())
pageable = ctypes.create_string_buffer(SIZE.value)
ON_DEVICE, BY_ADDRESS = 3, 4


def call(name, *arguments):
    assert getattr(runtime, name)(*arguments) == 0, name


def on_stream_0(name, *arguments):
    """The host waits for the earlier stream only if it waits for this call."""
    call("hipStreamWaitEvent", None, event, 0)
    call(name, *arguments)


def rows(kind):
    width = c_size_t(64)
    on_stream_0("hipMemcpy2D", spare, width, other, width, width, width, kind)


def free_an_array():
    array = c_void_p()
    call("hipMallocArray", byref(array), (ctypes.c_int * 5)(32), c_size_t(64), c_size_t(1), 0)
    call("hipFreeArray", array)


WAITS = {
    "stream": lambda: call("hipStreamSynchronize", earlier),
    "event": lambda: call("hipEventSynchronize", event),
    "device": lambda: call("hipDeviceSynchronize"),
    "download": lambda: call("hipMemcpyAsync", pageable, spare, SIZE, BY_ADDRESS, earlier),
    "free": lambda: call("hipFree", spare),
    "array_free": free_an_array,
    "callback": lambda: (call("hipStreamAddCallback", earlier, wake, None, 0), called.wait()),
    "stream_event": lambda: call("hipStreamWaitEvent", later, event, 0),
    "set": lambda: on_stream_0("hipMemset", spare, 0, SIZE),
    "inner_set": lambda: on_stream_0("hipMemset", c_void_p(spare.value + 8), 0, c_size_t(8)),
    "pinned_set": lambda: on_stream_0("hipMemset", pinned, 0, SIZE),
    "copy": lambda: on_stream_0("hipMemcpy", spare, other, SIZE, BY_ADDRESS),
    "pinned_copy": lambda: on_stream_0("hipMemcpy", spare, pinned, SIZE, BY_ADDRESS),
    "rows": lambda: rows(ON_DEVICE),
    "undeclared_rows": lambda: rows(BY_ADDRESS),
    "uploads": lambda: [call("hipMemcpyAsync", spare, source, SIZE, BY_ADDRESS, earlier)
                        for source in (pageable, pinned)],
}

for stream in earlier, later:
    call("hipStreamCreateWithFlags", byref(stream), 1)
for memory in first, second, spare, other:
    call("hipMalloc", byref(memory), SIZE)
call("hipHostMalloc", byref(pinned), SIZE, 0)
call("hipEventCreate", byref(event))
call("hipMemsetAsync", first, 1, SIZE, earlier)
call("hipEventRecord", event, earlier)
for word in WORDS:
    WAITS[word]()
call("hipMemsetAsync", second, 2, SIZE, later)
call("hipDeviceSynchronize")
