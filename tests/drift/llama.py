"""One training step of a small Llama-style model: llama.py cuda|double [WORD...].

The words are `fused`, `compiled`, `bf16`, `batch=N`, `inference`, `adam` and the names of SLIPS
and OMISSIONS.
"""

import contextlib
import sys

import torch
import torch.nn.functional as F
from torch import nn

from slips import LAYER

WIDTH, HEADS, TOKENS, VOCABULARY, LAYERS = 128, 4, 32, 256, 3


class Norm(nn.Module):
    def __init__(self, slips=()):
        super().__init__()
        self.weight = nn.Parameter(1 + 0.1 * torch.randn(WIDTH))
        self.slips = slips

    def forward(self, x):
        wide = x.float()
        variance = wide.pow(2).mean(-1, keepdim=True)
        if "detached" in self.slips:
            variance = variance.detach()
        wide = wide * torch.rsqrt(variance + (1e-3 if "eps" in self.slips else 1e-6))
        return self.weight * wide.to(x.dtype)


class Linear(nn.Linear):
    def __init__(self, inputs, outputs, bias=False, slips=()):
        super().__init__(inputs, outputs, bias)
        self.slips = slips

    def forward(self, x):
        weight = self.weight.t() if "transposed" in self.slips else self.weight
        return F.linear(x, weight, None if "bias" in self.slips else self.bias)


class Attention(nn.Module):
    def __init__(self, words, slips):
        super().__init__()
        self.q, self.k = Linear(WIDTH, WIDTH, bias=True), Linear(WIDTH, WIDTH, bias=True)
        self.v = Linear(WIDTH, WIDTH, bias=True, slips=slips & {"bias"})
        self.o = Linear(WIDTH, WIDTH, slips=slips & {"transposed"})
        self.is_fused, self.slips = "fused" in words, slips

    def rotate(self, x):
        size = x.shape[-1]
        theta = 5e5 if "rope" in self.slips else 1e4
        rates = theta ** -(torch.arange(0, size, 2, device=x.device) / size)
        angles = (torch.arange(TOKENS, device=x.device)[:, None] * rates).repeat(1, 2)
        turned = torch.cat((-x[..., size // 2:], x[..., :size // 2]), -1)
        return x * angles.cos().to(x.dtype) + turned * angles.sin().to(x.dtype)

    def forward(self, x):
        q, k, v = (part(x).unflatten(-1, (HEADS, -1)).transpose(1, 2)
                   for part in (self.q, self.k, self.v))
        q, k = self.rotate(q), self.rotate(k)
        scale = q.shape[-1] ** -0.5 * (1.25 if "scale" in self.slips else 1)
        is_causal = "mask" not in self.slips
        seen = torch.ones(TOKENS, TOKENS, dtype=torch.bool, device=x.device).tril(1 - is_causal)
        if self.is_fused:
            mixed = F.scaled_dot_product_attention(q, k, v, None if is_causal else seen,
                                                   is_causal=is_causal, scale=scale)
        else:
            scores = (q @ k.transpose(-1, -2) * scale).masked_fill(~seen, torch.finfo(x.dtype).min)
            mixed = scores.softmax(-1) @ v
        return self.o(mixed.transpose(1, 2).flatten(2))


class WrongSilu(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return F.silu(x)

    @staticmethod
    def backward(context, gradient):
        return gradient * context.saved_tensors[0].sigmoid()


class Mlp(nn.Module):
    def __init__(self, slips):
        super().__init__()
        self.gate, self.up = Linear(WIDTH, 3 * WIDTH), Linear(WIDTH, 3 * WIDTH)
        self.down = Linear(3 * WIDTH, WIDTH)
        self.slips = slips

    def forward(self, x):
        gate, up = self.gate(x), self.up(x)
        if "swapped" in self.slips:
            gate, up = up, gate
        activate = (F.gelu if "activation" in self.slips
                    else WrongSilu.apply if "derivative" in self.slips else F.silu)
        return self.down(activate(gate) * up)


class Block(nn.Module):
    def __init__(self, words, slips):
        super().__init__()
        self.norm1, self.attention = Norm(slips & {"eps"}), Attention(words, slips)
        self.norm2, self.mlp = Norm(slips & {"detached"}), Mlp(slips)
        self.slips = slips

    def forward(self, x):
        attended = self.attention(x if "no_norm" in self.slips else self.norm1(x))
        x = attended if "no_residual" in self.slips else x + attended
        return x + self.mlp(self.norm2(x))


class Llama(nn.Module):
    def __init__(self, words):
        super().__init__()
        self.embedding = nn.Embedding(VOCABULARY, WIDTH)
        nn.init.normal_(self.embedding.weight, std=0.02)
        self.layers = nn.ModuleList(Block(words, words if layer == LAYER else set())
                                    for layer in range(LAYERS))
        self.norm, self.head = Norm(), Linear(WIDTH, VOCABULARY)

    def forward(self, tokens):
        x = self.embedding(tokens)
        for layer in self.layers:
            x = layer(x)
        return self.head(self.norm(x))


def main(where, *words):
    words = set(words)
    batch = next((int(word[6:]) for word in words if word.startswith("batch=")), 2)
    torch.manual_seed(0)
    device = "cuda" if where == "cuda" else "cpu"
    model = Llama(words).to(torch.bfloat16 if "bf16" in words else torch.float32).to(device)
    tokens = torch.randint(VOCABULARY, (8, TOKENS + 1))[:batch]
    inputs, labels = tokens[:, :-1].contiguous().to(device), tokens[:, 1:].flatten().to(device)
    optimizer = torch.optim.AdamW(model.parameters(), foreach=True) if "adam" in words else None
    scope = contextlib.nullcontext()
    if where == "double":
        from mirror import Mirror
        scope = Mirror(fuses="compiled" in words)
    elif "compiled" in words:
        model = torch.compile(model)
    with scope, torch.set_grad_enabled("inference" not in words):
        for _ in range(2 if optimizer else 1):
            result = model(inputs)
            if "inference" not in words:
                result = F.cross_entropy(result.float().flatten(0, 1), labels)
                result.backward()
            if optimizer:
                optimizer.step()
                optimizer.zero_grad()
        print(result.flatten()[-1].item())


if __name__ == "__main__":
    main(*sys.argv[1:])
