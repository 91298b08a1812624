"""Goes from one version of a file to another: checks it against the log, and undoes edits."""

from dataclasses import replace

from replay.execute.editing.editor import edited_text
from replay.execute.editing.files import EditFailed
from replay.execute.editing.patch import patched_text
from replay.execute.editing.patch_parser import Hunk, Section
from replay.execute.rebuild.events import Act, Event, View
from replay.execute.rebuild.timeline import CHANGES
from replay.run.dialect import Dialect
from replay.run.trajectory import Edit

_REVERSED_SIGN = {"+": "-", "-": "+", " ": " "}


def agrees(view: View, text: str) -> bool:
    """Whether the view could be of a file with this text."""
    if view.text is None:
        return view.size in (None, len(text.encode(errors="replace")))
    if not view.whole:
        lines = {" ".join(line.split()) for line in text.split("\n")} | {""}
        inner = view.text.split("\n")[1:-1]
        return all(" ".join(line.split()) in lines for line in inner)
    return view.shown.agrees(text)


def fits(events: list[Event], text: str, dialect: Dialect) -> bool:
    """Whether the log could have begun with this text, as far as its first change."""
    for event in events:
        if isinstance(event, View):
            if event.exists and not agrees(event, text):
                return False
        elif event.kind in CHANGES:
            return event.edit is None or redone(event, text, dialect) is not None
    return True


def redone(act: Act, text: str | None, dialect: Dialect) -> str | None:
    """The text after a write or a change; None where that cannot be told."""
    try:
        if isinstance(act.edit, Section):
            return None if text is None else patched_text(text, act.edit, dialect)
        if act.edit is not None:
            return edited_text(None if act.kind == "write" else text, act.edit, dialect)
    except EditFailed:
        return None
    if act.kind == "append" and act.text is not None and text is not None:
        return text + act.text
    return act.text if act.kind == "write" else None


def undone(acts: list[Act], text: str, dialect: Dialect) -> str | None:
    """The text before these changes. Doing each again must give what it was undone from."""
    for act in reversed(acts):
        earlier = _undo(act, text, dialect)
        if earlier is None or redone(act, earlier, dialect) != text:
            return None
        text = earlier
    return text


def _undo(act: Act, text: str, dialect: Dialect) -> str | None:
    if act.kind == "append":
        return text.removesuffix(act.text) if act.text else None
    if isinstance(act.edit, Section):
        hunks = [
            Hunk(hunk.anchors, [(_REVERSED_SIGN[sign], line) for sign, line in hunk.lines])
            for hunk in act.edit.hunks
        ]
        # Lines taken out with no context could have stood anywhere.
        if any(all(sign == "+" for sign, _ in hunk.lines) for hunk in hunks):
            return None
        return redone(replace(act, edit=replace(act.edit, hunks=hunks)), text, dialect)
    if isinstance(act.edit, Edit) and all(one.new for one in act.edit.replacements):
        swapped = [replace(one, old=one.new, new=one.old) for one in act.edit.replacements]
        reverse = Edit(act.edit.path, tuple(swapped[::-1]))
        return redone(replace(act, edit=reverse), text, dialect)
    return None
