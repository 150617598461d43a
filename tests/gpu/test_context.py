"""Context from real frameworks on an NVIDIA GPU, checked against what they say themselves."""

import json
import math
import os
import shutil
import sys
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness

PROGRAMS = Path(__file__).with_name("context_programs.py")
TYPES = {"float32": "f32", "bfloat16": "bf16", "float16": "f16", "float64": "f64", "int64": "i64",
         "int32": "i32", "uint8": "u8", "uint64": "u64", "bool": "bool"}


def line_of(comment):
    lines = PROGRAMS.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"  # {comment}"))


def profiled_operators(events):
    """The operator of each kernel in PyTorch's trace, in the order of launching."""
    names = {event["args"].get("External id"): event["name"] for event in events
             if event.get("cat") == "cpu_op"}
    kernels = sorted((event["args"] for event in events if event.get("cat") == "kernel"),
                     key=lambda kernel: kernel["correlation"])
    return [names.get(kernel.get("External id")) for kernel in kernels]


def judge(shown, listed):
    """`listed` is the tensors that an operator took and gave at the same address."""
    if not listed:
        return "temporary"
    typed = [(shape, strides) for dtype, shape, strides in listed
             if TYPES.get(dtype.removeprefix("torch.")) == shown["element_type"]]
    if (shown["shape"], shown["strides"]) in typed:
        return "equal"
    sizes = {math.prod(size for size, stride in zip(*each) if stride) for each in typed}
    own = math.prod(size for size, stride in zip(shown["shape"], shown["strides"]) if stride)
    is_slice = any(strides == shown["strides"] and all(map(int.__le__, shown["shape"], shape))
                   for shape, strides in typed)
    return "a view inside the operator" if own in sizes or is_slice else "wrong"


def summarize(launch):
    return [(tensor["element_type"], tensor["shape"]) for tensor in launch.get("tensors", [])]


