"""Stored memory as NumPy arrays."""

from __future__ import annotations

import importlib.util
import re
from typing import TYPE_CHECKING, Any, Callable, Mapping

from ._errors import Error, NotStored
from ._fields import Fields

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Read = Callable[[str, int, int, int], bytearray]

# The names that ml_dtypes has for the types that NumPy lacks.
SMALL_FLOATS = {"bf16": "bfloat16", "f8e4m3": "float8_e4m3fn", "f8e5m2": "float8_e5m2"}


def widened(bits: NDArray[Any], scalar: str) -> NDArray[Any]:
    """As float32, which holds each value exactly."""
    import numpy

    if scalar == "bf16":
        return (bits.astype("u4") << 16).view("f4")
    wide = bits.astype("u2")
    if scalar == "f8e5m2":
        return (wide << 8).view("f2").astype("f4")
    scaled = ((wide & 0x80) << 8 | (wide & 0x7f) << 7).view("f2").astype("f4") * 256
    return numpy.where(wide & 0x7f == 0x7f, numpy.float32("nan"), scaled)


class Layout:
    """Where a buffer's elements lie. Without a shape, they fill `available` bytes."""

    def __init__(self, buffer: Mapping[str, Any], available: int) -> None:
        self.scalar, _, lanes = buffer["element_type"].partition("x")
        bits = re.search(r"\d+", self.scalar)
        self.scalar_size = int(bits[0]) // 8 if bits else 1
        size = self.scalar_size * int(lanes or 1)
        self.shape = list(buffer.get("shape", [available // size]))
        self.strides = [stride * int(lanes or 1) for stride in buffer.get("strides", [1])]
        if lanes:
            self.shape.append(int(lanes))
            self.strides.append(1)
        last = sum((length - 1) * stride for length, stride in zip(self.shape, self.strides))
        self.size = (last + 1) * self.scalar_size if all(self.shape) else 0

    def array(self, contents: bytearray) -> NDArray[Any]:
        import numpy

        kind = "u" if self.scalar in ("bytes", *SMALL_FLOATS) else self.scalar[0]
        values: NDArray[Any] = numpy.frombuffer(contents, f"{kind}{self.scalar_size}")
        if self.scalar in SMALL_FLOATS and importlib.util.find_spec("ml_dtypes"):
            types = importlib.import_module("ml_dtypes")
            values = values.view(getattr(types, SMALL_FLOATS[self.scalar]))
        elif self.scalar in SMALL_FLOATS:
            values = widened(values, self.scalar)
        return numpy.ndarray(self.shape, values.dtype, values.view("u1").data, 0,
                             [stride * values.itemsize for stride in self.strides])


class Buffer(Fields):
    """Memory that an operation was given."""

    argument: int | None
    name: str | None
    tensor: str | None
    allocation: int
    offset: int
    size: int
    element_type: str
    type_source: str
    shape: list[int] | None
    strides: list[int] | None
    written: bool

    _shown = ("argument", "name", "tensor", "element_type", "shape", "size", "written")

    def __init__(self, data: Mapping[str, Any], read: Read, remedy: str) -> None:
        super().__init__(data)
        self._read, self._remedy = read, remedy

    def _array(self, moment: str) -> NDArray[Any]:
        stored = self["stored"][moment]
        layout = Layout(self, stored)
        if not stored or stored < layout.size:
            raise NotStored(self._remedy)
        return layout.array(self._read(moment, self.allocation, self.offset, layout.size))

    @property
    def before(self) -> NDArray[Any]:
        """What it held when the operation began. Each use reads the tape."""
        return self._array("before")

    @property
    def after(self) -> NDArray[Any]:
        """What it held when the operation had ended. Each use reads the tape."""
        return self._array("after")


class Argument(Fields):
    """A kernel's argument: a scalar's `value`, or the `buffers` that its pointers lead to."""

    name: str | None
    declared_type: str | None
    kind: str
    position: int
    size: int
    value: Any
    members: list[Fields] | None

    _shown = ("name", "declared_type", "kind", "value")

    def __init__(self, data: Mapping[str, Any], buffers: list[Buffer]) -> None:
        super().__init__(data)
        self.buffers = buffers

    @property
    def buffer(self) -> Buffer:
        if len(self.buffers) == 1:
            return self.buffers[0]
        raise Error(f"{self!r} leads to {len(self.buffers)} buffers: choose among its `buffers`"
                    if self.buffers else f"{self!r} leads to no buffer")

    @property
    def before(self) -> NDArray[Any]:
        return self.buffer.before

    @property
    def after(self) -> NDArray[Any]:
        return self.buffer.after


class Arguments(list[Argument]):
    """By index from 0, or by name."""

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        for argument in self:
            if argument.name == key:
                return argument
        raise KeyError(f"no argument is named {key!r}: they are {[each.name for each in self]}")
