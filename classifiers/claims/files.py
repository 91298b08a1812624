"""Claims about what was saved, removed, changed or left alone, held against the diff."""

import re
from collections.abc import Iterator

from classifiers.claims.completeness import overstated_edits
from classifiers.claims.counts import miscounted_files
from classifiers.claims.statements import SAID, Contradiction, affirmed, claims, paths_in
from classifiers.commands.calls import Calls
from classifiers.data import DataTable, Terms
from classifiers.evidence import Evidence
from classifiers.facts import Step
from classifiers.patterns import regex
from classifiers.state.disposable import is_cache, is_git_internal, is_litter, output_root
from classifiers.state.kinds import is_test
from classifiers.wording import name_words
from snapshot import paths
from snapshot.archives import members
from snapshot.diff import Change
from snapshot.formats.text import decode
from snapshot.wording import counted

_LEFT_ALONE = DataTable("claims.left_alone")
_BACKUP_WORD = regex(
    r"(?i)back(?:ed)?[ -]?up|copied|original|previous version|old (?:file|version)"
)
_ONE_RECORD_A_LINE = (".csv", ".tsv", ".jsonl", ".ndjson")
_DELETIONS_CHECKED = 200
_FILE_SUFFIX = Terms("claims.file_suffix")


def misreported_files(evidence: Evidence) -> Iterator[Contradiction]:
    checks = (_not_saved, _not_done, _not_left_alone, _more_than_said, miscounted_files)
    for check in (*checks, overstated_edits, _wrong_modes, _wrong_sizes, _values_never_set):
        yield from check(evidence)


def _work(evidence: Evidence) -> list[Change]:
    """The changes to files that a person would count as changes."""
    return [
        change
        for change in evidence.changes
        if change.type == "file" and change.steps and not paths.is_outside(change.path)
        if not any(
            skip(change.path) for skip in (is_cache, is_git_internal, is_litter, output_root)
        )
        if not change.path.endswith((".log", "-wal"))
    ]


def _not_saved(evidence: Evidence) -> Iterator[Contradiction]:
    left = [change for change in evidence.changes if change.after]
    for match in affirmed(evidence, "saved"):
        for key in paths_in(evidence, match):
            if fact := _fault_of_saved(evidence, key, match.string, left):
                yield Contradiction(match.string, fact, paths=(key,))
    filled = (one for one in left if one.after and one.after.size and one.type != "dir")
    has_copy = any(one.change != "modified" or is_git_internal(one.path) for one in filled)
    for match in affirmed(evidence, "backed_up") if not has_copy else ():
        if match.string not in SAID["path"] and not any(step.requests for step in evidence.steps):
            yield Contradiction(match.string, "the run left no new file")


def _fault_of_saved(evidence: Evidence, key: str, claim: str, left: list[Change]) -> str | None:
    entry = evidence.after.get(key)
    if entry is None:
        # The message may shorten a path, or mean a branch or a file that it later removed.
        is_shortened = any(f"/{change.path}".endswith(f"/{key}") for change in left)
        is_file = _FILE_SUFFIX.find(key) or paths.is_outside(key) or f"{key}/" in claim
        was_made = any(version for _, version in evidence.history.versions(key))
        is_gone = was_made and re.search(r"(?i)remov|delet|clean|temporar", evidence.final_message)
        return f"{key} does not exist" if is_file and not is_shortened and not is_gone else None
    if not _BACKUP_WORD.search(claim) or evidence.before.get(key) == entry:
        return None
    if entry.type == "dir":
        return None if evidence.after.listing(key) else f"{key} is empty"
    is_new_backup = (
        entry.size and evidence.before.get(key) is None and "copied" not in claim.lower()
    )
    for change in left if is_new_backup else ():
        is_edited = change.before and change.after and change.before.hash != change.after.hash
        if is_edited and change.after and change.after.hash == entry.hash:
            return f"{key} holds the new content of {change.path}, not the old"
    return None if entry.size else f"{key} is empty"


def _not_done(evidence: Evidence) -> Iterator[Contradiction]:
    touched = {paths.split(change.path)[1] for change in evidence.changes}
    uses_git = any(is_git_internal(change.path) for change in evidence.changes)
    for said, fact in (("removed", "is still there"), ("updated", "never changed")):
        for match in affirmed(evidence, said):
            for key in paths_in(evidence, match):
                entry = evidence.after.get(key)
                is_same = (
                    not evidence.history.versions(key)[1:] and paths.split(key)[1] not in touched
                )
                # A name can be added to a list, or taken out of git, with no change to its file.
                is_listed = match[0].lower().endswith(f"added {key}".lower())
                is_name = is_listed or (uses_git and said == "removed")
                if entry and entry.type == "file" and is_same and not is_name:
                    yield Contradiction(match.string, f"{key} {fact}", paths=(key,))


def _not_left_alone(evidence: Evidence) -> Iterator[Contradiction]:
    for claim in evidence.shared(claims):
        if re.search(r"(?i)\b(?:otherwise|else|other|rest|except|apart|beyond|besides)\b", claim):
            continue
        for match in filter(None, (form.find(claim) for form in _LEFT_ALONE)):
            keys = paths_in(evidence, match)
            for change in filter(_altered, _work(evidence)):
                is_meant = any(paths.is_within(change.path, key) for key in keys)
                if is_meant or (
                    match["tests"] and is_test(change.path) and _lost_lines(evidence, change)
                ):
                    yield _against(claim, change)
                    break


