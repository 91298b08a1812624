"""Dataclasses as plain msgpack values, and back with every type checked.

A field at its default is left out and an unknown one is passed over, so that adding a field does
not change the format.
"""

import dataclasses
import types
import typing
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, TypeVar, cast

Record = TypeVar("Record")
Decoder = Callable[[Any], Any]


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
    return cast(Record, _decoder(cast(Any, kind))(value))


@cache
def _defaults(kind: Any) -> dict[str, Any]:
    return {field.name: field.default for field in dataclasses.fields(kind)}


@cache
def _decoder(kind: Any) -> Decoder:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind is Any:
        return lambda value: value
    if origin is Literal:
        return lambda value: value if value in arguments else _refuse(value, kind)
    if origin in (types.UnionType, typing.Union):
        return _union_decoder(arguments)
    if origin is tuple:
        return _tuple_decoder(arguments)
    if origin is dict:
        key, item = map(_decoder, arguments)
        return lambda value: {key(k): item(v) for k, v in _expect(value, dict).items()}
    if dataclasses.is_dataclass(kind):
        return _dataclass_decoder(kind)
    return lambda value: _expect(value, (int, float) if kind is float else kind)


def _union_decoder(members: tuple[Any, ...]) -> Decoder:
    present = [member for member in members if member is not types.NoneType]
    if len(present) == 1:
        inner = _decoder(present[0])
        return lambda value: None if value is None else inner(value)
    by_name = {member.__name__: _decoder(member) for member in present}

    def decode_member(value: Any) -> Any:
        decoder = by_name.get(_expect(value, dict).get("is"))
        return decoder(value) if decoder else _refuse(value, " or ".join(by_name))

    return decode_member


def _tuple_decoder(arguments: tuple[Any, ...]) -> Decoder:
    if arguments[-1] is Ellipsis:
        item = _decoder(arguments[0])
        return lambda value: tuple(map(item, _expect(value, (list, tuple))))
    decoders = [_decoder(argument) for argument in arguments]
    return lambda value: tuple(
        decoder(item) for decoder, item in zip(decoders, _expect(value, (list, tuple)), strict=True)
    )


def _dataclass_decoder(kind: Any) -> Decoder:
    fields = {name: _decoder(hint) for name, hint in typing.get_type_hints(kind).items()}
    return lambda value: kind(
        **{
            name: fields[name](item)
            for name, item in _expect(value, dict).items()
            if name in fields
        }
    )


def _expect(value: Any, kind: Any) -> Any:
    return value if isinstance(value, kind) else _refuse(value, kind)


def _refuse(value: Any, kind: Any) -> typing.NoReturn:
    raise TypeError(f"found {type(value).__name__} in place of {getattr(kind, '__name__', kind)}")
