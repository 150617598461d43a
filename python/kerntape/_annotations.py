"""What a program tells the recorder about itself. Unrecorded, all of it does nothing."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import shlex
import sys
import threading
import warnings
import weakref
from ctypes import c_bool, c_char_p, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any, Iterator

from ._native import declare

SIGNATURES: dict[str, list[Any]] = {
    "range_push": [None, c_char_p],
    "range_pop": [None],
    "step_begin": [None],
    "window_set": [None, c_bool],
    "opencl_address": [c_uint64, c_void_p],
    "mark_begin": [c_bool, c_uint64, c_char_p, c_char_p, c_uint32, c_void_p, c_void_p],
    "mark_end": [None, c_uint64],
}


def find_recorder() -> ctypes.CDLL | None:
    """The library that `record` preloads."""
    program = ctypes.CDLL(None)
    return declare(program, SIGNATURES) if hasattr(program, "kerntape_range_push") else None


RECORDER = find_recorder()


def is_recorded() -> bool:
    """Whether this process runs under kerntape."""
    return RECORDER is not None


def encoded(name: str) -> bytes:
    return str(name).encode(errors="backslashreplace")


@contextlib.contextmanager
def range(name: str) -> Iterator[None]:
    """Names the work that this thread issues within it. Ranges nest. It is also a decorator."""
    if RECORDER is None:
        yield
        return
    RECORDER.kerntape_range_push(encoded(name))
    try:
        yield
    finally:
        RECORDER.kerntape_range_pop()


def step() -> None:
    """Begins the next step, so call it at the top of the loop. It replaces a framework's steps."""
    if RECORDER is not None:
        RECORDER.kerntape_step_begin()


def dense_strides(shape: tuple[int, ...]) -> list[int]:
    return [functools.reduce(int.__mul__, shape[axis + 1:], 1) for axis, _ in enumerate(shape)]


def locate(recorder: ctypes.CDLL, tensor: Any) -> tuple[int, list[int]]:
    """Its address, and its strides in elements."""
    if hasattr(tensor, "data_ptr"):  # PyTorch
        return tensor.data_ptr(), list(tensor.stride())
    if hasattr(tensor, "unsafe_buffer_pointer"):  # JAX
        return tensor.unsafe_buffer_pointer(), dense_strides(tensor.shape)
    if hasattr(tensor, "base_data"):  # PyOpenCL
        base = recorder.kerntape_opencl_address(tensor.base_data.int_ptr)
        address, strides = base and base + tensor.offset, tensor.strides
    else:
        interface = tensor.__cuda_array_interface__
        address, strides = interface["data"][0], interface.get("strides")
    return address, ([stride // tensor.dtype.itemsize for stride in strides] if strides
                     else dense_strides(tensor.shape))


def add_mark(recorder: ctypes.CDLL, tensor: Any, name: str) -> None:
    address, strides = locate(recorder, tensor)
    if min(strides, default=0) < 0:
        raise ValueError("it has a negative stride")
    numbers = c_uint64 * len(strides)
    if not recorder.kerntape_mark_begin(address, encoded(name), encoded(tensor.dtype), len(strides),
                                        numbers(*tensor.shape), numbers(*strides)):
        raise ValueError("it is not in memory that kerntape follows")
    weakref.finalize(tensor, recorder.kerntape_mark_end, address).atexit = False


def mark(tensor: Any, name: str) -> None:
    """Puts a tensor's name, type and shape on the tape. It neither copies nor waits."""
    if RECORDER is None:
        return
    try:
        add_mark(RECORDER, tensor, name)
    except Exception as cause:  # the program must go on as it does unrecorded
        warnings.warn(f"kerntape cannot mark {name!r}: {cause}", stacklevel=2)


def how_to_start() -> str:
    if "ipykernel" in sys.modules:
        return ('run `import kerntape.notebook; kerntape.notebook.install()` once, and choose the '
                'kernel "Python (kerntape)"')
    words = getattr(sys, "orig_argv", [sys.executable, *sys.argv])
    return f"start it as: kerntape record --only-profiled -- {shlex.join(words)}"


class Windows:
    open = 0
    lock = threading.Lock()

    @classmethod
    def count(cls, recorder: ctypes.CDLL, change: int) -> None:
        with cls.lock:
            cls.open += change
            recorder.kerntape_window_set(cls.open > 0)


@contextlib.contextmanager
def window() -> Iterator[Path | None]:
    """Under `record --only-profiled`, records what runs within it. It gives the tape's path."""
    if RECORDER is None:
        warnings.warn(f"this program is not being recorded: {how_to_start()}", stacklevel=3)
        yield None
        return
    Windows.count(RECORDER, 1)
    try:
        tape = os.environ.get("KERNTAPE_TAPE")
        yield Path(tape) if tape else None
    finally:
        Windows.count(RECORDER, -1)
