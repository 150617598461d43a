"""A flight recorder for GPU programs: reading tapes, and annotating the program that is recorded.

    tape = kerntape.open("run.tape")
    tape.launches[798].arguments[1].after
    kerntape.diff("a.tape", "b.tape").first.launch
"""

from ._annotations import is_recorded, mark, range, step, window
from ._buffers import Argument, Buffer
from ._commands import audit, diff, drift, find_nan, record, why
from ._errors import Error, NotStored
from ._fields import Context, Fields
from ._native import version as _version
from ._results import Audit, Diff, Drift, Finding, NanSearch, Why
from ._tape import Items, Mark, Operation, Step, Tape, open

__all__ = ["Argument", "Audit", "Buffer", "Context", "Diff", "Drift", "Error", "Fields", "Finding",
           "Items", "Mark", "NanSearch", "NotStored", "Operation", "Step", "Tape", "Why", "audit",
           "diff", "drift", "find_nan", "is_recorded", "mark", "open", "range", "record", "step",
           "why", "window"]

__version__: str


# The library is loaded only when it is needed, since pytest imports this package at every start.
def __getattr__(name: str) -> str:
    if name == "__version__":
        return _version()
    raise AttributeError(f"module 'kerntape' has no attribute {name!r}")
