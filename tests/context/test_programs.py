"""Context that needs no PyTorch, and how `show` and `export` give it."""

import json
import platform
import sys
import unittest

import harness
import on_double

ANNOTATED = harness.PROGRAMS / "context_annotated"
SCRIPT = on_double.HERE / "python_program.py"


class PythonTest(on_double.DoubleTest):
    def run_script(self, library, *flags):
        return self.record_faithfully(sys.executable, SCRIPT, on_double.BUILT / library,
                                      flags=flags).tape

    def test_the_line_is_the_innermost_outside_installed_packages(self):
        self.assertEqual(self.contexts(self.run_script("libcublas.so"), "file", "line")[:5],
                         [(str(SCRIPT), on_double.line_of(SCRIPT, "direct")),
                          (str(SCRIPT), on_double.line_of(SCRIPT, "through a package")),
                          ("cell0", 1), ("cell1", 2), ("cell2", 3)])

    @unittest.skipUnless(platform.machine() == "x86_64", "library calls are found on x86-64 only")
    def test_library_calls(self):
        self.assertEqual(self.contexts(self.run_script("libcublas.so"), "library_call",
                                       "library_details")[5:],
                         [*[("cublasSscal_v2", None), ("cublasSaxpy_v2", None)] * 2,
                          ("cublasGemmEx", "m=768 n=8192 k=64 A=bf16 B=f16 C=f32"), (None, None)])

    def test_a_roctx_mark_can_begin_a_step(self):
        tape = self.run_script("libcontext_roctx.so", "--step-range", "batch")
        self.assertEqual(self.contexts(tape, "step"), [(None,)] * 5 + [(1,)])

    def test_an_unknown_pytorch_gets_one_line(self):
        tape = self.run_script("libcontext_unknown_torch.so")
        note, = self.show(tape, type="note")
        self.assertRegex(note["text"], "does not know .* this version of PyTorch")
        self.assertEqual(self.kerntape("show", tape).stdout.count(note["text"]), 1)
        self.assertEqual(set(self.contexts(tape, "step", "operator", "module")), {(None,) * 3})


class XlaTest(on_double.DoubleTest):
    def test_annotations_become_context(self):
        tape = self.record_faithfully(ANNOTATED, "xla").tape
        self.assertEqual(
            self.contexts(tape, "outer_operator", "operator", "phase", "module", "file", "line"),
            [("jit_step", "input_fusion.2", "backward", "Model.Dense_0", "/src/model.py", 20),
             ("jit_step", "custom-call.1", None, None, "/src/train.py", 7),
             ("jit_step", "copy_fusion", None, None, None, None), (None,) * 6])
        self.assertEqual(self.tensors(tape, 1), [("i32", [2, 3, 5], [15, 5, 1], None),
                                                 ("bf16", [4, 8], [1, 4], None),
                                                 ("bool", [], [], None)])
        # A library's kernel, and one whose arguments do not fit its fusion
        self.assertEqual([launch.get("tensors") for launch in self.show(tape, type="launch")[1:]],
                         [None] * 3)
        self.assertEqual(self.show(tape, type="range"), [])
        self.assertRegex(self.kerntape("show", tape).stdout,
                         r"\nin the backward pass of Model.Dense_0:\n"
                         r" +1  input_fusion.2:  make_table .*  from model.py:20\n")

    def test_the_timeline_nests_scopes(self):
        tape = self.record(ANNOTATED, "xla").tape
        events = json.loads(self.kerntape("export", tape, "--perfetto", "-").stdout)["traceEvents"]
        scopes = sorted((event["ts"], event["ts"] + event["dur"], event["name"]) for event in events
                        if event.get("cat") in ("phase", "module", "operator"))
        self.assertEqual([(sum(other[0] < begin and end < other[1] for other in scopes), name)
                          for begin, end, name in scopes],
                         [(0, "backward"), (1, "Model.Dense_0"), (2, "input_fusion.2"),
                          (0, "custom-call.1"), (0, "copy_fusion")])


class StepsTest(on_double.DoubleTest):
    def test_a_large_run_opens_with_its_steps(self):
        tape = self.record(ANNOTATED, flags=["--step-range", "batch"]).tape
        self.assertEqual([(step["step"], step["first_launch"], step["launches"], step["copies"])
                          for step in self.show(tape, "--steps")],
                         [(1, 2, 200, 1), (2, 202, 200, 1), (3, 402, 200, 1)])
        text = self.kerntape("show", tape).stdout
        self.assertRegex(text, r"\n +before  1 .*"
                               r"\n +1  2-201 .*\n +2  202-401 .*\n +3  402-601 .*\n\n")
        self.assertEqual(text, self.kerntape("show", tape, "--steps").stdout)
        self.assertEqual(self.kerntape("show", tape, "--all").stdout.count("  scale  "), 601)
        self.assertEqual(len(self.show(tape, type="launch")), 601)

        self.assertEqual([op["launch"] for op in self.show(tape, "--step", 2, type="launch")],
                         list(range(202, 402)))
        self.assertRegex(self.kerntape("show", tape, "--step", 2).stdout, r"\nin step 2:\n +202  ")
        events = json.loads(self.kerntape("export", tape, "--perfetto", "-").stdout)["traceEvents"]
        self.assertEqual([event["name"] for event in events if event.get("cat") == "step"],
                         ["step 1", "step 2", "step 3"])
        self.assert_refused("show", tape, "--step", 4, naming="there is no step 4")
        self.assert_refused("show", tape, "--step", 0, naming="count from 1")
        self.assert_refused("show", tape, "--step", 1, "--nan", naming="only one of")

    def test_a_run_with_no_steps_says_how_to_get_them(self):
        tape = self.record(ANNOTATED).tape
        self.assertIn("--step-range", self.kerntape("show", tape, "--steps").stdout)
        self.assertEqual(self.kerntape("show", tape).stdout.count("  scale  "), 601)
        self.assertEqual([mark["name"] for mark in self.show(tape, type="range")], ["batch"] * 3)


if __name__ == "__main__":
    harness.main()
