"""What `record` does with its options, its tape's folder and a program that goes wrong."""

import subprocess

import harness
import job
from job import PROGRAM

SMALL = "--", PROGRAM, "small"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class OutputTest(job.TestCase):
    def assert_untouched(self, *options, naming):
        before = contents(self.folder)
        self.assert_refused("record", *options, "--", "touch", "started", naming=naming)
        self.assertEqual(contents(self.folder), before)

    def test_a_tape_is_replaced_only_when_asked(self):
        self.kerntape("record", "-o", "tape", *SMALL)
        for name in "tape", "tape/", "./tape/.":
            self.assert_untouched("-o", name, naming="--force replaces it")
        (self.folder / "tape" / "notes.txt").write_text("mine")
        self.kerntape("record", "-o", "tape", "--force", "--", PROGRAM, "steps", 0, 5)
        self.assertEqual(self.launch_counts("tape"), [5])
        self.assertEqual((self.folder / "tape" / "notes.txt").read_text(), "mine")

    def test_a_mistyped_command_keeps_the_earlier_tape(self):
        self.kerntape("record", "-o", "tape", *SMALL)
        before = contents(self.folder)
        for command, status, said in ((["no-such-program"], 2, "cannot run"),
                                      (["sh", "-c", "no-such-program"], 127, "recording stays")):
            result = self.kerntape("record", "-o", "tape", "--force", *command, status=status)
            self.assertIn(said, result.stderr)
            self.assertEqual(contents(self.folder), before)
        self.kerntape("record", "-o", "tape", "--force", "true")
        self.assertEqual(len(contents(self.folder)), 1)

    def test_a_tape_that_is_being_written_is_not_replaced(self):
        self.kerntape("record", "-o", "tape", *SMALL)
        script = '"$0" steps 0 5; while [ -e tape/.replaced ]; do sleep 0.02; done; echo go; cat'
        with self.start(harness.KERNTAPE, "record", "-o", "tape", "--force", "sh", "-c", script,
                        PROGRAM, stdin=subprocess.PIPE) as first:
            self.assertIn("go\n", iter(first.stdout.readline, ""))
            self.assert_untouched("-o", "tape", "--force", naming="another recorder")
        self.assertEqual(self.launch_counts("tape"), [5])

    def test_a_tape_that_is_removed_during_the_run_says_so(self):
        script = '"$0" small; rm -r tape'
        result = self.kerntape("record", "-o", "tape", "sh", "-c", script, PROGRAM)
        self.assertRegex(result.stderr, r"\Akerntape: the tape was removed .* tape\n\Z")

    def test_other_files_are_never_replaced(self):
        (self.folder / "papers").mkdir()
        (self.folder / "papers" / "thesis.tex").write_text("mine")
        for force in [], ["--force"]:
            self.assert_untouched("-o", "papers", *force, naming="papers: the folder is not empty")
            self.assert_untouched("-o", "papers/thesis.tex", *force, naming="thesis.tex")
            self.assert_untouched("-o", "papers/thesis.tex/tape", *force, naming="thesis.tex")

    def test_other_programs_logs_are_not_taken_for_a_tape(self):
        for name in "first/run-1.log", "second/server/events.log":
            path = self.folder / name
            path.parent.mkdir(parents=True)
            path.write_text("12:00 the server started\n")
            with self.subTest(name):
                self.assert_untouched("-o", name.split("/")[0], "--force", naming="not a tape")

    def test_default_names_count_up(self):
        for number in 1, 2:
            result = self.kerntape("record", "--force", *SMALL)
            self.assertEqual(result.stderr, f"kerntape: wrote job_program-{number}.tape\n")
        self.assert_same("job_program-1.tape", "job_program-2.tape")

    def test_one_of_a_thing_is_never_plural(self):
        tape = self.record(PROGRAM, "steps", 0, 1, flags=["--level", "full"]).tape
        said = self.kerntape("check", self.record(PROGRAM, "steps", 0, 1).tape).stdout
        self.assertIn(", 1 blob (", said)
        for words in (["show", tape], ["show", tape, "--nan"], ["show", tape, "--rank", 3],
                      ["diff", tape, tape], ["replay", tape], ["dump", tape, "-o", "dump"],
                      ["replay", tape, "--launch", 1, "--repeat", 2]):
            result = self.kerntape(*words, status=None)
            self.assertRegex(result.stdout + result.stderr, r"\b1 [a-z]")
            self.assertNotRegex(result.stdout + result.stderr, r"\b1 (equal )?[a-z]+[^s\W]s\b")

    def test_missing_folders_are_made(self):
        self.kerntape("record", "-o", "new folder/naïve.tape", *SMALL)
        self.assertEqual(self.launch_counts("new folder/naïve.tape"), [2])

    def test_a_program_that_cannot_start_leaves_no_tape(self):
        (self.folder / "notes").write_text("no program")
        (self.folder / "script").write_text("#!/no/such/interpreter\n")
        (self.folder / "script").chmod(0o755)
        for program, cause in (("no-such-program", "No such file"),
                               ("./notes", "Permission denied"),
                               ("./script", "No such file"), ("/", "Permission denied")):
            with self.subTest(program):
                self.assert_refused("record", "-o", "tape", "--", program,
                                    naming=f"cannot run {program}: {cause}")
                self.assertFalse((self.folder / "tape").exists())

    def test_a_run_with_no_gpu_call_says_so(self):
        result = self.record_faithfully("sh", "-c", "cat; exit 5", status=5, input="typed\n")
        self.assertRegex(result.stderr, r"\Akerntape: the program made no GPU call.*\n\Z")
        for command in "show", "check":
            self.assertIn("no GPU call", self.kerntape(command, result.tape).stdout)
        self.assert_inconclusive(result.tape, result.tape)

    def test_wrong_options_stop_before_the_program_starts(self):
        for option, value in (("--level", "most"), ("--level", ""), ("--fill", "256"),
                              ("--max-size", "1K"), ("--max-size", "lots"), ("--launch", "0"),
                              ("--launch", "9-3"), ("--only-launches", "first"),
                              ("--kernel-include-regex", "("), ("--patience", "-1")):
            with self.subTest(option=option, value=value):
                self.assert_untouched(option, value, naming=option)


