#!/usr/bin/env python3
"""Times a step of each workload untraced, under kerntape and under its peers, on one NVIDIA GPU.

Several runs start together, since starting takes longer than measuring. Each does one step and
waits; they then take turns, one at a time. Every ratio is to the untraced run of the same workload.
The host's speed drifts by several percent, so a small cost takes many --rounds to tell.
"""

import argparse
import json
import runpy
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

BENCH = Path(__file__).resolve().parent
MODES = {
    "gpt2": "untraced step calls digest no-context sketch hooks exact snapshot debug-mode anomaly "
            "nsys",
    "resnet50": "untraced step calls digest ring catch no-context sketch hooks exact full watch "
                "watch-launches cupti debug-mode anomaly nsys untraced-again",
    "resnet50-ddp": "untraced digest",
    "llama": "untraced step calls digest",
    "decode": "untraced calls digest",
    "decode-graph": "untraced calls digest",
    "jax": "untraced digest",
}
# Bounded by device memory: JAX takes most of it, a Llama run a third, and a GPT-2 run a quarter.
AT_ONCE = {"gpt2": 3, "llama": 2, "jax": 1}
WARM_UP, TURN = 8, 32  # steps; the first of each turn are not counted
# These time one cold step: the first that is recorded, or the one with the snapshot.
COLD_STEP = 3
# The slow modes take one short turn.
FEW_STEPS = {"debug-mode": 5, "anomaly": 5, "full": COLD_STEP, "snapshot": 8, "exact": 8,
             "hooks": 4}
SNAPSHOT_LAUNCH = 3547  # the softmax over the vocabulary, which has the largest buffers
CHUNK_BYTES = 16384


@dataclass
class Run:
    workload: str
    mode: str
    tape: Path
    process: "subprocess.Popen[str]"
    figures: dict[str, float] = field(default_factory=dict)


def bare_cupti_client(folder: Path) -> Path:
    """Asks CUPTI for a record of each kernel, as `watch` does, and only counts them."""
    client, tests = folder / "libcount_kernels.so", BENCH.parent / "tests" / "gpu"
    flags = runpy.run_path(str(tests / "cupti_count.py"))["cupti_flags"]()
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", client, tests / "count_kernels.c",
                    *flags], check=True)
    return client


def command_for(options: argparse.Namespace, workload: str, mode: str, tape: Path) -> list[str]:
    record = [options.kerntape, "record", "-o", str(tape)]
    steps, extra = FEW_STEPS.get(mode, TURN * options.rounds), []
    prefixes = {
        "step": [*record, "--level", "step", "--"],
        "calls": [*record, "--level", "calls", "--"],
        "digest": [*record, "--"],
        "ring": [*record, "--keep-last", "256M", "--"],
        "catch": [*record, "--keep-last", "256M", "--catch", "nan", "--"],
        "no-context": [*record, "--no-context", "--"],
        "sketch": [*record, "--sketch", "--"],
        "exact": [*record, "--exact", "--"],
        "snapshot": [*record, "--launch", str(SNAPSHOT_LAUNCH), "--"],
        "full": [*record, "--level", "full", "--only-profiled", "--"],
        "watch": [options.kerntape, "watch", "-o", str(tape), "--"],
        "watch-launches": [options.kerntape, "watch", "--launches-only", "-o", str(tape), "--"],
        "nsys": [options.nsys, "profile", "--trace=cuda", "--sample=none", "--cpuctxsw=none",
                 "--output", str(tape)],
    }
    if mode in ("debug-mode", "anomaly", "hooks"):
        extra = ["--peer", mode]
    elif mode == "cupti":
        prefixes[mode] = ["env", f"CUDA_INJECTION64_PATH={bare_cupti_client(tape.parent)}"]
    elif mode == "full":
        extra = ["--profile-from", str(COLD_STEP)]
    return [*prefixes.get(mode, []), sys.executable, str(BENCH / "train.py"), workload,
            "--timed", str(TURN), "--steps", str(steps), *extra]


def device_bytes_used() -> int:
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits", "--id=0"]
    return int(subprocess.check_output(query)) << 20


def wait_until_ready(run: Run) -> None:
    assert run.process.stdout
    while run.process.stdout.readline() not in ("ready\n", ""):
        pass


def take_turn(run: Run) -> None:
    assert run.process.stdin
    print("go", file=run.process.stdin, flush=True)
    wait_until_ready(run)


