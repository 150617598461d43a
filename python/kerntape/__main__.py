"""The command `kerntape`, and `python -m kerntape`."""

import os
import signal
import sys
from pathlib import Path

from ._native import COMMAND


def main() -> None:
    # A recorded program must not inherit what Python changes at its start: two signals, and in
    # the C locale a variable.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    given = Path("/proc/self/environ").read_bytes()
    entries = (entry.partition(b"=") for entry in given.split(b"\0"))
    os.execve(COMMAND, ["kerntape", *sys.argv[1:]],
              {name: value for name, _, value in entries if name})


if __name__ == "__main__":
    main()
