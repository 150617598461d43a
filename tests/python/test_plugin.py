"""The pytest plug-in, on small suites that run kernels on PoCL."""

import textwrap
import unittest
from xml.etree import ElementTree

import harness
import with_package
from with_package import PYTHON

HEADER = "import os\nimport pytest\nimport device\n"


class PluginTest(harness.TestCase):
    environment = {"PYTHONPATH": with_package.PATH, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1,
                   "PYTEST_PLUGINS": "kerntape.pytest_plugin,xdist.plugin"}

    def write(self, suite):
        (self.folder / "test_suite.py").write_text(HEADER + textwrap.dedent(suite))

    def pytest(self, *words, status, **options):
        """By test: its outcome, and its message."""
        self.output = self.execute(PYTHON, "-m", "pytest", "--junitxml", "junit.xml", *words,
                                   status=status, **options).stdout
        return {case.get("name"): next(((part.tag, part.text or "") for part in case),
                                       ("passed", ""))
                for case in ElementTree.parse(self.folder / "junit.xml").iter("testcase")}

    def assert_outcomes(self, results, expected):
        self.assertEqual({name: outcome for name, (outcome, _) in results.items()}, expected,
                         self.output)


class Audit(PluginTest):
    def test_three_tests_of_thirteen_are_not_deterministic(self):
        self.write("""
            @pytest.mark.parametrize("number", range(13))
            def test_kernel(number):
                device.apply("scale", device.upload(range(64)), 2.0).get()
                if number in (2, 7, 8):
                    device.apply("add_clock", device.upload(range(64))).get()
            """)
        results = self.pytest("--kerntape=audit", "-n", "2", status=1)
        self.assert_outcomes(results, {f"test_kernel[{number}]":
                                       "failure" if number in (2, 7, 8) else "passed"
                                       for number in range(13)})
        self.assertRegex(results["test_kernel[7]"][1], "nondeterministic: .*\n  add_clock")


class Nan(PluginTest):
    def test_each_test_has_its_own_verdict(self):
        self.write("""
            import kerntape

            @pytest.mark.parametrize("value", [4, -1, 9, -2], ids=["a", "a > b", "c", "d"])
            def test_root(value):
                with kerntape.range("inner"):
                    device.apply("root", device.upload([1, value])).get()

            def test_wrong():
                assert 1 == 2

            @pytest.mark.skip
            def test_skipped():
                pass

            @pytest.mark.xfail
            def test_known():
                device.apply("root", device.upload([-1])).get()
            """)
        results = self.pytest("--kerntape=nan", status=1)
        self.assert_outcomes(results, {
            "test_root[a]": "passed", "test_root[a > b]": "failure", "test_root[c]": "passed",
            "test_root[d]": "failure", "test_wrong": "failure", "test_skipped": "skipped",
            "test_known": "skipped"})
        self.assertRegex(results["test_root[d]"][1], r"reaches the host\n  root \(launch 4\)")
        self.assertIn("assert 1 == 2", results["test_wrong"][1])
        self.pytest("--kerntape=nan", "-k", "wrong", status=1)
        self.assertIn("Inconclusive: no test made a GPU call", self.output)

    def test_a_crash_fails_the_test_that_it_ends(self):
        self.write("""
            def test_first():
                pass

            def test_dies():
                os._exit(0)

            def test_last():
                pass
            """)
        self.assert_outcomes(self.pytest("--kerntape=nan", status=1),
                             {"test_first": "passed", "test_dies": "failure"})
        self.assertIn("later tests did not run", self.output)

    def test_an_error_in_collection_is_shown(self):
        self.write("import absent_module")
        self.pytest("--kerntape=nan", status=2)
        self.assertIn("No module named 'absent_module'", self.output)


class Baseline(PluginTest):
    def test_a_baseline_is_stored_and_compared(self):
        self.write("""
            @pytest.mark.kerntape_baseline(atol=0.01)
            def test_nudge():
                amount = float(os.environ["AMOUNT"])
                device.apply("scale", device.upload([1, 2, 3 + amount]), 2.0).get()

            def test_plain():
                pass
            """)
        self.pytest("--kerntape-update", status=0, env={"AMOUNT": 0})
        self.assertTrue((self.folder / "baselines/test_suite/test_nudge.tape").is_dir())
        self.pytest("test_suite.py::test_nudge", "-n", "1", status=0, env={"AMOUNT": 0.001})
        results = self.pytest(status=1, env={"AMOUNT": 1, "TMPDIR": self.folder})
        self.assert_outcomes(results, {"test_nudge": "failure", "test_plain": "passed"})
        self.assertIn("element 2:  3 in A,  4 in B", results["test_nudge"][1])


if __name__ == "__main__":
    unittest.main()
