"""What replay, extract and hunt must do on every runtime, with tests/replay/subject."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import harness

SOURCES = harness.SOURCE / "tests" / "replay" / "subject"
SUBJECT_STEPS = "advance", "advance=0.25", "transfers", "host", "advance"


def build_subject(case, compiler, *flags):
    """Builds the subject with nvcc or hipcc, for the life of a test class."""
    scratch = tempfile.TemporaryDirectory(prefix="kerntape-test-")
    case.addClassCleanup(scratch.cleanup)
    for command in (["cc", "-c", SOURCES / "subject.c"],
                    [compiler, *flags, "-O1", "-c", SOURCES / "runtime.cu", "-o", "runtime.o"],
                    [compiler, "subject.o", "runtime.o", "-o", "subject"]):
        subprocess.run(command, cwd=scratch.name, check=True)
    return Path(scratch.name) / "subject"


class Helpers:
    """For a harness.TestCase whose `subject` is the program."""

    subject = None
    longest_hunt = 300  # seconds

    def tape_of(self, *steps, flags=("--level", "full"), **options):
        return self.record(self.subject, *steps, flags=flags, **options).tape

    def replay(self, tape, *flags, status=0):
        return json.loads(self.kerntape("replay", tape, "--json", *flags, status=status).stdout)

    def hunt(self, *arguments, status=1):
        return json.loads(self.kerntape("hunt", "--json", *arguments, status=status,
                                        timeout=self.longest_hunt).stdout)

    def reproduce(self, folder, *variables, reproduces=True):
        """Runs a reproducer, and gives what it prints."""
        result = self.execute("make", "-s", "-C", folder, "run", "CFLAGS=-O1 -Wall -Wextra -Werror",
                              *variables, status=0 if reproduces else 2, stdin=subprocess.DEVNULL)
        self.assertNotIn("repro:", result.stderr.replace("Makefile", ""), result.stderr)
        return result.stdout

    def extract(self, tape, launch):
        """Gives the reproducer, moved away from where it was written."""
        self.kerntape("extract", tape, "--launch", launch, "-o", "written")
        return shutil.move(self.folder / "written", self.folder / f"repro {tape.stem}-{launch}")

    def assert_holds(self, report, **expected):
        self.assertEqual({key: report.get(key) for key in expected}, expected, report)


class EveryRuntime(Helpers):
    def test_whole_tape_replays(self):
        tape = self.tape_of(*SUBJECT_STEPS, flags=["--level", "replay"])
        self.assert_holds(self.replay(tape), verdict="same", equal_launches=9)

    def test_replay_stops_at_the_first_write_set_that_differs(self):
        tape = self.tape_of("advance", "advance", "disturb=9", "advance",
                            flags=["--level", "replay"])
        self.assert_holds(self.replay(tape, status=1), outcome="other_result", launch=3,
                          symbol="disturb", equal_launches=2)

    def test_one_launch_replays_and_extracts(self):
        tape = self.tape_of("advance", "advance=0.25", "advance", flags=["--launch", 2])
        report = self.replay(tape, "--launch", 2, "--repeat", 3)
        self.assert_holds(report, verdict="same", runs=3, equal_runs=3, distinct_results=1)
        self.assertGreater(report["kernel_ns"], 0)
        folder = self.extract(tape, 2)
        shutil.rmtree(tape)
        self.assertIn("bit for bit", self.reproduce(folder))

    def test_hunt_finds_a_kernel_that_is_not_deterministic(self):
        report = self.hunt("--", self.subject, "advance", "advance", "disturb=77", "advance")
        self.assert_holds(report, found="difference", launch=3, kernel="disturb", certain=True,
                          returned=True, runs=4, reproducer="hunt-1/repro")
        self.assert_holds(report["diff"]["first"], cause="result", argument=0, element=77)
        self.assertRegex(report["stack"], r"gpu_launch \(.*\n(.*\n)*main \(")
        self.assertIn("of argument 0", self.reproduce("hunt-1/repro", reproduces=False))

    def test_overlapping_streams_replay(self):
        tape = self.tape_of("overlap", "advance", "overlap", flags=["--level", "replay"])
        self.assert_holds(self.replay(tape), verdict="same", equal_launches=7)

    def test_hunt_tells_overlapping_writers_apart(self):
        report = self.hunt("--", self.subject, "overlap=1", "advance")
        self.assert_holds(report, found="difference", launch=2, kernel="disturb", certain=True)

    def test_hunt_finds_a_nan(self):
        report = self.hunt("--nan", "--", self.subject, "quotient=2", "advance", "quotient=0",
                           "advance")
        self.assert_holds(report, found="nan", launch=3, kernel="quotient", runs=2)
        self.assertIn("bit for bit", self.reproduce(report["reproducer"]))

    def test_hunt_extracts_a_faulting_kernel(self):
        report = self.hunt("--", self.subject, "advance", "overrun=1", "overrun=-3e12", "advance",
                           "advance")
        self.assert_holds(report, found="fault", launch=3, kernel="overrun", certain=True)
        self.assertIn("the kernel faults", self.reproduce(report["reproducer"]))
        self.assert_holds(self.replay(report["tapes"][0], "--launch", 3), outcome="same_fault")

    def test_hunt_finds_the_launch_of_a_write_that_a_shortcut_missed(self):
        report = self.hunt("--", self.subject, "tally=500")
        self.assert_holds(report, found="difference", launch=500, kernel="tally", certain=True)
        self.assert_holds(report["diff"]["first"], argument=0, element=1000000)
        self.assert_first("hunt-1/run-1.tape", "hunt-1/run-2.tape", type="sweep")
        self.assertIn("of argument 0", self.reproduce(report["reproducer"], reproduces=False))


class WithAddresses(Helpers):
    """For the runtimes whose memory has addresses."""

    def test_hidden_pointers_and_variables_come_back(self):
        tape = self.tape_of("advance", "hidden", "advance")
        self.assert_holds(self.replay(tape), verdict="same", equal_launches=4)
        for launch in 2, 3:
            self.assert_holds(self.replay(tape, "--launch", launch), verdict="same")
            self.assertIn("bit for bit", self.reproduce(self.extract(tape, launch)))


class AtRecordedAddresses(Helpers):
    """For the runtimes that can reserve addresses."""

    def test_number_that_looks_like_an_address_is_left_alone(self):
        tape = self.tape_of("number")
        self.assert_holds(self.replay(tape), verdict="same", moved=None)
        self.assertIn("bit for bit", self.reproduce(self.extract(tape, 1)))

    def test_addresses_come_back_without_randomisation(self):
        fixed = "setarch", "-R", harness.KERNTAPE
        if self.execute(*fixed, "--version", status=None).returncode:
            self.skipTest("address randomisation cannot be turned off here")
        self.execute(*fixed, "record", "-o", "a.tape", "--level", "full", self.subject, "number")
        self.assert_holds(json.loads(self.execute(*fixed, "replay", "a.tape", "--json").stdout),
                          moved=None)
        folder = self.extract(self.folder / "a.tape", 1)
        self.assertNotIn("moved", self.execute(*fixed[:2], "make", "-C", folder, "run").stdout)


class WhereMappingFails(Helpers):
    """For a runtime that reserves addresses, and then cannot put memory there."""

    def test_replays_and_reproducers_move_their_memory(self):
        tape = self.tape_of("advance", "hidden")
        report = self.replay(tape)
        self.assert_holds(report, verdict="same", equal_launches=3)
        self.assertIn("hipMemSetAccess", report["moved"])
        self.assertRegex(self.reproduce(self.extract(tape, 3)), "(?s)moved.*bit for bit")

    def test_a_number_that_moved_with_the_memory_is_inconclusive(self):
        self.assert_holds(self.replay(self.tape_of("number"), status=3), launch=1)


class WithGraphs(Helpers):
    """For the runtimes that have graphs, and keep a program's allocations near each other."""

    def test_hunt_finds_the_launch_that_wrote_a_buffer_it_was_not_given(self):
        report = self.hunt("--", self.subject, "tally=-500")
        self.assert_holds(report, found="difference", launch=500, kernel="tally", certain=True)

    def test_hunt_follows_a_reader_back_to_a_stray_write(self):
        report = self.hunt("--", self.subject, "advance", "spill", "advance")
        self.assert_holds(report, launch=2, kernel="tally", certain=True, moved_from=None)
        self.assertLessEqual(report["runs"], 6)

    def test_kernels_inside_a_graph_replay(self):
        tape = self.tape_of("advance", "graph=1", "advance", "advance=3", "graph=0", "advance")
        self.assert_holds(self.replay(tape), verdict="same", equal_launches=4)
        self.assertIn("bit for bit", self.reproduce(self.extract(tape, 3)))

    def test_hunt_looks_inside_a_graph(self):
        for step, found in ("disturb=3", "difference"), ("overrun=-3e12", "fault"):
            report = self.hunt("--", self.subject, "graph=1", "advance", step, "advance", "graph=0")
            self.assert_holds(report, found=found, launch=2, certain=True)
            self.assertRegex(self.reproduce(report["reproducer"], reproduces=found == "fault"),
                             "Equal inputs gave|the kernel faults")
