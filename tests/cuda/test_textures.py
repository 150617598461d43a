"""Arrays, textures and surfaces."""

import json

import harness
from cuda_scenario import FULL, ScenarioTest


class Textures(ScenarioTest):
    def test_textures_and_surfaces_of_arrays(self):
        tape = self.follow("textures")
        self.assertEqual(self.written(tape), [[2], [3], [2]])
        self.assert_first(tape, self.variant("textures input"), type="copy", cause="input")
        self.assert_first(tape, self.variant("textures filter"), launch=2, detail="attribute")
        self.assert_first(tape, self.variant("textures planted"), launch=3, detail="scalar")
        found = self.show(self.variant("textures nan"), "--nan", status=1)
        self.assertEqual(found[0]["nan"]["launch"], 1, found)

    def test_other_handles_and_a_graph_change_nothing(self):
        tape = self.run_scenario("textures")
        self.assert_same(tape, self.run_scenario("textures later_handles"))
        self.assert_same(tape, self.follow("textures graph"))

    def test_replays_and_extracts(self):
        self.assert_replays("textures")
        self.assert_extracts(self.run_scenario("textures", *FULL), 2)

    def test_an_audit_leaves_the_surfaces_as_they_were(self):
        tape = self.run_scenario("textures", "--audit", "all")
        report = json.loads(self.kerntape("audit", tape, "--json").stdout)
        self.assertEqual((report["findings"], report["unchecked"]), ([], []))
        self.assertGreater(report["checked"], 0)

    def test_lines_rows_and_boxes_in_a_struct(self):
        name = "textures_of_each_kind"
        tape = self.follow(name, *FULL)
        for word, first in (("rows", {"launch": 1}), ("box", {"type": "copy"}),
                            ("step", {"launch": 2, "detail": "scalar"})):
            other = self.variant(f"{name} {word}", *FULL)
            self.assert_first(tape, other, **first)
            self.assertEqual(len(self.diff(tape, other)["origins"]), 1)
        self.kerntape("replay", tape)
        self.assert_extracts(tape, 2)

    def test_handles_in_memory(self):
        for name in "stored_textures", "stored_textures pinned":
            tape = self.follow(name, *FULL)
            report = self.diff(tape, self.variant(f"{name} planted", *FULL))
            self.assertEqual([origin["launch"] for origin in report["origins"]], [1])
            self.kerntape("replay", tape)
        self.assert_extracts(tape, 2)

    def test_copies(self):
        tape = self.follow("array_copies")
        for word, index in ("line", 4), ("rows", 6):
            self.assert_first(tape, self.variant(f"array_copies {word}"), cause="input",
                              operation=self.show(tape, type="copy")[index]["operation"])
        self.assert_replays("array_copies")

    def test_a_resource_view_is_a_gap(self):
        tape = self.run_scenario("texture_with_a_view")
        self.assertEqual(self.gaps(tape),
                         ["a texture of this kind is not followed (cuTexObjectCreate)"])


class WhereHandlesCannotBeHad(ScenarioTest):
    def replay(self, tape, *flags, status):
        self.kerntape("replay", tape, *flags, status=status,
                      env={"KERNTAPE_DOUBLE_FIRST_TEXTURE": 100})

    def test_arguments_are_changed(self):
        self.replay(self.run_scenario("textures_of_each_kind", *FULL), status=0)

    def test_a_handle_in_memory_makes_the_replay_inconclusive(self):
        self.replay(self.run_scenario("stored_textures", *FULL), status=3)

    def test_other_handles_in_memory_are_no_difference(self):
        for name in "stored_textures", "stored_textures pinned":
            with self.subTest(name):
                self.environment.pop("KERNTAPE_DOUBLE_FIRST_TEXTURE", None)
                tape = self.run_scenario(name)
                self.environment["KERNTAPE_DOUBLE_FIRST_TEXTURE"] = 100
                report = self.diff(tape, self.variant(name))
                self.assertEqual((report["verdict"], report["origins"]), ("inconclusive", []))
                self.assertIn("other handles", report["reason"])
                origins = self.diff(tape, self.variant(f"{name} planted"))["origins"]
                self.assertEqual([each.get("launch") for each in origins if each["certain"]], [1])


if __name__ == "__main__":
    harness.main()
