"""The HIP runtimes that tests run on, and the tests that hold for any that has a device."""

import os
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent
BUILT = harness.BUILD / "tests" / "hip"
FULL = ["--level", "full"]
SHIFT = "_Z5shiftIfEvT_PS0_"
PIPELINE = ["scale", SHIFT] * 4 + ["accumulate", "_Z5countPf", "_Z5countPf"]


class HipTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        # Compiled scan kernels are kept between runs of the tests, and out of the user's cache.
        self.environment = {**self.environment, "XDG_CACHE_HOME": BUILT / "cache"}

    def built(self, name):
        if not (BUILT / name).exists():
            self.skipTest(f"{name} was not built: its compiler is absent")
        return BUILT / name

    def installed(self, variable):
        if not os.environ.get(variable):
            self.skipTest(f"{variable} does not name the folder of that runtime")
        return Path(os.environ[variable])

    def assert_no_warning(self, result):
        self.assertNotIn("kerntape", result.stderr.replace(f"kerntape: wrote {result.tape}", ""))

    def symbols(self, tape):
        return [launch["symbol"] for launch in self.show(tape, type="launch")]

    def calls(self, tape):
        return self.show(tape, "--calls", type="call")


class OnAnyDevice:
    """Needs `scenarios`, the program; `kernels`, its module; and `record_planted`."""

    def scenario(self, *arguments, flags=(), gaps=0, **options):
        """Records it faithfully, with every write explained."""
        result = self.record_faithfully(self.scenarios, *arguments, flags=flags, **options)
        self.assert_no_warning(result)
        events = self.show(result.tape)
        self.assertEqual(len([e for e in events if e["type"] == "gap"]), gaps, events)
        if not gaps:
            self.assertEqual([e for e in events if e["type"] == "sweep" and e.get("writes")], [])
        return result.tape

    def twice(self, *arguments, **options):
        tape = self.scenario(*arguments, **options)
        self.assert_same(tape, self.record(self.scenarios, *arguments, **options).tape)
        return tape

    def test_launches_with_structs_templates_and_variables(self):
        tape = self.twice("pipeline")
        self.assertEqual(self.symbols(tape), PIPELINE)
        self.assertIn("counters", self.kerntape("show", tape, "--launch", 11).stdout)
        self.kerntape("check", tape)

    def test_names_a_planted_fault_by_kernel_argument_and_element(self):
        first = self.assert_first(self.scenario("pipeline", flags=FULL), self.record_planted(),
                                  type="launch", launch=6, argument=1, element=17)
        self.assertIn("shift<float>", first["kernel"])

    def test_an_audit_leaves_the_results_alone(self):
        tape = self.scenario("pipeline", flags=["--audit", "all"])
        self.assert_same(tape, self.scenario("pipeline"))
        self.assertRegex(self.kerntape("audit", tape).stdout, r"^Nothing found in 11 .* [5-9] were")

    def test_the_device_saves_the_launch_that_makes_a_nan(self):
        tape = self.scenario("spoiled", flags=["--catch", "nan", "--catch-room", "4M"])
        self.assertEqual([op["launch"] for op in self.show(tape, type="launch")
                          if op.get("snapshot")], [3])
        self.kerntape("replay", tape, "--launch", 3)
        for name, source in ("caught", tape), ("chosen", self.scenario("spoiled", flags=FULL)):
            self.kerntape("dump", source, "--launch", 3, "-o", name)
        files = [path.relative_to(self.folder / "caught")
                 for path in (self.folder / "caught").rglob("*arg*.npy")]
        self.assertEqual(len(files), 2)
        for file in files:
            self.execute("cmp", "caught" / file, "chosen" / file)

    def test_copies_and_sets_in_rows_boxes_and_symbols(self):
        tape = self.twice("transfers", flags=["--level", "replay"])
        self.assertEqual(len(self.show(tape, type="copy")), 7)
        self.assertEqual(len(self.show(tape, type="set")), 2)
        self.kerntape("replay", tape)

    def test_a_write_by_the_host_is_an_input(self):
        for kind in ("pinned", "managed", "registered"):
            with self.subTest(kind):
                self.assert_first(self.twice("host_memory", kind),
                                  self.scenario("host_memory", kind + "!"), cause="input")

    def test_errors_and_the_last_error_are_the_programs_own(self):
        tape = self.scenario("errors")
        self.assertEqual(self.symbols(tape), ["scale"])
        failed = [call["function"] for call in self.calls(tape)
                  if call["result"] != "hipSuccess" and "LastError" not in call["function"]
                  and not call["function"].startswith("__")]
        self.assertEqual(failed, ["hipMalloc", "hipLaunchKernel", "hipSetDevice", "hipFree"])

    def test_both_forms_of_arguments_give_one_record(self):
        listed = self.scenario("module", self.kernels, flags=FULL)
        self.assertEqual(self.symbols(listed), ["accumulate", "scale"])
        self.assert_same(listed, self.scenario("module", f"+{self.kernels}", flags=FULL))
        self.assertEqual(len(self.show(listed, type="failed_module")), 1)

    def test_stream_0_of_two_threads_is_two_streams(self):
        launches = self.show(self.twice("per_thread"), type="launch")
        self.assertEqual(len({launch["stream"] for launch in launches}), 2)

    def test_replays_whole_and_by_launch(self):
        tape = self.scenario("pipeline", flags=FULL)
        self.kerntape("replay", tape)
        for launch in (9, 11):
            self.kerntape("replay", tape, "--launch", launch, "--repeat", 2)

    def test_variables_replay_across_a_reset(self):
        tape = self.scenario("reset", flags=FULL)
        self.assertEqual(self.symbols(tape), ["_Z5countPf"] * 4)
        self.kerntape("replay", tape)

    def test_bare_preload_records_in_full_and_a_helper_leaves_nothing(self):
        # An emulated device may be a preloaded library too.
        loaded = {**os.environ, **harness.sanitizer_environment()}.get("LD_PRELOAD", "")
        env = {"LD_PRELOAD": f"{loaded} {harness.LIBRARY}".strip(),
               "HIP_TRACE_LOCATION": self.folder / "traces"}
        for scenario in ("idle", "pipeline", "idle", "pipeline"):
            self.execute(self.scenarios, scenario, env=env)
        tapes = sorted((self.folder / "traces").iterdir())
        self.assertEqual(len(tapes), 2)
        self.assertRegex(tapes[0].name, r"^scenarios-\d+")
        self.assert_same(*tapes)
        self.kerntape("replay", tapes[0], "--launch", 1)


