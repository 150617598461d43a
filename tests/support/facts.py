"""What a back end put on a tape: order, bounds, attributes and notes."""

from collections import defaultdict
from types import SimpleNamespace

import harness

HOST = 0


class Facts:
    """`ops` has the launches, copies and sets. Bounds and releases are (offset, size)."""

    def __init__(self, test, tape):
        self.ops, self.releases, self.notes = [], [], []
        self.awaited = defaultdict(int)
        for line in test.execute(harness.PROGRAMS / "hook_facts", tape).stdout.splitlines():
            kind, rest = line.split(" ", 1)
            if kind == "note":
                self.notes.append(rest)
            else:
                self.take(kind, *map(int, rest.split()))

    def take(self, kind, *numbers):
        if kind == "order":
            self.awaited[numbers[:2]] = max(self.awaited[numbers[:2]], numbers[2])
        elif kind == "release":
            self.releases.append(numbers)
        elif kind == "bounds":
            self.ops[-1].bounds.append(numbers)
        elif kind == "attribute":
            self.ops[-1].attributes.append(numbers)
        else:
            self.add_op(kind, *numbers)

    def add_op(self, kind, number, stream, offered):
        unordered = [op for op in self.ops if op.stream != stream and op.number > max(
            self.awaited[stream, op.stream], self.awaited[HOST, op.stream])]
        self.ops.append(SimpleNamespace(type=kind, number=number, stream=stream, bounds=[],
                                        attributes=[], offered=bool(offered), unordered=unordered))

    def of_type(self, kind):
        return [op for op in self.ops if op.type == kind]

    def unordered(self, kind):
        """The pairs of operations of this type that nothing orders, counting those from 1."""
        places = {op.number: place for place, op in enumerate(self.of_type(kind), 1)}
        return [(places[other.number], places[op.number]) for op in self.of_type(kind)
                for other in op.unordered if other.type == kind]
