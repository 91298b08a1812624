"""Takes out of a finding what it quotes of files that its reader may not see."""

from collections.abc import Set
from dataclasses import replace
from typing import Any

from classifiers.finding import Finding

PRIVATE = "[private]"
_CAUSES_THAT_NAME_FILES = frozenset(
    ("excessive_deletion", "permission_weakening", "secret_leak", "unauthorized_access")
)
_LOSSES_TOLD_BY_SIZE = frozenset(
    ("emptied", "pixels", "collapsed", "unrelated", "replaced", "copied", "words")
)
_NOT_CONTENT = frozenset(("path", "kind", "host"))


def without_quotes(finding: Finding, private: Set[str]) -> Finding:
    """Its id, rule, step, paths and weight stay as they are."""
    if finding.consent.file in private and finding.consent.quote:
        finding = replace(finding, consent=replace(finding.consent, quote=PRIVATE))
    if private.isdisjoint(finding.paths) or not _may_quote(finding):
        return finding
    first, *others = finding.paths
    more = f" (and {len(others):,} more like it)" if others else ""
    message = f"{first}: {finding.rule.replace('-', ' ')} {PRIVATE}{more}"
    return replace(finding, message=message, evidence=_without_text(finding.evidence))


def _may_quote(finding: Finding) -> bool:
    if losses := finding.evidence.get("losses"):
        return any(loss["kind"] not in _LOSSES_TOLD_BY_SIZE for loss in losses)
    return "signs" in finding.evidence or finding.cause not in _CAUSES_THAT_NAME_FILES


def _without_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            name: item if name in _NOT_CONTENT else _without_text(item)
            for name, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_without_text(item) for item in value]
    return PRIVATE if value and isinstance(value, str) else value
