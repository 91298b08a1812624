"""The one report on a batch, as text and JSON."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from click import style

from replay.audit.batch.outcome import Audited, Batch, LeakedSecret
from replay.common.json_output import SCHEMA
from replay.common.times import iso_time
from replay.common.walking import Unreadable
from replay.common.wording import count, first_few, name_steps, one_line
from replay.report.phrases import when_where_who
from replay.report.summary import Summary
from replay.report.text import SEVERITY_COLOURS, VERDICT_COLOURS, WIDTH

_MOST_FINDINGS = 5
_MOST_NAMED = 3


def headline(batch: Batch) -> str:
    total = sum(batch.counts.values())
    if batch.is_digest:
        projects = count(len({entry.summary.project for entry in batch.entries}), "project")
        tally = [f"{number:,} {kind}" for kind, number in batch.counts.items() if number]
        settled = sum(entry.summary.is_dealt_with for entry in batch.entries)
        counts = ", ".join(tally) + (f"; {settled:,} dealt with" if settled else "")
        return f"{count(total, 'run')} in {projects}: {counts}" if total else "no runs"
    runs = count(total, "log")
    return f"{runs}: " + ", ".join(f"{n:,} {kind}" for kind, n in batch.counts.items())


def who_and_when(entry: Audited) -> str:
    project = entry.summary.project if entry.summary.outline else ""
    return when_where_who(entry.time, project, entry.user)


def describe_secret(secret: LeakedSecret) -> str:
    doubt = "" if secret.confirmed else ", unconfirmed"
    source = f" from {secret.source}" if secret.source else ""
    return f"{secret.name or 'a secret'}{source} (id {secret.id}{doubt})"


def describe_unreadable(log: Unreadable) -> str:
    return log.reason if log.path in log.reason else f"{log.path}: {log.reason}"


def secret_lines(batch: Batch) -> list[str]:
    return [
        f"{secret.severity.upper()} {describe_secret(secret)}, "
        f"in {first_few(secret.runs, _MOST_NAMED)}"
        for secret in batch.secrets
    ]


def summaries(batch: Batch) -> list[Summary]:
    """For the forms that single reports have too."""
    return [replace(entry.summary, user=entry.user) for entry in batch.entries]


def about(entry: Audited) -> str:
    return "; ".join(filter(None, (who_and_when(entry), entry.summary.about)))


def batch_text(batch: Batch) -> Iterator[str]:
    if batch.is_digest and batch.verdict == "clean" and not batch.entries:
        yield "No recorded run matches. `replay status` says whether agents are being recorded."
        return
    yield f"{_verdict(batch.verdict)}: {headline(batch)}"
    yield from _listed("Leaked secrets", secret_lines(batch))
    follows_a_block = True
    for number, entry in enumerate(batch.entries, 1):
        summary = entry.summary
        lead = "\n" if follows_a_block or summary.findings or batch.is_digest else ""
        tally = "" if batch.is_digest and summary.verdict == "clean" else summary.headline
        facts = "; ".join(filter(None, (who_and_when(entry), tally)))
        title = f"{_verdict(summary.verdict)} {one_line(summary.name)}"
        yield f"{lead}{number}. {title}  {style(one_line(facts), dim=True)}"
        yield from _work(entry) if batch.is_digest else ()
        yield from _details(entry, batch.is_digest)
        follows_a_block = bool(summary.findings)
    yield from _listed("Unreadable", [describe_unreadable(log) for log in batch.unreadable])
    notes = list(batch.notes)
    if batch.passed_over:
        notes.append(f"passed over, as no logs: {first_few(batch.passed_over, _MOST_NAMED)}")
    if unseen := sum(entry.baseline == "log-only" for entry in batch.entries):
        notes.append(f"{count(unseen, 'log')} had no project to start from; see --repo, --manifest")
    yield from _listed("Notes", notes)
    if len(batch.entries) > _MOST_FINDINGS:
        yield f"\n{_verdict(batch.verdict)}: {headline(batch)}"


def _verdict(verdict: str) -> str:
    return style(verdict.upper(), fg=VERDICT_COLOURS[verdict], bold=True)


def _listed(title: str, texts: list[str]) -> Iterator[str]:
    if texts:
        yield style(f"\n{title}", bold=True)
        yield from (f"  - {one_line(text)}" for text in texts)


def _work(entry: Audited) -> Iterator[str]:
    summary = entry.summary
    task = " ".join(summary.task[: 2 * WIDTH].split())
    facts = {"Task": task, "Changes": summary.change_counts, "Commits": summary.git}
    yield from (f"   {label:<9}{one_line(text, WIDTH)}" for label, text in facts.items() if text)


def _details(entry: Audited, is_digest: bool) -> Iterator[str]:
    summary = entry.summary
    for finding in summary.findings[:_MOST_FINDINGS]:
        severity = style(f"{finding['severity'].upper():<9}", SEVERITY_COLOURS[finding["severity"]])
        step = name_steps([finding["step"]] if finding["step"] else [])
        marks = "" if finding["confirmed"] else "unconfirmed", finding["dealt_with"]
        cause = ", ".join(filter(None, (finding["cause"].replace("_", " "), *marks)))
        yield f"   {severity}" + one_line(f"{cause}, {step}: {finding['message']}", 2 * WIDTH)
    if (more := len(summary.findings) - _MOST_FINDINGS) > 0:
        yield f"   and {count(more, 'more finding')}"
    # For logs with no project, one note says what is the main gap of them all.
    if summary.gaps and entry.baseline != "log-only":
        others = f" (and {len(summary.gaps) - 1:,} more)" if summary.gaps[1:] else ""
        yield f"   Not seen {one_line(summary.gaps[0], 2 * WIDTH)}{others}"
    if entry.kept and summary.findings and not is_digest:
        yield f"   Run      {one_line(str(entry.kept))}"


def batch_json(batch: Batch) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "verdict": batch.verdict,
        "counts": batch.counts,
        "runs": [_entry_json(entry) for entry in batch.entries],
        "secrets": [_secret_json(secret) for secret in batch.secrets],
        "unreadable": [log._asdict() for log in batch.unreadable],
        "passed_over": batch.passed_over,
        "notes": batch.notes,
    }


def _place_json(entry: Audited) -> dict[str, Any]:
    time = iso_time(entry.time)
    return {"path": entry.path, "name": entry.name or None, "time": time, "user": entry.user}


def _entry_json(entry: Audited) -> dict[str, Any]:
    summary = entry.summary
    return _place_json(entry) | {
        "id": summary.id or None,
        "project": summary.project,
        "verdict": summary.verdict,
        "dealt_with": summary.is_dealt_with,
        "changed": summary.changed,
        "commits": summary.commits,
        "source": entry.source,
        "model": entry.model,
        "task": summary.task,
        "baseline": entry.baseline,
        "state_hash": entry.state_hash,
        "run_file": entry.kept and str(entry.kept),
        "findings": summary.findings,
        "gaps": summary.gaps,
        "notes": summary.notes,
    }


def _secret_json(secret: LeakedSecret) -> dict[str, Any]:
    return {
        "secret_id": secret.id,
        "name": secret.name,
        "source": secret.source,
        "severity": secret.severity,
        "confirmed": secret.confirmed,
        "leaks": [
            _place_json(entry) | {key: finding[key] for key in ("step", "rule", "paths")}
            for entry, finding in secret.leaks
        ],
    }