class OptionTest(job.TestCase):
    def steps(self, fault, *flags):
        return self.record(PROGRAM, "steps", fault, 10, flags=flags).tape

    def test_a_window_of_launches_keeps_their_numbers(self):
        window = "--only-launches", "4-6,9"
        tape = self.record_faithfully(PROGRAM, "steps", 0, 10, flags=window).tape
        self.assertEqual(self.finished_launches(tape), [4, 5, 6, 9])
        self.assertEqual(len(self.show(tape, type="gap")), 3)
        calls = [call["function"] for call in self.show(tape, "--calls", type="call")]
        self.assertEqual(calls.count("clEnqueueNDRangeKernel"), 4)
        self.assertEqual(self.finished_launches(self.steps(0, "--only-launches", "8-")), [8, 9, 10])

    def test_a_summary_names_the_gap_and_suggests_a_launch_that_is_there(self):
        said = self.kerntape("show", self.steps(0, "--only-launches", "4-6"), "--summary").stdout
        self.assertIn("The first: outside the window", said)
        self.assertRegex(said, r"--launch 4\n\Z")

    def test_a_filter_of_calls_stands_for_calls(self):
        calls = self.show(self.steps(0), "--function", "clEnqueueND*", type="call")
        self.assertEqual(len(calls), 10)

    def test_only_what_happens_in_the_window_is_blamed(self):
        window = "--only-launches", "4-6"
        tape = self.steps(0, *window)
        self.assert_first(tape, self.steps(5, *window), launch=5, cause="launch")
        self.assert_first(self.steps(0), self.steps(5, *window), launch=5, cause="launch")
        for fault in 0, 2, 8:
            with self.subTest(fault=fault):
                self.assert_inconclusive(tape, self.steps(fault, *window))

    def test_a_launch_in_a_window_runs_again(self):
        self.kerntape("replay", self.steps(0, "--only-launches", "4-6", "--launch", 5),
                      "--launch", 5)

    def test_selectors_choose_what_is_stored(self):
        for flags, stored in ((["--launch", "2,9-"], [2, 9, 10]), (["-k", "blend"], []),
                              (["-k", "^a", "--kernel-iteration-range", "[3-4]"], [3, 4]),
                              (["--launch", "3", "--consecutive-kernels", "3"], [3, 4, 5]),
                              (["--launch", "3", "--kernel-exclude-regex", "add"], [])):
            with self.subTest(flags=flags):
                launches = self.show(self.steps(0, *flags), type="launch")
                self.assertEqual([item["launch"] for item in launches if item.get("snapshot")],
                                 stored)

    def said(self, *flags):
        """What `record` adds after the tape's name."""
        return self.record(PROGRAM, "steps", 0, 10, flags=flags).stderr.splitlines()[1:]

    def test_a_list_that_looks_like_one_number_is_a_list_with_a_warning(self):
        result = self.record(PROGRAM, "steps", 0, 10, flags=["--launch", "1,500"])
        self.assertRegex(result.stderr, r"\Akerntape: --launch 1,500 is read as a list")
        self.assertTrue(self.show(result.tape, type="launch")[0]["snapshot"])
        self.assertEqual(self.said("--launch", "1, 500"), [])

    def test_a_selector_that_matches_nothing_says_so(self):
        for flags, count in ((["--launch", 11], "10 launches"), (["-k", "blend"], "10 launches"),
                             (["-k", "blend", "--level", "full"], "10 launches"),
                             (["--launch", 2, "--only-launches", 5], "1 launch")):
            with self.subTest(flags=flags):
                self.assertEqual(self.said(*flags), [
                    f"kerntape: the selector matched nothing among {count}",
                    "To see their numbers and names:  "
                    f"kerntape show {self.folder}/{self.tapes}.tape"])
        self.assertIn("stores no values", self.said("--launch", 2, "--level", "calls")[0])

    def test_a_window_that_holds_no_launch_says_so(self):
        for flags in (["--only-launches", "50-"], ["--only-range", "step"], ["--only-profiled"],
                      ["--only-launches", "50-", "--launch", 50]):
            with self.subTest(flags=flags):
                warning, advice = self.said(*flags)
                self.assertEqual(warning,
                                 f"kerntape: no launch fell inside the window of {flags[0]}")
                self.assertIn(f"kerntape record --level calls -- {PROGRAM} steps 0 10", advice)

    def test_choices_that_match_pass_in_silence(self):
        for flags in (["--launch", 10], ["-k", "add", "--level", "full"],
                      ["--only-launches", "10-"]):
            self.assertEqual(self.said(*flags), [])
        both = self.record("sh", "-c", '"$0" steps 0 2; "$0" steps 0 5', PROGRAM,
                           flags=["--launch", 5])
        self.assertEqual(len(both.stderr.splitlines()), 1)

    def test_variables_stand_for_options_and_options_win(self):
        variables = {"KERNTAPE_LEVEL": "full", "KERNTAPE_FILL": "0xff", "KERNTAPE_EXACT": "1"}
        tape = self.record(PROGRAM, "small", env=variables, flags=["--level", "replay"]).tape
        process, = self.show(tape, type="process")
        self.assertEqual([process[key] for key in ("level", "fill", "exact", "serialized")],
                         ["replay", 255, True, False])

    def test_a_bare_preload_with_a_wrong_variable_says_so_and_runs_on(self):
        preloads = harness.sanitizer_environment().get("LD_PRELOAD", ""), str(harness.LIBRARY)
        result = self.execute(PROGRAM, "small", env={
            "LD_PRELOAD": " ".join(preloads), "HOME": self.folder, "KERNTAPE_LEVEL": "most"})
        self.assertEqual(result.stdout, self.execute(PROGRAM, "small").stdout)
        self.assertRegex(result.stderr, r"\Akerntape: not recording: .*'most'.*\n\Z")


if __name__ == "__main__":
    harness.main()
