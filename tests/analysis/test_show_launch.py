"""One launch in full: its buffers, who wrote them last, and what it changed."""

import harness
import script
from script import Run, bf16, f32


class ShowLaunchTest(script.TestCase):
    def text_of(self, run, launch):
        return self.said("show", self.save(run), "--launch", launch, status=0)

    def test_each_buffer_names_its_last_writer(self):
        run = Run()
        x, y = run.alloc(), run.alloc()
        run.launch("early", {"x": x}, {x: f32([1])})
        run.launch("late", {"x": x}, {x: f32([2])})
        run.launch("idle", {"x": x})
        run.launch("reader", {"x": x, "y": y}, {y: f32([3])})
        self.assertRegex(self.text_of(run, 4), r"(?s)allocation 1, .*last written by launch 2: late"
                                               r".*allocation 2, .*not written since it was")

    def test_zeros_over_the_fill_are_not_called_unwritten(self):
        run = Run()
        x, y = run.alloc(), run.alloc()
        run.launch("clear", {"x": x}, {x: bytes(4096)})
        run.launch("reader", {"x": x, "y": y}, {y: f32([3])})
        self.assertRegex(self.text_of(run, 2), r"allocation 1, .*\n +unchanged since it was "
                                               r"allocated; launch 1 may have written the same")

    def test_nothing_is_called_unwritten_after_a_gap(self):
        for level in "digest", "calls":
            run = Run(level=level)
            x = run.alloc()
            run.gap("outside the window", "paused")
            run.sweep("resume")
            run.launch("reader", {"x": x})
            text = self.text_of(run, 1)
            self.assertNotIn("since it was allocated", text)
            self.assertEqual("the tape has a gap" in text, level == "digest")

    def test_a_write_beside_a_sub_buffer_is_not_its_last(self):
        run = Run()
        whole, y = run.alloc(), run.alloc()
        part = whole.part(0, 1024)
        run.launch("own", {"part": part}, {part: f32([1])})
        run.launch("beside", {"whole": whole}, {whole.part(2048, 4): f32([2])})
        run.launch("reader", {"part": part, "y": y}, {y: f32([3])})
        self.assertIn("last written by launch 1: own", self.text_of(run, 3))

    def test_a_write_that_puts_a_sub_buffers_bytes_back_is_its_last(self):
        run = Run()
        whole, y = run.alloc(), run.alloc()
        part = whole.part(0, 1024)
        for name, given, value in ("own", part, 1), ("add", whole, 2), ("reset", whole, 1):
            run.launch(name, {"x": given}, {part: f32([value])})
        run.launch("reader", {"part": part, "y": y}, {y: f32([3])})
        self.assertIn("last written by launch 3: reset", self.text_of(run, 4))

    def test_a_mask_is_not_taken_for_the_floats_that_the_kernel_names(self):
        run = Run(level="full", declared=False)
        mask, y = run.alloc(contents=bytes([1, 1, 0, 1, 1, 1, 1, 0] * 512)), run.alloc()
        run.launch("masked_fill_bf16", {"all": [mask, y]}, {y: bf16([1, 2])})
        self.assertRegex(self.text_of(run, 1), r"allocation 1, 4 KiB of bool")

    def test_an_address_that_a_struct_repeats_is_listed_once(self):
        run = Run(declared=False)
        x, y = run.alloc(), run.alloc()
        run.launch("gemm", {"all": [x, y, x, y, x]}, {y: f32([1])})
        text = self.text_of(run, 1)
        self.assertEqual((text.count("allocation 1,"), text.count("allocation 2,")), (1, 1))
        self.assertRegex(text, r"allocation 2, .*, written\n")

    def test_an_input_in_the_chunk_of_the_output_is_not_called_written(self):
        run = Run(level="full")
        pool = run.alloc()
        x, y = pool.part(0, 512), pool.part(512, 512)
        run.launch("log", {"x": x, "y": y}, {y: f32([1, 2])})
        self.assertRegex(self.text_of(run, 1),
                         r"(?s)argument 0 .*, unchanged\n.*argument 1 .*, written\n.*2 values")


if __name__ == "__main__":
    harness.main()
