"""Writes each fuzz target's first inputs: seeds.py BUILD FOLDER [TAPE...]."""

import struct
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from old_trace import TO_DEVICE, TO_HOST, Trace  # noqa: E402

SOURCES = Path(__file__).resolve().parents[1] / "code"
PATTERNS = {"fat_binary": ["*.fatbin"], "bundle": ["*.hipfb"], "elf": ["*.cubin", "*.hsaco"],
            "ptx": ["*.ptx"], "spirv": ["*.spv"]}


def small_trace():
    trace = Trace(scale=[("x", "float*", 4), ("a", "float", 4), ("y", "float4*", 16)])
    x, a, y = bytes(range(40)), struct.pack("<f", 2), b"\7" * 20
    trace.copy(TO_DEVICE, 0x7000, x)
    trace.set(0x9000, 7, bytes(20))
    trace.launch("scale", [x, a, y], [x[::-1], a, y])
    trace.launch("scale", [None, a, y], [None, a, bytes(20)])
    trace.copy(TO_HOST, 0x9000, bytes(20))
    return bytes(trace)


def fat_binary(kind, contents):
    """Uncompressed, so that a change reaches the object inside."""
    entry = struct.pack("<HHIQ12xI32x", kind, 0x101, 64, len(contents), 90) + contents
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry)) + entry


def joined(process):
    log = (process / "events.log").read_bytes()
    packs = b"".join(pack.read_bytes() for pack in sorted(process.glob("*.pack")))
    return struct.pack("<I", len(log)) + log + packs


def ring(process):
    """Its main log and its last two segments."""
    numbers = sorted(int(log.stem.split("-")[1]) for log in process.glob("segment-*.log"))[-2:]
    logs = {number: (process / f"segment-{number}.log").read_bytes() for number in numbers}
    logs[0] = (process / "events.log").read_bytes()
    return b"".join(struct.pack("<BI", number, len(log)) + log for number, log in logs.items())


def seeds(build, tapes=()):
    """Each target's inputs, from the samples in this build and any more tapes."""
    samples = build / "tests" / "code"
    found = {target: [file.read_bytes() for pattern in patterns
                      for file in sorted(samples.glob(pattern))]
             for target, patterns in PATTERNS.items()}
    found["fat_binary"] += [fat_binary(1, ptx) for ptx in found["ptx"]]
    found["source"] = [file.read_bytes() for file in sorted(SOURCES.glob("kernels.*"))]
    found["trace"] = [small_trace()]
    with tempfile.TemporaryDirectory() as scratch:
        trace, tape = Path(scratch, "trace"), Path(scratch, "tape")
        trace.write_bytes(small_trace())
        subprocess.run([build / "tests" / "bin" / "fuzz_seed_tape", trace, tape], check=True)
        processes = [log.parent for each in (tape, *tapes) for log in each.glob("*/events.log")]
        rings = [process for process in processes if any(process.glob("segment-*.log"))]
        found["tape"] = [joined(process) for process in processes if process not in rings]
        found["ring"] = list(map(ring, rings))
    return found


def write(found, folder):
    for target, inputs in found.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, contents in enumerate(inputs):
            (folder / target / f"seed-{number}").write_bytes(contents)


if __name__ == "__main__":
    write(seeds(Path(sys.argv[1]), map(Path, sys.argv[3:])), Path(sys.argv[2]))
