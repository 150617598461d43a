"""The network of network.c in a framework: port.py double|torch|jax [SLOPE]."""

import contextlib
import ctypes
import sys

import numpy

WIDTH, ROWS, LAYERS, ODD_LAYER = 128, 64, 4, 2
libc = ctypes.CDLL(None)
libc.drand48.restype = ctypes.c_double


def random(seed, scale, *shape):
    libc.srand48(ctypes.c_long(seed))
    values = numpy.array([libc.drand48() - 0.5 for _ in range(numpy.prod(shape))], numpy.float32)
    return values.reshape(shape) * numpy.float32(scale)


def network(sigmoid, x, layers, slope):
    for layer, (weights, bias) in enumerate(layers):
        sums = x @ weights + bias
        x = sums * sigmoid(sums * slope if layer == ODD_LAYER else sums)
    return x


def main(where, slope="1"):
    x = random(0, 4, ROWS, WIDTH)
    layers = [(random(1 + layer, 0.6, WIDTH, WIDTH), random(50 + layer, 1, WIDTH))
              for layer in range(LAYERS)]
    if where == "jax":
        import jax
        jax.config.update("jax_default_matmul_precision", "highest")
        print(numpy.asarray(jax.jit(lambda *data: network(jax.nn.sigmoid, *data, float(slope)))(
            x, layers))[0, 0])
        return
    import torch
    from mirror import Mirror
    device = "cpu" if where == "double" else "cuda"
    x = torch.tensor(x, device=device)
    layers = [[torch.tensor(array, device=device) for array in layer] for layer in layers]
    with Mirror() if where == "double" else contextlib.nullcontext():
        print(network(torch.sigmoid, x, layers, float(slope))[0, 0].item())


if __name__ == "__main__":
    main(*sys.argv[1:])
