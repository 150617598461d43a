"""Programs as their users write them: value_programs.py NAME [WORD...].

The words make harmless edits, or plant faults.
"""

import os
import sys
import time

STEPS = 6
PLANTED_STEP = 3
LAYERS = 4
PLANTED_LAYER = 2
WORDS = sys.argv[2:]


def batch(seed, *shape):
    import numpy
    return numpy.random.default_rng(seed).standard_normal(shape, dtype=numpy.float32)


def jax_training():
    """Nothing waits between steps, so where the arena puts each array is a matter of timing."""
    os.environ["XLA_PYTHON_CLIENT_MEM_FRACTION"] = "0.02"
    # Tuning picks kernels by their times, which is a real difference between runs.
    os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"
    import jax
    import jax.numpy as jnp

    def loss_of(weights, x, y):
        for weight in weights:
            x = jnp.tanh(x @ weight / 16)
        return jnp.mean((x - y) ** 2)

    @jax.jit
    def train(weights, momenta, x, y):
        loss, gradients = jax.value_and_grad(loss_of)(weights, x, y)
        momenta = jax.tree.map(lambda m, g: 0.9 * m + g, momenta, gradients)
        return loss, jax.tree.map(lambda w, m: w - m, weights, momenta), momenta

    weights = [jnp.asarray(batch(100 + layer, 256, 256)) for layer in range(LAYERS)]
    momenta = jax.tree.map(jnp.zeros_like, weights)
    losses = []
    for step in range(STEPS):
        x = batch(step, 100, 256)
        x[5, 7] += "planted" in WORDS and step == PLANTED_STEP
        loss, weights, momenta = train(weights, momenta, x, batch(50 + step, 100, 256))
        losses.append(loss)
    print([float(loss) for loss in losses])


def network(torch):
    """No tensor's size is a multiple of the allocator's blocks."""
    torch.manual_seed(0)
    width = 250
    return torch.nn.Sequential(*(
        torch.nn.Sequential(
            torch.nn.LayerNorm(width, 1e-3 if "eps" in WORDS and layer == PLANTED_LAYER else 1e-5),
            torch.nn.Linear(width, 3 * width), torch.nn.GELU(), torch.nn.Linear(3 * width, width))
        for layer in range(LAYERS))).cuda()


def torch_training():
    import torch
    model, kept = network(torch), []
    for layer in model:
        if "keep" in WORDS:
            layer.register_forward_hook(lambda _, __, y: kept.append(y.detach().clone()))
        if "norm" in WORDS:
            layer.register_forward_hook(
                lambda _, __, y: print(y.detach().norm().item(), file=sys.stderr) and None)
    optimizer = torch.optim.AdamW(model.parameters())
    for step in range(3):
        loss = model(torch.from_numpy(batch(step, 333, 250)).cuda()).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        print(loss.item())


def torch_compiled():
    import torch
    torch._inductor.config.compile_threads = 1
    model = torch.compile(network(torch))
    with torch.no_grad():
        print(model(torch.from_numpy(batch(0, 333, 250)).cuda()).cpu().double().sum().item())


def torch_unseeded():
    import torch
    print(torch.nn.functional.dropout(torch.ones(50_000, device="cuda")).cumsum(0).sum().item())


def torch_prefetch():
    """A side stream reads a batch that the main stream makes. When "late", it gets there first."""
    import torch
    loader = torch.cuda.Stream()
    source = torch.arange(300_000, device="cuda", dtype=torch.float32)
    made, used = torch.zeros_like(source), torch.zeros_like(source)
    for step in range(3):
        torch.cuda.synchronize()
        torch.cuda._sleep(200_000_000 if step == 2 else 1)
        torch.mul(source, step + 2, out=made)
        time.sleep(0 if "late" in WORDS and step == 2 else 1 if step == 2 else 0.1)
        if "ordered" in WORDS:
            loader.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(loader):
            torch.neg(made, out=used)
    torch.cuda.synchronize()
    print(used.cpu().sum().item())


def torch_graph():
    """The graph's sum reads a table that was last written before the capture."""
    import torch
    table = torch.zeros(7, 1000, device="cuda")
    neighbour = torch.zeros(1000, device="cuda")
    table.cos_()
    neighbour.exp_()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        total = table.tanh().sum(0) + neighbour
    graph.replay()
    print(total.cpu().sum().item())


def triton_overrun():
    """The store has no mask, and runs on into the next tensor."""
    import torch
    import triton
    import triton.language as tl

    globals()["tl"] = tl  # Triton looks its names up there

    @triton.jit
    def fill_ramp(out, BLOCK: tl.constexpr):
        index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(out + index, index.to(tl.float32))

    ramp, victim = torch.empty(600, device="cuda"), torch.ones(600, device="cuda")
    fill_ramp[(2,)](ramp, 512)
    print(victim.sqrt().cpu().sum().item())


def cupy_smoothing():
    import cupy
    field, kept = cupy.asarray(batch(0, 300, 301)), []
    for step in range(STEPS):
        if "keep" in WORDS:
            kept.append(field[::2] * 3)
        weight = 0.26 if "planted" in WORDS and step == PLANTED_STEP else 0.25
        field = cupy.tanh(field + weight * cupy.roll(field, 1, axis=0))
    print(float(field.get().sum()))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
