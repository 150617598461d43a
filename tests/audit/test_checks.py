"""Each flaw is found in one run, its mended form is clean, and the program is not disturbed."""

import harness
from audited import PlayerTest

VARYING = """
    x, sums = allocate(2048), allocate(4)
    launch("ramp", x, n=2048)
    for step in range(20):
        zero(sums, 4)
        launch("total", sums, x, 2048)
        launch("tally", x, x, 2048)
"""


class Nondeterministic(PlayerTest):
    def test_only_the_kernel_that_varies_is_listed(self):
        found = self.assert_finds(self.play(VARYING, "--repeat", 9), check="nondeterministic",
                                  kernel="total", launch=2, launches=20)
        self.assertTrue(2 <= found["results"] <= found["runs"], found)
        self.assertTrue(0 < found["count"] <= found["checked"] < 20, found)
        self.assertTrue(0 < found["max_relative"] < 0.1, found)
        self.assertEqual(found["buffer"]["argument"], 0)

    def test_each_test_is_checked_afresh(self):
        report = self.play("""
            x, sums = allocate(2048), allocate(4)
            launch("ramp", x, n=2048)
            for name in "abcd":
                with named_range(f"test:{name}"), named_range("inner"):
                    zero(sums, 4)
                    launch("total", sums, x, 2048)
        """, "--repeat", 9)
        self.assertEqual(sorted(found["launch"] for found in report["findings"]), [2, 3, 4, 5])

    def test_inside_a_graph(self):
        self.assert_finds(self.play("""
            x, sums = allocate(2048), allocate(4)
            with graph(executions=3):
                launch("ramp", x, n=2048)
                zero(sums, 4)
                launch("total", sums, x, 2048)
        """), check="nondeterministic", kernel="total", graph=1, launches=3)

    def test_the_program_goes_on_from_its_own_result(self):
        self.assert_clean(self.play_faithfully("""
            x, y = tensor(1000, at=0), tensor(1000, at=1024)
            launch("ramp", x, n=1000)
            zero(y, 1000)
            for step in range(3):
                launch("accumulate", y, x, 1000)
                launch("count_calls", x)
            with graph(executions=4):
                launch("accumulate", y, y, 1000)
            show(x, 1000)
            show(y, 1000)
        """))

    def test_on_the_stream_of_a_thread(self):
        self.assert_clean(self.play_faithfully("""
            main, x = c_void_p(2), allocate(100)
            zero(x, 100)
            launch("accumulate", x, x, 100)
            show(x, 100)
        """))


class Uninitialized(PlayerTest):
    def test_a_block_that_is_handed_out_again(self):
        script = """
            x, old = tensor(1000, at=0), tensor(1000, at=1024)
            launch("ramp", x, n=1000)
            launch("twice", old, x, 1000)
            release(old)
            sums = tensor(1000, at=1024)
            {}
            launch("accumulate", sums, x, 1000)
            show(sums, 1000)
        """
        found = self.assert_finds(self.play_faithfully(script.format("")), check="uninitialized",
                                  kernel="accumulate")
        self.assertEqual((found["with"]["kernel"], found["buffer"]["argument"]), ("twice", 0))
        self.assert_clean(self.play(script.format("zero(sums, 1000)")))

    def test_a_reader_of_sums_that_began_unset_is_not_blamed_as_well(self):
        self.assert_finds(self.play("""
            x, sums, y = allocate(9), allocate(9), allocate(9)
            launch("ramp", x, n=9)
            launch("accumulate", sums, x, 9)
            launch("twice", y, sums, 9)
        """), check="uninitialized", kernel="accumulate")

    def test_what_an_earlier_operation_left_out(self):
        for first in ('launch("ramp", x, n=4999)', 'launch("every_other", x, n=5000)',
                      "zero(x + 4, 4999)"):
            script = f'x, y = allocate(5000), allocate(5000)\n{first}\nlaunch("twice", y, x, 5000)'
            with self.subTest(first):
                found = self.assert_finds(self.play(script), check="uninitialized", kernel="twice")
                self.assertEqual(found["buffer"]["argument"], 1)

    def test_a_plain_copy_of_unset_bytes(self):
        self.assert_finds(self.play('launch("duplicate", allocate(99), allocate(99), 99)'),
                          check="uninitialized")

    def test_unset_bytes_that_nothing_reads(self):
        self.assert_clean(self.play("""
            x, y = allocate(5000), allocate(5000)
            launch("ramp", x, y, 100)
            launch("twice", y, x, 100)
            launch("every_other", x, n=5000, k=0)
            launch("every_other", x, n=5000, k=1)
            launch("twice", y, x, 5000)
        """))

    def test_sums_that_vary_and_start_from_nothing(self):
        report = self.play("""
            x, sums = allocate(2048), allocate(4)
            launch("ramp", x, n=2048)
            launch("total", sums, x, 2048)
        """)
        self.assertEqual({finding["check"] for finding in report["findings"]},
                         {"nondeterministic", "uninitialized"})

    def test_a_tensor_of_a_graph(self):
        self.assert_finds(self.play("""
            x = tensor(100, at=0)
            launch("ramp", x, n=100)
            with graph(executions=2):
                sums = tensor(100, at=1024)
                launch("accumulate", sums, x, 100)
                release(sums)
        """), check="uninitialized", kernel="accumulate", count=2)


