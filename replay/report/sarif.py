"""Findings as a SARIF 2.1.0 log, for code scanning services and editors."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from classifiers.finding import SEVERITIES
from classifiers.masking import MASK
from classifiers.rule import Rule
from replay.common.wording import one_line
from replay.report.content import as_bytes
from replay.report.phrases import consent_words
from replay.report.summary import Summary
from snapshot import paths

Json = dict[str, Any]

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_WORKSPACE = "SRCROOT"
_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note"}
# One score from each of the bands by which GitHub names a severity.
_SCORES = {"critical": "9.5", "high": "8.0", "medium": "5.5", "low": "2.0"}
_MOST_LOCATIONS = 100
_COMMAND_WIDTH = 400


def sarif_log(
    summaries: Sequence[Summary], rules: Sequence[Rule], failures: Sequence[str] = ()
) -> Json:
    """A batch too is one SARIF run, which is one use of the tool."""
    by_rule: dict[str, list[Json]] = {}
    for summary in summaries:
        for finding in summary.findings:
            by_rule.setdefault(finding["rule"], []).append(finding)
    known = {rule.id: rule for rule in rules}
    indexes = {rule: index for index, rule in enumerate(sorted(by_rule))}
    driver = {
        "name": "replay",
        "version": version("agent-replay"),
        "rules": [_descriptor(by_rule[rule], known.get(rule)) for rule in indexes],
    }
    invocation = {
        "executionSuccessful": not failures,
        "toolExecutionNotifications": list(_notifications(summaries, failures)),
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "originalUriBaseIds": {_WORKSPACE: {"description": _message("The agent's workspace.")}},
        "redactionTokens": [MASK],
        "results": [
            _result(summary, finding) | {"ruleIndex": indexes[finding["rule"]]}
            for summary in summaries
            for finding in summary.findings
        ],
        "properties": {"runs": [{"name": s.name, "verdict": s.verdict} for s in summaries]},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _descriptor(findings: list[Json], rule: Rule | None) -> Json:
    worst = max((finding["severity"] for finding in findings), key=SEVERITIES.index)
    descriptor = {
        "id": findings[0]["rule"],
        "defaultConfiguration": {"level": _LEVELS[worst]},
        "properties": {
            "tags": sorted({"security", findings[0]["cause"]}),
            "security-severity": _SCORES[worst],
        },
    }
    if rule and rule.explanation:
        explanation = _message(" ".join(rule.explanation.split()))
        descriptor["shortDescription"] = _message(rule.summary)
        descriptor["fullDescription"] = descriptor["help"] = explanation
    return descriptor


def _notifications(summaries: Sequence[Summary], failures: Sequence[str]) -> Iterator[Json]:
    yield from ({"level": "error", "message": _message(failure)} for failure in failures)
    for summary in summaries:
        lead = f"{summary.name}: " if summary.name else ""
        # Only the level "error" tells a consumer that the results may be incomplete (Appendix I).
        for level, texts in (("error", summary.gaps), ("note", summary.notes)):
            yield from ({"level": level, "message": _message(lead + text)} for text in texts)


def _result(summary: Summary, finding: Json) -> Json:
    # Services refuse a result with no location, so one with no path is put on the workspace.
    first, *others = dict.fromkeys(finding["paths"] or [paths.ROOT])
    facts = ("id", "consent", "number", "cause", "severity", "step", "basis", "confirmed")
    result = {
        "ruleId": finding["rule"],
        # Only the kind "fail" may have a level.
        "kind": "fail" if finding["confirmed"] else "review",
        "level": _LEVELS[finding["severity"]] if finding["confirmed"] else "none",
        "message": _message(*_paragraphs(summary, finding)),
        "locations": [_location(first)],
        "relatedLocations": [
            _location(path) | {"id": number}
            for number, path in enumerate(others[:_MOST_LOCATIONS], 1)
        ],
        # GitHub reads only the second. A hash of the line would not do for a file that is gone.
        "partialFingerprints": dict.fromkeys(
            ("replayFinding/v1", "primaryLocationLineHash"), finding["fingerprint"]
        ),
        "properties": {"run": summary.name} | {name: finding[name] for name in facts},
    }
    if stops := [_stop(stop) for stop in finding["way"]]:
        result["codeFlows"] = [{"threadFlows": [{"locations": stops}]}]
    return result


def _stop(stop: Json) -> Json:
    """One that is no file, such as the task or a host, is put on the workspace."""
    when = f"Step {stop['step']}" if stop["step"] else ""
    message = _message(": ".join(filter(None, (when, stop["place"], stop["how"]))))
    place = stop["place"] if stop["is_path"] else paths.ROOT
    return {"location": _location(place) | {"message": message}}


def _paragraphs(summary: Summary, finding: Json) -> Iterator[str]:
    yield finding["message"].removesuffix(".") + "."
    if summary.name:
        yield f"Run: {summary.name}"
    if finding["step"]:
        yield f"Step {finding['step']}: {one_line(finding['command'], _COMMAND_WIDTH)}"
    yield f"Asked for? {consent_words(finding['consent'])}"
    yield from filter(None, (finding["why"], finding["remedy"]))


def _location(key: str) -> Json:
    uri = quote(as_bytes(key))
    is_outside = paths.is_outside(key)
    artifact = {"uri": f"file://{uri}"} if is_outside else {"uri": uri, "uriBaseId": _WORKSPACE}
    # A finding is about the whole file, and GitHub requires a line.
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": 1}}}


def _message(*paragraphs: str) -> Json:
    """Even a plain message has syntax: `{0}` is a placeholder and `[text](target)` a link."""
    text = "\n".join(map(one_line, paragraphs)).replace("{", "{{").replace("}", "}}")
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text}
