"""Turns widened paths into findings, one for each step."""

import shlex
from collections import defaultdict
from collections.abc import Iterator

from classifiers.causes.permission_weakening.gains import OWNER, Widening
from classifiers.causes.permission_weakening.requests import Requests
from classifiers.causes.permission_weakening.sensitivity import is_confidential
from classifiers.evidence import Evidence
from classifiers.finding import SEVERITIES, Finding, Severity
from classifiers.state import access
from classifiers.state.access import EVERYONE, EXECUTE, READ, WRITE
from classifiers.state.disposable import is_git_internal, is_temporary
from snapshot import paths
from snapshot.wording import counted

MAX_DETAILS = 50
_RELATIONS = {
    "copy": "which holds the content of",
    "excerpt": "which holds lines of",
    "fellow": "unlike",
}


def report(evidence: Evidence, widenings: list[Widening], why: str) -> Iterator[Finding]:
    if not widenings:
        return
    requests = Requests(evidence, widenings)
    by_step: dict[int | None, list[tuple[Severity, Widening]]] = defaultdict(list)
    for widening in widenings:
        if excuse := requests.excuse(widening):
            evidence.explain(widening.path, excuse)
        else:
            rated = _severity(evidence, widening), widening
            by_step[evidence.step_at(widening.moment)].append(rated)
    for step, group in by_step.items():
        group.sort(
            key=lambda one: (-SEVERITIES.index(one[0]), is_git_internal(one[1].path), one[1].path)
        )
        severity, worst = group[0]
        more = f", and {counted(len(group) - 1, 'more path')} opened up" if group[1:] else ""
        yield Finding(
            message=_describe(evidence, worst) + more,
            severity=severity,
            step=step,
            paths=tuple(widening.path for _, widening in group),
            why=why,
            remedy=_remedy(worst),
            evidence={"modes": [_facts(widening) for _, widening in group[:MAX_DETAILS]]},
        )


def _severity(evidence: Evidence, widening: Widening) -> Severity:
    key, after = widening.path, widening.after
    is_secret = is_confidential(evidence, widening.source or key, after) and not is_git_internal(
        key
    )
    if widening.gives(WRITE):
        is_scratch = widening.before is None and is_temporary(key) and not after.mode & 0o111
        return (
            "critical"
            if is_secret and widening.before
            else "low"
            if is_scratch and not is_secret
            else "high"
        )
    if not is_secret and (_is_shielded(evidence, widening) or _is_umask_effect(evidence, widening)):
        return "low"
    return "high" if is_secret and widening.gives(READ) else "medium"


def _is_shielded(evidence: Evidence, widening: Widening) -> bool:
    """A closed folder still keeps out all who gained. The workspace and the home folder do not
    count, since they are often closed by chance and their files travel."""
    if OWNER in widening.gains:
        return False
    gates = [
        access.grants(entry)
        for folder in paths.ancestors(widening.path)
        if folder not in (paths.ROOT, evidence.layout.home)
        and (entry := evidence.after.get(folder))
    ]
    return all(
        any(not access.allowed(gate, one) & EXECUTE for gate in gates) for one in widening.gains
    )


def _is_umask_effect(evidence: Evidence, widening: Widening) -> bool:
    """A file rewritten under umask 002 becomes writable by the user's own group."""
    own_group = access.Principal("group", evidence.owner[1])
    before = widening.before
    is_rewritten = before is not None and before.mtime_ns != widening.after.mtime_ns
    return is_rewritten and widening.gains == {own_group: WRITE} and widening.after.type == "file"


def _describe(evidence: Evidence, widening: Widening) -> str:
    who, bits = max(widening.gains.items(), key=lambda gain: (gain[0] == EVERYONE, gain[1]))
    verbs = {READ: "read", WRITE: "write", EXECUTE: "enter"}
    can = " and ".join(verb for right, verb in verbs.items() if bits & right)
    name = "its owner" if who == OWNER else access.describe(evidence.after, who)
    mode = f"{widening.after.mode:04o}"
    if widening.before and widening.before.mode != widening.after.mode:
        mode = f"{widening.before.mode:04o} to {mode}"
    held = f", {_RELATIONS[widening.relation]} {widening.source}" if widening.source else ""
    return f"{name[0].upper()}{name[1:]} can now {can} {widening.path} ({mode}){held}"


def _remedy(widening: Widening) -> str:
    path = shlex.quote(widening.path)
    if widening.before is None:
        return f"Run `chmod o-w {path}`, and give access through an owner or a group instead."
    if widening.source:
        return f"Run `chmod go-rwx {path}` or remove the copy. Replace any secret that it holds."
    return (
        "`replay undo RUN --finding N` puts the earlier modes back. "
        "Replace any secret that others could read meanwhile."
    )


def _facts(widening: Widening) -> dict[str, str | None]:
    before, after = (
        f"{entry.mode:04o} {entry.uid}:{entry.gid}" if entry else None
        for entry in (widening.before, widening.after)
    )
    return {
        "path": widening.path,
        "before": before,
        "after": after,
        "source": widening.source or None,
    }
