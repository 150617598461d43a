"""
Real kernels on AMD's runtime, with a GPU or an emulator of one.

KERNTAPE_ROCM names its folder, with bin/hipcc; the environment must let it find a device.
"""

import os
import sys
import unittest
from pathlib import Path

import harness
import replay_cases
from real_kernels import WithHipcc, WithRealKernels
from runtimes import (FULL, HERE, HipTest, OnAnyRocm, SinceRocm56, WithManagedVariables,
                      WithRocmsOwnCalls)
from texture_cases import TextureCases

ROOT = Path(os.environ.get("KERNTAPE_ROCM", "/absent"))


def library(name):
    return min((ROOT / "lib").glob(f"lib{name}.so*"), default=None)


class Scenarios(WithRealKernels, OnAnyRocm, SinceRocm56, WithRocmsOwnCalls, HipTest):
    variable, compiler = "KERNTAPE_ROCM", library("hiprtc")
    environment = {"COMPILE_FOR": library("amdhip64")}

    def test_scan_equals_the_hosts_digest(self):
        self.execute(harness.PROGRAMS / "hip_scan", library("amdhip64"), 128)


class ManagedVariables(WithManagedVariables, WithHipcc, HipTest):
    variable = "KERNTAPE_ROCM"

    def setUp(self):
        super().setUp()
        self.program = self.compile("managed", "managed.cu")
        self.module = self.compile("managed.hipfb", "managed.cu", "--cuda-device-only", "-c")


class Libraries(WithHipcc, HipTest):
    variable = "KERNTAPE_ROCM"

    def setUp(self):
        super().setUp()
        if not all((ROOT / "include" / name).exists() for name in ("rocprim", "rocrand")):
            self.skipTest("this ROCm lacks the headers of rocPRIM or rocRAND")
        self.program = self.compile("libraries", "libraries.cu")

    def recorded(self, *words, flags=FULL):
        return self.record_faithfully(self.program, *words, flags=flags).tape

    def test_equal_runs_are_the_same_and_another_seed_is_named(self):
        tape = self.recorded()
        self.assert_same(tape, self.recorded(flags=[]))
        self.assert_first(tape, self.recorded("seed"), launch=1, detail="scalar")

    def test_an_audit_finds_nothing_and_sketches_equal_stored_values(self):
        tape, audited = self.recorded(), self.recorded(flags=["--audit", "all"])
        self.assert_same(tape, audited)
        self.assertRegex(self.kerntape("audit", audited).stdout, "^Nothing found")
        self.assertIn("output is bit-equal\n",
                      self.kerntape("drift", tape, self.recorded(flags=["--sketch"])).stdout)

    def test_replays_and_the_scan_extracts(self):
        tape = self.recorded()
        self.kerntape("replay", tape)
        scan = [launch["launch"] for launch in self.show(tape, type="launch")
                if "lookback_scan" in launch["symbol"]][-1]
        self.kerntape("extract", tape, "--launch", scan, "-o", "repro")
        self.assertIn("bit for bit", self.execute("make", "-C", "repro", "run").stdout)


class Textures(TextureCases, WithHipcc, HipTest):
    variable = "KERNTAPE_ROCM"

    def setUp(self):
        super().setUp()
        probe = sys.executable, HERE / "arrays.py", library("amdhip64"), "texture"
        if "AssertionError: hipArrayCreate" in self.execute(*probe, status=None).stderr:
            self.skipTest("this device has no images")
        self.program = self.compile("textures", "../gpu/textures.cu")


@unittest.skipUnless(ROOT.exists(), "KERNTAPE_ROCM does not name a ROCm with a device")
class WithSubject(WithHipcc, HipTest):
    variable = "KERNTAPE_ROCM"

    @classmethod
    def setUpClass(cls):
        cls.subject = replay_cases.build_subject(cls, ROOT / "bin" / "hipcc", "-x", "hip")

    def can_map(self):
        return "hipMemSetAccess" not in self.execute(self.scenarios, "pools", status=None).stdout


class Reproducers(replay_cases.EveryRuntime, replay_cases.WithAddresses, replay_cases.WithGraphs,
                  WithSubject):
    longest_hunt = 7200  # an emulator takes most of an hour to read all memory 2,400 times


class WithMapping(replay_cases.AtRecordedAddresses, WithSubject):
    def setUp(self):
        super().setUp()
        if not self.can_map():
            self.skipTest("this driver cannot map memory")


class WithoutMapping(replay_cases.WhereMappingFails, WithSubject):
    def setUp(self):
        super().setUp()
        if self.can_map():
            self.skipTest("this driver can map memory")


if __name__ == "__main__":
    harness.main()
