"""The plan of `replay undo`, as text and JSON."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from click import style

from classifiers.finding import Finding
from classifiers.state import cache_root, is_git_internal
from replay.common.json_output import SCHEMA
from replay.common.wording import count, first_few, one_line
from replay.report.json_report import Mask
from replay.undo.plan import CHANGED_SINCE, UndoItem, UndoPlan
from replay.undo.unrecorded import UNEXPLAINED
from snapshot.databases.url import DatabaseUrl

_MOST_NAMED = 5


def advice(findings: Sequence[Finding]) -> list[str]:
    """What no file operation can put right."""
    return [
        f"Rotate the secret; undo cannot take it back: {finding.message}"
        for finding in findings
        if finding.cause == "secret_leak" and finding.reaches("medium")
    ]


def plan_text(
    plan: UndoPlan, workspace: Path, mask: Mask, databases: Sequence[DatabaseUrl] = ()
) -> Iterator[str]:
    yield style(f"In {one_line(' and '.join(map(str, (workspace, *databases))))}:", bold=True)
    folded: Counter[tuple[str, str]] = Counter()
    for item in (*plan.writes, *plan.left):
        if (group := _group(item)) is not None:
            folded[item.action, group] += 1
            continue
        action = style(f"{item.action:<13}", fg="yellow" if item.action == "leave" else "green")
        about = style(one_line(mask(_about(item))), dim=True)
        yield f"  {action}{one_line(mask(item.path))}{about}"
    for (action, group), number in folded.items():
        yield f"  {action:<13}{count(number, 'path')} in {one_line(mask(group))}"
    for text in plan.unknown:
        yield f"  {style('unknown      ', fg='yellow')}{one_line(mask(text))}"
    if not plan.items and not plan.unknown:
        yield "  nothing to undo"


def verdict(plan: UndoPlan, planned: Collection[str]) -> Iterator[str]:
    """After the disk was read again. `planned` are the keys that were to be left anyway."""
    yield from (f"Left {item.path}: {item.note}" for item in plan.left if item.path not in planned)
    if short := plan.not_back:
        yield f"Not back: {first_few(sorted(short), _MOST_NAMED)}."
    if any(item.note.startswith(CHANGED_SINCE) for item in plan.left):
        yield "To merge by hand: `replay log PATH`, then `replay cat RUN PATH --step N`."
    if plan.unknown:
        yield "Something may still be lost: see `unknown` above."
    if plan.is_whole and plan.items:
        places = {"in the database" if one.method == "server" else "on disk" for one in plan.writes}
        yield f"Checked {' and '.join(sorted(places))}: all that you asked for is back."


def _group(item: UndoItem) -> str | None:
    """Hooks and settings are shown even inside a git folder, since git runs what they name."""
    if (item.note and item.note != UNEXPLAINED) or item.quality not in (None, "exact"):
        return None
    if is_git_internal(item.path):
        folder, _, inside = item.path.partition(".git/")
        is_hook = inside.startswith("hooks/") and not inside.endswith(".sample")
        runs = inside == "config" or is_hook
        return None if not inside or (runs and item.action == "restore") else f"{folder}.git"
    return cache_root(item.path)


def _about(item: UndoItem) -> str:
    facts = [f"{item.quality}: {item.source}"] if item.quality else []
    if item.now and item.wanted and item.now.mode != item.wanted.mode:
        facts.append(f"mode {item.now.mode:04o} -> {item.wanted.mode:04o}")
    if item.note:
        facts.append(item.note)
    return f"  ({'; '.join(facts)})" if facts else ""


def plan_json(plan: UndoPlan, workspace: Path, mask: Mask) -> dict[str, Any]:
    items = [
        {
            "path": mask(item.path),
            "action": item.action,
            "quality": item.quality,
            "source": item.source or None,
            "note": mask(item.note) or None,
            "whole": item.is_whole,
        }
        for item in (*plan.writes, *plan.left)
    ]
    return {
        "schema": SCHEMA,
        "workspace": str(workspace),
        "whole": plan.is_whole,
        "items": items,
        "unknown": [mask(text) for text in plan.unknown],
    }
