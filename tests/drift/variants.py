"""Runs several variants of llama.py for one import of PyTorch: variants.py WHERE WORDS...

Each runs in a process of its own, and a line gives its pid and its words.
"""

import os
import sys

import llama

WHERE, *VARIANTS = sys.argv[1:]
running = failures = 0
for variant in VARIANTS:
    if running == (12 if WHERE == "cuda" else 2):
        failures += os.wait()[1] != 0
        running -= 1
    if not os.fork():
        llama.torch.set_num_threads(1)
        os.write(1, f"variant {os.getpid()} {variant}\n".encode())
        llama.main(WHERE, *variant.split())
        sys.exit()
    running += 1
sys.exit(failures + sum(os.wait()[1] != 0 for _ in range(running)))
