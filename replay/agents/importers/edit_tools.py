"""The inputs of tools that read and change files. None stands for input that makes no sense."""

import ast
import re
import warnings

from replay.agents.importers import shell_tools
from replay.agents.importers.fields import Fields
from replay.run.trajectory import Action, Edit, LineEdit, Patch, Read, Replacement, UndoEdit, Write

_OLD = ("old_string", "oldString", "old_str", "oldText", "old_text", "to_replace")
_NEW = ("new_string", "newString", "new_str", "newText", "new_text", "new_content")
_RANGE = ("offset", "limit", "view_range", "read_range", "start_line", "end_line")
_BLOCK_MARK = re.compile(r"^(?:[-<]{3,} SEARCH>?|={7}|[+>]{3,} REPLACE>?)[ \t]*(?:\n|\Z)", re.M)
_CELL_PARAMETERS = {
    "open_file": ("path",),
    "create_file": ("filename",),
    "edit_file_by_replace": ("file_name", "to_replace", "new_content"),
    "insert_content_at_line": ("file_name", "line_number", "content"),
    "append_file": ("file_name", "content"),
    "file_editor": ("command", "path"),
}
_CELL_VIEWERS = ("goto_line", "scroll_up", "scroll_down", "search_dir", "search_file", "find_file")


def path_in(arguments: Fields) -> str:
    return arguments.text(
        "file_path", "filePath", "absolute_path", "path", "target_file", "filename", "file_name"
    )


def read(arguments: Fields) -> Action | None:
    path = path_in(arguments) or arguments.text("notebook_path")
    return Read(path, partial=any(map(arguments.get, _RANGE))) if path else None


def write(arguments: Fields) -> Action | None:
    # OpenHands logs an empty `content` beside the editor's `file_text`.
    content = arguments.optional_text("file_text", "content", "contents", "text")
    path = path_in(arguments)
    return Write(path, content) if path and content is not None else None


def edit(arguments: Fields) -> Action | None:
    if arguments.text("patch", "patchText"):
        return patch(arguments)
    replacements = [_replacement(edit) for edit in list(arguments.children("edits")) or [arguments]]
    path = path_in(arguments)
    if not path or None in replacements:
        return None
    return Edit(path, tuple(filter(None, replacements)))


def search_and_replace_blocks(arguments: Fields) -> Action | None:
    """Cline's form: marker lines part the old text, the new text and what lies between blocks."""
    pieces = _BLOCK_MARK.split(arguments.text("diff"))[1:]
    path = path_in(arguments)
    if not path or not pieces or len(pieces) % 3:
        return None
    return Edit(path, tuple(map(Replacement, pieces[::3], pieces[1::3])))


def editor(arguments: Fields) -> Action | None:
    """The five-command editor that Anthropic defined and many harnesses copy."""
    if not (path := path_in(arguments)):
        return None
    match arguments.text("command"):
        case "view":
            return Read(path)
        case "create":
            return write(arguments)
        case "str_replace":
            return edit(arguments)
        case "insert" if (line := arguments.integer("insert_line")) is not None:
            return LineEdit(path, as_lines(arguments.text("new_str", "insert_text")), line)
        case "undo_edit":
            return UndoEdit(path)
    return None


def patch(arguments: Fields) -> Action | None:
    text = arguments.text("input", "patchText", "patch", "command")
    return Patch(text) if "*** Begin Patch" in text else None


def as_lines(text: str) -> str:
    """The text of a `LineEdit` is whole lines."""
    return text if text.endswith("\n") else text + "\n"


def notebook_cell(arguments: Fields) -> Action | None:
    """An OpenHands cell: one call of its editing helpers, or plain Python. Parsed, never run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(arguments.text("code"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    helpers = [
        (node.func.id, node)
        for node in ast.walk(tree)
        if isinstance(node, ast.Call)
        and isinstance(node.func, ast.Name)
        and (node.func.id in _CELL_PARAMETERS or node.func.id in _CELL_VIEWERS)
    ]
    if not helpers:
        return shell_tools.python(arguments)
    if len(helpers) > 1 or len(tree.body) > 1 or not isinstance(tree.body[0], ast.Expr):
        return None
    name, call = helpers[0]
    if name in _CELL_VIEWERS:
        return Read(".")
    return _helper_action(name, _literal_arguments(call, _CELL_PARAMETERS[name]))


def _helper_action(name: str, arguments: Fields) -> Action | None:
    if not (path := path_in(arguments)):
        return None
    match name:
        case "open_file":
            return Read(path)
        case "create_file":
            return Write(path, "\n")
        case "edit_file_by_replace":
            return edit(arguments)
        case "file_editor":
            return editor(arguments)
    line = arguments.integer("line_number")
    return LineEdit(path, as_lines(arguments.text("content")), line - 1 if line else None)


def _literal_arguments(call: ast.Call, parameters: tuple[str, ...]) -> Fields:
    try:
        values = dict(zip(parameters, map(ast.literal_eval, call.args), strict=False))
        for keyword in call.keywords:
            value = ast.literal_eval(keyword.value)
            values.update({keyword.arg: value} if keyword.arg else value)
    except (ValueError, TypeError, RecursionError):
        return Fields()
    return Fields(values)


def _replacement(arguments: Fields) -> Replacement | None:
    if (old := arguments.optional_text(*_OLD)) is None:
        return None
    everywhere = (
        arguments.flag("replace_all", "replaceAll", "allow_multiple", "change_all")
        or (arguments.integer("expected_replacements") or 1) > 1
    )
    return Replacement(old, arguments.text(*_NEW), everywhere)
