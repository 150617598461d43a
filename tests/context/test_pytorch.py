"""Context from a real PyTorch: that of KERNTAPE_TORCH_PYTHON, or the one beside torchrun."""

import os
import shutil
from pathlib import Path

import harness
import on_double

PROGRAMS = on_double.HERE / "torch_programs.py"


def line(comment):
    return on_double.line_of(PROGRAMS, comment)


class PyTorchTest(on_double.DoubleTest):
    def setUp(self):
        super().setUp()
        launcher = shutil.which("torchrun")
        self.python = os.environ.get("KERNTAPE_TORCH_PYTHON") or (
            launcher and Path(launcher).with_name("python3"))
        if not self.python:
            self.skipTest("needs PyTorch")
        if harness.SANITIZE:  # which looks for __cxa_throw as it starts
            library = Path(self.python).parents[1] / "lib" / "libstdc++.so.6"
            self.environment["LD_PRELOAD"] = f"{harness.sanitizer_runtime()} {library}"

    def run_program(self, name, *flags, **options):
        return self.record(self.python, PROGRAMS, name, flags=flags, **options).tape

    def test_a_programs_own_steps_and_marks(self):
        package = {"PYTHONPATH": harness.BUILD / "python"}
        tape = self.run_program("annotated", env=package)
        self.assertEqual([step["forward"] for step in self.show(tape, "--steps")], [2, 2])
        reader = ("import kerntape, sys; mark = kerntape.open(sys.argv[1]).marks[2];"
                  "print(mark.step, mark.tensor, mark.element_type, mark.shape, mark.strides)")
        self.assertEqual(self.execute(self.python, "-c", reader, tape, env=package).stdout,
                         "2 grid bf16 [6, 4] [1, 6]\n")

    def test_a_training_loop(self):
        tape = self.record_faithfully(self.python, PROGRAMS, "training").tape
        up, down = line("up"), line("down")
        forward = [("blocks.0.up", up), ("blocks.0", down), ("blocks.1.up", up), ("blocks.1", down)]
        backward = [site for site in reversed(forward) for _ in ("input", "weight")][:-1]
        step = [(None, None, line("batch")), *(("forward", *site) for site in forward),
                *(("backward", *site) for site in backward),
                ("optimizer", None, line("rotate")), (None, None, line("logging"))]
        self.assertEqual(self.contexts(tape, "phase", "module", "line")[2:], step * 2)
        self.assertEqual(self.contexts(tape, "step"),
                         [(None,)] * 3 + [(1,)] * (len(step) - 1) + [(2,)] * len(step))
        self.assertEqual(set(self.contexts(tape, "operator", "file")[1:]),
                         {("aten::mm", str(PROGRAMS))})
        self.assertEqual(self.contexts(tape, "outer_operator")[3:8:4],
                         [("aten::linear",), ("MmBackward0",)])
        # The output, which does not exist as the operator starts; the weight, transposed; the input
        self.assertEqual(self.tensors(tape, 4), [("f64", [4, 10], [10, 1], None),
                                                 ("f64", [6, 10], [1, 6], "blocks.0.up.weight"),
                                                 ("f64", [4, 6], [6, 1], None)])
        self.assertRegex(self.kerntape("show", tape, "--launch", 5).stdout,
                         r"blocks\.0\.down, in allocation .* f64\[10, 6\]\n")

    def test_a_skipped_update_ends_a_step_and_accumulating_does_not(self):
        steps = self.contexts(self.run_program("scaled"), "step")[1:]
        self.assertEqual(steps, [(step,) for step in range(1, 5) for _ in range(22)])

    def test_steps_with_no_optimizer_or_inside_one(self):
        for program in "by_hand", "with_closure":
            steps = self.contexts(self.run_program(program), "step")[1:]
            self.assertEqual(steps, [(step,) for step in range(1, 4) for _ in range(11)], program)

    def test_a_backward_pass_on_another_thread_with_checkpoints(self):
        found = self.contexts(self.run_program("elsewhere"), "phase", "module", "line")[5:]
        self.assertEqual(set(found), {("backward", f"blocks.{block}{part}", line(comment))
                                      for block in (0, 1)
                                      for part, comment in ((".up", "up"), ("", "down"))})

    def test_kernels_that_python_launches(self):
        tape = self.run_program("direct", "--level", "full")
        found = self.contexts(tape, "phase", "module", "operator")
        self.assertEqual(found[1:], [("forward", "doubler", "Doubling"),
                                     ("backward", "doubler", "DoublingBackward"), (None,) * 3])
        self.assertEqual(self.contexts(tape, "line")[2], (line("doubling"),))
        self.assertEqual(self.tensors(tape, 2), [("f32", [2, 3, 4], [12, 4, 1], None),
                                                 ("f32", [2, 3, 4], [12, 4, 1], "doubler.weight")])
        self.assertEqual([tensor[1:3] for tensor in self.tensors(tape, 4)],
                         [([2, 3, 4], [1, 2, 6]),
                          ([1, 1, 2, 2, 3, 1, 2], [24, 24, 12, 6, 2, 2, 1])])

        self.assertIn("[0, 1, 2]  0 -> 2\n", self.kerntape("show", tape, "--launch", 2).stdout)
        planted = self.run_program("direct", "--level", "full", env={"PLANT": 5})
        self.assertIn('"element":14,"index":[1,0,2]',
                      self.kerntape("diff", tape, planted, "--json", status=1).stdout)

    def test_a_weight_that_is_uploaded_before_its_model_runs_has_its_name(self):
        tapes = [self.run_program("direct", env={"PLANT": value}) for value in (1, 5)]
        self.assertIn("doubler.weight, in allocation",
                      self.kerntape("diff", *tapes, status=1).stdout)

    def test_a_model_in_the_place_of_a_freed_one_has_its_own_names(self):
        tape = self.run_program("replaced")
        self.assertEqual(self.contexts(tape, "module")[1:], [("a",), ("b",), ("c",)])
        self.assertEqual(self.tensors(tape, 4)[1][3], "c.weight")

    def test_a_compiled_model(self):
        found = self.contexts(self.run_program("compiled"), "step", "phase", "module", "operator")
        self.assertEqual(found[1:], [(step, phase, "Model", "aten::mm") for step in (1, 2)
                                     for phase in ["forward"] * 4 + ["backward"] * 7])

    def test_the_program_sees_no_change(self):
        tape = self.record_faithfully(self.python, PROGRAMS, "awkward").tape
        self.assertEqual(self.contexts(tape, "operator", "line")[-1],
                         ("aten::mm", line("after it all")))

    def test_it_can_be_turned_off(self):
        tape = self.run_program("training", "--no-context")
        self.assertEqual([op for op in self.show(tape) if "context" in op], [])


if __name__ == "__main__":
    harness.main()
