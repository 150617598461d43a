"""The pages that --html writes, as Chromium shows them.

With KERNTAPE_SCREENSHOTS set to a folder, each test leaves a picture of its page there.
"""

import os
import pty
import shutil
import struct
import subprocess
import unittest

import harness
from browser import Browser
from harness import KERNTAPE, PROGRAMS, SANITIZE
from old_trace import Trace

HEAT, TILED_HEAT = PROGRAMS / "heat-opencl", PROGRAMS / "heat-opencl-tiled"
SUBJECT = PROGRAMS / "replay_subject_opencl"
MARKUP = "</script></pre><!--<script>alert(1)</script><img src=x onerror=alert(2)>&amp;\"'${a}"
SLOTS = '/* script */ "data" <!-- report -->'
STRAY = "\u202e".encode() + b"\xff\x07"  # reverses the text; is no UTF-8; rings


def floats(values):
    return struct.pack(f"<{len(values)}f", *values)


class PageTest(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        if not program:
            raise unittest.SkipTest("Chromium is not installed")
        cls.page = Browser(program)
        cls.addClassCleanup(cls.page.close)

    def visit(self, command, *arguments, status=1, **viewing):
        """Opens the command's page, and gives what the command printed."""
        path = self.folder / "page.html"
        printed = self.kerntape(command, "--html", path, *arguments, status=status).stdout
        self.page.open(path, **viewing)
        if "KERNTAPE_SCREENSHOTS" in os.environ:
            self.page.screenshot(f"{os.environ['KERNTAPE_SCREENSHOTS']}/{self.id()}.png")
        self.addCleanup(lambda: self.assertEqual((self.page.trouble(), self.page.requests()),
                                                 ([], [path.as_uri()])))
        return printed

    def text(self, selector):
        return " ".join(" ".join(self.page.texts(selector)).split())

    def trace(self, name, *launches, argument="out"):
        """Each launch is a kernel's name, and its one buffer before and after."""
        trace = Trace(**{kernel: [(argument, "float*", 4)] for kernel, _, _ in launches})
        for kernel, before, after in launches:
            trace.launch(kernel, [floats(before)], [floats(after)])
        (self.folder / name).write_bytes(bytes(trace).replace(b"STRAY", STRAY))
        return name

    def heat_tapes(self):
        return [self.record(program, flags=["--level", "full"]).tape
                for program in (HEAT, TILED_HEAT)]

    def pixel(self, selector, x, y):
        return self.page.evaluate(f"""
            var shown = document.querySelector('{selector}');
            var copy = new OffscreenCanvas(1, 1).getContext('2d');
            copy.drawImage(shown, -Math.floor({x} * shown.width), -Math.floor({y} * shown.height));
            [...copy.getImageData(0, 0, 1, 1).data]""")[:3]

    def assert_red(self, pixel):
        self.assertGreater(pixel[0], 2 * max(pixel[1:]), pixel)


class Diff(PageTest):
    def test_a_difference_is_shown_from_verdict_to_source(self):
        tapes = self.heat_tapes()
        first = self.diff(*tapes)["first"]
        launch, element = first["launch"], first["element"]
        printed = self.visit("diff", *tapes)
        self.assertEqual(self.text("#verdict"), "Different")
        self.assertEqual(self.text("h1, #report"), " ".join(printed.split()))
        self.assertEqual(self.text("#steps .marked"),
                         f"{launch} diffuse different {launch} diffuse")
        self.assertIn(f"Element {element}: 5.9604645e-06 in A, 0 in B", self.text(".buffer"))
        self.assertIn(f"Launch {launch}, diffuse: differing 1,", self.text("#plot-reading"))
        self.assertIn("B with -cl-kernel-arg-info -DTILED", self.text("#source .note"))
        self.assertIn("void diffuse(", self.text(".listing .named"))

        self.page.mouse("#go-next")
        self.assertEqual(self.text("#steps .chosen").split()[0], str(launch + 2))
        self.page.mouse("#overview", x=0.999)
        self.assertEqual(self.text("#steps .chosen"),
                         "copy to the host different copy to the host")
        self.page.mouse("#go-marked")
        self.page.mouse("#zoom-in")
        self.assertEqual(self.text("#steps .chosen"), self.text("#steps .marked"))
        self.page.mouse("#plot", x=0.99, click=False)
        self.assertIn("Launch 100, diffuse", self.text("#plot-reading"))

    def test_a_tolerance_is_stated_and_moves_the_mark(self):
        arguments = *self.heat_tapes(), "--atol", "0.1"
        launch = self.diff(*arguments)["first"]["launch"]
        self.visit("diff", *arguments, scheme="dark")
        self.assertIn("--rtol 0 --atol 0.1", self.text("#tolerance"))
        self.assertEqual(self.text("#steps .marked").split()[0], str(launch))
        self.assertIn("within tolerance", self.text("#outcomes"))
        self.assertIn("within tolerance", self.text(".buffer .legend"))
        self.assertIn("first beyond the tolerance", self.text("#series"))

    def test_the_heat_map_has_each_difference_in_its_place(self):
        count, row, place = 1 << 18, 2048, 100 * 2048 + 32 * 16 + 5
        zeros, good, bad = [0] * count, [1] * count, [1] * count
        bad[place], bad[place + 1], bad[7] = 3, 1.5, float("nan")
        self.visit("diff", self.trace("a.trace", ("fill", zeros, good)),
                   self.trace("b.trace", ("fill", zeros, bad)))
        self.assertIn(f"Elements 0 to {count - 1}", self.text("#values .note"))
        self.assertIn("Element 7: 1 in A, nan in B", self.text(".reading"))
        x, y = (place % row // 16 + 0.5) / 128, (place // row + 0.5) / 128
        self.assert_red(self.pixel(".buffer canvas", x, y))
        self.page.mouse(".buffer canvas", x, y)
        self.assertEqual(self.text(".reading"), f"Elements {place - 5} to {place + 10}: 2 differ. "
                                                f"Element {place}: 1 in A, 3 in B")
        self.page.mouse(".buffer canvas", 0.3, 0.3)
        self.assertRegex(self.text(".reading"), ": equal$")
        self.page.evaluate("var i = document.querySelector('input'); i.value = 4096; i.oninput()")
        self.assert_red(self.pixel(".buffer canvas", x / 2, (place // 4096 + 0.5) / 64))

    def test_extra_launches_leave_a_hole_in_the_other_run(self):
        steps = [(f"step{i}", [i], [i + 1]) for i in range(6)]
        self.visit("diff", self.trace("a.trace", *steps),
                   self.trace("b.trace", *steps[:2], ("tune", [2], [2]), *steps[2:]),
                   status=0, width=420)
        self.assertEqual(self.text("#verdict"), "Same")
        self.page.mouse("#go-next")
        self.assertEqual(self.text("#steps .chosen"), "in one run only 3 tune")
        self.assertIn("3 step2 equal 4 step2", self.text("#steps"))
        self.assertEqual(self.page.evaluate("document.documentElement.scrollWidth"), 420)

    def test_runs_without_a_gpu_call_are_inconclusive(self):
        self.visit("diff", self.record("true").tape, self.record("true").tape, status=3)
        self.assertEqual(self.text("header"), "Inconclusive Neither run made a GPU call")
        self.assertEqual(self.page.texts("section"), [])

    def test_text_from_the_program_stays_text(self):
        kernel = f"k{MARKUP}{SLOTS}\x1b[2JSTRAY"
        long_kernel = "ns::wide<" + "T, " * 3000 + "T>"
        names = [self.trace(f"<b>{value}&amp;.trace", (long_kernel, [0], [1]),
                            (kernel, [1], [value]), argument=f"{MARKUP}{value}")
                 for value in (2, 3)]
        self.visit("diff", *names, "--full-names")
        for selector in "#report", "#whole-name", "#values h3", ".listing .unshared":
            with self.subTest(selector):
                self.assertIn(MARKUP, self.text(selector))
        self.assertIn(f"{SLOTS}\\x1b[2J\\xe2\\x80\\xae\\xff\\x07", self.text("#report"))
        self.assertIn(names[0], self.text("#runs"))
        self.assertEqual(self.page.evaluate("[document.scripts.length, document.images.length]"),
                         [2, 0])
        self.page.mouse("#steps tr:nth-child(2)")
        self.assertEqual(self.text("#whole-name"), long_kernel)
        self.assertEqual(self.page.evaluate("document.documentElement.scrollWidth"), 1140)

    def test_a_million_launches_make_a_small_page(self):
        launches = 100_000 if SANITIZE else 1_000_000
        bad = launches * 3 // 4 + 1
        self.execute(PROGRAMS / "html_long_tape", "a.tape", launches, 0)
        self.execute(PROGRAMS / "html_long_tape", "b.tape", launches, bad)
        self.visit("diff", "a.tape", "b.tape")
        self.assertLess((self.folder / "page.html").stat().st_size, 200_000)
        self.assertLess(self.page.evaluate("document.querySelectorAll('*').length"), 500)
        self.assertEqual(self.page.texts("#outcomes > span"),
                         [f"{bad - 1:,} equal", f"{launches - bad + 1:,} different"])
        self.assertEqual(self.text("#steps .marked").split()[:2],
                         [f"{bad:,}", f"layer_{(bad - 1) % 37 + 1}"])
        self.assert_red(self.pixel("#overview", 0.76, 0.6))
        self.assertNotEqual(self.pixel("#overview", 0.74, 0.6), self.pixel("#overview", 0.76, 0.6))


class Hunt(PageTest):
    def test_two_programs(self):
        printed = self.visit("hunt", "--", HEAT, ":::", TILED_HEAT)
        self.assertIn(self.text("h1, #report"), " ".join(printed.split()))
        self.assertIn("make -C hunt-1/repro run", self.text("#report"))
        self.assertIn("diffuse different", self.text("#steps .marked"))
        self.assertEqual(self.text("#values h3"), "Argument 1 (next)")

    def test_a_nan_is_shown_before_and_after(self):
        printed = self.visit("hunt", "--nan", "--json", "--", SUBJECT, "advance", "quotient=0")
        self.assertEqual(len(printed.splitlines()), 1)
        self.assertEqual(self.text("header"), "Found First NaN at launch 2 of 2")
        self.assertEqual(self.text("#steps .marked"), "2 quotient")
        self.assertEqual(self.text(".reading"), "Element 5: 3.5 before, nan after")

    def test_a_fault(self):
        self.visit("hunt", "--", SUBJECT, "advance", "overrun=1e15", "advance")
        self.assertEqual(self.text("#steps .marked"), "2 overrun")
        self.assertIn("void overrun(", self.text(".listing .named"))

    def test_nothing_found(self):
        self.visit("hunt", "--nan", "--runs", 1, "--", SUBJECT, "advance", status=0)
        self.assertEqual(self.text("#verdict"), "Nothing found")
        self.assertEqual(self.page.texts("#steps .marked, #go-marked"), [])


class Drift(PageTest):
    def test_the_jump_is_on_the_curve(self):
        tapes = [self.record(PROGRAMS / "drift_network", *words, flags=["--sketch"]).tape
                 for words in (["plain"], ["fused", "slope=1.01"])]
        self.visit("drift", *tapes)
        self.assertEqual(self.text("#verdict"), "Drifts")
        self.assertIn("Kernel activate, launch 9 In B layer, launch 3", self.text("#finding"))
        self.assertRegex(self.text("#plot-reading"), "^Launch 9, activate: error 0.001")
        self.page.mouse("#plot", x=0.1, click=False)
        self.assertRegex(self.text("#plot-reading"), "^Launch 3, activate: error .*e-")
        self.assertEqual(self.page.texts("#stops b")[-1], "The host")
        self.visit("drift", tapes[0], tapes[0], status=0)
        self.assertEqual((self.text("#verdict"), self.text("#finding")), ("No drift", ""))


class WithContext(PageTest):
    """Of a program that names its steps, ranges and tensors."""

    environment = {"PYTHONPATH": f"{harness.BUILD}/python:{harness.SOURCE}/tests/python"}

    def model(self, *words):
        return self.record("/usr/bin/python3", harness.SOURCE / "tests" / "python" / "model.py",
                           *words, flags=["--level", "full"]).tape

    def choose(self, axis, choice):
        self.page.evaluate(f"var s = document.querySelectorAll('select')[{axis}];"
                           f"s.value = '{choice}'; s.onchange()")

    def test_a_difference_and_its_nan(self):
        good, bad = self.model(0, 0, MARKUP), self.model(700, -9999, MARKUP)
        self.visit("diff", good, bad, width=420, scheme="dark")
        self.assertEqual(self.text("#finding .sentence"),
                         "Another scalar: argument 2 (place) is 0 in A and 700 in B.")
        self.assertIn(f"Buffer {MARKUP}, argument 1 (y), f32[3, 4, 8, 16]", self.text("#finding"))
        self.assertEqual(self.page.texts("#stops b"),
                         ["nudge", "root", "scale", "nudge", "root", "The host"])
        self.assertEqual(self.text("#grid-reading"),
                         f"step 2, encoder > {MARKUP}: 1 different, a finding")
        self.page.mouse("#grid-cells tr:last-child td:nth-child(3)", click=False)
        self.assertEqual(self.text("#grid-reading"), "step 1, head: 1 equal")
        self.page.mouse("#grid-depth", x=0.01)
        self.assertEqual(self.page.texts("#grid-cells th:first-child"),
                         ["Step", "(elsewhere)", "encoder", "head"])

        self.assert_red(self.pixel(".buffer canvas", 12.5 / 16, 3.5 / 8))
        self.choose(0, 2)
        self.assertEqual(self.text(".buffer .reading"), "Nothing in this slice was seen to differ")
        self.choose(0, 1)
        self.choose(1, "down")
        self.page.mouse(".buffer canvas", 12.5 / 16, 1.5 / 4)
        self.assertRegex(self.text(".buffer .reading"),
                         r"^\[1, 1, :, 12\]: 1 differs. Element \[1, 1, 3, 12\]: 74")
        self.assertEqual(self.page.evaluate(
            "[document.images.length, document.documentElement.scrollWidth]"), [0, 420])

        self.visit("show", bad, "--nan")
        self.assertEqual(self.text("#finding .sentence"),
                         "root wrote 1 NaN. The NaN reaches the host.")
        self.assertEqual(self.page.texts("#stops b"),
                         ["root", "scale", "nudge", "root", "The host"])
        self.assert_refused("show", bad, "--html", "other.html", naming="--nan")

    def test_an_audit_lists_its_findings(self):
        program = """if True:
            import device, kerntape
            for name in "first", "second":
                with kerntape.range(f"test:{name}"):
                    x = device.apply("add_clock", device.upload(range(64)))
                    device.apply("root", x).get()"""
        self.visit("audit", "--", "/usr/bin/python3", "-c", program)
        self.assertEqual(self.text("#verdict"), "Found")
        self.assertEqual(self.page.texts("#stops b"), ["add_clock", "root", "The host"])
        # The larger error comes first, and the clock decides that.
        shown = [self.text("#finding")]
        self.page.mouse("#finding-list tr:last-child")
        shown.append(self.text("#finding"))
        first, second = sorted(shown, key=lambda text: "test:second" in text)
        self.assertRegex(first, "Where test:first .*Kernel add_clock, launch 1")
        self.assertRegex(second, "Where test:second .*Kernel add_clock, launch 3")
        self.page.mouse("#grid-cells .found")
        self.assertIn("Kernel add_clock, launch 1", self.text("#finding"))

    def test_a_tensor_that_differs_everywhere_makes_a_small_page(self):
        program = ("import device, kerntape, numpy, sys;"
                   "x = device.upload(numpy.random.default_rng(1).random((2, 3, 1024, 64)));"
                   "y = device.upload(numpy.zeros(x.shape)); kerntape.mark(y, 'y');"
                   "device.apply('scale', x, float(sys.argv[1]), y=y).get()")
        self.visit("diff", *(self.record("/usr/bin/python3", "-c", program, factor,
                                         flags=["--launch", 1]).tape
                             for factor in (1, 2)))
        self.assertLess((self.folder / "page.html").stat().st_size, 1_500_000)
        self.assertIn("A cell is 1 × 1 × 32 × 1 values", self.text("#values .note"))
        self.page.mouse(".buffer canvas", 0.001, 0.999)
        self.assertIn("[:, :, 992:1024, 0]: 192 differ", self.text(".buffer .reading"))


class Files(harness.TestCase):
    def test_a_bad_path_is_refused_before_the_work(self):
        (self.folder / "train.py").write_text("precious")
        for path, cause in [("absent/page.html", "No such file"), (".", "is a folder"),
                            ("train.py", "not a page"), ("", "name is empty")]:
            with self.subTest(path):
                self.assert_refused("diff", "--html", path, "a.tape", "b.tape", naming=cause)
                self.assert_refused("hunt", "--html", path, "--", "touch", "ran", naming=cause)
        self.assertEqual((self.folder / "train.py").read_text(), "precious")
        self.assertFalse((self.folder / "ran").exists())

    def test_a_page_is_replaced_and_has_no_colours_from_a_terminal(self):
        tape, page = self.record("true").tape, self.folder / "page.html"
        page.write_text("<title>kerntape</title> an older page")
        ours, theirs = pty.openpty()
        subprocess.run([KERNTAPE, "diff", tape, tape, "--html", page], stdout=theirs,
                       env={"TERM": "xterm"})
        os.close(theirs)
        self.assertIn(b"\033[", os.read(ours, 4096))
        os.close(ours)
        self.assertIn('<pre id="report">Inconclusive: neither', page.read_text())


if __name__ == "__main__":
    harness.main()
