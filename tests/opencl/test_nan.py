"""NaNs that a real runtime computes, in new memory that is filled with zeros or with NaNs."""

from pathlib import Path

import harness
import scenario

PYTHON = "/usr/bin/python3"


class NanTest(scenario.TestCase):
    def search(self, kernels, fill, status, printed):
        if not Path(PYTHON).exists() or self.execute(PYTHON, "-c", "import pyopencl",
                                                     status=None).returncode:
            self.skipTest("python3-pyopencl is not installed")
        run = self.record(PYTHON, Path(__file__).with_name("nan_script.py"), *kernels.split(),
                          flags=["--fill", fill])
        self.assertEqual(int(run.stdout), printed)
        report, = self.show(run.tape, "--nan", status=status)
        return [(origin["kernel"], origin["fate"], [step["type"] for step in origin["path"]])
                for origin in report["origins"]]

    def test_a_read_of_unset_memory_is_exposed_although_no_byte_changes(self):
        self.assertEqual(self.search("gemv bias", "0xff", status=1, printed=4096),
                         [("gemv", "reached_host", ["launch", "copy"])])

    def test_a_fill_that_is_written_over_is_no_nan(self):
        self.assertEqual(self.search("set bias", "0xff", status=0, printed=0), [])

    def test_a_nan_written_over_the_fill_is_found(self):
        self.assertEqual(self.search("set divide", "0xff", status=1, printed=1),
                         [("divide", "reached_host", ["copy"])])

    def test_a_nan_that_the_host_never_gets_is_found(self):
        self.assertEqual(self.search("set divide clean", "0", status=1, printed=0),
                         [("divide", "discarded", [])])


if __name__ == "__main__":
    harness.main()
