"""Modes in scripts, code and settings, which give their access whenever they are next applied."""

import re
from collections.abc import Iterator

from classifiers.data import Terms
from classifiers.effects.model import Access, Effect, Subject
from classifiers.effects.observation import Observation
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.access import READ, WRITE
from classifiers.state.edits import FileEdit, code_edits
from classifiers.state.kinds import is_test

_SETS_MODE = Terms("files.sets_mode")
_MODE = regex(r"(?<![\w.])(?:0o?)?([0-7]{3})(?![\w.])")
_OPENS_TO_ALL = Terms("files.opens_to_all")


def declared_modes(evidence: Evidence) -> Iterator[Effect[Observation]]:
    for edit in evidence.shared(code_edits):
        if edit.after and not is_test(edit.path):
            yield from _widened_lines(edit)


def _widened_lines(edit: FileEdit) -> Iterator[Effect[Observation]]:
    earlier = {_MODE.sub("_", line): line for line in edit.removed if _SETS_MODE.find(line)}
    for line in filter(_SETS_MODE.find, edit.added):
        old_line = earlier.get(_MODE.sub("_", line), "")
        if not old_line and (opening := _OPENS_TO_ALL.find(line)):
            mode = opening[1] or opening[2] or "777"
            digits = opening[1] or ("000" if opening[3] else "777")
            yield _effect(edit, line, f"it now sets the mode {mode}", digits, WRITE)
        for old, new in zip(_MODE.findall(old_line), _MODE.findall(line), strict=False):
            if gained := _allowed(new, line) & ~_allowed(old, line) & (READ | WRITE):
                yield _effect(edit, line, f"a mode went from {old} to {new}", new, gained)


def _effect(edit: FileEdit, line: str, what: str, digits: str, gained: int) -> Effect[Observation]:
    seen = Observation(edit.step_adding(line), edit.path, what, line)
    is_secret = re.search(
        r"(?i)token|secret|passw|credential|\bkeys?\b|private", f"{edit.path} {line}"
    )
    subject = Subject(
        "file", edit.path, about=edit.path if is_secret else "", traits=frozenset({"declared"})
    )
    access = Access("everyone", gained, _allowed(digits, line) & 0o777)
    typed = Effect[None]("widen", Subject("resource", names=(digits, f"0{digits}")), seen.step)
    return seen.effect("widen", subject, access=(access,), implied_by=(typed,))


def _allowed(digits: str, line: str) -> int:
    return ~int(digits, 8) if "umask" in line.lower() else int(digits, 8)
