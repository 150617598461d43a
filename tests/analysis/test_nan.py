"""Memory has no types, so the first NaN rests on evidence, which is shown and can be overridden."""

import math

import harness
import script
from script import CHUNK, Run, bf16, f32, normal, pack

VALUES = normal(1, CHUNK)
# A valid f32 just over 1, whose lower half is a NaN as f16 and as bf16.
LOOK_ALIKE = pack("I", [0x3f807fc1])
CLEAN = f32(VALUES[:1024])
ONE_NAN = f32([math.nan]) + CLEAN[4:]
NVIDIA_NAN = pack("I", [0x7fffffff])
FILL = "_ZN2at6native6kernelINS0_11FillFunctorIfEEEEvv"


def with_value(value, at=7):
    return [*VALUES[:at], value, *VALUES[at + 1:]]


def write(run, data, symbol="produce", type="float", **options):
    """A clean launch, then one that writes the data."""
    clean, out = run.alloc(), run.alloc(4 * CHUNK).of(type)
    run.launch("prepare", {"clean": clean}, {clean: f32([1] * 1024)})
    run.launch(symbol, {"clean": clean, "out": out}, {out: data}, **options)
    return out


def tensors(run, count, size=4096):
    pool = run.alloc(count * size)
    return [run.hand_out(pool.part(i * size, size)) for i in range(count)]


class TestCase(script.TestCase):
    def search(self, tape, *flags, status):
        report, = self.show(tape, "--nan", *flags, status=status)
        self.assertEqual(report["verdict"], {0: "none", 1: "found", 3: "inconclusive"}[status])
        return report

    def assert_origins(self, run, *expected, status=1):
        """Each is a kernel's name, or an operation's type, and a fate."""
        report = self.search(self.save(run), status=status)
        self.assertEqual([(origin.get("kernel", origin["type"]), origin["fate"])
                          for origin in report["origins"]], list(expected), report)
        return report


