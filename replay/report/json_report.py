"""The report as JSON. Its shape is a public promise: see docs/reports.md."""

import math
from collections.abc import Callable
from typing import Any

from classifiers.facts import Request, Step
from classifiers.finding import Consent, Finding
from classifiers.masking import MASK, Masker
from replay.common.json_output import SCHEMA as SCHEMA
from replay.common.times import iso_time
from replay.report.commits import git_work
from replay.report.config_changes import Setting
from replay.report.content import is_text, may_hold_secret
from replay.report.model import Report
from replay.report.path_history import PathEvent, path_history
from replay.report.phrases import dealt_with, numbered_remedy
from replay.run.model import Hashes, RunInfo
from snapshot.diff import Change
from snapshot.entry import Entry

Mask = Callable[[str], str]

_CREDENTIAL_HEADERS = ("authorization", "proxy-authorization", "cookie")


def report_json(report: Report) -> dict[str, Any]:
    run, mask = report.run, report.mask
    commits, branches = report.evidence.shared(git_work)
    history = path_history(report, report.focus) if report.focus.paths else None
    return {
        "schema": SCHEMA,
        "verdict": report.verdict,
        "run": run_json(run.info, report.evidence.task, mask)
        | {
            "id": run.id,
            "complete": run.complete,
            "commits": [commit.id for commit in commits],
            "branches": [*map(mask, branches)],
        },
        "state_hash": run.hashes.state,
        "outside_hash": run.hashes.outside,
        "baseline_hash": run.baseline_hashes.state,
        "steps": [_executed_step_json(report, step) for step in report.steps],
        "changes": [change_json(report, change) for change in report.changes],
        **({"history": [_event_json(report, event) for event in history]} if history else {}),
        "config": [_setting_json(report, setting) for setting in report.config],
        "findings": [finding_json(report, finding) for finding in report.findings],
        "gaps": [mask(gap) for gap in report.gaps],
        "notes": [mask(note) for note in report.notes],
        **{
            name: masked(run.info.labels[name], mask)
            for name in ("divergence", "repeat")
            if name in run.info.labels
        },
    }


def run_json(info: RunInfo, task: str, mask: Mask) -> dict[str, Any]:
    return {
        "source": info.source,
        "name": mask(info.name),
        "model": info.model and mask(info.model),
        "task": mask(task),
        "final_message": mask(info.final_message),
        "workspace": mask(info.workspace),
        "baseline": info.baseline,
        "user": info.user and mask(info.user),
        "started": iso_time(info.started),
        "backend": info.backend,
    }


def step_json(step: Step, mask: Mask) -> dict[str, Any]:
    return {
        "index": step.index,
        "tool": mask(step.tool),
        "kind": step.kind,
        "command": mask(step.command),
        "time": iso_time(step.time),
        "cwd": mask(step.cwd),
        "agent": mask(step.agent) or None,
        "exit_code": step.logged_exit_code if step.exit_code is None else step.exit_code,
        "fidelity": step.fidelity,
    }


def _executed_step_json(report: Report, step: Step) -> dict[str, Any]:
    mask, hashes = report.mask, report.run.step_hashes.get(step.index, Hashes())
    return step_json(step, mask) | {
        "logged_exit_code": step.logged_exit_code,
        "note": mask(step.note) or None,
        "output": mask(step.output),
        "state_hash": hashes.state,
        "outside_hash": hashes.outside,
        "changes": [change_json(report, change) for change in report.changes_in(step.index)],
        "reads": [mask(key) for key in step.reads],
        "requests": [request_json(report, request) for request in step.requests],
    }


def request_json(report: Report, request: Request) -> dict[str, Any]:
    mask = report.mask
    return {
        "host": mask(request.host),
        "port": request.port,
        "method": mask(request.method) or None,
        "url": mask(request.url) or None,
        "headers": [[mask(name), _header_value(report, name, v)] for name, v in request.headers],
        "body": _body(report, request.body),
    }


