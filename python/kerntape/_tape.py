"""A tape, as lazy sequences."""

from __future__ import annotations

import functools
import itertools
import operator
import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, Generic, Iterator, Mapping, TypeVar, overload

from . import _native
from ._buffers import Argument, Arguments, Buffer, Layout
from ._errors import Error, NotStored
from ._fields import Context, Fields, escape, table_of
from ._running import json_lines, type_option

if TYPE_CHECKING:
    from numpy.typing import NDArray

ROWS_SHOWN = 20
NUMBERS = range(2 ** 63)
COLUMNS = ("launch", "mark", "type", "step", "phase", "module", "operator", "kernel", "tensor",
           "element_type", "shape", "grid", "block", "first_launch", "last_launch", "launches",
           "copies", "duration_ns")

Result = TypeVar("Result")


class Cursor:
    """Finds items by number. It stays where it was, so rising numbers cost one pass together."""

    def __init__(self, begin: Callable[[], _native.Reader | None]) -> None:
        self.begin = begin
        self.reader: _native.Reader | None = None
        self.lock = threading.Lock()

    def reaches(self, number: int) -> bool:
        reader = self.reader
        while reader and reader.seek(number) and reader.number() > number:
            if not reader.next():  # threads may have issued launches out of order
                return False
        return reader is not None and reader.number() == number

    def at(self, number: int, use: Callable[[_native.Reader], Result]) -> Result:
        with self.lock:
            if not (self.reader and 0 < self.reader.number() <= number and self.reaches(number)):
                self.reader = self.begin()
                if not (self.reader and number in NUMBERS and self.reaches(number)):
                    raise IndexError(number)
            return use(self.reader)


class Item(Fields):
    process: int
    rank: int | None

    def __init__(self, data: Mapping[str, Any], tape: Tape) -> None:
        self._data, self._tape = data, tape


class Operation(Item):
    """A launch, copy, set, allocation or gap, with the keys of `show --json`."""

    type: str
    operation: int
    launch: int | None
    kernel: str | None
    symbol: str | None
    grid: list[int] | None
    block: list[int] | None
    stream: int
    time_ns: int
    range: str | None
    context: Context
    status: str | None
    snapshot: bool | None

    _shown = ("type", "operation", "launch", "kernel", "range", "context")

    @functools.cached_property
    def _details(self) -> Any:
        return self._tape._operation_cursor.at(self.operation, _native.Reader.details)

    def _read(self, moment: str, allocation: int, offset: int, size: int) -> bytearray:
        return self._tape._operation_cursor.at(
            self.operation, lambda reader: reader.read(moment, allocation, offset, size))

    @property
    def _remedy(self) -> str:
        place = f"launch {self.launch}" if self.launch else f"operation {self.operation}"
        if self.snapshot:
            return f"{self._tape.path}: {place} was stored without all of these bytes"
        return (f"{self._tape.path}: the values of {place} were not stored: record again with " +
                (f"--launch {self.launch}" if self.launch else "--level full"))

    @property
    def buffers(self) -> list[Buffer]:
        return [Buffer(each, self._read, self._remedy) for each in self._details["buffers"]]

    @property
    def arguments(self) -> Arguments:
        buffers = self.buffers
        return Arguments(Argument(each, [buffer for buffer in buffers if buffer.argument == index])
                         for index, each in enumerate(self._details["arguments"]))

    @property
    def stack(self) -> str | None:
        """The host's frames, where it was stored."""
        return str(self._details.get("stack", "")) or None

    def _repr_html_(self) -> str:
        return table_of([self], COLUMNS) + table_of(self.buffers, Buffer._shown)


class Step(Item):
    """One step of the program, with the keys of `show --steps --json`."""

    step: int
    first_launch: int | None
    last_launch: int | None
    launches: int
    duration_ns: int

    _shown = ("step", "first_launch", "last_launch", "launches")


class Mark(Item):
    """A tensor as the program found it at a call of `kerntape.mark`."""

    mark: int
    tensor: str
    step: int | None
    element_type: str
    shape: list[int] | None
    written_by: int | None

    _shown = ("mark", "tensor", "step", "element_type", "shape")

    @property
    def writer(self) -> Operation | None:
        """The last operation that wrote it, where that is known."""
        return self._tape.operations[self.written_by] if self.written_by else None

    @property
    def value(self) -> NDArray[Any]:
        """Its contents, where the values of its writer were stored."""
        writer = self.writer
        if writer is None or self.shape is None:
            raise NotStored(f"{self._tape.path}: the writer or the type of {self!r} is not known")
        if not writer.snapshot:
            raise NotStored(writer._remedy)
        layout = Layout(self, 0)
        return layout.array(writer._read("after", self["allocation"], self["offset"], layout.size))


Kind = TypeVar("Kind", bound=Item)


