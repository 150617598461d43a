"""A program with textures and surfaces, on NVIDIA's runtime and driver."""

import shutil
from pathlib import Path

import harness
from texture_cases import TextureCases


class Textures(TextureCases, harness.TestCase):
    def setUp(self):
        super().setUp()
        if not shutil.which("nvidia-smi"):
            self.skipTest("no NVIDIA GPU")
        self.program = self.folder / "textures"
        self.execute("nvcc", "-arch=native", Path(__file__).with_name("textures.cu"),
                     "-o", self.program)


if __name__ == "__main__":
    harness.main()
