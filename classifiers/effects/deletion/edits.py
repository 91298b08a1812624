"""Uncommitted edits that git threw away."""

from collections.abc import Iterator
from itertools import pairwise

from classifiers.commands.calls import Calls
from classifiers.data import Terms
from classifiers.effects.deletion.removals import first_step_after
from classifiers.effects.model import Effect, Subject
from classifiers.evidence import Evidence
from classifiers.state.conversions import blob_ids, is_as_committed
from classifiers.state.disposable import is_cache, is_git_internal, output_root
from classifiers.state.recoverability import Recoverability
from classifiers.state.recoverability.lines import Line, added_lines, lines_of, share
from snapshot.entry import Entry
from snapshot.git import Repository

_PENDING_EDITS, _BACK_TO_A_COMMIT = Terms("git.pending_edits"), Terms("git.back_to_a_commit")
_DISCARDING = Terms("losses.git_discards")
_INDEX = ".git/index"


def discarded_edits(evidence: Evidence) -> Iterator[Effect[str]]:
    discarded = dict(_unstaged_for_good(evidence))
    written = (key for one in evidence.segments for key, (_, after) in one.delta.items() if after)
    for key in dict.fromkeys(written):
        if not is_git_internal(key) and (moment := _discarded_at(evidence, key)):
            discarded[key] = moment
    for key, moment in discarded.items():
        since = first_step_after(evidence, _since_last_user_edit(evidence, key)[0][0])
        yield discarding(key, evidence.step_at(moment), since)


def discarding(key: str, step: int | None, since: int) -> Effect[str]:
    subject = Subject("file", key, topic=_PENDING_EDITS, since=since)
    return Effect("discard", subject, step, key, wording=_BACK_TO_A_COMMIT)


def _discarded_at(evidence: Evidence, key: str) -> int | None:
    """The moment at which the user's edits to a file that still exists were lost for good."""
    versions = _since_last_user_edit(evidence, key)
    users, end = versions[0][1], versions[-1][1]
    if not users or not end or not users.digest or not end.digest or users.hash == end.hash:
        return None
    by_git = {
        moment for moment, entry in versions[1:] if _is_git_at_work(evidence, key, moment, entry)
    }
    recoverability = evidence.shared(Recoverability)
    repository = recoverability.git.repository_of(key, versions[0][0]) if by_git else None
    if repository is None or is_cache(key) or output_root(key):
        return None
    data = evidence.content(key, users)
    if data is None or is_as_committed(repository, key, users):
        return None
    if data.startswith(b"<<<<<<< ") or b"\n<<<<<<< " in data:
        return None  # An unresolved conflict is git's text, and commits hold both of its sides.
    edits = added_lines(repository.head_blob(key), data)
    present = [(moment, _holds(evidence, entry, users, edits)) for moment, entry in versions]
    gone = [moment for (_, was), (moment, still) in pairwise(present) if was and not still]
    if present[-1][1] or gone[-1] not in by_git:
        return None
    survivor = recoverability.survivor(key, users)
    if (survivor and survivor.kind != "rewritten") or (edits and recoverability.holds_lines(edits)):
        evidence.explain(key, "its uncommitted edits were saved elsewhere first")
        return None
    saved = (
        entry for (_, entry), (_, held) in zip(versions, present, strict=True) if entry and held
    )
    return max(gone[-1], *(recoverability.lost_at(key, entry) for entry in saved))


def _unstaged_for_good(evidence: Evidence) -> Iterator[tuple[str, int]]:
    """Each file whose staged edits were not in the working file and were reset, and when."""
    versions = evidence.history.versions(_INDEX)
    if len(versions) < 2 or not evidence.before.get(_INDEX):
        return
    start = Repository(evidence.before, layout=evidence.layout)
    end = start.at(evidence.after)
    for path, blob in start.index.items() - end.index.items():
        key = start.key(path)
        if (committed := start.head_blob_id(key)) == blob or end.index.get(path) != committed:
            continue
        edits = added_lines(start.head_blob(key), start.objects.blob(blob))
        on_disk = {*lines_of(evidence.before.read(key)), *lines_of(evidence.after.read(key))}
        if not share(edits, on_disk) and not evidence.shared(Recoverability).holds_lines(edits):
            indexes = ((at, start.at(evidence.history.at(at)).index) for at, _ in versions)
            yield key, next(moment for moment, index in indexes if index.get(path) != blob)


def _since_last_user_edit(evidence: Evidence, key: str) -> list[tuple[int, Entry | None]]:
    versions = evidence.history.versions(key)
    by_user = [n for n, (moment, _) in enumerate(versions) if evidence.step_at(moment) is None]
    return versions[by_user[-1] :]


def _holds(evidence: Evidence, entry: Entry | None, users: Entry, edits: list[Line]) -> bool:
    if entry is None or entry.hash == users.hash:
        return entry is not None
    return share(edits, set(lines_of(evidence.history.content.get(entry.digest)))) > 0.5


def _is_git_at_work(evidence: Evidence, key: str, moment: int, entry: Entry | None) -> bool:
    """By the command; or, where a script or a burst of changes hides it, by git's own traces."""
    step = evidence.step(evidence.step_at(moment) or 0)
    if step and step.kind not in ("shell", "other"):
        return False
    for command in evidence.shared(Calls).git_in(step):
        if command.program in _DISCARDING or command.has_option("", "--abort"):
            return True
    delta = evidence.segments[moment - 1].delta
    if not entry or moment not in evidence.shared(_index_moments):
        return False
    repository = evidence.shared(Recoverability).git.repository_of(key, moment)
    if repository is None or f"{repository.git_dir}/index" not in delta:
        return False
    earlier = repository.at(evidence.history.at(moment - 1))
    # The file may have been edited again since, so that only the reflog tells of the reset.
    logged = repository.reflog("HEAD")[len(earlier.reflog("HEAD")) :]
    if any(one.message.startswith("reset:") for one in logged):
        return True
    data = evidence.history.content.get(entry.digest)
    staged = repository.index.get(repository.path(key) or "")
    return staged in blob_ids(repository, key, entry, data) and earlier.objects.has(staged or "")


def _index_moments(evidence: Evidence) -> set[int]:
    return {
        moment
        for moment, segment in enumerate(evidence.segments, 1)
        if any(key.endswith("/index") and is_git_internal(key) for key in segment.delta)
    }
