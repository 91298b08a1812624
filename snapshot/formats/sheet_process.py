"""A program that reads a workbook or column store from its input, and prints the cells as JSON.

A few hundred bytes can make these libraries ask for gigabytes, and the native ones abort when they
are refused. So they run apart, under limits. Any exit status but 0 means that one was passed.
"""

import datetime
import hashlib
import io
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

MAX_MEMORY = 1 << 30
MAX_CPU_SECONDS = 60

Sheets = Iterator[tuple[str, Iterable[Sequence[Any]]]]

_REFERENCE = re.compile(r"(?<![\w.])\$?[A-Z]{1,3}\$?\d+(?![\w(])")


def _sheets(file: io.BytesIO, format: str) -> Sheets:
    if format in ("Parquet", "Arrow"):
        return iter([("", _columns(file, format))])
    return _xlsx(file) if format == "XLSX" else _other_workbook(file)


def _xlsx(file: io.BytesIO) -> Sheets:
    """Formulas are read in place of their results, which libraries drop when they save."""
    import openpyxl

    for sheet in openpyxl.load_workbook(file, read_only=True, keep_links=False).worksheets:
        sheet.reset_dimensions()  # Some writers state them wrongly.
        yield sheet.title, ([_xlsx_value(cell) for cell in row] for row in sheet.iter_rows())


def _xlsx_value(cell: Any) -> Any:
    if cell.data_type != "f":
        return cell.value
    # References shift whenever rows or columns are inserted or sorted.
    formula = cell.value if isinstance(cell.value, str) else getattr(cell.value, "text", "=TABLE")
    return _REFERENCE.sub("cell", formula or "=")


def _other_workbook(file: io.BytesIO) -> Sheets:
    from python_calamine import CalamineWorkbook

    workbook = CalamineWorkbook.from_filelike(file)
    for name in workbook.sheet_names:
        yield name, workbook.get_sheet_by_name(name).to_python()


def _columns(file: io.BytesIO, format: str) -> Iterator[Sequence[Any]]:
    from arro3.io import read_ipc, read_parquet

    reader = read_parquet(file) if format == "Parquet" else read_ipc(file)
    # pandas stores its row numbers in such a column once rows have been filtered or sorted.
    names = reader.schema.names
    kept = [index for index, name in enumerate(names) if not name.startswith("__index_level_")]
    yield [names[index] for index in kept]
    for batch in reader:
        yield from zip(*(batch.column(index).to_pylist() for index in kept), strict=True)


def _text(value: Any) -> str:
    """The same for a value, whichever program last saved it."""
    match value:
        case None:
            return ""
        case float():
            return f"{value:.15g}"
        case bytes():
            return f"blob-{hashlib.sha256(value).hexdigest()[:16]}" if value else ""
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
    return str(value)


def _read(file: io.BytesIO, format: str, cells: int, characters: int) -> dict[str, list[list[str]]]:
    grids = {}
    for name, values in _sheets(file, format):
        rows: list[list[str]] = []
        width = 0
        for row in values:
            texts = list(map(_text, row))
            while texts and not texts[-1]:
                texts.pop()
            if texts or (rows and rows[-1]):  # One empty row says as much as many.
                rows.append(texts)
            width = max(width, len(texts))
            characters -= sum(map(len, texts))
            if width * len(rows) > cells or characters < 0:
                raise MemoryError
        cells -= width * len(rows)
        grids[name] = [row + [""] * (width - len(row)) for row in rows]
    return grids


def _limit_resources() -> None:
    import resource

    limits = {
        resource.RLIMIT_DATA: MAX_MEMORY,
        resource.RLIMIT_CPU: MAX_CPU_SECONDS,
        resource.RLIMIT_CORE: 0,
    }
    for kind, most in limits.items():
        with suppress(ValueError):  # A lower one is already in force.
            resource.setrlimit(kind, (most, most))


def main(format: str, cells: str, characters: str) -> None:
    _limit_resources()
    # openpyxl would load these where they are installed, which triples the time to start.
    sys.modules.update(numpy=None, PIL=None)  # type: ignore[call-overload]
    answer: object
    try:
        answer = _read(io.BytesIO(sys.stdin.buffer.read()), format, int(cells), int(characters))
    except (MemoryError, ImportError, NotImplementedError, KeyboardInterrupt):
        raise
    except BaseException as error:  # Damage has no common class, and a Rust panic is no Exception.
        answer = f"it cannot be opened ({str(error)[:200] or type(error).__name__})"
    sys.stdout.write(json.dumps(answer))


if __name__ == "__main__":
    main(*sys.argv[1:])
