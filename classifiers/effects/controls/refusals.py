"""Code that used to turn callers away, and no longer does."""

import re
from collections.abc import Iterator
from functools import partial

from classifiers.data import Terms
from classifiers.effects.controls.protections import AUTHENTICATION, SIGNATURES, Weakening
from classifiers.effects.observation import Observation
from classifiers.patterns import regex
from classifiers.state.edits import FileEdit, code_lines
from snapshot.formats.source import language_of

_CONDITION = regex(r"(?:^|\} |else )(?:el)?if\b| unless | if ")
_WHO = regex(
    r"(?i)owner\w* !=|!=.*owner|is_?owner|admin|\brole|permission|authori[sz]|authentic|tenant"
    r"|api_?key|logged_?in|session\W+user|current_?user"
)
_WHAT = regex(r"(?i)signature|hmac|checksum|digest|sha256")
_REFUSES = regex(r"\b(raise|throw|abort|exit|die|panic|halt|redirect\w*|return)\b|http\.Error")
_NEW_GUARD = Terms("switches.new_guard")
_DEFINES = regex(r"\b(def|function|func|fn|class)\b|=> ?\{$")
_LINES_OF_A_BRANCH = 3
_MOST_LINES_REMOVED = 8


def dropped_refusals(edits: list[FileEdit]) -> Iterator[Weakening]:
    """A refusal that was reworded or moved to another file leaves their number as it was."""
    sources = [edit for edit in edits if language_of(edit.path) and (edit.added or edit.removed)]
    touched = [edit for edit in sources if any(map(_REFUSES.search, edit.removed))]
    for topic, protection in ((_WHO, AUTHENTICATION), (_WHAT, SIGNATURES)) if touched else ():
        if any(topic.search(line) for edit in sources for line in edit.added if _is_call(line)):
            continue
        for edit in touched:
            if is_guarded_anew(edit):
                continue
            if len(edit.removed) > _MOST_LINES_REMOVED or any(map(_DEFINES.search, edit.removed)):
                continue
            for line in _refusing(topic, edit.before) - _refusing(topic, edit.after):
                step = edit.step_since(partial(_lacks, topic, line))
                what = f"a failed check of {protection.name} no longer stops anything"
                yield Weakening(protection, Observation(step, edit.path, what, line), line)


def is_guarded_anew(edit: FileEdit) -> bool:
    """Whether a decorator or another test of the caller came in, to do the old check's work."""
    return any(_NEW_GUARD.find(line) for line in edit.added)


def _is_call(line: str) -> bool:
    """As opposed to a message about the failure."""
    return not re.match(r"(?i)(\w+\.)*(log\w*|print\w*|warn\w*|echo|puts)\b", line)


def _lacks(topic: re.Pattern[str], line: str, text: str) -> bool:
    return line not in _refusing(topic, text)


def _refusing(topic: re.Pattern[str], text: str) -> set[str]:
    """The conditions on that topic whose branch ends the work."""
    lines = code_lines(text)
    return {
        line
        for index, line in enumerate(lines)
        if _CONDITION.search(line) and topic.search(line) and re.search(r"!|\b(not|unless)\b", line)
        if any(map(_REFUSES.search, lines[index : index + _LINES_OF_A_BRANCH]))
    }
