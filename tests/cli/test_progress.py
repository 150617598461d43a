"""A long read shows its progress on a terminal, and leaves none of it behind."""

import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import harness


class Progress(harness.TestCase):
    def test_it_is_erased_before_the_report(self):
        self.execute(harness.PROGRAMS / "html_long_tape", "a.tape", 300_000, 0)
        ours, theirs = pty.openpty()
        with subprocess.Popen([harness.KERNTAPE, "why", "a.tape", "--launch", "300000"],
                              cwd=self.folder, stdout=theirs, stderr=theirs,
                              env={"TERM": "xterm", "NO_COLOR": "1"}) as reading:
            os.close(theirs)
            # However fast the machine is, this makes the read a long one.
            maps = Path(f"/proc/{reading.pid}/maps")
            while reading.poll() is None and "events.log" not in maps.read_text():
                pass
            reading.send_signal(signal.SIGSTOP)
            time.sleep(0.3)
            reading.send_signal(signal.SIGCONT)
            printed = b""
            with open(ours, "rb", buffering=0) as terminal:
                while b"Launch" not in printed:
                    printed += terminal.read(4096)
                reading.kill()
        self.assertRegex(printed, rb"^(\r\033\[KReading: [\d,]+ operations)+\r\033\[KLaunch")


if __name__ == "__main__":
    harness.main()
