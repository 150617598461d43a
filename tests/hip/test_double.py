"""hipcc's real output on the doubles of ROCm 5.2 and 7.2."""

import os
import signal
import struct
import sys

import harness
import kernel_packs
import replay_cases
from facts import Facts
from runtimes import (BUILT, FULL, HERE, HipTest, OnAnyRocm, SinceRocm56, WithManagedVariables,
                      WithRocmsOwnCalls)

NEWER = harness.PROGRAMS / "hip_newer"


class OnDouble(OnAnyRocm):
    def setUp(self):
        super().setUp()
        self.environment.update(LD_LIBRARY_PATH=BUILT / self.version,
                                KERNTAPE_DOUBLE_KERNELS=BUILT / "libhip_kernels.so")
        self.scenarios, self.kernels = self.built("scenarios"), self.built("kernels.hipfb")

    def record_planted(self, scenario="pipeline"):
        planted = {"KERNTAPE_DOUBLE_KERNELS": BUILT / "libhip_kernels_planted.so"}
        return self.scenario(scenario, flags=FULL, env=planted)

    def test_launch_count_is_the_doubles_own(self):
        counts = self.folder / "counts"
        tape = self.record(self.scenarios, "updated_graph",
                           env={"KERNTAPE_DOUBLE_COUNTS": counts}).tape
        self.assertEqual(struct.unpack("2Q", counts.read_bytes()), (len(self.symbols(tape)),) * 2)


class Rocm5(OnDouble, WithRocmsOwnCalls, HipTest):
    version = "rocm5"

    def test_scan_equals_the_hosts_digest(self):
        self.execute(harness.PROGRAMS / "hip_scan", "libamdhip64.so.5", 128)

    def test_pools_and_a_buffer_across_two_mappings(self):
        self.assertEqual(self.symbols(self.twice("pools")), ["accumulate"])

    def test_two_devices_and_a_reset(self):
        self.assertEqual(self.symbols(self.twice("devices")), ["scale"] * 4)

    def test_hunt_names_the_kernel_over_which_the_runtime_aborts(self):
        self.record_faithfully(self.scenarios, "crash", status=128 + signal.SIGABRT)
        report = self.kerntape("hunt", "--", self.scenarios, "crash", status=1).stdout
        self.assertRegex(report, r"(?s)launch 2.*accumulate")
        self.assertIn("the kernel faults", self.execute("make", "-C", "hunt-1/repro", "run").stdout)

    def test_replay_says_why_the_runtime_does_not_load(self):
        tape = self.scenario("pipeline", flags=FULL)
        for ending in "", ".7", ".6", ".5":
            (self.folder / f"libamdhip64.so{ending}").write_text("cut")
        self.environment.update(LD_LIBRARY_PATH=self.folder, HIP_PATH="", ROCM_PATH="")
        self.assert_refused("replay", tape, naming="file too short")

    def test_a_compressed_bundle_gives_the_same_record(self):
        self.assert_same(self.scenario("module", self.kernels),
                         self.scenario("module", self.built("compressed.hipfb")))


