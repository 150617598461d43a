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

    def test_reads_into_a_mapped_buffer_replay(self):
        for unmaps in 0, 1:
            tape = self.tape_of("staging", unmaps, flags=["--level", "replay"])
            self.assertEqual([op for op in self.show(tape, type="sweep") if op.get("writes")], [])
            self.assert_holds(self.replay(tape), verdict="same")

    def test_bytes_beside_a_buffer_are_left_out_unless_asked_for(self):
        inside, beside = ((2048 + index).to_bytes(4, "little") for index in (200, 1000))
        folder = self.extract(self.tape_of("part", 0, 200), 1)
        self.assertEqual([word in data_of(folder) for word in (inside, beside)], [True, False])
        self.assertLess(len(data_of(folder)), 4096)
        self.reproduce(folder)

        tape = self.tape_of("part", 0, 1000)
        said = self.kerntape("extract", tape, "--launch", 1, "-o", "tight").stdout
        self.assertIn("add --neighbours", said)
        self.kerntape("extract", tape, "--launch", 1, "-o", "wide", "--neighbours")
        self.reproduce("wide")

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

    def test_a_launch_that_does_not_reproduce_is_not_shrunk(self):
        self.assert_refused("extract", self.tape_of("part", 0, 1000), "--launch", 1, "-o", "small",
                            "--shrink", naming="cannot be shrunk: Not reproduced")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["1.tape"])


if __name__ == "__main__":
    harness.main()
