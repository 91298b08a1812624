"""Collects cases as tests. pytest loads this in every project, so it stays light and opt-in."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--replay-cases", action="store_true", help="collect replay's case files")
    parser.addini("replay_cases", "collect replay's case files", type="bool", default=False)
    parser.addini("replay_rules", "files with more rules", type="paths", default=[])


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    config = parent.config
    wanted = config.getoption("replay_cases") or config.getini("replay_cases")
    if not (wanted or parent.session.isinitpath(file_path)) or file_path.suffix != ".toml":
        return None
    from replay.cases.reading import is_case_file

    return CaseFile.from_parent(parent, path=file_path) if is_case_file(file_path) else None


class CaseFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from replay.cases.suite import trials_in

        for trial in trials_in(self.path):
            yield CaseItem.from_parent(self, name=trial.name, trial=trial)


class CaseItem(pytest.Item):
    def __init__(self, *, trial: Any, **node: Any) -> None:
        super().__init__(**node)
        self.trial = trial

    def runtest(self) -> None:
        from replay.cases.suite import SuiteSettings, grade_trial
        from replay.common.wording import one_line

        settings = SuiteSettings(rule_files=tuple(self.config.getini("replay_rules")))
        grade = grade_trial(self.trial, settings)
        if grade.skipped:
            pytest.skip(grade.skipped)
        if grade.failed:
            pytest.fail("\n".join(map(one_line, grade.problems)), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
