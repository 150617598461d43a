"""Replay, extract and hunt on PoCL: what every runtime must do, and all that needs only one."""

import json
import os
import pty
import re
import subprocess
import sys

import harness
from replay_cases import EveryRuntime, Helpers

SUBJECT = harness.PROGRAMS / "replay_subject_opencl"
KERNELS = harness.SOURCE / "tests" / "replay" / "subject" / "kernels.h"


class OpenclTest(EveryRuntime, harness.TestCase):
    subject = SUBJECT


class ReplayTest(Helpers, harness.TestCase):
    subject = SUBJECT

    def test_repeats_count_results_and_give_their_spread(self):
        tape = self.tape_of("disturb=12")
        report = self.replay(tape, "--launch", 1, "--repeat", 4, status=1)
        self.assert_holds(report, distinct_results=4, equal_runs=0)
        self.assert_holds(report["buffers"][0], name="values", element=12, differing=1)
        self.assertGreater(report["buffers"][0]["max_absolute"], 0)
        self.assertIn("Equal inputs gave 5 different results in 5 runs",
                      self.reproduce(self.extract(tape, 1), reproduces=False))

    def test_other_code_is_swapped_in_and_compared(self):
        tape = self.tape_of("quotient=2", "advance")
        other = self.folder / "other.cl"
        other.write_text(KERNELS.read_text().replace("+ 1.0f", "+ 1.001f"))
        self.replay(tape, "--launch", 2, "--module", KERNELS)
        report = self.replay(tape, "--launch", 2, "--module", other, status=1)
        self.assertAlmostEqual(report["buffers"][0]["max_absolute"], 0.001, 4)
        self.replay(tape, "--launch", 2, "--module", other, "--atol", 0.002)
        self.assert_holds(self.replay(tape, "--module", other, status=1), launch=2)
        other.write_text("__kernel void unrelated(void) {}")
        self.assert_refused("replay", tape, "--launch", 2, "--module", other,
                            naming="has no kernel advance")

    def test_missed_write_shows_at_the_same_sweep(self):
        tape = self.tape_of("tally=500", flags=["--level", "replay"])
        self.assertEqual(self.replay(tape, status=1)["type"], "sweep")

    def test_window_that_closes_is_inconclusive(self):
        tape = self.tape_of("advance", "advance", "advance",
                            flags=["--level", "replay", "--only-launches", "1"])
        self.assertIn("gap", self.replay(tape, status=3)["reason"])

    def test_a_suggested_command_keeps_the_window_and_cannot_be_misread(self):
        tape = self.tape_of("disturb", flags=["--level", "replay", "--only-launches", "1,500"])
        self.assertIn("record --launch 1 '--only-launches=1, 500' -- ",
                      self.kerntape("replay", tape, status=1).stdout)

    def test_each_process_replays(self):
        tape = self.record("sh", "-c", f"{SUBJECT} advance; {SUBJECT} advance disturb",
                           flags=["--level", "full"]).tape
        lines = self.kerntape("replay", tape, "--json", status=1).stdout.splitlines()
        self.assertEqual([json.loads(line)["verdict"] for line in lines], ["same", "different"])
        self.assert_refused("replay", tape, "--launch", 1, naming="--process")
        self.assert_holds(self.replay(tape, "--launch", 2, "--process", 2, status=1), process=2)

    def test_bad_requests_get_one_line(self):
        tape = self.tape_of("advance", flags=[])
        (self.folder / "full").mkdir()
        (self.folder / "full" / "mine").touch()
        stored = self.tape_of("advance")
        for arguments, naming in (
                (["replay", tape], "--level replay"),
                (["replay", tape, "--launch", 1], "record again with --launch 1"),
                (["replay", tape, "--launch", 2], "no launch 2"),
                (["replay", tape, "--launch", 0], "counts from 1"),
                (["replay", tape, "--repeat", "many"], "--repeat"),
                (["replay", tape, "--repeat", 10 ** 9], "at most"),
                (["replay", tape, "--rtol", 0.1], "--launch"),
                (["replay", tape, "--module", "absent.cl"], "absent.cl"),
                (["replay", "absent.tape"], "absent.tape"),
                (["extract", tape, "--launch", 1, "-o", "new"], "no snapshot"),
                (["extract", stored, "--launch", 1, "-o", "full"], "not empty"),
                (["extract", stored, "-o", "new"], "--launch"),
                (["hunt", "-o", "full", "--", SUBJECT], "not empty"),
                (["hunt", "--runs", 1, "--", SUBJECT], "at least 2"),
                (["hunt", "--", SUBJECT, ":::"], ":::"),
                (["hunt", "--nan", "--", SUBJECT, ":::", SUBJECT], "one program"),
                (["hunt", "--", "./absent"], "absent"),
                (["hunt", "--", "true"], "no GPU call")):
            with self.subTest(arguments):
                self.assert_refused(*arguments, naming=naming)
        self.assertFalse((self.folder / "new").exists())
        self.assertEqual([path.name for path in self.folder.glob("hunt-*")], ["hunt-1"])


