"""
Real kernels on AMD's runtime, with a GPU or an emulator of one.

KERNTAPE_ROCM names its folder, with bin/hipcc; the environment must let it find a device.
"""

import os
import unittest
from pathlib import Path

import harness
import replay_cases
from real_kernels import WithHipcc, WithRealKernels
from runtimes import HipTest, OnAnyRocm, WithRocmsOwnCalls

ROOT = Path(os.environ.get("KERNTAPE_ROCM", "/absent"))


def library(name):
    return min((ROOT / "lib").glob(f"lib{name}.so*"), default=None)


class Scenarios(WithRealKernels, OnAnyRocm, WithRocmsOwnCalls, HipTest):
    variable, compiler = "KERNTAPE_ROCM", library("hiprtc")

    def test_scan_equals_the_hosts_digest(self):
        self.execute(harness.PROGRAMS / "hip_scan", library("amdhip64"), 128)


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
    pass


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