def step_seconds(mode: str, seconds: list[float]) -> float:
    """The mean, so that sweeps and other occasional work count."""
    if mode == "full":
        return seconds[-1]
    if mode == "snapshot":
        return max(seconds[1:])
    warm_up = min(WARM_UP, len(seconds) // 2)
    return statistics.mean(value for step, value in enumerate(seconds) if step % TURN >= warm_up)


def measure(options: argparse.Namespace, run: Run) -> None:
    held = device_bytes_used()
    lines = run.process.communicate("go\n")[0].splitlines()
    reports = [json.loads(line) for line in lines if line.startswith('{"seconds"')]
    if not reports:
        print(f"{run.workload} {run.mode}: failed with status {run.process.returncode}")
        return
    run.figures = {"seconds": step_seconds(run.mode, reports[0]["seconds"]),
                   "processor": step_seconds(run.mode, reports[0]["processor_seconds"]),
                   "host": reports[0]["host_bytes"], "device": held - device_bytes_used()}
    if options.verbose:
        print(run.workload, run.mode, [round(s * 1e3, 1) for s in reports[0]["seconds"]])
    if run.mode == "digest" and not run.workload.endswith("-ddp"):
        weigh_tape(options, run, len(reports[0]["seconds"]))


def weigh_tape(options: argparse.Namespace, run: Run, steps: int) -> None:
    listing = subprocess.run([options.kerntape, "show", str(run.tape), "--json"], text=True,
                             stdout=subprocess.PIPE, check=False).stdout
    launches = [item for item in map(json.loads, listing.splitlines()) if item["type"] == "launch"]
    chunks = sum(write["chunks"] for launch in launches for write in launch["writes"])
    size = sum(log.stat().st_size for log in run.tape.glob("*/events.log"))
    run.figures |= {"launches": len(launches) / steps, "tape": size / max(len(launches), 1),
                    "changed": chunks * CHUNK_BYTES / steps,
                    "read": sum(launch["bytes_read"] for launch in launches) / steps}


def print_row(run: Run, untraced: dict[str, float], bandwidth: float) -> None:
    if not run.figures or not untraced:
        return
    figures = run.figures
    row = (f"{run.workload:13}{run.mode:15}{figures['seconds'] * 1e3:9.1f} ms"
           f"{figures['seconds'] / untraced['seconds']:8.3f}x"
           f"{(figures['processor'] - untraced['processor']) * 1e3:+8.1f} ms CPU"
           f"{(figures['host'] - untraced['host']) / 2**20:+8.0f} MiB host"
           f"{(figures['device'] - untraced['device']) / 2**20:+7.0f} MiB device")
    if "tape" in figures:
        row += f"{figures['launches']:7.0f} launches a step{figures['tape']:6.0f} B each"
        floor = untraced["seconds"] + figures["changed"] / bandwidth
        row += (f"\n{run.workload:13}{'floor':15}{floor * 1e3:9.1f} ms"
                f"{floor / untraced['seconds']:8.3f}x  a step changes "
                f"{figures['changed'] / 1e9:.3g} GB, and digest reads {figures['read'] / 1e9:.3g}")
    print(row, flush=True)


def run_workload(options: argparse.Namespace, workload: str, folder: Path,
                 bandwidth: float) -> None:
    modes = [mode for mode in MODES[workload].split()
             if (mode == "untraced" or not options.modes or mode in options.modes)
             and (mode != "nsys" or options.nsys)]
    untraced: dict[str, float] = {}
    at_once = AT_ONCE.get(workload, len(modes))
    for first in range(0, len(modes), at_once):
        runs = []
        for mode in modes[first:first + at_once]:
            tape = folder / f"{workload}-{mode}.tape"
            runs.append(Run(workload, mode, tape, subprocess.Popen(
                command_for(options, workload, mode, tape), text=True, stdin=subprocess.PIPE,
                stdout=subprocess.PIPE, stderr=None if options.verbose else subprocess.DEVNULL)))
        for run in runs:
            wait_until_ready(run)
        for run in runs * (options.rounds - 1):
            if run.mode not in FEW_STEPS and run.process.poll() is None:
                take_turn(run)
        for run in runs:
            measure(options, run)
            untraced = untraced or run.figures
            print_row(run, untraced, bandwidth)
            if run.mode == "full":
                shutil.rmtree(run.tape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kerntape", default=str(BENCH.parent / "build" / "bin" / "kerntape"))
    parser.add_argument("--nsys", default=shutil.which("nsys"), help="Nsight Systems' program")
    parser.add_argument("--workloads", nargs="+", choices=MODES, default=list(MODES))
    parser.add_argument("--modes", nargs="+", help="only these, beside the untraced run")
    parser.add_argument("--rounds", type=int, default=1, help=f"turns of {TURN} steps for each run")
    parser.add_argument("--tapes", type=Path, help="keep the tapes here, instead of in /dev/shm")
    parser.add_argument("--verbose", action="store_true", help="print each step's milliseconds")
    options = parser.parse_args()
    start = time.monotonic()
    bandwidth = float(subprocess.check_output([sys.executable, BENCH / "bandwidth.py"]))
    print(f"the device reads {bandwidth / 1e9:.0f} GB/s")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        for workload in options.workloads:
            run_workload(options, workload, options.tapes or Path(scratch), bandwidth)
    print(f"measured in {time.monotonic() - start:.0f} s")


if __name__ == "__main__":
    main()
