"""The source tree has the shape that docs/architecture.md gives it."""

import re
import unittest

from harness import SOURCE

LAYERS = re.search(r"foreach\(layer ([^)]+)\)", (SOURCE / "CMakeLists.txt").read_text())[1].split()
CAPTURE_PARTS = ["", "process", "memory", "plan", "flight", "store", "audit", "work", "graphs",
                 "life"]
NEUTRAL_LAYERS = ["base", "tape", "capture", "flow", "analysis"]
VENDOR_WORDS = {"amd", "chipstar", "cl", "cu", "cubin", "cublas", "cuda", "cudnn", "cupti", "hip",
                "hiprtc", "nvidia", "nvrtc", "nvtx", "opencl", "pocl", "ptx", "rocm", "roctx",
                "vendor"}
# Another tool's file format and variable, which its users keep.
BORROWED_NAMES = re.compile("HipInterceptLayer|HIP_TRACE_LOCATION")
IMPORTER = SOURCE / "src" / "tape" / "import.c"


def code_lines(layer):
    """(file, line number, text), less comments."""
    for file in sorted((SOURCE / "src" / layer).rglob("*.[ch]")):
        code = re.sub(r'("(?:\\.|[^"\\\n])*")|/\*.*?\*/',
                      lambda found: found[1] or "\n" * found[0].count("\n"),
                      file.read_text(), flags=re.S)
        for number, line in enumerate(code.splitlines(), 1):
            yield file, number, line


def words_of(line):
    """Splits at capitals too, so that cuInit and CUstream both begin with "cu"."""
    line = BORROWED_NAMES.sub("", line)
    return {word.lower() for pattern in ("[a-zA-Z]+", "[A-Z]?[a-z]+", "[A-Z]{2,}")
            for word in re.findall(pattern, line)}


class Layers(unittest.TestCase):
    def test_every_folder_is_a_layer(self):
        self.assertEqual({folder.name for folder in (SOURCE / "src").iterdir()}, set(LAYERS))

    def test_a_layer_includes_only_itself_and_lower_ones(self):
        self.assertEqual([
            f"{file}:{number}: {line}" for height, layer in enumerate(LAYERS)
            for file, number, line in code_lines(layer)
            if (included := re.match(r'#\s*include "([^/"]+)/', line))
            and included[1] not in LAYERS[:height + 1]], [])

    def test_a_part_of_capture_includes_only_itself_and_lower_ones(self):
        def height(path):
            return CAPTURE_PARTS.index(path.rpartition("/")[0])

        folder = SOURCE / "src" / "capture"
        self.assertEqual([
            f"{file}:{number}: {line}" for file, number, line in code_lines("capture")
            if (included := re.match(r'#include "capture/(.+)"', line))
            and height(included[1]) > height(str(file.relative_to(folder)))], [])

    def test_other_layers_include_no_part_of_capture(self):
        self.assertEqual([
            f"{file}:{number}: {line}" for layer in LAYERS if layer != "capture"
            for file, number, line in code_lines(layer)
            if re.match(r'#include "capture/.+/', line)], [])

    def test_the_core_names_no_vendor(self):
        self.assertEqual([
            f"{file}:{number}: {line}" for layer in NEUTRAL_LAYERS
            for file, number, line in code_lines(layer)
            if file != IMPORTER and words_of(line) & VENDOR_WORDS], [])


if __name__ == "__main__":
    unittest.main()