class TypeTest(TestCase):
    def test_valid_f32_is_no_half_precision_nan(self):
        for declared in True, False:
            for data in LOOK_ALIKE, f32(VALUES):
                with self.subTest(declared=declared, size=len(data)):
                    self.search(self.tape(write, data, declared=declared), status=0)

    def test_a_type_from_the_user_overrides_the_declared_one(self):
        tape = self.tape(write, LOOK_ALIKE)
        for type in "f16", "out=half", "1=f16":
            with self.subTest(type):
                self.assert_has(self.search(tape, "--type", type, status=1)["nan"], launch=2,
                                argument=1, count=1, element_type="f16", type_source="--type")
        self.search(tape, "--type", "clean=f16", status=0)
        self.search(self.tape(write, f32(with_value(math.nan))), "--type", "i32", status=0)
        self.assert_refused("show", tape, "--nan", "--type", "f17", naming="f17")

    def test_the_type_and_its_source_are_shown(self):
        data = with_value(math.nan)
        for declared, arguments, expected in (
                (True, [f32(data)], "f32 (from runtime): certain"),
                (False, [f32(data), "_Z7producePfS_"], "f32 (from mangled name): certain"),
                (False, [bf16(data), "gemm_bf16"], "bf16 (from kernel name): likely")):
            with self.subTest(expected):
                said = self.said("show", self.tape(write, *arguments, declared=declared), "--nan")
                self.assertIn("First NaN at launch 2 of 2", said)
                self.assertIn(f"1 NaN, read as {expected}\n", said)

    def test_f32_scratch_of_a_16_bit_kernel_holds_no_nan(self):
        for symbol in "splitk_bf16", "splitk_f16":
            with self.subTest(symbol):
                run = Run(declared=False)
                scratch = run.alloc(CHUNK)
                for seed in range(300):
                    run.launch(symbol, {"scratch": scratch}, {scratch: f32(normal(seed, 2048))})
                self.search(self.save(run), status=0)

    def test_f32_scratch_of_a_16_bit_kernel_holds_no_infinity(self):
        halves_of_infinity = pack("I", [0x3f807c00] * 3)
        tape = self.tape(write, f32(VALUES[3:]) + halves_of_infinity, "attention_f16",
                         declared=False)
        self.assertIsNone(self.search(tape, status=0)["infinity"])

    def test_one_nan_in_a_small_bf16_buffer_is_found_in_either_half_of_a_word(self):
        for at in 6, 7:
            tape = self.tape(write, bf16(with_value(math.nan, at)[:64]), "gemm_bf16",
                             declared=False)
            self.assert_has(self.search(tape, status=1)["nan"], launch=2, count=1)

    def test_negative_integers_are_no_nans(self):
        indexes = pack("i", range(-500, 500))
        self.search(self.tape(write, indexes, "sort", "int"), status=0)
        untyped = self.tape(write, indexes, declared=False)
        self.assertEqual(self.search(untyped, status=0)["passed_over"], 1)
        self.assertRegex(self.said("show", untyped, "--nan", status=0),
                         rf"If those are floats:  kerntape show {untyped} --nan --type \w+\n\Z")

    def test_a_reader_with_a_type_proves_an_untyped_nan(self):
        run = Run(declared=False)
        out = write(run, bf16(with_value(math.nan, at=6)))
        sums = run.alloc()
        run.launch("_Z3sumPK13__nv_bfloat16Pf", {"in": out, "sums": sums}, {sums: f32([math.nan])})
        self.assert_has(self.search(self.save(run), status=1)["nan"], launch=2, reached_launch=3,
                        element_type="bf16", confidence="likely")

    def test_an_infinity_is_reported_apart(self):
        report = self.search(self.tape(write, f32(with_value(-math.inf))), status=0)
        self.assertIsNone(report["nan"])
        self.assert_has(report["infinity"], launch=2, count=1)

    def test_stored_values_name_the_element_even_in_fp8(self):
        tape = self.tape(write, f32(with_value(math.nan)), level="full")
        self.assert_has(self.search(tape, status=1)["nan"], element=7)
        for level, status in ("digest", 3), ("full", 1):
            tape = self.tape(write, b"\x38\x38\x7f\x38", "produce", "__nv_fp8_e4m3", level=level)
            report = self.search(tape, status=status)
        self.assert_has(report["nan"], element=2, element_type="f8e4m3")

    def test_none_found_proves_nothing_across_a_gap(self):
        run = Run()
        run.gap("an image was written")
        write(run, f32(VALUES))
        self.assertIn("an image was written", self.search(self.save(run), status=3)["reason"])

    def test_a_tape_of_calls_asks_for_another_recording(self):
        tape = self.tape(write, f32(VALUES), level="calls")
        for words in ("show", tape, "--nan"), ("diff", tape, tape):
            self.assertRegex(self.said(*words, status=3), r":  kerntape record -- ./program\n\Z")

    def test_only_observed_launches_are_counted(self):
        run = Run()
        out = write(run, CLEAN)
        for _ in range(5):
            run.launch("unseen", {"out": out}, status="unobserved")
        self.assertIn("No NaN found in 2 launches",
                      self.said("show", self.save(run), "--nan", status=3))

    def test_untyped_bytes_that_may_be_nans_are_inconclusive(self):
        tape = self.tape(write, NVIDIA_NAN + f32([1] * 99), declared=False)
        self.assert_has(self.search(tape, status=3)["first_passed_over"], launch=2)
        self.assertIn("--type f32", self.said("show", tape, "--nan", status=3))
        self.search(tape, "--type", "f32", status=1)
        self.search(tape, "--type", "i32", status=0)

    def test_ordinary_untyped_data_is_no_nan(self):
        for name, data in (("f64", pack("d", VALUES[:8192])), ("bits", script.noise(1, 4 * CHUNK)),
                           ("bf16", bf16(VALUES)), ("f16", pack("e", VALUES)),
                           ("indexes", pack("i", range(0, 5 * CHUNK, 5)))):
            with self.subTest(name):
                run = Run(declared=False)
                run.download(write(run, data))
                self.search(self.save(run), status=0)

    def test_small_untyped_arrays_of_f64_are_never_a_finding(self):
        run = Run(declared=False)
        out = run.alloc(8192)
        for seed in range(60):
            run.launch("produce", {"out": out}, {out: pack("d", normal(seed, 1024))})
            run.download(out)
        self.assertEqual(self.search(self.save(run), status=3)["origins"], [])

    def test_many_untyped_nans_among_fractions_are_found(self):
        for nan in NVIDIA_NAN, f32([math.nan]):
            for count in 1, 200, 5000:
                with self.subTest(nan=nan, count=count):
                    tape = self.tape(write, nan * count + f32(VALUES[count:]), declared=False)
                    self.assert_has(self.search(tape, status=1)["nan"], launch=2, count=count)

    def test_an_upload_has_the_type_that_its_reader_gives_it(self):
        for type, data, expected in (("int", pack("i", [5, -1, 7, 9]), []),
                                     ("float", ONE_NAN, [("copy", "reached_host")])):
            with self.subTest(type):
                run = Run()
                given, out = run.alloc().of(type), run.alloc()
                run.upload(given, data)
                run.launch("read", {"given": given, "out": out}, {out: CLEAN})
                run.download(given)
                self.assert_origins(run, *expected, status=len(expected))

    def test_integers_that_a_nan_replaces_are_not_its_origin(self):
        for data in NVIDIA_NAN * 4, f32([5]) + NVIDIA_NAN + f32([7, 9]):
            with self.subTest(data):
                run = Run()
                x = run.alloc(16)
                run.upload(x, pack("i", [5, -1, 7, 9]))
                run.launch("divide", {"x": x}, {x: data})
                run.download(x)
                self.assert_origins(run, ("divide", "reached_host"))

    def test_a_neighbour_in_the_same_chunk_is_not_blamed(self):
        run = Run()
        given, indexes = tensors(run, 2)
        run.upload(given, CLEAN)
        run.launch("sort", {"given": given, "indexes": (indexes := indexes.of("int"))},
                   {indexes: pack("i", [-100] * 1024)}, reads=[indexes])
        run.download(indexes)
        self.assert_origins(run, status=0)

    def test_integers_beside_floats_in_a_pool_are_no_nans(self):
        run = Run()
        pool = run.alloc()
        values, indexes = pool.piece(0, 1024), pool.piece(1024, 1024).of("int")
        run.launch("index", {"out": indexes}, {indexes: pack("i", [-1] * 256)})
        run.launch("produce", {"out": values}, {values: CLEAN[:1024]})
        run.download(values)
        self.assert_origins(run, status=0)


