"""The options for long runs, on real training on an NVIDIA GPU."""

import shutil
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

import harness

TRAINING = """
import os, sys
os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
import torch
from torch import nn
torch.manual_seed(0)
model = nn.Sequential(nn.Linear(64, 256), nn.GELU(), nn.Linear(256, 8)).cuda()
optimizer = torch.optim.AdamW(model.parameters())
for step in range(1, int(sys.argv[1]) + 1):
    batch = torch.rand(32, 64, device="cuda") + 1
    if step == int(sys.argv[2]):
        batch = (batch - 1.5).sqrt()
    with torch.autocast("cuda", dtype=torch.bfloat16):
        loss = model(batch).square().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
print(loss.item())
"""


@unittest.skipUnless(shutil.which("nvidia-smi"), "no NVIDIA GPU")
class LongRuns(harness.TestCase):
    def train(self, **runs):
        """Each run is its flags, its steps and the step with a NaN."""
        def record(name):
            flags, *words = runs[name]
            self.kerntape("record", "-o", name, *flags.split(), "--", sys.executable, "-c",
                          TRAINING, *words)

        with ThreadPoolExecutor() as pool:
            list(pool.map(record, runs))

    def test_training(self):
        self.train(plain=("--level step", 20, 0), again=("--level step", 20, 0),
                   nan=("--level step", 20, 12),
                   ring=("--keep-last 1M --catch nan", 300, 295))
        with self.subTest("level step"):
            state, = self.show("plain", "--step", 20, type="state")
            names = [tensor["tensor"] for tensor in state["tensors"]]
            self.assertEqual(names[:7], ["loss", "0.weight", "0.bias", "2.weight", "2.bias",
                                         "exp_avg of 0.weight", "exp_avg_sq of 0.weight"])
            self.assertEqual(self.diff("plain", "again"),
                             {"verdict": "same", "level": "step", "steps": 20})
            self.assert_first("plain", "nan", context={"step": 12}, tensor="loss")
            found = self.show("nan", "--nan", status=1)[0]["nan"]
            self.assertEqual((found["context"], found["tensor"]), ({"step": 12}, "loss"))
        with self.subTest("a ring that catches a NaN"):
            self.assertIn("were dropped", self.show("ring", type="gap")[0]["reason"])
            found = self.show("ring", "--nan", status=1)[0]["nan"]
            self.assertEqual((found["context"]["step"], found["context"]["operator"]),
                             (295, "aten::sqrt"))
            self.assertEqual([op["launch"] for op in self.show("ring", type="launch")
                              if op.get("snapshot")], [found["launch"]])
            self.kerntape("replay", "ring", "--launch", found["launch"])


if __name__ == "__main__":
    harness.main()
