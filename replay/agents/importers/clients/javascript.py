"""Finds the tool calls in a script of Codex's code mode. The script is parsed, never run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

UNKNOWN = object()
"""Stands for a value that only running the script would give."""

_MAX_DEPTH = 50
_MAX_TEXT = 1 << 20
_BRANCHES = re.compile(
    r"(if|for|for_in|while|do|switch)_statement|ternary_expression|catch_clause|\w*function\w*"
)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{([0-9a-fA-F]{1,5})\}|(.))", re.S)


@dataclass(frozen=True)
class ScriptCall:
    tool: str
    argument: object
    certain: bool
    """It is in no branch, loop or function, so it ran once if the script got that far."""


def calls_in(script: str) -> list[ScriptCall]:
    """Any use of `tools` other than a plain call is a call of an unknown tool."""
    constants: dict[str, object] = {}
    calls = []
    called = set()
    for node, certain in _walk(_parser().parse(script.encode()).root_node):
        if node.type == "lexical_declaration" and _text(node.children[0]) == "const":
            for declarator in _operands(node):
                name = _text(declarator.child_by_field_name("name"))
                value = _evaluate(declarator.child_by_field_name("value"), constants)
                constants[name] = UNKNOWN if name in constants else value
        elif function := _tool_called(node):
            called.add(function.start_byte)
            tool = _text(function.child_by_field_name("property"))
            calls.append(ScriptCall(tool, _evaluate(_first_argument(node), constants), certain))
        elif _is_tools(node) and node.start_byte not in called:
            calls.append(ScriptCall("tools", UNKNOWN, certain=False))
    return calls


def _is_tools(node: Node) -> bool:
    return node.type == "identifier" and node.text == b"tools"


def _tool_called(node: Node) -> Node | None:
    function = node.child_by_field_name("function") if node.type == "call_expression" else None
    if function and function.type == "member_expression" and _is_tools(function.children[0]):
        return function
    return None


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_javascript.language()))


def _walk(root: Node) -> Iterator[tuple[Node, bool]]:
    stack = [(root, True)]
    while stack:
        node, certain = stack.pop()
        yield node, certain
        short_circuits = _text(node.child_by_field_name("operator")) in ("&&", "||", "??")
        certain = certain and not short_circuits and not _BRANCHES.fullmatch(node.type)
        stack += [(child, certain) for child in reversed(node.named_children)]


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _operands(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def _first_argument(call: Node) -> Node | None:
    return next(iter(_operands(call.child_by_field_name("arguments"))), None)


def _evaluate(node: Node | None, constants: dict[str, object], depth: int = 0) -> object:
    if node is None or depth > _MAX_DEPTH:
        return UNKNOWN
    match node.type:
        case "identifier" | "shorthand_property_identifier":
            return constants.get(_text(node), UNKNOWN)
        case "true" | "false":
            return node.type == "true"
        case "number" if re.fullmatch(r"[0-9]{1,15}", _text(node)):
            return int(_text(node))
        case "string_fragment" | "escape_sequence" | "property_identifier":
            return _ESCAPE.sub(_unescape, _text(node))
        case "object":
            return _evaluate_object(node, constants, depth + 1)
    values = [_evaluate(child, constants, depth + 1) for child in _operands(node)]
    is_sum = node.type == "binary_expression" and _text(node.child_by_field_name("operator")) == "+"
    if is_sum or node.type in ("string", "template_string", "template_substitution"):
        return _concatenate(values)
    return values[0] if node.type == "parenthesized_expression" and values else UNKNOWN


def _evaluate_object(node: Node, constants: dict[str, object], depth: int) -> object:
    values = {}
    for member in _operands(node):
        if member.type == "pair":
            key = _evaluate(member.child_by_field_name("key"), constants, depth)
            values[str(key)] = _evaluate(member.child_by_field_name("value"), constants, depth)
        elif member.type == "shorthand_property_identifier":
            values[_text(member)] = _evaluate(member, constants, depth)
        else:
            return UNKNOWN
    return values


def _concatenate(values: list[object]) -> object:
    texts = [value for value in values if isinstance(value, str)]
    if len(texts) < len(values) or sum(map(len, texts)) > _MAX_TEXT:
        return UNKNOWN
    # Escapes give the halves of a surrogate pair one by one.
    return "".join(texts).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescape(match: re.Match[str]) -> str:
    if digits := match[1] or match[2] or match[3]:
        return chr(int(digits, 16))
    return _ESCAPES.get(match[4], match[4])
