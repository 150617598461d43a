"""Real frameworks on an NVIDIA GPU: the NaN that matters is named, and a healthy run has none."""

import os
import shutil
import sys
import unittest
from pathlib import Path

import harness
from nan_programs import BAD_STEP

PROGRAMS = [sys.executable, Path(__file__).with_name("nan_programs.py")]


@unittest.skipUnless(shutil.which("nvidia-smi"), "no NVIDIA GPU")
class Nans(harness.TestCase):
    environment = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}

    def search(self, program, *flags, status):
        tape = self.record(*PROGRAMS, *program.split(), flags=flags).tape
        if "KERNTAPE_KEEP" in os.environ:
            shutil.copytree(tape, Path(os.environ["KERNTAPE_KEEP"]) / f"{self.id()}-{tape.name}")
        return self.show(tape, "--nan", status=status)[0]

    def assert_planted(self, program):
        nan = self.search(program, status=1)["nan"]
        self.assertEqual((nan["context"]["operator"], nan["context"]["step"], nan["fate"]),
                         ("aten::sqrt", BAD_STEP, "reached_host"), nan)

    def purposes(self, *arguments):
        return {origin["purpose"] for origin in self.search(*arguments, status=0)["origins"]}

    def test_an_overflow_that_the_loss_scaler_skips_is_intended(self):
        self.assertEqual(self.purposes("torch_training"), {"skipped_step"})

    def test_the_fill_of_empty_tensors_is_intended(self):
        self.assertEqual(self.purposes("torch_training deterministic"), {"skipped_step", "fill"})

    def test_a_fill_of_nans_leaves_sound_training_clean(self):
        self.assertIn("skipped_step", self.purposes("torch_training", "--fill", "0xff"))

    def test_a_bug_after_the_overflow_leads(self):
        self.assert_planted("torch_training planted")

    def test_a_bug_after_the_fills_leads(self):
        self.assert_planted("torch_training planted deterministic")

    def test_a_read_of_an_empty_tensor_is_exposed(self):
        nan = self.search("torch_unset", "--fill", "0xff", status=1)["nan"]
        self.assertEqual(nan["context"]["operator"], "aten::mul", nan)

    def test_8_bit_floats_are_counted_in_sketches(self):
        self.assertIsNone(self.search("torch_fp8", "--sketch", status=0)["nan"])
        self.assertIn("8-bit", self.search("torch_fp8", status=3)["reason"])

    def test_jax(self):
        nan = self.search("jax_quotient", status=1)["nan"]
        self.assertIn("divide", nan["kernel"])
        self.assertEqual((nan["count"], nan["fate"]), (5000, "reached_host"))

    def test_random_bits_and_tuning_in_jax_are_no_nans(self):
        self.assertIsNone(self.search("jax_sampling", status=0)["nan"])

    def test_cupy(self):
        self.assertIn("divide", self.search("cupy_quotient", status=1)["nan"]["kernel"])


if __name__ == "__main__":
    harness.main()
