"""Real OpenCL programs, each of a kind that a diff could misjudge."""

import shutil
from pathlib import Path

import harness
import scenario


class TestCase(scenario.TestCase):
    program = harness.PROGRAMS / "compare_program"

    def runs(self, name, *faults):
        return [self.plant(name, fault) for fault in faults]


class Answers(TestCase):
    def test_queues_that_share_an_input(self):
        self.assert_first(*self.runs("shared_input", 0, 1), launch=1, cause="code",
                          reaches_host=True)

    def test_input_in_the_host_s_own_array(self):
        self.assert_first(*self.runs("host_pointer", 0, 1), cause="input", reaches_host=True)

    def test_first_contents_that_differ_have_an_element(self):
        tapes = [self.plant("host_pointer", fault, "--level", "full") for fault in (0, 1)]
        self.assertIn("element", self.assert_first(*tapes, type="alloc", cause="input"))

    def test_another_buffer_is_named_where_it_was_written(self):
        good, wrong, curious = self.runs("slip", 0, 1, 2)
        for tapes in (good, wrong), (wrong, good):
            self.assert_first(*tapes, launch=2, detail="other_buffer", argument=1, certain=True)
        report = self.diff(good, curious)
        self.assertEqual((report["verdict"], report["extras"]["b"]["transfers"]), ("same", 2))

    def test_a_scratch_launch_before_each_real_one(self):
        tapes = [self.record(self.program, "scratch_launches", fault, 4500).tape
                 for fault in (0, 1)]
        report = self.diff(*tapes)
        self.assertEqual((report["verdict"], report["equal_launches"]), ("same", 4500), report)

    def test_a_missing_wait_names_both_operations(self):
        ordered, lucky, unlucky = self.runs("missing_wait", 0, 1, 2)
        for other in ordered, lucky:
            first = self.assert_first(other, unlucky, launch=1, detail="race", certain=True)
            self.assertEqual(first["with"]["type"], "copy")

    def test_an_array_that_changes_under_a_queued_upload(self):
        first = self.assert_first(*self.runs("early_reuse", 0, 1), type="copy", detail="race")
        self.assertEqual(first["with"]["type"], "host_write")

    def test_a_queued_upload_is_stored_as_it_arrived(self):
        tapes = [self.record_faithfully(self.program, "early_reuse", fault,
                                        flags=["--level", "replay"]).tape for fault in (0, 1)]
        self.assertEqual(self.show(tapes[1], type="gap"), [])
        self.assert_first(*tapes, type="copy", detail="race", element=0)
        self.kerntape("replay", tapes[1])
        full = self.plant("early_reuse", 1, "--level", "full")
        self.assertEqual(["can hide a race" in self.kerntape("show", tape, "--summary").stdout
                          for tape in (tapes[1], full)], [False, True])

    def test_sub_buffers_that_lie_elsewhere(self):
        good, moved, wrong = self.runs("pool", 0, 1, 2)
        self.assert_same(good, moved)
        self.assert_first(good, wrong, launch=2, detail="scalar", certain=True)

    def test_padding_that_nothing_reads_hides_nothing(self):
        good, again, wrong = self.runs("unset_padding", 0, 0, 1)
        self.assertEqual([(each["type"], each.get("launch"), each["reaches_host"], each["certain"])
                          for each in self.diff(good, wrong)["origins"]],
                         [("copy", None, False, True), ("launch", 2, True, True)])
        self.assertIn("The first difference that reaches the host is at launch 2",
                      self.kerntape("diff", good, wrong, status=1).stdout)
        self.assertIn("No difference was seen to reach the host",
                      self.kerntape("diff", good, again, status=1).stdout)
        self.assert_same(good, again, "--ignore", "^copy$")

    def test_runs_that_both_died_before_any_launch(self):
        report = self.diff(*(self.plant("dies_early", 0, status=1) for _ in "ab"))
        self.assertEqual(report["verdict"], "inconclusive")
        self.assertIn("status 1", report["reason"])


class Baselines(TestCase):
    """baselines-1.tar.xz holds this program's tapes in format 1, each without a fault."""

    def setUp(self):
        super().setUp()
        shutil.unpack_archive(Path(__file__).with_name("baselines-1.tar.xz"), self.folder)

    def test_a_new_recording_compares_with_an_old_one(self):
        for name, fault, expected in (("slip", 1, {"launch": 2, "cause": "launch"}),
                                      ("host_pointer", 1, {"cause": "input"}),
                                      ("early_reuse", 1, {"type": "copy", "cause": "input"})):
            with self.subTest(name):
                good, wrong = self.runs(name, 0, fault)
                self.assert_same(f"{name}.tape", good)
                self.assert_same(good, f"{name}.tape")
                self.assert_first(f"{name}.tape", wrong, **expected)

    def test_an_old_tape_replays(self):
        self.assert_replays("slip.tape")


if __name__ == "__main__":
    harness.main()