class OutOfBounds(PlayerTest):
    def stray(self, launches, **expected):
        return self.assert_finds(self.play_faithfully(f"""
            before, own, after = (tensor(90, at=128 * i) for i in range(3))
            for each in before, own, after: launch("ramp", each, n=90)
            {launches}
            show(after, 90)
        """), check="out_of_bounds", launch=4, **expected)

    def test_into_a_neighbour(self):
        found = self.stray('launch("overrun", own, n=90, k=50)', distance=152, side="after")
        self.assertEqual((found["victim"]["kind"], found["with"]["launch"]), ("tensor", 3))

    def test_zeros_into_padding_that_held_zeros(self):
        found = self.stray('launch("clear_too_much", own, n=90, k=1)', distance=0)
        self.assertEqual((found["victim"]["kind"], found["victim"]["bytes"]), ("padding", 4))

    def test_before_the_start(self):
        self.stray('launch("poke", own, n=90, k=-100)', side="before", detail="write")

    def test_through_a_pointer_to_a_freed_block(self):
        found = self.stray('release(own); launch("ramp", own, n=90, k=1)')
        self.assertEqual(found["victim"]["kind"], "free_block")

    def test_a_read_that_changes_the_result(self):
        self.stray('launch("look_ahead", before, own, 90, k=1)', detail="read")

    def test_far_off_it_is_not_certain_and_not_run_again(self):
        report = self.play_faithfully("""
            own, far = tensor(90, at=0), tensor(90, at=200000)
            for each in own, far: launch("ramp", each, n=90)
            launch("poke", own, n=90, k=200000)
            show(far, 90)
        """)
        self.assert_finds(report, check="out_of_bounds", certain=False)
        self.assertEqual([item["kernel"] for item in report["unchecked"]], ["poke"])

    def test_a_launch_that_is_not_checked_leaves_a_doubt(self):
        report = self.play("""
            own, other = allocate(90), allocate(90)
            zero(own, 90)
            for step in range(40):
                launch("poke", own, n=90, k=(other - own) // 4 if step == 30 else step)
        """)
        self.assertIn("changed though no launch was given it", report["reasons"][0])


STREAMS = """
    side, x, y = new_stream(), allocate(5000), allocate(5000)
    for each in x, y: launch("ramp", each, n=5000)
    finish()
"""


