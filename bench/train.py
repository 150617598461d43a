#!/usr/bin/env python3
"""Runs steps of one workload and prints each result. The checks and overhead.py record this."""

import argparse
import contextlib
import json
import os
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import sharing_ranks

WORKLOADS = ["gpt2", "llama", "resnet50", "resnet50-ddp", "decode", "decode-graph", "jax"]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("--steps", type=int, default=2)
    parser.add_argument("--batch", type=int)
    parser.add_argument("--deterministic", action="store_true")
    parser.add_argument("--plant-nan", action="store_true", help="in the middle of the last step")
    parser.add_argument("--peer", choices=["debug-mode", "anomaly", "hooks"],
                        help="run under this tool")
    parser.add_argument("--profile-from", type=int, metavar="STEP",
                        help="call the profiler's start before this step, counted from 1")
    parser.add_argument("--timed", type=int, metavar="TURN",
                        help="after the first step and every TURN more, say 'ready' and wait for a "
                             "line; end with the figures as JSON")
    return parser.parse_args()


def plant_nan(_module: Any, _inputs: Any, output: Any) -> Any:
    import torch

    divisor = torch.ones_like(output)
    divisor.view(-1)[divisor.numel() // 2] = 0
    return output * (divisor / divisor)  # 0 / 0: the planted NaN


def build_step(options: argparse.Namespace) -> tuple[Callable[[], Any], Any]:
    if options.workload == "jax":
        import jax_workload

        return jax_workload.training_step(options.batch), None
    if options.deterministic:
        os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
    import torch
    import workloads

    torch.manual_seed(0)
    if options.deterministic:
        torch.use_deterministic_algorithms(True)
        # This mode would otherwise write NaNs into every new tensor.
        setattr(torch.utils.deterministic, "fill_uninitialized_memory", False)
    if options.workload.startswith("decode"):
        return workloads.decode(in_graph=options.workload == "decode-graph"), None
    builders = {"gpt2": workloads.gpt2, "llama": workloads.llama, "resnet50": workloads.resnet50}
    return builders[options.workload.removesuffix("-ddp")](options.batch)


def copy_to_host(_module: Any, _inputs: Any, output: Any) -> None:
    for value in output if isinstance(output, tuple) else [output]:
        if hasattr(value, "cpu"):
            value.detach().cpu()


def peer_context(peer: str | None) -> contextlib.ExitStack:
    stack = contextlib.ExitStack()
    if peer == "debug-mode":
        from torch.utils._debug_mode import DebugMode

        stack.enter_context(DebugMode())
        stack.enter_context(DebugMode.log_tensor_hashes())
    elif peer == "anomaly":
        import torch

        stack.enter_context(torch.autograd.set_detect_anomaly(True))
    elif peer == "hooks":
        from torch.nn.modules.module import register_module_forward_hook

        stack.enter_context(register_module_forward_hook(copy_to_host))
    return stack


def main() -> None:
    options = parse_options()
    other_ranks = sharing_ranks.join(2) if options.workload.endswith("-ddp") else []
    step, middle_layer = build_step(options)
    seconds, processor_seconds = [], []
    for number in range(1, options.steps + 1):
        if options.plant_nan and number == options.steps:
            middle_layer.register_forward_hook(plant_nan)
        if number == options.profile_from:
            sys.modules["torch"].cuda.profiler.start()
        start, processor_start = time.perf_counter(), time.process_time()
        with peer_context(options.peer):
            result = step().item()
        seconds.append(time.perf_counter() - start)
        processor_seconds.append(time.process_time() - processor_start)
        print(f"step {number}: {result!r}")
        if options.timed and (number - 1) % options.timed == 0:
            print("ready", flush=True)
            sys.stdin.readline()
            for rank in other_ranks:
                print(file=rank.stdin, flush=True)
    if options.timed:
        print(json.dumps({"seconds": seconds, "processor_seconds": processor_seconds,
                          "host_bytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024}))


if __name__ == "__main__":
    main()
