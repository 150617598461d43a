"""Memory has no types, so the first NaN rests on evidence, which is shown and can be overridden."""

import math

import harness
import script
from script import CHUNK, Run, bf16, f32, normal, pack

VALUES = normal(1, CHUNK)
# A valid f32 just over 1, whose lower half is a NaN as f16 and as bf16.
LOOK_ALIKE = pack("I", [0x3f807fc1])


def with_value(value, at=7):
    return [*VALUES[:at], value, *VALUES[at + 1:]]


def write(run, data, symbol="produce", type="float", **options):
    """A clean launch, then one that writes the data."""
    clean, out = run.alloc(), run.alloc(4 * CHUNK).of(type)
    run.launch("prepare", {"clean": clean}, {clean: f32([1] * 1024)})
    run.launch(symbol, {"clean": clean, "out": out}, {out: data}, **options)
    return out


class NanTest(script.TestCase):
    def search(self, tape, *flags, status):
        report, = self.show(tape, "--nan", *flags, status=status)
        self.assertEqual(report["verdict"], {0: "none", 1: "found", 3: "inconclusive"}[status])
        return report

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


if __name__ == "__main__":
    harness.main()
