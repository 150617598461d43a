"""Seeded random programs, and the ways in which one may run and be recorded.

A program works on values in slots. A recording chooses where those lie, what lay there before, how
the queues interleave, what else the run does and what the recorder misses. It keeps the truth: what
each step was given, what it made, and what the host received.
"""

from collections import namedtuple

from script import CHUNK, Number, Run, integer, noise, pack

SLOTS = 4
SIZES = 64, 200, 1000
PLACE = 1024
# How buffers get their memory. The last two tell no bounds, and place otherwise in each run.
LAYOUTS = "allocations", "tensors", "sub-buffers", "shuffled pool", "recycled"
PLANTS = {"launch": ["result", "scalar", "seed", "code", "other kernel", "other buffer", "dropped",
                     "added"],
          "update": ["result", "scalar", "dropped"], "partial": ["scalar"], "upload": ["input"],
          "map": ["input"], "host": ["input"], "hand over": ["race"]}
TYPES = ["launch"] * 8 + ["update"] * 3 + ["partial", "upload", "copy", "download", "map", "host",
                                           "hand over", "unused"]

Step = namedtuple("Step", "queue index type kernel source other target")
Record = namedtuple("Record", "operations launch given made")


class Program:
    def __init__(self, chance):
        self.layout = chance.choice(LAYOUTS[:3] * 2 + LAYOUTS[3:])
        self.size = chance.choice(SIZES)
        self.counts = chance.random() < 0.5  # each launch is told its step
        self.queues = [[Step(queue, index, chance.choice(TYPES), chance.randrange(4),
                             *chance.sample(range(SLOTS), 3))
                        for index in range(chance.randint(3, 25))]
                       for queue in range(chance.randint(1, 3))]
        steps = [step for steps in self.queues for step in steps if step.type in PLANTS]
        count = min(len(steps), chance.choice([0, 0, 1, 1, 1, 2, 3]))
        self.plants = {step: chance.choice(PLANTS[step.type])
                       for step in chance.sample(steps, count)}
        self.has_bounds = self.layout in LAYOUTS[:3]


class Memory:
    def __init__(self, run, program, chance):
        self.run, self.layout, self.size, self.chance = run, program.layout, program.size, chance
        self.free = {}

    def take(self, queue):
        """As in the frameworks, a queue reuses only what it freed itself."""
        free = self.free.setdefault(queue, [])
        if self.layout == "allocations" or (self.layout == "recycled" and not free):
            return self.run.alloc(self.size)
        if not free:
            pool = self.run.alloc(2 * CHUNK)
            carve = pool.piece if self.layout == "shuffled pool" else pool.part
            free += [carve(at, self.size) for at in range(0, 2 * CHUNK, 2 * PLACE)]
        buffer = free.pop(self.chance.randrange(len(free)))
        return self.run.hand_out(buffer) if self.layout == "tensors" else buffer

    def give_back(self, queue, buffer):
        self.free[queue].append(buffer)


