"""Records variants of llama.py and compares them, for the tests with and without a GPU."""

import json
from pathlib import Path

import slips

VARIANTS = Path(__file__).with_name("variants.py")


class Variants:
    """For a harness.TestCase. `folders` has each variant's part of a tape."""

    def setUp(self):
        super().setUp()
        self.folders = {}

    def record_variants(self, python, where, variants, flags=("--sketch",)):
        tape = self.folder / f"{variants[0]}.tape"
        run = self.kerntape("record", "-o", tape, *flags, "--", python, VARIANTS, where, *variants,
                            status=None)
        for line in run.stdout.splitlines():
            if line.startswith("variant "):
                _, pid, words = line.split(" ", 2)
                self.folders[words], = tape.glob(f"*-{pid}")
        self.assertEqual(run.returncode, 0, run.stderr[-4000:])

    def drift(self, a, b):
        report = json.loads(self.kerntape("drift", self.folders[a], self.folders[b], "--json",
                                          status=None).stdout)
        print(f"{a} / {b}: {slips.describe(report)}")
        return report

    def named_slips(self, base, words, planted=slips.SLIPS):
        return [slip for slip in planted if slips.right_place(slip)
                == slips.place_named(self.drift(base, f"{words} {slip}"))]
