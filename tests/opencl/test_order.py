"""Queues, events, callbacks and threads: scans keep their place, and nothing hangs."""

import harness
import scenario
from facts import Facts


def launches(*numbers):
    return [{"launch": number, "cause": "launch"} for number in numbers]


class OrderTest(scenario.TestCase):
    def assert_exact(self, tape):
        """Each launch wrote, none was confused with another, and no sweep found a missed write."""
        for launch in self.show(tape, type="launch"):
            self.assertTrue(launch["writes"], launch)
            self.assertFalse(any(write.get("overlapped") for write in launch["writes"]), launch)
        self.assertEqual([sweep for sweep in self.show(tape, type="sweep") if sweep["writes"]], [])

    def test_no_way_of_ordering_two_queues_overtakes_a_scan(self):
        tape = self.play("handovers")
        self.assert_exact(tape)
        self.assert_same(tape, self.play("handovers", "--serialize"))
        self.assert_first(tape, self.plant("handovers", 11), launch=11, cause="launch")

    def test_each_way_of_ordering_two_queues_is_on_the_tape(self):
        self.assertEqual(Facts(self, self.play("handovers")).unordered("launch"), [])
        self.assertEqual(Facts(self, self.play("callbacks")).unordered("launch"), [])

    def test_blocking_transfers_order_two_queues_and_queued_ones_do_not(self):
        facts = Facts(self, self.play("transfers_between"))
        self.assertEqual(facts.unordered("launch"), [(4, 5)])
        self.assertEqual([copy.offered for copy in facts.of_type("copy")],
                         [False, False, False, False, True, False])

    def test_two_devices_in_a_context(self):
        two = self.play("handovers", env={"POCL_DEVICES": "pthread pthread"})
        self.assert_exact(two)
        self.assert_same(two, self.play("handovers"))

    def test_out_of_order_queues_with_markers_and_barriers(self):
        tape = self.assert_followed("out_of_order", *launches(21, 22))
        self.assert_exact(self.play("out_of_order"))
        self.assert_replays(tape)

    def test_user_events(self):
        tape = self.play("user_events")
        self.assert_exact(tape)
        self.assert_first(tape, self.plant("user_events", 1), launch=3, cause="launch")
        self.assert_first(tape, self.plant("user_events", 2), launch=24, cause="launch")
        for flags in ("--level", "full"), ("--serialize",), ("--sweep-launches", "1-"):
            self.assert_same(tape, self.play("user_events", *flags))

    def test_many_user_events_set_in_reverse(self):
        self.assert_same(self.play("many_user_events"),
                         self.play("many_user_events", "--level", "full"))

    def test_a_user_event_that_is_never_set(self):
        for level in "digest", "full":
            shown = self.show(self.play("never_set", "--level", level), type="launch")
            self.assertEqual([launch["status"] for launch in shown], ["observed", "unfinished"])

    def test_callbacks_that_launch_and_release(self):
        self.assert_exact(self.assert_followed("callbacks"))

    def test_threads(self):
        tape = self.play("threads")
        # One thread's clFinish may start a sweep that runs beside another's next launch.
        shown = self.show(tape, type="launch")
        self.assertEqual(len(shown), 400)
        self.assertEqual([launch for launch in shown
                          if not launch["writes"] and not launch.get("overlapped")], [])
        self.assertEqual([write for sweep in self.show(tape, type="sweep")
                          for write in sweep["writes"] if not write.get("overlapped")], [])
        self.assert_same(tape, self.play("threads"))

    def test_contexts_end_when_the_program_lets_go(self):
        self.assert_followed("contexts", *launches(1, 2, 3))


if __name__ == "__main__":
    harness.main()
