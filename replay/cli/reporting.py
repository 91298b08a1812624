"""Judges a run as the options say, and prints the report in the form that was asked for."""

from dataclasses import dataclass, replace
from pathlib import Path

from classifiers.finding import Severity
from classifiers.policy import parse_policy
from classifiers.registry import load_rules
from replay.cli.consulting import open_inquiry
from replay.cli.terminal import emit_document, emit_json, page, warn
from replay.common.text_input import read_text
from replay.report.focus import EVERYTHING, Focus
from replay.report.json_report import report_json
from replay.report.markdown import markdown_comment
from replay.report.model import EXIT_STATUS, Report, build_report
from replay.report.patch import PatchReport
from replay.report.sarif import sarif_log
from replay.report.summary import summarise
from replay.report.text import report_text
from replay.run.model import Run


@dataclass
class Reporter:
    """Takes the values of `options.reporting`. A bad policy or rule file fails at once."""

    form: str
    fail_on: Severity
    policy: Path | None
    rule_files: tuple[Path, ...]
    reveal: bool
    questions: Path | None = None
    answers: Path | None = None
    judge_name: str | None = None
    judge_command: str | None = None
    judge_timeout: float = 0

    def __post_init__(self) -> None:
        self.policy_text = read_policy(self.policy)
        self.rules = load_rules(self.rule_files)
        self.inquiry = open_inquiry(
            self.questions, self.answers, self.judge_name, self.judge_command, self.judge_timeout
        )

    def judge(self, run: Run, focus: Focus = EVERYTHING) -> Report:
        consult = self.inquiry.consult if self.inquiry else None
        report = build_report(run, self.rules, self.policy_text, self.fail_on, consult)
        return replace(report, reveal=self.reveal, focus=focus)

    @property
    def is_usual(self) -> bool:
        """Whether it judges and masks as it would with no option."""
        options = self.policy, self.rule_files, self.reveal, self.inquiry
        return self.fail_on == "medium" and not any(options)

    def present(self, report: Report) -> int:
        """Print the report, and return the exit status for it."""
        if self.form == "json":
            emit_json(report_json(report))
        elif self.form == "text":
            page(report_text(report))
        elif self.form == "html":
            # Only this form pays for importing the template engine.
            from replay.report.html.report import report_html

            emit_document(report_html(report).encode())
        elif self.form == "sarif":
            emit_json(sarif_log([summarise(report)], self.rules))
        else:
            emit_document(markdown_comment([summarise(report)]).encode())
        return EXIT_STATUS[report.verdict]

    def present_patch(self, report: Report) -> int:
        patch = PatchReport(report)
        emit_document(patch.data)
        for warning in patch.warnings():
            warn(warning)
        return EXIT_STATUS[report.verdict]


def read_policy(path: Path | None) -> str | None:
    if path is None:
        return None
    text = read_text(path)
    parse_policy(text, str(path))
    return text
