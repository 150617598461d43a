"""What a command costs the host, its children included."""

import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    processor_seconds: float
    elapsed_seconds: float
    peak_bytes: int  # resident, mapped files included
    status: int


def usage_of(command: Sequence[object], folder: str | Path | None = None,
             environment: Mapping[str, str] | None = None,
             stderr: int | None = subprocess.DEVNULL) -> Usage:
    start = time.perf_counter()
    with subprocess.Popen([str(word) for word in command], cwd=folder, env=environment,
                          stdout=subprocess.DEVNULL, stderr=stderr) as process:
        _, ended, used = os.wait4(process.pid, 0)
    return Usage(used.ru_utime + used.ru_stime, time.perf_counter() - start, used.ru_maxrss * 1024,
                 os.waitstatus_to_exitcode(ended))
