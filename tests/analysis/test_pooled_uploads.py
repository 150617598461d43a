"""A pool of threads issues each step's uploads on one stream, in any order, as JAX's does."""

import os
import random

import harness
import script
from script import CHUNK, noise

SEEDS = int(os.environ.get("KERNTAPE_SEEDS", 60))
STEPS, WORKERS, SIZE = 6, 4, 2048


def training(run, seed, planted=None):
    chance = random.Random(seed)
    arena = run.alloc(8 * CHUNK)
    weights = run.hand_out(arena.part(0, SIZE))
    run.upload(weights, noise("weights", SIZE), thread=chance.randint(1, WORKERS), stream=3)
    for step in range(STEPS):
        places = chance.sample(range(1, 8), 2)
        batch = {name: run.hand_out(arena.part(place * CHUNK, SIZE))
                 for name, place in zip("xy", places)}
        for name in chance.choice(["xy", "xy", "yx"]):
            run.upload(batch[name], noise(f"{name} {step} {(name, step) == planted}", SIZE),
                       thread=chance.randint(1, WORKERS), stream=3)
        spoilt = bool(planted) and step >= planted[1]
        run.launch("train", {**batch, "weights": weights},
                   {weights: noise(f"weights {step} {spoilt}", SIZE)}, stream=2)
        for tensor in batch.values():
            run.take_back(tensor)
    run.download(weights, thread=chance.randint(1, WORKERS), stream=4)


def step_of(operation):
    """Two operations come first, and then three for each step."""
    return operation // 3 - 1


class PooledUploads(script.TestCase):
    def test_equal_runs_are_the_same(self):
        tapes = [self.tape(training, seed) for seed in range(SEEDS + 1)]
        verdicts = [self.diff(a, b)["verdict"] for a, b in zip(tapes, tapes[1:])]
        self.assertEqual({seed: verdict for seed, verdict in enumerate(verdicts)
                          if verdict != "same"}, {})

    def test_a_changed_upload_is_named_and_no_other_is_certain(self):
        named = 0
        for seed in range(SEEDS):
            step = seed % STEPS
            a, b = self.tape(training, seed), self.tape(training, -1 - seed, ("x", step))
            report = self.diff(a, b)
            certain = [(origin["type"], origin["cause"], step_of(origin["operation"]))
                       for origin in report["origins"] if origin["certain"]]
            with self.subTest(seed=seed):
                self.assertEqual(report["verdict"], "different")
                self.assertIn(certain, ([], [("copy", "input", step)]))
            named += len(certain) == len(report["origins"]) == 1
        self.assertGreaterEqual(named, 0.9 * SEEDS)


if __name__ == "__main__":
    harness.main()
