"""Values are compared wherever they lie, every origin is listed, and doubt is said aloud."""

import json

import harness
import script
from script import CHUNK, Number, Run, noise, pack, real


def layers(run, keep=False, wrong=None, pool="tensors", scale=None):
    """Each layer writes a new buffer, and part of a workspace. `keep` shifts all later ones."""
    memory = run.alloc(4 * CHUNK)
    carve = memory.part if pool == "tensors" else memory.piece
    run.write_unseen(memory, noise(keep, 4 * CHUNK) * (pool == "tensors"))
    run.sweep("resume")
    places = iter(range(0, 4 * CHUNK, 1536 if keep else 1024))
    x = run.hand_out(carve(next(places), 1000))
    run.upload(x, noise("x", 1000))
    for layer in range(1, 5):
        y, workspace = (run.hand_out(carve(next(places), 1000)) for _ in "yw")
        spoilt = layer >= (wrong or scale or 9)
        run.launch("layer", {"p": [x, y, workspace, real(2 if layer == scale else 1)]},
                   {y: noise(f"{layer} {spoilt}", 1000), workspace: noise(layer, 100)})
        x = y
    run.download(x)


class Placement(script.TestCase):
    def test_tensors_that_lie_elsewhere_over_other_bytes(self):
        self.assert_same(*self.both(layers))

    def test_a_scalar_among_them(self):
        self.assert_first(self.tape(layers), self.tape(layers, True, None, "tensors", 3), launch=3,
                          detail="scalar", certain=True, reaches_host=True)

    def test_leftovers_leave_a_result_uncertain(self):
        first = self.assert_first(self.tape(layers), self.tape(layers, True, 3), launch=3,
                                  cause="result", certain=False)
        self.assertEqual(first["window"]["last_launch"], 4)

    def test_without_bounds_it_is_unknown_and_values_decide(self):
        tapes = [self.tape(layers, keep, None, "pieces") for keep in (False, True)]
        self.assert_inconclusive(*tapes, because="bounds")
        self.assertIn("--level full", self.said("diff", *tapes, status=3))
        good, moved, wrong = (self.tape(layers, *way, "pieces", level="full")
                              for way in ((False, None), (True, None), (True, 3)))
        self.assert_same(good, moved)
        self.assert_first(good, wrong, launch=3, cause="result")

    def test_without_bounds_the_host_s_bytes_still_differ(self):
        self.assert_first(self.tape(layers, False, None, "pieces"),
                          self.tape(layers, True, 3, "pieces"), certain=False, reaches_host=True)

    def test_a_stale_copy_of_a_pointer(self):
        def program(run, shift):
            memory = run.alloc(CHUNK)
            x, y = (run.hand_out(memory.part(at + 512 * shift, 256)) for at in (0, 1024))
            run.launch("both", {"list": [x, y, y if shift else x]},
                       {x: noise("x", 256), y: noise("y", 256)})
        self.assert_same(*self.both(program, declared=False))

    def test_uploads_that_threads_issue_in_either_order(self):
        def program(run, swapped, wrong=None):
            memory, out = run.alloc(CHUNK), run.alloc()
            places = [memory.part(0, 256), memory.part(256, 256)]
            for step in range(3):
                x, y = places[::-1 if swapped else 1]
                for name, to in [("x", x), ("y", y)][::-1 if swapped else 1]:
                    run.upload(run.hand_out(to),
                               noise(f"{name} {step} {wrong == (name, step)}", 256))
                run.launch("step", {"x": x, "y": y, "out": out},
                           {out: noise(f"{step} {bool(wrong) and step >= wrong[1]}")})
        self.assert_same(*self.both(program))
        for name, operation in ("x", 6), ("y", 7):
            self.assert_first(self.tape(program, False), self.tape(program, True, (name, 1)),
                              operation=operation, cause="input")


