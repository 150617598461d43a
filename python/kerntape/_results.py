"""The commands' answers as objects, with the keys of their JSON."""

from __future__ import annotations

import html
import os
import tempfile
from pathlib import Path
from typing import Any, ClassVar, Iterator, Mapping, Sequence

from ._fields import Context, Fields, table_of
from ._running import run


class Finding(Fields):
    """An operation that a command names."""

    type: str | None
    launch: int | None
    kernel: str | None
    range: str | None
    context: Context
    certain: bool | None
    cause: str | None
    detail: str | None
    check: str | None
    fate: str | None
    summary: str | None
    advice: str | None
    argument: int | None
    element: int | None
    reaches_host: bool | None
    in_b: Finding | None
    with_: Finding | None
    error: float | None
    depth: int | None

    _shown = ("check", "cause", "fate", "depth", "type", "launch", "kernel", "context", "certain")


Finding._classes = dict.fromkeys(["in_b", "with", "fed", "path"], Finding)


class Result(Fields):
    """`str` gives the command's text. That and the page each read the tapes again."""

    verdict: str
    reason: str | None

    _classes = dict.fromkeys(["first", "suspect", "origins", "findings", "unchecked", "nan",
                              "infinity", "first_unequal"], Finding)
    _shown = ("verdict", "reason")
    _listed: ClassVar[str]

    def __init__(self, data: Mapping[str, Any], status: int, words: Sequence[str],
                 options: Mapping[str, Any]) -> None:
        super().__init__(data)
        self.exit_status = status
        self._words, self._options, self._folder = words, options, os.getcwd()

    def __str__(self) -> str:
        return run(self._words, self._options, self._folder)[1]

    def write_html(self, path: str | os.PathLike[str]) -> None:
        run(self._words, {**self._options, "html": Path(path).absolute()}, self._folder)

    def rows(self) -> Iterator[dict[str, Any]]:
        """Flat rows of its findings, as `pandas.DataFrame` takes them."""
        return (Fields(each).row() for each in self.get(self._listed, []))

    def _repr_html_(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "page.html")
            self.write_html(path)
            page = html.escape(path.read_text("utf-8", "replace"))
        return ('<iframe sandbox="allow-scripts" style="width: 100%; height: 640px; border: 0" '
                f'srcdoc="{page}"></iframe>')


class Diff(Result):
    """`verdict` is "same", "different" or "inconclusive"."""

    first: Finding | None
    suspect: Finding | None
    origins: list[Finding] | None

    _listed = "origins"


class Audit(Result):
    """`verdict` is "clean", "found" or "inconclusive"."""

    findings: list[Finding]
    unchecked: list[Finding]

    _listed = "findings"


class Drift(Result):
    """`verdict` is "identical", "close", "drifts" or "inconclusive". Its rows are its `curve`."""

    first: Finding | None
    first_unequal: Finding | None
    matched: int
    unmatched: int

    _listed = "curve"


class NanSearch(Result):
    """`verdict` is "found", "none" or "inconclusive"."""

    nan: Finding | None
    origins: list[Finding] | None

    _listed = "origins"


class Why(list[Finding]):
    """The operations that fed a launch, nearest first."""

    complete: bool
    """False where something before the launch was not observed, so that some may be missing."""

    def rows(self) -> Iterator[dict[str, Any]]:
        return (feeder.row() for feeder in self)

    def _repr_html_(self) -> str:
        return table_of(self, ("depth", "type", "launch", "step", "module", "operator", "kernel",
                               "argument"), "" if self.complete else "The list may lack some")
