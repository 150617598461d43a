"""Runs a test file again in the system's Python, which has PyOpenCL, with the built package."""

import os
import sys
from pathlib import Path

import harness

PYTHON = "/usr/bin/python3"
HERE = Path(__file__).resolve().parent
MODEL = HERE / "model.py"
PATH = f"{harness.BUILD / 'python'}:{HERE}:{Path(harness.__file__).parent}"


def restart():
    if os.environ.get("PYTHONPATH") != PATH:
        os.execve(PYTHON, [PYTHON, *sys.argv],
                  {**os.environ, **harness.sanitizer_environment(), "PYTHONPATH": PATH})
