"""What each --kerntape check records, and its findings as failure messages."""

from __future__ import annotations

import dataclasses
import shlex
from pathlib import Path
from typing import Any, Callable, NamedTuple

from .._commands import audit, find_nan
from .._results import Finding
from .._tape import open

# As it is told when the fate is in doubt, and when it is certain.
FATES = {"reached_host": ("may reach the host", "reaches the host"),
         "live": ("may stay in memory", "stays in memory"),
         "discarded": ("is discarded", "is discarded")}


@dataclasses.dataclass
class Verdicts:
    findings: list[tuple[str, str]] = dataclasses.field(default_factory=list)  # range, message
    doubts: list[str] = dataclasses.field(default_factory=list)


def place(finding: Finding) -> str:
    context = finding.context
    parts = [context.operator, context.module and f"in {context.module}",
             context.file and f"from {context.file}:{context.line}"]
    what = f"{finding.kernel} (launch {finding.launch})" if finding.launch else f"a {finding.type}"
    return "\n  ".join(filter(None, [what, ", ".join(filter(None, parts))]))


def message(headline: str, finding: Finding, *more: str | None) -> tuple[str, str]:
    lines = [f"kerntape: {headline}", place(finding), *more]
    return finding.range or "", "\n  ".join(filter(None, lines))


def judge_audit(tape: Path) -> Verdicts:
    result = audit(tape)
    return Verdicts([message(f"{finding.check}: {finding.summary}", finding,
                             f"with {place(finding.with_)}" if finding.with_ else None,
                             "This is not certain." if finding.certain is False else None,
                             finding.advice and f"To avoid it:  {finding.advice}")
                     for finding in result.findings], list(result.get("reasons", [])))


def nan_message(origin: Finding, tape: Path, process: int | None) -> tuple[str, str]:
    fate = FATES[str(origin.fate)][origin["fate_certain"]]
    show = f"kerntape show {shlex.quote(str(tape))} --process {process} --launch {origin.launch}"
    return message(f"a NaN is made, and {fate}", origin,
                   f"It wrote {origin['count']} of them, as {origin['element_type']} "
                   f"({origin['confidence']}).",
                   f"To see its inputs:  {show}" if origin.launch else None)


def judge_nan(tape: Path) -> Verdicts:
    verdicts = Verdicts()
    processes = open(tape).processes
    for process in processes:
        result = find_nan(process)
        for origin in result.origins or []:
            if origin.fate != "intended":
                verdicts.findings.append(nan_message(origin, tape, process.process))
        if result.reason:
            verdicts.doubts.append(result.reason)
        if result.get("origins_left_out"):
            verdicts.doubts.append(f"{result['origins_left_out']} more origins of NaNs are not "
                                   "listed, so tests that passed may have some")
    if not processes:
        verdicts.doubts.append("no test made a GPU call")
    return verdicts


class Check(NamedTuple):
    recording: dict[str, Any]
    judge: Callable[[Path], Verdicts]
    command: str


CHECKS = {"audit": Check({"audit": "all"}, judge_audit, "audit"),
          "nan": Check({}, judge_nan, "show --nan")}