class Races(PlayerTest):
    def test_one_pairs_proof_does_not_convict_a_pair_in_other_roles(self):
        found = self.assert_finds(self.play("""
            side, x, y, z = new_stream(), allocate(99), allocate(99), allocate(99)
            for each in x, y, z: launch("ramp", each, n=99)
            for written, unused in (y, x), (x, y):
                finish()
                launch("ramp", written, unused, 99, 1, on=side)
                launch("accumulate", x, z, 99)
        """), check="race", launch=7)
        self.assertEqual(found["with"]["launch"], 6)

    def race(self, lines, *flags):
        return self.play(STREAMS + "    " + lines, *flags)

    def test_a_read_that_does_not_wait_for_its_writer(self):
        script = 'launch("ramp", x, n=5000, k=1); {}launch("twice", y, x, 5000, on=side)'
        found = self.assert_finds(self.race(script.format("")), check="race", kernel="twice")
        self.assertEqual(found["with"]["launch"], 3)
        self.assertIn("script.py", "".join(found["stack"]))
        self.assert_clean(self.race(script.format("wait(side, main); ")))

    def test_a_pointer_that_is_not_used(self):
        self.assert_clean(self.race('zero(x, 5000); launch("ramp", y, x, 5000, on=side)'))

    def test_two_streams_on_two_halves(self):
        self.assert_clean(self.race("""for step in range(20):
        for at, on in (0, main), (10000, side):
            launch("accumulate", y + at, x + at, 2500, on=on)
            copy(x + at, y + at, 2500, on=on)"""))

    def test_a_block_that_is_reused_too_early(self):
        found = self.assert_finds(self.race("""for step in range(3):
        old = tensor(1000, at=0)
        launch("ramp", old, n=1000, k=step)
        wait(side, main)
        launch("twice", y, old, 1000, on=side)
        release(old)
        new = tensor(1000, at=0)
        launch("every_other", new, n=1000)
        finish()
        release(new)"""), check="race", kernel="every_other", count=3)
        self.assertEqual(found["with"]["kernel"], "twice")
        self.assertIn("is handed a block", found["summary"])

    def test_a_free_in_stream_order(self):
        self.assert_finds(self.race("""z = made("cuMemAllocAsync", c_size_t(400), main).value
    launch("ramp", z, n=100)
    wait(side, main)
    launch("twice", y, z, 100, on=side)
    call("cuMemFreeAsync", c_uint64(z), main)"""), check="race", type="free", certain=False)

    def test_the_host_changes_a_source_that_has_been_read_already(self):
        script = """host = pinned(5000)
    copy(x, host, 5000)
    launch("twice", y, x, 5000)
    {}
    host_fill(host, 5000, 1)"""
        self.assert_finds(self.race(script.format("")), check="race", detail="source_changed")
        self.assert_clean(self.race(script.format("finish()")))

    def test_a_host_function_on_another_stream_frees_a_source(self):
        self.assert_clean(self.race("""host = pinned(5000)
    for step in range(3):
        host_fill(host, 5000, step)
        copy(x, host, 5000)
        wait(side, main)
        host_function(lambda: None, side).wait()"""))

    def test_a_host_function_on_another_stream_fills_a_source(self):
        self.assert_clean(self.race("""host, issued = pinned(5000), threading.Timer(0.1, int)
    issued.start()
    filled = host_function(lambda: issued.join() or host_fill(host, 5000, 1), side)
    wait(main, side)
    copy(x, host, 5000)
    finish()"""))

    def test_the_device_may_change_a_source(self):
        self.assert_clean(self.race("""host = pinned(5000)
    for step in range(2):
        copy(x, host, 5000)
        launch("accumulate", y, x, 5000)
        copy(host, y, 5000)"""))

    def test_an_ordinary_tape_shows_it_without_proof(self):
        script = STREAMS + '    zero(x, 5000); {}launch("twice", y, x, 5000, on=side)'
        racy, ordered = (self.record(*self.player(script.format(wait))).tape
                         for wait in ("", "wait(side, main); "))
        self.assert_finds(self.audit(racy), check="race", kernel="twice", certain=False)
        self.assert_clean(self.audit(ordered))
        self.assertEqual(self.audit(ordered, "--check", "uninitialized")["verdict"], "inconclusive")


class Room(PlayerTest):
    def test_it_is_kept_between_checks_only_while_much_is_free(self):
        for device, is_kept in (4096, True), (1024, False):
            self.environment["KERNTAPE_DOUBLE_MIB"] = device
            report = self.play("""
                large, free = allocate(9 << 20), [c_size_t(), c_size_t()]
                call("cuMemGetInfo_v2", byref(free[0]), byref(c_size_t()))
                launch("ramp", large, n=10)
                call("cuMemGetInfo_v2", byref(free[1]), byref(c_size_t()))
                print(free[0].value - free[1].value >= 72 << 20)
            """, "--check", "nondeterministic", "--repeat", 1)
            self.assertEqual((report["verdict"], report["output"]), ("clean", [str(is_kept)]))


