"""Starts pytest again under `record`, and reads the reports that it left."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

import pytest

from .._native import COMMAND, printable
from .._running import flags, run
from .inner import ONLY_VARIABLE, REPORTS_VARIABLE

LOG_LINES_SHOWN = 30


def wait(process: subprocess.Popen[bytes], waiting: Callable[[], None]) -> int:
    """Ctrl-C reaches the recorded pytest too, whose tests so far still get their verdicts."""
    interrupted = False
    while True:
        try:
            return process.wait(0.5)
        except subprocess.TimeoutExpired:
            waiting()
        except KeyboardInterrupt:
            if interrupted:
                process.kill()
            interrupted = True


class RecordedRun:
    def __init__(self, config: pytest.Config, folder: Path) -> None:
        self.config = config
        self.tape, self.log = folder / "run.tape", folder / "pytest.log"
        self.file = folder / "reports.jsonl"
        self.status = 0
        self.collection: list[pytest.CollectReport] = []
        self.tests: dict[str, list[pytest.TestReport]] = {}
        self.locations: dict[str, Any] = {}
        self.ended = False

    def record(self, words: Sequence[str], options: Mapping[str, Any],
               only: pytest.Item | None = None,
               waiting: Callable[[], None] = lambda: None) -> None:
        # A run that fails before any GPU call would leave an earlier tape in place, to be judged.
        if self.tape.exists():
            run(["record", "--", "true"], {"output": self.tape, "force": True})
        self.file.write_text("")
        environment = {**os.environ, REPORTS_VARIABLE: str(self.file),
                       ONLY_VARIABLE: json.dumps(only and [str(only.path), only.nodeid])}
        # `python -m` would put the present folder on the path, which the user's pytest may lack.
        program = [sys.executable, "-c", f"import sys; sys.path[:] = {sys.path!r}; import pytest; "
                                         "sys.exit(pytest.console_main())", *words]
        with self.log.open("w") as log, subprocess.Popen(
                [str(COMMAND), "record", *flags({"output": self.tape, "force": True, **options}),
                 "--", *program], cwd=self.config.invocation_params.dir, env=environment,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process:
            self.status = wait(process, waiting)
        self.read_reports()

    def read_reports(self) -> None:
        # The last piece is empty, or a line that a crash cut short.
        for line in self.file.read_text().split("\n")[:-1]:
            kind, data = json.loads(line)
            if kind == "start":
                self.tests.setdefault(data[0], [])
                self.locations[data[0]] = tuple(data[1])
            elif kind == "end":
                self.ended, self.status = True, self.status or data
            else:
                self.add_report(kind, data)
        for nodeid, reports in self.tests.items():
            if not any(report.when == "teardown" or report.failed for report in reports):
                reports.append(self.failure(nodeid, self.ending("during this test")))

    def add_report(self, kind: str, data: dict[str, Any]) -> None:
        # JSON has made lists of tuples, and pytest tells a skip by its tuple.
        for key in "longrepr", "location":
            if isinstance(data.get(key), list):
                data[key] = tuple(data[key])
        report = self.config.hook.pytest_report_from_serializable(config=self.config, data=data)
        if kind == "collection":
            self.collection.append(report)
        else:
            self.tests.setdefault(report.nodeid, []).append(report)
            self.locations.setdefault(report.nodeid, report.location)

    def failure(self, nodeid: str, message: str) -> pytest.TestReport:
        return pytest.TestReport(nodeid, self.locations[nodeid], {}, "failed", message, "call")

    def ending(self, when: str) -> str:
        last = self.log.read_text(errors="replace").splitlines()[-LOG_LINES_SHOWN:]
        return printable("\n".join([f"The recorded pytest ended {when}, with status {self.status}. "
                                    f"The end of {self.log}:", *last]))


def fail(reports: list[pytest.TestReport], message: str) -> None:
    """Fails a test's call, or its setup if it got no further. A failure keeps its own words."""
    report = next((each for each in reports if each.when == "call"), reports[0])
    if report.failed or hasattr(report, "wasxfail") and report.skipped:
        report.sections.append(("kerntape", message))
    elif hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "skipped", message
    else:
        report.outcome, report.longrepr = "failed", message


def announce(config: pytest.Config, nodeid: str, reports: list[pytest.TestReport]) -> None:
    config.hook.pytest_runtest_logstart(nodeid=nodeid, location=reports[0].location)
    for report in reports:
        config.hook.pytest_runtest_logreport(report=report)
    config.hook.pytest_runtest_logfinish(nodeid=nodeid, location=reports[0].location)
