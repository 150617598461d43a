"""What the recorders read, missed or could not see never makes a verdict false."""

import itertools

import harness
import script
from script import CHUNK, Run, f32, noise, normal


def steps(run, first, last, x, wrong=False):
    for step in range(first, last + 1):
        run.launch("step", {"x": x}, {x: noise(f"{step} {wrong}")})


def stray(run, data, seen=False, sweeps=(), used_at=None):
    """Ten launches. The fifth also writes `data` far outside its usual range."""
    memory, y = run.alloc(8 * CHUNK), run.alloc()
    usual, far = memory.part(0, 4096), memory.part(6 * CHUNK, 64)
    for step in range(1, 11):
        writes = {usual: noise(step), **({far: data} if step == 5 and data else {})}
        if step == used_at:
            run.launch("use", {"far": far, "y": y}, {y: noise(data)}, reads=[y])
        else:
            run.launch("step", {"x": memory}, writes, reads=[memory if seen else usual])
        if step in sweeps:
            run.sweep()


class Shortcuts(script.TestCase):
    def test_recorders_that_learned_different_things(self):
        tapes = [self.tape(stray, b"far", *way) for way in
                 [(True,), (False,), (False, [3, 7]), (False, [5, 6, 9])]]
        for a in tapes:
            for b in tapes:
                self.assert_same(a, b)

    def test_missed_write_shows_with_its_window(self):
        tapes = self.tape(stray, b"", False, [3, 7]), self.tape(stray, b"far", False, [3, 7])
        for order in tapes, tapes[::-1]:
            self.assert_first(*order, type="sweep", cause="result", detail="unexplained_write",
                              window={"first_launch": 4, "last_launch": 7}, certain=False)
        said = self.said("diff", *tapes)
        self.assertIn("First difference at launches 4 to 7 of 10, after 3 equal launches", said)
        self.assertIn("allocation 1 + 0x18000", said)
        self.assertIn("--sweep-launches 4-7", said)

    def test_missed_writes_that_differ(self):
        first = self.assert_first(self.tape(stray, b"one", False, [3, 7]),
                                  self.tape(stray, b"two", False, [2, 9]), cause="result")
        self.assertLessEqual(first["window"]["first_launch"], 5)
        self.assertGreaterEqual(first["window"]["last_launch"], 5)

    def test_write_that_one_recorder_saw(self):
        self.assert_first(self.tape(stray, b"far", True), self.tape(stray, b""), launch=5)

    def test_write_seen_a_launch_late_does_not_shift_the_alignment(self):
        def program(run, late):
            x, y, z = run.alloc(), run.alloc(), run.alloc()
            if late:
                scratch = run.alloc(64)
                run.launch("tune", {"out": scratch}, {scratch: noise("tuned", 64)})
            for source, target in (x, y), (y, z):
                run.launch("step", {"in": source, "out": target},
                           {target: noise(target.allocation)}, reads=[source] if late else None)

        self.assert_same(*self.both(program))

    def test_reader_of_a_missed_write_is_not_blamed(self):
        self.assert_first(self.tape(stray, b"", False, [3], 8),
                          self.tape(stray, b"far", False, [3], 8), detail="unexplained_write",
                          window={"first_launch": 4, "last_launch": 8})

    def test_show_tells_of_it(self):
        tape = self.tape(stray, b"far", False, [3, 7])
        said = self.said("show", tape, status=0)
        self.assertIn("unexplained write in allocation 1 + 0x18000, during launches 4 to 7", said)
        self.assertIn("--sweep-launches 4-7", said.splitlines()[-1])


def streams(run, late, wrong=False, step=script.real(1)):
    """Two streams write one allocation. A scan sees the other's write, unless that is late."""
    memory = run.alloc(2 * CHUNK)
    low, high = memory.part(0, 4096), memory.part(CHUNK, 4096)
    writes = [{low: noise("low")}, {high: noise(f"high {wrong}")}]
    run.launch("low", {"x": memory}, writes[0] if late else {**writes[0], **writes[1]}, stream=1,
               overlapped=True)
    run.launch("high", {"x": memory, "step": step}, writes[1], stream=2,
               overlapped=True)
    run.sweep("settle")
    run.download(memory)
    run.set(memory, 0)


