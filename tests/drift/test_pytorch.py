"""drift on the values and the context of a real PyTorch, mirrored on the CUDA double."""

import os
import shutil
from pathlib import Path

import grading
import harness
import slips

THOROUGH = bool(os.environ.get("KERNTAPE_THOROUGH"))
BUILT = harness.PROGRAMS / "drift"


class LlamaTest(grading.Variants, harness.TestCase):
    def setUp(self):
        super().setUp()
        launcher = shutil.which("torchrun")
        self.python = os.environ.get("KERNTAPE_TORCH_PYTHON") or (
            launcher and Path(launcher).with_name("python3"))
        if not self.python or not (harness.PROGRAMS / "cuda" / "libcuda.so.1").exists():
            self.skipTest("needs PyTorch, and CUDA 13's compiler and headers")
        self.environment = {
            "LD_LIBRARY_PATH": harness.PROGRAMS / "cuda",
            "KERNTAPE_DOUBLE_KERNELS": BUILT / "deliver.so",
            "KERNELS_FATBIN": BUILT / "deliver.fatbin",
            "DEVICE_LIBRARY": harness.PROGRAMS / "context" / "libcontext_device.so"}
        if harness.SANITIZE:  # which looks for __cxa_throw as it starts
            library = Path(self.python).parents[1] / "lib" / "libstdc++.so.6"
            self.environment["LD_PRELOAD"] = f"{harness.sanitizer_runtime()} {library}"

    def test_sound_pairs_are_close_and_slips_are_named(self):
        sound = ["fused bf16", "compiled bf16"]
        planted = {"compiled": ["eps"], "fused bf16": ["derivative"],
                   "fused": ["detached", *slips.OMISSIONS]}
        self.record_variants(self.python, "double", [
            "plain", *sound, *(f"{words} {slip}" for words in planted for slip in planted[words])])
        for words in sound:
            self.assertEqual(self.drift("plain", words)["verdict"], "close")
            self.assertEqual(self.drift(words, "plain")["verdict"], "close")
        for words, names in planted.items():
            self.assertEqual(self.named_slips("plain", words, names), names)
        chart = self.kerntape("drift", self.folders["plain"], self.folders["compiled eps"],
                              "--html", "page.html", status=1).stdout
        self.assertRegex(chart, r"layers\.1\S* +\S+ +#+  <- the jump")

    def test_a_port_to_opencl(self):
        if harness.SANITIZE:
            self.skipTest("the other tests take the same paths")
        self.folders["cuda"] = self.record(self.python, Path(__file__).with_name("port.py"),
                                           "double", flags=["--sketch"]).tape
        self.environment = {"OCL_ICD_VENDORS": "pocl.icd"}
        for slope in 1, 1.01:
            self.folders[slope] = self.record(harness.PROGRAMS / "drift_network", "fused",
                                              f"slope={slope}", flags=["--sketch"]).tape
        self.assertEqual(self.drift("cuda", 1)["verdict"], "close")
        self.assertEqual(self.drift("cuda", 1.01)["first"]["in_b"]["launch"], 3)

    def test_all_slips(self):
        if not THOROUGH:
            self.skipTest("set KERNTAPE_THOROUGH")
        self.record_variants(self.python, "double", [
            "plain", "fused", "compiled", "bf16", "adam", "adam fused bf16",
            *(f"fused {words}{slip}" for words in ("", "bf16 ") for slip in slips.SLIPS)])
        for pair in (("plain", "fused"), ("plain", "compiled"), ("plain", "bf16"),
                     ("adam", "adam fused bf16")):
            self.assertEqual(self.drift(*pair)["verdict"], "close")
        self.assertGreaterEqual(len(self.named_slips("plain", "fused")), 9)
        self.assertGreaterEqual(len(self.named_slips("plain", "fused bf16")), 7)


if __name__ == "__main__":
    harness.main()