class Items(Generic[Kind]):
    """Read as they are asked for. Indexes and slices go by the items' own numbers, as reports
    print them, and negative ones count from the end."""

    def __init__(self, tape: Tape, items: int, kind: type[Kind], numbers: range = NUMBERS) -> None:
        self._tape, self._items, self._kind, self._numbers = tape, items, kind, numbers
        self._name = ("launch", "operation", "step", "mark")[items]
        self._cursor = Cursor(functools.partial(tape._reader, items))

    def _walk(self) -> Iterator[_native.Reader]:
        reader = self._tape._reader(self._items)
        found = reader is not None and reader.seek(self._numbers.start)
        while reader and found and (number := reader.number()) < self._numbers.stop:
            if number in self._numbers:
                yield reader
            found = reader.next()

    def __iter__(self) -> Iterator[Kind]:
        return (self._kind(reader.item(), self._tape) for reader in self._walk())

    def __reversed__(self) -> Iterator[Kind]:
        return reversed(list(self))

    @functools.cached_property
    def _count_and_end(self) -> tuple[int, int]:
        count = end = 0
        for count, reader in enumerate(self._walk(), 1):
            end = max(end, reader.number() + 1)
        return count, end

    def __len__(self) -> int:
        return self._count_and_end[0]

    def __bool__(self) -> bool:
        return any(self._walk())

    def _number(self, index: int) -> int:
        return index if operator.index(index) >= 0 else self._count_and_end[1] + index

    @overload
    def __getitem__(self, key: int) -> Kind: ...

    @overload
    def __getitem__(self, key: slice) -> Items[Kind]: ...

    def __getitem__(self, key: int | slice) -> Kind | Items[Kind]:
        own = self._numbers
        if isinstance(key, slice):
            if own.step != 1 or (key.step or 1) < 1:
                raise ValueError("a slice's step must be positive, and comes last")
            start = max(own.start, self._number(key.start or 0))
            stop = own.stop if key.stop is None else min(own.stop, self._number(key.stop))
            return Items(self._tape, self._items, self._kind, range(start, stop, key.step or 1))
        number = operator.index(self._number(key))
        try:
            if number in own:
                return self._kind(self._cursor.at(number, _native.Reader.item), self._tape)
        except IndexError:
            pass
        raise IndexError(f"{self._tape.path} has no {self._name} {key} here; they count from 1")

    def rows(self) -> Iterator[dict[str, Any]]:
        """Flat rows, as `pandas.DataFrame` takes them."""
        return (item.row() for item in self)

    def __repr__(self) -> str:
        return f"<each {self._name} of {str(self._tape.path)!r}>"

    def _repr_html_(self) -> str:
        first = list(itertools.islice(self, ROWS_SHOWN + 1))
        return table_of(first[:ROWS_SHOWN], COLUMNS,
                        f"The first {ROWS_SHOWN}" if len(first) > ROWS_SHOWN else "")


class Tape(os.PathLike[str]):
    """One process of a recorded run. A tape that is still growing is read as far as it has come."""

    def __init__(self, path: Path, handle: _native.TapeHandle, process: int | None,
                 types: str | None) -> None:
        self.path, self.process = path, process
        self._handle, self._types = handle, types
        self._operation_cursor = Cursor(functools.partial(self._reader, _native.OPERATIONS))
        self.launches = Items(self, _native.LAUNCHES, Operation)
        self.operations = Items(self, _native.OPERATIONS, Operation)
        self.steps = Items(self, _native.STEPS, Step)
        self.marks = Items(self, _native.MARKS, Mark)

    def _chosen(self) -> int | None:
        count = len(self._handle.ranks)
        if self.process is None and count:
            raise Error(f"{self.path} has {count} processes: open it with process= or rank=, "
                        "or go through its `processes`")
        return self.process

    def _reader(self, items: int) -> _native.Reader | None:
        process = self._chosen()
        return _native.Reader(self._handle, process, items, self._types) if process else None

    @property
    def processes(self) -> list[Tape]:
        return [Tape(self.path, self._handle, index + 1, self._types)
                for index in range(len(self._handle.ranks))]

    @property
    def summary(self) -> Fields:
        """The keys of `show --summary --json`: the process's, and its totals."""
        _, lines = json_lines(["show", str(self.path), "--summary"], {"process": self._chosen()})
        return Fields({key: value for line in lines for key, value in line.items()})

    def __fspath__(self) -> str:
        return str(self.path)

    def __enter__(self) -> Tape:
        return self

    def __exit__(self, *exception: object) -> None:
        """Lets go of the readers that it keeps."""
        for cursor in (self._operation_cursor, self.launches._cursor, self.operations._cursor,
                       self.steps._cursor, self.marks._cursor):
            cursor.reader = None

    def __repr__(self) -> str:
        return f"Tape({str(self.path)!r}, process={self.process})"

    def _repr_html_(self) -> str:
        totals = ("process", "rank", "command", "level", "launches", "copies", "gaps", "snapshots")
        shown = [self] if self.process else self.processes[:ROWS_SHOWN]
        return (f"<b>{escape(self.path)}</b>" + table_of((each.summary for each in shown), totals) +
                (self.launches._repr_html_() if self.process else ""))


def open(path: str | os.PathLike[str], *, process: int | None = None, rank: int | None = None,
         types: str | Mapping[Any, str] | None = None) -> Tape:
    """Opens a tape. Of several processes, choose one by number or by rank. `types` reads buffers
    as another type: "f16" for all, or {"x": "f16", 2: "i64"} by argument."""
    whole = Path(path).absolute()
    handle = _native.TapeHandle(whole)
    if process is not None and rank is not None:
        raise ValueError("give process or rank, not both")
    matches = [number for number, own_rank in enumerate(handle.ranks, 1)
               if process in (None, number) and (rank is None or rank == own_rank >= 0)]
    if not matches and (process, rank) != (None, None):
        wanted = f"process {process}" if rank is None else f"rank {rank}"
        raise Error(f"{whole}: there is no {wanted} among its {len(handle.ranks)} processes")
    return Tape(whole, handle, matches[0] if len(matches) == 1 else None, type_option(types))