class ExtractTest(Helpers, harness.TestCase):
    subject = SUBJECT

    def test_edited_source_runs(self):
        folder = self.extract(self.tape_of("advance"), 1)
        source = folder / "kernel.cl"
        source.write_text(source.read_text().replace("+ 1.0f", "+ (THREAD == 3 ? 2.0f : 1.0f)"))
        self.assertRegex(self.reproduce(folder, reproduces=False),
                         r"from byte 1[2-5] of argument 0 \(next\)")
        self.reproduce(folder, f"MODULE={KERNELS}")

    def test_filled_memory_stays_small_and_is_listed(self):
        tape = self.tape_of("sparse", flags=["--launch", 1, "--exact"])
        listing = self.kerntape("extract", tape, "--launch", 1, "-o", "repro").stdout
        self.assertIn("24 MiB of memory, argument 0 (next)", listing)
        data = list((self.folder / "repro" / "data").iterdir())
        self.assertLess(sum(path.stat().st_size for path in data), 140_000)
        self.reproduce("repro")
        data[0].write_bytes(data[0].read_bytes()[:-16])
        self.assertIn("cut off", self.execute("make", "-C", "repro", "run", status=2).stderr)

    def test_shared_virtual_memory_reproduces(self):
        self.assertIn("bit for bit", self.reproduce(self.extract(self.tape_of("host"), 2)))


class HuntTest(Helpers, harness.TestCase):
    subject = SUBJECT

    def by_run(self, *runs):
        """A program that takes each run's steps from the list, and the last from then on."""
        script = self.folder / "by-run.sh"
        cases = "".join(f"{number}) set -- {steps};; " for number, steps in enumerate(runs[:-1], 1))
        script.write_text(f"echo >>count\ncase $(wc -l <count) in {cases}*) set -- {runs[-1]};; "
                          f"esac\nexec {SUBJECT} $@\n")
        return "sh", script

    def test_nothing_found(self):
        self.assert_holds(self.hunt("--runs", 3, "--", SUBJECT, "advance", status=0),
                          found="nothing", runs=3, reproducer=None)
        self.assertIn("Found no NaN in 1 run.",
                      self.kerntape("hunt", "--nan", "--runs", 1, SUBJECT, "advance").stdout)

    def test_failing_program_is_mentioned(self):
        text = self.kerntape("hunt", "--runs", 2, "--", SUBJECT, "advance", "unknown").stdout
        self.assertIn("ended with status 64; see hunt-1/run-2.log", text)

    def test_two_programs(self):
        good, bad = (harness.PROGRAMS / name for name in ("heat-opencl", "heat-opencl-tiled"))
        text = self.kerntape("hunt", "-o", "out/", "--", good, ":::", bad, status=1).stdout
        for part in "launch 12", "diffuse", "6063", "main \\(heat-opencl-tiled", "out/repro run":
            self.assertRegex(text, part)
        self.reproduce("out/repro")

    def test_tolerance_passes_over_rounding(self):
        report = self.hunt("--rtol", 1e-3, "--", *self.by_run("advance disturb"))
        self.assert_holds(report, launch=2, runs=2)

    def test_other_input_has_values_and_no_reproducer(self):
        report = self.hunt("--", SUBJECT, "upload=1", "advance",
                           ":::", SUBJECT, "upload=2", "advance")
        self.assert_holds(report, type="copy", reproducer=None)
        self.assert_holds(report["diff"]["first"], cause="input", element=0)
        self.assertIn("gpu_upload (", report["stack"])

    def test_fault_that_moves(self):
        early, late = "disturb advance advance", "advance advance disturb"
        report = self.hunt("--", *self.by_run(late, late, early))
        self.assert_holds(report, launch=1, moved_from=3, returned=True, reproducer="hunt-1/repro")

    def test_fault_that_does_not_return(self):
        program = self.by_run("advance quotient=0", "advance quotient=1")
        text = self.kerntape("hunt", "--nan", "--runs", 2, "--", *program, status=1).stdout
        self.assertIn("It did not return", text)
        self.reproduce("hunt-1/repro")

    def test_a_less_certain_sighting_does_not_replace_a_certain_one(self):
        certain, unsure = "advance disturb", "tally=500"
        program = self.by_run(certain, certain, unsure, unsure, "advance advance")
        self.assert_holds(self.hunt("--runs", 2, "--", *program), launch=2, kernel="disturb",
                          certain=True, returned=False, reproducer=None)

    def test_guilty_process_among_several(self):
        report = self.hunt("--", "sh", "-c",
                           f"{SUBJECT} advance advance; {SUBJECT} advance disturb")
        self.assert_holds(report, process=2, launch=2, kernel="disturb", reproducer="hunt-1/repro")

    def test_python_line_is_named(self):
        script = self.folder / "my job.py"
        script.write_text(f"import ctypes\nsubject = ctypes.CDLL('{SUBJECT}.so')\n"
                          "words = (ctypes.c_char_p * 3)(b'', b'advance', b'quotient=0')\n"
                          "subject.main(3, words)\n")
        text = self.kerntape("hunt", "--nan", "--", sys.executable, script, status=1).stdout
        self.assertIn(f"Launched from {script}:4: <module> (Python)", text)

    def test_progress_shows_only_on_a_terminal(self):
        arguments = "hunt", "--runs", "2", "--", SUBJECT, "advance"
        self.assertEqual(self.kerntape(*arguments).stderr, "")
        ours, theirs = pty.openpty()
        subprocess.run([harness.KERNTAPE, *arguments], cwd=self.folder, stdout=subprocess.DEVNULL,
                       stderr=theirs, check=True,
                       env={**os.environ, **harness.sanitizer_environment(), "TERM": "xterm"})
        self.assertTrue(re.search(rb"Run 1.*Run 2", os.read(ours, 65536), re.S))
        os.close(ours)
        os.close(theirs)


if __name__ == "__main__":
    harness.main()
