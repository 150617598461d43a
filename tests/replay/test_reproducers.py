"""What a reproducer holds, and how small it can be made. On PoCL."""

import harness
from replay_cases import Helpers

MIB = 1 << 20


def data_of(folder):
    return b"".join(path.read_bytes() for path in sorted(folder.glob("data/*")))


class ReproducerTest(Helpers, harness.TestCase):
    subject = harness.PROGRAMS / "replay_scenarios"
    environment = {"OCL_ICD_VENDORS": "pocl.icd"}

    def test_source_with_control_characters_is_source(self):
        tape = self.tape_of("control_character")
        self.assert_holds(self.replay(tape), verdict="same")
        folder = self.extract(tape, 1)
        self.assertTrue((folder / "kernel.cl").exists())
        self.reproduce(folder)

    def shrink(self, fault, **options):
        tape = self.tape_of("large", fault, flags=["--launch", 1], **options)
        said = self.kerntape("extract", tape, "--launch", 1, "-o", "whole").stdout
        self.assertIn("--launch 1 --shrink -o whole-small", said)
        self.kerntape("extract", tape, "--launch", 1, "-o", "small", "--shrink",
                      env=harness.MAY_CRASH)
        self.assertEqual(list(self.folder.glob(".*")), [])
        return len(data_of(self.folder / "small")), self.reproduce("small")

    def test_shrinking_keeps_a_nan(self):
        size, said = self.shrink(1)
        self.assertLess(size, 20_000)
        self.assertIn("Reproduced: the kernel writes the recorded NaN", said)

    def test_shrinking_keeps_results_that_vary(self):
        size, said = self.shrink(2)
        self.assertLess(size, 20_000)
        self.assertRegex(said, r"Reproduced: equal inputs gave \d+ different results in 20 runs")

    def test_shrinking_keeps_a_crash(self):
        size, said = self.shrink(3, status=None, env=harness.MAY_CRASH)
        self.assertLess(size, 20_000)
        self.assertIn("the kernel faults", said)

    def test_shrinking_a_sound_launch_drops_only_what_it_does_not_read(self):
        size, said = self.shrink(0)
        self.assertAlmostEqual(size, 8 * MIB, delta=1000)
        self.assertIn("bit for bit", said)


if __name__ == "__main__":
    harness.main()