class OnAnyRocm(OnAnyDevice):
    """Graphs, which chipStar lacks. `record_planted` takes a scenario."""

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


class WithManagedVariables:
    """Needs `program` and `module`, from managed.cu."""

    def recorded(self, *words):
        return self.record_faithfully(self.program, *words, flags=FULL).tape

    def test_the_hosts_write_is_the_cause_and_no_kernel_is(self):
        for code in [], [self.module]:
            origins = self.diff(self.recorded(1, *code), self.recorded(2, *code))["origins"]
            self.assertEqual({origin["type"] for origin in origins}, {"host_write"}, origins)

    def test_replays_and_extracts(self):
        for code in [], [self.module]:
            tape = self.recorded(1, *code)
            self.kerntape("replay", tape)
            self.kerntape("replay", tape, "--launch", 2, "--repeat", 2)
            self.kerntape("extract", tape, "--launch", 1, "-o", tape.stem)
            self.assertIn("bit for bit", self.execute("make", "-C", tape.stem, "run").stdout)


class SinceRocm56:
    def test_a_set_or_copy_on_the_device_returns_before_it_has_run(self):
        self.scenario("held_transfers", flags=["--patience", 3600], timeout=120)


class WithRocmsOwnCalls:
    """More that chipStar lacks, where versions of ROCm differ little."""

    def test_cooperative_and_extended_launches(self):
        self.assertEqual(self.symbols(self.twice("launch_forms")), ["scale", "scale", SHIFT])

    def test_a_launch_in_three_calls_gives_the_same_record(self):
        tape = self.scenario("configured", flags=FULL)
        self.assertEqual(self.symbols(tape), ["accumulate"])
        self.assert_same(tape, self.scenario("configured", "at once", flags=FULL))

    def test_driver_copies(self):
        self.kerntape("replay", self.twice("driver_copy", flags=["--level", "replay"]))

    def test_a_capture_survives_another_threads_launches(self):
        self.assertEqual(self.symbols(self.twice("capture_beside")), [SHIFT] * 10 + ["scale"])

    def test_a_capture_is_no_fault_of_a_stream_that_the_recorder_waits_for(self):
        tape = self.scenario("capture_beside", flags=["--serialize"])
        self.assertEqual([launch["status"] for launch in self.show(tape, type="launch")],
                         ["observed"] * 11)

    def test_a_stream_that_waits_for_the_host_never_hangs(self):
        tape = self.record_faithfully(self.scenarios, "callback", flags=FULL, timeout=60).tape
        self.kerntape("replay", tape, "--launch", 2)
