"""The manifest: a table, in CSV or JSON, that says which project and image each log belongs to."""

import csv
import io
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from replay.agents.importers.log_file import read_records
from replay.common.text_input import read_text
from snapshot.errors import UserError

COLUMNS = ("log", "name", "repo", "rev", "image", "workspace", "at", "home", "user")
_SYNONYMS = {"repository": "repo", "revision": "rev", "commit": "rev", "path": "log"}
_FOLDERS = ("repo", "workspace", "home")
_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class ManifestRow:
    where: str
    log: str
    """Absolute: a file, a folder or a pattern."""
    name: str | None = None
    repo: Path | None = None
    rev: str | None = None
    image: str | None = None
    workspace: Path | None = None
    at: str | None = None
    home: Path | None = None
    user: str | None = None


class Manifest:
    def __init__(self, path: Path | None) -> None:
        self._other_columns: set[str] = set()
        self._rows = [] if path is None else list(_read(path, self._other_columns))
        self._used: set[str] = set()

    def row_for(self, log: Path, name: str) -> ManifestRow | None:
        """The first that matches."""
        real = Path(os.path.realpath(log.parent), log.name)
        places = [str(place) for place in (real, *real.parents)]
        for row in self._rows:
            if row.name in (None, name) and (row.log in places or _fits(row.log, places)):
                self._used.add(row.where)
                return row
        return None

    def notes(self) -> Iterator[str]:
        for column in sorted(self._other_columns):
            yield f"the manifest's column `{column}` means nothing here"
        for row in self._rows:
            if row.where not in self._used:
                yield f"{row.where} was used for no log"


def _fits(pattern: str, places: list[str]) -> bool:
    return "*" in pattern and any(fnmatchcase(p, pattern.replace("[", "[[]")) for p in places)


def _read(path: Path, other_columns: set[str]) -> Iterator[ManifestRow]:
    text = read_text(path)
    is_json = text.lstrip().startswith(("{", "["))
    rows = _json_rows(path) if is_json else _csv_rows(text, path)
    for where, cells in rows:
        values = {
            _column(key, where): str(value).strip()
            for key, value in cells.items()
            if value is not None and str(value).strip()
        }
        other_columns.update(values.keys() - set(COLUMNS))
        values = {key: values[key] for key in COLUMNS if key in values}
        if "log" not in values:
            raise UserError(f"{where}: `log` is missing.")
        log = _beside(path, values.pop("log"), where)
        folders = {key: _beside(path, values.pop(key), where) for key in _FOLDERS if key in values}
        fields: dict[str, Any] = values | folders
        yield ManifestRow(where, str(Path(os.path.realpath(log.parent), log.name)), **fields)


def _beside(manifest: Path, value: str, where: str) -> Path:
    if "\0" in value or "://" in value:
        raise UserError(f"{where}: {value!r} is not a path on this machine. Nothing is fetched.")
    return Path(os.path.normpath(manifest.parent / os.path.expanduser(value)))


def _known_name(key: str) -> str:
    name = key.strip().lower()
    return _SYNONYMS.get(name, name)


def _column(key: str, where: str) -> str:
    name = _known_name(key)
    if name not in COLUMNS and (near := get_close_matches(name, COLUMNS, 1, cutoff=0.75)):
        raise UserError(f"{where}: `{key}` is no column of a manifest. Did you mean `{near[0]}`?")
    return name


def _json_rows(path: Path) -> Iterator[tuple[str, Mapping[str, object]]]:
    damage: list[str] = []
    for number, record in enumerate(read_records(path, damage), 1):
        for key, value in record.data.items():
            if _known_name(key) in COLUMNS and not isinstance(value, str | int | None):
                raise UserError(f"{path}, entry {number}: `{key}` must be text.")
        yield f"{path}, entry {number}", record.data
    if damage:
        raise UserError(damage[0])


def _csv_rows(text: str, path: Path) -> Iterator[tuple[str, Mapping[str, object]]]:
    """Whatever stands above the header, such as a title, is passed over."""
    try:
        for separator in _SEPARATORS:
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            header = next((row for row in reader if "log" in map(_known_name, row)), None)
            if header is None:
                continue
            for row in reader:
                where = f"{path}, line {reader.line_num}"
                if any(cell.strip() for cell in row[len(header) :]):
                    raise UserError(f"{where}: it has more cells than the header.")
                if any(cell.strip() for cell in row) and row != header:
                    yield where, dict(zip(header, row, strict=False))
            return
    except csv.Error as error:
        raise UserError(f"{path}, line {reader.line_num}: {error}.") from error
    raise UserError(f"{path} is no manifest: it needs a header such as `log,repo,rev,image`.")
