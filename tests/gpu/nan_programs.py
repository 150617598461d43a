"""nan_programs.py NAME [WORD...]: small programs for the NaN search, with a NaN or without."""

import os
import sys

BAD_STEP = 6


def torch_training(*words):
    """Mixed precision with a loss scaler that starts too high, ignored labels and sampling."""
    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
    import torch
    from torch.nn import functional
    torch.use_deterministic_algorithms("deterministic" in words, warn_only=True)
    torch.manual_seed(0)
    model = torch.nn.Sequential(
        torch.nn.Embedding(512, 128),
        torch.nn.TransformerEncoderLayer(128, 4, 256, batch_first=True),
        torch.nn.Linear(128, 512)).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), 1e-3)
    scaler = torch.amp.GradScaler(init_scale=2.0 ** 27)
    banned = torch.arange(512, device="cuda") >= 500
    for step in range(1, 9):
        tokens = torch.randint(0, 500, (4, 64)).cuda()
        labels = tokens.roll(-1, 1)
        labels[:, 48:] = -100
        gain = torch.full((512,), -1.0 if "planted" in words and step >= BAD_STEP else 1.0,
                          device="cuda")
        with torch.autocast("cuda", dtype=torch.float16):
            logits = (model(tokens) * gain.sqrt()).masked_fill(banned, -torch.inf)
            loss = functional.cross_entropy(logits.flatten(0, 1), labels.flatten())
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()
        print(loss.item(), scaler.get_scale())
    if "planted" not in words:
        ordered, order = logits.detach().float().flatten(0, 1).sort(descending=True)
        chosen = torch.multinomial(ordered.softmax(-1), 2)
        print(order.gather(1, chosen).cpu().sum(), logits.topk(5).indices.sum().item(),
              torch.cat([labels, -labels]).flatten().repeat(64).sort().values[0].item(),
              torch.randn(1 << 17, device="cuda").sort().values[0].item())


def torch_unset():
    import torch
    print((torch.empty(4096, device="cuda") * 0).sum().item())


def torch_fp8():
    import torch
    print(torch.ones(4096, device="cuda").to(torch.float8_e4m3fn).float().sum().item())


def jax_quotient():
    import jax
    import numpy
    x = numpy.linspace(1, 2, 65536, dtype=numpy.float32)
    x[100:5100] = 0
    print(numpy.isnan(jax.jit(lambda x: jax.numpy.sin(x) / x)(x)).sum())


def jax_sampling():
    import jax
    key = jax.random.key(0)
    x = jax.random.normal(key, (256, 256), jax.numpy.bfloat16)
    print(jax.jit(lambda x: jax.random.categorical(key, x @ x) - (x @ x).argsort()[:, 0])(x))


def cupy_quotient():
    import cupy
    x = cupy.linspace(1, 2, 65536, dtype=cupy.float32)
    x[100] = 0
    print(cupy.isnan(cupy.sin(x) / x).sum())


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
