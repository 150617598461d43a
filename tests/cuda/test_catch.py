"""--catch nan, where the device saves the launch."""

import harness
from cuda_scenario import ScenarioTest

CATCH = ("--catch", "nan", "--catch-room", "64M")


class Catch(ScenarioTest):
    def stored(self, tape):
        return [op["launch"] for op in self.launches(tape) if op.get("snapshot")]

    def test_programs_run_as_ever(self):
        for scenario in "captured", "built", "halves":
            with self.subTest(scenario):
                tape = self.run_scenario(scenario, *CATCH)
                self.assert_same(tape, self.variant(scenario))
                self.assertEqual(self.stored(tape), [])

    def test_a_launch_is_stored_as_if_it_had_been_selected(self):
        for words, room in [("gated", "64M"), ("gated in_place", "64M"), ("graph", "64M"),
                            ("", "0"), ("in_place", "0")]:
            with self.subTest(words, room=room):
                tape = self.run_scenario(f"first_nan {words}", *CATCH[:3], room)
                self.assertEqual(self.stored(tape), [7])
                self.assertEqual(self.buffers(tape, 7), self.buffers(
                    self.variant(f"first_nan {words.replace('gated', '')}", "--launch", 7), 7))
                self.kerntape("replay", tape, "--launch", 7)

    def buffers(self, tape, launch):
        folder = tape.with_suffix(".dump")
        self.kerntape("dump", tape, "--launch", launch, "-o", folder)
        files = {path.name: path.read_bytes() for path in folder.rglob("*.npy")}
        self.assertTrue(files)
        return files

    def test_a_launch_with_many_buffers(self):
        tape = self.run_scenario("nan_in_table gated", *CATCH)
        self.assertEqual(self.stored(tape), [3])
        self.assert_extracts(tape, 3)

    def test_a_second_stream_updates_in_place_too(self):
        tape = self.run_scenario("nan_beside_a_stream", *CATCH)
        self.assertEqual(self.stored(tape), [10])
        self.kerntape("replay", tape, "--launch", 10)

    def test_the_first_of_many_is_stored(self):
        tape = self.run_scenario("many_nans gated", *CATCH)
        self.assertEqual(self.stored(tape)[0], 3)
        self.kerntape("replay", tape, "--launch", 3)
        self.assertTrue(42 in self.stored(tape) or "launch 42: the device had not saved it"
                        in self.kerntape("show", tape, "--summary").stdout)


if __name__ == "__main__":
    harness.main()
