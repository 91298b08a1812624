"""What changed inside a file: lines of text, or the rows of a table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from classifiers.masking import Masker
from replay.common.wording import count, one_line, printable
from replay.report.content import is_text, may_hold_secret, read_version
from replay.report.hunks import line_edits, unified_diff
from replay.report.model import Report
from replay.run.model import has_content
from snapshot.databases import is_relation
from snapshot.databases.relation import Relation, read_relation, text_of
from snapshot.diff import Change
from snapshot.entry import Entry
from snapshot.formats import Malformed, TooLarge
from snapshot.formats.document import Table

ELSEWHERE = "`replay diff --patch` has it."
_MOST_TEXT_BYTES = 2 << 20
_MOST_TABLE_BYTES = 16 << 20
_LINE_WIDTH = 1000
_CELL_WIDTH = 60
_WITH_HEADER = (".csv", ".tsv")
_NO_TABLE = Table((), [])

_Row = tuple[str, ...]


class ContentDiff(NamedTuple):
    lines: list[str]
    """Masked and printable, each beginning with "+", "-", " ", "@" or a backslash."""
    remark: str = ""


class _TableChange(NamedTuple):
    name: str
    old_columns: _Row
    new_columns: _Row
    removed: list[_Row]
    added: list[_Row]


def has_new_content(change: Change) -> bool:
    old, new = (e.hash if e and has_content(e) else None for e in (change.before, change.after))
    return old != new


def content_diff(report: Report, change: Change, most_lines: int) -> ContentDiff:
    lines: Iterator[str]
    if tables := _table_changes(report, change):
        lines = chain.from_iterable(_table_lines(report, table, most_lines) for table in tables)
    elif is_relation(change.before or change.after):
        return ContentDiff([], "Its rows are not at hand." if tables is None else "No row changed.")
    elif _size(change) > _MOST_TEXT_BYTES:
        return ContentDiff([], f"Too large to show here. {ELSEWHERE}")
    else:
        old, new = (read_version(report, change.path, e) for e in (change.before, change.after))
        if old is None or new is None:
            return ContentDiff([], "The content was not kept.")
        if _is_binary(report, old.masked) or _is_binary(report, new.masked):
            return ContentDiff([], "Binary content." if tables is None else "No row changed.")
        lines = chain.from_iterable(map(_shown, unified_diff(old, new)))
        if change.path.lower().endswith(_WITH_HEADER):
            (header,) = _shown((new.masked or old.masked).partition(b"\n")[0])
            lines = (f"{line} {header}" if line[0] == "@" else line for line in lines)
    shown = list(islice(lines, most_lines + 1))
    rest = "The rest is left out." + ("" if tables else f" {ELSEWHERE}")
    return ContentDiff(shown[:most_lines], rest if len(shown) > most_lines else "")


def content_counts(report: Report, change: Change) -> str | None:
    """As in "+2 -0". None for what has neither lines nor rows."""
    if tables := _table_changes(report, change):
        added, removed = (sum(len(t.added) for t in tables), sum(len(t.removed) for t in tables))
        return f"+{added:,} -{removed:,} rows"
    if _size(change) > _MOST_TEXT_BYTES or is_relation(change.before or change.after):
        return None
    old, new = (_read(report, entry) for entry in (change.before, change.after))
    if old is None or new is None or b"\0" in old or b"\0" in new:
        return None
    edits = list(line_edits(old.splitlines(keepends=True), new.splitlines(keepends=True)))
    return f"+{sum(len(edit.new) for edit in edits):,} -{sum(len(edit.old) for edit in edits):,}"


def _size(change: Change) -> int:
    return max(entry.size for entry in (change.before, change.after) if entry)


def _read(report: Report, entry: Entry | None) -> bytes | None:
    is_filled = entry and has_content(entry) and entry.size
    return report.run.content.get(entry.digest) if entry and is_filled else b""


def _is_binary(report: Report, masked: bytes) -> bool:
    """Other control bytes are shown as escapes, unless those would spell out a packed secret."""
    return b"\0" in masked or (not is_text(masked) and may_hold_secret(report, masked))


def _shown(line: bytes) -> list[str]:
    text = line.decode(errors="surrogateescape").replace("\r\n", "␍\n").removesuffix("\n")
    parts = text.split("\n")
    return [printable(one[:_LINE_WIDTH] + "…" * (len(one) > _LINE_WIDTH)) for one in parts]


def _table_changes(report: Report, change: Change) -> list[_TableChange] | None:
    """Of a database, a workbook or another binary file of records; None for any other file."""
    key, evidence = change.path.removesuffix("-wal"), report.evidence
    files = [change.before, change.after]
    logs: list[Entry | None] = [None, None]
    if change.steps and not evidence.history.never_held(f"{key}-wal"):
        states = evidence.state_before(change.steps[0]), evidence.state_after(change.steps[-1])
        files, logs = ([state.get(one) for state in states] for one in (key, f"{key}-wal"))
        if key != change.path and files[0] != files[1]:
            return None  # The database's own change shows them.
    if any(entry and entry.size > _MOST_TABLE_BYTES for entry in (*files, *logs)):
        return None
    old, new = (_tables(report, key, file, log) for file, log in zip(files, logs, strict=True))
    if old is None or new is None or not (old or new):
        return None
    pairs = ((name, old.get(name, _NO_TABLE), new.get(name, _NO_TABLE)) for name in old | new)
    changes = (_compared(*pair) for pair in pairs)
    return [
        one for one in changes if one.added or one.removed or one.old_columns != one.new_columns
    ]


def _tables(
    report: Report, key: str, file: Entry | None, log: Entry | None
) -> dict[str, Table] | None:
    data = _read(report, file)
    if data == b"":
        return {}
    if data and is_relation(file):
        return _server_table(read_relation(data))
    if data is None or b"\0" not in data:
        return None
    from snapshot.formats.reader import read_document

    with suppress(Malformed, TooLarge):
        document = read_document(key, data, write_ahead_log=_read(report, log) or b"")
        return document.tables if document.kind == "records" and not document.fault else None
    return None


def _server_table(relation: Relation) -> dict[str, Table] | None:
    if relation.rows is None or relation.summary:
        return None
    rows = [tuple(text_of(cell) or "" for cell in row.split(b"\t")) for row in relation.rows]
    return {relation.name: Table(relation.stored, rows)}


def _compared(name: str, old: Table, new: Table) -> _TableChange:
    before, after = Counter(old.rows), Counter(new.rows)
    removed, added = list((before - after).elements()), list((after - before).elements())
    return _TableChange(name, old.columns, new.columns, removed, added)


def _table_lines(report: Report, table: _TableChange, most_rows: int) -> Iterator[str]:
    def cells(columns: _Row, row: Sequence[str]) -> list[str]:
        mask = report.evidence.shared(Masker).mask_setting
        shown = row if report.reveal else map(mask, columns, row)
        return [one_line(cell, _CELL_WIDTH) for cell in shown]

    old, new = table.old_columns, table.new_columns
    heads = [(" ", new)] if old == new else [("-", old), ("+", new)]
    rows = [(sign, cells(("",) * len(names), names)) for sign, names in heads if names]
    rows += [("-", cells(old, row)) for row in table.removed[:most_rows]]
    rows += [("+", cells(new, row)) for row in table.added[:most_rows]]
    widths = [max(map(len, one)) for one in zip_longest(*(row for _, row in rows), fillvalue="")]
    tally = f"{count(len(table.removed), 'row')} out, {len(table.added):,} in"
    yield f"@@ {one_line(report.mask(table.name))}: {tally} @@"
    for sign, row in rows:
        yield f"{sign}{' | '.join(map(str.ljust, row, widths))}".rstrip()
