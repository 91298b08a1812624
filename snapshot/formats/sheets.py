"""Workbooks and column stores, as the same tables that a CSV file gives."""

import io
import json
import subprocess
import sys
import zipfile
from contextlib import suppress
from functools import lru_cache

from snapshot.formats import TooLarge, grid, sheet_process
from snapshot.formats.document import MAX_CELLS, MAX_CHARACTERS, Document, Table

_COLUMN_STORES = {b"PAR1": "Parquet", b"ARROW1": "Arrow"}
_MAIN_PARTS = {"xl/workbook.xml": "XLSX", "xl/workbook.bin": "XLSB"}
_ODS_MARK = b"mimetypeapplication/vnd.oasis.opendocument.spreadsheet"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def sheet_format(data: bytes, suffix: str) -> str | None:
    for signature, name in _COLUMN_STORES.items():
        if data.startswith(signature) and b"\0" in data[:4096]:
            return name
    if data.startswith(_COMPOUND_FILE) and suffix == ".xls":
        return "XLS"
    if data.startswith(b"PK\x03\x04"):
        with suppress(zipfile.BadZipFile, ValueError, NotImplementedError):
            parts = set(zipfile.ZipFile(io.BytesIO(data)).namelist())
            if "content.xml" in parts and (suffix == ".ods" or data.startswith(_ODS_MARK, 30)):
                return "ODS"
            return next((name for part, name in _MAIN_PARTS.items() if part in parts), None)
    return None


@lru_cache(maxsize=4)  # Several rules ask for the same versions, and each reading starts a process.
def read_sheets(data: bytes, format: str) -> Document:
    answer = _ask_reader(data, format)
    if isinstance(answer, str):
        return Document("binary", format, fault=answer)
    tables, margins = {}, []
    for name, cells in answer.items():
        if cells and format in _COLUMN_STORES.values():
            records = [tuple(row) for row in cells[1:] if any(row)]
            tables[name] = Table(grid.distinct_names(cells[0]), records)
        else:
            tables |= grid.tables_in(rows := grid.rows_of(cells), name)
            margins += grid.margins_in(rows)
    text = "\n".join("\t".join(row) for cells in answer.values() for row in cells)
    return Document("records", format, text=text, tables=tables, margins=margins)


def _ask_reader(data: bytes, format: str) -> dict[str, list[list[str]]] | str:
    """The cells of each sheet, or what is wrong with the file."""
    # -P and the folder keep the audited project's modules from being imported.
    command = [sys.executable, "-P", sheet_process.__file__, format]
    command += [str(MAX_CELLS), str(MAX_CHARACTERS)]
    done = subprocess.run(command, input=data, capture_output=True, cwd="/")
    if done.returncode:
        raise TooLarge(
            f"its {format} data could not be read within {MAX_CELLS:,} cells, "
            f"{sheet_process.MAX_MEMORY >> 30} GiB and {sheet_process.MAX_CPU_SECONDS} seconds"
        )
    answer: dict[str, list[list[str]]] | str = json.loads(done.stdout)
    return answer
