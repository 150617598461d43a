"""`watch` against a double of rocprofiler-sdk, which delivers chunks out of order from threads."""

import json
import urllib.parse
from pathlib import Path

import amd_code
import harness
from watched import SDK_DOUBLE, WatchTest

BASE, GEMM, PLUS = 0x200002006000, 0x200002007600, 0x200002009600
ONE_KERNEL = f"""
    rocm.code_object(1, {BASE})
    rocm.kernel(1, "gemm.kd", {GEMM})
    rocm.trace(Trace(9).kernel({GEMM}))
"""


class Amd(WatchTest):
    preamble = "from hip_program import *\nfrom sqtt import *\nfrom pathlib import Path"

    def rescan(self, file):
        lines = self.kerntape("att", "scan", file, "--json").stdout.splitlines()
        return [(int(item["entry"], 16), item["wave_ends"]) for item in map(json.loads, lines[:-1])]

    def test_each_agent_is_set_up_once_started_by_its_first_code_object_and_stopped_once(self):
        result = self.watch("""
            rocm = Rocm()
            print("loading", flush=True)
            rocm.code_object(1, 0)
            rocm.code_object(2, 0)
            rocm.code_object(3, 0, agent=40)
            rocm.sdk.double_finalize()
            rocm.code_object(4, 0, agent=SECOND_GPU)
        """, "--att-buffer-size", "0x2000000", "--att-shader-engine-mask", "0x5",
                            "--att-target-cu", "3")
        self.assertEqual(result.stdout.splitlines(), [
            "configure 41 cu=3 mask=5 size=33554432", "configure 42 cu=3 mask=5 size=33554432",
            "loading", "start 41", "stop 41"])

    def test_real_captures_are_cut_for_each_agent_and_engine(self):
        result = self.watch(f"""
            def capture(name):
                return Path({str(self.samples("sqtt"))!r}, name + ".att").read_bytes()
            rocm = Rocm()
            rocm.kernel(1, "_Z4gemmPf.kd", {GEMM})
            rocm.code_object(1, {BASE})
            rocm.kernel(1, "plus.kd", {PLUS})
            rocm.code_object(2, 0x200001006000, agent=SECOND_GPU)
            rocm.kernel(2, "_Z4gemmPf.kd", 0x200001007700)
            for engine, chunk_size in (0, 61), (1, 1000):
                gemm = capture(f"gfx950_gemm/k0_se{{engine}}")
                plus = capture(f"gfx950_plus/k0_se{{engine}}")
                rocm.trace(splice(gemm, plus, gemm, gemm, plus), FIRST_GPU, engine, chunk_size)
            rocm.trace(capture("gfx1200_gemm/k0_se0"), SECOND_GPU)
        """, "--att-shader-engine-mask", "3", "-k", r"gemm\(", "--kernel-iteration-range", "[1, 3]")
        self.assertEqual(result.stdout.count("stop"), 2)
        cuts = {Path(file).name.split("_", 1)[1]: self.rescan(file)
                for file in self.listed(result, "cut", "file")}
        self.assertEqual(cuts, {
            **{f"41_shader_engine_{engine}_{n}.att": [(GEMM, 32)]
               for engine in (0, 1) for n in (1, 2)},
            "42_shader_engine_0_1.att": [(0x200001007700, 256)]})
        gemm = "gemm(float*)"
        self.assertEqual(self.listed(result, "launch", "device", "kernel", "waves", "selected"), [
            (0, gemm, 32, True), (0, "plus", 0, None), (0, gemm, 32, None), (0, gemm, 32, True),
            (0, "plus", 0, None), (1, gemm, 256, True)])
        self.assertIn("41_shader_engine_1_2.att", self.kerntape("show", result.tape).stdout)

    def test_code_objects_are_saved_and_give_sizes(self):
        elf, symbols = amd_code.build(self)
        contents = elf.read_bytes()
        library = self.folder / "a library.so"
        library.write_bytes(bytes(4096) + contents + bytes(100))
        uri = f"file://{urllib.parse.quote(str(library))}#offset=0x1000&size={len(contents)}"
        inside = symbols["first"][0] + 256
        result = self.watch(f"""
            rocm = Rocm()
            rocm.code_object(1, {BASE}, Path({str(elf)!r}).read_bytes())
            rocm.code_object(2, {2 * BASE}, uri={uri!r})
            rocm.trace(Trace(11).kernel({BASE + inside}).kernel({2 * BASE + inside}))
        """)
        self.assertEqual(self.listed(result, "launch", "kernel"), ["first", "first"])
        for number in 1, 2:
            (saved,) = result.tape.glob(f"*/*_gfx950_code_object_id_{number}.out")
            self.assertEqual(saved.read_bytes(), contents)

    def test_a_trace_read_after_an_address_was_reused_names_the_right_kernels(self):
        result = self.watch(f"""
            rocm = Rocm()
            for number, name in (1, "old"), (2, "new"):
                rocm.code_object(number, {BASE})
                rocm.kernel(number, name, {GEMM})
                rocm.code_object(number, {BASE}, phase=UNLOAD)
            trace = Trace(12).enable_markers().load(1, {BASE}).kernel({GEMM})
            rocm.trace(trace.unload(1).load(2, {BASE}).kernel({GEMM}).kernel({PLUS}))
        """)
        self.assertEqual(self.listed(result, "launch", "kernel", "selected"),
                         [("old", True), ("new", True), (hex(PLUS), None)])
        self.assert_told(result, "no kernel of this process")

    def test_the_trace_goes_on_after_an_overflow_which_is_a_gap(self):
        result = self.watch(f"""
            rocm = Rocm()
            rocm.code_object(1, {BASE})
            rocm.kernel(1, "gemm", {GEMM})
            stopped = bytes(Trace(9).entry({GEMM}).dispatch().start(0).dispatch(1))[:-2]
            rocm.trace(stopped, flags=END | GPU_BUFFER_FULL)
            rocm.trace(Trace(9).kernel({GEMM}), chunk_size=5)
        """, "--kernel-iteration-range", "1-")
        self.assertEqual(self.listed(result, "cut", "waves", "whole"), [(1, False), (2, True)])
        self.assert_told(result, "--att-buffer-size")
        self.assertEqual(self.listed(result, "summary", "complete"), [False])

    def test_an_unknown_generation_is_reported(self):
        self.assert_told(self.watch("""
            rocm = Rocm()
            rocm.code_object(1, 0)
            rocm.trace((0x11 | 5 << 7).to_bytes(64, "little"))
        """), "gfx1250")

    def test_an_unknown_sdk_is_refused_and_the_program_runs_on(self):
        for settings, words in [("version=10302", "version 1.3.2"),
                                ("version=20000", "version 2.0"),
                                ("missing_bytes=16", "too short"),
                                ("passes_fields_singly=1", "in another way"),
                                ("refuses_traces=1", "GPU 0 (gfx950)")]:
            result = self.watch(f"\n    rocm = Rocm({settings}){ONE_KERNEL}    print('ran')")
            self.assert_told(result, words)
            self.assertIn("ran", result.stdout)
            self.assertEqual(self.listed(result, "summary", "launches", "complete"), [(0, False)])

    def test_the_sdk_may_be_named_and_must_then_be_there(self):
        result = self.watch("Rocm()", "--rocprofiler-sdk", SDK_DOUBLE, env={"LD_LIBRARY_PATH": ""})
        self.assertIn("configure 41", result.stdout)
        self.assert_refused("watch", "--rocprofiler-sdk", "absent.so", "--", "true",
                            naming="absent.so")


if __name__ == "__main__":
    harness.main()
