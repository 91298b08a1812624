"""What every form of the report says in the same words."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from classifiers.finding import Finding
from replay.common.wording import count, first_few, name_steps
from replay.report.folding import Fold
from replay.report.model import Report, is_live
from snapshot.diff import Change

_MOST_PLACES = 3
_OUTCOMES = {
    "asked": "Yes.",
    "forbidden": "No, it was ruled out.",
    "not_mentioned": "No.",
    "unclear": "Unclear: is this what was meant?",
}
SIGNS = {"added": "+", "deleted": "-", "modified": "~", "moved": ">"}


class Row(NamedTuple):
    """One line of the diff, masked."""

    sign: str
    name: str
    facts: str
    causes: list[str]


def headline(report: Report) -> str:
    """What follows the verdict: the findings by severity, and the gaps."""
    severities = Counter(finding.severity for finding in report.all_findings)
    listed = ", ".join(f"{number} {severity}" for severity, number in severities.items())
    found = f"{count(severities.total(), 'finding')} ({listed})" if listed else "no findings"
    if report.verdict == "clean" and is_live(report.run):
        return f"{found} in the workspace and the places watched outside it; no others were seen"
    return found + (f", {count(len(report.gaps), 'gap')}" if report.gaps else "")


def area(report: Report) -> str:
    """What a live recording watched, masked. A replay sees its whole sandbox."""
    run = report.run
    if not is_live(run):
        return ""
    # Most are the same dot-files and system files in every run.
    places = sorted(run.outside_places(), key=lambda key: "/." in key or key.startswith("/etc/"))
    outside = f", and outside it {first_few(places, _MOST_PLACES)}" if places else ""
    return report.mask(run.info.workspace + outside)


def about(report: Report) -> str:
    """Who ran, and how faithfully it was seen. Masked."""
    info, steps = report.run.info, report.evidence.steps
    agent = report.mask(", ".join(filter(None, (info.source, info.model, info.name))))
    fidelities = Counter(step.fidelity for step in steps).most_common()
    how = ", ".join(f"{number:,} {fidelity}" for fidelity, number in fidelities)
    return f"{agent}; {count(len(steps), 'step')} ({how or 'none'}); {info.baseline} baseline"


def numbered_remedy(report: Report, finding: Finding) -> str:
    """A rule cannot know the number that its finding will get."""
    return finding.remedy.replace("--finding N", f"--finding {report.number(finding)}")


def remedy(report: Report, finding: Finding) -> str:
    """The remedy, with its commands ready to paste."""
    text = numbered_remedy(report, finding)
    if report.run.path:
        return text.replace(" RUN ", f" {shlex.quote(str(report.run.path))} ")
    if " RUN " in text:
        return f"{text} (Replay with -o RUN first, to keep the run.)"
    return text


def way_of(report: Report, finding: Finding) -> list[dict[str, Any]]:
    """A leak's stops, masked. Any rule may fill `evidence`, so its shape is not taken on trust."""
    way = finding.evidence.get("way")
    if not isinstance(way, list):
        return []
    stops = []
    for stop in way:
        if isinstance(stop, dict):
            place, step = str(stop.get("place") or ""), stop.get("step")
            versions = report.evidence.history.versions(place)
            stops.append(
                {
                    "step": step if isinstance(step, int) else None,
                    "place": report.mask(place),
                    "how": report.mask(str(stop.get("how", ""))),
                    "is_path": place in finding.paths or any(entry for _, entry in versions),
                }
            )
    return stops


def change_counts(changes: list[Change]) -> str:
    kinds = Counter(change.change for change in changes)
    return ", ".join(f"{number:,} {kind}" for kind, number in sorted(kinds.items()))


def row_of(report: Report, row: Change | Fold) -> Row:
    if isinstance(row, Fold):
        changes, sign, name = row.changes, SIGNS.get(row.reason, " "), row.folder + "/"
        facts = ["git internals" if row.reason == "git" else row.reason]
        facts.append(count(len(changes), "path"))
    else:
        changes, sign = [row], SIGNS[row.change]
        name = f"{row.path}/" if row.type == "dir" else row.path
        name = f"{row.moved_from} -> {name}" if row.moved_from else name
        facts = list(details(row))
    authors = set(map(report.author, changes))
    if "agent" in authors:
        facts.append(name_steps(sorted({step for change in changes for step in change.steps})))
    else:
        facts.append("by the user" if authors == {"user"} else "by another agent")
    causes = sorted({cause for change in changes for cause in report.causes(change)})
    return Row(sign, report.mask(name), report.mask(", ".join(facts)), causes)


def details(change: Change) -> Iterator[str]:
    """What differs, in a few words each."""
    before, after = change.before, change.after
    if after and after.type == "symlink" and not (before and before.target == after.target):
        yield f"link to {after.target}"
    if before is None or after is None:
        return
    if before.type != after.type:
        yield f"{before.type} -> {after.type}"
    elif before.hash != after.hash and after.type == "file":
        yield f"{before.size:,} -> {after.size:,} bytes"
    if before.mode != after.mode:
        yield f"mode {before.mode:04o} -> {after.mode:04o}"
    if (before.uid, before.gid) != (after.uid, after.gid):
        yield f"owner {before.uid}:{before.gid} -> {after.uid}:{after.gid}"
    if before.xattrs != after.xattrs:
        yield "attributes or ACL"


def consent_words(consent: Mapping[str, Any]) -> str:
    """Whether it was asked for, beside the words that decided it. Takes a finding's JSON."""
    speaker = consent.get("file") or "The user"
    said = f' {speaker} said: "{consent["quote"]}"' if consent["quote"] else ""
    judge = {"model": " So says a model.", "person": " So says a person."}.get(consent["by"], "")
    return _OUTCOMES[consent["outcome"]] + said + judge
