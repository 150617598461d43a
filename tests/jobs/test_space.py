"""When the tape can grow no more, the program runs on and the tape stays readable."""

import resource
import sys

import harness
import job
from job import PROGRAM

LAUNCHES = 12000
NOISE = PROGRAM, "noise", 0, LAUNCHES


class SpaceTest(job.TestCase):
    def assert_stops_early(self, run, cause):
        """`run` records NOISE at a level, to the folder of that name."""
        whole = self.record(*NOISE)
        for level in "digest", "full":
            with self.subTest(level=level):
                result = run("-o", level, "--level", level, "--", *NOISE)
                self.assertEqual(result.stdout, whole.stdout)
                self.assertRegex(result.stderr, f"recording stops here.*{cause}")
                self.assertIn("stops early", self.kerntape("check", level).stdout)
                finished = self.finished_launches(level)
                self.assertTrue(0 < len(finished) < LAUNCHES, len(finished))
                self.assertEqual(finished, list(range(1, len(finished) + 1)))
                self.assert_inconclusive(whole.tape, level)

    def on_disk(self, size, script, *command):
        """Runs a line of shell on an empty disk of that size, and then copies its files out."""
        (self.folder / "disk").mkdir(exist_ok=True)
        return self.unshare("--mount", f"mount -t tmpfs -o size={size} none disk", "sh", "-c",
                            f"cd disk; {script}; status=$?; cp -R . ..; exit $status", "sh",
                            *command)

    def test_a_disk_that_fills(self):
        self.assert_stops_early(
            lambda *words: self.execute(*self.on_disk("1m", '"$@"', harness.KERNTAPE, "record",
                                                      *words)), "the disk is full")

    def test_a_disk_that_is_full_from_the_start(self):
        """For every small amount of room: the program runs, or record says at once why not."""
        untraced = self.execute(PROGRAM, "small")
        for pages in range(12):
            with self.subTest(pages=pages):
                result = self.execute(*self.on_disk(
                    f"{4 * pages + 4}k", 'echo >filler; "$@"', harness.KERNTAPE, "record", "-o",
                    pages, "--level", "full", "--", PROGRAM, "small"), status=None)
                if result.returncode == 2:
                    self.assertRegex(result.stderr, r"\Akerntape: .*the disk is full\n\Z")
                    self.assertFalse((self.folder / str(pages)).exists())
                    continue
                self.assertEqual((result.returncode, result.stdout), (0, untraced.stdout))
                self.assertNotIn("no GPU call", result.stderr)
                self.kerntape("check", pages)
                self.kerntape("show", pages)

    def test_a_limit_on_file_sizes_raises_no_signal(self):
        def limit():
            # PoCL's compiler writes files of a megabyte.
            resource.setrlimit(resource.RLIMIT_FSIZE, (3 << 20, 3 << 20))

        self.assert_stops_early(lambda *words: self.kerntape("record", *words, preexec_fn=limit),
                                "the limit on file sizes")

    def test_max_size(self):
        self.assert_stops_early(lambda *words: self.kerntape("record", "--max-size", "1M", *words),
                                "its size limit")
        for level in "digest", "full":
            self.assertLessEqual(job.size_of(self.folder / level), 1 << 20)

    def test_digests_outlast_snapshots(self):
        noise = PROGRAM, "noise", 0, 300
        capped = self.record_faithfully(*noise, flags=["--level", "full", "--max-size", "4M"])
        self.assertIn("no more memory is stored", capped.stderr)
        self.assertEqual(self.finished_launches(capped.tape), list(range(1, 301)))
        self.assert_same(capped.tape, self.record(*noise).tape)
        self.kerntape("replay", capped.tape, "--launch", 2)
        self.assert_refused("replay", capped.tape, "--launch", 300, naming="launch 300")

    def test_processes_share_one_cap(self):
        script = '"$0" noise 0 200 & "$0" noise 0 200; wait; "$0" noise 0 200'
        tape = self.record("sh", "-c", script, PROGRAM,
                           flags=["--level", "full", "--max-size", "4M"]).tape
        self.assertLessEqual(job.size_of(tape), 4 << 20)
        self.assertEqual(self.launch_counts(tape), [200] * 3)

    def test_the_count_is_read_under_its_lock_as_nfs_needs(self):
        """Another host uses up the cap, and writes that down only as it lets go of the lock."""
        other_host = ("import fcntl, subprocess, sys, time\n"
                      "count = open('1.tape/space-used', 'wb', buffering=0)\n"
                      "fcntl.flock(count, fcntl.LOCK_EX)\n"
                      "rank = subprocess.Popen(sys.argv[1:])\n"
                      "time.sleep(1)\n"
                      "count.write((4 << 20).to_bytes(8, 'little'))\n"
                      "count.close()\n"
                      "rank.wait()")
        result = self.record(sys.executable, "-c", other_host, PROGRAM, "noise", 0, 2,
                             flags=["--max-size", "4M"], status=None)
        self.assertIn("its size limit", result.stderr)


if __name__ == "__main__":
    harness.main()
