"""
Real kernels on chipStar, which no distribution packages.

KERNTAPE_CHIPSTAR names its folder, with bin/hipcc; the environment must let it find a device.
KERNTAPE_CHIPSTAR_SAMPLES names a folder of its own samples, compiled. KERNTAPE_KEEP names the
folder in which tests/gpu/test_hip.py left a tape.
"""

import os

import harness
from real_kernels import WithRealKernels
from runtimes import FULL, HipTest


class ChipStar(WithRealKernels, HipTest):
    variable, compiler = "KERNTAPE_CHIPSTAR", "libCHIP.so"
    # PoCL 7.1 lays out a program's variables anew in each process, and mixes their cached kernels.
    environment = {"POCL_KERNEL_CACHE": 0}

    def test_scan_equals_the_hosts_digest_in_both_block_sizes(self):
        for threads in (1, 128):
            self.execute(harness.PROGRAMS / "hip_scan", "libCHIP.so", threads)

    def test_a_graph_runs_untouched_and_is_a_gap(self):
        tapes = [self.scenario("captured_graph", gaps=1) for _ in range(2)]
        self.assertEqual(self.diff(*tapes)["verdict"], "inconclusive")

    def test_a_texture_is_a_gap(self):
        tape = self.record_faithfully(self.compile("texture", "texture.cu")).tape
        self.assertIn("hipCreateTextureObject", self.show(tape, type="gap")[-1]["reason"])

    def test_its_own_samples_print_what_they_print_untraced(self):
        folder = self.installed("KERNTAPE_CHIPSTAR_SAMPLES")
        samples = [path for path in sorted(folder.iterdir()) if os.access(path, os.X_OK)]
        self.assertGreaterEqual(len(samples), 10)
        for sample in samples:
            with self.subTest(sample.name):
                # Some print timings or addresses, so numbers count only where two runs agree.
                first, second = (self.execute(sample).stdout.split() for _ in range(2))
                result = self.record(sample, flags=FULL)
                words = result.stdout.split()
                self.assertEqual(len(words), len(first))
                timed = first != second
                self.assertEqual(*([word for word in run if not timed or not any(
                    map(str.isdigit, word))] for run in (words, first)))
                self.assert_no_warning(result)
                self.kerntape("check", result.tape)


if __name__ == "__main__":
    harness.main()
