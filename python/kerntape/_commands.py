"""The commands as functions. Their options are keywords: rtol=1e-5, within_windows=True."""

from __future__ import annotations

import os
import subprocess
from typing import Any, Mapping, Sequence, TypeVar, Union

from ._errors import Error
from ._native import COMMAND
from ._results import Audit, Diff, Drift, Finding, NanSearch, Result, Why
from ._running import flags, json_lines, operand
from ._tape import Tape, open

AnyPath = Union[str, "os.PathLike[str]"]
Kind = TypeVar("Kind", bound=Result)


def answer(kind: type[Kind], words: list[str], options: Mapping[str, Any]) -> Kind:
    status, [data] = json_lines(words, options)
    return kind(data, status, words, options)


def in_its_process(tape: AnyPath, options: Mapping[str, Any]) -> Mapping[str, Any]:
    return {"process": tape.process, **options} if isinstance(tape, Tape) else options


def program_words(program: Sequence[AnyPath]) -> list[str]:
    if isinstance(program, str):
        raise TypeError('give the program as a list of words, such as ["python", "train.py"]')
    return ["--", *(os.fspath(word) for word in program)]


def record(program: Sequence[AnyPath], output: AnyPath, **options: Any) -> Tape:
    """Records a program, and opens the tape. If the program fails, the tape stays."""
    status = subprocess.call([str(COMMAND), "record", *flags({"output": output, **options}),
                              *program_words(program)])
    if status:
        raise Error(f"recording to {os.fspath(output)} ended with status {status}")
    return open(output)


def diff(a: AnyPath, b: AnyPath, **options: Any) -> Diff:
    """Where two runs begin to differ, and why."""
    return answer(Diff, ["diff", operand(a), operand(b)], options)


def drift(a: AnyPath, b: AnyPath, **options: Any) -> Drift:
    """Where the error jumps between two runs that launch other kernels."""
    return answer(Drift, ["drift", operand(a), operand(b)], options)


def find_nan(tape: AnyPath, **options: Any) -> NanSearch:
    """The operations that made NaNs, and what became of those."""
    return answer(NanSearch, ["show", "--nan", operand(tape)], in_its_process(tape, options))


def audit(subject: AnyPath | Sequence[AnyPath], **options: Any) -> Audit:
    """Checks a tape; or given a list of words, runs that program with every check."""
    if isinstance(subject, (str, os.PathLike)):
        return answer(Audit, ["audit", operand(subject)], options)
    status, [data] = json_lines(["audit", *program_words(subject)], options)
    of_the_report = {name: options.get(name) for name in ("check", "suppressions")}
    return Audit(data, status, ["audit", operand(data["tape"])], of_the_report)


def why(tape: AnyPath, launch: int, **options: Any) -> Why:
    """The operations whose results fed a launch."""
    status, lines = json_lines(["why", operand(tape)],
                               in_its_process(tape, {"launch": launch, **options}))
    feeders = Why(map(Finding, lines))
    feeders.complete = status == 0
    return feeders
