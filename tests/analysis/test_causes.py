"""Each cause of a difference is named at its operation, and nothing else counts as one."""

import harness
import script
from script import Number, Run, f32, integer, noise, normal, pack, real


def pipeline(run, changed=None, **second):
    """An upload, three launches and a download. `changed` goes wrong, and all that follows it."""
    x, y = run.alloc(), run.alloc()
    run.upload(x, noise(f"x {changed == 'input'}"))
    run.launch("prepare", {"x": x, "y": y}, {y: noise(f"prepared {changed == 'input'}")})
    second = {"symbol": "scale", "arguments": {"y": y, "x": x, "by": real(2), "n": integer(1024)},
              "writes": {x: noise(f"scaled {changed}")}, **second}
    if changed == "scalar":
        second["arguments"]["by"] = real(2.5)
    run.launch(**second)
    run.launch("finish", {"x": x, "y": y}, {y: noise(f"finished {changed}")})
    run.download(y)


class Causes(script.TestCase):
    def against(self, changed, options={}, **second):
        run = Run(**options)
        pipeline(run, changed, **second)
        return self.tape(pipeline, **options), self.save(run)

    def test_equal_runs_at_other_addresses(self):
        tapes = self.against(None)
        self.assert_has(self.diff(*tapes), verdict="same", equal_launches=3, first=None)
        self.assertEqual(self.said("diff", *tapes, status=0), "Same: 3 equal launches\n")

    def test_result(self):
        tapes = self.against("result")
        self.assert_first(*tapes, type="launch", launch=2, kernel="scale", cause="result",
                          certain=True)
        self.assertEqual(self.said("diff", *tapes), """\
First difference at launch 2 of 3, after 1 equal launch

  scale  <<<4, 256>>>  stream 0
  Same code and inputs, different result: the kernel is not deterministic.
  argument 1 (x) -> allocation 1: 4 KiB written
  The difference reaches the host.

To see the values:  kerntape record --launch 2 -- ./program
""")

    def test_input(self):
        self.assert_first(*self.against("input"), type="copy", cause="input")

    def test_scalar(self):
        tapes = self.against("scalar")
        first = self.assert_first(*tapes, launch=2, cause="launch", detail="scalar", argument=2)
        self.assert_has(first["parameter"], name="by", a=2.0, b=2.5)
        self.assertIn("argument 2 (by) is 2 in A and 2.5 in B", self.said("diff", *tapes))

    def test_scalar_of_unknown_type(self):
        first = self.assert_first(*self.against("scalar", {"declared": False}), launch=2,
                                  cause="launch", argument=2)
        self.assert_has(first["parameter"], a=2.0, b=2.5, declared=False)

    def test_scalar_typed_by_the_mangled_name(self):
        def program(run, changed):
            x = run.alloc()
            seed = Number("", pack("Q", [0x3ff0_0000_0000_0000 + (changed << 40)]))
            run.launch("_Z4drawPfm", {"x": x, "seed": seed}, {x: noise(changed)})
        first = self.assert_first(*self.both(program, declared=False), cause="launch", argument=1,
                                  kernel="draw(float*, unsigned long)", symbol="_Z4drawPfm")
        self.assert_has(first["parameter"], a=0x3ff0 << 48, declared=True)

    def test_shape(self):
        for shape in {"grid": (8, 1, 1)}, {"block": 128, "grid": (8, 1, 1)}, {"shared": 64}:
            with self.subTest(shape):
                self.assert_first(*self.against("shape", **shape), launch=2, cause="launch",
                                  detail="shape")

    def test_code_counts_only_with_another_result(self):
        self.assert_first(*self.against("code", code=b"\0other"), launch=2, cause="code")
        self.assert_same(*self.against(None, code=b"\0other"))

    def test_sequence(self):
        tapes = self.against("kernel", symbol="scale_fast")
        first = self.assert_first(*tapes, launch=2, kernel="scale", cause="sequence")
        self.assertEqual(first["in_b"]["kernel"], "scale_fast")
        self.assertRegex(self.said("diff", *tapes), "A: scale  .*\n  B: scale_fast  ")

    def test_one_run_goes_on(self):
        def program(run, longer):
            x = run.alloc()
            for step in range(3 + longer):
                run.launch("step", {"x": x}, {x: noise(step)})
        short, long = self.both(program)
        self.assert_first(long, short, launch=4, cause="sequence", only_in="a")
        self.assert_first(short, long, launch=4, cause="sequence", only_in="b")

    def test_set_to_another_byte(self):
        def program(run, changed):
            run.set(run.alloc(), 1 + changed)
        self.assert_first(*self.both(program), type="set", cause="input")

    def test_first_contents(self):
        def program(run, changed):
            x, y = run.alloc(contents=noise(changed)), run.alloc()
            run.launch("copy", {"x": x, "y": y}, {y: noise(changed)})
        self.assert_first(*self.both(program), type="alloc", cause="input")

    def test_write_by_the_host_is_an_input(self):
        def program(run, kind, changed):
            x, y = run.alloc(kind=kind), run.alloc()
            for step in range(3):
                run.write_unseen(x, noise(f"{step} {changed and step == 1}"))
                run.launch("copy", {"x": x, "y": y}, {y: noise(f"{step} {changed and step == 1}")})
        for kind in "pinned", "managed":
            with self.subTest(kind):
                a, again, b = (self.tape(program, kind, changed) for changed in
                               (False, False, True))
                self.assert_same(a, again)
                self.assert_first(a, b, type="host_write", cause="input",
                                  window={"first_launch": 2, "last_launch": 2})

    def test_pointer_to_another_offset(self):
        def program(run, changed):
            x, y = run.alloc(8192), run.alloc()
            run.upload(x, noise(0, 8192))
            run.launch("take", {"x": x.part(256 * changed, 4096), "y": y}, {y: noise(changed)})
        self.assert_first(*self.both(program), launch=1, cause="launch", detail="other_buffer",
                          argument=0)

    def test_other_buffer(self):
        def program(run, changed):
            inputs, y = [run.alloc(), run.alloc()], run.alloc()
            for number, x in enumerate(inputs):
                run.upload(x, noise(number))
            run.launch("take", {"x": inputs[changed], "y": y}, {y: noise(changed)})
        self.assert_first(*self.both(program), launch=1, cause="launch", detail="other_buffer",
                          certain=True)

    def test_fault_in_one_run(self):
        tapes = self.against(None, status="faulted", fault="illegal address")
        self.assert_first(*tapes, launch=2, cause="result", fault="illegal address")


