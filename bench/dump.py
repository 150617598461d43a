#!/usr/bin/env python3
"""Times `kerntape dump` on libraries of different sizes: bench/dump.py LIBRARY...

Where cuobjdump is on the PATH, it also times that, and checks that each cubin and PTX file which
it extracts is in the dump, byte for byte. Output goes to TMPDIR, which should be in memory.
"""

import hashlib
import os
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from usage import usage_of

SOURCE = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("KERNTAPE_BUILD", SOURCE / "build")).resolve()
MIB = 1 << 20


def objects(folder: Path) -> list[Path]:
    return [file for file in folder.iterdir() if not file.name.startswith("index.")]


def digests(folder: Path) -> Counter[bytes]:
    return Counter(hashlib.sha256(file.read_bytes()).digest() for file in objects(folder))


def report(library: Path) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        used = usage_of([BUILD / "bin" / "kerntape", "dump", library, "-o", "."], folder)
        count, size = len(objects(folder)), sum(file.stat().st_size for file in folder.iterdir())
        ours = digests(folder)
    seconds = used.processor_seconds
    print(f"{library.name}: {library.stat().st_size / MIB:,.0f} MiB in, {count:,} objects, "
          f"{size / MIB:,.0f} MiB out, {seconds:.2f} s "
          f"({used.elapsed_seconds:.2f} s by the clock), {size / MIB / seconds:,.0f} MiB/s, "
          f"peak {used.peak_bytes / MIB:,.0f} MiB")
    if not shutil.which("cuobjdump"):
        return count > 0
    with tempfile.TemporaryDirectory() as scratch:
        used = usage_of(["cuobjdump", "-xelf", "all", "-xptx", "all", library], scratch)
        theirs = digests(Path(scratch))
    missing = theirs - ours
    if theirs:
        print(f"  cuobjdump: {theirs.total():,} objects, {used.processor_seconds:.2f} s "
              f"({used.elapsed_seconds:.2f} s by the clock); "
              f"{missing.total():,} of them are not in the dump")
    return count > 0 and not missing


if __name__ == "__main__":
    results = [report(Path(name).resolve()) for name in sys.argv[1:]]
    sys.exit(0 if results and all(results) else 1)
