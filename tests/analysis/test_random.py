"""Seeded random programs, each recorded in two different ways, with at most one planted change."""

import os
import random
from collections import namedtuple

import harness
import script
from script import CHUNK, Run, integer, noise

SEEDS = int(os.environ.get("KERNTAPE_SEEDS", 60))
TENSORS = 4
CAUSES = {"upload": ["input"], "launch": ["result", "launch", "sequence"]}

Step = namedtuple("Step", "thread index type kernel source target")


def make_program(chance):
    """The steps of each thread. A thread has its own stream and tensors."""
    return [[Step(thread, index, chance.choice(["launch"] * 7 + ["upload", "copy", "download"]),
                  chance.randrange(4), *chance.sample(range(TENSORS), 2))
             for index in range(chance.randint(3, 40))] for thread in range(chance.randint(1, 3))]


class Recording:
    """One way in which the program may run. With `misses`, the recorder leaves writes unread."""

    def __init__(self, program, arena, chance, planted, cause, misses, tuning):
        self.run, self.chance, self.misses = Run(), chance, misses
        names = [(thread, tensor) for thread in range(len(program)) for tensor in range(TENSORS)]
        if arena:
            memory = self.run.alloc(len(names) * CHUNK)
            self.tensors = {name: memory.part(i * CHUNK, 64) for i, name in enumerate(names)}
        else:
            self.tensors = {name: self.run.alloc(64) for name in chance.sample(names, len(names))}
        self.values = dict.fromkeys(names, bytes(64))
        sweeping = chance.choice([0, 0.1, 0.3])
        left = [list(steps) for steps in program]
        while any(left):
            steps = chance.choice([steps for steps in left if steps])
            for _ in range(min(len(steps), chance.choice([1, 1, 5, 40]))):
                step = steps.pop(0)
                if chance.random() < tuning and not (
                        step.thread == planted.thread and step.index - planted.index in (0, 1)):
                    self.tune(step)
                self.take(step, cause if step == planted else None)
                if step == planted:
                    self.operation, self.launch = self.run.ops, self.run.launches
                if chance.random() < sweeping:
                    self.run.sweep()

    def read_back(self):
        for (thread, _), tensor in sorted(self.tensors.items()):
            self.run.download(tensor, thread=thread, stream=thread)

    def tune(self, step):
        scratch = self.run.alloc(128 + 8 * self.run.pid)
        for trial in range(self.chance.randint(1, 4)):
            self.run.launch(f"trial_{trial}", {"x": self.tensors[step.thread, 0], "out": scratch},
                            {scratch: noise(trial, 64)}, thread=step.thread, stream=step.thread)

    def take(self, step, change):
        source, target = (step.thread, step.source), (step.thread, step.target)
        x, y = self.tensors[source], self.tensors[target]
        where = {"thread": step.thread, "stream": step.thread}
        if step.type == "download":
            self.run.download(x, **where)
            return
        given = self.values[source] + self.values[target] if step.type == "launch" else b""
        self.values[target] = data = noise(f"{step} {change} {given}", 64)
        if step.type == "upload":
            self.run.upload(y, data, **where)
        elif step.type == "copy":
            self.values[target] = self.values[source]
            self.run.copy(y, x, self.values[source], **where)
        else:
            self.run.launch(f"kernel_{step.kernel}" + "_other" * (change == "sequence"),
                            {"x": x, "y": y, "n": integer(step.kernel + (change == "launch"))},
                            {y: data}, [x] if self.chance.random() < self.misses else [x, y],
                            **where)


class RandomPrograms(script.TestCase):
    def cases(self, plant, misses, also=(), seeds=SEEDS, like=None):
        for seed in [*range(seeds), *also]:
            chance = random.Random(f"{like or self.id().split('.')[-1]} {seed}")
            program, arena = make_program(chance), chance.random() < 0.5
            steps = [step for steps in program for step in steps if step.type in CAUSES]
            if not steps:
                continue
            planted = chance.choice(steps)
            cause = chance.choice(CAUSES[planted.type][:1 if misses else None]) if plant else None
            missing, tuning = (chance.sample([share, 0], 2) for share in (misses, 0.1))
            a = Recording(program, arena, chance, planted, None, missing[0], tuning[0])
            b = Recording(program, arena, chance, planted, cause, missing[1], tuning[1])
            if cause == "sequence":
                a.read_back(), b.read_back()
            yield seed, cause, a, b, (self.save(a.run), self.save(b.run))

    def test_equal_runs_are_the_same(self):
        for misses in 0, 0.2:
            for seed, _, _, _, tapes in self.cases(False, misses):
                with self.subTest(seed=seed, misses=misses):
                    self.assert_same(*tapes)

    def test_the_planted_change_is_named(self):
        for seed, cause, a, b, tapes in self.cases(True, 0):
            # Another kernel matters only if something is computed from what it wrote.
            if cause == "sequence" and a.values == b.values:
                continue
            with self.subTest(seed=seed):
                first = self.assert_first(*tapes, operation=a.operation, cause=cause)
                self.assertTrue(first["certain"] or cause == "sequence", first)
                self.assertEqual(first["in_b"]["operation"], b.operation)

    def test_a_missed_write_blames_no_other_launch(self):
        # In these the runs are out of step, and the write is overwritten after it was read.
        hard = 170, 251, 275, 429, 483, 544, 793
        for seed, cause, a, b, tapes in self.cases(True, 0.2, also=hard):
            if a.values == b.values:
                continue
            with self.subTest(seed=seed):
                report = self.diff(*tapes)
                self.assertEqual(report["verdict"], "different", report)
                self.assertTrue(any(self.takes_in(finding, a, b) for finding in
                                    (report["first"], report.get("suspect")) if finding),
                                (a.operation, a.launch, b.launch, report))

    def test_a_missed_write_that_stays_open_is_never_passed_over(self):
        for seed, _, _, _, tapes in self.cases(
                True, 0.2, also=[490, 849, 931, 1225, 1704, 1963], seeds=0,
                like="test_a_missed_write_blames_no_other_launch"):
            report = self.diff(*tapes)
            self.assertTrue(report["verdict"] != "same" or report["late_writes"], seed)

    @staticmethod
    def takes_in(finding, a, b):
        if finding["certain"] or "window" not in finding:
            return finding["operation"] == a.operation
        return finding["window"]["first_launch"] <= a.launch <= finding["window"]["last_launch"]


if __name__ == "__main__":
    harness.main()
