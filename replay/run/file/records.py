"""Dataclasses as plain msgpack values, and back with every type checked.

A field at its default is left out and an unknown one is passed over, so that adding a field does
not change the format.
"""

import dataclasses
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from replay.run.trajectory import Action

if TYPE_CHECKING:
    from cattrs import Converter

Record = TypeVar("Record")


def encode(value: Any) -> Any:
    if isinstance(value, str | int | float | bytes | dict | None):
        return value
    if isinstance(value, tuple | list):
        return [encode(item) for item in value]
    fields = {
        name: encode(item)
        for name, default in _defaults(value.__class__).items()
        if (item := getattr(value, name)) != default
    }
    return {"is": type(value).__name__, **fields}


def decode(kind: type[Record], value: Any) -> Record:
    """Raises TypeError where `value` has the wrong shape."""
    converter, errors = _converter()
    try:
        return converter.structure(value, kind)
    except errors as error:
        raise TypeError(f"a record is malformed ({error})") from None


@cache
def _defaults(kind: Any) -> dict[str, Any]:
    return {field.name: field.default for field in dataclasses.fields(kind)}


@cache
def _converter() -> tuple["Converter", tuple[type[Exception], ...]]:
    """With what it raises. cattrs is slow to import, and a recorder only writes."""
    from cattrs import Converter
    from cattrs.errors import CattrsError
    from cattrs.strategies import configure_tagged_union

    converter = Converter(detailed_validation=False)
    for kind in (str, bytes, int, float, bool):
        converter.register_structure_hook(kind, _unconverted)
    configure_tagged_union(Action, converter, tag_name="is")
    return converter, (AttributeError, LookupError, ValueError, CattrsError)


def _unconverted(value: Any, kind: type) -> Any:
    """By itself, cattrs would make a string of anything that stands in a string's place."""
    if not isinstance(value, (int, float) if kind is float else kind):
        raise TypeError(f"found {type(value).__name__} in place of {kind.__name__}")
    return value
