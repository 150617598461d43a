#!/usr/bin/env python3
"""Times ten training steps untraced, under `audit`, and under the vendors' checkers, on one GPU.

The runs start together, and take turns after a first step that is neither timed nor audited. So all
of the audit's checks fall in the timed steps. compute-sanitizer is timed for one step.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

BENCH = Path(__file__).resolve().parent
STEPS = 10


def start(kerntape: str, tape: Path, workload: str, mode: str) -> "subprocess.Popen[str]":
    prefixes: dict[str, list[str]] = {
        "untraced": [],
        "audit": [kerntape, "record", "--audit", "all", "--only-profiled", "-o", str(tape), "--"],
        "stream sanitizer": ["env", "TORCH_CUDA_SANITIZER=1"],
        "compute-sanitizer": ["compute-sanitizer"],
    }
    steps = 1 if mode == "compute-sanitizer" else STEPS
    window = ["--profile-from", "2"] if mode == "audit" else []
    return subprocess.Popen(
        [*prefixes[mode], sys.executable, str(BENCH / "train.py"), workload, "--steps",
         str(steps + 1), "--timed", str(STEPS + 1), *window],
        text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def seconds_of_a_step(run: "subprocess.Popen[str]") -> float:
    for line in run.communicate("go\n")[0].splitlines():
        if line.startswith('{"seconds"'):
            timed: list[float] = json.loads(line)["seconds"][1:]
            return sum(timed) / len(timed)
    return float("nan")


def main() -> None:
    modes = ["untraced", "audit", "stream sanitizer", "compute-sanitizer"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kerntape", default=str(BENCH.parent / "build" / "bin" / "kerntape"))
    parser.add_argument("--workloads", nargs="+", default=["resnet50", "gpt2"])
    parser.add_argument("--modes", nargs="+", choices=modes[1:], default=modes[1:])
    parser.add_argument("--tapes", type=Path, help="keep the tapes here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for workload in options.workloads:
            tape = (options.tapes or Path(scratch)) / f"{workload}.tape"
            runs = {mode: start(options.kerntape, tape, workload, mode)
                    for mode in [modes[0], *options.modes]}
            for run in runs.values():
                while run.stdout and run.stdout.readline() not in ("ready\n", ""):
                    pass
            untraced = 0.0
            for mode, run in runs.items():
                seconds = seconds_of_a_step(run)
                untraced = untraced or seconds
                print(f"{workload:10}{mode:19}{seconds * 1e3:9.1f} ms{seconds / untraced:8.2f}x",
                      flush=True)
            report = subprocess.run([options.kerntape, "audit", str(tape)], text=True,
                                    stdout=subprocess.PIPE, check=False).stdout
            print(f"{workload:10}{report.splitlines()[0]}", flush=True)


if __name__ == "__main__":
    main()