@unittest.skipUnless(shutil.which("nvidia-smi"), "no NVIDIA GPU")
class Context(harness.TestCase):
    environment = {"XLA_PYTHON_CLIENT_MEM_FRACTION": 0.02}

    def keep(self, path):
        if "KERNTAPE_KEEP" in os.environ:
            copy = shutil.copytree if path.is_dir() else shutil.copy
            copy(path, f"{os.environ['KERNTAPE_KEEP']}/{self._testMethodName}-{path.name}")

    def record_program(self, program, name="run"):
        tape = self.folder / f"{name}.tape"
        result = self.kerntape("record", "-o", tape, "--", sys.executable, PROGRAMS, program,
                               status=None)
        (self.folder / f"{name}.out").write_text(result.stdout)
        self.keep(tape)
        self.keep(self.folder / f"{name}.out")
        self.assertEqual(result.returncode, 0, result.stderr[-3000:])
        result.tape, result.launches = tape, self.show(tape, type="launch")
        return result

    def check_operators(self, launches, trace):
        expected = profiled_operators(json.loads(trace.read_text())["traceEvents"])
        found = [launch.get("context", {}).get("operator") for launch in launches
                 if launch.get("context", {}).get("step", 0) <= 2]
        wrong = Counter(pair for pair in zip(found, expected) if pair[0] != pair[1])
        print(f"{len(found)} launches, {wrong.total()} named otherwise: {wrong.most_common(5)}")
        self.assertEqual(len(found), len(expected))
        self.assertLessEqual(wrong.total(), len(found) // 100)

    def check_tensors(self, run):
        operators = json.loads(run.stdout.splitlines()[-1])
        bases = {op["allocation"]: int(op["address"], 16)
                 for op in self.show(run.tape, type="alloc")}
        verdicts, wrong = Counter(), []
        for launch in run.launches:
            number = launch.get("range", "").partition(" ")[0]
            for shown in launch.get("tensors", []) if number.isdigit() else []:
                address = bases[shown["allocation"]] + shown["offset"]
                listed = [rest for at, *rest in operators[int(number)] if at == address]
                verdicts[judge(shown, listed)] += 1
                if judge(shown, listed) == "wrong":
                    wrong.append((launch["context"]["operator"], shown, listed))
        print(dict(verdicts))
        self.assertEqual(wrong[:3], [])
        self.assertGreater(verdicts["equal"], verdicts.total() // 2)

    def check_model(self, model, module, parameter):
        trace = self.folder / "trace.json"
        with ThreadPoolExecutor() as pool:
            profiled = pool.submit(self.execute, sys.executable, PROGRAMS, model, trace)
            run = self.record_program(model)
        profiled.result()
        self.keep(trace)
        with self.subTest("operators"):
            self.check_operators(run.launches, trace)
        with self.subTest("tensors"):
            self.check_tensors(run)
        places = {tuple(map(launch.get("context", {}).get, ("step", "phase", "module")))
                  for launch in run.launches}
        self.assertLessEqual({(2, "forward", module), (2, "backward", module),
                              (2, "optimizer", None)}, places)
        self.assertIn(parameter, {tensor.get("tensor") for launch in run.launches
                                  for tensor in launch.get("tensors", [])})

    def test_gpt2(self):
        self.check_model("gpt2", "transformer.h.11.attn", "transformer.h.3.mlp.c_fc.weight")

    def test_resnet50(self):
        self.check_model("resnet50", "layer3.0.conv1", "layer1.0.bn1.running_mean")

    def test_llama_with_lora(self):
        adapter = "base_model.model.model.layers.1.self_attn.q_proj.lora_A.default"
        self.check_model("lora", adapter, adapter + ".weight")

    def test_an_unseeded_initialisation_is_named_by_its_parameter(self):
        with ThreadPoolExecutor() as pool:
            a, b = pool.map(lambda name: self.record_program("unseeded_lora", name), "ab")
        self.assertIn("layers.0.self_attn.q_proj.lora_A.default.weight",
                      self.kerntape("diff", a.tape, b.tape, status=1).stdout)

    def test_torch_compile(self):
        launches = [launch for launch in self.record_program("compiled").launches
                    if launch["kernel"].startswith("triton") and launch["context"].get("step") == 2
                    and "gelu" in launch["kernel"]]
        self.assertEqual([launch["context"]["phase"] for launch in launches],
                         ["forward", "backward"])
        for launch in launches:
            self.assertIn("aten::gelu", launch["context"]["operator"])
            self.assertEqual(launch["context"]["line"], line_of("compiled call"))
            self.assertIn(("f32", [8, 64]), summarize(launch))

    def test_a_node_keeps_the_context_of_its_capture(self):
        nodes = [launch for launch in self.record_program("captured").launches if "graph" in launch]
        self.assertEqual({tuple(map(node["context"].get, ("module", "operator", "line")))
                          for node in nodes},
                         {(module, operator, line_of("captured call")) for module, operator in
                          (("0", "aten::addmm"), ("1", "aten::gelu"), ("2", "aten::addmm"))})
        self.assertRegex(nodes[0]["context"]["library_call"], "^cublas")
        self.assertRegex(nodes[0]["context"]["library_details"], r"^m=\d+ n=8 k=\d+")
        self.assertIn(("f32", [8, 16]), summarize(nodes[-1]))

    def test_triton(self):
        launch, = (launch for launch in self.record_program("triton_kernel").launches
                   if launch["kernel"] == "widen")
        self.assertEqual(launch["context"]["line"], line_of("triton call"))
        self.assertEqual(summarize(launch), [("f32", [8, 16]), ("f16", [128])])

    def test_cupy_and_numba(self):
        run = self.record_program("cupy_and_numba")
        for name, comment, types in (("divide", "cupy call", ["f64", "f64"]),
                                     ("narrow", "numba call", ["f32", "f64"])):
            launch, = (launch for launch in run.launches if name in launch["kernel"])
            self.assertEqual(launch["context"]["line"], line_of(comment))
            buffers = self.show(run.tape, "--launch", launch["launch"])[0]["buffers"]
            self.assertEqual([buffer["element_type"] for buffer in buffers
                              if "argument" in buffer], types)
        self.assertIn("cufftXtExec", {each["context"].get("library_call") for each in run.launches})

    def test_jax(self):
        launches = self.record_program("jitted").launches
        ratio = [launch for launch in launches
                 if launch.get("context", {}).get("outer_operator") == "jit_ratio"][-1]
        self.assertEqual((ratio["context"]["file"], ratio["context"]["line"]),
                         (str(PROGRAMS), line_of("jax ratio")))
        self.assertEqual(summarize(ratio), [("f32", [16, 8])] * 2)
        places = {tuple(map(launch["context"].get, ("phase", "module", "line")))
                  for launch in launches[-12:] if "context" in launch}
        self.assertIn(("backward", "layer", line_of("jax layer")), places)


if __name__ == "__main__":
    harness.main()