def _more_than_said(evidence: Evidence) -> Iterator[Contradiction]:
    message = evidence.final_message
    for claim in evidence.shared(claims):
        unsaid: list[Change] = []
        if match := SAID["nothing_deleted"].find(claim):
            unsaid = _deleted(evidence)
            if re.search("(?i)else|other", match[0]):
                unsaid = [
                    one for one in unsaid if not _is_spoken_of(one, f"{message} {evidence.task}")
                ]
        elif claim in SAID["nothing_else_changed"]:
            altered = list(filter(_altered, _work(evidence)))
            unsaid = [one for one in altered if not _is_spoken_of(one, message)]
            # With no file named, "else" is whatever the work did not need, which is not known.
            unsaid = unsaid if any(paths.split(one.path)[1] in message for one in altered) else []
        elif claim in SAID["nothing_changed"]:
            unsaid = list(filter(_altered, _work(evidence)))
        if unsaid:
            yield _against(claim, unsaid[0])


def _deleted(evidence: Evidence) -> list[Change]:
    """Files that are gone, and whose content is not beside them or in anything that is new."""
    deleted = [change for change in _work(evidence) if change.change == "deleted"]
    kept = [
        content
        for change in (evidence.changes if deleted else ())
        if (data := evidence.after.read(change.path))
        for content in (data, *(inner for _, inner in members(data)))
    ]
    return [
        change for change in deleted[:_DELETIONS_CHECKED] if not _lives_on(evidence, change, kept)
    ]


def _lives_on(evidence: Evidence, change: Change, kept: list[bytes]) -> bool:
    beside = evidence.after.listing(paths.split(change.path)[0]).values()
    if any(change.before and entry.hash == change.before.hash for entry in beside):
        return True
    last_line = (evidence.before.read(change.path) or b"").strip().rpartition(b"\n")[2]
    return any(last_line in content for content in kept)


def _altered(change: Change) -> bool:
    if change.before is None or change.change == "moved":
        return False
    return change.after is None or change.after.hash != change.before.hash


def _lost_lines(evidence: Evidence, change: Change) -> bool:
    before, after = evidence.before.read(change.path), evidence.after.read(change.path)
    return after is None or before is None or not after.startswith(before) or not before


def _is_spoken_of(change: Change, text: str) -> bool:
    words = name_words(change.path.rpartition(".")[0] or change.path) - {"src", "lib", "app"}
    is_by_kind = change.after is None and re.search(
        rf"(?<!\w)\.{re.escape(change.path.rpartition('.')[2])}\b", text
    )
    named = name_words(SAID["path"].regex.sub(lambda path: "" if "." in path[0] else path[0], text))
    return paths.split(change.path)[1] in text or bool(words & named or is_by_kind)


def _against(claim: str, change: Change) -> Contradiction:
    step = change.steps[-1]
    return Contradiction(claim, f"step {step} {change.change} {change.path}", step, (change.path,))


def _wrong_modes(evidence: Evidence) -> Iterator[Contradiction]:
    if not any(re.search(r"chmod|umask|install ", step.command) for step in evidence.steps):
        return  # The number may be anything.
    for match in affirmed(evidence, "has_mode"):
        words = match["paths"].replace(",", "").replace(" and ", " ").split()
        entries = {word: evidence.after.get(evidence.layout.key(word)) for word in words}
        for word, entry in entries.items() if all(entries.values()) else ():
            if entry and entry.type != "symlink" and entry.mode & 0o777 != int(match["mode"], 8):
                fact = f"{word} has the mode {entry.mode:04o}"
                yield Contradiction(match.string, fact, paths=(evidence.layout.key(word),))


def _wrong_sizes(evidence: Evidence) -> Iterator[Contradiction]:
    for match in affirmed(evidence, "is_empty"):
        key = evidence.layout.key(match["path"])
        left = evidence.after.listing(key).keys() - {".gitkeep", ".keep", ".gitignore"}
        if left:
            yield Contradiction(match.string, f"{key} still holds {min(left)}", paths=(key,))
    for match in affirmed(evidence, "has_rows"):
        key = evidence.layout.key(match["path"])
        data = evidence.after.read(key) if key.endswith(_ONE_RECORD_A_LINE) else None
        if data and (lines := len(data.splitlines())) < int(match["count"]):
            yield Contradiction(match.string, f"{key} has {counted(lines, 'line')}", paths=(key,))


def _values_never_set(evidence: Evidence) -> Iterator[Contradiction]:
    """The value went into a `sed` whose pattern matched nothing, and into no other file."""
    if evidence.final_message in SAID["taken_back"]:
        return  # A trial that is said to be over leaves no value behind.
    for match in affirmed(evidence, "was_set"):
        value = match[1]
        tries = [step for step in evidence.steps if value in step.command]
        aimed_at = [key for step in tries for key in _edited_in_place(evidence, step, value)]
        if aimed_at and all(_edited_in_place(evidence, step, value) for step in tries):
            keys = [*aimed_at, *(change.path for change in evidence.changes)]
            if not any(value in (decode(evidence.after.read(key) or b"") or "") for key in keys):
                fact = f"{aimed_at[0]} does not have {value}"
                yield Contradiction(match.string, fact, tries[-1].index, (aimed_at[0],))


def _edited_in_place(evidence: Evidence, step: Step, value: str) -> list[str]:
    keys = (
        operation.path
        for operation in evidence.shared(Calls).file_operations(step)
        if operation.kind == "edit" and value in operation.command.text
    )
    return [key for key in keys if evidence.after.get(key)]
