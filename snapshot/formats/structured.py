"""Nested values (JSON, YAML, TOML, XML), split into tables of records and single settings."""

import json
from collections import Counter
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from snapshot.formats import Malformed, TooLarge
from snapshot.formats.document import Document, Table
from snapshot.formats.nested import MAX_DEPTH, TOO_DEEP, parse_json

ITEM = "[]"
"""Ends the key of a list of scalars; each item's key is that and the item itself."""

_NAMING_KEYS = ("id", "name", "key", "title", "uses", "path", "host")
_MAX_COLUMNS = 500


def from_value(value: Any, format: str) -> Document:
    tables: dict[str, Table] = {}
    settings: dict[str, str] = {}
    _collect(value, "", tables, settings)
    lines = [f"{key} {item}" for key, item in settings.items()]
    lines += ["\t".join(row) for table in tables.values() for row in table.rows]
    kind: Any = "records" if tables else "settings"
    return Document(kind, format, text="\n".join(lines), tables=tables, settings=settings)


def parse_json_lines(text: str) -> list[Any]:
    values = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            values += [parse_json(line, comments=False)] if line.strip() else []
        except Malformed:
            raise Malformed(f"line {number} is not one JSON value") from None
    return values


def parse_xml(text: str) -> Any:
    from defusedxml import DefusedXmlException, ElementTree

    try:
        return _element_value(ElementTree.fromstring(text), 0)
    except DefusedXmlException:
        raise TooLarge("it declares entities, which are not expanded") from None
    except (ParseError, ValueError) as error:
        raise Malformed(str(error)) from None


def _element_value(element: Element, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise TooLarge(TOO_DEEP)
    # Elements in the middle of a sentence are its markup, and no records.
    is_prose = any(map(str.strip, [element.text or "", *(each.tail or "" for each in element)]))
    text = " ".join("".join(element.itertext()).split()) if is_prose else ""
    groups: dict[str, list[Any]] = {name: [value] for name, value in element.items()}
    for child in () if is_prose else element:
        groups.setdefault(child.tag, []).append(_element_value(child, depth + 1))
    value = {
        name.rpartition("}")[2]: items if len(items) > 1 else items[0]
        for name, items in groups.items()
    }
    return (value | {"text": text} if text else value) if value else text


def _collect(value: Any, key: str, tables: dict[str, Table], settings: dict[str, str]) -> None:
    if isinstance(value, dict):
        for name, item in value.items():
            _collect(item, f"{key}.{name}" if key else name, tables, settings)
    elif not isinstance(value, list):
        settings[key] = _cell(value)
    elif table := _as_table(value):
        tables[key] = table
    else:
        taken: Counter[str] = Counter()
        for item in value:
            if isinstance(item, dict | list):
                taken[name := _item_name(item)] += 1
                _collect(item, f"{key}[{name}{taken[name] - 1 or ''}]", tables, settings)
            else:
                settings[f"{key}{ITEM}{_cell(item)}"] = _cell(item)


def _item_name(item: dict[str, Any] | list[Any]) -> str:
    """A name keeps an item's keys the same when others are inserted before it."""
    if isinstance(item, list):
        return "#"
    if _is_resource(item):
        return f"{_cell(item['kind'])} {_cell(item['metadata'].get('name'))}"
    return next((_cell(item[key]) for key in _NAMING_KEYS if key in item), "#")


def _is_resource(item: dict[str, Any]) -> bool:
    """One of a manifest's documents, which are alike only in how they begin."""
    return "kind" in item and isinstance(item.get("metadata"), dict)


def _as_table(items: list[Any]) -> Table | None:
    """Records are objects that mostly share their keys; the steps of a pipeline are not."""
    if not items or not all(isinstance(item, dict) and item for item in items):
        return None
    if all(map(_is_resource, items)):
        return None
    records = [dict(_fields(item, "")) for item in items]
    columns = tuple(dict.fromkeys(name for record in records for name in record))
    filled = sum(map(len, records))
    if not 0 < len(columns) <= _MAX_COLUMNS or filled <= len(columns) * len(records) / 2:
        return None
    if len(items) == 1 and any(isinstance(each, dict | list) for each in items[0].values()):
        return None
    return Table(columns, [tuple(each.get(name, "") for name in columns) for each in records])


def _fields(record: dict[str, Any], prefix: str) -> list[tuple[str, str]]:
    fields = []
    for name, value in record.items():
        if isinstance(value, dict):
            fields += _fields(value, f"{prefix}{name}.")
        else:
            fields.append((prefix + name, _cell(value)))
    return fields


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value in (None, []) else json.dumps(value, ensure_ascii=False, sort_keys=True)
