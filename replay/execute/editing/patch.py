"""Applies patches in the `*** Begin Patch` format."""

from collections.abc import Callable

from replay.execute.editing.files import EditFailed, TextFiles
from replay.execute.editing.line_ends import restore_endings, split_lines, to_lf
from replay.execute.editing.patch_parser import Hunk, Section, parse_patch
from replay.run.dialect import Dialect

PLAIN_PUNCTUATION = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | dict.fromkeys("\u2018\u2019\u201a\u201b", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f", '"')
    | dict.fromkeys("\u00a0\u2002\u2003\u2009\u202f\u205f\u3000", " ")
)
_PASSES: tuple[Callable[[str], str], ...] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: line.translate(PLAIN_PUNCTUATION).strip(),
)


def apply_patch(patch: str, files: TextFiles, dialect: Dialect) -> None:
    """Files are written in order, so a failure leaves the earlier ones changed."""
    for section in parse_patch(patch):
        if section.operation == "add":
            files.write(section.path, section.added_text)
        elif section.operation == "delete":
            files.remove(section.path)
        else:
            target = section.move_to or section.path
            files.write(target, patched_text(files.read_existing(section.path), section, dialect))
            if files.locate(target) != files.locate(section.path):
                files.remove(section.path)


def patched_text(original: str, section: Section, dialect: Dialect) -> str:
    text = to_lf(original) if dialect.patch_keeps_endings else original
    lines = [line.removesuffix("\n") for line in split_lines(text)]
    patched: list[str] = []
    appended: list[str] = []
    position = 0
    for hunk in section.hunks:
        if all(sign == "+" for sign, _ in hunk.lines):
            appended += [line for _, line in hunk.lines]
            continue
        start, signed = _place(lines, hunk, position, section.path)
        patched += lines[position:start]
        position = start
        for sign, line in signed:
            if sign != "-":
                keep_own = sign == " " and dialect.patch_keeps_endings
                patched.append(lines[position] if keep_own else line)
            position += sign != "+"
    result = "".join(line + "\n" for line in patched + lines[position:] + appended)
    return restore_endings(original, result) if dialect.patch_keeps_endings else result


def _place(
    lines: list[str], hunk: Hunk, position: int, path: str
) -> tuple[int, list[tuple[str, str]]]:
    """Where the hunk starts, and those of its lines that apply."""
    for anchor in hunk.anchors:
        found = _seek(lines, [anchor], position, at_end=False)
        if found is None:
            raise EditFailed(f"an anchor of the patch is not in {path}")
        position = found + 1
    # A last empty line may stand for the file's final newline, which is no line of its own.
    for signed in (hunk.lines, hunk.lines[:-1] if hunk.lines[-1][1] == "" else hunk.lines):
        wanted = [line for sign, line in signed if sign != "+"]
        if (start := _seek(lines, wanted, position, hunk.at_end)) is not None:
            return start, signed
    raise EditFailed(f"the patch's context is not in {path}")


def _seek(lines: list[str], wanted: list[str], position: int, at_end: bool) -> int | None:
    last = len(lines) - len(wanted)
    for normalise in _PASSES:
        pattern = [normalise(line) for line in wanted]
        for start in range(max(last, position) if at_end else position, last + 1):
            if all(normalise(lines[start + i]) == line for i, line in enumerate(pattern)):
                return start
    return None
