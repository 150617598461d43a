"""usage: torch_program.py FAULT... Trains for six steps with each fault, in a child of its own.

The tensors of the state lie in memory that the CUDA double can read.
"""

import os
import sys

import device
import torch
from torch import nn

torch.manual_seed(0)
torch.set_num_threads(1)
ARENA = torch.zeros(1 << 12)
taken = 0


def on_device(tensor):
    global taken
    taken += 64
    return ARENA[taken - 64:taken][:tensor.numel()].view(tensor.shape).data.copy_(tensor)


class ToDevice(torch.autograd.Function):
    @staticmethod
    def forward(_, tensor):
        return on_device(tensor)

    @staticmethod
    def backward(_, gradient):
        return gradient


def train(fault):
    device.start()
    model = nn.Sequential(nn.Linear(6, 5, bias=False), nn.Tanh(), nn.Linear(5, 2, bias=False))
    optimizer = torch.optim.Adam(model.parameters())
    for weight in model.parameters():
        weight.data = on_device(weight.data)
        optimizer.state[weight] = {"step": torch.tensor(0.0), "exp_avg": on_device(weight.data * 0),
                                   "exp_avg_sq": on_device(weight.data * 0)}
    with device.shared(ARENA):
        for step in range(1, 7):
            batch = torch.randn(4, 6) + (fault == "batch" and step == 5)
            ToDevice.apply(model(batch).square().mean()).backward()
            if fault == "nan" and step == 3:
                model[2].weight.grad[1, 2] = torch.nan
            if fault == "by_hand":
                with torch.no_grad():
                    for weight in model.parameters():
                        weight -= 0.01 * weight.grad
            else:
                optimizer.step()
            optimizer.zero_grad()


torch.optim.Adam([nn.Parameter(torch.ones(1))])  # which imports much
for name in sys.argv[1:]:
    if not os.fork():
        os.environ["KERNTAPE_TAPE"] = name
        train(name)
        sys.exit()
    assert not os.wait()[1]
