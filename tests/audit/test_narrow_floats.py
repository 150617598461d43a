"""The NaNs of 8-bit floats, which only a sketch counts on the device."""

import harness
from audited import PlayerTest

SKETCHED = "--sketch", "--sketch-type", "f8e4m3"


class NarrowFloats(PlayerTest):
    def search(self, start, flags, status):
        """Four floats from `start` on. Read as bytes, 255.25 has a 0x7f, which is a NaN."""
        program = self.player(f'x = allocate(4); launch("ramp", x, n=4, k={start}); show(x, 4)')
        tape = self.record(*program, flags=flags).tape
        return self.show(tape, "--nan", "--type", "f8e4m3", status=status)[0]

    def test_a_sketch_counts_them(self):
        self.assertIn("8-bit", self.search(252, (), status=3)["reason"])
        self.assertIsNone(self.search(1, SKETCHED, status=0)["nan"])
        nan = self.search(252, SKETCHED, status=1)["nan"]
        self.assertEqual((nan["launch"], nan["count"], nan["element_type"]), (1, 1, "f8e4m3"))


if __name__ == "__main__":
    harness.main()
