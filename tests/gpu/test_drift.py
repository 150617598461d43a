"""Sketches and drift on an NVIDIA GPU, with the model of tests/drift."""

import ctypes.util
import json
import os
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness

sys.path.append(str(harness.SOURCE / "tests" / "drift"))
import grading  # noqa: E402
import slips  # noqa: E402

PORT = grading.VARIANTS.with_name("port.py")
ARRAYS = Path(__file__).with_name("sketch_arrays.py")
NETWORK_PORT = Path(__file__).with_name("network_port.py")


class DriftTest(grading.Variants, harness.TestCase):
    def keep(self, names):
        """Leaves these variants' logs, with no modules, in KERNTAPE_KEEP."""
        if not os.environ.get("KERNTAPE_KEEP"):
            return
        path = Path(os.environ["KERNTAPE_KEEP"]) / f"drift-{self._testMethodName}.tar.xz"
        with tarfile.open(path, "w:xz", preset=1) as kept:
            for name in filter(self.folders.get, names):
                kept.add(self.folders[name] / "events.log", f"{name.replace(' ', '_')}/events.log")

    def check_kernel(self):
        """The device's sketches against those that the host takes of the stored values."""
        tapes = [self.record(sys.executable, ARRAYS, flags=flags).tape
                 for flags in (["--sketch"], ["--level", "full"])]
        report = json.loads(self.kerntape("drift", *tapes, "--json", status=None).stdout)
        print("device / host:", slips.describe(report))
        return report

    def test_a_port_to_jax(self):
        environment = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        for words in "torch", "jax", "jax 1.01":
            tape = self.record(sys.executable, PORT, *words.split(), flags=["--sketch"],
                               env=environment).tape
            self.folders[words], = (log.parent for log in tape.glob("*/events.log"))
        self.keep(self.folders)
        self.assertEqual([self.drift("torch", words)["verdict"] for words in ("jax", "jax 1.01")],
                         ["close", "drifts"])

    def test_a_port_from_opencl(self):
        if not ctypes.util.find_library("nvidia-opencl"):
            self.skipTest("the driver's libnvidia-opencl.so.1 is not installed")
        (self.folder / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
        self.folders["opencl"] = self.record(harness.PROGRAMS / "drift_network", "fused",
                                             flags=["--sketch"],
                                             env={"OCL_ICD_VENDORS": self.folder}).tape
        for slope in "1", "1.01":
            self.folders[slope] = self.record(sys.executable, NETWORK_PORT, slope,
                                              flags=["--sketch"]).tape
        self.assertEqual(self.drift("opencl", "1")["verdict"], "close")
        self.assertEqual(self.drift("opencl", "1.01")["first"]["launch"], 3)

    def test_llama(self):
        sound = ["fused", "bf16", "fused bf16"]
        batches = ["inference bf16 batch=1", "inference bf16 batch=8"]
        planted = [f"fused {words}{slip}" for words in ("", "bf16 ") for slip in slips.SLIPS]
        kept = ["plain", "compiled", *sound, *batches, *planted]
        with ThreadPoolExecutor() as pool:
            compiled = pool.submit(self.record_variants, sys.executable, "cuda", ["compiled"])
            kernel = pool.submit(self.check_kernel)
            rows = pool.submit(self.record_variants, sys.executable, "cuda", batches,
                               ["--sketch-rows", "0/8"])
            try:
                self.record_variants(sys.executable, "cuda", ["plain", *sound, *planted])
            finally:
                self.keep(kept)
            verdicts = [self.drift("plain", words)["verdict"] for words in sound]
            named = [len(self.named_slips("plain", words)) for words in ("fused", "fused bf16")]
        self.keep(kept)
        compiled.result()
        verdicts.append(self.drift("plain", "compiled")["verdict"])
        rows.result()
        self.assertIn(self.drift(*batches)["verdict"], ("identical", "close"))
        self.assertGreater(kernel.result()["matched"], 60)
        self.assertNotIn("first_unequal", kernel.result())
        self.assertEqual(verdicts, ["close"] * 4)
        self.assertTrue(named[0] >= 9 and named[1] >= 7, named)


if __name__ == "__main__":
    harness.main()