class FateTest(TestCase):
    def test_the_first_that_matters_leads(self):
        run = Run()
        dropped, kept, made, carried = tensors(run, 4)
        for name, out in ("drop", dropped), ("keep", kept), ("make", made):
            run.launch(name, {"out": out}, {out: ONE_NAN})
        run.take_back(dropped)
        run.launch("carry", {"in": made, "out": carried}, {carried: ONE_NAN})
        run.download(carried)
        run.take_back(kept)
        report = self.assert_origins(run, ("drop", "discarded"), ("keep", "live"),
                                     ("make", "reached_host"))
        self.assert_has(report["nan"], kernel="keep", fate_certain=True)
        self.assertEqual([step.get("launch") for step in report["origins"][2]["path"]], [4, None])

    def test_nans_are_carried_into_slices_of_a_block_that_held_them_before(self):
        run = Run()
        made, = tensors(run, 1)
        block, = tensors(run, 1, 8192)
        run.launch("make", {"out": made}, {made: ONE_NAN})
        for _ in range(2):
            run.launch("gather", {"in": made, "first": block, "second": block.at(4096)},
                       {block: ONE_NAN * 2})
            run.download(block)
            run.take_back(block)
            run.hand_out(block)
        self.assert_origins(run, ("make", "reached_host"))

    def test_a_nan_that_is_written_over_is_discarded(self):
        run = Run()
        x, = tensors(run, 1)
        run.launch("make", {"x": x}, {x: ONE_NAN})
        run.launch("mend", {"x": x}, {x: CLEAN})
        run.download(x)
        self.assert_has(self.assert_origins(run, ("make", "discarded"))["nan"], launch=1)

    def test_a_nan_may_go_anywhere_in_a_gap(self):
        for spreads, fate in (True, "reached_host"), (False, "discarded"):
            run = Run()
            made, moved, out = (run.alloc() for _ in range(3))
            run.launch("make", {"out": made}, {made: ONE_NAN})
            run.gap()
            run.write_unseen(made, CLEAN)
            run.write_unseen(moved, ONE_NAN if spreads else CLEAN)
            run.sweep("resume")
            run.launch("carry", {"in": moved, "out": out}, {out: ONE_NAN if spreads else CLEAN})
            run.download(out)
            self.assert_has(self.assert_origins(run, ("make", fate))["nan"], fate_certain=False)

    def test_a_gap_may_make_a_nan_of_its_own(self):
        run = Run()
        old, new = run.alloc(), run.alloc()
        run.launch("make", {"out": old}, {old: ONE_NAN})
        run.gap()
        run.write_unseen(old, CLEAN)
        run.write_unseen(new, ONE_NAN)
        run.sweep("resume")
        run.download(new)
        nan = self.assert_origins(run, ("make", "reached_host"))["nan"]
        self.assertEqual((nan["fate_certain"], nan["or_made_by"]["type"]), (False, "sweep"))

    def test_old_nans_in_an_output_may_be_unread(self):
        def program(run, tests):
            x, out = run.alloc(), run.alloc()
            for test, name, count in zip(tests, ("first", "second"), (1, 9)):
                with run.range(test):
                    run.launch(name, {"x": x, "out": out}, {out: f32([math.nan] * count)})
            run.download(out)
            return run
        tape = self.save(program(Run(), ["solve", "solve"]))
        nan = self.search(tape, status=1)["nan"]
        self.assertEqual((nan["launch"], nan["fate_certain"], nan["or_made_by"]["launch"]),
                         (1, False, 2))
        self.assertIn("Or that is another NaN, made by launch 2: second.",
                      self.said("show", tape, "--nan"))
        self.assert_origins(program(Run(), ["test:a", "test:b"]), ("first", "discarded"),
                            ("second", "reached_host"))

    def test_a_set_of_part_of_a_chunk_ends_a_nan(self):
        run = Run()
        x = run.alloc()
        run.launch("make", {"x": x}, {x: ONE_NAN})
        run.set(x.part(0, 400, bounded=False), 0)
        run.launch("make_again", {"x": x}, {x: ONE_NAN})
        run.download(x)
        self.assert_origins(run, ("make", "discarded"), ("make_again", "reached_host"))

    def test_a_copy_of_rows_may_pass_a_nan_by(self):
        run = Run()
        x = run.alloc()
        run.launch("make", {"x": x}, {x: f32(with_value(math.nan, 20)[:1024])})
        run.op("copy", source=[x.allocation, 0, 256], size=32, rows=8)
        self.assert_has(self.assert_origins(run, ("make", "reached_host"))["nan"],
                        fate_certain=False)

    def test_origins_that_meet_share_a_fate(self):
        run = Run()
        a, b, total = tensors(run, 3)
        run.launch("first", {"a": a}, {a: ONE_NAN})
        run.launch("second", {"b": b}, {b: ONE_NAN})
        run.launch("add", {"a": a, "b": b, "total": total}, {total: ONE_NAN})
        run.download(total)
        self.assert_origins(run, ("first", "reached_host"), ("second", "reached_host"))

    def test_a_long_path_keeps_its_ends(self):
        for values in True, False:
            with self.subTest(values=values):
                run = Run(values=values)
                x = run.alloc()
                for count in range(1, 31):
                    run.launch("spread", {"x": x}, {x: f32([math.nan] * count)})
                run.download(x)
                nan = self.assert_origins(run, ("spread", "reached_host"))["nan"]
                self.assertEqual([step.get("launch") for step in nan["path"]],
                                 [2, 3, 4, 5, 28, 29, 30, None])
                self.assert_has(nan, launch=1, path_length=30)

    def test_without_exact_counts_a_fate_is_not_certain(self):
        run = Run(values=False)
        x = run.alloc()
        run.launch("make", {"x": x}, {x: ONE_NAN})
        run.launch("mend", {"x": x}, {x: CLEAN})
        run.download(x)
        self.assertIn("may reach the host", self.said("show", self.save(run), "--nan"))

    def test_a_path_through_memory_that_was_written_over_is_not_certain(self):
        for values, expected in ((False, [("make", "reached_host", False)]),
                                 (True, [("make", "discarded", True),
                                         ("make_again", "reached_host", True)])):
            run = Run(values=values)
            x = run.alloc()
            for name, data in ("make", ONE_NAN), ("mend", CLEAN), ("make_again", ONE_NAN):
                run.launch(name, {"x": x}, {x: data})
            run.download(x)
            self.assertEqual([(each["kernel"], each["fate"], each["fate_certain"])
                              for each in self.search(self.save(run), status=1)["origins"]],
                             expected)

    def test_a_kernel_that_moves_floats_as_integers_hands_their_nans_on(self):
        run = Run(declared=False)
        made, joined, out = tensors(run, 3)
        run.launch("_Z4makePf", {"out": made}, {made: ONE_NAN})
        run.launch("concatenate_u32", {"in": made, "out": joined}, {joined: ONE_NAN})
        run.take_back(made)
        run.launch("_Z3usePfS_", {"in": joined, "out": out}, {out: ONE_NAN})
        run.download(out)
        self.assert_origins(run, ("make(float*)", "reached_host"))

    def test_repeats_are_one_origin(self):
        run = Run()
        x, = tensors(run, 1)
        for step in range(1500):
            run.launch("make", {"x": run.hand_out(x)}, {x: f32([math.nan, step])})
            run.take_back(x)
        run.launch("last", {})
        self.assert_has(self.assert_origins(run, ("make", "discarded"))["nan"], launch=1,
                        repeats=1499)

    def test_the_infinity_that_led_to_it_is_named(self):
        run = Run()
        big, scaled, out = tensors(run, 3)
        run.launch("overflow", {"big": big}, {big: f32([math.inf])})
        run.launch("scale", {"in": big, "out": scaled}, {scaled: f32([-math.inf])})
        run.launch("subtract", {"out": out, "in": scaled}, {out: ONE_NAN})
        tape = self.save(run)
        operand = self.search(tape, status=1)["nan"]["operand"]
        self.assert_has(operand, holds="infinity", argument=1)
        self.assert_has(operand["from"], kernel="overflow")
        self.assertIn("from launch 1: overflow", self.said("show", tape, "--nan"))