class Recording:
    """With `planted`, the program's plants go wrong. `extras` and `misses` are rates."""

    def __init__(self, program, chance, planted, extras, misses):
        self.run, self.program, self.chance = Run(ordered=True), program, chance
        self.memory = Memory(self.run, program, chance)
        self.planted, self.misses = planted, misses
        self.buffers, self.values, self.records, self.received, self.mapped = {}, {}, {}, {}, {}
        left = [[Step(queue, -1 - slot, "upload", 0, 0, 0, slot) for slot in range(SLOTS)] + steps +
                [Step(queue, 100 + slot, "download", 0, slot, 0, 0) for slot in range(SLOTS)]
                for queue, steps in enumerate(program.queues)]
        sweeping = chance.choice([0, 0.1])
        while any(left):
            steps = chance.choice([steps for steps in left if steps])
            for _ in range(min(len(steps), chance.choice([1, 1, 5, 40]))):
                step = steps.pop(0)
                if 0 <= step.index < 100 and chance.random() < extras:
                    self.do_something_harmless(step)
                self.take(step)
                if chance.random() < sweeping:
                    self.run.sweep()

    @staticmethod
    def where(step, side=0):
        return {"thread": step.queue, "stream": 1 + 2 * step.queue + side}

    def do_something_harmless(self, step):
        x, kind = self.buffers[step.queue, step.source], self.chance.randrange(4)
        if kind == 0 and self.planted:
            self.run.download(x.part(0, 8, bounded=x.bounded), **self.where(step))
            return
        scratch = self.memory.take(step.queue)
        for trial in range(self.chance.randint(1, 3) if kind == 1 else 1):
            self.run.launch(f"trial_{trial}_{self.planted}", {"x": x, "out": scratch},
                            {scratch: noise(self.chance.random(), self.program.size)},
                            **self.where(step))
        if kind != 2:
            self.memory.give_back(step.queue, scratch)

    def renew(self, step):
        slot = step.queue, step.target
        old, self.buffers[slot] = self.buffers.get(slot), self.memory.take(step.queue)
        if old:
            self.memory.give_back(step.queue, old)
        return self.buffers[slot]

    def launch(self, step, name, plant, x, y, given, size=None, side=0, seen=None):
        n = step.index if self.program.counts else step.kernel
        own = None if plant in ("race", "other buffer") else plant
        made = noise(f"{name} {step.kernel} {n} {own} {seen or given}", size or self.program.size)
        arguments = {"x": x, "y": y, "n": integer(n + 100 * (plant == "scalar")),
                     "seed": Number("ulong", pack("Q", [7 + (plant == "seed")]))}
        missed = not y.bounded and self.chance.random() < self.misses
        self.run.launch(f"{name}_{step.kernel}" + "_other" * (plant == "other kernel"), arguments,
                        {y: made}, [x] if missed else [x, y],
                        code=b"\0code" + b"2" * (plant == "code"), **self.where(step, side))
        return made

    def hand_over(self, step, plant, x, given):
        """A second queue reads what the first updates. Without the wait, it may come too soon."""
        source, main, side = (step.queue, step.source), *(
            self.where(step, side)["stream"] for side in (0, 1))
        y, racy = self.renew(step), step in self.program.plants
        self.run.wait(side, main)
        updated = self.values[source] = noise(f"produce {given}", self.program.size)
        self.run.launch("produce", {"x": x}, {x: updated}, **self.where(step))
        if not racy:
            self.run.wait(side, main)
        made = self.launch(step, "consume", plant, x, y, updated, side=1, seen=plant and given)
        self.run.wait(main, side)
        return made

    def take(self, step):
        plant = self.program.plants.get(step) if self.planted else None
        run, where, size = self.run, self.where(step), self.program.size
        source = step.queue, step.other if plant == "other buffer" else step.source
        target = step.queue, step.target
        x, given, before = self.buffers.get(source), self.values.get(source), run.ops
        kept = self.values.get((step.queue, step.source))
        if self.program.plants.get(step) == "other buffer":
            kept = kept, self.values[step.queue, step.other]
        made, half = None, size // 2  # every writer fills the first half at least
        if step.type == "download":
            self.received[step] = given[:half]
            run.download(x.part(0, half, bounded=x.bounded), **where)
        elif step.type == "upload":
            made = noise(f"{step} {plant}", size)
            run.upload(self.renew(step), made, **where)
        elif step.type == "map":
            y, made = self.buffers[target], noise(f"{step} {plant}", size)
            self.received[step] = self.values[target][:half]
            run.download(y.part(0, half, bounded=y.bounded), **where)
            run.upload(y, made, **where)
        elif step.type == "copy":
            made = given[:half]
            run.copy(self.renew(step), x.part(0, half, bounded=x.bounded), made, **where)
        elif step.type == "host":
            if step.queue not in self.mapped:
                self.mapped[step.queue] = run.alloc(size, "managed")
            data = noise(f"{step} {plant}", size)
            run.write_unseen(self.mapped[step.queue], data)
            made = self.launch(step, "gather", None, self.mapped[step.queue], self.renew(step),
                               data)
        elif step.type == "hand over":
            made = self.hand_over(step, plant, x, given)
        elif step.type == "unused":
            if not self.planted:
                scratch = self.memory.take(step.queue)
                self.launch(step, "log", None, x, scratch, given)
                self.memory.give_back(step.queue, scratch)
        elif plant == "dropped":
            pass
        elif step.type == "update" or self.program.plants.get(step) == "dropped":
            kept = kept, self.values[target]
            made = self.launch(step, "update", plant, x, self.buffers[target],
                               (given, self.values[target]))
        else:
            made = self.launch(step, step.type, plant != "added" and plant or None, x,
                               self.renew(step), given, half if step.type == "partial" else size)
            if plant == "added":
                before = run.ops
                made = self.launch(step, "clip", plant, x, self.buffers[target], made)
        if made:
            self.values[target] = made
        self.records[step] = Record(range(before + 1, run.ops + 1), run.launches, kept, made)
