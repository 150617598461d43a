"""`watch` against a double of CUPTI."""

import re
import shutil
from pathlib import Path

import harness
from watched import CUPTI_DOUBLE, WatchTest

HOT_LINE = Path(__file__).with_name("hot_line.cu")


class Nvidia(WatchTest):
    preamble = "import os, time\nfrom cuda_program import *"

    def test_every_launch_is_listed_in_order_with_its_time(self):
        result = self.watch("""
            cuda = Cuda()
            cuda.launch("second", 30, call=2)
            cuda.launch("_Z5firstPf", 20, call=1)
            for _ in range(10000):
                cuda.launch("many", 1)
            cuda.launch("running at exit", 0)
            print("done")
            raise SystemExit(7)
        """, status=7)
        self.assertEqual(result.stdout, "done\n")
        launches = self.listed(result, "launch", "launch", "kernel", "duration_ns")
        self.assertEqual(launches[:3],
                         [(1, "first(float*)", 20), (2, "second", 30), (3, "many", 1)])
        self.assertEqual(launches[-1], (10003, "running at exit", None))
        self.assertEqual(self.listed(result, "kernel", "kernel", "launches", "duration_ns")[:2],
                         [("many", 10000, 10000), ("second", 1, 30)])
        self.assertEqual(self.listed(result, "summary", "launches", "complete"), [(10003, True)])
        self.assertIn("10,003 launches watched", self.kerntape("show", result.tape).stdout)
        self.assertIn("<<<(4,2,1), (128,1,1)>>>",
                      self.kerntape("show", result.tape, "--launch", "2").stdout)
        self.assert_refused("show", result.tape, "--launch", "10004", naming="no launch")

    def test_samples_are_kept_at_unload_at_a_contexts_end_and_at_exit(self):
        result = self.watch("""
            cuda = Cuda()
            cuda.launch("k")
            for offset in range(0, 16 * 5000, 16):
                cuda.sample("k", offset, waits=1)
            cuda.resource(MODULE_UNLOADING)
            cuda.sample("k", 0x20, waits=9, loads=80, late=True)
            cuda.resource(CONTEXT_ENDING)
            cuda.resource(CONTEXT_CREATED)
            cuda.sample("k", 0x20, loads=10, late=True)
            print(cuda.variable("period").value)
        """, "--sampling-period", "5000")
        self.assertEqual(result.stdout, "4096\n")
        self.assertEqual(self.listed(result, "kernel", "samples"), [5099])
        self.assertEqual(self.listed(result, "instruction", "offset", "stalls")[0],
                         ("0x20", {"wait": 10, "long_scoreboard": 90}))
        self.assertIn("+0x0020  long_scoreboard 90%, wait 10%",
                      self.kerntape("show", result.tape).stdout)

    def test_the_hardware_buffer_grows_as_the_period_shrinks(self):
        program = """
            cuda = Cuda()
            print(cuda.variable("period").value, cuda.variable("hardware_bytes").value >> 20)
        """
        self.assertEqual(self.watch(program).stdout, "1048576 16\n")
        for period, mebibytes in (2**31, 16), (65536, 64), (32, 256):
            self.assertEqual(self.watch(program, "--sampling-period", str(period)).stdout,
                             f"{period} {mebibytes}\n")

    def test_show_says_when_samples_are_few(self):
        for samples, options, advice in [(0, [], ["0"]), (999, [], ["999"]), (1000, [], []),
                                         (0, ["--launches-only"], [])]:
            result = self.watch(f"""
                cuda = Cuda()
                cuda.launch("k")
                if {samples}:
                    cuda.sample("k", 0, waits={samples})
            """, *options)
            self.assertEqual(re.findall(r"(\S+) samples in all. A shorter --sampling-period",
                                        self.kerntape("show", result.tape).stdout), advice)

    def test_samples_get_the_source_lines_of_a_real_cubin(self):
        nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
        if not nvcc:
            self.skipTest("nvcc is not installed")
        self.execute(nvcc, "-cubin", "-lineinfo", "-arch=sm_90", "-o", "hot.cubin", HOT_LINE,
                     env={"LD_PRELOAD": ""})
        result = self.watch("""
            cuda = Cuda()
            checksum = cuda.resource(MODULE_LOADED, open("hot.cubin", "rb").read())
            for offset in range(0, 256, 16):
                cuda.sample("_Z5chasePKjPji", offset, waits=1, checksum=checksum)
        """)
        lines = self.listed(result, "line", "file", "line", "samples")
        source = HOT_LINE.read_text().splitlines()
        self.assertEqual({Path(file).name for file, _, _ in lines}, {"hot_line.cu"})
        self.assertTrue(any(source[line - 1].endswith("// HOT") for _, line, _ in lines), lines)
        self.assertEqual(sum(samples for _, _, samples in lines), 16)

    def test_regexes_choose_samples_and_iterations_choose_launches(self):
        result = self.watch("""
            cuda = Cuda()
            for name, device in ("a", 0), ("b", 0), ("a", 1), ("a", 0), ("b", 0), ("a", 1):
                cuda.launch(name, device=device)
                cuda.sample(name, 0, waits=1)
        """, "-k", "a", "--kernel-iteration-range", "2")
        self.assertEqual(self.listed(result, "launch", "selected"),
                         [None, None, None, True, None, True])
        self.assertEqual(self.listed(result, "kernel", "kernel", "samples"), [("a", 4), ("b", 0)])

    def test_without_sampling_the_launches_are_kept(self):
        for settings, words in [("sampling_result=35", "NVreg_RestrictProfilingToAdminUsers=0"),
                                ("sampling_result=27", "CUPTI_ERROR_OF_THE_DOUBLE"),
                                ("version=20", "CUDA 12.4")]:
            result = self.watch(f"""
                cuda = Cuda({settings})
                cuda.resource(CONTEXT_CREATED)
                cuda.launch("k")
            """)
            self.assert_told(result, words)
            self.assertEqual(self.listed(result, "summary", "launches", "complete"), [(1, True)])

    def test_launches_only_leaves_the_counters_alone(self):
        result = self.watch("cuda = Cuda(); cuda.launch('k'); print(cuda.variable('period').value)",
                            "--launches-only")
        self.assertEqual((result.stdout, self.listed(result, "launch", "kernel")), ("0\n", ["k"]))

    def test_what_was_not_seen_is_a_gap(self):
        for settings, words in ("dropped_records=3", "dropped"), ("activity_result=14", "no newer"):
            result = self.watch(f"Cuda({settings}).launch('k')")
            self.assert_told(result, words)
            self.assertEqual(self.listed(result, "summary", "complete"), [False])

    def test_a_forked_child_adds_nothing(self):
        result = self.watch("""
            cuda = Cuda()
            cuda.launch("k")
            if os.fork() == 0:
                raise SystemExit
            os.wait()
            cuda.launch("k")
        """)
        self.assertEqual(self.listed(result, "launch", "launch"), [1, 2])

    def test_a_killed_program_keeps_what_was_flushed(self):
        result = self.watch("""
            cuda = Cuda()
            cuda.launch("k")
            cuda.cupti.cuptiActivityFlushAll(0)
            os.kill(os.getpid(), 9)
        """, status=137)
        self.assertEqual(self.listed(result, "summary", "launches", "complete"), [(1, False)])

    def test_a_kernels_name_cannot_steer_the_terminal(self):
        result = self.watch(r"Cuda().launch('evil\x1b[2J\xff')")
        self.assertNotIn("\x1b", self.kerntape("show", result.tape, "--all").stdout)

    def test_cupti_is_found_in_the_programs_python_packages(self):
        packages = self.folder / "env [1]" / "site-packages"
        wheel = packages / "nvidia" / "cuda_cupti" / "lib"
        wheel.mkdir(parents=True)
        shutil.copy(CUPTI_DOUBLE, wheel / "libcupti.so.12")
        shutil.copy(CUPTI_DOUBLE, packages / "extension.so")
        result = self.watch(f"""
            ctypes.CDLL({str(packages / "extension.so")!r})
            inject()
            Cuda().launch("k")
        """, env={"CUPTI_DOUBLE": wheel / "libcupti.so.12"})
        self.assertEqual(self.listed(result, "launch", "kernel"), ["k"])

    def test_a_library_that_is_not_cupti_is_refused(self):
        other = CUPTI_DOUBLE.with_name("librocprofiler-sdk.so.1")
        self.assert_told(self.watch("inject()", "--cupti", other), "lacks cuptiGetVersion")

    def test_bad_options_are_refused_before_the_program_runs(self):
        for flag, value, cause in [("--sampling-period", "8", "from 32"),
                                   ("--cupti", "absent.so", "absent.so"),
                                   ("--att-shader-engine-mask", "0", "at least one"),
                                   ("--att-buffer-size", "lots", "not a size"),
                                   ("-k", "[", "regular expression")]:
            self.assert_refused("watch", "-o", "t", flag, value, "--", "touch", "ran", naming=cause)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_run_with_no_gpu_work_says_so(self):
        self.assertIn("made no CUDA or ROCm call",
                      self.kerntape("watch", "-o", "t", "--", "true").stderr)


if __name__ == "__main__":
    harness.main()
