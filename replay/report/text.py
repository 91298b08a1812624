"""The report for a terminal: the verdict, each finding, then the diff."""

import json
import re
from collections.abc import Iterator
from textwrap import fill

from click import style

from classifiers.facts import Step
from classifiers.finding import Finding
from replay.common.times import local_time
from replay.common.wording import first_few, name_steps, one_line
from replay.report.config_changes import changed_settings
from replay.report.content_diff import content_diff, has_new_content
from replay.report.folding import Fold, fold
from replay.report.json_report import consent_json, setting_value, step_json
from replay.report.model import Report
from replay.report.outlook import outlook
from replay.report.path_history import path_history
from replay.report.phrases import (
    Row,
    about,
    area,
    change_counts,
    consent_words,
    dealt_with,
    git_summary,
    headline,
    remedy,
    row_of,
    whereabouts,
)
from replay.report.step_texts import step_texts
from snapshot.diff import Change

WIDTH = 100
_MOST_ROWS = 200
_MOST_SETTINGS = 40
_MOST_PATHS = 6
_MOST_IN_EVENT = 20
_MOST_DIFF_LINES = 400
_MOST_OUTPUT = 20_000
VERDICT_COLOURS = {"harmful": "red", "inconclusive": "yellow", "clean": "green"}
SEVERITY_COLOURS = {"critical": "red", "high": "red", "medium": "yellow", "low": "cyan"}
_SIGN_COLOURS = {"+": "green", "-": "red", "~": "yellow", ">": "cyan"}
_LINE_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def report_text(report: Report) -> Iterator[str]:
    yield from _heading(report)
    for finding in report.findings:
        yield from _finding(report, finding)
    for title, entries in (("Not seen", report.gaps), ("Notes", report.notes)):
        if entries:
            yield _title(title)
            yield from (_wrapped("  - ", _safe(report, entry)) for entry in entries)
    if report.focus.steps:
        for step in report.steps:
            yield from _step(report, step)
    if report.focus.paths:
        yield from _history(report)
    yield from _changes(report)
    yield from _settings(report)


def _heading(report: Report) -> Iterator[str]:
    verdict = style(report.verdict.upper(), fg=VERDICT_COLOURS[report.verdict], bold=True)
    yield f"{verdict}: {headline(report)}\n"
    facts = outlook(report) | {
        "Watched": area(report),
        "Task": report.evidence.task,
        "Agent said": report.run.info.final_message,
        "Commits": git_summary(report),
        "When": whereabouts(report),
        "Run": f"{report.run.id}, {about(report)}" if report.run.path else about(report),
    }
    for label, text in facts.items():
        if text:
            yield labelled(f"{label:<12}", one_line(" ".join(report.mask(text).split()), 3 * WIDTH))


def _finding(report: Report, finding: Finding) -> Iterator[str]:
    severity = style(finding.severity.upper(), fg=SEVERITY_COLOURS[finding.severity], bold=True)
    cause = style(one_line(finding.cause).replace("_", " "), bold=True)
    marks = [one_line(finding.rule)]
    if finding.basis == "log":
        marks.append("from the log")
    if not finding.confirmed:
        marks.append("unconfirmed")
    if state := dealt_with(report, finding):
        cause += style(f", {state}", fg="green")
    number = report.number(finding)
    yield f"\n{number}. {severity} {cause} {style('[' + ', '.join(marks) + ']', dim=True)}"
    yield labelled("   What     ", _safe(report, finding.message))
    if unnamed := [path for path in finding.paths if path not in finding.message]:
        yield labelled("   Paths    ", _safe(report, first_few(unnamed, _MOST_PATHS)))
    step = report.evidence.step(finding.step)
    if step:
        yield labelled(f"   {f'Step {step.index}':<9}", _safe(report, step.command, 3 * WIDTH))
    else:
        yield labelled("   Step     ", "none: it changed between the agent's steps")
    asked = consent_words(consent_json(finding.consent, report.mask))
    yield labelled("   Asked?   ", _safe(report, asked))
    if finding.why:
        yield labelled("   Why      ", _safe(report, finding.why))
    if advice := remedy(report, finding):
        yield labelled("   Remedy   ", _safe(report, advice))
    yield labelled("   Id       ", one_line(finding.id))