class Parameters(script.TestCase):
    """Structs of unknown layout, as in PyTorch's and cuDNN's kernels."""

    @staticmethod
    def program(run, wrong, scale=2.0):
        x, y, stale = run.alloc(), run.alloc(), [run.alloc(), run.alloc(8192)][run.pid % 2]
        for step in range(3):
            junk = noise(f"{run.pid} {step}", 20) + pack("Q", [0x7ffd_1234_0000 + 48 * run.pid])
            by = scale if step == 2 else 2.0
            run.launch("kernel", {"p": [x, y, real(by), junk, stale]},
                       {y: noise(f"{step} {wrong and step == 2}")})

    def tapes_with(self, *arguments):
        return (self.tape(self.program, False, declared=False),
                self.tape(self.program, *arguments, declared=False))

    def test_padding_is_no_difference(self):
        self.assert_same(*self.tapes_with(False))

    def test_padding_is_no_cause(self):
        self.assert_first(*self.tapes_with(True), launch=3, cause="result")

    def test_number_among_padding(self):
        first = self.assert_first(*self.tapes_with(True, 0.125), launch=3, cause="launch")
        self.assert_has(first["parameter"], position=16, a=2.0, b=0.125)

    def test_padding_is_no_cause_in_a_kernel_s_first_launch(self):
        def program(run, seed):
            x = run.alloc()
            canary, stack = noise(seed, 8), pack("Q", [0x7ffd_0000_0000 + (seed * 77777 << 4)])
            run.launch("kernel", {"p": [x, canary, stack, bytes(64)]}, {x: noise(seed)})
        first = self.tape(program, 0, declared=False)
        for seed in range(1, 40):
            self.assert_first(first, self.tape(program, seed, declared=False), cause="result")

    def test_float_after_an_empty_functor(self):
        def program(run, by):
            x = run.alloc()
            run.launch("_Z6kernelI3MulIfEEviT_4Data",
                       {"n": integer(1024), "f": [bytes(4), real(by)], "data": [x, x]},
                       {x: f32(by * value for value in normal(0))})
        first = self.assert_first(*self.both(program, 2.0, 2.5, declared=False), cause="launch")
        self.assert_has(first["parameter"], argument=1, a=2.0, b=2.5)

    def test_the_byte_of_a_lambda_that_captures_nothing(self):
        def program(run, junk):
            x = run.alloc()
            run.launch("_Z6kernelIZ6invertvEUlbE_EvT_Pb",
                       {"f": script.Number("", bytes([junk])), "x": x}, {x: noise(1)})
        self.assert_same(*self.both(program, 72, 236))


class StoredAddresses(script.TestCase):
    @staticmethod
    def program(run, offset):
        table, x = run.alloc(), run.alloc()
        run.upload(table, x.address + x.part(64, 64).address)
        run.launch("link", {"table": table.of("long"), "x": x},
                   {table.part(16, 8): x.part(offset, 8).address})

    def test_equal_places_are_no_difference(self):
        for level in "digest", "full":
            self.assert_same(*self.both(self.program, 8, 8, level=level))

    def test_other_places_are(self):
        self.assert_first(*self.both(self.program, 8, 16), launch=1, cause="result")
        self.assert_first(*self.both(self.program, 8, 16, level="full"), launch=1, element=2,
                          differing=1)


if __name__ == "__main__":
    harness.main()
