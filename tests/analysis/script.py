"""Runs that a test spells out operation by operation, written as real tapes by scripted_tape.

A script says which bytes each operation writes and which memory the recorder reads afterwards.
That gives what no runtime gives on demand: a missed write, an overlap, a certain interleaving.
"""

import json
import random
import struct
from collections import namedtuple
from contextlib import contextmanager
from dataclasses import dataclass, replace

import harness

CHUNK = 16384
LEVELS = ["calls", "digest", "replay", "full"]
OPS = ["alloc", "free", "launch", "copy", "set", "host_write", "sweep", "gap"]
STATUSES = ["unfinished", "observed", "unobserved", "refused", "faulted"]
MEMORY = ["device", "pool", "mapped", "managed", "pinned", "variable"]
SWEEPS = ["routine", "settle", "resume"]
GAPS = ["unfollowed", "paused", "stopped", "snapshot"]
UNKNOWN, POINTER, SCALAR, STRUCT = range(4)
WHOLE_ARGUMENT, BOUNDED, FRESH_POINTER = 1, 2, 8
IN_BUFFER, FRESH_VALUE, NEIGHBOUR = 1, 2, 4
SERIALIZED, HAS_VALUES, HAS_ORDER = 2, 8, 16
PARTIAL, SHARED = 1, 2

Number = namedtuple("Number", "type data")


def pack(code, values):
    values = list(values)
    return struct.pack(f"<{len(values)}{code}", *values)


def f32(values):
    return pack("f", values)


def bf16(values):
    whole = f32(values)
    return bytes(byte for pair in zip(whole[2::4], whole[3::4]) for byte in pair)


def normal(seed, count=1024):
    generator = random.Random(seed)
    return [generator.gauss(0, 1) for _ in range(count)]


def noise(seed, size=4096):
    return random.Random(seed).randbytes(size)


def integer(value):
    return Number("int", pack("i", [value]))


def real(value):
    return Number("float", f32([value]))


def text(value):
    return value.encode(errors="surrogateescape")