class LossScalerTest(TestCase):
    FORWARD, BACKWARD, CHECK = 1, 2, 3

    def setUp(self):
        super().setUp()
        self.script = Run()
        for id, phase, operator in (
                (self.FORWARD, 1, b"aten::sqrt"), (self.BACKWARD, 2, b"aten::mm"),
                (self.CHECK, 0, b"aten::_amp_foreach_non_finite_check_and_unscale_")):
            self.script.add("context", id=id, phase=phase, operator=operator)
        self.loss, self.gradient = tensors(self.script, 2)

    def train(self, step, loss=CLEAN, gradient=CLEAN, checked=True, logged=()):
        run = self.script
        run.launch("forward", {"loss": run.hand_out(self.loss)}, {self.loss: loss},
                   context=self.FORWARD, step=step)
        run.launch("backward", {"loss": self.loss, "gradient": run.hand_out(self.gradient)},
                   {self.gradient: gradient}, context=self.BACKWARD, step=step)
        if checked:
            run.launch("check", {"gradient": self.gradient}, context=self.CHECK, step=step)
        for tensor in self.loss, *logged:
            run.download(tensor, step=step)
        run.take_back(self.loss)
        run.take_back(self.gradient)

    def test_an_overflow_in_a_skipped_step_is_intended(self):
        self.train(1, gradient=ONE_NAN)
        self.train(2)
        origin, = self.assert_origins(self.script, ("backward", "intended"), status=0)["origins"]
        self.assert_has(origin, purpose="skipped_step")

    def test_scratch_that_gets_the_same_nans_in_a_later_step_is_no_origin(self):
        run = self.script
        x, scratch = run.alloc().of("float"), run.alloc(4 * CHUNK).of("void")
        run.launch("sqrt_f32", {"x": x}, {x: ONE_NAN}, step=1)
        for step in 1, 2:
            run.launch("sgemm", {"x": x, "scratch": scratch}, {scratch: ONE_NAN}, context=1,
                       step=step)
            y = run.alloc().of("float")
            run.launch("reduce_f32", {"scratch": scratch.of("const float"), "y": y}, {y: ONE_NAN},
                       context=1, step=step)
        self.assert_origins(run, ("sqrt_f32", "live"))

    def test_an_overflow_that_no_scaler_sees_is_a_finding(self):
        self.train(1, gradient=ONE_NAN, checked=False)
        self.train(2)
        self.assert_origins(self.script, ("backward", "discarded"))

    def test_an_overflow_that_reaches_the_host_is_a_finding(self):
        self.train(1, gradient=ONE_NAN, logged=[self.gradient])
        self.assert_origins(self.script, ("backward", "reached_host"))

    def test_a_later_nan_in_the_forward_pass_leads(self):
        self.train(1, gradient=ONE_NAN)
        self.train(2)
        self.train(3, loss=ONE_NAN, gradient=ONE_NAN)
        self.assertIn("First NaN that matters in step 3, in the forward pass, at launch 7 of 9\n\n"
                      "  aten::sqrt\n", self.said("show", self.save(self.script), "--nan"))


