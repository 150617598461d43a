"""Audits on an NVIDIA GPU: the cases of tests/audit, and real frameworks."""

import json
import os
import shutil
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "audit"))
import test_checks  # noqa: E402
from audited import AuditTest  # noqa: E402

PROGRAMS = [sys.executable, HERE / "audit_programs.py"]
VALUE_PROGRAMS = [sys.executable, HERE / "value_programs.py"]
TRAIN = [sys.executable, harness.SOURCE / "bench" / "train.py"]
needs_gpu = unittest.skipUnless(shutil.which("nvidia-smi"), "no NVIDIA GPU")


class OnDriver:
    def setUp(self):
        AuditTest.setUp(self)


@needs_gpu
class Checks(OnDriver, test_checks.Nondeterministic, test_checks.Uninitialized,
             test_checks.OutOfBounds, test_checks.Races, test_checks.NeverTwice):
    def test_into_the_next_allocation(self):
        found = self.assert_finds(self.play_faithfully("""
            own, after = allocate(90), allocate(90)
            for each in own, after: launch("ramp", each, n=90)
            launch("clear_too_much", own, n=90, k=100)
            show(after, 90)
        """), check="out_of_bounds", launch=3, distance=152)
        self.assertEqual(found["with"]["launch"], 2)


@needs_gpu
class Frameworks(AuditTest):
    def audit_as(self, name, *program):
        report = self.audit("-o", name, "--", *program)
        print(name, json.dumps({**report, "findings": [
            {key: value for key, value in finding.items() if key not in ("stack", "symbol")}
            for finding in report["findings"]]}))
        if "KERNTAPE_KEEP" in os.environ:
            shutil.copytree(self.folder / name, Path(os.environ["KERNTAPE_KEEP"]) / f"audit-{name}")
        return report

    def audit_each(self, program, *variants):
        with ThreadPoolExecutor() as pool:
            return list(pool.map(lambda word: self.audit_as(f"{program}-{word}", *PROGRAMS,
                                                            program, word), variants))

    def test_just_the_operators_that_vary_are_listed(self):
        with ThreadPoolExecutor() as pool:
            by_hand = pool.submit(self.execute, *PROGRAMS, "chain", "by_hand")
            report = self.audit_as("chain", *PROGRAMS, "chain")
        varying = {("nondeterministic", int(line)) for line in by_hand.result().stdout.split()}
        self.assertEqual({(finding["check"], finding["context"]["line"])
                          for finding in report["findings"]}, varying)
        self.assertGreaterEqual(len(varying), 10)

    def test_a_side_stream(self):
        unordered, reuse, mended = self.audit_each("prefetch", "unordered", "reuse", "mended")
        for report, later, earlier in (unordered, "neg", "cos"), (reuse, "exp", "neg"):
            found = self.assert_finds(report, check="race")
            self.assertEqual([side["context"]["operator"] for side in (found, found["with"])],
                             [f"aten::{later}", f"aten::{earlier}"])
        self.assert_clean(mended)

    def test_triton(self):
        flawed, mended = self.audit_each("triton_memory", "flawed", "mended")
        self.assertEqual([(found["check"], found["kernel"], found["certain"])
                          for found in flawed["findings"]],
                         [("out_of_bounds", "halve", True), ("uninitialized", "add_to", True)])
        self.assertIn("sqrt", flawed["findings"][1]["with"]["kernel"])
        self.assert_clean(mended)

    def test_gpt2_has_one_attention_kernel_that_varies(self):
        """With so small a batch, rounding to bf16 often hides that, and it is not certain."""
        finding, = self.audit_as("gpt2", *TRAIN, "gpt2", "--batch", 2)["findings"]
        self.assertEqual((finding["check"], finding["context"]["operator"]),
                         ("nondeterministic", "aten::_cudnn_attention_backward"))

    def assert_sound(self, name, *program):
        with ThreadPoolExecutor() as pool:
            untraced = pool.submit(self.execute, *program)
            report = self.audit_as(name, *program)
        self.assert_clean(report)
        self.assertEqual(report["output"][-1], untraced.result().stdout.splitlines()[-1])

    def test_deterministic_gpt2(self):
        self.assert_sound("steady-gpt2", *TRAIN, "gpt2", "--batch", 2, "--deterministic")

    def test_deterministic_resnet50(self):
        self.assert_sound("steady-resnet50", *TRAIN, "resnet50", "--batch", 8, "--deterministic")

    def test_torch_compile(self):
        self.assert_sound("compiled", *VALUE_PROGRAMS, "torch_compiled")

    def test_a_captured_graph(self):
        self.assert_sound("graph", *TRAIN, "decode-graph", "--deterministic")

    def test_jax(self):
        self.assert_sound("jax", *VALUE_PROGRAMS, "jax_training")


if __name__ == "__main__":
    harness.main()
