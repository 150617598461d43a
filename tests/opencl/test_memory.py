"""Buffers of every kind, and every way to move bytes."""

import harness
import scenario
from facts import Facts

COPY = {"type": "copy", "cause": "input"}
HOST_WRITE = {"type": "host_write", "cause": "input"}


def scalar(launch):
    return {"type": "launch", "launch": launch, "cause": "launch"}


class MemoryTest(scenario.TestCase):
    def test_copies_fills_and_rectangles(self):
        faults = COPY, {"type": "set"}, None, COPY
        tape = self.assert_followed("copies", *faults)
        self.assertEqual(len(self.show(tape, type="copy")), 6)
        self.assert_replays(tape)

    def test_sub_buffers_are_parts_of_their_buffer(self):
        tape = self.assert_followed("sub_buffers", scalar(2))
        self.assertEqual([len(self.show(tape, type=kind)) for kind in ("alloc", "free")], [1, 1])
        self.assert_replays(tape)

    def test_a_sub_buffer_has_its_own_bounds(self):
        self.assertEqual([op.bounds for op in Facts(self, self.play("sub_buffers")).ops][-3:],
                         [[], [(20480, 4096)], [(20480, 4096)]])

    def test_buffers_that_the_host_may_not_touch(self):
        self.assert_replays(self.assert_followed("access_flags", scalar(2)))

    def test_a_write_through_a_host_pointer_is_an_input(self):
        self.assert_replays(self.assert_followed("host_pointer", HOST_WRITE))

    def test_an_unmap_is_a_copy_from_the_host(self):
        self.assert_replays(self.assert_followed("mappings", COPY, COPY))

    def test_shared_virtual_memory(self):
        self.assert_replays(self.assert_followed("shared_memory", COPY, HOST_WRITE, scalar(3)))

    def test_mistakes_get_the_runtimes_own_answers(self):
        tape = self.assert_followed("mistakes")
        failed = [call["function"] for call in self.show(tape, "--calls", type="call")
                  if call["result"] != "CL_SUCCESS"]
        self.assertEqual(failed.count("clEnqueueNDRangeKernel"), 5)

    def test_the_first_nan_is_found_in_a_digest_tape(self):
        self.kerntape("show", self.play("not_a_number"), "--nan")
        found = self.show(self.plant("not_a_number", 1), "--nan", status=1)
        self.assertEqual(found[0]["nan"]["launch"], 3, found)


if __name__ == "__main__":
    harness.main()
