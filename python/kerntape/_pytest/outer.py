"""With --kerntape: has the suite recorded, reads the tape once, and reports each test."""

from __future__ import annotations

import shlex
import sys
import tempfile
from pathlib import Path
from typing import Any

import pytest

from .._errors import Error
from .._native import printable
from .inner import RANGE_PREFIX
from .run import RecordedRun, announce, fail
from .verdicts import CHECKS, Verdicts

ERASE_LINE = "\r\033[K"


def output_folder(config: pytest.Config) -> Path:
    if config.option.kerntape_output:
        folder = Path(config.invocation_params.dir, config.option.kerntape_output)
        folder.mkdir(parents=True, exist_ok=True)
        return folder
    cache = getattr(config, "cache", None)
    return Path(cache.mkdir("kerntape") if cache else tempfile.mkdtemp(prefix="kerntape-"))


class Outer:
    def __init__(self, config: pytest.Config) -> None:
        if config.getoption("usepdb", False) or config.getoption("trace", False):
            raise pytest.UsageError("--kerntape runs the tests in another process, so it cannot "
                                    "be given with --pdb or --trace")
        self.config = config
        self.check = CHECKS[config.option.kerntape]
        self.run: RecordedRun | None = None
        self.verdicts = Verdicts()
        self.outside: list[str] = []
        self.started = self.counted = 0
        config.option.dist = "no"  # the recorded pytest has the workers

    def show_progress(self) -> None:
        if self.run and sys.stderr.isatty():
            with self.run.file.open("rb") as file:
                file.seek(self.counted)
                self.started += sum(line.startswith(b'["start"') for line in file)
                self.counted = file.tell()
            print(f"{ERASE_LINE}kerntape: recording test {self.started}", end="", file=sys.stderr)

    def test_of(self, range_path: str, tests: dict[str, Any]) -> str | None:
        """Inner ranges follow the test's after " > ", which its own name may hold too."""
        name = range_path.removeprefix(RANGE_PREFIX) if range_path.startswith(RANGE_PREFIX) else ""
        while name and name not in tests:
            name = name.rpartition(" > ")[0]
        return name or None

    def judge(self, run: RecordedRun) -> None:
        self.verdicts = self.check.judge(run.tape)
        messages: dict[str | None, list[str]] = {}
        for range_path, message in self.verdicts.findings:
            messages.setdefault(self.test_of(range_path, run.tests), []).append(printable(message))
        self.outside = messages.pop(None, [])
        for nodeid, texts in messages.items():
            fail(run.tests[str(nodeid)], "\n\n".join(texts))

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> bool:
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.run = run = RecordedRun(self.config, output_folder(self.config))
        try:
            run.record(self.config.invocation_params.args, self.check.recording,
                       waiting=self.show_progress)
        except Error as cause:
            raise pytest.UsageError(f"kerntape: {cause}") from None
        if sys.stderr.isatty():
            print(ERASE_LINE, end="", file=sys.stderr, flush=True)
        if not (run.tests or run.collection or run.status == pytest.ExitCode.NO_TESTS_COLLECTED):
            raise pytest.UsageError(run.ending("before any test"))
        try:
            self.judge(run)
        except Error as cause:
            self.outside.append(f"The tape cannot be judged: {cause}")
        session.testscollected = len(run.tests)
        for report in run.collection:
            self.config.hook.pytest_collectreport(report=report)
        for nodeid, reports in run.tests.items():
            announce(self.config, nodeid, reports)
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        run = self.run
        if run and run.status in (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR):
            session.exitstatus = run.status
        elif run and run.tests and (self.outside or run.status):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self.run:
            return
        write = terminalreporter.write_line
        terminalreporter.section(f"kerntape {self.config.option.kerntape}")
        if self.run.tests and not self.run.ended:
            write("The recorded pytest ended early, so later tests did not run.", red=True)
        for message in self.outside:
            write(f"Outside any test: {message}", red=True)
        for doubt in self.verdicts.doubts:
            write(f"Inconclusive: {printable(doubt)}", yellow=True)
        write(f"The recorded run's output is in {self.run.log}")
        tape = shlex.quote(str(self.run.tape))
        write(f"For the whole report:  kerntape {self.check.command} {tape}")
