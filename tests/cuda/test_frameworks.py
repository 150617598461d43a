"""The bounds and lives of arrays, from mocks of the frameworks' allocators."""

import sys

import harness
from cuda_scenario import BUILT, ScenarioTest
from facts import Facts

PROGRAM = harness.SOURCE / "tests" / "cuda" / "frameworks" / "program.py"
PYTORCH, XLA, CUPY = "libc10_cuda.so", "xla_cuda_plugin.so", "cupy/cuda/memory.so"
EXACT = [(0, 1000), (4096, 60)]


class Frameworks(ScenarioTest):
    def facts(self, library, *words):
        # A sanitizer can pass an exception on only if the C++ library was there at its start.
        preload = harness.sanitizer_environment().get("LD_PRELOAD")
        result = self.record_faithfully(
            sys.executable, PROGRAM, BUILT / "kernels.fatbin", BUILT / "frameworks" / library,
            *words, env={"LD_PRELOAD": f"{preload} libstdc++.so.6"} if preload else {})
        return Facts(self, result.tape)

    def bounds(self, facts):
        return [bounds for launch in facts.of_type("launch") for bounds in launch.bounds]

    def notes(self, facts):
        return [note for note in facts.notes if "is not known" in note]

    def test_arrays_have_their_exact_sizes_and_their_lives(self):
        for program in [PYTORCH], [XLA], [CUPY], [CUPY, "hooked"], [CUPY, "unlocked"]:
            with self.subTest(program):
                facts = self.facts(*program)
                self.assertEqual((self.bounds(facts), facts.releases, self.notes(facts)),
                                 (EXACT, EXACT, []))

    def test_a_graph_keeps_the_bounds_of_its_capture(self):
        for library in PYTORCH, CUPY:
            with self.subTest(library):
                self.assertEqual(self.bounds(self.facts(library, "captured")), EXACT)

    def test_a_request_that_throws_leaves_no_size_behind(self):
        self.assertEqual(self.bounds(self.facts(PYTORCH, "failing")), [*EXACT, (8192, 4096)])

    def test_an_unknown_version_runs_as_ever_with_a_note(self):
        blocks = [(0, 4096), (4096, 4096)]
        for name, program, bounds in (("PyTorch", [f"unknown/{PYTORCH}"], blocks),
                                      ("XLA", [f"unknown/{XLA}"], []),
                                      ("CuPy", [CUPY, "unknown"], [])):
            with self.subTest(name):
                facts = self.facts(*program)
                self.assertEqual(self.bounds(facts), bounds)
                self.assertEqual([name in note for note in self.notes(facts)], [True])


if __name__ == "__main__":
    harness.main()