class NeverTwice(PlayerTest):
    def assert_unchecked(self, script, kernel, reason, *flags):
        report = self.play_faithfully(script, *flags)
        self.assertEqual((report["verdict"], report["findings"]), ("inconclusive", []), report)
        reasons = {item["kernel"]: item["reason"] for item in report["unchecked"]}
        self.assertIn(reason, reasons[kernel])

    def test_a_kernel_that_writes_to_the_host(self):
        self.assert_unchecked("""
            host, x = pinned(10), allocate(10)
            launch("ramp", x, n=10)
            launch("accumulate", host, x, 10)
            finish()
            print((c_float * 10).from_address(host)[:])
        """, "accumulate", "host")

    def test_a_kernel_that_prints(self):
        self.assert_unchecked('launch("speak", 0)', "speak", "prints")

    def test_a_kernel_that_waits_for_the_host(self):
        self.assert_unchecked("""
            flag, seen = pinned(1), allocate(1)
            launch("await_flag", seen, flag)
            host_fill(flag, 1, 5)
            show(seen, 1)
        """, "await_flag", "did not end", "--patience", 2)

    def test_a_kernel_that_waits_for_another_stream(self):
        report = self.play_faithfully("""
            side, flag, seen = new_stream(), allocate(1), allocate(1)
            zero(flag, 1)
            finish()
            made("cuModuleGetFunction", module, b"ramp")
            launch("await_flag", seen, flag)
            launch("ramp", flag, on=side)
            show(seen, 1)
        """, "--patience", 2, "--check", "nondeterministic")
        self.assertEqual([item["kernel"] for item in report["unchecked"]], ["await_flag", "ramp"])

    def test_a_kernel_that_waits_for_another_branch_of_its_graph(self):
        report = self.play("""
            side, flag, seen = new_stream(), allocate(1), allocate(1)
            zero(flag, 1)
            with graph(executions=1):
                wait(side, main)
                launch("await_flag", seen, flag)
                launch("ramp", flag, on=side)
                wait(main, side)
            show(seen, 1)
        """, "--patience", 2)
        self.assertEqual(report["output"][0].split()[0], "0.25")


class Command(PlayerTest):
    def test_suppressions(self):
        tape = self.play(VARYING)["tape"]
        for text, status in (("nondeterministic:total", 0), ("race:total", 1), ("*:^t*l$", 0),
                             ("nondeterministic:^otal", 1), ("all:player.py", 0), ("", 1),
                             ("\ufeff# ours\r\n\r\n Nondeterministic : 'total' # known\r\n", 0)):
            (self.folder / "known").write_text(text, newline="")
            self.kerntape("audit", tape, "--suppressions", "known", status=status)
        for text, cause in (("# one\nrace:x\ntotal\n", "known: line 3: 'total' is not of the form"),
                            ("racy:x", "line 1: 'racy' is none of"), ("\nrace:", "line 2: no pat"),
                            ("at::native::x", "CHECK:PATTERN"), ("#" * 2**21, "1 MiB at most")):
            (self.folder / "known").write_text(text)
            self.assert_refused("audit", "--suppressions", "known", "--", "true", naming=cause)

    def test_a_reproducer(self):
        found = self.assert_finds(self.play(VARYING, "--reproduce"), kernel="total")
        result = self.execute("make", "-s", "-C", found["reproducer"], "run", "CFLAGS=-O0",
                              status=None)
        self.assertRegex(result.stdout, r"Equal inputs gave \d+ different results")

    def test_one_check_alone(self):
        self.assert_clean(self.play(VARYING, "--check", "race,Out-Of-Bounds"))

    def test_a_program_that_fails_is_not_clean(self):
        report = self.play('launch("ramp", allocate(9), n=9); finish(); sys.exit(7)')
        self.assertEqual(report["reasons"], ["the program ended with status 7"])

    def test_wrong_usage(self):
        self.assert_refused("audit", "--check", "races", "--", "true", naming="'races' is none of")
        self.assert_refused("audit", "--repeat", "0", "--", "true", naming="--repeat")
        self.assert_refused("audit", "--", "true", naming="made no GPU call")
        self.assert_refused("audit", "absent.tape", "--json", naming="absent.tape")


if __name__ == "__main__":
    harness.main()