class UnsetTest(TestCase):
    def test_a_fill_of_an_empty_tensor_is_intended(self):
        run = Run()
        x, = tensors(run, 1)
        run.launch(FILL, {"x": x}, {x: f32([math.nan] * 1024)})
        run.launch("produce", {"x": x}, {x: CLEAN})
        run.download(x)
        origin, = self.search(self.save(run), status=0)["origins"]
        self.assert_has(origin, launch=1, fate="intended", purpose="fill")

    def test_a_fill_that_reaches_the_host_is_a_finding(self):
        run = Run()
        x, = tensors(run, 1)
        run.launch(FILL, {"x": x}, {x: f32([math.nan] * 1024)})
        run.download(x)
        self.assert_has(self.search(self.save(run), status=1)["nan"], launch=1, fate="reached_host")

    def test_the_reader_of_unset_memory_is_the_origin(self):
        run = Run(fill=0xff)
        unset, out = run.alloc().of("const float"), run.alloc()
        run.set(out, 0)
        run.launch("read", {"unset": unset, "out": out}, {out: NVIDIA_NAN})
        nan = self.assert_origins(run, ("read", "live"))["nan"]
        self.assert_has(nan["operand"], holds="unset", name="unset")

    def test_the_next_run_is_to_have_the_same_fill(self):
        for fill, flag in (0, ""), (255, " --fill 0xff"), (None, " --fill none"):
            run = Run(fill=fill)
            run.download(write(run, f32(with_value(math.nan))))
            said = self.said("show", self.save(run), "--nan")
            self.assertIn(f"kerntape hunt --nan{flag} -- ./program", said)

    def test_a_nan_over_nan_bits_counts(self):
        for values, written in (True, b""), (False, b""), (True, NVIDIA_NAN * 1024):
            with self.subTest(values=values, changes=bool(written)):
                run = Run(fill=0xff, values=values)
                y, other = run.alloc(), run.alloc()
                run.launch("gemv", {"y": y, "other": other}, {y: written, other: CLEAN})
                run.download(y)
                self.assert_has(self.assert_origins(run, ("gemv", "reached_host"))["nan"],
                                name="y", confidence="likely")

    def test_the_first_of_two_kernels_is_named_where_both_change_a_nans_bits(self):
        run = Run(fill=0xff)
        y, z = run.alloc(), run.alloc()
        run.launch("gemv", {"y": y}, {y: NVIDIA_NAN * 1024})
        run.launch("bias", {"z": z, "y": y.of("const float")}, {z: NVIDIA_NAN * 1024})
        run.download(z)
        self.assert_origins(run, ("gemv", "reached_host"))

    def test_unset_memory_that_nothing_uses_is_no_nan(self):
        run = Run(fill=0xff)
        padded, counts = run.alloc(4 * CHUNK), run.alloc().of("int")
        run.launch("produce", {"out": padded, "counts": counts}, {padded: f32(VALUES[:6000])})
        run.download(padded.piece(0, 24000))
        self.assert_origins(run, status=0)

    def test_the_host_needs_no_copy_to_read_managed_memory(self):
        for written, expected in (b"", [("gemv", "live")]), (CLEAN, []):
            run = Run(fill=0xff)
            y = run.alloc(kind="managed")
            run.launch("gemv", {"y": y}, {y: written})
            self.assert_origins(run, *expected, status=len(expected))

    def test_an_autotuners_guard_bytes_are_no_nan(self):
        run = Run(declared=False)
        guarded = run.alloc(4 * CHUNK)
        run.set(guarded, 0xff)
        run.launch("candidate", {"out": guarded}, {guarded.piece(CHUNK + 64, 4096): CLEAN})
        run.launch("check_guards", {"in": guarded})
        self.assert_origins(run, status=0)


if __name__ == "__main__":
    harness.main()
