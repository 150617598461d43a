"""A long read shows its progress on a terminal, and leaves none of it behind."""

import os
import pty
import subprocess
import termios
import time
from pathlib import Path

import harness


class Progress(harness.TestCase):
    def test_it_is_erased_before_the_report_goes_on(self):
        self.execute(harness.PROGRAMS / "html_long_tape", "a.tape", 10_000, 0)
        ours, theirs = pty.openpty()
        # Holding up its heading makes the read a long one, however fast the machine is.
        termios.tcflow(theirs, termios.TCOOFF)
        with subprocess.Popen([harness.KERNTAPE, "show", "a.tape", "--summary"], cwd=self.folder,
                              stdout=theirs, stderr=theirs,
                              env={"TERM": "xterm", "NO_COLOR": "1"}) as reading:
            maps = Path(f"/proc/{reading.pid}/maps")
            while reading.poll() is None and "events.log" not in maps.read_text():
                time.sleep(0.01)
            time.sleep(0.3)
            termios.tcflow(theirs, termios.TCOON)
            os.close(theirs)
            printed = b""
            while b"launches" not in printed:
                printed += os.read(ours, 4096)
        os.close(ours)
        self.assertRegex(printed, rb"\n(\r\033\[KReading: [\d,]+ operations)+\r\033\[K\r\nDevice")


if __name__ == "__main__":
    harness.main()
