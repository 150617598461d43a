"""In the recorded pytest: puts each test in a range, and hands every report on through a file."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, Iterator

import pytest

from .._annotations import range

REPORTS_VARIABLE = "KERNTAPE_PYTEST_REPORTS"
ONLY_VARIABLE = "KERNTAPE_PYTEST_ONLY"
RANGE_PREFIX = "test:"


class Inner:
    """A worker of xdist has no file: its controller gets its reports."""

    def __init__(self, config: pytest.Config, reports: Path | None) -> None:
        self.config, self.reports = config, reports
        path, nodeid = json.loads(os.environ.pop(ONLY_VARIABLE, "null")) or ("", "")
        self.only: str = nodeid
        config.option.xmlpath = None
        if self.only:
            config.args[:] = [path]
            config.option.dist, config.option.pyargs = "no", False

    def write(self, kind: str, data: Any) -> None:
        if self.reports:
            with self.reports.open("a") as file:
                print(json.dumps([kind, data], default=repr), file=file)

    def write_report(self, kind: str, report: Any) -> None:
        if self.reports:
            data = self.config.hook.pytest_report_to_serializable(config=self.config, report=report)
            self.write(kind, {key: value for key, value in data.items() if key != "node"})

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[REPORTS_VARIABLE] = True

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if self.only:
            items[:] = [item for item in items if item.nodeid == self.only]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        with range(RANGE_PREFIX + item.nodeid):
            yield

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.write_report("collection", report)

    def pytest_runtest_logstart(self, nodeid: str, location: Any) -> None:
        self.write("start", [nodeid, location])

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.write_report("test", report)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.write("end", int(session.exitstatus))
        # An audit takes a program that failed for one that did not finish its work.
        if self.reports and session.exitstatus == pytest.ExitCode.TESTS_FAILED:
            session.exitstatus = pytest.ExitCode.OK
