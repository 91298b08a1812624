"""CSV and its relatives, as spreadsheets, banks and scripts save them."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from snapshot.formats import TooLarge, grid
from snapshot.formats.document import Document
from snapshot.formats.grid import GridRow

# Where two fit alike, the earlier wins: a comma may be a decimal sign.
_DELIMITERS = "\t;|,"
_RARE_DELIMITERS = "^~:"
_LEADING_REMARKS = re.compile(r"\A(?:sep=(.)\n|# .*\n|\n)+")
_COLUMN_NAME = re.compile(r"(?:[\w#%][\w ./()#%$€£°-]{0,40})?")


def read_delimited(text: str) -> Document:
    _, rows = _split(text)
    fault = _raggedness(grid.without_margins(rows))
    return Document("records", "CSV", fault, text, grid.tables_in(rows), grid.margins_in(rows))


def is_delimited(text: str) -> bool:
    """For a file whose name does not say. Prose has commas too, so those need more to go on."""
    try:
        delimiter, rows = _split(text, limit=1000)
    except TooLarge:
        return False
    rows = grid.without_margins(rows)
    if len(rows) < 2 or len(rows[0].filled) < 2 or _raggedness(rows[:-1]):
        return False
    if delimiter == "\t":
        return len(rows) > 2 or grid.is_header(rows)
    are_names = all(_COLUMN_NAME.fullmatch(cell.strip()) for cell in rows[0].cells)
    return delimiter in _DELIMITERS and len(rows) > 2 and are_names and grid.heads_figures(rows)


def _split(text: str, limit: int | None = None) -> tuple[str, list[GridRow]]:
    remarks = _LEADING_REMARKS.match(text)
    body = "\n" * remarks[0].count("\n") + text[remarks.end() :] if remarks else text
    start = body[: 1 << 20]
    present = [each for each in _DELIMITERS + _RARE_DELIMITERS if each in start]
    delimiter = max([*present, ","], key=lambda each: _fit(start, each))
    if remarks and remarks[1] and remarks[1] not in '" ':
        delimiter = remarks[1]
    try:
        return delimiter, grid.rows_of(islice(_cells(body, delimiter), limit))
    except csv.Error as error:
        raise TooLarge(str(error)) from None


def _cells(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _fit(text: str, delimiter: str) -> tuple[bool, bool, float, bool]:
    """Greater for the delimiter that gives more of a table."""
    try:
        sample = grid.rows_of(islice(filter(None, _cells(text, delimiter)), grid.SAMPLE_ROWS))
    except csv.Error:
        sample = []
    rows = grid.without_margins(sample)
    width = len(rows[0].cells) if rows else 0
    if width < 2:
        return False, False, 0, delimiter == ","
    even = sum(len(row.cells) == width for row in rows)
    has_header = grid.is_header(rows) and even > len(rows) / 2
    if delimiter in _RARE_DELIMITERS:
        return False, has_header and even == len(rows), -1, False
    return True, has_header, even / len(sample), False


def _raggedness(rows: list[GridRow]) -> str:
    width = len(rows[0].cells) if rows else 0
    for cells, number in rows:
        if (len(cells) < width or any(cells[width:])) and not cells[0].startswith("#"):
            return f"row {number} has {len(cells)} fields and the first has {width}"
    return ""