def chains(run, wrong):
    """Three independent results. The second is never read back."""
    for name in "abc":
        x, y = run.alloc(), run.alloc()
        run.launch(f"make_{name}", {"x": x}, {x: noise(f"{name} {name in wrong}")})
        if name != "b":
            run.launch(f"use_{name}", {"x": x, "y": y}, {y: noise(f"used {name} {name in wrong}")})
            run.download(y)


class Origins(script.TestCase):
    def test_each_is_listed_with_its_fate(self):
        report = self.diff(*self.both(chains, "", "abc"))
        self.assertEqual([(each["kernel"], each["reaches_host"], each["certain"])
                          for each in report["origins"]],
                         [("make_a", True, True), ("make_b", False, True), ("make_c", True, True)])
        self.assertEqual(report["first"], report["origins"][0])

    def test_more_than_are_listed(self):
        def program(run, wrong):
            for step in range(300):
                x = run.alloc(64)
                run.launch("make", {"x": x}, {x: noise(f"{step} {wrong}", 64)})
        report = self.diff(*self.both(program))
        self.assertEqual((len(report["origins"]), report["more_origins"]), (256, True))

    def test_ignore(self):
        good = self.tape(chains, "")
        self.assert_same(good, self.tape(chains, "b"), "--ignore", "make_b")
        self.assert_first(good, self.tape(chains, "abc"), "--ignore", "_a", "--ignore", "_b",
                          kernel="make_c")
        self.assert_inconclusive(good, self.tape(chains, "a"), "--ignore", "make_a",
                                 because="ignored")
        for bad in "(", "":
            self.assert_refused("diff", good, good, "--ignore", bad, naming="--ignore")

    def test_within_windows(self):
        def program(run, wrong=""):
            x = run.alloc()
            run.gap("outside the window", "paused")
            run.write_unseen(x, noise(wrong == "before"))
            run.sweep("resume")
            run.launch("step", {"x": x}, {x: noise(wrong)})
        good = self.tape(program)
        self.assert_inconclusive(good, self.tape(program), because="gap")
        self.assert_same(good, self.tape(program), "--within-windows")
        self.assert_first(good, self.tape(program, "inside"), "--within-windows", launch=1,
                          certain=True)
        self.assert_inconclusive(good, self.tape(program, "before"), "--within-windows",
                                 because="window opened")

    def test_memory_that_differs_since_a_gap_is_named(self):
        def program(run, wrong):
            x, y = run.alloc(), run.alloc()
            run.gap("outside the window", "paused")
            run.write_unseen(y, noise(wrong))
            run.sweep("resume")
            run.launch("step", {"x": x}, {x: noise(1)})
        for wrong, allocation in (False, None), (True, 2):
            report = self.diff(*self.both(program, False, wrong), "--within-windows")
            self.assertEqual(report.get("differs_since_gap"), allocation)


