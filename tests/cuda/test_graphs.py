"""Graphs: each execution of a kernel node is a launch like any other."""

import harness
from cuda_scenario import BUILT, FULL, ScenarioTest


class Graphs(ScenarioTest):
    def test_a_capture_with_branches(self):
        tape = self.follow("captured")
        self.assertEqual(self.written(tape), [[1], [2], [3]] * 3)
        self.assertEqual([(op["type"], op["node"]) for op in self.show(tape) if "node" in op],
                         list(zip(["set", "launch", "launch", "launch", "copy"], range(1, 6))) * 3)
        self.assert_first(tape, self.variant("captured planted"), launch=3, cause="launch", graph=1)

    def test_a_driver_from_before_the_calls_for_any_node(self):
        newer = {name: self.run_scenario(name) for name in ("captured", "either_way graph")}
        self.environment["LD_LIBRARY_PATH"] = BUILT / "525"
        for scenario, tape in newer.items():
            self.assert_same(tape, self.follow(scenario))

    def test_a_node_equals_the_same_plain_launch(self):
        self.assert_same(self.run_scenario("either_way"), self.run_scenario("either_way graph"))

    def test_a_node_is_selected_extracted_and_replayed(self):
        tape = self.run_scenario("captured", "--launch", 6)
        self.assertEqual([op["launch"] for op in self.launches(tape) if "snapshot" in op], [6])
        self.assert_extracts(tape, 6)
        self.assert_same(tape, self.variant("captured"))
        self.assert_replays("captured")

    def test_nodes_of_each_kind_and_child_graphs(self):
        tape = self.follow("built")
        self.assertEqual(self.kernels(tape), ["report_shape", "scale", "scale"] * 2)
        self.assert_first(tape, self.variant("built planted"), launch=3, cause="launch")
        self.assert_first(tape, self.variant("built input"), type="copy", cause="input", node=2)

    def test_nodes_of_each_kind_run_one_by_one(self):
        tape = self.run_scenario("built", *FULL)
        self.assert_same(tape, self.variant("built"))
        self.assert_extracts(tape, 4)
        self.assert_replays("built")

    def test_each_kind_of_update(self):
        tape = self.follow("updated")
        self.assertEqual(self.written(tape), [[1], [1], *[[2], [1]] * 3, [1], [2], *[[1]] * 5])
        for word, launch in ("kernel", 3), ("child", 8), ("whole", 12):
            self.assert_first(tape, self.variant(f"updated {word}"), launch=launch, cause="launch")
        self.assert_first(tape, self.variant("updated set"), type="set",
                          operation=self.show(tape, type="set")[2]["operation"])
        self.assert_same(tape, self.run_scenario("updated", "--serialize"))

    def test_a_long_chain(self):
        tape = self.follow("chain")
        self.assertEqual(self.written(tape), [[1]] * 298)
        self.assert_first(tape, self.variant("chain planted"), launch=100 + 99 + 90, cause="launch")
        self.assert_same(tape, self.variant("chain", "--serialize"))

    def test_the_node_that_faults_in_a_long_chain_is_blamed(self):
        for _ in range(4):
            tape = self.run_scenario("chain crash", status=1, counted=False)
            statuses = [launch["status"] for launch in self.launches(tape)]
            self.assertEqual(statuses[:61], ["observed"] * 60 + ["faulted"])
            self.assertEqual(statuses.count("faulted"), 1)

    def test_a_racy_node(self):
        self.assert_first(self.run_scenario("racy graph"), self.variant("racy graph"), launch=2,
                          cause="result", graph=1)

    def whole(self, scenario, *flags):
        tape = self.run_scenario(scenario, *flags, counted=False)
        self.assertEqual((self.gaps(tape), self.unexplained(tape)), ([], []))
        self.assert_same(tape, self.variant(scenario))
        return tape

    def test_a_graph_that_allocates_is_one_launch(self):
        tape = self.whole("allocating", *FULL)
        self.assertEqual(self.kernels(tape), ["graph of scale"] * 2 + ["scale"])
        self.assertEqual(self.written(tape), [[1]] * 3)
        planted = self.variant("allocating planted")
        self.assert_first(tape, planted, launch=1, graph=1, node=None, certain=False)
        self.assertIn("runs as a whole", self.kerntape("diff", tape, planted, status=1).stdout)
        self.assert_refused("extract", tape, "--launch", 1, "-o", "repro", naming="not on the tape")
        self.kerntape("replay", tape, "--launch", 3)
        audit = self.kerntape("audit", "--", *self.command("allocating"), status=3)
        self.assertIn("runs as a whole", audit.stdout)

    def test_what_such_a_graph_sends_to_the_host_is_compared(self):
        self.assert_first(self.whole("allocating pinned"),
                          self.variant("allocating pinned other_result"), launch=1)

    def test_such_a_graph_is_a_gap_if_its_results_would_go_unseen(self):
        for word, reason in ("pageable", "a copy to pageable"), ("kept", "but not both"):
            tape = self.run_scenario(f"allocating {word}", counted=False)
            self.assertIn(reason, self.gaps(tape)[0])
            self.assertEqual(self.diff(tape, self.variant(f"allocating {word}"))["verdict"],
                             "inconclusive")

    def test_one_thread_captures_while_another_launches(self):
        tape = self.follow("capture_beside")
        self.assertEqual(self.kernels(tape), ["scale", *["stamp"] * 600, *["scale"] * 22])
        self.assert_first(tape, self.variant("capture_beside planted"), launch=623, cause="launch")
        self.run_scenario("capture_beside", *FULL)


if __name__ == "__main__":
    harness.main()
