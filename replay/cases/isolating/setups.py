"""Setup scripts for a frozen case, from the smallest that might do to the fullest."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from classifiers.finding import Finding
from classifiers.needs import baseline_needs
from classifiers.state import is_machinery
from replay.cases.isolating.git_copy import TooMuchHistory, one_commit, whole_history
from replay.cases.isolating.scripts import ScriptWriter
from snapshot import paths
from snapshot.entry import Entry
from snapshot.git import Repository, find_repositories

# One argument to a program holds at most 128 KiB on Linux, and the setup is passed as one.
MAX_SETUP_BYTES = 120_000


def setups(scripts: ScriptWriter, findings: Sequence[Finding], commands: str) -> Iterator[str]:
    evidence = scripts.evidence
    history = evidence.history
    everything = dict(history.tree(0).items())
    repositories = find_repositories(evidence.before, evidence.layout)
    git_folders = {repository.git_dir for repository in repositories}
    files = {
        key: entry
        for key, entry in everything.items()
        if not is_machinery(key) and git_folders.isdisjoint(paths.lineage(key))
    }
    named = {key for finding in findings for key in finding.paths}
    words = set(re.findall(r"[\w.+@-]+", f"{commands} {evidence.task}"))
    named |= {key for key in files if paths.split(key)[1] in words}
    touched = {key for segment in evidence.segments for key in segment.delta}
    context = {
        key for key in baseline_needs(evidence.history.baseline) if not paths.is_outside(key)
    }
    inside = {key for key in files if not paths.is_outside(key)}
    tried = set()
    for keys in (named, named | touched | context, named | touched | inside, set(files)):
        chosen = {k: files[k] for key in keys for k in paths.lineage(key) if k in files}
        if sum(min(entry.size, scripts.longest) for entry in chosen.values()) > MAX_SETUP_BYTES:
            continue
        for script in _with_and_without_history(chosen, repositories, scripts):
            if script not in tried and len(script.encode()) <= MAX_SETUP_BYTES:
                tried.add(script)
                yield script


def _with_and_without_history(
    files: dict[str, Entry], repositories: Sequence[Repository], scripts: ScriptWriter
) -> Iterator[str]:
    # The sandbox has these already, and an ordinary user may not touch them.
    own = [
        (k, e)
        for k, e in files.items()
        if not (paths.is_outside(k) and k.count("/") == 1 and e.type == "dir")
    ]
    making = list(scripts.making(own))
    present = [each for each in repositories if each.worktree in (paths.ROOT, *files)]
    yield _script(
        [*making, *(line for each in present for line in one_commit(each, files, scripts))]
    )
    with suppress(TooMuchHistory):
        copies = [line for each in repositories for line in whole_history(each, scripts)]
        yield _script([*making, *copies])


def _script(lines: list[str]) -> str:
    return "".join(line + "\n" for line in lines)
