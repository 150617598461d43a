"""Replay, extract and hunt on an NVIDIA GPU, with PyTorch, cuBLAS, cuDNN, Triton and CuPy."""

import os
import re
import shutil
import sys
import textwrap
import time
import unittest
from pathlib import Path

import harness
import replay_cases

TRAIN = harness.SOURCE / "bench" / "train.py"
HAS_GPU = shutil.which("nvidia-smi") is not None
BARE = ("env", "-i", "PATH=/usr/bin:/bin")


@unittest.skipUnless(HAS_GPU, "needs an NVIDIA GPU")
class ReplayTest(harness.TestCase):
    def script(self, text):
        path = self.folder / "script.py"
        path.write_text(textwrap.dedent(text))
        return sys.executable, path

    def timed(self, *arguments, status):
        """Runs kerntape, and prints all that it says."""
        start = time.monotonic()
        result = self.kerntape(*arguments, status=None)
        print(f"kerntape {arguments[0]}: {time.monotonic() - start:.1f} s, status "
              f"{result.returncode}\n{result.stdout}{result.stderr}", flush=True)
        if result.returncode != status:
            self.explain(arguments[1], result.stdout)
            for log in sorted(self.folder.glob("hunt/*.log"))[-2:]:
                print(log.name, log.read_text()[-1000:])
        self.assertEqual(result.returncode, status)
        return result.stdout

    def explain(self, tape, text):
        """Prints what the tape has near the launch that a replay stopped at, and its gaps."""
        if not Path(tape).exists():
            return
        for number in re.findall(r"launch (\d+)", text)[:1]:
            print(self.kerntape("show", tape, "--launch", number, status=None).stdout[:3000])
        print(*self.show(tape, type="gap", status=None)[:5], sep="\n")
        for number in re.findall(r"allocation (\d+)", text)[:1]:
            print([item for item in self.show(tape, type="alloc", status=None)
                   if item.get("allocation") == int(number)])

    def run_elsewhere(self, folder):
        """Builds and runs a reproducer in another place, with nothing of kerntape or Python."""
        moved = shutil.move(self.folder / folder, self.folder / f"moved-{time.monotonic_ns()}")
        size = sum(path.stat().st_size for path in moved.rglob("*") if path.is_file())
        libraries = os.environ.get("LD_LIBRARY_PATH", "")
        start = time.monotonic()
        result = self.execute(*BARE, f"LD_LIBRARY_PATH={libraries}", "make", "-s", "-C", moved,
                              "run", status=None)
        print(f"reproducer: {size / 1e6:.1f} MB, {time.monotonic() - start:.1f} s\n"
              f"{result.stdout}{result.stderr}", flush=True)
        if "bit for bit" not in result.stdout and "different results" not in result.stdout:
            source = (moved / "launch.c").read_text()
            print(source[:1500], "...", source[-1500:])
        result.size, result.folder = size, moved
        return result

    def last_launch(self, tape, pattern):
        launches = self.show(tape, type="launch")
        chosen = [item for item in launches if re.search(pattern, item["kernel"])]
        self.assertTrue(chosen, [item["kernel"][:100] for item in launches])
        return chosen[-1]["launch"]

    def assert_reproduces(self, program, *patterns):
        tape = self.record(*program, flags=["--launch", "1-"]).tape
        for pattern in patterns:
            launch = self.last_launch(tape, pattern)
            with self.subTest(pattern, command="replay"):
                text = self.timed("replay", tape, "--launch", launch, "--repeat", 3, status=0)
                self.assertNotIn("moved", text)
            with self.subTest(pattern, command="extract"):
                self.timed("extract", tape, "--launch", launch, "-o", "repro", status=0)
                result = self.run_elsewhere("repro")
                self.assertEqual(result.returncode, 0)
                self.assertIn("bit for bit", result.stdout)
                self.assertNotIn("moved", result.stdout)
        return result.folder

    def test_cublas_gemm_reproduces(self):
        self.assert_reproduces(self.script("""
            import torch
            for kind in torch.float32, torch.bfloat16:
                a, b = (torch.randn(2048, 2048, device="cuda", dtype=kind) for _ in range(2))
                print((a @ b).sum().item())
        """), "sgemm|f32f32", "nvjet|bf16.*gemm|gemm.*bf16")

    def test_cudnn_convolution_reproduces(self):
        self.assert_reproduces(self.script("""
            import torch
            x, w = (torch.randn(*shape, device="cuda", dtype=torch.bfloat16)
                    .to(memory_format=torch.channels_last)
                    for shape in ((16, 128, 56, 56), (256, 128, 3, 3)))
            print(torch.nn.functional.conv2d(x, w, padding=1).sum().item())
        """), "fprop|conv")

    def test_triton_kernel_reproduces(self):
        self.assert_reproduces(self.script("""
            import torch, triton, triton.language as tl

            @triton.jit
            def product(a, b, c, N: tl.constexpr, B: tl.constexpr):
                rows = tl.program_id(0) * B + tl.arange(0, B)
                columns = tl.program_id(1) * B + tl.arange(0, B)
                total = tl.zeros((B, B), tl.float32)
                for start in range(0, N, B):
                    inner = start + tl.arange(0, B)
                    total += tl.dot(tl.load(a + rows[:, None] * N + inner),
                                    tl.load(b + inner[:, None] * N + columns))
                tl.store(c + rows[:, None] * N + columns, total)

            a, b = (torch.randn(1024, 1024, device="cuda", dtype=torch.float16) for _ in range(2))
            c = torch.empty(1024, 1024, device="cuda")
            product[8, 8](a, b, c, 1024, 128, num_stages=3)
            print(c.sum().item())
        """), "^product")

    def test_edited_nvrtc_source_is_compiled_again(self):
        self.environment = {"CUPY_CACHE_DIR": self.folder / "cache"}
        folder = self.assert_reproduces(self.script("""
            import cupy
            x = cupy.arange(4096, dtype="float32")
            cupy.RawKernel('extern "C" __global__ void twice(float *x) { x[threadIdx.x] *= 2; }',
                           "twice")((1,), (256,), (x,))
            print(x.sum())
        """), "^twice")
        source, = folder.glob("source/0-*")
        source.write_text(source.read_text().replace("*= 2", "*= 3"))
        result = self.run_elsewhere(folder)
        self.assertIn("Compiling the edited source", result.stdout)
        self.assertIn("of argument 0", result.stdout)

    def test_whole_resnet_run_replays(self):
        tape = self.record(sys.executable, TRAIN, "resnet50", "--steps", 2, "--deterministic",
                           flags=["--level", "replay"]).tape
        text = self.timed("replay", tape, status=0)
        self.assertIn("every write set is equal", text)
        self.assertNotIn("moved", text)

    def test_slow_hunt_names_the_attention_backward_kernel(self):
        start = time.monotonic()
        text = self.timed("hunt", "-o", "hunt", "--", sys.executable, TRAIN, "gpt2", "--steps", 2,
                          status=1)
        print(f"the hunt took {time.monotonic() - start:.0f} s")
        result = self.run_elsewhere("hunt/repro")
        with self.subTest("kernel"):
            self.assertRegex(text, r"First difference in step 1, in the backward pass of .*\n\n"
                                   r".*attention_backward(, through \w+)?, from \w+\.py:\d+\n"
                                   r".*(bprop|bwd)")
            self.assertRegex(text, r"Launched from .*bench/\w+\.py:\d+")
        with self.subTest("reproducer"):
            self.assertLess(result.size, 2e9)
            self.assertRegex(result.stdout, r"Equal inputs gave \d+ different results")
        launch = re.search(r"First difference .*?at launch ([\d,]+)", text)[1].replace(",", "")
        tape = re.search(r"The evidence is in .* and (.*)", text)[1]
        self.assertRegex(self.timed("replay", self.folder / tape, "--launch", launch, "--repeat", 5,
                                    status=1), "gave [2-5] distinct results")

    def test_planted_nan_is_traced_to_its_line(self):
        text = self.timed("hunt", "-o", "hunt", "--nan", "--runs", 1, "--", sys.executable, TRAIN,
                          "gpt2", "--steps", 2, "--batch", 2, "--plant-nan", status=1)
        with self.subTest("reproducer"):
            self.assertEqual(self.run_elsewhere("hunt/repro").returncode, 0)
        path, line = re.search(r"Launched from (.*\.py):(\d+)", text).groups()
        self.assertIn("the planted NaN", Path(path).read_text().splitlines()[int(line) - 1])
        self.assertRegex(text.partition("Launched from")[0], "(?i)div")

    def assert_no_nan(self, model):
        text = self.timed("hunt", "-o", "hunt", "--nan", "--runs", 1, "--", sys.executable, TRAIN,
                          model, "--steps", 2, status=0)
        self.assertIn("Found no NaN", text)

    def test_big_clean_gpt2_has_no_nan(self):
        self.assert_no_nan("gpt2")

    def test_clean_resnet_has_no_nan(self):
        self.assert_no_nan("resnet50")


@unittest.skipUnless(HAS_GPU, "needs an NVIDIA GPU")
class SubjectTest(replay_cases.WithAddresses, replay_cases.AtRecordedAddresses,
                  replay_cases.WithGraphs, harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.subject = replay_cases.build_subject(cls, "nvcc", "-arch=native")


if __name__ == "__main__":
    harness.main()