class Rocm7(OnDouble, SinceRocm56, HipTest):
    version = "rocm7"

    def test_names_the_kernel_that_faulted(self):
        tape = self.record_faithfully(self.scenarios, "crash", status=1).tape
        faulted = [launch["symbol"] for launch in self.show(tape, type="launch", status=None)
                   if launch["status"] == "faulted"]
        self.assertEqual(faulted, ["accumulate"])

    def test_a_graph_that_allocates_is_one_launch(self):
        tape = self.twice("allocating_graph")
        self.assertEqual(self.symbols(tape), ["graph of accumulate"])
        self.assert_first(tape, self.scenario("allocating_graph", "other"), launch=1, certain=False)

    def test_new_calls_and_layouts_through_get_proc_address(self):
        result = self.record_faithfully(NEWER, "launch", self.kernels, flags=FULL)
        self.assertEqual(result.stdout, "4 12\n")
        self.assertEqual([op["type"] for op in self.show(result.tape)
                          if op["type"] in ("set", "copy", "launch", "gap")],
                         ["set", "copy", "launch", "copy"])
        self.assertEqual([call["function"] for call in self.calls(result.tape)
                          if call["function"] != "hipGetProcAddress"],
                         ["hipModuleLoad", "hipModuleGetFunction", "hipMalloc", "hipMemset_spt",
                          "hipDrvMemcpy3D", "hipDrvLaunchKernelEx", "hipMemcpy"])
        self.kerntape("replay", result.tape)

    def newer(self, *arguments, printing, **options):
        """Gives the events, of a tape that replays."""
        result = self.record_faithfully(NEWER, *arguments, flags=FULL, **options)
        self.assertEqual(result.stdout, printing)
        self.kerntape("replay", result.tape)
        self.tape = result.tape
        return self.show(result.tape)

    def assert_counts_with_its_variable(self, *arguments, **options):
        events = self.newer(*arguments, printing="5\n", **options)
        self.assertEqual([event for event in events if event["type"] == "gap"], [])
        self.assertIn("counters", self.kerntape("show", self.tape, "--launch", 2).stdout)
        self.kerntape("replay", self.tape, "--launch", 2)

    def test_a_librarys_kernels_and_variables(self):
        self.assert_counts_with_its_variable("library", self.kernels)

    def test_batches_and_boxes_between_devices(self):
        events = self.newer("batches", printing="1 0123456789ab569a\n")
        self.assertEqual([event["type"] for event in events if event["type"] in ("copy", "gap")],
                         ["copy"] * 7)

    def write_reference(self, *paths):
        (self.folder / "reference").write_bytes(kernel_packs.reference("bin/newer", paths))
        self.kerntape("dump", self.kernels, "-o", "dump")
        return next((self.folder / "dump").glob("*.hsaco")).read_bytes()

    def test_code_in_kernel_packs(self):
        beside = os.path.relpath(self.folder, NEWER.parent)
        code = self.write_reference("absent.kpack", f"{beside}/code_@GFXARCH@.kpack")
        for target, compressed in ("gfx90a", True), ("gfx90a:xnack-", False):
            (self.folder / f"code_{target}.kpack").write_bytes(kernel_packs.pack(
                {"bin/newer#0": b"another file's", "bin/newer#1": code}, target, compressed))
            self.assert_counts_with_its_variable("packed", "reference")
            (self.folder / f"code_{target}.kpack").rename(self.folder / "moved")
        self.assert_counts_with_its_variable("packed", "reference",
                                             env={"ROCM_KPACK_PATH": "absent:moved"})

    def test_a_pack_that_is_absent_or_damaged_is_a_gap(self):
        code = self.write_reference(f"{self.folder}/code.kpack")
        whole = kernel_packs.pack({"bin/newer#1": code}, "gfx90a", True)
        for pack, words in [(whole[:-9], "no kernel pack holds bin/newer#1 for gfx90a"),
                            (whole[:24] + bytes(8) + whole[32:], "zstd data is damaged"),
                            (whole[:20] + b"\xff" * 4 + whole[24:], "cut off")]:
            (self.folder / "code.kpack").write_bytes(pack)
            tape = self.record_faithfully(NEWER, "packed", "reference").tape
            self.assertIn(words, self.show(tape, type="gap")[0]["reason"])


class ManagedVariables(WithManagedVariables, HipTest):
    def setUp(self):
        super().setUp()
        self.environment.update(LD_LIBRARY_PATH=BUILT / "rocm7",
                                KERNTAPE_DOUBLE_KERNELS=BUILT / "libmanaged_kernels.so")
        self.program, self.module = self.built("managed"), self.built("managed.hipfb")


class Waits(HipTest):
    def facts(self, *words, version="rocm5"):
        return Facts(self, self.record(sys.executable, HERE / "waits.py", *words,
                                       env={"LD_LIBRARY_PATH": BUILT / version}).tape)

    def test_each_wait_orders_two_streams(self):
        self.assertEqual(self.facts().unordered("set"), [(1, 2)])
        for way in "stream", "event", "device", "download", "free", "callback", "stream_event":
            with self.subTest(way):
                self.assertEqual(self.facts(way).unordered("set"), [])

    def test_newer_runtimes_do_not_wait_for_work_that_stays_on_the_device(self):
        def unordered(way, version):
            facts = self.facts(way, version=version)
            return (1, len(facts.of_type("set"))) in facts.unordered("set")

        for way in "set", "copy", "rows":
            self.assertEqual((unordered(way, "rocm5"), unordered(way, "rocm7")), (False, True), way)
        for way in "inner_set", "pinned_set", "pinned_copy", "undeclared_rows":
            self.assertFalse(unordered(way, "rocm7"), way)

    def test_freeing_an_array_is_a_wait(self):
        self.assertEqual(self.facts("array_free", version="rocm7").unordered("set"), [])

    def test_an_upload_of_pinned_memory_is_read_later(self):
        self.assertEqual([copy.offered for copy in self.facts("uploads").of_type("copy")],
                         [False, True])


class WithSubject(HipTest):
    def setUp(self):
        super().setUp()
        self.environment.update(LD_LIBRARY_PATH=BUILT / "rocm7",
                                KERNTAPE_DOUBLE_KERNELS=BUILT / "libsubject_kernels.so")
        self.subject = self.built("subject")


class Reproducers(replay_cases.EveryRuntime, replay_cases.WithAddresses,
                  replay_cases.AtRecordedAddresses, replay_cases.WithGraphs, WithSubject):
    pass


class WhereFaultsAbort(replay_cases.Helpers, WithSubject):
    environment = {"HIP_SKIP_ABORT_ON_GPU_ERROR": 0}
    test_a_faulting_kernel = replay_cases.EveryRuntime.test_hunt_extracts_a_faulting_kernel


class WithoutMapping(replay_cases.WhereMappingFails, WithSubject):
    environment = {"KERNTAPE_DOUBLE_CANNOT_MAP": 1}


if __name__ == "__main__":
    harness.main()
