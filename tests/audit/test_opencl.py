"""Audits on PoCL."""

import shutil

import harness
import scenario
from audited import AuditTest

PROGRAM = harness.PROGRAMS / "audit_opencl_program"


class OpenCL(AuditTest, scenario.TestCase):
    def play_both(self, name, **expected):
        mended = self.audit("--", PROGRAM, name, 0)
        self.assert_clean(mended)
        self.assertEqual(mended["output"], self.execute(PROGRAM, name, 0).stdout.splitlines())
        return self.assert_finds(self.audit("--", PROGRAM, name, 1), **expected)

    def test_a_queue_that_does_not_wait(self):
        found = self.play_both("two_queues", check="race", kernel="blend")
        self.assertEqual(found["with"]["type"], "copy")
        self.assertTrue(found["stack"] and found["with"]["stack"])

    def test_a_source_that_is_reused(self):
        self.play_both("reused_source", check="race", detail="source_changed")

    def test_zero_times_unset_memory(self):
        self.play_both("zero_times_unset", check="uninitialized", launch=1)

    def test_a_maximum_that_starts_from_unset_memory(self):
        self.play_both("maximum_from_unset", check="uninitialized", launch=1)

    def test_a_copy_of_unset_memory_is_unset(self):
        self.play_both("copy_of_unset", check="uninitialized", launch=1)

    def test_a_source_that_is_set_while_its_copy_waits(self):
        report = self.audit("--check", "uninitialized", "--", PROGRAM, "gated_copy", 0)
        self.assertEqual((report["findings"], report["checked"]), ([], 1))

    def test_a_write_past_a_sub_buffer(self):
        self.play_both("past_a_sub_buffer", check="out_of_bounds", distance=0)

    def test_a_kernel_prints_once(self):
        self.assertEqual(self.audit("--", PROGRAM, "printing")["output"].count("once"), 1)

    def test_clblast_is_sound(self):
        for routine in ["xdot"] + ["xswap", "xaxpy", "xger", "xgemv"] * scenario.THOROUGH:
            if not shutil.which(f"clblast_test_{routine}"):
                self.skipTest("clblast-tests is not installed")
            report = self.audit("--", f"clblast_test_{routine}", timeout=900)
            self.assert_clean(report)
            self.assertNotRegex("\n".join(report["output"]), r"[1-9]\d* test\(s\) failed")


if __name__ == "__main__":
    harness.main()
