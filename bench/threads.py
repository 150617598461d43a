#!/usr/bin/env python3
"""Eight threads launch a million kernels, and a tenth of that: none lost, and the same memory?

It runs the CUDA scenarios of a build with tests: on the test double, or with --gpu on the driver.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from usage import usage_of

THREADS = 8


def measure(command: list[object], environment: dict[str, str]) -> tuple[float, float]:
    """The peak resident MiB and processor seconds of the command and its children."""
    used = usage_of(command, environment=environment)
    if used.status:
        raise SystemExit(f"{command[0]} failed")
    return used.peak_bytes / 2**20, used.processor_seconds


def count_observed(kerntape: Path, tape: Path) -> int:
    with subprocess.Popen([kerntape, "show", tape, "--json"], stdout=subprocess.PIPE) as show:
        assert show.stdout
        return sum(item["type"] == "launch" and len(item["writes"]) == 1
                   for item in map(json.loads, show.stdout))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path,
                        default=Path(__file__).parents[1] / "build/test-plain")
    parser.add_argument("--launches", type=int, default=1_000_000)
    parser.add_argument("--gpu", action="store_true", help="use what tests/gpu/test_cuda.py built")
    options = parser.parse_args()
    build = options.build.resolve()
    folder = build / "tests" / ("gpu-scenarios" if options.gpu else "bin/cuda")
    environment = {**os.environ, "KERNTAPE_DOUBLE_KERNELS": str(folder / "kernels.so")}
    print("launches  with their write  untraced MiB  recorded MiB  added MiB  recorded CPU s")
    for launches in options.launches // 10, options.launches:
        program: list[object] = [folder / "scenarios", folder / "kernels.fatbin", "workers",
                                 launches // THREADS]
        with tempfile.TemporaryDirectory() as scratch:
            kerntape, tape = build / "bin/kerntape", Path(scratch) / "threads.tape"
            untraced, _ = measure(program, environment)
            recorded, seconds = measure([kerntape, "record", "-o", tape, "--", *program],
                                        environment)
            print(f"{launches:8} {count_observed(kerntape, tape):17} {untraced:13.1f}"
                  f" {recorded:13.1f} {recorded - untraced:10.1f} {seconds:15.2f}", flush=True)


if __name__ == "__main__":
    main()
