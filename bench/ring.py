#!/usr/bin/env python3
"""Records a long run on PoCL in a ring, with a NaN near its end: bench/ring.py [LAUNCHES]

It prints the recorded process's memory and the tape's size as the run goes on, and then runs a
reproducer of the NaN from that one tape. It needs a build with -DKERNTAPE_TESTS=ON.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

BUILD = Path(os.environ.get("KERNTAPE_BUILD",
                            Path(__file__).resolve().parents[1] / "build/test-plain")).resolve()
KERNTAPE = BUILD / "bin" / "kerntape"
STEP_LAUNCHES, REPORTS = 1000, 10


def report(tape: Path, launches: int) -> None:
    process, = (folder for folder in tape.iterdir() if folder.is_dir())
    status = Path(f"/proc/{process.name.rpartition('-')[2]}/status").read_text()
    resident = int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) << 10
    size = sum(file.stat().st_size for file in process.iterdir())
    print(f"{launches:>12,} launches{resident / 2**20:8.1f} MiB resident"
          f"{size / 2**20:8.1f} MiB on disk", flush=True)


def main() -> None:
    steps = max(int(sys.argv[1] if sys.argv[1:] else 5_000_000) // STEP_LAUNCHES, REPORTS)
    with tempfile.TemporaryDirectory() as folder:
        tape, repro = Path(folder, "ring.tape"), Path(folder, "repro")
        with subprocess.Popen(
                [KERNTAPE, "record", "-o", tape, "--keep-last", "256M", "--catch", "nan",
                 "--step-range", "step", "--", BUILD / "tests" / "bin" / "ring_loop", str(steps),
                 f"rounds={STEP_LAUNCHES // 2}", f"nan={steps - 2}", "pause=1"],
                env={**os.environ, "OCL_ICD_VENDORS": "pocl.icd"}, text=True,
                stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
            assert run.stdin and run.stdout
            for step in range(1, steps + 1):
                run.stdout.readline()
                if step % (steps // REPORTS) == 0:
                    report(tape, step * STEP_LAUNCHES)
                print(file=run.stdin, flush=True)
            run.communicate()
        found = subprocess.run([KERNTAPE, "show", tape, "--nan", "--json"], stdout=subprocess.PIPE,
                               check=False).stdout
        launch = json.loads(found)["nan"]["launch"]
        print(f"the NaN is at launch {launch:,}", flush=True)
        subprocess.run([KERNTAPE, "extract", tape, "--launch", str(launch), "-o", repro],
                       stdout=subprocess.DEVNULL, check=True)
        subprocess.run(["make", "-s", "-C", repro, "run"], check=True)


if __name__ == "__main__":
    main()
