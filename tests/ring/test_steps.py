"""Level `step`, and the switch for deep recording."""

import json
import shutil
import sys
import time
from pathlib import Path

import harness
from loop import LOOP, STEPS, LoopTest

sys.path.append(str(harness.SOURCE / "tests" / "context"))
import on_double  # noqa: E402

STEP = ("--level", "step")


class LiveMemory(LoopTest):
    def test_the_first_step_that_differs(self):
        tape = self.record_faithfully(LOOP, 6, flags=(*STEPS, *STEP)).tape
        self.assertEqual([(state["step"], state["last_launch"])
                          for state in self.show(tape, type="state")],
                         [(step, 2 * step) for step in range(1, 7)])
        self.assertEqual(self.show(tape, type="launch"), [])
        self.assertEqual(self.show(tape, type="process")[0]["level"], "step")
        self.kerntape("check", tape)
        report = self.diff(tape, self.loop("6 queues=2", *STEP))
        self.assertEqual((report["verdict"], report["steps"]), ("same", 6))
        self.assert_first(tape, self.loop("6 wrong=4", *STEP), context={"step": 4}, allocation=1)
        self.assert_first(tape, self.loop("5", *STEP), context={"step": 6}, only_in="a")
        self.assertEqual(self.diff(tape, self.loop("6"))["verdict"], "inconclusive")
        self.assert_refused("diff", tape, tape, "--rtol", "1e-3", naming="cannot apply")

    def test_memory_that_was_not_filled_proves_nothing(self):
        tapes = [self.loop(words, *STEP, "--fill", "none") for words in ("3", "3 wrong=2")]
        self.assertEqual(self.diff(*tapes)["verdict"], "inconclusive")

    def test_the_first_step_with_a_nan(self):
        self.assertEqual(self.nan(self.loop("4", *STEP), "--type", "f32", status=0)["steps"], 4)
        found = self.nan(self.loop("4 nan=3", *STEP), "--type", "f32")["nan"]
        self.assertEqual((found["context"], found["allocation"], found["count"]),
                         ({"step": 3}, 1, 1))

    def test_a_window_names_the_launch(self):
        window = (*STEP, "--only-steps", "3")
        tape = self.loop("4", *window)
        self.assertEqual([launch["launch"] for launch in self.show(tape, type="launch")], [5, 6])
        self.assert_first(tape, self.loop("4 wrong=3", *window), launch=6, cause="launch")
        self.assert_first(tape, self.loop("4 wrong=2", *window), type="state", context={"step": 2})
        self.assertEqual(self.nan(self.loop("4 nan=3", *window))["nan"]["launch"], 5)

    def test_a_program_with_no_steps(self):
        tape = self.record(LOOP, 2, flags=STEP).tape
        self.assertIn("no steps", self.diff(tape, tape)["reason"])
        self.assertIn("no steps", self.nan(tape, status=3)["reason"])
        self.assert_refused("record", *STEP, "--no-context", "--", LOOP, naming="needs the steps")

    def hunt(self, *words, status=1):
        return json.loads(self.kerntape("hunt", "--json", *STEP, *STEPS, *words,
                                        status=status).stdout)

    def test_a_hunt_records_the_bad_step_alone(self):
        found = self.hunt("--nan", "--", LOOP, 9, "nan=7")
        self.assertEqual((found["launch"], found["certain"]), (13, True))
        self.assertEqual([op["launch"] for op in self.show(found["tapes"][0], type="launch")],
                         [13, 14])
        self.assertTrue((self.folder / found["reproducer"] / "Makefile").exists())
        found = self.hunt("--", LOOP, 3, ":::", LOOP, 3, "wrong=1")
        self.assertEqual((found["launch"], found["diff"]["first"]["cause"]), (2, "launch"))
        found = self.hunt("--runs", 2, "--", LOOP, 3, status=0)
        self.assertEqual((found["found"], found["runs"]), ("nothing", 2))


class Switch(LoopTest):
    def test_deep_recording_goes_on_and_off_between_steps(self):
        for flags in STEP, ("--on-demand",):
            tape = self.folder / flags[-1].strip("-")
            process = self.start(tape, "6 pause=1", *flags)
            for step in range(1, 7):
                self.assertEqual(process.stdout.readline(), f"{step}\n")
                if step in (2, 4):
                    self.kerntape("deep", tape, "on" if step == 2 else "off")
                    time.sleep(0.03)
                print(file=process.stdin, flush=True)
            process.wait()
            self.assertEqual([op["launch"] for op in self.show(tape, type="launch")], [5, 6, 7, 8])
            self.assert_refused("deep", tape, "on", naming="has ended")
        self.assert_refused("deep", tape, "up", naming="neither on nor off")
        self.assert_refused("deep", self.loop("1"), "on", naming="--on-demand")


class PyTorch(on_double.DoubleTest):
    def test_the_loss_the_parameters_and_the_optimizers_state(self):
        launcher = shutil.which("torchrun")
        if not launcher:
            self.skipTest("needs PyTorch")
        python = Path(launcher).with_name("python3")
        self.environment["PYTHONPATH"] = on_double.HERE
        if harness.SANITIZE:  # which looks for __cxa_throw as it starts
            library = python.parents[1] / "lib" / "libstdc++.so.6"
            self.environment["LD_PRELOAD"] = f"{harness.sanitizer_runtime()} {library}"
        self.record(python, Path(__file__).with_name("torch_program.py"),
                    "plain", "again", "batch", "nan", "by_hand", flags=STEP)

        def names(tape):
            state, = self.show(tape, "--step", 6, type="state")
            return [tensor["tensor"] for tensor in state["tensors"]]

        self.assertEqual(names("plain"), ["loss", "0.weight", "2.weight", *(
            f"{part} of {layer}.weight" for layer in (0, 2) for part in ("exp_avg", "exp_avg_sq"))])
        self.assertEqual(names("by_hand"), ["loss", "0.weight", "2.weight"])
        self.assert_same("plain", "again")
        self.assert_first("plain", "batch", context={"step": 5}, tensor="loss")
        self.assert_first("plain", "nan", context={"step": 3}, tensor="2.weight", shape=[2, 5])
        self.assertEqual(self.show("plain", "--nan")[0]["steps"], 6)
        self.assertIn("First NaN in step 3\n\n  2.weight  f32[2, 5]: 1 NaN\n",
                      self.kerntape("show", "nan", "--nan", status=1).stdout)


if __name__ == "__main__":
    harness.main()
