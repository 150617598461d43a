"""Streams and contexts that work side by side, or wait for each other."""

import harness
from cuda_scenario import FULL, ScenarioTest

IMPATIENT = ("--patience", 1)


class Streams(ScenarioTest):
    def overlapped(self, tape):
        return [launch["launch"] for launch in self.launches(tape) if "overlapped" in launch]

    def test_two_streams_write_one_allocation_at_once(self):
        tape = self.follow("halves held")
        self.assertEqual(self.overlapped(tape), [2, 3])
        self.assert_first(tape, self.variant("halves held planted"), launch=3, cause="launch")

    def test_an_event_orders_two_streams(self):
        self.assertEqual(self.overlapped(self.follow("halves held ordered")), [])

    def test_serialize_gives_exact_blame(self):
        tape = self.run_scenario("halves", "--serialize")
        self.assertEqual(self.overlapped(tape), [])
        self.assertEqual([[write["changed"] for write in launch["writes"]]
                          for launch in self.launches(tape)[1:3]], [[[0, 32768]], [[32768, 65536]]])
        other = self.variant("halves held")
        self.assert_same(tape, other)
        self.assertIn("--serialize", self.kerntape("diff", tape, other).stdout)

    def test_kernels_that_wait_for_each_other(self):
        self.assertEqual(self.overlapped(self.follow("rendezvous")), [1, 2])
        self.run_scenario("rendezvous allocating")
        self.run_scenario("rendezvous", *FULL, *IMPATIENT)
        self.run_scenario("rendezvous", "--serialize", *IMPATIENT)

    def test_a_kernel_that_waits_for_the_host(self):
        self.run_scenario("handshake")
        self.run_scenario("handshake", *FULL, *IMPATIENT)
        self.run_scenario("handshake", "--serialize", *IMPATIENT)

    def test_patience_is_for_each_kernel_and_not_for_the_queue(self):
        tape = self.variant("backlog", "--launch", 30, *IMPATIENT)
        self.assertEqual(self.gaps(tape), [])
        self.kerntape("replay", tape, "--launch", 30)

    def test_contexts_come_and_go_and_trade_data(self):
        tape = self.follow("contexts")
        self.assertEqual([launch["device"] for launch in self.launches(tape)], [2, 1, 3, 1])
        self.assertEqual(self.written(tape), [[2], [1], [3], [1]])
        self.assert_first(tape, self.variant("contexts planted"), launch=3, cause="launch")

    def test_a_reset_with_work_in_flight(self):
        tape = self.follow("reset")
        self.assertEqual(self.written(tape), [[1], [2]])
        self.assert_first(tape, self.variant("reset planted"), launch=2, cause="launch")


if __name__ == "__main__":
    harness.main()
