"""Real frameworks on an NVIDIA GPU: values are compared, wherever an allocator puts them."""

import itertools
import os
import shutil
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
from value_programs import LAYERS, PLANTED_LAYER, PLANTED_STEP

PROGRAMS = [sys.executable, Path(__file__).with_name("value_programs.py")]


@unittest.skipUnless(shutil.which("nvidia-smi"), "no NVIDIA GPU")
class Values(harness.TestCase):
    def run_once(self, number, program):
        name = f"{program.replace(' ', '-')}-{number}.tape"
        result = self.kerntape("record", "-o", name, "--", *PROGRAMS, *program.split())
        result.tape = self.folder / name
        if "KERNTAPE_KEEP" in os.environ:
            shutil.copytree(result.tape, Path(os.environ["KERNTAPE_KEEP"]) / name)
        return result

    def run_together(self, *programs):
        with ThreadPoolExecutor() as pool:
            return list(pool.map(self.run_once, itertools.count(), programs))

    def assert_equal_runs(self, a, b):
        with self.subTest(a=a.tape.name, b=b.tape.name):
            self.assertEqual(a.stdout, b.stdout)
            self.assert_same(a.tape, b.tape)

    def launches_of(self, run, part_of_name):
        return [launch["launch"] for launch in self.show(run.tape, type="launch")
                if part_of_name in launch["kernel"]]

    def inputs_of(self, run, launch):
        """The size and the last writer of each buffer that the launch left alone."""
        shown, = self.show(run.tape, "--launch", launch, type="launch")
        return [(buffer["size"], buffer["last_writer"].get("launch"))
                for buffer in shown["buffers"] if not buffer["written"]]

    def test_jax_in_its_default_arena(self):
        planted, *runs = self.run_together("jax_training planted", *["jax_training"] * 5)
        for a, b in itertools.combinations(runs, 2):
            self.assert_equal_runs(a, b)
        first = self.assert_first(planted.tape, runs[0].tape, type="copy", cause="input")
        batches = [copy["operation"] for copy in self.show(planted.tape, type="copy")
                   if copy["bytes"] == 100 * 256 * 4]
        self.assertIn(first["operation"], batches[2 * PLANTED_STEP:][:2])

    def test_pytorch_with_logging_in_every_layer(self):
        plain, keep, norm, keep_eps, norm_eps = self.run_together(*(
            f"torch_training {words}".strip()
            for words in ("", "keep", "norm", "keep eps", "norm eps")))
        self.assert_equal_runs(plain, keep)
        self.assert_equal_runs(plain, norm)
        norms = [launch["launch"] for launch in self.show(plain.tape, type="launch")
                 if "layer_norm" in launch["kernel"].lower() or "Moments" in launch["kernel"]]
        forward = [launch for launch in norms if launch < self.launches_of(plain, "Mean")[0]]
        for changed in keep_eps, norm_eps:
            self.assert_first(plain.tape, changed.tape, cause="launch", detail="scalar",
                              launch=forward[PLANTED_LAYER * len(forward) // LAYERS])

    def test_a_generator_without_a_seed(self):
        a, b = self.run_together("torch_unseeded", "torch_unseeded")
        self.assertIn("dropout", self.assert_first(a.tape, b.tape, detail="seed")["kernel"])

    def test_torch_compile_with_a_cold_and_a_warm_cache(self):
        self.environment = {"TORCHINDUCTOR_CACHE_DIR": self.folder / "cache"}
        cold, warm = (self.run_once(number, "torch_compiled") for number in range(2))
        self.assertGreater(len(self.launches_of(cold, "")), len(self.launches_of(warm, "")))
        self.assert_equal_runs(cold, warm)

    def test_a_side_stream_that_does_not_wait(self):
        lucky, late, ordered, ordered_late = self.run_together(*(
            f"torch_prefetch {words}".strip() for words in ("", "late", "ordered", "ordered late")))
        self.assert_equal_runs(ordered, ordered_late)
        self.assertNotEqual(lucky.stdout, late.stdout)
        first = self.assert_first(lucky.tape, late.tape, detail="race")
        self.assertEqual({first["launch"], first["with"]["launch"]},
                         {self.launches_of(lucky, "Mul")[-1], self.launches_of(lucky, "neg")[-1]})

    def test_cupy_with_an_extra_array(self):
        plain, keep, planted = self.run_together(
            "cupy_smoothing", "cupy_smoothing keep", "cupy_smoothing keep planted")
        self.assert_equal_runs(plain, keep)
        self.assert_first(plain.tape, planted.tape, cause="launch", detail="scalar",
                          launch=self.launches_of(plain, "multiply")[PLANTED_STEP])

    def test_the_last_writer_inside_a_graph(self):
        run = self.run_once(0, "torch_graph")
        self.assertEqual(self.inputs_of(run, *self.launches_of(run, "tanh")),
                         [(7 * 1000 * 4, *self.launches_of(run, "cos"))])

    def test_the_last_writer_after_an_overrun(self):
        run = self.run_once(0, "triton_overrun")
        self.assertEqual(self.inputs_of(run, *self.launches_of(run, "sqrt")),
                         [(600 * 4, *self.launches_of(run, "fill_ramp"))])


if __name__ == "__main__":
    harness.main()
