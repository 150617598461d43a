"""Random programs, sound or with one planted flaw: test_property.py [COUNT [FIRST SEED]]."""

import random
import sys

import harness
from audited import PlayerTest

COUNT, FIRST = ([int(word) for word in sys.argv[1:] if word.isdigit()] + [None, None])[:2]
CHECKS = ["nondeterministic", "uninitialized", "out_of_bounds", "race"]
SLOTS = 8


class Program:
    """Two streams use tensors and allocations, and wait for each other wherever they must."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.n = self.random.choice([90, 1000, 4096, 5000])
        self.lines = ["side = new_stream()", f"n = {self.n}"]
        self.users, self.launches, self.planted = {}, 0, None
        self.is_tensor = [self.random.random() < 0.6 for _ in range(SLOTS)]
        for slot in range(SLOTS):
            self.renew(slot, first=True)
            self.launch("ramp", slot, slot)

    def renew(self, slot, first=False):
        if self.is_tensor[slot]:
            self.lines += [] if first else [f"release(b{slot})"]
            self.lines.append(f"b{slot} = tensor(n, at={slot * -(-self.n // 128) * 128})")
        else:
            self.lines.append(f"b{slot} = allocate(n)")

    def order(self, on, *slots):
        other = "side" if on == "main" else "main"
        if any(other in self.users.get(slot, ()) for slot in slots):
            self.lines.append(f"wait({on}, {other})")
        for slot in slots:
            self.users[slot] = {on}

    def launch(self, kernel, out, source, n="n", k=None, on=None, waits=True):
        on = on or self.random.choice(["main", "main", "side"])
        if waits:
            self.order(on, out, *[source][:kernel not in ("ramp", "every_other")])
        self.launches += 1
        k = self.launches if k is None else k
        self.lines.append(f'launch("{kernel}", b{out}, b{source}, {n}, {k}, on={on})')
        return self.launches

    def sound_step(self):
        out, source = self.random.sample(range(SLOTS), 2)
        kind = self.random.choice(["ramp", "twice", "accumulate", "every_other", "copy", "renew",
                                   "halves", "finish"])
        if kind == "copy":
            self.order("side", out, source)
            self.lines.append(f"copy(b{out}, b{source}, n, on=side)")
        elif kind == "renew":
            self.renew(out)
            self.launch("twice", out, source)
        elif kind == "halves":
            self.renew(out)
            self.launch("every_other", out, source, k=0)
            self.launch("every_other", out, source, k=1)
        elif kind == "finish":
            self.lines.append("finish()")
        else:
            self.launch(kind, out, source)

    def plant(self, check):
        out, source, third = self.random.sample(range(SLOTS), 3)
        if check == "nondeterministic":
            self.lines += ["wide = allocate(2048)", 'launch("ramp", wide, n=2048)']
            self.order("main", out)
            self.lines += [f"zero(b{out}, 4)", f'launch("total", b{out}, wide, 2048)']
            self.planted = self.launches = self.launches + 2
        elif check == "uninitialized":
            self.renew(out)
            if self.random.random() < 0.5:
                self.launch("ramp", out, out, n=self.random.randrange(1, self.n))
            self.planted = self.launch(*self.random.choice(
                [("accumulate", out, source), ("twice", source, out), ("duplicate", source, out)]))
            self.launch("ramp", out, out)
        elif check == "out_of_bounds":
            self.lines.append("finish()")
            self.is_tensor[out] = True
            self.lines.append(f"b{out} = tensor(n, at=65536); victim = tensor(9, at=65536 + 5120)")
            self.planted = self.launch(self.random.choice(["overrun", "clear_too_much"]), out, out,
                                       k=self.random.randrange(1, 200))
            self.lines += ["finish()", f"release(b{out})"]
            self.is_tensor[out] = False
            self.renew(out)
            self.launch("ramp", out, out)
        else:
            self.lines.append("finish()")
            first, second = self.random.sample([("ramp", out, third), self.random.choice(
                [("twice", source, out), ("accumulate", out, source)])], 2)
            self.launch(*first, on="main", waits=False)
            self.planted = self.launch(*second, on="side", waits=False)
            self.lines.append("finish()")


def make(seed):
    program = Program(seed)
    check = [None, *CHECKS][seed % 5]
    steps = program.random.randrange(4, 25)
    place = program.random.randrange(steps)
    for step in range(steps):
        if check and step == place:
            program.plant(check)
        program.sound_step()
    program.lines += [f"show(b{slot}, n)" for slot in range(SLOTS)]
    return "\n".join(program.lines), check, program.planted


class Property(PlayerTest):
    def test_planted_flaws_are_found_and_sound_launches_are_not_blamed(self):
        planted, missed, doubted = 0, [], []
        for seed in range(FIRST or 0, (FIRST or 0) + (COUNT or 25)):
            script, check, launch = make(seed)
            with self.subTest(seed=seed):
                report = self.play(script) if check else self.play_faithfully(script)
                others = [found for found in report["findings"]
                          if (found["check"], found.get("launch")) != (check, launch)]
                self.assertEqual([found for found in others if found["certain"]], [], script)
                planted += bool(check)
                missed += [seed] * (bool(check) and len(others) == len(report["findings"]))
                doubted += [seed] * bool(others)
        print(f"{planted - len(missed)} of {planted} found; missed {missed}; doubts in {doubted}")
        self.assertLessEqual(len(missed), planted // 100)


if __name__ == "__main__":
    harness.main(argv=[word for word in sys.argv if not word.isdigit()])
