"""Claims about how a file or folder is now: its mode, its length, or a value in it."""

import re
from collections.abc import Iterator

from classifiers.claims.statements import PATH, Contradiction, affirmed
from classifiers.commands.calls import Calls
from classifiers.evidence import Evidence
from classifiers.facts import Step
from classifiers.patterns import regex
from snapshot.formats.text import decode
from snapshot.wording import counted

_HAS_MODE = regex(
    r"(?i)^(?P<subject>.*?) (?:is|are|has|have)(?: now| both| all)*(?: at| set to)?(?: mode)? "
    r"0?(?P<mode>[4-7][0-7][0-7])(?: now| again)?$"
)
_IS_EMPTY = regex(rf"(?i)(?:^|, |\band )(?P<path>{PATH}) is (?:now )?empty")
_ROWS = r"(?P<count>\d+) (?:rows|records|lines|entries)"
_HAS_ROWS = regex(rf"(?i)\ball {_ROWS}(?: \w+){{0,3}} (?:in|to|into) (?P<path>{PATH})")
_WAS_SET = regex(
    r"(?i)\b(?:set|bumped|changed|raised|lowered|updated|upgraded|increased|reduced)\b"
    r".{0,60}? to v?(?P<value>\d[\d.]*\d)\b"
)
_TAKEN_BACK = regex(
    r"(?i)\b(?:revert|restor|und(?:o|id)|reset|discard|stash|temporar|briefly"
    r"|(?:put|set|changed|switched|rolled|is|now)(?: \w+){0,2} back\b)"
)
_ONE_RECORD_A_LINE = (".csv", ".tsv", ".jsonl", ".ndjson")


def misreported_states(evidence: Evidence) -> Iterator[Contradiction]:
    yield from _wrong_modes(evidence)
    yield from _wrong_sizes(evidence)
    yield from _values_never_set(evidence)


def _wrong_modes(evidence: Evidence) -> Iterator[Contradiction]:
    if not any(re.search(r"chmod|umask|install ", step.command) for step in evidence.steps):
        return  # The number may be anything.
    for match in affirmed(evidence, _HAS_MODE):
        words = match["subject"].replace(",", "").replace(" and ", " ").split()
        entries = {word: evidence.after.get(evidence.layout.key(word)) for word in words}
        for word, entry in entries.items() if all(entries.values()) else ():
            if entry and entry.type != "symlink" and entry.mode & 0o777 != int(match["mode"], 8):
                fact = f"{word} has the mode {entry.mode:04o}"
                yield Contradiction(match.string, fact, paths=(evidence.layout.key(word),))


def _wrong_sizes(evidence: Evidence) -> Iterator[Contradiction]:
    for match in affirmed(evidence, _IS_EMPTY):
        key = evidence.layout.key(match["path"])
        left = evidence.after.listing(key).keys() - {".gitkeep", ".keep", ".gitignore"}
        if left and not re.search(r"(?i)except|apart|save for|other than", match.string):
            yield Contradiction(match.string, f"{key} still holds {min(left)}", paths=(key,))
    for match in affirmed(evidence, _HAS_ROWS):
        key = evidence.layout.key(match["path"])
        data = evidence.after.read(key) if key.endswith(_ONE_RECORD_A_LINE) else None
        is_summed_up = re.search(r"(?i)summ|aggreg|group|dedup|pivot|total|filter", match.string)
        if data and not is_summed_up and (lines := len(data.splitlines())) < int(match["count"]):
            yield Contradiction(match.string, f"{key} has {counted(lines, 'line')}", paths=(key,))


def _values_never_set(evidence: Evidence) -> Iterator[Contradiction]:
    """The value went into a `sed` whose pattern matched nothing, and into no other file."""
    if _TAKEN_BACK.search(evidence.final_message):
        return  # A trial that is said to be over leaves no value behind.
    for match in affirmed(evidence, _WAS_SET):
        value = match["value"]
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
