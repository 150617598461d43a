#!/usr/bin/env python3
"""Times the commands that read a job, on made-up tapes of 100 and of 1,024 ranks.

It needs an optimised build with -DKERNTAPE_TESTS=ON, and 7 GB in TMPDIR. Each rank has 10,000
launches. Each figure is the least of --rounds runs, with the output thrown away.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from usage import usage_of

BUILD = Path(os.environ.get("KERNTAPE_BUILD",
                            Path(__file__).resolve().parents[1] / "build/test-plain")).resolve()
SIZES = (100, 1024)
LAUNCHES = 10_000
TAPES = {"a": (), "again": (), "faulty": ("input=77,50", "flip=33,60")}
# The arguments and exit status of each command.
COMMANDS = {
    "diff, equal jobs": ("diff a again", 0),
    "diff, one input differs": ("diff a faulty", 1),
    "ranks, a sound job": ("ranks a", 0),
    "ranks, one parameter differs": ("ranks faulty", 1),
}


def measure(words: str, status: int, folder: str) -> tuple[float, float, float]:
    """The processor's seconds, the elapsed seconds and the peak resident memory in MB."""
    used = usage_of([BUILD / "bin" / "kerntape", *words.split()], folder, stderr=None)
    if used.status != status:
        sys.exit(f"kerntape {words} did not exit with {status}")
    return used.processor_seconds, used.elapsed_seconds, used.peak_bytes / 1e6


def measure_all(ranks: int, rounds: int) -> list[list[float]]:
    with tempfile.TemporaryDirectory() as folder:
        for seed, (name, faults) in enumerate(TAPES.items(), 1):
            subprocess.run([BUILD / "tests" / "bin" / "made_up_job", f"{folder}/{name}", str(ranks),
                            str(LAUNCHES), str(seed), *faults], check=True)
        runs = [[measure(*command, folder) for _ in range(rounds)] for command in COMMANDS.values()]
    return [[min(figures) for figures in zip(*several)] for several in runs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    small, large = (measure_all(ranks, rounds) for ranks in SIZES)
    print(f"{'ranks':30}{SIZES[0]:>26,}{SIZES[1]:>26,}{'growth':>18}")
    print(f"{'':30}" + f"{'CPU s':>8}{'elapsed s':>10}{'MB':>8}" * 2 + f"{'CPU':>8}{'elapsed':>10}")
    for name, few, many in zip(COMMANDS, small, large):
        print(f"{name:30}" + "".join(f"{cpu:8.2f}{elapsed:10.2f}{memory:8.0f}"
                                     for cpu, elapsed, memory in (few, many))
              + f"{many[0] / few[0]:7.1f}x{many[1] / few[1]:9.1f}x")


if __name__ == "__main__":
    main()
