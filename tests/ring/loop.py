"""Records loop.c on PoCL."""

import os
import subprocess

import harness

LOOP = harness.PROGRAMS / "ring_loop"
STEPS = ("--step-range", "step")


class LoopTest(harness.TestCase):
    environment = {"OCL_ICD_VENDORS": "pocl.icd"}

    def loop(self, words, *flags):
        return self.record(LOOP, *words.split(), flags=(*STEPS, *flags)).tape

    def start(self, tape, words, *flags):
        """A recording that goes on beside the test, in a process group of its own."""
        process = subprocess.Popen(
            [harness.KERNTAPE, "record", "-o", tape, *STEPS, *flags, "--", LOOP, *words.split()],
            env={**os.environ, **harness.sanitizer_environment(), **self.environment},
            cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL, text=True, start_new_session=True)
        self.addCleanup(process.communicate)
        return process

    def nan(self, tape, *flags, status=1):
        return self.show(tape, "--nan", *flags, status=status)[0]
