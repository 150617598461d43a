"""Each way into a runtime. Every program must print and end as it does untraced."""

import collections
import re
import shutil
import subprocess
import unittest
from pathlib import Path

import harness
from fixtures import FOLDER, LINKED, OPENER, TestCase

CUDA = Path("/usr/local/cuda")


class LookUps(TestCase):
    def test_a_private_driver_is_seen_through_dlsym(self):
        self.assertEqual(self.functions(self.trace(OPENER, "dlsym")), ["cuDeviceGetName"])

    def test_a_global_driver_is_seen_through_default_and_next(self):
        self.assertEqual([call["result"] for call in self.calls(self.trace(OPENER, "global"))],
                         ["CUDA_SUCCESS", "CUDA_ERROR_INVALID_VALUE"])

    def test_an_absent_runtime_stays_absent(self):
        self.assertIn("usable: 0", self.record_faithfully(OPENER, "absent").stdout)

    def test_other_look_ups_keep_their_caller(self):
        result = self.record_faithfully(OPENER, "neighbours")
        self.assertEqual(result.stdout.split()[:2], ["neighbour", "frameworks"])
        self.assertEqual(self.functions(result.tape), ["cuInit"])

    def test_each_call_reaches_the_copy_that_its_caller_chose(self):
        for scenario in ("private-copies", "global-and-private-copy"):
            with self.subTest(scenario):
                calls = self.calls(self.trace(OPENER, scenario))
                self.assertEqual([call["arguments"]["major"] for call in calls], [12, 13] * 3)

    def test_a_name_means_the_function_of_its_version_and_stream(self):
        functions = self.functions(self.trace(OPENER, "variants"))
        self.assertEqual([name for name in functions if "ProcAddress" not in name],
                         ["cuCtxGetDevice", "cuCtxGetDevice_v2", "cuCtxGetDevice_v2",
                          "cuStreamGetPriority", "cuStreamGetPriority_ptsz"])
        self.assertEqual(collections.Counter(functions)["cuGetProcAddress_v2"], 6)

    def test_unknown_variants_pass_through_and_are_listed(self):
        tape = self.trace(OPENER, "unknown-variants")
        self.assertEqual([line for line in self.lines(tape) if "cuGetProcAddress" not in line],
                         ["untraced: cuDeviceGetAttribute for version 99000",
                          "untraced: cuFromTheFuture for version 99000"])
        gaps = self.show(tape, type="gap")
        self.assertEqual(len(gaps), 1)
        self.assertIn("cuDeviceGetAttribute", str(gaps))

    def test_an_unknown_export_is_listed(self):
        self.assertEqual(self.lines(self.trace(OPENER, "only-look", "dlsym"))[0],
                         "untraced: cuFromTheFuture")

    def test_export_tables_are_untouched_and_logged_by_id(self):
        result = self.record_faithfully(LINKED, "export-table")
        self.assertEqual(result.stdout, "libcuda.so.1 libcuda.so.1\n")
        self.assertEqual(self.calls(result.tape)[0]["arguments"]["pExportTableId"],
                         "6bd5fb6c-5bf4-e74a-8987-d93912fd9df9")

    @unittest.skipUnless((CUDA / "lib64/libcudart_static.a").exists(), "needs the CUDA toolkit")
    @harness.native_only
    def test_nvidias_runtime_static_and_shared(self):
        (self.folder / "libcuda.so.1").symlink_to(CUDA / "lib64/stubs/libcuda.so")
        (self.folder / "main.c").write_text(
            "#include <stdio.h>\nint cudaGetDeviceCount(int *);\n"
            'int main(void) { int n; printf("%d", cudaGetDeviceCount(&n)); }')
        for library in ("-lcudart_static", "-lcudart"):
            with self.subTest(library):
                subprocess.run(["cc", "main.c", f"-L{CUDA}/lib64", library, "-lstdc++"],
                               cwd=self.folder, check=True)
                tape = self.trace("./a.out", env={"LD_LIBRARY_PATH": f".:{CUDA}/lib64"})
                self.assertIn(("cuDriverGetVersion", "CUDA_ERROR_STUB_LIBRARY"),
                              [(call["function"], call["result"]) for call in self.calls(tape)])


