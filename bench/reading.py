#!/usr/bin/env python3
"""Times `show`, `export` and `diff` on tapes of a million launches, and of a tenth.

    bench/reading.py [--against OTHER_BUILD] [--only WORD]

It needs an optimised build with -DKERNTAPE_TESTS=ON, and 3 GB in TMPDIR. Each figure is the least
of several runs, with the tapes in the page cache and the output thrown away. Sizes and builds take
turns, so that a change in the machine's speed meets them all.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from usage import usage_of

BUILD = Path(os.environ.get("KERNTAPE_BUILD",
                            Path(__file__).resolve().parents[1] / "build/test-plain"))
SIZES = (100_000, 1_000_000)
# The arguments and exit status of each command. "last" stands for the last launch's number.
COMMANDS = {
    "diff, equal runs": ("diff a again", 0),
    "diff, different from launch 798": ("diff a early", 1),
    "diff, different in the last launch": ("diff a late", 1),
    "show": ("show a", 0),
    "show --json": ("show a --json", 0),
    "each launch, from Python": ("python a", 0),
    "export": ("export a --perfetto -", 0),
    "show --summary": ("show a --summary", 0),
    "show --nan": ("show a --nan", 0),
    "show --launch, the last": ("show a --launch last", 0),
}
WALK = ("import sys; sys.path.insert(0, sys.argv[1]); import kerntape\n"
        "for launch in kerntape.open(sys.argv[2]).launches: launch.kernel")


def measure(build: Path, words: list[str], status: int, folder: str) -> tuple[float, float, float]:
    """The processor's seconds, the elapsed seconds and the peak resident memory in MB."""
    walk = [sys.executable, "-c", WALK, BUILD.resolve() / "python", *words[1:]]
    used = usage_of(walk if words[0] == "python" else
                    [build.resolve() / "bin" / "kerntape", *words], folder, stderr=None)
    if used.status != status:
        sys.exit(f"kerntape {' '.join(words)} did not exit with {status}")
    return used.processor_seconds, used.elapsed_seconds, used.peak_bytes / 1e6


def write_tapes(build: Path, launches: int, scratch: str) -> str:
    folder = tempfile.mkdtemp(dir=scratch)
    for name, *rest in ("a", 1), ("again", 2), ("early", 3, 798), ("late", 4, launches):
        subprocess.run([build / "tests" / "bin" / "bench_long_tape", f"{folder}/{name}",
                        str(launches), *map(str, rest)], check=True)
    size = sum(file.stat().st_size for file in Path(folder, "a").rglob("*"))
    print(f"{launches:,} launches: a tape of {size / 1e6:,.0f} MB")
    return folder


def measure_all(cases: list[tuple[Path, int]], names: list[str],
                rounds: int) -> list[list[list[float]]]:
    """For each build and size, the least figures of each command."""
    figures: list[list[list[float]]] = [[] for _ in cases]
    with tempfile.TemporaryDirectory() as scratch:
        folders = [write_tapes(build, launches, scratch) for build, launches in cases]
        os.sync()
        for line, status in map(COMMANDS.__getitem__, names):
            turns = [[measure(build, line.replace("last", str(launches)).split(), status, folder)
                      for (build, launches), folder in zip(cases, folders)] for _ in range(rounds)]
            for least, runs in zip(figures, zip(*turns)):
                least.append([min(each) for each in zip(*runs)])
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="a build to compare with, on its own tapes")
    parser.add_argument("--only", default="", help="the commands whose names hold this")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    names = [name for name in COMMANDS if options.only in name]
    cases = [(BUILD, size) for size in SIZES]
    if options.against:
        cases.append((options.against, SIZES[1]))
    small, large, *others = measure_all(cases, names, options.rounds)
    other = others[0] if others else []
    print(f"\n{'':36}{SIZES[0]:>18,}{SIZES[1]:>28,}{'growth':>16}")
    print(f"{'':36}{'CPU s':>10}{'MB':>8}"
          f"{'CPU s':>10}{'elapsed s':>10}{'MB':>8}{'CPU':>8}{'MB':>8}")
    for name, (cpu, _, memory), (large_cpu, elapsed, large_memory) in zip(names, small, large):
        print(f"{name:36}{cpu:10.2f}{memory:8.0f}{large_cpu:10.2f}{elapsed:10.2f}"
              f"{large_memory:8.0f}{large_cpu / cpu:7.1f}x{large_memory / memory:7.1f}x")
    if other:
        print(f"\n{'as ratios to the other build':36}{'CPU':>10}{'elapsed':>10}")
    for name, own, base in zip(names, large, other):
        print(f"{name:36}{own[0] / base[0]:9.2f}x{own[1] / base[1]:9.2f}x")


if __name__ == "__main__":
    main()
