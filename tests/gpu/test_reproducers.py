"""Extracts, builds and runs one launch of each distinct kernel in a training step."""

import collections
import os
import shutil
import statistics
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

import harness

TRAIN = [sys.executable, harness.SOURCE / "bench" / "train.py"]


@unittest.skipUnless(shutil.which("nvidia-smi"), "no NVIDIA GPU")
class EveryKernel(harness.TestCase):
    # Tuning would pick other kernels in the second run.
    environment = {"XLA_PYTHON_CLIENT_MEM_FRACTION": "0.1",
                   "XLA_FLAGS": "--xla_gpu_autotune_level=0"}

    def outcome(self, tape, launch):
        folder = f"repro-{launch}"
        run = self.kerntape("extract", tape, "--launch", launch, "-o", folder, status=None)
        if not run.returncode:
            files = self.folder.glob(f"{folder}/data/*")
            self.sizes.append(sum(file.stat().st_size for file in files))
            run = self.execute("make", "-s", "-C", folder, "run", status=None)
            shutil.rmtree(self.folder / folder)
        if "different results" in run.stdout:
            return "varies"
        if "bit for bit" in run.stdout and not run.returncode:
            return "bit for bit"
        print(f"launch {launch}: {run.stdout[-600:]}{run.stderr[-600:]}", flush=True)
        return "failed"

    def check(self, *workload):
        self.sizes = []
        listing = self.show(self.record(*TRAIN, *workload).tape, type="launch")
        last = {item["kernel"]: item["launch"] for item in listing[len(listing) // 2:]}
        tape = self.record(*TRAIN, *workload,
                           flags=["--launch", ",".join(map(str, sorted(last.values())))]).tape
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            outcomes = dict(zip(last, pool.map(lambda n: self.outcome(tape, n), last.values())))
        print(*workload, dict(collections.Counter(outcomes.values())),
              f"data: median {statistics.median(self.sizes):,.0f} B, most {max(self.sizes):,} B")
        self.assertEqual([name[:200] for name in outcomes if outcomes[name] == "failed"], [])

    def test_gpt2(self):
        self.check("gpt2", "--batch", 1)

    def test_resnet50(self):
        self.check("resnet50", "--batch", 4)

    def test_jax(self):
        self.check("jax", "--batch", 1)


if __name__ == "__main__":
    harness.main()
