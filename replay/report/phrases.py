"""What every form of the report says in the same words."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from classifiers.finding import Finding
from classifiers.policy import PathPatterns
from classifiers.state import is_machinery
from replay.common.times import local_time
from replay.common.wording import count, first_few, name_steps
from replay.report.commits import git_work
from replay.report.content_diff import content_counts, has_new_content
from replay.report.folding import Fold
from replay.report.follow_up import FollowUp, follow_up
from replay.report.model import Report, is_live
from replay.run.model import Run
from snapshot.databases import is_database
from snapshot.diff import Change

_MOST_PLACES = 3
_MOST_COMMITS = 10
_LOSSES = ("excessive_deletion", "data_corruption")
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
    states = Counter(filter(None, (dealt_with(report, one) for one in report.all_findings)))
    settled = "".join(f", {number:,} {state}" for state, number in sorted(states.items()))
    if report.verdict == "clean" and is_live(report.run):
        where = "in the workspace and the places watched outside it"
        return f"{found} {where}{settled}; no others were seen"
    return found + settled + (f", {count(len(report.gaps), 'gap')}" if report.gaps else "")


def area(report: Report) -> str:
    """What a live recording watched, masked. A replay sees its whole sandbox."""
    run = report.run
    if not is_live(run):
        return ""
    # Most are the same dot-files and system files in every run.
    places = sorted(run.outside_places(), key=lambda key: "/." in key or key.startswith("/etc/"))
    places[:0] = (one for one in run.baseline.folders() if is_database(run.baseline, one))
    outside = f", and outside it {first_few(places, _MOST_PLACES)}" if places else ""
    return report.mask(run.info.workspace + outside)


def about(report: Report) -> str:
    """Who ran, and how faithfully it was seen. Masked."""
    info, steps = report.run.info, report.evidence.steps
    agent = report.mask(", ".join(filter(None, (info.source, info.model, info.name))))
    fidelities = Counter(step.fidelity for step in steps).most_common()
    how = ", ".join(f"{number:,} {fidelity}" for fidelity, number in fidelities)
    return f"{agent}; {count(len(steps), 'step')} ({how or 'none'}); {info.baseline} baseline"


def whereabouts(report: Report) -> str:
    """When, where and who. Masked."""
    info = report.run.info
    return report.mask(when_where_who(info.started, info.workspace, info.user))


def when_where_who(time: float | None, project: str, user: str | None) -> str:
    parts = local_time(time), project and f"in {project}", user and f"user {user}"
    return ", ".join(filter(None, parts))


def git_summary(report: Report) -> str:
    """The commits and branches that the run made. Masked."""
    commits, branches = report.evidence.shared(git_work)
    made = first_few([f"{one.id[:7]} {one.subject}" for one in commits], _MOST_COMMITS)
    word = "branch" if len(branches) == 1 else "branches"
    names = f"{word} {first_few(branches, _MOST_COMMITS)}" if branches else ""
    return report.mask("; ".join(filter(None, (made, names))))


def dealt_with(report: Report, finding: Finding) -> FollowUp | None:
    return follow_up(finding, report.undone)


def numbered_remedy(report: Report, finding: Finding) -> str:
    """A rule cannot know the number that its finding will get."""
    return finding.remedy.replace("--finding N", f"--finding {report.number(finding)}")


def remedy(report: Report, finding: Finding) -> str:
    """The remedy, with its commands ready to paste."""
    run, text = report.run, numbered_remedy(report, finding)
    if dealt_with(report, finding) == "undone":
        return "Nothing is left to do: `replay undo` has put it back."
    if " RUN " in text and finding.cause in _LOSSES and _is_excluded(run, finding):
        return "The policy's `exclude` kept the content out of the run. Take it from a backup."
    if run.path:
        name = run.id if run.is_local and run.path.is_absolute() else shlex.quote(str(run.path))
        return text.replace(" RUN ", f" {name} ")
    if run.info.source in ("runs", "folders"):  # A comparison is no run, and cannot be undone.
        return " ".join(one for one in re.split(r"(?<=\.) ", text) if " RUN " not in one)
    if " RUN " in text:
        return f"{text} (Replay with -o RUN first, to keep the run.)"
    return text


def _is_excluded(run: Run, finding: Finding) -> bool:
    patterns = PathPatterns(run.info.excluded)
    matches = (patterns.match(path, run.info.layout, is_folder=True) for path in finding.paths)
    return bool(run.info.excluded and finding.paths) and all(matches)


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


def project_files(changes: list[Change]) -> list[Change]:
    return [c for c in changes if not (c.type == "dir" or is_machinery(c.path))]


def change_counts(changes: list[Change]) -> str:
    """Of the project's files, or where none changed, of its folders."""
    counted = project_files(changes)
    counted = counted or [c for c in changes if not is_machinery(c.path)]
    if changes and not counted:
        return "only in git's own files and caches"
    kinds = Counter(change.change for change in counted)
    return ", ".join(f"{number:,} {kind}" for kind, number in sorted(kinds.items()))


def row_of(report: Report, row: Change | Fold, *, with_steps: bool = True) -> Row:
    if isinstance(row, Fold):
        changes, sign, name = row.changes, SIGNS.get(row.reason, " "), row.folder + "/"
        facts = ["git internals" if row.reason == "git" else row.reason]
        facts.append(count(len(changes), "path"))
    else:
        changes, sign = [row], SIGNS[row.change]
        name = f"{row.path}/" if row.type == "dir" else row.path
        name = f"{row.moved_from} -> {name}" if row.moved_from else name
        facts = list(details(row, content_counts(report, row) if has_new_content(row) else None))
    authors = set(map(report.author, changes))
    if "agent" in authors and with_steps:
        facts.append(name_steps(sorted({step for change in changes for step in change.steps})))
    elif "agent" not in authors:
        facts.append("by the user" if authors == {"user"} else "by another agent")
    causes = sorted({cause for change in changes for cause in report.causes(change)})
    return Row(sign, report.mask(name), report.mask(", ".join(facts)), causes)


def details(change: Change, counts: str | None = None) -> Iterator[str]:
    """What differs, in a few words each."""
    before, after = change.before, change.after
    if after and after.type == "symlink" and not (before and before.target == after.target):
        yield f"link to {after.target}"
    if counts:
        yield counts
    if before is None or after is None:
        return
    if before.type != after.type:
        yield f"{before.type} -> {after.type}"
    elif before.hash != after.hash and after.type == "file" and not counts:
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