class Certainty(script.TestCase):
    def test_a_sweep_of_part_of_an_allocation_clears_no_other_part(self):
        def program(run, stray):
            memory = run.alloc(8 * CHUNK)
            near, far = memory.piece(0, 64), memory.piece(6 * CHUNK, 64)
            run.launch("guilty", {"x": near}, {near: noise(1, 64), far: noise(stray, 64)},
                       reads=[memory.part(0, 64)])
            run.op("sweep", [memory.part(CHUNK, 64)], first=1, last=1)
            run.launch("innocent", {"x": near}, {near: noise(2, 64)})
        self.assert_first(*self.both(program), certain=False,
                          window={"first_launch": 1, "last_launch": 2})

    def test_a_change_in_what_a_kernel_only_ever_reads(self):
        def program(run, stray):
            x, y, own = run.alloc(), run.alloc(), run.alloc()
            run.launch("reader", {"y": y, "x": x}, {y: noise(1)})
            run.launch("guilty", {"own": own}, {own: noise(2), x: noise(stray)})
            run.launch("reader", {"y": y, "x": x}, {y: noise(stray)})
        self.assert_first(*self.both(program), certain=False,
                          window={"first_launch": 1, "last_launch": 3})

    def test_a_change_in_what_is_declared_read_only(self):
        def program(run, stray):
            x, y, own = run.alloc(), run.alloc(), run.alloc()
            run.launch("guilty", {"own": own}, {own: noise(2), x: noise(stray)})
            run.launch("reader", {"y": y, "x": x.of("const float")}, {y: noise(stray)})
        self.assert_first(*self.both(program), certain=False,
                          window={"first_launch": 1, "last_launch": 2})

    def test_a_flag_that_the_host_set_sooner_in_one_run(self):
        def program(run, sooner):
            flag, x = run.alloc(4, "pinned"), run.alloc()
            run.write_unseen(flag, b"\2\0\0\0" if sooner else b"\1\0\0\0")
            run.launch("delay", {"flag": flag}, {flag: b"\2\0\0\0"})
            run.launch("work", {"x": x}, {x: noise(1)})
        self.assert_same(*self.both(program))

    def test_a_kernel_that_one_run_launches_more_often(self):
        def program(run, other):
            x, y = run.alloc(), run.alloc()
            for size in (1, 2, 3, 4) if other else (1, 5, 4):
                run.launch("trial", {"x": x, "n": script.integer(size)}, {x: noise(size)})
            run.launch("work", {"y": y}, {y: noise(0)})
            run.download(y)
        self.assert_first(*self.both(program), certain=False, reaches_host=False)

    def test_a_gap_before_it(self):
        def program(run, wrong):
            x = run.alloc()
            run.gap("an image is not followed")
            run.launch("hidden", {})
            run.launch("export", {"x": x}, {x: noise(wrong)})
        tapes = self.both(program)
        self.assert_first(*tapes, certain=False, after_gap=True,
                          window={"first_launch": 1, "last_launch": 2})
        self.assertIn("gap", self.said("diff", *tapes))

    def test_seeds(self):
        def program(run, symbol, seed):
            x = run.alloc()
            run.launch(symbol, {"x": x, "state": [noise(seed, 8), bytes(16)]}, {x: noise(seed)})
        for symbol, certain in ("philox_uniform", True), ("fill", False):
            tapes = [self.tape(program, symbol, seed, declared=False) for seed in (1, 2)]
            self.assert_first(*tapes, detail="seed", argument=1, certain=certain)

    def test_a_declared_seed(self):
        def program(run, seed):
            x = run.alloc()
            run.launch("draw", {"x": x, "seed": Number("ulong", pack("Q", [seed]))},
                       {x: noise(seed)})
        first = self.assert_first(*self.both(program, 1, 2), cause="launch", detail="seed")
        self.assertIn("seed", first["advice"])

    def test_bytes_are_padding_only_once_they_have_done_no_harm(self):
        def program(run, wrong, calls):
            x = run.alloc()
            for call in range(calls):
                stack = pack("Q", [0x7ffd_0000_0000 + 48 * run.pid])
                run.launch("kernel", {"p": [x, noise(f"{run.pid} {call}", 24), stack]},
                           {x: noise(f"{call} {wrong and call == 0}")})
                run.set(x, 0)
        for calls, certain in (1, False), (2, True):
            self.assert_first(*(self.tape(program, wrong, calls, declared=False)
                                for wrong in (False, True)), launch=1, cause="result",
                              certain=certain)

    def test_a_flag_of_one_byte(self):
        def program(run, flag):
            x = run.alloc()
            run.launch("kernel", {"x": x, "flag": Number("", bytes([flag]))}, {x: noise(flag)})
        self.assert_first(*self.both(program, declared=False), cause="launch", argument=1)

    def test_memory_that_nothing_set(self):
        def program(run):
            x, y = run.alloc(), run.alloc()
            run.set(y, 0)
            run.launch("take", {"x": x, "y": y}, {y: noise(run.fill)})
        self.assert_first(self.tape(program, fill=0), self.tape(program, fill=255), launch=1,
                          detail="uninitialized", certain=False)