class Manners(TestCase):
    def test_only_the_outermost_call_counts_and_errno_is_kept(self):
        self.assertEqual(self.functions(self.trace(LINKED, "errno")), ["cuDeviceGetCount"] * 2)

    def test_a_runtime_that_stands_on_another_is_seen_once(self):
        self.assertEqual(self.functions(self.trace(LINKED, "layered")),
                         ["hipDriverGetVersion", "hipGetProcAddress", "hipDriverGetVersion"])

    def test_nothing_is_left_without_a_gpu_call(self):
        first = harness.sanitizer_environment().get("LD_PRELOAD", "")
        environment = {"HIP_TRACE_LOCATION": self.folder / "traces", "HOME": self.folder,
                       "LD_PRELOAD": f"{first} {harness.LIBRARY}"}
        shells = [] if harness.EMULATED else [["sh", "-c", "exec true"]]
        for program in [OPENER, "only-look"], [LINKED, "configure"], *shells:
            self.assertEqual(self.execute(*program, env=environment).stderr, "")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_calls_before_the_recording_starts_are_kept(self):
        self.assertEqual(self.functions(self.trace(LINKED, "configure", "errno")),
                         ["__hipPushCallConfiguration", "cuDeviceGetCount", "cuDeviceGetCount"])

    def test_constructors_exit_handlers_and_destructors(self):
        self.assertEqual(self.marks(self.trace(LINKED, "life", env={"MARK_LIFE": 1})), [1, 2, 3, 4])

    def test_threads_lose_no_call_and_merge_in_order(self):
        calls = self.calls(self.trace(LINKED, "threads"))
        by_thread = collections.defaultdict(list)
        for call in calls:
            by_thread[call["thread"]].append(call["arguments"]["device"])
        self.assertEqual(list(by_thread.values()), [list(range(2000))] * 12)
        times = [call["time_ns"] for call in calls]
        self.assertEqual(times, sorted(times))

    def test_each_child_has_its_own_whole_log(self):
        tape = self.trace(LINKED, "forks")
        self.assertEqual([self.marks(tape, "--process", number) for number in (1, 2, 3, 4)],
                         [[0, *range(2000)], [10001], [10002], [10003]])
        self.kerntape("check", tape)

    def test_the_program_goes_on_after_a_failed_exec(self):
        self.assertEqual(self.marks(self.trace(LINKED, "failed-exec")), [1, 2])

    def test_only_hooks_are_exported(self):
        listing = self.execute("nm", "-D", "--defined-only", harness.LIBRARY).stdout
        rows = "".join(path.read_text() for path in (harness.SOURCE / "src/hook").rglob("*.api"))
        hooks = re.findall(r"^(?:function|passive|silent|per-thread|alias) (\w+)", rows, re.M)
        exported = {line.split()[-1] for line in listing.splitlines()}
        # PyTorch's makers of new tensors have no row in a table.
        makers = set(re.findall(r"_ZN2at6detail\d+empty_(?:strided_)?generic\w+", listing))
        self.assertEqual(
            (exported - makers) ^ set(hooks),
            {"dlopen", "dlsym", "dlvsym", "_exit", "_Exit", "quick_exit", "execl", "execle",
             "execlp", "execv", "execve", "execvp", "execvpe", "fexecve",
             "InitializeInjectionNvtx2", "InitializeInjectionNvtxExtension",
             "kerntape_range_push", "kerntape_range_pop",
             "kerntape_step_begin", "kerntape_window_set", "kerntape_opencl_address",
             "kerntape_mark_begin", "kerntape_mark_end"})


class Frameworks(TestCase):
    def test_hooked_framework_calls_reach_a_private_library_and_are_not_logged(self):
        self.assertEqual(self.functions(self.trace(OPENER, "frameworks")), ["cuInit"])

    def test_a_roctx_range_opens_the_window(self):
        tape = self.trace(OPENER, "dlsym", "frameworks", "dlsym", flags=["--only-range", "outer"])
        self.assertEqual(self.functions(tape), ["cuInit"])

    def test_the_profiler_calls_open_the_window(self):
        self.assertEqual(self.marks(self.trace(LINKED, "profiled", flags=["--only-profiled"])), [2])

    @unittest.skipUnless((CUDA / "include/nvtx3").exists(), "needs the NVTX headers")
    @harness.native_only
    def test_each_form_of_nvtx_range_opens_the_window(self):
        subprocess.run(["cc", harness.SOURCE / "tests/hook/nvtx_ranges.c", f"-I{CUDA}/include",
                        FOLDER / "libcuda.so.1", f"-Wl,-rpath,{FOLDER}", "-ldl"],
                       cwd=self.folder, check=True)
        tape = self.trace("./a.out", flags=["--only-range", "wanted"])
        self.assertEqual(self.marks(tape), [1, 2, 3, 4, 5, 6, 7])


class Substitutes(TestCase):
    def test_a_substitute_takes_linked_calls(self):
        result = self.record(LINKED, "device", flags=["--driver", FOLDER / "libsubstitute.so"])
        self.assertEqual(result.stdout, "Subs 75.76 10 0.0\n")

    def test_a_substitute_is_opened_in_the_drivers_place(self):
        shutil.copy(FOLDER / "libsubstitute.so", self.folder / "other.so")
        result = self.record(OPENER, "dlsym", flags=["--driver", "other.so"])
        self.assertEqual(self.calls(result.tape)[0]["arguments"]["name"], "Substitute")

    def test_the_systems_driver_never_stands_in_for_a_substitute(self):
        (self.folder / "text.so").write_text("no library")
        for driver, cause in [("text.so", "too short"), (FOLDER / "libframeworks.so", "undefined")]:
            result = self.record(LINKED, "errno", flags=["--driver", driver])
            self.assertEqual(result.stdout, "0 33\n0 33\n")
            self.assertEqual(len(re.findall(f"cannot send cuDeviceGetCount .*{cause}",
                                            result.stderr)), 1, result.stderr)

    def test_the_compute_capability_can_be_overridden(self):
        result = self.record(LINKED, "device", flags=["--override-compute-capability", "10.3"])
        self.assertEqual(result.stdout, "Mock 10.3 10 10.3\n")

    def test_bad_options_are_refused(self):
        self.assert_refused("record", "--driver", "none.so", "--", "true", naming="none.so")
        self.assert_refused("record", "--override-compute-capability", "new", "--", "true",
                            naming="new")


if __name__ == "__main__":
    harness.main()
