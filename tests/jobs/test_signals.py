"""However a run is stopped, its tape opens and holds every launch that had finished."""

import fcntl
import os
import pty
import random
import signal
import termios
import time

import harness
import job
from job import PROGRAM

RECORD = harness.KERNTAPE, "record", "--force", "-o", "tape"


def take_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class SignalTest(job.TestCase):
    def assert_holds_all(self, process, printed):
        """Reads to the end, where the program has last said how many launches had finished."""
        count = int((printed + process.stdout.read()).split()[-1])
        self.assertNotIn("Sanitizer", process.stderr.read())
        process.wait()
        self.assertEqual(self.finished_launches("tape")[:count], list(range(1, count + 1)))
        return self.kerntape("check", "tape").stdout

    def kill_once(self, chooser):
        level = chooser.choice(["digest", "digest", "replay", "full"])
        victim = chooser.choice(["group", "kerntape", "program"])
        in_start_up = chooser.random() < 0.3
        delay = chooser.uniform(0, 0.15 if in_start_up else 0.03)
        with self.subTest(level=level, victim=victim, in_start_up=in_start_up, delay=delay), \
                self.start(*RECORD, "--level", level, "--", "sh", "-c",
                           'echo $$ 0; exec "$0" endless', PROGRAM) as process:
            printed = process.stdout.readline() or self.fail(process.stderr.read())
            pids = {"group": -process.pid, "kerntape": process.pid,
                    "program": int(printed.split()[0])}
            if not in_start_up:
                printed = process.stdout.readline()
            time.sleep(delay)
            os.kill(pids[victim], signal.SIGKILL)
            self.assert_holds_all(process, printed)
            self.assertEqual(process.returncode,
                             128 + signal.SIGKILL if victim == "program" else -signal.SIGKILL)

    def test_200_kills(self):
        for seed in range(40 if harness.SANITIZE else 200):
            self.kill_once(random.Random(seed))

    def press_control_c(self, scenario):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        with self.start(*RECORD, "--", PROGRAM, scenario, stdin=terminal,
                        preexec_fn=take_terminal) as process:
            printed = process.stdout.readline()
            os.write(keyboard, b"\x03")
            checked = self.assert_holds_all(process, printed)
        return process.returncode, "stops early" in checked

    def test_control_c(self):
        self.assertEqual(self.press_control_c("endless"), (128 + signal.SIGINT, True))

    def test_a_program_that_handles_control_c_gets_it_once(self):
        self.assertEqual(self.press_control_c("graceful"), (41, False))

    def test_a_signal_for_kerntape_goes_on_to_the_program(self):
        with self.start(*RECORD, "--", PROGRAM, "graceful") as process:
            printed = process.stdout.readline()
            process.terminate()
            self.assertNotIn("stops early", self.assert_holds_all(process, printed))
        self.assertEqual(process.returncode, 41)

    def test_a_tape_that_is_being_written_opens_but_is_never_the_same(self):
        with self.start(*RECORD, "--", PROGRAM, "endless") as process:
            printed = process.stdout.readline()
            os.killpg(process.pid, signal.SIGSTOP)
            try:
                self.assertIn("still runs", self.kerntape("check", "tape").stdout)
                self.assert_inconclusive("tape", "tape")
            finally:
                os.killpg(process.pid, signal.SIGKILL)
            self.assert_holds_all(process, printed)


if __name__ == "__main__":
    harness.main()
