"""Import this before PyTorch, so that its products of doubles launch on the CUDA double."""

import contextlib
import ctypes
import os

library = ctypes.CDLL(os.environ["DEVICE_LIBRARY"], ctypes.RTLD_GLOBAL)
library.device_allocate.restype = ctypes.c_void_p
allocated = set()


def allocate(size):
    """Only kernels and copies may touch it."""
    address = library.device_allocate(ctypes.c_size_t(size))
    allocated.add(address)
    return (ctypes.c_char * size).from_address(address)


@contextlib.contextmanager
def shared(*tensors):
    tensors = [tensor for tensor in tensors if tensor.data_ptr() not in allocated]
    for tensor in tensors:
        library.device_share(ctypes.c_void_p(tensor.data_ptr()), ctypes.c_size_t(tensor.nbytes))
    yield
    for tensor in tensors:
        library.device_unshare(ctypes.c_void_p(tensor.data_ptr()))


def launch(symbol, threads, *values):
    pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
    library.device_launch(symbol, threads, pointers)


def start():
    """On a GPU, PyTorch's first allocation makes it known. Here a launch has to."""
    room = (ctypes.c_float * 1)()
    library.device_share(room, ctypes.c_size_t(4))
    launch(b"stamp", 1, ctypes.c_void_p(ctypes.addressof(room)), ctypes.c_float(0))
    library.device_unshare(room)


def scale(to, source, factor):
    """Launches straight from Python, as Triton does."""
    with shared(to, source):
        launch(b"_Z5scalePfPKff", to.numel(), ctypes.c_void_p(to.data_ptr()),
               ctypes.c_void_p(source.data_ptr()), ctypes.c_float(factor))
    return to


def copy(to, source):
    library.device_copy(ctypes.c_void_p(to.data_ptr()), ctypes.c_void_p(source.data_ptr()),
                        ctypes.c_size_t(to.nbytes))
