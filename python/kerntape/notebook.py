"""A Jupyter kernel that runs under kerntape, and records within `kerntape.window()`."""

from __future__ import annotations

import importlib
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from ._native import COMMAND
from ._running import flags

DISPLAY_NAME = "Python (kerntape)"


def install(**options: Any) -> None:
    """Adds the kernel for this user and this Python. Keywords are options of `record`."""
    specification = {
        "argv": [str(COMMAND), "record", *flags({"only_profiled": True, **options}), "--",
                 sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"],
        "display_name": DISPLAY_NAME,
        "language": "python",
        # A signal would reach the kernel twice: directly, and through `record`.
        "interrupt_mode": "message",
    }
    manager = importlib.import_module("jupyter_client.kernelspec").KernelSpecManager()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.json").write_text(json.dumps(specification, indent=1))
        manager.install_kernel_spec(folder, "kerntape", user=True)
    print(f'Choose the kernel "{DISPLAY_NAME}", and record with `with kerntape.window():`')
