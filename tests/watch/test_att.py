"""`att scan` and `att cut`, on real captures, on spliced ones and on made-up traces."""

import csv
import json
import shutil

import amd_code
import harness
from sqtt import BOTTOM_OF_PIPE, CACHE_FLUSH, FLUSH, Trace, splice

A, B, C = 0x7F0000001000, 0x7F0000002000, 0x7F0000003000
SYMBOLS = ["--symbol", f"_Z5alphaPf.kd={A:#x}+256", "--symbol", f"beta={B:#x}"]
GEMM, PLUS = 0x200002007600, 0x200002009600


class AttTest(harness.TestCase):
    def write(self, trace, name="trace.att"):
        (self.folder / name).write_bytes(bytes(trace))
        return self.folder / name

    def scan(self, path, *flags):
        lines = self.kerntape("att", "scan", path, "--json", *flags).stdout.splitlines()
        *dispatches, summary = map(json.loads, lines)
        return dispatches, summary

    def cut(self, trace, *flags):
        """The numbers of the dispatches in each cut, after checking that it scans the same."""
        folder = self.folder / "cuts"
        shutil.rmtree(folder, ignore_errors=True)
        output = self.kerntape("att", "cut", self.write(trace), "-o", folder, "--json", *flags)
        items = [json.loads(line) for line in output.stdout.splitlines()]
        self.cuts = [item for item in items if item["type"] == "cut"]
        self.assertEqual(sorted(cut["file"] for cut in self.cuts),
                         sorted(map(str, folder.iterdir())))
        kept = ("entry", "code_object", "offset", "pipe", "wave_starts", "wave_ends", "cycles")
        numbers = []
        for cut in self.cuts:
            chosen = [item for item in items
                      if item["type"] == "dispatch" and item["cut"] == cut["cut"]]
            alone = [[item.get(key) for key in kept] for item in self.scan(cut["file"])[0]]
            for dispatch in chosen:
                self.assertIn([dispatch.get(key) for key in kept], alone)
            cut["alone"] = len(alone)
            numbers.append([dispatch["dispatch"] for dispatch in chosen])
        return numbers


class Captures(AttTest):
    def test_each_gives_its_entry_and_waves(self):
        folder = self.samples("sqtt")
        with open(folder / "expected.tsv") as table:
            rows = list(csv.DictReader(table, delimiter="\t"))
        self.assertEqual(len(rows), 80)
        for row in rows:
            (dispatch,), summary = self.scan(folder / row["file"])
            self.assertEqual(
                (dispatch["entry"], summary["wave_starts"], summary["wave_ends"]),
                (row["entry"], int(row["wave_starts"]), int(row["wave_ends"])), row)
            self.assertEqual(dispatch["cycles"] > 0, dispatch["wave_starts"] > 0, row)

    def test_a_cut_keeps_the_cycles_that_amds_decoder_counts(self):
        capture = self.samples("sqtt") / "gfx950_gemm" / "k0_se7.att"
        self.assertEqual(self.scan(capture)[0][0]["cycles"], 4488)
        self.assertEqual(self.cut(capture.read_bytes()), [[1]])
        with open(self.cuts[0]["file"], "rb") as cut:
            reset = int.from_bytes(cut.read(10)[8:], "little")
        self.assertGreaterEqual(reset >> 4 & 0xFF, 2, "ticks before the clock is first set")

    def test_a_cut_of_each_generation_holds_all_its_waves(self):
        for name, waves in ("gfx950", 32), ("gfx1100", 170), ("gfx1200", 256):
            capture = (self.samples("sqtt") / f"{name}_gemm" / "k0_se0.att").read_bytes()
            self.assertEqual(self.cut(capture), [[1]])
            self.assertEqual((self.cuts[0]["waves"], self.cuts[0]["whole"]), (waves, True))
            self.assertLess(self.cuts[0]["bytes"], len(capture))

    def test_spliced_streams_follow_each_selection_rule(self):
        gemm, plus = ((self.samples("sqtt") / name).read_bytes()
                      for name in ("gfx950_gemm/k0_se0.att", "gfx950_plus/k0_se2.att"))
        stream = splice(gemm, plus, gemm, gemm, plus, plus, gemm)
        names = ["--symbol", f"gemm={GEMM:#x}", "--symbol", f"plus={PLUS - 256:#x}+512"]
        for flags, expected in [
            ([], [[1], [2]]),
            (["-k", "gem"], [[1]]),
            (["--kernel-exclude-regex", "^gemm$"], [[2]]),
            (["-k", "gemm", "--kernel-iteration-range", "[1, [3-4]]"], [[1], [4], [7]]),
            (["--kernel-iteration-range", "2", "--kernel-iteration-range", "4-"], [[3], [5], [7]]),
            (["-k", "plus", "--att-consecutive-kernels", "3"], [[2, 3, 4]]),
            (["-k", "plus", "--kernel-iteration-range", "1-2", "--consecutive-kernels", "4"],
             [[2, 3, 4, 5, 6, 7]]),
            (["--launch", "3,6"], [[3], [6]]),
            (["-k", "absent"], []),
        ]:
            with self.subTest(flags):
                self.assertEqual(self.cut(stream, *names, *flags), expected)
                self.assertEqual([cut["alone"] for cut in self.cuts], list(map(len, expected)))
                self.assertTrue(all(cut["whole"] for cut in self.cuts))


