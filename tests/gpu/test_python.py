"""The Python package with PyTorch on an NVIDIA GPU: that of the build, or of KERNTAPE_WHEEL."""

import os
import shutil
import sys
import unittest

import harness

MODEL = """
import kerntape, numpy, torch

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(64, 48), torch.nn.GELU()).cuda().bfloat16()
x = torch.randn(4, 8, 64).cuda().bfloat16()
for _ in range(3):
    kerntape.step()
    with kerntape.range("encoder"):
        y = model(x)
    kerntape.mark(y, "logits")
    y.float().sum().backward()
numpy.save("expected.npy", y.detach().float().cpu().numpy())
"""

READER = """
import kerntape, numpy

tape, expected = kerntape.open("run.tape"), numpy.load("expected.npy")
assert [step.step for step in tape.steps] == [1, 2, 3], list(tape.steps)
mark = tape.marks[3]
writer = mark.writer
assert (writer.context.operator, writer.range) == ("aten::gelu", "encoder"), writer
numpy.testing.assert_array_equal(mark.value.astype("f4"), expected)
[output] = {buffer.offset: buffer for buffer in writer.buffers if buffer.written}.values()
numpy.testing.assert_array_equal(output.after.astype("f4"), expected)
"""

SUITE = """
import pytest, torch

@pytest.mark.parametrize("number", range(13))
def test_sum(number):
    values, places = torch.randn(1 << 20).cuda(), torch.randint(8, (1 << 20,)).cuda()
    total = torch.zeros(8).cuda()
    (total.index_add_(0, places, values) if number in (2, 7, 8) else values.sum()).cpu()
"""


@unittest.skipUnless(shutil.which("nvidia-smi"), "no NVIDIA GPU")
class Package(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.environment = {"PYTHONPATH": harness.BUILD / "python",
                            "PYTEST_PLUGINS": "kerntape.pytest_plugin"}
        if "KERNTAPE_WHEEL" in os.environ:
            self.python("-m", "pip", "install", "--no-index", "--no-deps", "--target", "site",
                        os.path.abspath(os.environ["KERNTAPE_WHEEL"]))
            self.environment = {"PYTHONPATH": self.folder / "site"}

    def python(self, *words, **options):
        return self.execute(sys.executable, *words, **options)

    def test_a_marked_tensor_has_pytorchs_values(self):
        self.python("-m", "kerntape", "record", "-o", "run.tape", "--level", "full", "--",
                    sys.executable, "-c", MODEL)
        self.python("-c", READER)

    def test_three_tests_of_thirteen_fail_the_audit(self):
        if self.python("-c", "import pytest", status=None).returncode:
            self.skipTest("needs pytest")
        (self.folder / "test_suite.py").write_text(SUITE)
        printed = self.python("-m", "pytest", "--kerntape=audit", "-rf", status=1).stdout
        self.assertEqual([line.split()[1] for line in printed.splitlines() if "FAILED" in line],
                         [f"test_suite.py::test_sum[{number}]" for number in (2, 7, 8)], printed)

    def test_slow_the_page_for_gpt2_is_small(self):
        self.python("-m", "kerntape", "hunt", "--html", "page.html", "--", sys.executable,
                    harness.SOURCE / "bench" / "train.py", "gpt2", status=1)
        size = (self.folder / "page.html").stat().st_size
        print(f"The page takes {size:,} bytes")
        self.assertLess(size, 5_000_000)
