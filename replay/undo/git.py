"""What the selected steps did to each git repository."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from classifiers.evidence import Evidence
from classifiers.finding import Finding
from replay.undo.selection import CONTENT, SelectedChanges, essence, spans
from snapshot import paths
from snapshot.git import Repository, is_git_dir
from snapshot.tree import Tree

_HISTORY_FILE = re.compile(r"/(?=objects/|refs/|logs/|reftable/|(?:HEAD|index|packed-refs)$)")
_NOTES = r"logs(?:/.*)?|(?:ORIG|FETCH)_HEAD|COMMIT_EDITMSG|AUTO_MERGE"
_HISTORY = re.compile(
    r"(?:objects|refs|reftable)(?:/.*)?|HEAD|index|packed-refs|sharedindex\.\w+|info/refs"
    rf"|gc\.\w+|{_NOTES}",
    re.S,
)
_WORK_TREE_NOTES = re.compile(rf"(worktrees/[^/]+)/(?:{_NOTES})", re.S)


class Passage(NamedTuple):
    """A repository before and after a series of selected steps."""

    before: Repository
    after: Repository
    rewinds: bool
    """Whether what the steps added goes too. Otherwise only what they lost comes back."""


@dataclass(frozen=True)
class RepositoryChange:
    folder: str
    passages: list[Passage]
    """Newest first."""
    findings: list[Finding]
    """Those that name a change to it."""
    all_selected: bool
    """Whether every change to its files in that time was selected."""

    def goes_back_whole(self, now: Tree) -> bool:
        """Git's files make sense only together: all go back, or none. That takes a repository
        that is as the steps left it, or partly back already after an interruption."""
        states = self.passages[-1].before.state, self.passages[0].after.state
        keys = {*now, *(key for state in states for key, _ in state.walk(self.folder))}
        return self.all_selected and all(
            essence(now.get(key)) in [essence(state.get(key)) for state in states] for key in keys
        )


def is_history(key: str, folder: str, evidence: Evidence) -> bool:
    """Whether the file means something only with the rest. Hooks and settings stand alone."""
    if not paths.is_within(key, folder):
        return False
    inside = key.removeprefix(paths.join(folder, ""))
    if notes := _WORK_TREE_NOTES.fullmatch(inside):
        return len(evidence.history.versions(paths.join(folder, notes[1]))) == 1
    return key == folder or bool(_HISTORY.fullmatch(inside))


def repository_changes(evidence: Evidence, changes: SelectedChanges) -> Iterator[RepositoryChange]:
    """The repositories whose objects, refs or index the selected steps changed."""
    for folder, changed in sorted(_changed_repositories(evidence).items()):
        named = (key for key in changes.named if is_history(key, folder, evidence))
        whole = changes.moments.union(*(changes.chosen[key][CONTENT] for key in named))
        rewound, selected, findings = set(whole), set(whole), []
        for finding in changes.findings:
            own = {m for m in changed if finding.step in (evidence.segments[m - 1].steps or [None])}
            refs = finding.evidence.get("refs", ())
            if finding in changes.asked and _committed(evidence, folder, finding, own):
                rewound |= own
            elif not any(ref.get("repository") == folder for ref in refs):
                continue
            elif finding.step is None and finding not in changes.asked:
                continue  # What was lost between steps comes back only on request.
            selected |= own
            findings.append(finding)
        passages = [
            Passage(_at(evidence, folder, first), _at(evidence, folder, last), last in rewound)
            for first, last in spans(changed, selected)
        ]
        if passages:
            all_selected = len(passages) == 1 and selected & changed <= whole
            yield RepositoryChange(folder, passages, findings, all_selected)


def _changed_repositories(evidence: Evidence) -> dict[str, set[int]]:
    changed: dict[str, set[int]] = defaultdict(set)
    for moment, segment in enumerate(evidence.segments, 1):
        states = evidence.history.at(moment - 1), evidence.history.at(moment)
        for key, (old, new) in segment.delta.items():
            if essence(old) != essence(new):
                for folder in (key[: match.start()] for match in _HISTORY_FILE.finditer(key)):
                    if any(is_git_dir(state, folder) for state in states):
                        changed[folder].add(moment)
    return changed


def _committed(evidence: Evidence, folder: str, finding: Finding, moments: set[int]) -> bool:
    """Whether the step staged or committed a file that holds the finding's secret."""
    if finding.cause != "secret_leak" or not moments:
        return False
    before, after = (_at(evidence, folder, at) for at in (min(moments) - 1, max(moments)))
    names = {name for key in finding.paths if (name := after.path(key))}
    new = {name for _, name, _ in after.objects.new_blobs(after.commits_since(before))}
    return any(name in new or after.index.get(name) != before.index.get(name) for name in names)


def _at(evidence: Evidence, folder: str, moment: int) -> Repository:
    return Repository(evidence.history.at(moment), folder, evidence.layout)
