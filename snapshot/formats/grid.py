"""Finds the table in a grid of cells: below its title and preamble, and above its footer."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from snapshot.formats import TooLarge
from snapshot.formats.document import MAX_CELLS, Table

SAMPLE_ROWS = 80
_MAX_PREAMBLE_ROWS = 30
_SHORT_PREAMBLE_ROWS = 4
_MAX_FOOTER_ROWS = 10
_DATA_LIKE = re.compile(r"^[-+$€£]?\d|@|://")
_YEAR = re.compile(r"(19|20)\d\d")
_SUMMARY = re.compile(
    r"(?i)\W*((grand |sub-?)?tota(ls?|le|al|ux)|sum|summe|gesamt\w*|average|count|\w*saldo|solde"
    r"|((closing|ending|final) )?balance|end of \w+|合計|合计|итого)\b"
)
_REMARK = re.compile(
    r"(?i)\W*(\d[\d,.]* (rows?|records?|lines?|entries|items?|results?|zeilen|lignes)"
    r"|(export|generat|print|creat|download|extract)ed|source|page|notes?|copyright|erstellt)\b"
)


class GridRow(NamedTuple):
    """One that is not blank."""

    cells: Sequence[str]
    number: int

    @property
    def filled(self) -> list[str]:
        return [cell for cell in map(str.strip, self.cells) if cell]


def rows_of(grid: Iterable[Sequence[str]]) -> list[GridRow]:
    return [
        GridRow(cells, number) for number, cells in enumerate(grid, 1) if "".join(cells).strip()
    ]


def usual_width(rows: Sequence[GridRow]) -> int:
    """The number of fields in a record. Wide rows weigh more, as a preamble may outnumber them."""
    counts = Counter(len(row.cells) for row in rows[:SAMPLE_ROWS])
    return max(counts, key=lambda width: (counts[width] > 1, width**2 * counts[width]), default=0)


def without_margins(rows: list[GridRow]) -> list[GridRow]:
    """The header and the records. A row that may be a record stays, so that it is compared."""
    rows = rows[_preamble_length(rows[:SAMPLE_ROWS]) :] if rows else rows
    end = len(rows)
    while end > max(1, len(rows) - _MAX_FOOTER_ROWS) and _is_footer(rows, end - 1):
        end -= 1
    return rows[:end]


def tables_in(rows: list[GridRow], name: str = "") -> dict[str, Table]:
    """A long preamble is data in its own right, such as the inputs above a calculation."""
    if not (body := without_margins(rows)):
        return {}
    preamble = [row for row in rows[:_MAX_PREAMBLE_ROWS] if row.number < body[0].number]
    tables = {name: _as_table(body)}
    if len(preamble) > _SHORT_PREAMBLE_ROWS:
        tables[f"the top of {name or 'the file'}"] = _as_table(preamble)
    return tables


def margins_in(rows: list[GridRow]) -> list[str]:
    body = without_margins(rows)
    top = rows.index(body[0]) if body else 0
    short_preamble = rows[:top] if top <= _SHORT_PREAMBLE_ROWS else []
    return [" ".join(row.filled) for row in (*short_preamble, *rows[top + len(body) :])]


def _as_table(rows: Sequence[GridRow]) -> Table:
    has_header = is_header(rows)
    width = max(len(rows[0].cells), usual_width(rows))
    if width * len(rows) > MAX_CELLS + 2 * sum(len(row.cells) for row in rows):
        raise TooLarge(f"its table has over {MAX_CELLS:,} empty cells")
    cells = [_fitted(row.cells, width) for row in rows]
    if has_header:  # A sheet is as wide as its notes, and its table need not start at column A.
        used = [index for index in range(width) if any(row[index] for row in cells)]
        cells = cells if len(used) == width else [tuple(row[i] for i in used) for row in cells]
    names = cells[0] if has_header else [""] * width
    return Table(distinct_names(names), cells[has_header:], has_header)


def is_header(rows: Sequence[GridRow]) -> bool:
    """Whether the first of the rows names the columns of the others."""
    first, rest = rows[0].cells, rows[1:SAMPLE_ROWS]
    # Among columns of words, only lower case above capitals tells a header from a record.
    return _are_names(first) and (
        not rest
        or any(
            re.search(r"[\d@]", cell) or (name.islower() and not cell.islower())
            for row in rest
            for name, cell in zip(first, row.cells, strict=False)
        )
    )


def heads_figures(rows: Sequence[GridRow]) -> bool:
    """Whether the first row is names, one of them above a column of numbers, dates or addresses."""
    return _are_names(rows[0].cells) and bool(_figure_columns(rows[1:SAMPLE_ROWS]))


def distinct_names(names: Iterable[str]) -> tuple[str, ...]:
    seen: dict[str, None] = {}
    for number, name in enumerate(map(str.strip, names), 1):
        seen[name if name and name not in seen else f"{name}#{number}"] = None
    return tuple(seen)


def _preamble_length(rows: list[GridRow]) -> int:
    width = usual_width(rows)
    fullest = max(len(row.filled) for row in rows if len(row.cells) <= width)

    def is_wide(row: GridRow) -> bool:
        span = max(index for index, cell in enumerate(row.cells, 1) if cell.strip())
        return span >= min(fullest, 3) and len(row.filled) > fullest / 2

    start = next(index for index, row in enumerate(rows) if is_wide(row))
    # A preamble can be as wide as the table. Then only what its rows hold sets it apart.
    for index in range(start + 1, min(len(rows), _MAX_PREAMBLE_ROWS)):
        if is_wide(rows[index]) and _follows_preamble(rows, start, index):
            return index
    if start > _MAX_PREAMBLE_ROWS or any(_names_every_column(row, width) for row in rows[:start]):
        return 0
    is_titled = all(len(row.cells) == 1 for row in rows[:start])
    is_mostly_wide = sum(map(is_wide, rows[start:])) > max(1, len(rows[start:]) / 2)
    is_headed = is_header(rows[start:]) or (is_mostly_wide and _are_names(rows[start].cells))
    return start if is_headed or (is_titled and is_mostly_wide) else 0


def _names_every_column(row: GridRow, width: int) -> bool:
    return width > 1 and len(row.filled) == width


def _follows_preamble(rows: list[GridRow], start: int, index: int) -> bool:
    if not heads_figures(rows[index:]):
        return False
    if rows[index].number > rows[index - 1].number + 1 and index - start == 1:
        # A header, an empty row and a first record with no figures look much the same.
        return len(rows[start].filled) <= 2
    figures = _figure_columns(rows[index + 1 :])
    above = rows[start:index]
    are_pairs = all(len(row.filled) <= 2 for row in above)
    holds_a_value = re.search(r"\d\d|: ", " ".join(above[0].filled)) is not None
    if rows[index].number > rows[index - 1].number + 1:
        return (are_pairs and holds_a_value) or (len(above) <= 2 and not heads_figures(above))
    return are_pairs and holds_a_value and not any(_has_figures(row, figures) for row in above)


def _is_footer(rows: list[GridRow], index: int) -> bool:
    row, body = rows[index], rows[1:index][:SAMPLE_ROWS]
    label, filled = row.filled[0], len(row.filled)
    columns = len(rows[0].filled)
    figures = _figure_columns(body)
    if _SUMMARY.match(label) and not any(_SUMMARY.match(each.filled[0]) for each in body[:2]):
        is_only_that = _SUMMARY.fullmatch(label.rstrip(": ")) is not None
        return is_only_that or filled < columns or not _has_figures(row, figures)
    if filled > 2 or filled >= columns:
        return False
    if _is_remark(label, body) or (filled == 1 and _is_wordier(label, body)):
        return True
    if _DATA_LIKE.search(label):
        return False
    is_out_of_place = 0 in figures and bool(row.cells[0].strip())
    return is_out_of_place or label.endswith(":") or _is_set_apart(rows, index)


def _is_remark(label: str, body: list[GridRow]) -> bool:
    return bool(_REMARK.match(label)) and not any(_REMARK.match(r.filled[0]) for r in body[:2])


def _is_wordier(label: str, body: list[GridRow]) -> bool:
    """Whether it has more words than the first field of the first record, and is a sentence."""
    return len(label.split()) > max([2, *(len(row.cells[0].split()) for row in body[:1])])


def _is_set_apart(rows: list[GridRow], index: int) -> bool:
    """Whether an empty row parts it, and any short rows above it, from the full ones."""
    for row in range(index, max(1, index - _MAX_FOOTER_ROWS), -1):
        if len(rows[row].filled) > 2:
            break
        if rows[row].number > rows[row - 1].number + 1:
            return len(rows[row - 1].filled) > len(rows[index].filled)
    return False


def _are_names(cells: Sequence[str]) -> bool:
    names = [cell for cell in cells if not _YEAR.fullmatch(cell)]
    return bool(names) and not any(map(_DATA_LIKE.search, names))


def _figure_columns(rows: Sequence[GridRow]) -> set[int]:
    rows = [row for row in rows if len(row.filled) > 2] or rows  # Short ones may be a footer.
    counts = Counter(
        index for row in rows for index, cell in enumerate(row.cells) if _DATA_LIKE.search(cell)
    )
    return {index for index, count in counts.items() if count > len(rows) / 2}


def _has_figures(row: GridRow, columns: set[int]) -> bool:
    return all(index < len(row.cells) and _DATA_LIKE.search(row.cells[index]) for index in columns)


def _fitted(cells: Sequence[str], width: int) -> tuple[str, ...]:
    """Fields past the last column join it, so that their loss shows too."""
    if len(cells) > width:
        return (*cells[: width - 1], " ".join(filter(None, cells[width - 1 :])))
    return (*cells, *[""] * (width - len(cells)))
