"""Programs for test_audit.py: audit_programs.py NAME [WORD...]."""

import sys
import warnings


def gradient(function, x):
    import torch

    x = x.detach().requires_grad_()
    y = function(x)
    y.backward(torch.arange(y.numel(), device="cuda").sin().view_as(y))
    return x.grad


def operators():
    """Those that PyTorch documents as nondeterministic, and steady ones. Each has one line."""
    import torch
    from torch.nn import functional as f

    flat, image = torch.randn(1 << 20, device="cuda"), torch.randn(8, 16, 61, 61, device="cuda")
    video, rows = torch.randn(2, 4, 19, 19, 19, device="cuda"), flat.view(-1, 64)
    index = torch.randint(100, (1 << 20,), device="cuda")
    grid = torch.rand(8, 150, 150, 2, device="cuda") * 2 - 1
    bins, some = torch.zeros(100, device="cuda"), index[:len(rows)]
    return [
        lambda: bins.index_add(0, index, flat),
        lambda: flat.tanh(),
        lambda: bins.scatter_add(0, index, flat),
        lambda: rows @ rows[:64],
        lambda: torch.bincount(index, flat),
        lambda: flat.sort().values,
        lambda: bins.scatter_reduce(0, index, flat, "mean"),
        lambda: bins.put(index, flat, accumulate=True),
        lambda: rows.softmax(1),
        lambda: gradient(lambda x: x.gather(0, index), flat[:100]),
        lambda: gradient(lambda x: x.index_select(0, some), rows[:100]),
        lambda: flat.sum(),
        lambda: gradient(lambda x: f.interpolate(x, scale_factor=3.3, mode="bilinear"), image),
        lambda: gradient(lambda x: f.interpolate(x, scale_factor=2.3, mode="bicubic"), image),
        lambda: gradient(lambda x: f.grid_sample(x, grid, align_corners=False), image),
        lambda: gradient(lambda x: f.layer_norm(x, (64,)), rows),
        lambda: gradient(lambda x: f.pad(x, (30, 30, 30, 30), mode="replicate"), image),
        lambda: gradient(lambda x: f.pad(x, (50, 50, 50, 50), mode="reflect"), image),
        lambda: gradient(lambda x: f.adaptive_avg_pool2d(x, 47), image),
        lambda: gradient(lambda x: f.max_pool3d(x, 5, 1), video),
        lambda: bins.index_reduce(0, index, flat, "mean"),
        lambda: gradient(lambda x: x.repeat_interleave(some[:100] * 9, 0), rows[:100]),
        lambda: gradient(lambda x: f.interpolate(x, scale_factor=3.3, mode="trilinear"), video),
        lambda: gradient(lambda x: f.avg_pool3d(x, 9, 2), video),
        lambda: index.cumsum(0),
        lambda: rows.topk(3).values,
    ]


def chain():
    """With "by_hand", it prints the lines of the operators that vary in ten runs."""
    for operator in operators():
        runs = 10 if "by_hand" in sys.argv else 1
        results = {operator().cpu().numpy().tobytes() for _ in range(runs)}
        if len(results) > 1:
            print(operator.__code__.co_firstlineno)


def prefetch():
    """A side stream lacks a wait, or with "reuse" a record_stream; "mended" has both."""
    import torch

    main, side = torch.cuda.current_stream(), torch.cuda.Stream()
    weights = torch.randn(1 << 20, device="cuda")
    results = torch.zeros(4, 1 << 20, device="cuda")
    for step in range(4):
        torch.cuda.synchronize()
        batch = weights.cos()
        if "reuse" in sys.argv or "mended" in sys.argv:
            side.wait_stream(main)
        with torch.cuda.stream(side):
            torch.neg(batch, out=results[step])
        if "mended" in sys.argv or "reuse" not in sys.argv:
            batch.record_stream(side)
        del batch
        other = weights.exp()
        torch.cuda.synchronize()
        del other


def triton_memory():
    """One kernel lacks a mask, and another adds to an empty tensor; "mended" has neither flaw."""
    import torch
    import triton
    import triton.language as tl

    globals()["tl"] = tl

    @triton.jit
    def halve(x, out, n, stored, BLOCK: tl.constexpr):
        i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(out + i, tl.load(x + i, mask=i < n, other=1.0) / 2, mask=i < stored)

    @triton.jit
    def add_to(x, sums, n, BLOCK: tl.constexpr):
        i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(sums + i, tl.load(sums + i, mask=i < n) + tl.load(x + i, mask=i < n), mask=i < n)

    mended, n = "mended" in sys.argv, 600
    x = torch.linspace(1, 2, n, device="cuda")
    out, bias = torch.empty_like(x), torch.ones_like(x)
    halve[(2,)](x, out, n, n if mended else 1024, 512)
    stale = x.sqrt()
    del stale
    sums = torch.zeros_like(x) if mended else torch.empty_like(x)
    add_to[(2,)](x, sums, n, 512)
    print(bias.sum().item(), sums.sum().item())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    globals()[sys.argv[1]]()
