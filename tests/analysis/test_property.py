"""Over random programs: no false `same`, no false difference, no certain blame on sound work.

KERNTAPE_SEEDS=10000 runs the long form, and prints how many of the planted causes were named.
"""

import os
import random
import shutil
import sys

import harness
import script
from random_program import Program, Recording

FIRST = int(os.environ.get("KERNTAPE_FIRST_SEED", 0))
SEEDS = int(os.environ.get("KERNTAPE_SEEDS", 150))
# Rare kinds: side streams that look alike, half-set buffers, extras whose writes were missed.
HARD = [776, 877, 1826, 4447, 4560, 4764, 4874, 5858, 9246]
DETAILS = {"result": ["result"], "scalar": ["scalar"], "seed": ["seed"], "code": ["code"],
           "other kernel": ["other_operation", "extra_operation"], "other buffer": ["other_buffer"],
           "dropped": ["extra_operation"], "added": ["extra_operation"], "input": ["host_bytes"],
           "race": ["race"]}


def operations_of(finding):
    """Its operation in A and in B."""
    if "only_in" in finding:
        return [finding["operation"] if finding["only_in"] == side else None for side in "ab"]
    return finding["operation"], finding["in_b"]["operation"]


class Case:
    def __init__(self, seed):
        chance = random.Random(seed)
        self.program = Program(chance)
        misses = chance.sample([chance.choice([0, 0, 0.15]), 0], 2)
        self.runs = [Recording(self.program, chance, planted, chance.choice([0, 0.2]), missing)
                     for planted, missing in zip((False, True), misses)]
        self.misses = any(misses)
        self.host_differs = self.runs[0].received != self.runs[1].received

    def is_about(self, finding, step):
        return any(operation in run.records[step].operations
                   for operation, run in zip(operations_of(finding), self.runs))

    def names(self, finding, step):
        """A write that a recorder missed can only be named by a window of launches."""
        launch, window = self.runs[0].records[step].launch, finding.get("window")
        return self.is_about(finding, step) or (
            self.misses and window and window["first_launch"] <= launch <= window["last_launch"])

    def nameable(self):
        """The plants that no earlier one explains, and that alone would show on the host."""
        a, b = self.runs
        for step, plant in self.program.plants.items():
            alone = Program.__new__(Program)
            alone.__dict__ = {**self.program.__dict__, "plants": {step: plant}}
            received = [Recording(alone, random.Random(0), planted, 0, 0).received
                        for planted in (False, True)]
            if received[0] != received[1] and a.records[step].given == b.records[step].given:
                yield step, plant


class Property(script.TestCase):
    def check(self, case, report):
        plants = case.program.plants
        if case.host_differs:
            self.assertEqual(report["verdict"], "different", report)
        if not plants:
            allowed = ["same"] if case.program.has_bounds else ["same", "inconclusive"]
            self.assertIn(report["verdict"], allowed, report)
        for origin in report["origins"]:
            if origin["certain"]:
                self.assertTrue(any(case.is_about(origin, step) for step in plants), origin)
                self.assertTrue(any(origin["detail"] in DETAILS[plant] for step, plant
                                    in plants.items() if case.is_about(origin, step)), origin)
        felt = [origin["type"] for origin in report["origins"] if origin["reaches_host"]]
        self.assertEqual(bool(felt), case.host_differs or "host_write" in felt, report)

    def test_random_programs(self):
        planted, missed = 0, []
        for seed in sorted({*range(FIRST, FIRST + SEEDS), *HARD}):
            case = Case(seed)
            tapes = [self.save(each.run) for each in case.runs]
            report = self.diff(*tapes)
            with self.subTest(seed=seed, layout=case.program.layout, misses=case.misses,
                              plants=list(case.program.plants.values())):
                self.check(case, report)
            for step, plant in case.nameable() if case.program.has_bounds else ():
                planted += 1
                if not any(case.names(origin, step) for origin in report["origins"]):
                    missed.append((seed, case.program.layout, case.misses, len(case.program.plants),
                                   plant))
            for tape in tapes:
                shutil.rmtree(self.folder / tape)
        print(f"{planted - len(missed)} of {planted} planted causes named", file=sys.stderr)
        self.assertLessEqual(len([each for each in missed if each[0] not in HARD]), planted // 100,
                             missed)


if __name__ == "__main__":
    harness.main()
