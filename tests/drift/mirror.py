"""Makes PyTorch for the CPU look to kerntape as PyTorch for a GPU does.

Each operator runs on the CPU. A launch on the CUDA double then takes the mirrors of its inputs in
device memory, and writes its results to theirs. So the values and the context are PyTorch's own.
"""

import ctypes
import os
from ctypes import c_int8, c_int64, c_size_t, c_void_p

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

ARENA, BLOCK, OUTPUTS, INPUTS = 1 << 26, 512, 4, 16
REPORT_BLOCK = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
aten = torch.ops.aten
REDUCTIONS = {aten.mean.dim, aten.sum.dim_IntList}
MOVES = {aten._to_copy.default, aten.cat.default, aten.clone.default}


class Delivery(ctypes.Structure):
    _fields_ = [("to", c_void_p * OUTPUTS), ("source", c_void_p * OUTPUTS),
                ("size", c_size_t * OUTPUTS), ("inputs", c_void_p * INPUTS)]


def tensors_in(*values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor) and leaf.numel()]


def key_of(tensor):
    return tensor.untyped_storage().data_ptr()


class Mirror(TorchDispatchMode):
    """With `fuses`, it stores only what a compiler would: no pointwise intermediates, and a
    product without its bias."""

    @classmethod
    def _should_skip_dynamo(cls):
        return False  # which would take seconds to import

    def __init__(self, fuses=False):
        super().__init__()
        self.fuses = fuses
        self.device = ctypes.CDLL(os.environ["DEVICE_LIBRARY"])
        self.device.device_allocate.restype = c_void_p
        self.start = self.next = self.device.device_allocate(c_size_t(ARENA))
        self.arena = (ctypes.c_char * ARENA).from_address(self.start)
        self.addresses, self.deferred, self.kept, self.operators = {}, {}, [], set()
        ctypes.CDLL("libc10.so", ctypes.RTLD_GLOBAL)
        self.report = getattr(ctypes.CDLL(None), REPORT_BLOCK)
        self.library = torch.library.Library("mirror", "DEF")
        self.place(torch.zeros(1))

    def place(self, tensor):
        size = tensor.untyped_storage().nbytes()
        self.kept.append(tensor.untyped_storage())
        address = self.addresses[key_of(tensor)] = self.next
        self.next += -(-size // BLOCK) * BLOCK
        self.report(c_void_p(address), c_int64(size), c_size_t(0), c_size_t(0), c_int8(1))
        return address

    def copy(self, to, source, size):
        self.device.device_copy(c_void_p(to), c_void_p(source), c_size_t(size))

    def upload(self, tensor):
        if key_of(tensor) in self.deferred:
            output, inputs = self.deferred.pop(key_of(tensor))
            self.launch_as("fused", [output], inputs)
        elif key_of(tensor) not in self.addresses:
            self.copy(self.place(tensor), key_of(tensor), tensor.untyped_storage().nbytes())

    def mirror_of(self, tensor):
        if key_of(tensor) not in self.addresses:
            self.place(tensor)
        whole = torch.frombuffer(self.arena, dtype=tensor.dtype,
                                 offset=self.addresses[key_of(tensor)] - self.start,
                                 count=tensor.untyped_storage().nbytes() // tensor.itemsize)
        return whole.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())

    def launch(self, outputs, inputs):
        mirrors = tuple(map(self.mirror_of, [*outputs, *inputs[:INPUTS]]))
        delivery = Delivery()
        for index, output in enumerate(outputs):
            skipped = output.data_ptr() - key_of(output)
            delivery.to[index] = mirrors[index].data_ptr()
            delivery.source[index] = output.data_ptr()
            delivery.size[index] = output.untyped_storage().nbytes() - skipped
        for index, mirror in enumerate(mirrors[len(outputs):]):
            delivery.inputs[index] = mirror.data_ptr()
        self.device.device_launch(b"deliver", 1, (c_void_p * 1)(ctypes.addressof(delivery)))

    def launch_as(self, name, outputs, inputs):
        """From inside an operator of that name."""
        if name not in self.operators:
            self.operators.add(name)
            self.library.define(f"{name}(Tensor[] outputs, Tensor[] inputs) -> ()")
            self.library.impl(name, self.launch, "CompositeExplicitAutograd")
        getattr(torch.ops.mirror, name)(outputs, inputs)

    def defer(self, output, inputs):
        sources = {}
        for tensor in inputs:
            if key_of(tensor) not in self.deferred:
                self.upload(tensor)
            for source in self.deferred.get(key_of(tensor), (None, [tensor]))[1]:
                sources[key_of(source)] = source
        self.deferred[key_of(output)] = output.detach(), [t.detach() for t in sources.values()]

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        options = options or {}
        if self.fuses and function is aten.addmm.default:
            product = self.__torch_dispatch__(aten.mm.default, types, arguments[1:])
            return self.__torch_dispatch__(aten.add.Tensor, types, (product, arguments[0]))
        inputs = tensors_in(arguments, options)
        name = function.overloadpacket.__name__
        in_place = function._schema.is_mutable
        if function.is_view or function is aten._unsafe_view.default or "empty" in name:
            return function(*arguments, **options)
        defers = self.fuses and not in_place and (torch.Tag.pointwise in function.tags
                                                  or function in REDUCTIONS | MOVES)
        for tensor in () if defers else inputs:
            self.upload(tensor)
        result = function(*arguments, **options)
        outputs = tensors_in(arguments[0] if in_place else result)
        if function is aten._local_scalar_dense.default:
            room, mirror = ctypes.c_double(), self.mirror_of(inputs[0])
            self.copy(ctypes.addressof(room), mirror.data_ptr(), mirror.nbytes)
        elif defers:
            self.defer(outputs[0], inputs)
        elif "_foreach" in name:
            for index, output in enumerate(outputs):
                self.launch_as(name, [output], inputs[index::len(outputs)])
        elif outputs:
            self.launch_as(name, outputs, inputs)
        return result
