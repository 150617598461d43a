"""Each way of ordering two streams is on the tape, so that a sound program never looks racy."""

import harness
from cuda_scenario import ScenarioTest
from facts import Facts

ON_HOST = ("stream stream_query event event_query elapsed context download legacy_download free "
           "host_function callback").split()
ON_DEVICE = "stream_event value context_event context_wait".split()


class Waits(ScenarioTest):
    def facts(self, scenario):
        return Facts(self, self.run_scenario(scenario))

    def test_two_streams_with_no_wait_are_unordered(self):
        self.assertEqual(self.facts("handover").unordered("launch"), [(2, 3)])

    def test_each_wait_orders_them(self):
        for way in ON_HOST + ON_DEVICE:
            with self.subTest(way):
                self.assertEqual(self.facts(f"handover {way}").unordered("launch"), [])

    def test_a_stream_that_the_host_saw_pass_its_gate_gives_snapshots_again(self):
        for way in ON_HOST:
            with self.subTest(way):
                tape = self.variant(f"handover gated {way}", "--launch", 3)
                self.assertEqual(self.gaps(tape), [])
                self.assertIn("snapshot", self.launches(tape)[2])

    def test_only_a_queued_upload_of_pinned_memory_is_read_later(self):
        self.assertEqual([copy.offered for copy in self.facts("uploads").of_type("copy")],
                         [False, False, True, False])


if __name__ == "__main__":
    harness.main()
