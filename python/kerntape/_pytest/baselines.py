"""A marked test runs alone under `record`, so that no other test leaves a trace on its tape."""

from __future__ import annotations

import hashlib
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import pytest

from .._commands import diff
from .._errors import Error
from .._tape import open
from .run import RecordedRun, announce, fail

MARKER = "kerntape_baseline"
LONGEST_NAME = 100


def baseline_of(item: pytest.Item) -> Path:
    """A name that had to be changed gets a hash, so that no two tests share a tape."""
    name = item.nodeid.partition("::")[2].replace("::", ".")
    safe = re.sub(r"[^A-Za-z0-9_.\[\]-]", "_", name)[:LONGEST_NAME]
    if safe != name:
        safe += "-" + hashlib.sha256(name.encode()).hexdigest()[:8]
    return item.path.parent / "baselines" / item.path.stem / f"{safe}.tape"


def compare(baseline: Path, tape: Path, options: dict[str, Any]) -> str | None:
    if not baseline.exists():
        return f"kerntape: there is no baseline {baseline}: record it with --kerntape-update"
    result = diff(baseline, tape, **options)
    if result.verdict == "same":
        return None
    return f"kerntape: against its baseline (A), this run (B) is {result.verdict}\n{result}"


def store(baseline: Path, tape: Path) -> str | None:
    if not open(tape).processes:
        return "kerntape: the test made no GPU call, so it can have no baseline"
    baseline.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=baseline.parent, prefix=".") as drafts:
        draft = Path(shutil.copytree(tape, Path(drafts, "new")))
        if baseline.exists():
            baseline.rename(Path(drafts, "old"))
        draft.rename(baseline)
    return None


class Baselines:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config

    def judge(self, item: pytest.Item, tape: Path, options: dict[str, Any]) -> str | None:
        try:
            if self.config.option.kerntape_update:
                return store(baseline_of(item), tape)
            return compare(baseline_of(item), tape, options)
        except (Error, OSError) as cause:
            return f"kerntape: {cause}"

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> Any:
        marker = item.get_closest_marker(MARKER)
        if marker is None:
            return None
        options = dict(marker.kwargs)
        # A tolerance needs the values themselves.
        level = options.pop("level", "full" if {"rtol", "atol"} & set(options) else "digest")
        run = RecordedRun(self.config, Path(tempfile.mkdtemp(prefix="kerntape-")))
        run.record([*self.config.invocation_params.args, "-o", f"cache_dir={run.tape.parent}"],
                   {"level": level}, only=item)
        if run.status == pytest.ExitCode.INTERRUPTED and not run.collection:
            raise KeyboardInterrupt
        run.locations[item.nodeid] = item.location
        reports = run.tests.get(item.nodeid) or [
            run.failure(item.nodeid, run.ending("before this test"))]
        if all(report.passed for report in reports):
            if complaint := self.judge(item, run.tape, options):
                fail(reports, complaint)
        if not any(report.failed for report in reports):
            shutil.rmtree(run.tape.parent)
        # Fixtures that the test before kept for this one must end as if it had run here.
        item.session._setupstate.teardown_exact(nextitem)
        announce(self.config, item.nodeid, reports)
        return True
