"""usage: rank_programs.py SCHEME...: one rank of a job of four steps for each scheme.

FAULT="SCHEME KIND RANK STEP" plants a fault, or several with commas between.
Ranks meet at the file $MEETING.
"""

import os
import sys

import torch
import torch.distributed as dist
from torch import nn

RANK, SIZE = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
STEPS = 4


def fault(scheme, kind, step):
    return f"{scheme} {kind} {RANK} {step}" in os.environ.get("FAULT", "").split(",")


def batch(scheme, step):
    values = torch.rand(32, 512, generator=torch.Generator().manual_seed(10 * step + RANK))
    values[3, 7] += fault(scheme, "input", step) - 9 * fault(scheme, "nan", step)
    return values.cuda().sqrt()


def network():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(512, 1024), nn.Tanh(), nn.Linear(1024, 512)).cuda()


def train(scheme, model):
    optimizer = torch.optim.AdamW(model.parameters())
    for step in range(1, STEPS + 1):
        if fault(scheme, "flip", step):
            next(model.parameters()).data.view(torch.int32)[5, 5] ^= 1 << 12
        loss = model(batch(scheme, step)).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        print(scheme, step, loss.item().hex(), flush=True)


def ddp():
    train("ddp", nn.parallel.DistributedDataParallel(network()))


def fsdp():
    from torch.distributed.fsdp import fully_shard
    model = network()
    for part in model[0], model[2], model:
        fully_shard(part)
    train("fsdp", model)


def pipeline():
    """Rank 0 feeds rank 1, which has the loss."""
    model = network()
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    for step in range(1, STEPS + 1):
        if RANK == 0:
            hidden = model(batch("pipeline", step))
            gradient = torch.empty_like(hidden)
            dist.send(hidden.detach(), 1)
            dist.recv(gradient, 1)
            hidden.backward(gradient)
        else:
            hidden = torch.empty(32, 512, device="cuda")
            dist.recv(hidden, 0)
            loss = model(hidden.requires_grad_()).square().mean()
            loss.backward()
            dist.send(hidden.grad, 0)
            print("pipeline", step, loss.item().hex(), flush=True)
        optimizer.step()
        optimizer.zero_grad()


def graph():
    torch.manual_seed(0)  # a capture copies the seed to the device
    total = torch.ones(4096, device="cuda")
    dist.all_reduce(total)
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured, capture_error_mode="thread_local"):
        dist.all_reduce(total.mul_(RANK + 0.5))
    for step in range(1, STEPS + 1):
        captured.replay()
        print("graph", step, total.sum().item(), flush=True)
    captured.reset()


def sums():
    total = torch.ones(4096, device="cuda")
    for step in range(1, STEPS + 1):
        if not fault("sums", "skip", step):
            dist.all_reduce(total)
        print("sums", step, total.sum().item(), flush=True)
    if "FAULT" in os.environ:
        sys.stdin.read()


dist.init_process_group("nccl", f"file://{os.environ['MEETING']}", rank=RANK, world_size=SIZE)
for name in sys.argv[1:]:
    globals()[name]()
torch.cuda.synchronize()
dist.destroy_process_group()