@dataclass(frozen=True)
class Buffer:
    allocation: int
    base: int
    allocation_size: int
    offset: int
    size: int
    type: str = "float"
    bounded: bool = False
    pool: bool = False  # without bounds, its pointer reaches the whole allocation
    skip: int = 0  # how far into it the pointer points

    def part(self, offset, size, **changes):
        """A tensor in it, as a framework's allocator would carve one."""
        return replace(self, offset=self.offset + offset, size=size, **{"bounded": True, **changes})

    def piece(self, offset, size):
        """A buffer in a pool that the program keeps itself, and whose bounds no one is told."""
        return self.part(offset, size, bounded=False, pool=True)

    def at(self, skip):
        return replace(self, skip=skip)

    def reach(self):
        return replace(self, offset=0, size=self.allocation_size) if self.pool else self

    def of(self, type):
        return replace(self, type=type)

    @property
    def address(self):
        return pack("Q", [self.base + self.offset + self.skip])

    def chunks(self):
        end = -(-(self.offset + self.size) // CHUNK) * CHUNK
        return [self.allocation, self.offset // CHUNK * CHUNK, min(end, self.allocation_size)]


def spans(buffers):
    """The chunks of the buffers, sorted and joined where they overlap."""
    joined = []
    for span in sorted(buffer.chunks() for buffer in buffers):
        if joined and joined[-1][0] == span[0] and span[1] < joined[-1][2]:
            joined[-1][2] = max(joined[-1][2], span[2])
        else:
            joined.append(span)
    return joined


class Run:
    """One process. Each has its own addresses and thread ids.

    With `declared`, the runtime tells each argument's name and type, as OpenCL does; without, only
    its size, as CUDA does. Without `values`, it holds what a tape of format 1 does. With `ordered`,
    streams are unordered unless the script has them wait.
    """

    count = 0

    def __init__(self, level="digest", fill=0, rank=-1, runtime="cuda", declared=True,
                 serialized=False, start=0, values=True, ordered=False):
        self.pid = Run.count = Run.count + 1
        self.level, self.fill, self.declared = level, fill, declared
        self.values, self.fresh, self.clocks, self.swept_op = values, set(), {}, 0
        self.lines, self.memory, self.kernels, self.modules = [], [], {}, {}
        self.ops = self.launches = self.swept = self.ranges = self.range_id = 0
        self.next_address = 0x7f0000000000 + (random.Random(self.pid).getrandbits(17) << 21)
        self.add("begin", pid=self.pid, rank=rank, level=LEVELS.index(level),
                 fill=-1 if fill is None else fill, start=start,
                 flags=SERIALIZED * serialized + HAS_VALUES * values + HAS_ORDER * ordered,
                 runtime=text(runtime), command=b"./program")

    def add(self, what, **fields):
        self.lines.append(json.dumps({"do": what, **fields}, default=bytes.hex))

    def op(self, type, scans=(), writes=None, status="observed", overlapped=False, thread=0,
           stream=0, store=False, fault="", measures=(), neighbours=(), **fields):
        self.ops += 1
        self.clocks.setdefault(stream, {})[stream] = self.ops
        status = "unobserved" if self.level == "calls" else status
        ranges = spans(scans)
        sizes = {buffer.allocation: buffer.allocation_size for buffer in scans}
        flagged = [[id, begin, end, PARTIAL * (end - begin < sizes[id]) + SHARED * overlapped]
                   for id, begin, end in ranges]
        values = [[each.allocation, IN_BUFFER * each.bounded + FRESH_VALUE * self.is_fresh(each)
                   + NEIGHBOUR * (each in neighbours), each.offset, each.size]
                  for each in dict.fromkeys([*measures, *neighbours])]
        self.fresh -= {(each.allocation, each.offset) for each in measures}
        stored = store or (self.level == "full" and type in ("launch", "copy", "set"))
        self.add("op", type=OPS.index(type), id=self.ops, thread=100 * self.pid + thread,
                 stream=stream, range=self.range_id, status=STATUSES.index(status),
                 fault=text(fault), scans=flagged if status == "observed" else [],
                 values=values if self.values and status == "observed" else [],
                 writes=self.listed(writes or {}), **{"stores": ranges * stored, **fields})

    @staticmethod
    def listed(writes):
        return [[to.allocation, to.offset, data] for to, data in writes.items()]

    def alloc(self, size=4096, kind="device", contents=None, name=""):
        id = len(self.memory) + 1
        buffer = Buffer(id, self.next_address, size, 0, size)
        self.next_address += (size + (1 << 22)) >> 21 << 21
        self.memory.append((buffer, kind))
        self.add("allocation", id=id, kind=MEMORY.index(kind), address=buffer.base, size=size,
                 filled=int(contents is None and self.fill is not None), name=text(name),
                 byte=self.pid % 100 + 1 if self.fill is None else self.fill)
        self.op("alloc", [buffer] * (kind != "pinned"), {buffer: contents or b""}, allocation=id)
        return buffer

    def hand_out(self, tensor):
        """A framework's allocator begins a new life in these bytes."""
        self.fresh.add((tensor.allocation, tensor.offset))
        return tensor

    def take_back(self, tensor):
        self.add("release", allocation=tensor.allocation, offset=tensor.offset, size=tensor.size)

    def is_fresh(self, buffer):
        return self.values and (buffer.allocation, buffer.offset) in self.fresh

    def wait(self, stream, other):
        """Stream 0 is the host."""
        for awaited, op in list(self.clocks.get(other, {}).items()):
            clock = self.clocks.setdefault(stream, {})
            clock[awaited] = max(op, clock.get(awaited, 0))
            self.add("wait", stream=stream, other=awaited, op=op)

    def upload(self, to, data, **options):
        to = replace(to, size=len(data))
        self.op("copy", [to], {to: data}, to=[to.allocation, to.offset], size=len(data),
                measures=[to], **options)

    def download(self, source, **options):
        self.op("copy", source=[source.allocation, source.offset], size=source.size,
                measures=[source],
                stores=spans([source]) * (self.level == "full"), **options)

    def copy(self, to, source, data, **options):
        self.op("copy", [to], {to: data}, to=[to.allocation, to.offset],
                source=[source.allocation, source.offset], size=len(data),
                measures=[replace(to, size=len(data))], **options)

    def set(self, to, byte, **options):
        self.op("set", [to], {to: bytes([byte]) * to.size}, to=[to.allocation, to.offset],
                size=to.size, pattern=bytes([byte]), measures=[to], **options)

    def pack_arguments(self, arguments):
        """An argument is a Buffer, a Number, or a struct: a list of those and of bytes."""
        block, layout, pointers = b"", [], []
        for name, value in arguments.items():
            small = isinstance(value, Number) and len(value.data) == 4
            block += bytes(-len(block) % (4 if small else 8))
            start, whole = len(block), not isinstance(value, list)
            for member in [value] if whole else value:
                if isinstance(member, Buffer):
                    flags = WHOLE_ARGUMENT * whole + BOUNDED * member.bounded
                    flags += FRESH_POINTER * self.is_fresh(member)
                    offset = member.offset + member.skip
                    before = offset - member.reach().offset
                    pointers.append([len(block), flags, member.allocation, offset, before,
                                     member.reach().size - before])
                block += getattr(member, "address", getattr(member, "data", member))
            kind = POINTER if isinstance(value, Buffer) else SCALAR if whole else STRUCT
            type = value.type + "*" * (kind == POINTER) if whole else ""
            told = (kind, int(type.startswith("const")), text(name), text(type))
            layout.append((start, len(block) - start, *(told if self.declared else (0, 0, "", ""))))
        return block, tuple(layout), pointers

    def kernel(self, symbol, layout, code):
        if code not in self.modules:
            self.modules[code] = len(self.modules) + 1
            self.add("module", id=self.modules[code], image=code)
        if (symbol, layout, code) not in self.kernels:
            self.kernels[symbol, layout, code] = len(self.kernels) + 1
            self.add("kernel", id=len(self.kernels), module=self.modules[code],
                     symbol=text(symbol), parameters=layout)
        return self.kernels[symbol, layout, code]

    def launch(self, symbol, arguments, writes=None, reads=None, grid=(4, 1, 1), block=256,
               shared=0, code=b"\0code", **options):
        """`reads` is what the recorder reads afterwards; by default, all that it was given."""
        parameters, layout, pointers = self.pack_arguments(arguments)
        given = [member for value in arguments.values()
                 for member in (value if isinstance(value, list) else [value])
                 if isinstance(member, Buffer)]
        on_host = [buffer for buffer in given
                   if self.memory[buffer.allocation - 1][1] in ("managed", "pinned")]
        if on_host:
            self.op("host_write", on_host, thread=options.get("thread", 0))
        self.launches += 1
        reads = given if reads is None else reads
        scans = [each.reach() for each in [*reads, *options.get("neighbours", ())]]
        self.op("launch", scans, writes, number=self.launches,
                measures=[each for each in given if each.bounded and each in reads],
                kernel=self.kernel(symbol, layout, code), shape=[*grid, block, shared],
                parameters=parameters, pointers=pointers, **options)

    def write_unseen(self, to, data):
        self.add("write", writes=self.listed({to: data}))

    def sweep(self, why="routine"):
        self.op("sweep", [buffer for buffer, kind in self.memory if kind != "pinned"],
                why=SWEEPS.index(why), first=self.swept + 1, last=self.launches,
                since=self.swept_op)
        if why != "settle":
            self.swept, self.swept_op = self.launches, self.ops

    def gap(self, reason="an image was written", why="unfollowed"):
        self.op("gap", why=GAPS.index(why), reason=text(reason))

    @contextmanager
    def range(self, name):
        self.ranges += 1
        self.add("range", id=self.ranges, parent=self.range_id, name=text(name))
        outer, self.range_id = self.range_id, self.ranges
        yield
        self.range_id = outer


class TestCase(harness.TestCase):
    def save(self, *runs, finished=True):
        """A tape with these processes. A run that finishes ends with a sweep."""
        self.tapes += 1
        tape = f"{self.tapes}.tape"
        for run in runs:
            if finished:
                run.sweep()
                run.add("finish")
            self.execute(harness.PROGRAMS / "scripted_tape", tape, input="\n".join(run.lines))
        return tape

    def tape(self, program, *arguments, **options):
        run = Run(**options)
        program(run, *arguments)
        return self.save(run)

    def both(self, program, a=False, b=True, **options):
        """The tapes of `program(run, a)` and `program(run, b)`."""
        return self.tape(program, a, **options), self.tape(program, b, **options)

    def said(self, *arguments, status=1, **options):
        return self.kerntape(*arguments, status=status, **options).stdout

    def assert_inconclusive(self, a, b, *flags, because):
        report = self.diff(a, b, *flags)
        self.assertEqual(report["verdict"], "inconclusive", report)
        self.assertIn(because, report["reason"])
        return report

    def assert_has(self, found, **expected):
        self.assertEqual({key: found.get(key) for key in expected}, expected, found)
