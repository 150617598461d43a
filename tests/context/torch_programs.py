"""usage: torch_programs.py NAME. The tests find lines by the words in their comments."""

import os
import sys
import threading

import device
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint

torch.manual_seed(0)
torch.set_num_threads(1)
torch.set_default_dtype(torch.float64)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.up = nn.Linear(6, 10, bias=False)
        self.down = nn.Parameter(torch.randn(10, 6))

    def forward(self, x):
        hidden = self.up(x)  # up
        return hidden.relu() @ self.down  # down


class Model(nn.Module):
    def __init__(self, call=lambda block, x: block(x)):
        super().__init__()
        self.blocks = nn.ModuleList([Block(), Block()])
        self.call = call

    def forward(self, x):
        for block in self.blocks:
            x = self.call(block, x)
        return x


class Rotating(torch.optim.Optimizer):
    def __init__(self, parameters):
        super().__init__(parameters, {})

    @torch.no_grad()
    def step(self):
        weight = self.param_groups[0]["params"][0]
        weight -= 0.01 * weight.grad @ torch.eye(6)  # rotate


def multiply():
    return torch.ones(2, 3) @ torch.ones(3, 2)


def training():
    model = Model()
    optimizer = Rotating(model.parameters())
    multiply()
    for _ in range(2):
        batch = torch.randn(4, 3) @ torch.randn(3, 6)  # batch
        loss = model(batch).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        torch.ones(2, 3) @ torch.ones(3, 2)  # logging
        print(loss.item().hex())


def annotated():
    """Each of its own steps holds two of PyTorch's."""
    import kerntape

    model = nn.Linear(6, 10, bias=False)
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    device.start()
    grid = torch.frombuffer(device.allocate(4 * 6 * 2), dtype=torch.bfloat16).view(4, 6).T
    for _ in range(2):
        kerntape.step()
        kerntape.mark(grid, "grid")
        for _ in range(2):
            model(torch.ones(4, 6)).sum().backward()
            optimizer.step()


def scaled():
    """The first two steps overflow, so the optimizer is not called in them."""
    model = Model()
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    scaler = torch.amp.GradScaler("cpu")
    for step in range(4):
        for _ in range(2):
            scaler.scale(model(torch.ones(4, 6)).sum() * (1 if step > 1 else torch.inf)).backward()
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()
        print(scaler.get_scale())


def by_hand():
    model = Model()
    for _ in range(3):
        model(torch.ones(4, 6)).sum().backward()
        with torch.no_grad():
            for weight in model.parameters():
                weight -= 0.01 * weight.grad


def with_closure():
    model = Model()
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    for _ in range(3):
        optimizer.step(lambda: model(torch.ones(4, 6)).sum().backward())


def elsewhere():
    """On a GPU the backward pass has a thread of its own."""
    loss = Model(lambda block, x: checkpoint(block, x, use_reentrant=False))(torch.ones(4, 6)).sum()
    thread = threading.Thread(target=loss.backward)
    thread.start()
    thread.join()


class Doubling(torch.autograd.Function):
    @staticmethod
    def forward(_, x):
        return device.scale(torch.zeros_like(x), x, 2)

    @staticmethod
    def backward(_, gradient):
        return device.scale(torch.zeros_like(gradient), gradient, 2)


class Doubler(nn.Module):
    def __init__(self):
        super().__init__()
        memory = torch.frombuffer(device.allocate(96), dtype=torch.float32)
        self.weight = nn.Parameter(memory.view(2, 3, 4))

    def forward(self):
        return Doubling.apply(self.weight)  # doubling


def direct():
    model = nn.ModuleDict({"doubler": Doubler()})
    start = torch.ones(2, 3, 4, dtype=torch.float32)
    start[1, 0, 2] = float(os.environ.get("PLANT", 1))

    def run(model):
        result = model["doubler"]()
        result.backward(torch.ones_like(result))

    device.copy(model["doubler"].weight, start)
    run(model)
    ones = torch.ones(4, 3, 2, dtype=torch.float32)
    device.scale(torch.zeros_like(ones).permute(2, 1, 0), ones.view(1, 1, 2, 2, 3, 1, 2), 3)


def replaced():
    """Each model is likely to get the addresses of the one before it."""
    for name in "abc":
        model = nn.Sequential()
        model.add_module(name, nn.Linear(6, 6, bias=False))
        model(torch.ones(2, 6))
        del model


def compiled():
    model = torch.compile(Model(), backend="aot_eager")
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    for _ in range(2):
        model(torch.ones(4, 6)).sum().backward()
        optimizer.step()


class Listing(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        print(function)
        return function(*arguments, **(keywords or {}))


def awkward():
    with Listing():
        device.start()
        multiply()
    try:
        torch.ones(2, 3) @ torch.ones(2, 3)
    except RuntimeError as error:
        print(error)
    for odd in (torch.eye(3).to_sparse(), torch.ones(3, device="meta"), torch.ones([1] * 12),
                torch.ones(0), torch.nested.nested_tensor([torch.ones(2), torch.ones(3)]),
                torch.ones(3)._lazy_clone(), torch.ones(3, dtype=torch.float32).to_mkldnn()):
        print((odd * odd).dtype, torch.cat([torch.ones(1)] * 40).shape)
    print(torch.vmap(torch.func.grad(torch.sin))(torch.ones(2)))
    scope = torch.autograd.profiler.record_function("left open").__enter__()
    ender = threading.Thread(target=scope.__exit__, args=(None, None, None))
    ender.start()
    ender.join()
    with torch.profiler.profile() as profile:
        multiply()
    print(sorted({event.name for event in profile.events() if "::" in event.name}))
    sys.stdout.flush()
    if not os.fork():
        os._exit(int(nn.ReLU()(torch.ones(3)).sum()))
    print(os.wait()[1])
    torch.ones(5, 3) @ torch.ones(3, 2)  # after it all


if sys.argv[1] != "awkward":
    device.start()
globals()[sys.argv[1]]()
