"""JSON, YAML and TOML as plain JSON values."""

import json
import math
import re
from functools import cache
from typing import Any

from snapshot.formats import Malformed, TooLarge

MAX_DEPTH = 100
TOO_DEEP = f"it is nested more than {MAX_DEPTH} deep"
MAX_VALUES = 2_000_000
MAX_YAML_ALIAS_VALUES = 100_000
"""How many values aliases may add to those that the text spells out."""

_STRING = r'"(?>(?:[^"\\\n]|\\.)*)"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[}}\]])")


def without_comments(text: str) -> str:
    """JSON with spaces in their place, so that positions in it hold for the original."""
    return _COMMENT.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)


def parse_json(text: str, *, comments: bool = True) -> Any:
    """With `comments`, also the dialect of editors' settings: comments and trailing commas."""
    try:
        return _plain(json.loads(text))
    except RecursionError:
        raise TooLarge(TOO_DEEP) from None
    except ValueError as error:
        if not comments:
            raise Malformed(str(error)) from None
    bare = without_comments(text)
    return parse_json(_TRAILING_COMMA.sub(lambda found: found[1] or "", bare), comments=False)


def parse_toml(text: str) -> Any:
    import tomllib

    try:
        return _plain(tomllib.loads(text))
    except RecursionError:
        raise TooLarge(TOO_DEEP) from None
    except ValueError as error:
        raise Malformed(str(error)) from None


def parse_yaml(text: str) -> Any:
    """A stream of several documents is read as a list of them."""
    import yaml

    try:
        _check_yaml_bounds(text)
        documents = [each for each in yaml.load_all(text, _yaml_loader()) if each is not None]
    except (yaml.YAMLError, ValueError, LookupError) as error:  # The last two: `!!int x`.
        raise Malformed(
            " ".join(str(error).replace('in "<unicode string>", ', "").split())
        ) from None
    return _plain(documents[0] if len(documents) == 1 else documents or {})


def _check_yaml_bounds(text: str) -> None:
    """Count on the event stream: building a value recurses in C, and merge keys copy."""
    import yaml

    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    total = aliased = 0
    for event in yaml.parse(text, _yaml_loader()):
        total += 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = total - start
        elif isinstance(event, yaml.AliasEvent):
            total += sizes.get(event.anchor, 0)
            aliased += sizes.get(event.anchor, 0)
        if len(opened) > MAX_DEPTH:
            raise TooLarge(TOO_DEEP)
        if aliased > MAX_YAML_ALIAS_VALUES:
            raise TooLarge(f"its aliases expand to more than {MAX_YAML_ALIAS_VALUES:,} values")


@cache
def _yaml_loader() -> Any:
    import yaml

    def untagged(loader: Any, node: yaml.Node) -> Any:
        if isinstance(node, yaml.MappingNode):
            loader.flatten_mapping(node)
            # Keys stay as written: a workflow's `on` is no boolean.
            return {
                key.value if isinstance(key, yaml.ScalarNode) else str(untagged(loader, key)): (
                    loader.construct_object(value, deep=True)
                )
                for key, value in node.value
            }
        if isinstance(node, yaml.SequenceNode):
            return loader.construct_sequence(node, deep=True)
        return node.value

    loader: Any = type("Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
    loader.add_constructor(None, untagged)  # An application's own tags, such as !Ref.
    for tag in ("map", "set", "omap", "pairs", "timestamp", "binary", "value"):
        loader.add_constructor(f"tag:yaml.org,2002:{tag}", untagged)
    return loader


def _plain(root: Any) -> Any:
    budget = MAX_VALUES

    def convert(value: Any, depth: int) -> Any:
        nonlocal budget
        if (budget := budget - 1) < 0:
            raise TooLarge(f"it holds more than {MAX_VALUES:,} values")
        if depth > MAX_DEPTH:
            raise TooLarge(TOO_DEEP)
        if isinstance(value, dict):
            return {str(key): convert(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [convert(item, depth + 1) for item in value]
        if isinstance(value, float):
            return value if math.isfinite(value) else str(value)
        return value if value is None or isinstance(value, str | int) else str(value)

    return convert(root, 0)
