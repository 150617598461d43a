"""Arrays, textures and surfaces, on the doubles."""

import sys

import harness
from runtimes import BUILT, FULL, HERE, HipTest
from texture_cases import TextureCases


class WithTextureKernels(HipTest):
    def setUp(self):
        super().setUp()
        self.environment.update(LD_LIBRARY_PATH=BUILT / "rocm7",
                                KERNTAPE_DOUBLE_KERNELS=BUILT / "libtexture_kernels.so")


class Textures(TextureCases, WithTextureKernels):
    def setUp(self):
        super().setUp()
        self.program = self.built("textures")


class Arrays(WithTextureKernels):
    def scenario(self, *words, version=7):
        return self.record_faithfully(sys.executable, HERE / "arrays.py",
                                      f"libamdhip64.so.{version}", *words, flags=FULL,
                                      env={"LD_LIBRARY_PATH": BUILT / f"rocm{version}"}).tape

    def gaps(self, tape):
        return [gap["reason"] for gap in self.show(tape, type="gap")]

    def test_each_form_of_copy(self):
        tape = self.scenario("copies")
        copies = self.show(tape, type="copy")
        self.assertEqual((len(copies), self.gaps(tape)), (8, []))
        self.assert_same(tape, self.scenario("copies"))
        for word, index in ("whole", 0), ("line", 2), ("rows", 4):
            self.assert_first(tape, self.scenario("copies", word), cause="input",
                              operation=copies[index]["operation"])
        self.kerntape("replay", tape)

    def test_handles_in_memory(self):
        stored = "stored", self.built("textures.hipfb")
        tape = self.scenario(*stored)
        self.assert_same(tape, self.scenario(*stored))
        self.assert_same(tape, self.scenario(*stored, "graph"))
        report = self.diff(tape, self.scenario(*stored, "odd"))
        self.assertEqual([origin["cause"] for origin in report["origins"]], ["input"])
        self.assert_first(tape, self.scenario(*stored, "swapped"), launch=1, detail="other_buffer")
        self.kerntape("replay", tape, status=3)

    def test_what_is_not_followed_is_a_gap(self):
        for name, words in (("view", "texture of this kind"), ("reference", "texture reference"),
                            ("captured", "array"), ("layers_of_a_line", "array"),
                            ("part_of_an_element", "array"), ("part_by_count", "array")):
            with self.subTest(name):
                reason, = self.gaps(self.scenario(name))
                self.assertIn(words, reason)

    def test_before_rocm_6_all_are_gaps(self):
        copy, texture = self.gaps(self.scenario("texture", version=5))
        self.assertIn("hipMemcpyToArray", copy)
        self.assertIn("hipTexObjectCreate", texture)


if __name__ == "__main__":
    harness.main()
