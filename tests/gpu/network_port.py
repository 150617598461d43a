"""usage: network_port.py [SLOPE]: tests/drift/network.c, ported to CuPy."""

import ctypes
import sys

import cupy

WIDTH, ROWS = 128, 64
libc = ctypes.CDLL(None)
libc.drand48.restype = ctypes.c_double


def upload(seed, scale, rows):
    libc.srand48(seed)
    values = [libc.drand48() - 0.5 for _ in range(rows * WIDTH)]
    return cupy.asarray(values, "float32").reshape(rows, WIDTH) * cupy.float32(scale)


x = upload(0, 4, ROWS)
for layer in range(4):
    slope = float(sys.argv[1]) if sys.argv[1:] and layer == 2 else 1
    sums = x @ upload(1 + layer, 0.6, WIDTH) + upload(50 + layer, 1, 1)
    x = sums / (1 + cupy.exp(-slope * sums))
print(x.get()[0, 0])
