"""One entry point for every action that writes files without a shell."""

from collections import defaultdict

from replay.execute.editing.files import EditFailed, TextFiles
from replay.execute.editing.line_ends import restore_endings, split_lines, to_crlf, to_lf
from replay.execute.editing.patch import apply_patch
from replay.execute.editing.replace import apply_replacement
from replay.run.dialect import Dialect
from replay.run.trajectory import Edit, LineEdit, Patch, UndoEdit, Write

FileAction = Write | Edit | LineEdit | UndoEdit | Patch


class Editor:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._earlier: dict[str, list[str]] = defaultdict(list)

    def apply(self, action: FileAction, files: TextFiles) -> None:
        """Raises EditFailed or OSError where the action cannot be carried out."""
        if isinstance(action, Patch):
            apply_patch(action.text, files, self._dialect)
            return
        earlier = self._earlier[files.locate(action.path)]
        if isinstance(action, UndoEdit):
            if not earlier:
                raise EditFailed("there is no edit to undo")
            files.write(action.path, earlier.pop())
            return
        needs_original = not isinstance(action, Write) or self._dialect.write_keeps_crlf
        original = files.read(action.path) if needs_original else None
        files.write(action.path, edited_text(original, action, self._dialect))
        if original is not None:
            earlier.append(original)


def edited_text(original: str | None, action: Write | Edit | LineEdit, dialect: Dialect) -> str:
    """What a file holds after `action`. `original` is None where there was no file."""
    if isinstance(action, Write):
        crlf = dialect.write_keeps_crlf and "\r\n" in (original or "")
        return to_crlf(action.content) if crlf else action.content
    creates = isinstance(action, Edit) and any(not each.old for each in action.replacements[:1])
    if original is None and not creates:
        raise EditFailed(f"{action.path} does not exist")
    text = original or ""
    if isinstance(action, LineEdit):
        return _edit_lines(text, action)
    for replacement in action.replacements:
        text = apply_replacement(text, replacement, dialect)
    return text


def _edit_lines(original: str, action: LineEdit) -> str:
    lines = split_lines(to_lf(original))
    start = len(lines) if action.after is None else max(action.after, 0)
    head, tail = "".join(lines[:start]), "".join(lines[start + action.count :])
    middle = to_lf(action.text)
    if head and not head.endswith("\n"):
        head += "\n"
    ends_line = tail or (action.after is not None and original.endswith("\n"))
    if ends_line and middle and not middle.endswith("\n"):
        middle += "\n"
    edited = head + middle + tail
    return restore_endings(original, edited)