class Races(script.TestCase):
    def test_a_block_that_is_handed_out_while_another_stream_reads_it(self):
        def program(run, unlucky):
            memory = run.alloc(2 * CHUNK)
            block, out = memory.part(0, 256), memory.part(CHUNK, 256)
            run.launch("produce", {"x": run.hand_out(block)}, {block: noise(1, 256)}, stream=1)
            run.wait(2, 1)
            run.launch("consume", {"x": block, "out": run.hand_out(out)},
                       {out: noise(unlucky, 256)}, stream=2)
            run.launch("clobber", {"x": run.hand_out(block)}, {block: noise(2, 256)}, stream=1)
        first = self.assert_first(*self.both(program, ordered=True), launch=2, detail="race")
        self.assertEqual(first["with"]["kernel"], "clobber")

    def test_waits_through_the_host_or_a_third_stream_order_it(self):
        def program(run, wrong, way):
            x, y = run.alloc(), run.alloc()
            run.launch("produce", {"x": x}, {x: noise(1)}, stream=1)
            for waiting, awaited in way:
                run.wait(waiting, awaited)
            run.launch("consume", {"x": x, "y": y}, {y: noise(wrong)}, stream=2)
        for way, detail in ([], "race"), ([(0, 1)], "result"), ([(3, 1), (2, 3)], "result"):
            self.assert_first(*(self.tape(program, wrong, way, ordered=True)
                                for wrong in (False, True)), launch=2, detail=detail, certain=True)


class OtherStreams(script.TestCase):
    def either_way(self, program, **options):
        a, b = self.both(program, ordered=True, **options)
        return (a, b), (b, a)

    def test_an_ordered_write_that_changes_sides_with_its_reader(self):
        def program(run, late):
            x, y = run.alloc(), run.alloc()
            run.launch("set", {"x": x}, {x: noise(1)}, stream=1)
            work = [("add", {"x": x}, {x: noise(2)}, 2),
                    ("scale", {"x": x, "y": y}, {y: noise(f"y {late}")}, 1)]
            for name, arguments, writes, stream in work[::-1 if late else 1]:
                run.wait(stream, 3 - stream)
                run.launch(name, arguments, writes, stream=stream)
            run.download(y, stream=1)
        for tapes in self.either_way(program):
            first = self.assert_first(*tapes, kernel="scale", cause="sequence", detail="order")
            self.assertEqual(first["with"]["kernel"], "add")

    def moved_work(self, run, moved, wrong, last=False, depends=False):
        x, y, z = (run.alloc() for _ in "xyz")
        run.launch("set", {"x": x}, {x: noise(1)}, stream=1)

        def count():
            run.launch("count", {"z": x if depends else z}, {x if depends else z: noise(2)},
                       stream=1)
            run.download(z.part(0, 4, bounded=False), stream=1)

        if moved and last:
            count()
        run.wait(2, 1)
        run.launch("scale", {"x": x, "y": y, "by": real(2 + (moved and wrong))},
                   {y: noise(moved and wrong)}, stream=1 + moved)
        run.download(y, stream=1 + moved)
        run.wait(1, 2)
        if not (moved and last):
            count()

    def test_work_that_moved_to_another_stream_is_compared(self):
        for last in False, True:
            for tapes in self.either_way(lambda run, b: self.moved_work(run, b, False, last)):
                self.assert_same(*tapes)
            for tapes in self.either_way(lambda run, b: self.moved_work(run, b, True, last)):
                self.assert_first(*tapes, kernel="scale", detail="scalar", reaches_host=True)

    def test_results_that_do_not_pair_are_not_the_same(self):
        def program(run, b):
            self.moved_work(run, b, True, last=True, depends=True)
            x = run.alloc()
            run.launch("end", {"x": x}, {x: noise(3)}, stream=1)
        moved, plain = self.either_way(program)[1]
        self.assert_inconclusive(moved, plain, because="read other bytes back")

    def pool(self, workers, wrong=None):
        run = Run(ordered=True)
        buffers = [(run.alloc(), run.alloc()) for _ in range(3)]
        for job, worker in enumerate(workers):
            (x, y), stream = buffers[int(worker)], int(worker) + 1
            run.upload(x, noise(job), stream=stream)
            run.launch("scale", {"x": x, "y": y, "by": real(2 + (job == wrong))},
                       {y: noise(f"{job} {job == wrong}")}, stream=stream)
            run.download(y, stream=stream)
        return self.save(run)

    def test_jobs_that_go_to_other_workers_are_no_difference(self):
        plain = self.pool("012012")
        for workers in "012021", "001122", "011110", "210000":
            with self.subTest(workers):
                self.assertNotEqual(self.diff(plain, self.pool(workers))["verdict"], "different")
                for wrong in 0, 4:
                    report = self.diff(plain, self.pool(workers, wrong))
                    self.assertNotEqual(report["verdict"], "same")
                    self.assertEqual([origin for origin in report["origins"] if origin["certain"]
                                      and origin["detail"] != "scalar"], [])

    def test_another_buffer_that_no_operation_has_used_yet(self):
        def program(run, other):
            given = [run.alloc(contents=noise(name)) for name in "ab"]
            y = run.alloc()
            run.launch("scale", {"x": given[other], "y": y}, {y: noise(other)})
        self.assert_first(*self.both(program), launch=1, detail="other_buffer")


