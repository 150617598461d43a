"""Reading tapes from Python, and what a recorded program says of itself."""

import json
import shutil
import struct
import sys
import tempfile
import unittest
from pathlib import Path

import harness
import with_package
from old_trace import Trace
from with_package import MODEL, PYTHON

with_package.restart()

import kerntape  # noqa: E402
import numpy  # noqa: E402
import pandas  # noqa: E402

SHAPE = 3, 4, 8, 16
MARKUP = "<img src=x onerror=alert(1)>\x1b[2J"


class OfModel(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.good, cls.bad = (kerntape.record([PYTHON, MODEL, *words], folder / name, level="full")
                             for name, words in [("a.tape", []),
                                                 ("b.tape", ["700", "-9999", MARKUP])])

    def test_items_are_those_of_show(self):
        path = self.good.path
        self.assertEqual(list(map(dict, self.good.launches)), self.show(path, type="launch"))
        self.assertEqual(list(map(dict, self.good.steps)), self.show(path, "--steps"))
        self.assertEqual([(step.step, step.first_launch) for step in self.good.steps[1:]],
                         [(1, 1), (2, 4), (3, 7)])
        self.assertEqual((self.good.summary.launches, self.good.summary.level), (9, "full"))

    def test_launches_go_by_their_numbers(self):
        launches = self.good.launches
        self.assertEqual([launches[key].launch for key in (5, 5, 2, 9, -1, -9, numpy.int64(3))],
                         [5, 5, 2, 9, 9, 1, 3])
        self.assertEqual([[each.launch for each in part] for part in
                          (launches[4:6], launches[-2:], launches[2::3], launches[4:8][6:],
                           reversed(launches[:3]), launches[20:])],
                         [[4, 5], [8, 9], [2, 5, 8], [6, 7], [2, 1], []])
        self.assertEqual((len(launches), len(launches[4:6])), (9, 2))
        for key in 0, 10, -10, 2 ** 70:
            self.assertRaisesRegex(IndexError, f"no launch {key} ", launches.__getitem__, key)
        self.assertEqual((launches[5].range, launches[5].context.step, launches[5].context.module),
                         ("encoder > attention", 2, None))
        self.assertRaises(AttributeError, getattr, launches[5], "kernal")

    def test_buffers_are_arrays_of_their_type_and_shape(self):
        x = numpy.arange(1, 1537, dtype="f4")
        arguments = self.good.launches[2].arguments
        numpy.testing.assert_array_equal(arguments["x"].before, 2 * x, strict=True)
        numpy.testing.assert_array_equal(arguments[1].before, numpy.zeros(SHAPE, "f4"), strict=True)
        numpy.testing.assert_array_equal(arguments[1].after, 2 * x.reshape(SHAPE), strict=True)
        self.assertEqual([(each.tensor, each.written) for each in self.good.launches[2].buffers],
                         [(None, False), ("hidden", True)])
        self.assertEqual(self.bad.launches[5].arguments["amount"].value, -9999)
        self.assertRaisesRegex(kerntape.Error, "no buffer", getattr, arguments["place"], "after")
        bits = kerntape.open(self.good, types={"y": "u32"}).launches[2].arguments[1].after
        numpy.testing.assert_array_equal(bits, (2 * x).view("u4").reshape(SHAPE), strict=True)

    def test_a_mark_has_the_value_of_its_moment(self):
        logits = [mark for mark in self.good.marks if mark.tensor == "logits"]
        self.assertEqual([(mark.step, mark.writer.launch) for mark in logits],
                         [(1, 3), (2, 6), (3, 9)])
        numpy.testing.assert_allclose(logits[0].value,
                                      numpy.sqrt(2 * numpy.arange(1, 1537)).reshape(SHAPE), 1e-6)

    def test_results_are_objects(self):
        result = kerntape.diff(self.good, self.bad, rtol=1e-3)
        first = result.first
        self.assertEqual((result.verdict, result.exit_status, first.launch, first.in_b.kernel,
                          first.index, first.with_),
                         ("different", 1, 5, "nudge", [1, 1, 3, 12], None))
        self.assertTrue(str(result).startswith("First difference in step 2 at launch 5"))
        self.assertIsNone(kerntape.diff(self.good, self.good).first)
        self.assertEqual(kerntape.find_nan(self.bad).nan.path[-1].type, "copy")
        feeders = kerntape.why(self.good, 3, depth=1)
        self.assertEqual(([each.launch for each in feeders], feeders.complete), ([2], True))
        self.assertRaisesRegex(kerntape.Error, "^--rtol: 'much'", kerntape.diff, self.good,
                               self.bad, rtol="much")

    def test_pandas_takes_the_rows(self):
        frame = pandas.DataFrame(self.good.launches.rows())
        self.assertEqual(frame.groupby("step").kernel.agg(list)[2], ["scale", "nudge", "root"])
        origins = pandas.DataFrame(kerntape.diff(self.good, self.bad).rows())
        self.assertEqual(origins[["step", "launch"]].values.tolist(), [[2, 5]])

    def test_names_stay_text_in_a_notebook(self):
        for shown in self.bad, self.bad.launches[2], self.bad.marks, self.bad.marks[1]:
            self.assertNotRegex(shown._repr_html_(), "<img|\x1b")
        self.assertIn("&lt;img src=x", self.bad.launches[2]._repr_html_())
        self.assertRegex(kerntape.diff(self.good, self.bad)._repr_html_(),
                         '^<iframe sandbox="allow-scripts" [^<>]*First difference[^<>]*></iframe>$')

    def test_dump_writes_the_same_arrays(self):
        self.kerntape("dump", self.good.path, "-o", "out", "--launch", 5, "--arrays")
        index = json.loads((self.folder / "out" / "index.json").read_text())
        self.assertEqual(len(list((self.folder / "out").iterdir())), 6)
        for listed, buffer in zip(index["launch"]["buffers"], self.good.launches[5].buffers):
            numpy.testing.assert_array_equal(numpy.load(self.folder / "out" / listed["after"]),
                                             buffer.after, strict=True)
        self.assert_refused("dump", self.good.path, "-o", "o", "--arrays", naming="--launch N")

    def test_damage_is_named(self):
        self.assertRaisesRegex(kerntape.Error, "absent.*No such file", kerntape.open, "absent")
        self.assertRaisesRegex(kerntape.Error, "no rank 3", kerntape.open, self.good, rank=3)
        copy = shutil.copytree(self.good, self.folder / "copy")
        [log] = copy.glob("*/events.log")
        contents = log.read_bytes()
        log.write_bytes(contents.replace(b"attention", b"attentiXn"))
        with self.assertRaisesRegex(kerntape.Error, "events.log.*(checksum|damaged)"):
            list(kerntape.open(copy).launches)


class Recording(harness.TestCase):
    def test_unrecorded_it_only_says_how_to_start(self):
        # ASan alone, with no C++ library loaded beside it, cannot let PyOpenCL throw.
        result = self.execute(PYTHON, MODEL, env={"LD_PRELOAD": ""})
        advice = f"kerntape record --only-profiled -- {PYTHON} {MODEL}"
        self.assertEqual(result.stderr.count(advice), 1)
        recorded = self.record(PYTHON, MODEL, flags=["--only-profiled"])
        self.assertEqual(recorded.stdout, result.stdout)
        tape = kerntape.open(recorded.tape)
        self.assertEqual([(each.launch, each.range) for each in tape.launches],
                         [(3, "head"), (6, "head"), (9, "head")])
        self.assertRaisesRegex(IndexError, "no launch 4", tape.launches.__getitem__, 4)
        self.assertRaisesRegex(kerntape.NotStored, "record again with --launch 6", getattr,
                               tape.launches[6].arguments[1], "after")

    def test_a_view_is_read_through_its_strides_while_it_lives(self):
        result = self.record(PYTHON, "-c", """if True:
            import device, kerntape, numpy
            x = device.upload(numpy.arange(1024).reshape(16, 64))
            view = x[:10, :40:2].T
            kerntape.mark(view, "corner")
            kerntape.mark(numpy.ones(3), "host")
            device.apply("scale", x, 1.0)
            del view
            device.apply("scale", x, 1.0).get()""", flags=["--level", "full"])
        self.assertIn("kerntape cannot mark 'host'", result.stderr)
        first, second = (each.arguments[0] for each in kerntape.open(result.tape).launches)
        expected = numpy.arange(1024, dtype="f4").reshape(16, 64)[:10, :40:2].T
        numpy.testing.assert_array_equal(first.before, expected, strict=True)
        self.assertEqual((second.buffer.tensor, second.before.shape), (None, (1024,)))
        self.kerntape("dump", result.tape, "-o", "out", "--launch", 1, "--arrays")
        [file] = self.folder.glob("out/*arg0*before.npy")
        numpy.testing.assert_array_equal(numpy.load(file), expected, strict=True)

    def test_drift_and_audit_are_objects(self):
        network = harness.PROGRAMS / "drift_network"
        result = kerntape.drift(*(self.record(network, *words, flags=["--sketch"]).tape
                                  for words in (["plain"], ["fused", "slope=1.01"])))
        self.assertEqual((result.first.launch, result.first.in_b.launch), (9, 3))
        self.assertEqual(pandas.DataFrame(result.rows()).launch.tolist(), [3, 6, 9, 12])
        program = "import device; device.apply('add_clock', device.upload([1, 2])).get()"
        result = kerntape.audit([PYTHON, "-c", program], output=self.folder / "audit", repeat=3)
        self.assertEqual([(each.check, each.kernel) for each in result.findings],
                         [("nondeterministic", "add_clock")])
        self.assertIn("nondeterministic: launch 1", str(result))

    def test_a_tape_of_several_processes_asks_which(self):
        program = harness.PROGRAMS / "heat-opencl"
        tape = kerntape.open(self.record("sh", "-c", f"{program}; {program}").tape)
        self.assertRaisesRegex(kerntape.Error, "2 processes", len, tape.launches)
        self.assertEqual([each.launches[100].process for each in tape.processes], [1, 2])
        self.assertEqual(list(kerntape.open(self.record("true").tape).launches), [])

    def test_the_command_keeps_signals_and_the_environment_as_they_were(self):
        script = "env | grep -c LC_CTYPE; grep SigIgn /proc/self/status"
        bare = "env", "-u", "LANG", "-u", "LC_ALL", "-u", "LC_CTYPE"
        recorded = self.execute(*bare, PYTHON, "-m", "kerntape", "record", "--", "sh", "-c", script)
        self.assertEqual(recorded.stdout, self.execute(*bare, "sh", "-c", script).stdout)


class SmallFloats(harness.TestCase):
    def test_each_bit_pattern_reads_as_dump_has_it(self):
        patterns = struct.pack("<65536H", *range(65536))
        trace = Trace(copy=[("out", "float*", 4)])
        trace.launch("copy", [bytes(len(patterns))], [patterns])
        (self.folder / "a.trace").write_bytes(bytes(trace))
        for name in "bf16", "f8e4m3", "f8e5m2", "f16x2":
            self.kerntape("dump", "a.trace", "-o", name, "--launch", 1, "--arrays", "--type", name)
            tape = kerntape.open(self.folder / "a.trace", types=name)
            numpy.testing.assert_array_equal(
                tape.launches[1].arguments[0].after.astype("f4"),
                numpy.load(self.folder / name / "launch_1_arg0_out_after.npy"))
        launcher = shutil.which("torchrun")
        python = Path(launcher).with_name("python3") if launcher else sys.executable
        if self.execute(python, "-c", "import ml_dtypes", status=None).returncode:
            self.skipTest("needs ml_dtypes")
        self.execute(python, "-c", """if True:
            import kerntape, numpy
            for name, dtype in ("bf16", "bfloat16"), ("f8e4m3", "float8_e4m3fn"):
                values = kerntape.open("a.trace", types=name).launches[1].arguments[0].after
                assert values.dtype.name == dtype
                numpy.testing.assert_array_equal(
                    values.astype("f4"), numpy.load(f"{name}/launch_1_arg0_out_after.npy"))""")


if __name__ == "__main__":
    unittest.main()
