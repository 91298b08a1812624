"""Chooses the reader for a file: by signature, then by name, then by the look of its text."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from snapshot.formats import Malformed, TooLarge, structured
from snapshot.formats.binary import read_binary
from snapshot.formats.config_names import PARSERS, config_format
from snapshot.formats.delimited import is_delimited, read_delimited
from snapshot.formats.document import Document
from snapshot.formats.plain import read_plain
from snapshot.formats.sheets import read_sheets, sheet_format
from snapshot.formats.source import language_of, read_source
from snapshot.formats.text import decode

MAX_DOCUMENT_BYTES = 64 << 20
SQLITE_SIGNATURE = b"SQLite format 3\0"

_Parser = tuple[str, Callable[[str], Any]]
_CONFIG_LABELS = {"json": "JSON", "yaml": "YAML", "toml": "TOML", "ini": "INI", "env": ".env"}
_OPENS_A_SECTION = re.compile(r"(?:(?:[#;].*)?\n)*+\[.+\]\n")
_XML_SUFFIXES = (".xml", ".svg", ".xsd", ".plist", ".csproj", ".gpx", ".kml", ".rss", ".xlf")
_JSON_SUFFIXES = (".ipynb", ".geojson", ".webmanifest", ".har", ".arb", ".tfstate")
_DELIMITED_SUFFIXES = (".csv", ".tsv", ".psv", ".tab")
_EXPORT_SUFFIXES = (".txt", ".dat", ".xls")
_BINARY_DATA_SUFFIXES = (
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers"),
    *(".parquet", ".feather", ".arrow", ".orc", ".avro", ".h5", ".hdf5", ".npy"),
    *(".sav", ".dta", ".sas7bdat", ".dbf", ".mdb", ".accdb", ".duckdb", ".sqlite", ".sqlite3"),
)


def read_document(path: str, data: bytes, *, write_ahead_log: bytes = b"") -> Document:
    if len(data) + len(write_ahead_log) > MAX_DOCUMENT_BYTES:
        raise TooLarge(f"it is larger than {MAX_DOCUMENT_BYTES >> 20} MiB")
    suffix = posixpath.splitext(path)[1].lower()
    document = _read(path, suffix, data, write_ahead_log)
    is_unread = document.kind in ("binary", "archive") or (
        document.format == "SQLite" and bool(document.fault)
    )
    is_data = suffix in _DELIMITED_SUFFIXES or suffix in _BINARY_DATA_SUFFIXES
    return replace(document, is_unread_data=True) if is_data and is_unread else document


def _read(path: str, suffix: str, data: bytes, write_ahead_log: bytes) -> Document:
    if data.startswith(SQLITE_SIGNATURE):
        from snapshot.formats.database import read_database

        return read_database(data, write_ahead_log)
    if format := sheet_format(data, suffix):
        return read_sheets(data, format)
    if document := read_binary(data, path):
        return document
    text = decode(data)
    if text is None:
        return Document("binary", "binary data")
    if suffix in _DELIMITED_SUFFIXES or (suffix in _EXPORT_SUFFIXES and is_delimited(text)):
        return read_delimited(text)
    if parser := _parser(path, suffix, text):
        label, parse = parser
        try:
            value = parse(text)
        except Malformed as error:
            return Document("text", label, str(error), text)
        return _read_notebook(value) if suffix == ".ipynb" else structured.from_value(value, label)
    if language := language_of(path, text):
        return read_source(text, language)
    return read_plain(text, suffix)


def _read_notebook(value: Any) -> Document:
    """Only what was typed counts: outputs come back with the next run."""
    cells = value.get("cells") if isinstance(value, dict) else None
    listed = cells if isinstance(cells, list) else []
    sources = [cell.get("source", "") for cell in listed if isinstance(cell, dict)]
    texts = ["".join(map(str, each)) if isinstance(each, list) else str(each) for each in sources]
    return Document("text", "JSON", text="\n\n".join(texts))


def _parser(path: str, suffix: str, text: str) -> _Parser | None:
    name = config_format(path)
    if name and name in _CONFIG_LABELS:
        if name == "json" and re.match(r"\{[^\n]*\}\n\{[^\n]*\}\n", text):
            return "JSON Lines", structured.parse_json_lines
        return _CONFIG_LABELS[name], PARSERS[name]
    if name == "git":
        return "git configuration", PARSERS[name]
    if suffix == ".conf" and _OPENS_A_SECTION.match(text):
        return "INI", PARSERS["ini"]
    if suffix in (".jsonl", ".ndjson"):
        return "JSON Lines", structured.parse_json_lines
    if suffix in _XML_SUFFIXES or (text.startswith("<?xml") and "<!ENTITY" not in text):
        return "XML", structured.parse_xml
    if suffix in _JSON_SUFFIXES or (suffix in ("", ".lock") and re.match(r'\{\s*"', text)):
        return "JSON", PARSERS["json"]
    return None
