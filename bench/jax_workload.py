"""A transformer's training step in JAX, in the one arena that JAX takes by default."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy

BATCH, CONTEXT, WIDTH, HEADS, LAYERS, VOCABULARY = 8, 1024, 768, 12, 6, 8192


def normalize(x: Any) -> Any:
    return jax.nn.standardize(x.astype(jnp.float32)).astype(jnp.bfloat16)


def loss_of(weights: Any, tokens: Any) -> Any:
    embedding, layers = jax.tree.map(lambda weight: weight.astype(jnp.bfloat16), weights)
    chosen = jax.nn.one_hot(tokens, VOCABULARY, dtype=jnp.bfloat16)
    x = chosen @ embedding
    for mix, out, up, down in layers:
        mixed = (normalize(x) @ mix).reshape(*tokens.shape, 3 * HEADS, -1)
        query, key, value = jnp.split(mixed, 3, axis=2)
        x += jax.nn.dot_product_attention(query, key, value, is_causal=True).reshape(x.shape) @ out
        x += jax.nn.gelu(normalize(x) @ up) @ down
    scores = jax.nn.log_softmax((normalize(x) @ embedding.T).astype(jnp.float32))
    return -(scores * jnp.roll(chosen, -1, axis=1)).sum(-1).mean()


def update(weights: Any, tokens: Any) -> tuple[Any, Any]:
    loss, gradients = jax.value_and_grad(loss_of)(weights, tokens)
    return loss, jax.tree.map(lambda weight, slope: weight - 0.01 * slope, weights, gradients)


def training_step(batch: int | None) -> Callable[[], Any]:
    random = numpy.random.default_rng(0)

    def weight(*shape: int) -> Any:
        return jax.device_put(random.standard_normal(shape, numpy.float32) * 0.02)

    shapes = [(WIDTH, 3 * WIDTH), (WIDTH, WIDTH), (WIDTH, 4 * WIDTH), (4 * WIDTH, WIDTH)]
    weights = (weight(VOCABULARY, WIDTH),
               [[weight(*shape) for shape in shapes] for _ in range(LAYERS)])
    tokens = jax.device_put(random.integers(VOCABULARY, size=(batch or BATCH, CONTEXT),
                                            dtype=numpy.int32))
    compiled = jax.jit(update, donate_argnums=0)

    def step() -> Any:
        nonlocal weights
        loss, weights = compiled(weights, tokens)
        return loss

    return step
