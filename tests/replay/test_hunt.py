"""How a hunt closes in on races, later origins and runs that cannot be judged. On PoCL."""

import unittest

import harness
from replay_cases import Helpers

SCENARIOS = harness.PROGRAMS / "replay_scenarios"
SUBJECT = harness.PROGRAMS / "replay_subject_opencl"


def both(scenario, *more):
    """The scenario without its fault, and with it."""
    return "--", SCENARIOS, scenario, 0, *more, ":::", SCENARIOS, scenario, 1, *more


class HuntTest(Helpers, harness.TestCase):
    environment = {"OCL_ICD_VENDORS": "pocl.icd"}

    def test_a_race_between_queues_is_final_and_has_both_stacks(self):
        report = self.hunt(*both("two_queues"))
        self.assert_holds(report, launch=2, runs=3, returned=True, reproducer=None)
        self.assert_holds(report["diff"]["first"], detail="race")
        self.assertRegex(report["stack"], r"(?s)blend \(.*two_queues \(")
        self.assertRegex(report["with_stack"], r"\Atwo_queues \(")

    def test_a_race_that_a_closer_look_would_hide_is_kept(self):
        text = self.kerntape("hunt", *both("reused_source"), status=1).stdout
        self.assertRegex(text, r"(?s)A race.*The copy was issued from\s+reused_source \(")
        self.assertNotIn("--runs", text)

    def test_it_follows_the_first_origin_that_reaches_the_host(self):
        report = self.hunt(*both("harmless_first"))
        self.assert_holds(report, launch=3, reproducer="hunt-1/repro")
        self.assert_holds(report["diff"]["first"], launch=1)

    def test_it_answers_for_a_window(self):
        program = "--", SUBJECT, "advance", "advance", "disturb", "advance"
        self.assert_holds(self.hunt("--runs", 2, "--only-launches", "1-2", *program, status=0),
                          found="nothing")
        self.assert_holds(self.hunt("--only-launches", "2-", *program), launch=3, certain=True,
                          reproducer="hunt-2/repro")

    def test_it_passes_over_an_ignored_kernel(self):
        program = "--", SUBJECT, "advance", "disturb", "upload=1"
        self.assert_holds(self.hunt("--runs", 2, "--ignore", "disturb", *program, status=0),
                          found="nothing")
        self.assert_refused("hunt", "--nan", "--ignore", "disturb", *program, naming="--ignore")

    def test_buffers_with_no_bounds_get_allocations_or_values(self):
        for is_jax, way_out in (1, "XLA_PYTHON_CLIENT_ALLOCATOR=platform"), (0, "--level full"):
            self.assert_holds(self.hunt(*both("pool", is_jax), status=0), found="nothing", runs=4,
                              recorded_with=way_out)

    @unittest.skipIf(harness.SANITIZE, "a sanitizer's allocator ignores MALLOC_PERTURB_")
    def test_stale_bytes_get_a_fill(self):
        a, b = (("env", f"MALLOC_PERTURB_={byte}", SCENARIOS, "half_written") for byte in (1, 2))
        self.assert_holds(self.hunt("--fill", "none", "--", *a, ":::", *b, status=0),
                          found="nothing", recorded_with="--fill 0")


if __name__ == "__main__":
    harness.main()
