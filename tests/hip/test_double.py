"""hipcc's real output on the doubles of ROCm 5.2 and 7.0."""

import struct
import sys

import harness
import replay_cases
from facts import Facts
from runtimes import BUILT, FULL, HERE, HipTest, OnAnyDevice

SHIFT = "_Z5shiftIfEvT_PS0_"


class OnDouble(OnAnyDevice):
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

    def test_graph_nodes_are_launches_with_current_parameters(self):
        self.assertEqual(self.symbols(self.twice("updated_graph")), ["scale", SHIFT] * 3)
        tape = self.scenario("updated_graph", flags=FULL)
        self.assert_first(tape, self.record_planted("updated_graph"), launch=6, element=17)
        self.kerntape("replay", tape, "--launch", 4)

    def test_sketches_equal_those_of_stored_values_in_graphs_too(self):
        for scenario in "pipeline", "updated_graph":
            tapes = [self.scenario(scenario, flags=flags) for flags in (["--sketch"], FULL)]
            self.assertIn("output is bit-equal\n", self.kerntape("drift", *tapes).stdout)

    def test_built_cloned_and_child_graphs(self):
        tape = self.twice("built_graph")
        self.assertEqual(self.symbols(tape), ["scale", SHIFT, "scale"] * 2)
        self.assert_first(tape, self.scenario("built_graph", "other"), launch=6, cause="launch")


class Rocm5(OnDouble, HipTest):
    version = "rocm5"

    def test_scan_equals_the_hosts_digest(self):
        self.execute(harness.PROGRAMS / "hip_scan", "libamdhip64.so.5", 128)

    def test_cooperative_and_extended_launches(self):
        self.assertEqual(self.symbols(self.twice("launch_forms")), ["scale", "scale", SHIFT])

    def test_a_launch_in_three_calls_gives_the_same_record(self):
        tape = self.scenario("configured", flags=FULL)
        self.assertEqual(self.symbols(tape), ["accumulate"])
        self.assert_same(tape, self.scenario("configured", "at once", flags=FULL))

    def test_pools_and_a_buffer_across_two_mappings(self):
        self.assertEqual(self.symbols(self.twice("pools")), ["accumulate"])

    def test_driver_copies_in_their_old_layouts(self):
        self.kerntape("replay", self.twice("driver_copy", flags=["--level", "replay"]))

    def test_a_capture_survives_another_threads_launches(self):
        self.assertEqual(self.symbols(self.twice("capture_beside")), [SHIFT] * 10 + ["scale"])

    def test_a_capture_is_no_fault_of_a_stream_that_the_recorder_waits_for(self):
        tape = self.scenario("capture_beside", flags=["--serialize"])
        self.assertEqual([launch["status"] for launch in self.show(tape, type="launch")],
                         ["observed"] * 11)

    def test_two_devices_and_a_reset(self):
        self.assertEqual(self.symbols(self.twice("devices")), ["scale"] * 4)

    def test_a_stream_that_waits_for_the_host_never_hangs(self):
        tape = self.record_faithfully(self.scenarios, "callback", flags=FULL, timeout=60).tape
        self.kerntape("replay", tape, "--launch", 2)

    def test_names_the_kernel_that_faulted(self):
        tape = self.record_faithfully(self.scenarios, "crash", status=1).tape
        faulted = [launch["symbol"] for launch in self.show(tape, type="launch", status=None)
                   if launch["status"] == "faulted"]
        self.assertEqual(faulted, ["accumulate"])

    def test_replay_says_why_the_runtime_does_not_load(self):
        tape = self.scenario("pipeline", flags=FULL)
        for ending in "", ".7", ".6", ".5":
            (self.folder / f"libamdhip64.so{ending}").write_text("cut")
        self.environment.update(LD_LIBRARY_PATH=self.folder, HIP_PATH="", ROCM_PATH="")
        self.assert_refused("replay", tape, naming="file too short")

    def test_a_compressed_bundle_gives_the_same_record(self):
        self.assert_same(self.scenario("module", self.kernels),
                         self.scenario("module", self.built("compressed.hipfb")))


class Rocm7(OnDouble, HipTest):
    version = "rocm7"

    def test_new_calls_and_layouts_through_get_proc_address(self):
        result = self.record_faithfully(harness.PROGRAMS / "hip_newer", self.kernels, flags=FULL)
        self.assertEqual(result.stdout, "4 12\n")
        self.assertEqual([op["type"] for op in self.show(result.tape)
                          if op["type"] in ("set", "copy", "launch", "gap")],
                         ["set", "copy", "launch", "copy"])
        self.assertEqual([call["function"] for call in self.calls(result.tape)
                          if call["function"] != "hipGetProcAddress"],
                         ["hipModuleLoad", "hipModuleGetFunction", "hipMalloc", "hipMemset_spt",
                          "hipDrvMemcpy3D", "hipDrvLaunchKernelEx", "hipMemcpy"])
        self.kerntape("replay", result.tape)


class Waits(HipTest):
    def facts(self, *words):
        return Facts(self, self.record(sys.executable, HERE / "waits.py", *words,
                                       env={"LD_LIBRARY_PATH": BUILT / "rocm5"}).tape)

    def test_each_wait_orders_two_streams(self):
        self.assertEqual(self.facts().unordered("set"), [(1, 2)])
        for way in "stream", "event", "device", "download", "free", "callback", "stream_event":
            with self.subTest(way):
                self.assertEqual(self.facts(way).unordered("set"), [])

    def test_an_upload_of_pinned_memory_is_read_later(self):
        self.assertEqual([copy.offered for copy in self.facts("uploads").of_type("copy")],
                         [False, True])


class Reproducers(replay_cases.EveryRuntime, replay_cases.WithAddresses,
                  replay_cases.AtRecordedAddresses, HipTest):
    def setUp(self):
        super().setUp()
        self.environment.update(LD_LIBRARY_PATH=BUILT / "rocm7",
                                KERNTAPE_DOUBLE_KERNELS=BUILT / "libsubject_kernels.so")
        self.subject = self.built("subject")


if __name__ == "__main__":
    harness.main()
