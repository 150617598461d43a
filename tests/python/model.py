"""model.py [PLACE AMOUNT]: three steps of a small model, which nudges one value in the second."""

import sys

import numpy

import device
import kerntape

SHAPE = 3, 4, 8, 16

place, amount = (int(sys.argv[1]), float(sys.argv[2])) if sys.argv[1:] else (0, 0.0)
x = device.upload(numpy.arange(1, 1 + numpy.prod(SHAPE)).reshape(SHAPE))
hidden = device.upload(numpy.zeros(SHAPE))
kerntape.mark(hidden, sys.argv[3] if sys.argv[3:] else "hidden")
for step in 1, 2, 3:
    kerntape.step()
    with kerntape.range("encoder"):
        scaled = device.apply("scale", x, 2.0)
        with kerntape.range(sys.argv[3] if sys.argv[3:] else "attention"):
            device.apply("nudge", scaled, *(place, amount) if step == 2 else (0, 0.0), y=hidden)
    with kerntape.window(), kerntape.range("head"):
        x = device.apply("root", hidden)
        kerntape.mark(x, "logits")
print(x.get().sum())
