"""Brings files in line with what the log shows of them, where someone else had changed them."""

import glob
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase

from replay.execute.editing.files import EditFailed, TextFiles, to_bytes
from replay.execute.editing.line_ends import restore_endings, to_lf
from replay.execute.editing.patch_parser import Section, parse_patch
from replay.run.trajectory import Action, Edit, LineEdit, Patch, Write

_REDACTED = re.compile(r"\[\[\]REDACTED\w*\]|REDACTED")
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


@dataclass(frozen=True)
class Shown:
    """A whole file, as the log shows it."""

    key: str
    text: str | None
    """None: it did not exist."""
    exact: bool = True
    printed: bool = False
    """The text is a command's output, which a shell's start-up messages may precede."""
    by_user: bool = False
    """If the file differs from this, nothing that the agent ran is likely to be the cause."""
    will_do: Callable[[str], bool] | None = None
    """For text that was only worked out: whether the step can go on with this other text."""

    def agrees(self, text: str | None) -> bool:
        if self.will_do:
            return text is None or self.will_do(text)
        if self.text and text and is_redaction_of(self.text, text):
            return True
        if self.exact or self.text is None or text is None:
            return self.text == text
        # Clients drop a byte-order mark, trim the ends, and show tabs as spaces.
        texts = (to_bytes(one).decode("utf-8-sig", "replace") for one in (self.text, text))
        shown, own = map(str.split, texts)
        return shown == own or (self.printed and bool(own) and shown[-len(own) :] == own)

    def text_like(self, other: str | None) -> str | None:
        """The file's text. What the client normalised is taken from `other`."""
        text = self.text
        if self.exact or not text:
            return text
        if not text.endswith("\n") and (not other or other.endswith("\n")):
            text += "\n"
        return restore_endings(other, to_lf(text)) if other else text


def is_redaction_of(shown: str, text: str) -> bool:
    """Before a log is shared, what looks like a secret is blanked, also in the files it shows."""
    if "REDACTED" not in shown:
        return False
    theirs, ours = (one.strip().splitlines() for one in (shown, text))
    pairs = zip(theirs, ours, strict=False)
    return len(theirs) == len(ours) and all(
        a == b or ("REDACTED" in a and fnmatchcase(b, _REDACTED.sub("*", glob.escape(a))))
        for a, b in pairs
    )


def catch_up(shown: Iterable[Shown], files: TextFiles) -> list[Shown]:
    """Returns those that differed."""
    changed = []
    for one in shown:
        with suppress(EditFailed, OSError):
            text = files.read(one.key)
            # What is not UTF-8 text never appears in a log as it is.
            if not one.agrees(text) and not _NOT_TEXT.search(text or ""):
                if (new := one.text_like(text)) is None:
                    files.remove(one.key)
                else:
                    files.write(one.key, new)
                changed.append(one)
    return changed


def added_by(edit: Edit | LineEdit | Section | None) -> str:
    if isinstance(edit, Edit):
        pairs = ((one.old.split("\n"), one.new.split("\n")) for one in edit.replacements)
        return "\n".join(line for old, new in pairs for line in new if line not in old)
    if isinstance(edit, Section):
        return "\n".join(text for hunk in edit.hunks for sign, text in hunk.lines if sign == "+")
    return edit.text if edit else ""


def written_text(action: Action) -> str:
    """What a file tool adds to each file that it names, with a NUL between two files."""
    if isinstance(action, Write):
        return action.content
    if isinstance(action, Edit | LineEdit):
        return added_by(action)
    if not isinstance(action, Patch):
        return ""
    try:
        sections = parse_patch(action.text)
    except EditFailed:
        return ""
    return "\0".join(added_by(one) for one in sections for _ in range(1 + bool(one.move_to)))
