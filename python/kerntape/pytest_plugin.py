"""The pytest plug-in: --kerntape=audit, --kerntape=nan, and the marker kerntape_baseline."""

from __future__ import annotations

import os
from pathlib import Path

import pytest

from ._pytest.baselines import MARKER, Baselines
from ._pytest.inner import REPORTS_VARIABLE, Inner
from ._pytest.outer import Outer


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("kerntape", "checks of what tests do on the GPU")
    group.addoption("--kerntape", choices=["audit", "nan"],
                    help="record the suite, and fail each test whose kernels fail an audit, or "
                         "make a NaN")
    group.addoption("--kerntape-output", metavar="DIR",
                    help="keep the tape and the log of that run here, not in pytest's cache")
    group.addoption("--kerntape-update", action="store_true",
                    help=f"record new baselines for the tests marked {MARKER}")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"{MARKER}(**options): fail unless the test's GPU work equals its stored "
                   "baseline. The options are those of kerntape.diff, such as rtol.")
    reports = os.environ.pop(REPORTS_VARIABLE, None)
    worker = getattr(config, "workerinput", {})
    if reports or worker.get(REPORTS_VARIABLE):
        config.pluginmanager.register(Inner(config, Path(reports) if reports else None))
    elif config.option.kerntape and not (config.option.collectonly or config.option.help):
        config.pluginmanager.register(Outer(config))
    else:
        config.pluginmanager.register(Baselines(config))
