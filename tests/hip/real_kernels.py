"""Tests for a runtime that runs what its own hipcc compiles."""

import subprocess

import harness
from runtimes import BUILT, FULL, HERE, OnAnyDevice


class WithHipcc:
    """Needs `variable`, which names the folder with bin/hipcc."""

    def setUp(self):
        super().setUp()
        self.root = self.installed(self.variable)
        self.scenarios = self.compile("scenarios", "scenarios.hip")

    def compile(self, name, source, *flags):
        output = BUILT / self.variable.lower() / name
        newest = max(path.stat().st_mtime for path in [HERE / source, *HERE.glob("*.hip")])
        if not output.exists() or output.stat().st_mtime < newest:
            output.parent.mkdir(parents=True, exist_ok=True)
            subprocess.run([self.root / "bin" / "hipcc", "-O1", "-w", "-std=c++17", *flags,
                            "-x", "hip", HERE / source, "-o", output], check=True)
        return output


class WithRealKernels(WithHipcc, OnAnyDevice):
    """Needs `compiler`, the library that has hiprtc."""

    def setUp(self):
        super().setUp()
        self.kernels = self.compile("kernels.hipfb", "kernels.hip", "--cuda-device-only", "-c")

    def record_planted(self, scenario="pipeline"):
        planted = self.compile("planted", "scenarios.hip", "-DPLANT")
        return self.record_faithfully(planted, scenario, flags=FULL).tape

    def test_hiprtc_with_both_forms_of_arguments(self):
        result = self.record_faithfully(harness.PROGRAMS / "hip_compile", self.compiler, "hiprtc",
                                        "GetCode", "-DFACTOR=2", flags=FULL)
        self.assertEqual(result.stdout.splitlines()[1], "19 23")
        for launch in (1, 2):
            # Only the source has these names.
            self.assertRegex(self.kerntape("show", result.tape, "--launch", launch).stdout,
                             r"(?s)samples.*offset.*5")
        self.kerntape("replay", result.tape)

    def test_dynamic_shared_memory_and_vectors(self):
        tape = self.record_faithfully(self.compile("portable", "portable.cu"), flags=FULL).tape
        self.assertEqual(len(self.symbols(tape)), 8)
        self.kerntape("replay", tape, "--launch", 8)

    def test_hunt_finds_the_bug_in_the_example(self):
        subprocess.run(["make", "-s", "-C", harness.SOURCE / "examples" / "heat", "hip",
                        f"OUT={self.folder}", f"HIPCC={self.root / 'bin' / 'hipcc'}"], check=True)
        report = self.kerntape("hunt", "-o", "out", "--", "./heat-hip", ":::", "./heat-hip-tiled",
                               status=1).stdout
        self.assertRegex(report, r"(?s)launch 12 .*diffuse.*argument 1.*element 6063")
        self.assertIn("bit for bit", self.execute("make", "-C", "out/repro", "run").stdout)

    def test_is_the_same_as_cuda_within_a_tolerance(self):
        cuda = self.installed("KERNTAPE_KEEP") / "portable-cuda.tape"
        hip = self.record(self.compile("portable", "portable.cu"), flags=FULL).tape
        self.assert_first(cuda, hip, launch=1)
        self.assert_same(cuda, hip, "--rtol", "1e-5")