class Overlap(script.TestCase):
    def test_who_saw_a_write_is_no_difference(self):
        self.assert_same(*self.both(streams))

    def test_no_kernel_is_blamed_wrongly(self):
        for late in False, True:
            tapes = self.tape(streams, True), self.tape(streams, late, True)
            first = self.assert_first(*tapes, cause="result", overlapped=True, certain=False)
            self.assertEqual(first["window"]["last_launch"], 2)
            self.assertIn("--serialize", self.said("diff", *tapes).splitlines()[-1])

    def test_a_write_that_a_later_scan_took_is_no_difference(self):
        def program(run, is_taken):
            memory = run.alloc(2 * CHUNK)
            low = {memory.part(0, 4096): noise("low")}
            high = {memory.part(CHUNK, 4096): noise(f"high {is_taken}")}
            run.launch("low", {"x": memory}, {} if is_taken else low, stream=1, overlapped=is_taken)
            run.launch("high", {"x": memory}, {**low, **high}, stream=2, overlapped=is_taken)
            run.sweep("settle")
            run.download(memory)

        for tapes in itertools.permutations(self.both(program)):
            first = self.assert_first(*tapes, overlapped=True, certain=False)
            self.assertEqual(first["window"]["last_launch"], 2)

    def test_serialized_work_races_only_between_threads(self):
        def program(run, changed, thread):
            memory = run.alloc(2 * CHUNK)
            run.launch("low", {"x": memory}, {memory.part(0, 4096): noise("low")}, stream=1)
            run.launch("high", {"x": memory}, {memory.part(CHUNK, 4096): noise(f"high {changed}")},
                       stream=2, thread=thread)

        cases = (False, 0, "race"), (True, 1, "race"), (True, 0, "result")
        for serialized, thread, detail in cases:
            tapes = [self.tape(program, changed, thread, ordered=True, serialized=serialized)
                     for changed in (False, True)]
            self.assert_first(*tapes, launch=2, detail=detail)

    def test_another_scalar_explains_what_a_neighbour_saw(self):
        for late in False, True:
            for one, two in (script.real(1), script.real(2)), ([script.real(1)], [script.real(2)]):
                self.assert_first(self.tape(streams, False, False, one),
                                  self.tape(streams, late, True, two), launch=2, cause="launch")

    def test_an_undeclared_scalar_is_blamed_though_a_neighbour_saw_its_result(self):
        def program(run, changed):
            memory = run.alloc(2 * CHUNK)
            low, high = memory.part(0, 4096), memory.part(CHUNK, 4096)
            late = {high: noise(f"high {changed}")}
            run.launch("low", {"out": low}, {low: noise("low"), **({} if changed else late)},
                       reads=[memory], stream=1, overlapped=True)
            run.launch("high", {"out": high, "by": script.real(2 + changed)}, late,
                       reads=[memory], stream=2, overlapped=True)
            run.sweep("settle")

        self.assert_first(*self.both(program, declared=False), launch=2, cause="launch")

    def test_show_marks_it(self):
        tape = self.tape(streams, True)
        self.assertEqual([op["overlapped"] for op in self.show(tape, type="launch")], [True, True])
        self.assertRegex(self.said("show", tape, status=0), "high .* overlapped\n")

    def test_serialize_is_mentioned(self):
        tapes = self.both(lambda run, _: steps(run, 1, 2, run.alloc()), serialized=True)
        self.assertTrue(self.diff(*tapes)["serialized"])
        self.assertIn("--serialize", self.said("diff", *tapes, status=0))