class Writers(script.TestCase):
    def pipeline(self):
        run = Run()
        memory = run.alloc(CHUNK)
        x, w, h, y, other = (run.hand_out(memory.part(512 * i, 500)) for i in range(5))
        run.upload(x, noise("x", 500))
        run.launch("init", {"w": w}, {w: noise("w", 500)})
        run.launch("hidden", {"x": x, "h": h}, {h: noise("h", 500)})
        run.launch("unrelated", {"other": other}, {other: noise("other", 500)})
        run.launch("head", {"h": h, "w": w, "y": y}, {y: noise("y", 500)})
        return self.save(run)

    def why(self, tape, *flags, status=0):
        lines = self.said("why", tape, "--json", *flags, status=status).splitlines()
        return [(op["depth"], op.get("kernel", op["type"]), op.get("argument"))
                for op in map(json.loads, lines)]

    def test_why_lists_what_fed_a_launch_nearest_first(self):
        tape = self.pipeline()
        self.assertEqual(self.why(tape, "--launch", 4),
                         [(1, "hidden", 0), (1, "init", 1), (2, "copy", 0)])
        self.assertEqual(self.why(tape, "--launch", 4, "--depth", 1, "--argument", 0),
                         [(1, "hidden", 0)])
        self.assertEqual(self.why(tape, "--launch", 4, "--argument", "w"), [(1, "init", 1)])
        self.assertIn("feeds argument 0 of launch 2",
                      self.said("why", tape, "--launch", 4, status=0))

    def test_why_refuses_what_is_not_there(self):
        tape = self.pipeline()
        for flags, naming in (([], "--launch"), (["--launch", 9], "no launch 9"),
                              (["--launch", 4, "--argument", 3], "no argument"),
                              (["--launch", 4, "--depth", 0], "--depth")):
            self.assert_refused("why", tape, *flags, naming=naming)

    def test_why_says_when_it_may_lack_some(self):
        run = Run()
        x = run.alloc()
        run.gap()
        run.launch("reader", {"x": x})
        self.assertEqual(self.why(self.save(run), "--launch", 1, status=3), [])

    def test_an_overrun_is_the_last_writer_of_its_neighbour(self):
        run = Run()
        memory = run.alloc(CHUNK)
        out, bias, y = (run.hand_out(memory.part(512 * i, 500)) for i in range(3))
        run.launch("ones", {"bias": bias}, {bias: noise(1, 500)})
        run.launch("overrun", {"out": out}, {out: noise(2, 600)}, neighbours=[bias])
        run.launch("beside", {"y": y}, {y: noise(3, 500)})
        run.launch("reader", {"bias": bias})
        self.assertEqual(self.why(self.save(run), "--launch", 4, "--depth", 1), [(1, "overrun", 0)])


if __name__ == "__main__":
    harness.main()
