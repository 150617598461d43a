"""--keep-last, and tapes that are still being written."""

import json
import os
import random
import shutil
import signal
import time

import harness
from loop import LOOP, LoopTest
from scenario import THOROUGH

RING = ("--keep-last", "1M")
LONG = "100 rounds=25"  # 5,000 launches, which fill the ring about twice


def size_of(tape):
    sizes = 0
    for log in tape.glob("*/*.log"):
        try:
            sizes += log.stat().st_size
        except FileNotFoundError:
            pass
    return sizes


def segments_of(tape):
    return sorted(tape.glob("*/segment-*.log"), key=lambda log: (len(log.name), log.name))


class Ring(LoopTest):
    def launches(self, tape):
        return {op["launch"]: op for op in self.show(tape, type="launch")}

    def test_it_keeps_the_end_and_opens_with_every_command(self):
        ring, whole = self.loop(LONG, *RING, "--launch", 4999), self.loop(LONG)
        self.assertLessEqual(size_of(ring), 1 << 20)
        self.assertGreater(size_of(ring), 3 << 18)
        kept, all = self.launches(ring), self.launches(whole)
        first = min(kept)
        self.assertGreater(first, 1000)
        self.assertEqual(list(kept), list(range(first, 5001)))
        for key in "kernel", "context", "range":
            self.assertEqual([op.get(key) for op in kept.values()],
                             [all[number].get(key) for number in kept])
        self.assertEqual([gap["reason"] for gap in self.show(ring, type="gap")],
                         [f"launches 1 to {first - 1:,} were dropped, for --keep-last"])
        calls = self.kerntape("show", ring, "--calls").stdout
        self.assertAlmostEqual(calls.count("clEnqueueNDRangeKernel("), len(kept), delta=2)
        for command in (["check"], ["show", "--steps"], ["show", "--launch", first],
                        ["export", "--perfetto", "out.json"],
                        ["dump", "-o", "dumped"], ["replay", "--launch", 4999]):
            self.kerntape(command[0], ring, *command[1:])
        self.nan(ring, status=3)
        self.kerntape("audit", ring, status=3)
        self.kerntape("why", ring, "--launch", 5000, status=3)

        other = self.loop(LONG, "--keep-last", "1.5M")
        for pair in (ring, other), (whole, ring):
            self.assertEqual(self.diff(*pair)["verdict"], "inconclusive")
            report = self.diff(*pair, "--within-windows")
            self.assertEqual((report["verdict"], report["equal_launches"]), ("same", len(kept)))
        self.assert_first(other, self.loop(f"{LONG} wrong=99", *RING), launch=4902, cause="launch")

    def test_a_difference_in_the_dropped_part_is_blamed_on_no_kernel(self):
        report = self.diff(self.loop(LONG, *RING), self.loop(f"{LONG} wrong=2 until=3", *RING),
                           "--within-windows")
        self.assertNotEqual(report["verdict"], "same")
        self.assertEqual([origin for origin in report["origins"] if origin["certain"]], [])

    def test_the_first_nan_is_never_dropped(self):
        tape = self.loop(f"{LONG} nan=10", *RING, "--catch", "nan")
        self.assertLessEqual(size_of(tape), 1 << 20)
        self.assertEqual(len(self.show(tape, type="gap")), 2)
        found = self.nan(tape)["nan"]
        self.assertEqual((found["launch"], found["fate"]), (451, "reached_host"))
        self.kerntape("replay", tape, "--launch", 451)
        self.assertEqual(self.nan(self.loop(f"{LONG} nan=10", *RING))["nan"]["launch"], 451)

    def test_an_uploaded_nan_is_never_dropped(self):
        self.assertEqual(self.nan(self.loop(f"{LONG} upload=10", *RING))["nan"]["type"], "copy")

    def test_the_reader_of_a_dropped_nan_is_not_blamed_with_certainty(self):
        found = self.nan(self.loop("150 rounds=25 spill=20 lost=50", *RING))["nan"]
        self.assertEqual((found["confidence"], found["after_drop"]), ("likely", True))
        self.assertLess(found["window"]["first_launch"], 49 * 50)

    def test_a_chosen_launch_is_not_dropped(self):
        self.kerntape("replay", self.loop(LONG, *RING, "--launch", 2), "--launch", 2)

    def test_a_nan_that_spreads_in_the_dropped_part_keeps_its_origin(self):
        report = self.nan(self.loop(f"{LONG} nan=1 again=700", *RING))
        self.assertEqual([(origin["launch"], origin["fate"], origin["fate_certain"])
                          for origin in report["origins"]], [(1, "reached_host", False)])

    def test_a_damaged_ring_is_never_the_same_nor_free_of_nans(self):
        whole, chance = self.loop(LONG, *RING), random.Random(2)
        for run in range(300 if THOROUGH else 9):
            tape = shutil.copytree(whole, self.folder / "damaged", dirs_exist_ok=True)
            log = chance.choice(segments_of(tape)[1:])
            data = bytearray(log.read_bytes())
            place = chance.randrange(len(data.rstrip(b"\0")))
            data[place] ^= 1 << chance.randrange(8)
            if run % 3:
                log.write_bytes(data if run % 3 == 1 else data[:place])
            else:
                log.unlink()
            with self.subTest(run=run, log=log.name, place=place):
                for command in ["diff", tape, whole], ["show", tape, "--nan"]:
                    self.assertIn(self.kerntape(*command, status=None).returncode, (2, 3))
                calls = self.kerntape("show", tape, "--calls", status=None)
                self.assertIn(calls.returncode, (0, 2))
                report = self.kerntape("diff", tape, whole, "--within-windows", status=None)
                self.assertNotEqual(report.returncode, 1, report.stdout)
                if report.returncode == 0 and not log.exists():
                    self.assertEqual(len(self.show(tape, type="gap")), 2)
                elif report.returncode == 0:
                    self.assertEqual(self.launches(tape), self.launches(whole))

    def test_a_ring_without_its_end_is_refused(self):
        whole = self.loop("20 rounds=25 nan=19", *RING)
        self.nan(whole)
        tape = shutil.copytree(whole, self.folder / "copied")
        segments = segments_of(tape)
        self.assertGreater(len(segments), 2)
        for segment in reversed(segments):
            segment.unlink()
            for command in ["check", tape], ["show", tape, "--nan"], ["diff", whole, tape]:
                result = self.kerntape(*command, status=2)
                self.assertIn(f"{segments[-1].name}: the ring's last segment is missing",
                              result.stderr)

    def test_states_in_a_ring(self):
        flags = *RING, "--level", "step"
        tapes = [self.loop(f"6000 wrong={step}", *flags) for step in (9999, 5990)]
        self.assertGreater(self.show(tapes[0], type="state")[0]["step"], 1)
        self.assert_first(*tapes, context={"step": 5990}, after_gap=True)
        self.assertEqual(self.diff(tapes[0], tapes[0])["verdict"], "inconclusive")
        self.assert_same(tapes[0], tapes[0], "--within-windows")

    def test_what_cannot_be_a_ring_is_refused_at_the_start(self):
        for flags, naming in ((["--keep-last", "900K"], "1 MB at least"),
                              ([*RING, "--max-size", "2M"], "only one"),
                              ([*RING, "--level", "full"], "level full")):
            self.assert_refused("record", *flags, "--", LOOP, 1, naming=naming)

    def test_it_can_be_read_as_it_is_written_and_after_a_kill(self):
        chance = random.Random(1)
        for run in range(200 if THOROUGH else 4):
            tape = self.folder / f"killed-{run}"
            process = self.start(tape, "1000000 rounds=5", *(RING if run != 1 else ()))
            try:
                while not size_of(tape) and process.poll() is None:
                    time.sleep(0.01)
                time.sleep(chance.uniform(0, 1.2))
                self.kerntape("check", tape)
                summary = self.kerntape("show", tape, "--summary", "--json").stdout.splitlines()[-1]
                self.assertFalse(json.loads(summary)["finished"])
                time.sleep(chance.uniform(0, 0.05))
            finally:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            self.kerntape("check", tape)
            self.kerntape("show", tape, "--calls", "--summary")
            self.assertEqual(self.diff(tape, tape)["verdict"], "inconclusive")
            self.assertTrue(run == 1 or size_of(tape) <= 1 << 20)


class Seeking(LoopTest):
    def test_a_late_launch_has_the_writers_that_a_whole_pass_finds(self):
        tape = self.loop("130 rounds=50")
        for launch in 12901, 13000:
            writers = [buffer.get("last_writer", {}).get("launch")
                       for buffer in self.show(tape, "--launch", launch)[0]["buffers"]]
            self.assertEqual(writers, [None, 12900] if launch % 2 else [12998, 12999])
        self.assert_refused("show", tape, "--launch", 99999, naming="the tape has 13,000")


if __name__ == "__main__":
    harness.main()