class NeverAFalseSame(script.TestCase):
    def plain(self, **options):
        return self.tape(lambda run: steps(run, 1, 4, run.alloc()), **options)

    def with_gap(self, wrong=(), why="unfollowed"):
        run = Run()
        x = run.alloc()
        steps(run, 1, 2, x, "before" in wrong)
        run.gap("an image was written", why)
        if "inside" in wrong:
            run.write_unseen(x, noise("unseen"))
        run.sweep("resume")
        steps(run, 3, 4, x, bool(wrong))
        return self.save(run)

    def test_gap(self):
        for other in self.plain(), self.with_gap(), self.with_gap(["inside"]):
            self.assert_inconclusive(other, self.with_gap(), because="an image was written")

    def test_difference_before_a_gap(self):
        self.assert_first(self.with_gap(), self.with_gap(["before"]), launch=1, after_gap=False)

    def test_difference_after_a_gap_says_so(self):
        self.assert_first(self.with_gap(), self.with_gap(["after"]), launch=3, after_gap=True)

    def test_missing_snapshot_is_no_gap_in_write_sets(self):
        tape = self.with_gap(why="snapshot")
        self.assert_same(self.plain(), tape)
        self.assertNotIn("not everything was observed", self.said("show", tape, status=0))

    def test_process_that_holds_only_a_gap(self):
        run, blind = Run(), Run(rank=1)
        steps(run, 1, 4, run.alloc())
        blind.gap("cannot read device memory", "stopped")
        self.assert_inconclusive(self.plain(), self.save(run, blind), because="cannot read")

    def test_killed_run(self):
        for done, wrong in (2, False), (4, False), (2, True):
            run = Run()
            steps(run, 1, done, run.alloc(), wrong)
            tapes = self.plain(), self.save(run, finished=False)
            if wrong:
                self.assert_first(*tapes, launch=1, cause="result")
            else:
                self.assert_inconclusive(*tapes, because="stops early")

    def test_launch_without_a_result(self):
        def program(run, status):
            x = run.alloc()
            run.launch("step", {"x": x}, {x: noise(1)}, status=status)
        for status, reason in ("unfinished", "no result"), ("unobserved", "not observed"):
            self.assert_inconclusive(*self.both(program, "observed", status), because=reason)
        self.assert_inconclusive(*self.both(program, "faulted", "faulted"), because="faulted")

    def test_calls_level(self):
        calls = self.plain(level="calls", fill=None)
        for other in calls, self.plain():
            self.assert_inconclusive(other, calls, because="no write sets")

    def test_no_gpu_call(self):
        tapes = [self.record("true").tape for _ in "ab"]
        self.assert_inconclusive(*tapes, because="GPU call")
        self.assertIn("no GPU call", self.said("show", tapes[0], status=0))

    def test_fills_differ(self):
        def program(run, size):
            x = run.alloc()
            run.launch("step", {"x": x}, {x: noise(1, size)})
        for fills in (0, 255), (None, None):
            self.assert_same(*(self.tape(program, 4096, fill=fill) for fill in fills))
            tapes = [self.tape(program, 100, fill=fill) for fill in fills]
            self.assert_inconclusive(*tapes, because="fill")
            self.assertIn("--fill 0", self.said("diff", *tapes, status=3).splitlines()[-1])

    def test_doubtful_result_that_reached_the_host_and_was_then_overwritten(self):
        def program(run, wrong):
            x = run.alloc()
            run.launch("step", {"x": x}, {x: noise(wrong, 100)})
            run.download(x.part(0, 100))
            run.set(x, 7)
        self.assert_first(*self.both(program, fill=None), launch=1, certain=False)
        self.assert_inconclusive(*self.both(program, fill=None, values=False), because="fill")

    def test_tolerance_without_values(self):
        tapes = self.both(lambda run, wrong: steps(run, 1, 2, run.alloc(), wrong))
        report = self.assert_inconclusive(*tapes, "--rtol", "1", because="no values")
        self.assertEqual(report["suspect"]["launch"], 1)

    def test_tolerance_with_values_for_an_earlier_launch_only(self):
        def program(run, wrong):
            x = run.alloc()
            run.launch("close", {"x": x}, {x: f32(v + wrong * 1e-6 for v in normal(0))}, store=True)
            run.launch("far", {"x": x}, {x: f32(normal(1 + wrong))})
            run.download(x)
            run.set(x, 0)
        report = self.assert_inconclusive(*self.both(program), "--atol", "1e-3",
                                          because="no values")
        self.assertEqual(report["suspect"]["launch"], 2)

    def test_unreadable_tapes(self):
        tape, cut, flipped = self.plain(), self.plain(), self.plain()
        log = next((self.folder / cut).glob("*/events.log"))
        log.write_bytes(log.read_bytes()[:5000])
        log = next((self.folder / flipped).glob("*/events.log"))
        log.write_bytes(log.read_bytes().replace(b"step", b"stop"))
        (self.folder / "notes.txt").write_text("no tape\n")
        for bad in cut, flipped, "notes.txt", "absent":
            self.assert_refused("diff", tape, bad, naming=bad)
            self.assert_refused("show", bad, naming=bad)
            self.assert_refused("show", bad, "--nan", naming=bad)


if __name__ == "__main__":
    harness.main()