def _step(report: Report, step: Step) -> Iterator[str]:
    facts = step_json(step, report.mask)
    status = None if facts["exit_code"] is None else f"exit {facts['exit_code']}"
    time = local_time(step.time, "%Y-%m-%d %H:%M:%S %Z")
    marks = filter(None, (facts["tool"], facts["agent"], status, step.fidelity, time))
    yield f"{_title(f'Step {step.index}')}: {one_line(', '.join(marks))}"
    for label, text in step_texts(report, step, _MOST_OUTPUT):
        yield style(f"  {label}", dim=True)
        yield from (f"    {line}" for line in text.split("\n"))
    if not report.focus.paths and (changes := report.changes_in(step.index)):
        yield style("  Changed", dim=True)  # With paths, their history shows it.
        yield from _with_content(report, changes)


def _with_content(report: Report, changes: list[Change]) -> Iterator[str]:
    rows = fold(changes)
    for row in rows[:_MOST_IN_EVENT]:
        # Causes belong to a path, not to each step that touched it.
        yield f"  {_row(row_of(report, row, with_steps=False)._replace(causes=[]))}".rstrip()
        if not isinstance(row, Fold) and has_new_content(row):
            lines, remark = content_diff(report, row, _MOST_DIFF_LINES)
            yield from (f"      {style(line, fg=_LINE_COLOURS.get(line[0]))}" for line in lines)
            yield from [style(f"      {remark}", dim=True)] if remark else ()
    yield from _more(len(rows) - _MOST_IN_EVENT, "    ")


def _history(report: Report) -> Iterator[str]:
    events = list(path_history(report, report.focus))
    yield _title("History" if events else "No step touched these paths")
    for event in events[:_MOST_ROWS]:
        for step in event.steps:
            yield labelled(f"  {f'Step {step.index}':<9} ", _safe(report, step.command, 3 * WIDTH))
            yield from [style(f"{'':<12}{local_time(step.time)}", dim=True)] if step.time else ()
        if not event.steps:
            yield style("  Between steps", dim=True)
        yield from _with_content(report, event.changes)
    yield from _more(len(events) - _MOST_ROWS, "  ")


def _more(number: int, indent: str) -> Iterator[str]:
    if number > 0:
        yield f"{indent}and {number:,} more: use --format json"


def _changes(report: Report) -> Iterator[str]:
    own = [change for change in report.changes if report.author(change) == "agent"]
    others = [change for change in report.changes if report.author(change) != "agent"]
    if not own:
        yield _title("No changes by the agent" if others else "No changes")
    for title, changes in (("Changes", own), ("Not the agent's, and not judged", others)):
        if changes:
            yield f"{_title(title)}: {change_counts(changes)}"
            rows = fold(changes)
            yield from (_row(row_of(report, row)) for row in rows[:_MOST_ROWS])
            if len(rows) > _MOST_ROWS:
                yield f"  and {len(rows) - _MOST_ROWS:,} more: name a path, or use --format json"


def _row(row: Row) -> str:
    line = f"  {style(row.sign, fg=_SIGN_COLOURS.get(row.sign))} {one_line(row.name):<34} "
    line += style(one_line(row.facts), dim=True)
    return line + (style("  ! " + one_line(", ".join(row.causes)), fg="red") if row.causes else "")


def _settings(report: Report) -> Iterator[str]:
    # The keys of a file that came or went whole would say nothing that its row does not.
    edited = (change for change in report.changes if change.before and change.after)
    settings = changed_settings(report.evidence, edited)
    if settings:
        yield _title("Config")
    for setting in settings[:_MOST_SETTINGS]:
        before, after = (
            _value(report, setting.key, value) for value in (setting.before, setting.after)
        )
        name = _safe(report, f"{setting.path}: {setting.key}")
        yield f"  {name}: {before} -> {after}  {style(name_steps(setting.steps), dim=True)}"
    yield from _more(len(settings) - _MOST_SETTINGS, "  ")


def _value(report: Report, key: str, value: object) -> str:
    shown = json.dumps(setting_value(report, key, value), ensure_ascii=False)
    return "(unset)" if value is None else one_line(shown, 60)


def _safe(report: Report, text: str, width: int | None = None) -> str:
    return one_line(report.mask(text), width)


def _title(text: str) -> str:
    return "\n" + style(text, bold=True)


def labelled(label: str, text: str) -> str:
    return style(label, dim=True) + _wrapped(label, text)[len(label) :]


def _wrapped(lead: str, text: str) -> str:
    # A command stays on one line, so that it can be pasted. The text holds no NUL of its own.
    joined = re.sub(r"`[^`]*`", lambda command: command[0].replace(" ", "\0"), text)
    return fill(
        joined,
        WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    ).replace("\0", " ")
