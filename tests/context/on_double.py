"""Runs the programs of this folder on the CUDA double."""

from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent
DOUBLE = harness.PROGRAMS / "cuda"
BUILT = harness.PROGRAMS / "context"


def line_of(path, comment):
    lines = path.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"  # {comment}"))


class DoubleTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        if not (DOUBLE / "scenarios").exists():
            self.skipTest("needs CUDA 13's compiler and headers")
        self.environment = {
            "LD_LIBRARY_PATH": DOUBLE, "KERNTAPE_DOUBLE_KERNELS": DOUBLE / "kernels.so",
            "KERNELS_FATBIN": DOUBLE / "kernels.fatbin",
            "DEVICE_LIBRARY": BUILT / "libcontext_device.so"}

    def contexts(self, tape, *keys, type="launch"):
        """These keys of each operation's context."""
        return [tuple(op.get("context", {}).get(key) for key in keys)
                for op in self.show(tape, type=type)]

    def tensors(self, tape, launch):
        """The type, shape, strides and name of each argument's buffer."""
        return [tuple(buffer.get(key) for key in ("element_type", "shape", "strides", "tensor"))
                for buffer in self.show(tape, "--launch", launch)[0]["buffers"]
                if "argument" in buffer]
