"""--catch nan."""

import sys
from pathlib import Path

import harness
from loop import LOOP, STEPS, LoopTest

sys.path.append(str(harness.SOURCE / "tests" / "cuda"))
from cuda_scenario import BUILT, ScenarioTest  # noqa: E402

CATCH = ("--catch", "nan")


class OnPocl(LoopTest):
    def stored(self, tape):
        return [op["launch"] for op in self.show(tape, type="launch") if op.get("snapshot")]

    def test_one_run_gives_a_reproducer(self):
        for words in "nan=3", "nan=3 in_place=1":
            tape = self.record_faithfully(LOOP, 5, *words.split(), flags=(*STEPS, *CATCH)).tape
            self.assertEqual(self.stored(tape), [5])
            self.assertIn("kerntape extract", self.kerntape("show", tape, "--nan", status=1).stdout)
            self.assert_same(tape, self.loop(f"5 {words}", "--launch", 5), "--rtol", 0)
            self.kerntape("replay", tape, "--launch", 5)
        self.kerntape("extract", tape, "--launch", 5, "-o", "repro")
        self.execute("make", "-s", "-C", "repro", "run", "CFLAGS=-O0")

    def test_a_sound_run_stores_nothing(self):
        tape = self.loop("5", *CATCH)
        self.assertEqual(self.stored(tape), [])
        self.assert_same(tape, self.loop("5"))
        self.assert_refused("record", "--catch", "inf", "--", LOOP, naming="only nan")
        self.assert_refused("record", "--catch-room", "1G", "--", LOOP, naming="goes with --catch")

    def test_an_input_that_was_updated_in_place_and_did_not_fit(self):
        tape = self.loop("1 nan=1 in_place=1 megabytes=129", *CATCH)
        self.assertEqual(self.stored(tape), [])
        self.assertIn("could not store launch 1: it wrote memory that it may also have read",
                      self.kerntape("show", tape, "--summary").stdout)


class OnTheCudaDouble(ScenarioTest):
    def run_pool(self, *words):
        preload = harness.sanitizer_environment().get("LD_PRELOAD")
        return self.record(sys.executable, Path(__file__).with_name("pool_program.py"),
                           BUILT / "kernels.fatbin", BUILT / "frameworks" / "libc10_cuda.so",
                           *words, flags=CATCH,
                           env={"LD_PRELOAD": f"{preload} libstdc++.so.6"} if preload else {}).tape

    def stored(self, tape):
        return [op["launch"] for op in self.launches(tape) if op.get("snapshot")]

    def test_a_frameworks_output_that_shares_a_chunk_with_its_input(self):
        tape = self.run_pool(7)
        self.assertEqual(self.stored(tape), [6])
        self.assertEqual(self.show(tape, "--nan", status=1)[0]["nan"]["launch"], 6)
        self.assert_extracts(tape, 6)

    def test_a_frameworks_graph_runs_whole(self):
        tape = self.run_pool(7, "graph")
        self.assertEqual(self.stored(tape), [6])
        self.kerntape("replay", tape, "--launch", 6)

    def test_a_graph_copies_nothing_aside(self):
        tape = self.run_pool(7, "graph", "in_place")
        self.assertEqual(self.stored(tape), [])
        self.assertIn("launch 6: it updated an input in place, in a graph",
                      self.kerntape("show", tape, "--summary").stdout)


if __name__ == "__main__":
    harness.main()
