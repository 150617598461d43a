"""The PyTorch workloads, with random weights and data. Each gives a function that does one step."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

Step = Callable[[], Tensor]
VOCABULARY, WIDTH, HEADS, LAYERS, CONTEXT = 50257, 768, 12, 12, 1024


def training_step(model: Any, loss_of: Callable[[], Tensor]) -> Step:
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)

    def step() -> Tensor:
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = loss_of()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss.detach()

    return step


def gpt2(batch: int | None) -> tuple[Step, Any]:
    """GPT-2 small. Also gives a layer in the middle of it."""
    from transformers import GPT2Config, GPT2LMHeadModel

    with torch.device("cuda"):
        model = GPT2LMHeadModel(GPT2Config(use_cache=False)).train()
    tokens = torch.randint(VOCABULARY, (batch or 8, CONTEXT)).cuda()
    step = training_step(model, lambda: model(input_ids=tokens, labels=tokens).loss)
    return step, model.transformer.h[LAYERS // 2].mlp


def llama(batch: int | None) -> tuple[Step, Any]:
    """A Llama of 1.1 billion parameters, on sequences of 2,048 tokens."""
    from transformers import LlamaConfig, LlamaForCausalLM

    config = LlamaConfig(vocab_size=32000, hidden_size=2048, intermediate_size=5632,
                         num_hidden_layers=22, num_attention_heads=32, num_key_value_heads=4,
                         use_cache=False)
    with torch.device("cuda"):
        model = LlamaForCausalLM(config).train()
    tokens = torch.randint(config.vocab_size, (batch or 2, 2048)).cuda()
    step = training_step(model, lambda: model(input_ids=tokens, labels=tokens).loss)
    return step, model.model.layers[config.num_hidden_layers // 2].mlp


def resnet50(batch: int | None) -> tuple[Step, Any]:
    from torchvision.models import resnet50 as build

    with torch.device("cuda"):
        model = build().train()
    images = torch.randn(batch or 64, 3, 224, 224).cuda()
    labels = torch.randint(1000, (batch or 64,)).cuda()
    shared = torch.distributed.is_initialized()
    forward = torch.nn.parallel.DistributedDataParallel(model) if shared else model
    step = training_step(model, lambda: functional.cross_entropy(forward(images), labels))
    return step, model.layer3[0].conv1


class Decoder:
    """GPT-2 small in bf16, one token at a time, with every size fixed for the sake of a graph."""

    def __init__(self) -> None:
        def weight(*shape: int) -> Tensor:
            return torch.randn(*shape, device="cuda", dtype=torch.bfloat16) * 0.02

        self.embedding, self.positions = weight(VOCABULARY, WIDTH), weight(CONTEXT, WIDTH)
        shapes = [(3 * WIDTH, WIDTH), (WIDTH, WIDTH), (4 * WIDTH, WIDTH), (WIDTH, 4 * WIDTH)]
        self.layers = [[(weight(*shape), weight(shape[0])) for shape in shapes]
                       for _ in range(LAYERS)]
        self.caches = [[weight(1, HEADS, CONTEXT, WIDTH // HEADS) for _ in "kv"]
                       for _ in range(LAYERS)]
        self.slots = torch.arange(CONTEXT, device="cuda").view(1, 1, 1, CONTEXT)
        self.token = torch.zeros(1, dtype=torch.long, device="cuda")
        self.position = torch.zeros_like(self.token)

    def step(self) -> Tensor:
        x = self.embedding[self.token] + self.positions[self.position]
        mask = torch.where(self.slots <= self.position, 0.0, -1e4).bfloat16()
        for (mix, out, up, down), (keys, values) in zip(self.layers, self.caches):
            mixed = functional.linear(functional.layer_norm(x, (WIDTH,)), *mix)
            query, key, value = mixed.view(3, 1, HEADS, 1, -1)
            keys.index_copy_(2, self.position, key)
            values.index_copy_(2, self.position, value)
            seen = functional.scaled_dot_product_attention(query, keys, values, mask)
            x = x + functional.linear(seen.reshape(1, WIDTH), *out)
            hidden = functional.linear(functional.layer_norm(x, (WIDTH,)), *up)
            x = x + functional.linear(functional.gelu(hidden, approximate="tanh"), *down)
        logits = functional.linear(functional.layer_norm(x, (WIDTH,)), self.embedding)
        self.token.copy_(logits.argmax(-1))
        self.position.add_(1).remainder_(CONTEXT)
        return self.token


def decode(in_graph: bool, tokens: int = 16) -> Step:
    """A step decodes several tokens, and reads each back as a server would."""
    decoder = Decoder()
    advance: Callable[[], object] = decoder.step
    if in_graph:
        decoder.step()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            decoder.step()
        advance = graph.replay

    def step() -> Tensor:
        for _ in range(tokens):
            advance()
            decoder.token.item()
        return decoder.token

    return step