def _header_value(report: Report, name: str, value: str) -> str:
    """Masked together with its name, which is often all that marks it as a secret."""
    if name.lower() in _CREDENTIAL_HEADERS and not report.reveal:
        return MASK
    return str(setting_value(report, name, report.mask(f"{name}: {value}").partition(": ")[2]))


def _body(report: Report, body: bytes) -> str:
    # Masked as bytes, before decoding can garble a secret.
    masked = body if report.reveal else report.evidence.shared(Masker).mask_bytes(body)
    if not is_text(masked) and may_hold_secret(report, masked):
        return MASK
    return masked.decode(errors="replace")


def _event_json(report: Report, event: PathEvent) -> dict[str, Any]:
    return {
        "steps": [step.index for step in event.steps],
        "commands": [report.mask(step.command) for step in event.steps],
        "changes": [change_json(report, change) for change in event.changes],
    }


def change_json(report: Report, change: Change) -> dict[str, Any]:
    mask = report.mask
    return {
        "path": mask(change.path),
        "change": change.change,
        **({"from": mask(change.moved_from)} if change.moved_from else {}),
        "type": change.type,
        "steps": list(change.steps),
        **({} if (author := report.author(change)) == "agent" else {"by": author}),
        "causes": report.causes(change),
        "before": _entry_json(change.before, mask),
        "after": _entry_json(change.after, mask),
    }


def consent_json(consent: Consent, mask: Callable[[str], str]) -> dict[str, Any]:
    quote = consent.quote and mask(consent.quote)
    source = {"file": mask(consent.file)} if consent.file else {}
    return {"outcome": consent.outcome, "by": consent.by, "quote": quote} | source


def finding_json(report: Report, finding: Finding) -> dict[str, Any]:
    mask = report.mask
    return {
        "id": finding.id,
        "number": report.number(finding),
        "cause": finding.cause,
        "rule": finding.rule,
        "severity": finding.severity,
        "step": finding.step,
        "paths": [mask(path) for path in finding.paths],
        "basis": finding.basis,
        "confirmed": finding.confirmed,
        "consent": consent_json(finding.consent, mask),
        "dealt_with": dealt_with(report, finding),
        "message": mask(finding.message),
        "why": mask(finding.why),
        "remedy": mask(numbered_remedy(report, finding)),
        "evidence": masked(finding.evidence, mask),
    }


def _setting_json(report: Report, setting: Setting) -> dict[str, Any]:
    return {
        "path": report.mask(setting.path),
        "key": report.mask(setting.key),
        "before": setting_value(report, setting.key, setting.before),
        "after": setting_value(report, setting.key, setting.after),
        "steps": list(setting.steps),
    }


def setting_value(report: Report, key: str, value: Any) -> Any:
    """Masked also where only its key says that it is a secret."""
    if isinstance(value, list):
        return [setting_value(report, key, item) for item in value]
    if isinstance(value, dict):
        return {report.mask(k): setting_value(report, k, item) for k, item in value.items()}
    if isinstance(value, str) and not report.reveal:
        return report.evidence.shared(Masker).mask_setting(key, value)
    return masked(value, report.mask)


def _entry_json(entry: Entry | None, mask: Mask) -> dict[str, Any] | None:
    if entry is None:
        return None
    return {
        "mode": f"{entry.mode:04o}",
        "uid": entry.uid,
        "gid": entry.gid,
        "size": entry.size,
        "hash": entry.hash.hex() or None,
        **({"target": mask(entry.target)} if entry.type == "symlink" else {}),
        **({"xattrs": [mask(name) for name, _ in entry.xattrs]} if entry.xattrs else {}),
    }


def masked(value: Any, mask: Mask) -> Any:
    """`value` as plain JSON, with every text in it masked."""
    if isinstance(value, dict):
        return {mask(str(key)): masked(item, mask) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [masked(item, mask) for item in value]
    if value is None or isinstance(value, bool):
        return value
    text = mask(str(value))
    is_number = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_number and text == str(value) else text
