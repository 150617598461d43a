"""Programs whose context is checked on a GPU: context_programs.py NAME [FILE].

The models run two steps. With a file they are profiled, and PyTorch's trace goes there. Without,
a third step follows in which each operator has an NVTX range, and its tensors are printed.
"""

import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench"))


def gpt2():
    import workloads
    return workloads.gpt2(1)[0]


def resnet50():
    import workloads
    return workloads.resnet50(8)[0]


def lora(seeded=True):
    import peft
    import torch
    import transformers
    import workloads
    config = transformers.LlamaConfig(vocab_size=1000, hidden_size=256, intermediate_size=512,
                                      num_hidden_layers=2, num_attention_heads=4, use_cache=False)
    model = transformers.LlamaForCausalLM(config).cuda()
    tokens = torch.randint(1000, (2, 64)).cuda()
    if not seeded:
        torch.default_generator.seed()
    model = peft.get_peft_model(model, peft.LoraConfig(target_modules=["q_proj", "v_proj"]))
    return workloads.training_step(model, lambda: model(input_ids=tokens, labels=tokens).loss)


def list_tensors(step):
    import torch
    from torch.utils._python_dispatch import TorchDispatchMode
    from torch.utils._pytree import tree_leaves
    operators = []

    class Listing(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
            with torch.cuda.nvtx.range(str(len(operators))):
                result = function(*arguments, **(keywords or {}))
            operators.append([[leaf.data_ptr(), str(leaf.dtype), leaf.shape, leaf.stride()]
                              for leaf in tree_leaves((arguments, keywords, result))
                              if isinstance(leaf, torch.Tensor)])
            return result

    with Listing():
        step()
    print(json.dumps(operators))


def train(model, trace=None):
    import torch
    torch.manual_seed(0)
    profile = torch.profiler.profile(record_shapes=True)
    if trace:
        profile.start()
    step = model()
    step().item()
    step().item()
    if trace:
        profile.stop()
        profile.export_chrome_trace(trace)
    else:
        list_tensors(step)


def unseeded_lora():
    import torch
    torch.manual_seed(0)
    print(lora(seeded=False)().item())


def perceptron():
    import torch
    layers = torch.nn.Linear(32, 64), torch.nn.GELU(), torch.nn.Linear(64, 16)
    return torch.nn.Sequential(*layers).cuda(), torch.ones(8, 32, device="cuda")


def compiled():
    import torch
    torch._inductor.config.compile_threads = 1
    model, x = perceptron()
    optimizer = torch.optim.SGD(model.parameters())
    model = torch.compile(model)
    for _ in range(2):
        model(x).sum().backward()  # compiled call
        optimizer.step()


def captured():
    import torch
    model, x = perceptron()
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad():
        model(x)
        with torch.cuda.graph(graph):
            y = model(x)  # captured call
    graph.replay()
    print(y.sum().item())


def triton_kernel():
    import torch
    import triton
    global language
    from triton import language

    @triton.jit
    def widen(to, source):
        places = language.arange(0, 128)
        language.store(to + places, language.load(source + places))

    to = torch.empty(8, 16, device="cuda")
    widen[1, ](to, torch.ones(128, device="cuda", dtype=torch.half))  # triton call
    print(to.sum().item())


def cupy_and_numba():
    import cupy
    import numpy
    numpy.row_stack = numpy.vstack  # which Numba needs, and NumPy 2.5 lacks
    from numba import cuda

    @cuda.jit
    def narrow(to, step, source):
        to[0] = source[0, 0] + step

    source = cupy.ones((2, 2)) / 3  # cupy call
    print(abs(cupy.fft.fft(source)).sum())
    narrow[1, 1](cupy.zeros(4, cupy.float32), 1, source)  # numba call
    cuda.synchronize()


def jitted():
    import jax
    import numpy

    def loss(weights, x):
        for weight in weights:
            with jax.named_scope("layer"):
                x = jax.numpy.tanh(x @ weight)  # jax layer
        return x.sum()

    def ratio(x):
        return jax.numpy.sin(x) / x  # jax ratio

    print(jax.jit(ratio)(numpy.ones((16, 8), "f")).shape)
    slope = jax.jit(jax.grad(loss))
    for _ in range(3):
        print(slope([numpy.eye(8, dtype="f")] * 4, numpy.ones((16, 8), "f"))[0].sum())


if __name__ == "__main__":
    chosen = globals()[sys.argv[1]]
    if chosen in (gpt2, resnet50, lora):
        train(chosen, *sys.argv[2:])
    else:
        chosen()