class MadeUp:
    def trace(self):
        return Trace(self.generation)

    def test_waves_and_cycles_go_to_their_own_pipes_dispatch(self):
        trace = self.trace().entry(A, pipe=1).entry(B, pipe=6).dispatch(1).dispatch(6)
        trace.start(0, pipe=1).wait(8).start(1, pipe=6).start(2, pipe=6).wait(12).end(1).end(2)
        trace.event(FLUSH, pipe=6).event(CACHE_FLUSH, pipe=6).wait(100).end(0)
        dispatches, summary = self.scan(self.write(trace), *SYMBOLS)
        self.assertEqual([(d["kernel"], d["pipe"], d["wave_ends"], d["cycles"])
                          for d in dispatches],
                         [("alpha(float*)", 1, 1, 120), ("beta", 6, 2, 12)])
        self.assertEqual(summary["generation"], f"gfx{self.generation}")

    def test_a_cut_restores_registers_that_were_set_long_before(self):
        trace = self.trace().kernel(A).wait(40000).dispatch().start(0).wait(80000).end(0)
        self.assertEqual(self.cut(trace.event(BOTTOM_OF_PIPE), "--launch", "2"), [[2]])

    def test_cuts_start_and_end_on_either_nibble(self):
        trace = self.trace()
        for waves in range(8):
            trace.wait(4 * waves).kernel(A, waves, cycles=4 * (waves // 2))
        self.assertEqual(self.cut(trace, "--kernel-iteration-range", "1-"),
                         [[n] for n in range(1, 9)])

    def test_without_events_the_next_dispatch_closes_a_cut(self):
        trace = self.trace()
        for address in A, B, A:
            trace.kernel(address, events=False)
        self.assertEqual(self.cut(trace, "--launch", "1-2"), [[1], [2]])
        self.assertEqual([cut["alone"] for cut in self.cuts], [1, 1])

    def test_a_cut_waits_for_waves_that_outlast_later_dispatches(self):
        trace = self.trace().entry(A).dispatch().start(5).kernel(B).kernel(B).end(5).kernel(C)
        self.assertEqual(self.cut(trace, *SYMBOLS, "-k", r"alpha\(float"), [[1]])
        self.assertEqual((self.cuts[0]["whole"], self.cuts[0]["alone"]), (True, 3))

    def test_kernels_outside_the_given_symbols_are_not_chosen(self):
        trace = self.trace().kernel(C).kernel(B + 256).kernel(B)
        self.assertEqual(self.cut(trace, *SYMBOLS), [[3]])
        self.assertEqual(self.cut(trace, "-k", f"{C:#x}"), [[1]])

    def test_markers_tell_apart_code_objects_at_one_address(self):
        base = A - 0x1000
        trace = self.trace().load(9, base).kernel(A).enable_markers().load(1, base).kernel(A)
        trace.unload(1).kernel(A).load(1 << 40, base).kernel(A)
        dispatches, _ = self.scan(self.write(trace))
        self.assertEqual([(d.get("code_object"), d.get("offset")) for d in dispatches],
                         [(None, None), (1, "0x1000"), (None, None), (1 << 40, "0x1000")])
        self.assertEqual(self.cut(trace), [[1], [2], [4]])

    def test_a_cut_may_start_inside_a_marker(self):
        trace = self.trace().enable_markers().marker(4 | 1 << 8, 0x10000, 4 | 3 << 8, B >> 32)
        trace.marker(4 | 2 << 8).kernel(A).marker(0x2000, 4, 5 << 2).kernel(B)
        self.assertEqual(self.cut(trace, "--launch", "1", "--consecutive-kernels", "2"), [[1, 2]])
        self.assertEqual(self.scan(self.cuts[0]["file"])[0][1]["code_object"], 5)

    def test_overflow_and_a_cut_off_end_are_reported(self):
        trace = self.trace().kernel(A).entry(B).dispatch().start(0).loss().start(1).end(1)
        path = self.write(bytes(trace.entry(C))[:-3])
        dispatches, summary = self.scan(path)
        self.assertEqual((summary["overflows"], summary["cut_off"]), (1, True))
        self.assertEqual((dispatches[1]["wave_starts"], dispatches[1]["wave_ends"]), (2, 1))
        text = self.kerntape("att", "scan", path).stdout
        for words in "overflowed", "cut off", "1 did not end":
            self.assertIn(words, text)
        self.assertEqual(self.cut(path.read_bytes()), [[1], [2]])
        self.assertEqual([cut["whole"] for cut in self.cuts], [True, False])


class Gfx9(MadeUp, AttTest):
    generation = 9

    def test_a_clock_reset_takes_its_time_from_the_next_timestamp(self):
        def reset(trace):
            return trace.put(1 << 13, 4)

        trace = reset(self.trace()).put(1 | 5_000_000 << 16, 16).entry(A).dispatch()
        reset(trace).start(0).put(1 | 6_000_000 << 16, 16).wait(40)
        reset(trace).put(1 | 6_090_000 << 16, 16).wait(8).end(0)
        self.assertEqual(self.scan(self.write(trace))[0][0]["cycles"], 90_008)
        self.assertEqual(self.cut(trace), [[1]])

    def test_an_endless_dispatch_does_not_hold_back_the_rest_for_ever(self):
        head = bytes(self.trace().dispatch(3).start(9, pipe=3))
        body = bytes(self.trace().dispatch())[8:]
        dispatches, _ = self.scan(self.write(head + body * 70_000))
        numbers = [dispatch["dispatch"] for dispatch in dispatches]
        self.assertEqual((numbers[0], sorted(numbers)), (2, list(range(1, 70_002))))


class Gfx11(MadeUp, AttTest):
    generation = 11


class Gfx12(MadeUp, AttTest):
    generation = 12


class Naming(AttTest):
    def test_a_code_object_names_kernels_by_base_or_by_marker(self):
        elf, symbols = amd_code.build(self)
        (first, size), (second, _) = symbols["first"], symbols["second"]
        self.assertGreater(size, 256)
        trace = Trace(9).enable_markers().load(4, B)
        path = self.write(trace.kernel(B + second).kernel(B + first + 256).kernel(B))
        saved = shutil.copy(elf, self.folder / "77_gfx90a_code_object_id_4.out")
        for given in f"{elf}@{B:#x}", saved:
            dispatches, _ = self.scan(path, "--code-object", given)
            self.assertEqual([d.get("kernel") for d in dispatches], ["second", "first", None])

    def test_cuts_are_named_as_rocprofv3_names_them(self):
        for name, expected in (("12_345_shader_engine_3_1.att", "12_345_shader_engine_3_1.att"),
                               ("my run.att", "my run_0_shader_engine_0_1.att")):
            self.kerntape("att", "cut", self.write(Trace(9).kernel(A), name), "-o", name[:2])
            self.assertTrue((self.folder / name[:2] / expected).exists())


class BadInput(AttTest):
    def test_traces(self):
        for contents, cause in [(b"", "too short"), (b"\x11\x80", "too short"),
                                (b"#!/bin/sh\nexit\n", "not an AMD thread trace"),
                                ((0x11 | 5 << 7).to_bytes(16, "little"), "gfx1250")]:
            self.assert_refused("att", "scan", self.write(contents), naming=cause)
        self.assert_refused("att", "scan", self.folder, naming="Is a directory")
        self.assert_refused("att", "cut", "absent.att", "-o", "cuts", naming="absent.att")
        self.assertFalse((self.folder / "cuts").exists())

    def test_options(self):
        path = self.write(Trace(9).kernel(A))
        self.assert_refused("att", "cut", path, naming="-o DIR")
        self.assert_refused("att", "cut", path, "-o", self.folder, naming=str(self.folder))
        for flag, value, cause in [
            ("--symbol", "gemm", "NAME=ADDRESS"), ("--symbol", "gemm=here", "'here'"),
            ("--code-object", path, "loaded at"), ("--code-object", f"{path}@0", "not an AMD code"),
            ("-k", "(", "regular expression"), ("-k", "", "is empty"),
            ("--kernel-iteration-range", "0", "count from 1"),
            ("--consecutive-kernels", "-1", "whole number"),
        ]:
            self.assert_refused("att", "cut", path, "-o", "cuts", flag, value, naming=cause)


if __name__ == "__main__":
    harness.main()
