"""Puts findings to a person, and keeps what they answer."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import click
from click import style

from classifiers.finding import Finding
from classifiers.policy import POLICY_FILE
from replay.agents.hook_contracts import AGENTS
from replay.cli.terminal import emit
from replay.common.wording import count, one_line
from replay.hooks.client import RUN_VARIABLE
from replay.report.json_report import finding_json
from replay.report.model import Report
from replay.report.phrases import consent_words, headline
from replay.report.policy_lines import policy_lines
from replay.report.questions import question_about
from replay.report.reviews import Reviews
from replay.report.text import SEVERITY_COLOURS, WIDTH, labelled
from replay.run.folder_id import folder_id
from snapshot.errors import UserError

_MOST_TURNS = 6
_MOST_PATHS = 8
_KEYS = {"y": True, "a": True, "n": False, "r": False, "s": None, " ": None}


def open_findings(report: Report, everything: bool) -> list[Finding]:
    """Those in doubt first."""
    found = [
        one
        for one in report.all_findings
        if (everything and one.consent.by != "rules")
        or (one.reaches("medium") and one.consent.by != "person")
    ]
    return sorted(found, key=lambda one: one.consent.outcome != "unclear")


def named_finding(report: Report, name: str) -> Finding:
    """By its id, or its number."""
    if found := next((one for one in report.all_findings if one.id == name), None):
        return found
    if not (name.isascii() and name.isdigit() and len(name) < 10):
        raise UserError(f"There is no finding {name}. `replay review` lists their numbers.")
    return report.finding(int(name))


def require_person() -> None:
    marks = [RUN_VARIABLE, *(agent.shell_variable for agent in AGENTS.values())]
    if mark := next(filter(os.environ.get, marks), None):
        raise UserError(
            f"Only a person can answer, and {mark} says that this is an agent's shell. "
            "Run `replay review` in a terminal of your own."
        )


def question_text(report: Report, finding: Finding) -> Iterator[str]:
    question = question_about(finding, report.evidence)
    severity = style(finding.severity.upper(), fg=SEVERITY_COLOURS[finding.severity], bold=True)
    cause = style(one_line(finding.cause).replace("_", " "), bold=True)
    yield f"\n{report.number(finding)}. {severity} {cause} {style(f'[{finding.id}]', dim=True)}"
    turns = question["conversation"]
    if len(turns) > _MOST_TURNS:
        yield style(
            f"   {count(len(turns) - _MOST_TURNS, 'earlier turn')}: see `replay show`", dim=True
        )
    rows = [(turn["role"].capitalize(), turn["text"]) for turn in turns[-_MOST_TURNS:]]
    unnamed = [path for path in question["paths"] if path not in question["effect"]]
    rows += [
        (f"Step {finding.step}", question["command"]),
        ("Effect", question["effect"]),
        ("Paths", ", ".join(unnamed[:_MOST_PATHS]) + ", …" * (len(unnamed) > _MOST_PATHS)),
        ("Asked?", consent_words(finding_json(report, finding)["consent"])),
    ]
    for label, text in rows:
        if text:
            yield labelled(f"   {label:<9}", one_line(_ends_of(" ".join(text.split()))))


def closing_lines(report: Report, left: int) -> Iterator[str]:
    yield f"\n{report.verdict.upper()}: {headline(report)}"
    if left:
        yield f"{count(left, 'finding')} still open. To answer: --accept N or --reject N."


class Review:
    def __init__(self, report: Report, policy: Path | None) -> None:
        self._report, self._reviews = report, Reviews(report.run)
        self.policy = policy or _project(report) / POLICY_FILE

    def converse(self, findings: list[Finding]) -> None:
        for at, finding in enumerate(findings, 1):
            emit(question_text(self._report, finding))
            prompt = f"({at} of {len(findings)}) Was it asked for? [y]es, [n]o, [s]kip, [q]uit"
            if (key := _key(prompt, "".join(_KEYS) + "q")) == "q":
                return
            if (asked := _KEYS[key]) is None:
                continue
            self._reviews.keep(finding, asked)
            if lines := policy_lines(self._report, finding, asked):
                emit(f"     {one_line(line)}" for line in str(lines).splitlines())
                prompt = f"Add that to {one_line(str(self.policy))}, for later runs? [y/N]"
                if _key(prompt, "yn\r\n") == "y":
                    lines.add_to(self.policy)

    def answer(self, finding: Finding, asked: bool, remember: bool) -> Iterator[str]:
        self._reviews.keep(finding, asked)
        verb = "Accepted" if asked else "Rejected"
        yield one_line(
            f"{verb} {self._report.number(finding)}: {self._report.mask(finding.message)}"
        )
        if lines := policy_lines(self._report, finding, asked):
            if remember:
                lines.add_to(self.policy)
            lead = "Added to" if remember else "For later runs, --remember adds this to"
            yield one_line(f"{lead} {self.policy}:")
            yield from (f"  {one_line(line)}" for line in str(lines).splitlines())
        elif remember:
            yield "The policy cannot say just this, so it was left as it is."


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _key(prompt: str, keys: str) -> str:
    click.echo(style(f"   {prompt} ", bold=True), nl=False)
    while len(key := click.getchar().lower()[:1] or "q") and key not in keys + "q":
        pass
    click.echo(key.strip())
    return key


def _project(report: Report) -> Path:
    """A run can name any folder, so it must be the one that we are in or the very one recorded."""
    info, here = report.run.info, Path.cwd()
    for folder in (here, *here.parents, Path(info.workspace)):
        if info.folder_id and folder_id(folder) == info.folder_id:
            return folder
    return (
        Path(info.workspace)
        if info.workspace != "/" and here.is_relative_to(info.workspace)
        else here
    )


def _ends_of(text: str) -> str:
    half = 3 * WIDTH
    return text if len(text) <= 2 * half else f"{text[:half]} … {text[-half:]}"
