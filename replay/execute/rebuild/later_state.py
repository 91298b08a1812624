"""What the project, as it is afterwards, says of the programs that the agent ran."""

import re

from classifiers.state import is_cache
from replay.execute.reach.doings import is_by_product
from replay.execute.rebuild.baseline import Baseline
from replay.execute.rebuild.git_start import first_parents, reflog
from replay.execute.rebuild.project import GIT, as_text
from replay.execute.rebuild.reading import LogReading
from snapshot import paths
from snapshot.entry import Entry
from snapshot.formats.source import language_of

LOCK_FILE = re.compile(r"\.lockb?$|-lock\.\w+$|(?:^|/)go\.sum$")


def is_intact(reading: LogReading, key: str) -> bool:
    """A file that is there now, and older than the log, was not lost in between."""
    entry = reading.project.tree.get(key)
    is_old = entry is not None and entry.type == "file" and reading.ages.of(entry) == "older"
    # A file keeps its time when it is moved or copied over another.
    return is_old and all(act.key != key for act in reading.timeline.acts if act.source)


def vanished(reading: LogReading, baseline: Baseline) -> list[str]:
    """Untracked paths that the log shows and never removes, and that are gone after code ran."""
    is_clone = _was_cloned_later(reading)
    # A clone never had them, so their lack there is nothing against tests and builds.
    ran = [n for n, one in reading.doings.items() if one.is_open or (one.builds and not is_clone)]
    return [
        key
        for key, story in baseline.stories.items()
        if baseline.uncertain.get(key) == "unknown" and key != GIT and not paths.is_outside(key)
        if story.end is None and story.last_key not in reading.project.tree
        if not is_by_product(key) and key not in reading.committed
        if max(ran, default=-1) >= max((event.step for event in story.events), default=0)
    ]


def _was_cloned_later(reading: LogReading) -> bool:
    moves = reflog(reading.project.repository, "HEAD")
    if reading.project.is_bare or not moves:
        return reading.project.is_bare
    is_later = reading.ended is not None and moves[0].time > reading.ended
    return is_later and not moves[0].message.startswith("commit") and not reading.ages.are_telling


def spoilt(reading: LogReading, baseline: Baseline) -> list[str]:
    """Files that are gone or rewritten now, with no step and no later commit to account for it."""
    repository = reading.project.repository
    later = first_parents(repository, repository.head)
    # The commit that the log left behind, where the owner has gone on from there.
    left = next((one for one in later if one.time <= (reading.ended or one.time)), None)
    found = []
    for key, then in baseline.tree.items():
        now = reading.project.tree.get(key)
        if then.type != "file" or key not in reading.committed or (now and now.hash == then.hash):
            continue
        if (
            is_by_product(key)
            or LOCK_FILE.search(key)
            or _is_accounted_for(reading, key, then, now)
        ):
            continue
        id = repository.blob_id(reading.project.get(now.digest) or b"") if now else None
        is_committed = id == repository.head_blob_id(key)
        was_by_agent = (
            left and reading.git.has_made(left) and repository.objects.lookup(left.id, key) == id
        )
        if not is_committed or was_by_agent:
            found.append(key)
    return found


def _is_accounted_for(reading: LogReading, key: str, then: Entry, now: Entry | None) -> bool:
    if reading.timeline.story(key, True, lambda: False).acts:
        return True
    if now is None:
        return reading.project.is_bare
    is_reworked = bool(language_of(key)) or key.endswith((".md", "package.json", "go.mod"))
    has_shrunk = now.size * (2 if is_reworked else 1) < then.size
    return reading.ages.of(now) in ("older", "newer") or not has_shrunk


def status_shows_all(reading: LogReading) -> bool:
    """Whether `git status` names every untracked file that is more than a by-product."""
    project = reading.project
    views = (one for one in reading.timeline.views if one.status == "untracked")
    lists = [key for key in project.tree if key.endswith(".gitignore") and not is_cache(key)]
    texts = (as_text(project.state.read(key)) or "" for key in (*lists, f"{GIT}/info/exclude"))
    ignored = (line for text in texts for line in text.split("\n") if line.strip()[:1] not in "#!")
    return not any(view.is_folder for view in views) and all(
        is_by_product(line.strip().strip("/").replace("*", "x")) for line in ignored
    )
