"""What must hold of tests/gpu/textures.cu on any runtime."""

FULL = ["--level", "full"]


class TextureCases:
    """Needs `program`."""

    def recorded(self, *words, flags=()):
        tape = self.record_faithfully(self.program, *words, flags=flags).tape
        self.assertEqual(self.show(tape, type="gap"), [])
        return tape

    def test_equal_runs_are_the_same(self):
        tape = self.recorded()
        self.assertEqual([len(op["writes"]) for op in self.show(tape, type="launch")], [1, 1, 1])
        self.assert_same(tape, self.recorded())
        self.assert_same(tape, self.recorded(flags=["--audit", "all"]))

    def test_planted_changes_are_named(self):
        tape = self.recorded()
        copies = [copy["operation"] for copy in self.show(tape, type="copy")]
        for word, first in (("patch", {"operation": copies[3], "cause": "input"}),
                            ("filter", {"launch": 2, "detail": "attribute"}),
                            ("gain", {"launch": 2, "detail": "scalar"}),
                            ("box", {"operation": copies[5], "cause": "input"})):
            with self.subTest(word):
                self.assert_first(tape, self.recorded(word), **first)

    def test_replays_and_extracts(self):
        self.kerntape("replay", self.recorded(flags=["--level", "replay"]))
        tape = self.recorded(flags=FULL)
        for launch in 2, 3:
            self.kerntape("replay", tape, "--launch", launch, "--repeat", 2)
            self.kerntape("extract", tape, "--launch", launch, "-o", f"repro{launch}")
            self.execute("make", "-s", "-C", f"repro{launch}", "run",
                         "CFLAGS=-O0 -Wall -Wextra -Werror")
