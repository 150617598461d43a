"""A short, repeatable run of every fuzz target. tests/fuzz/run does the long ones."""

import tarfile

import seeds
from harness import BUILD, PROGRAMS, SOURCE, TestCase, main, sanitizer_environment


class Seeded(TestCase):
    def test_damaged_inputs_crash_nothing(self):
        recorded = self.record(PROGRAMS / "opencl_program", "links", flags=["--level", "replay"])
        ring = self.record(PROGRAMS / "ring_loop", 40, "rounds=25", flags=["--keep-last", "1M"])
        with tarfile.open(SOURCE / "tests" / "tape" / "versions" / "1.tar.xz") as archive:
            archive.extractall(self.folder / "old")
        old_log = min((self.folder / "old").rglob("events.log"))
        found = seeds.seeds(BUILD, [recorded.tape, ring.tape, old_log.parents[1]])
        seeds.write(found, self.folder)
        for target, inputs in found.items():
            with self.subTest(target):
                if not inputs:
                    self.skipTest("no compiler here writes this format")
                result = self.execute(PROGRAMS / f"fuzz_{target}",
                                      *sorted((self.folder / target).iterdir()),
                                      env=sanitizer_environment("detect_leaks=1"))
                self.assertEqual(result.stdout, f"ran {201 * len(inputs)} inputs\n")

    def test_the_made_up_seed_is_a_whole_tape(self):
        (self.folder / "trace").write_bytes(seeds.small_trace())
        self.execute(PROGRAMS / "fuzz_seed_tape", "trace", "tape")
        self.kerntape("check", "tape")
        self.assertIn("aten::mm", self.kerntape("show", "tape", "--json").stdout)


if __name__ == "__main__":
    main()
