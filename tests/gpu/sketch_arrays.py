"""Outputs of several types, sizes and layouts."""

import torch

torch.manual_seed(0)
for shape in (7, 9), (64, 128), (301, 1001), (2100, 2100):
    for dtype in torch.float32, torch.bfloat16, torch.float16, torch.float64:
        values = torch.randn(shape, device="cuda", dtype=dtype)
        transposed = values.t() * 3
        masked = transposed.masked_fill(transposed > 2, float("-inf"))
print(masked.argmax(1).sum().item())
