"""Where the values in a Python module come from. Order and branches are not followed."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum

from classifiers.patterns import regex

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Trust(IntEnum):
    FIXED = 0
    """Written in the code, or checked or quoted on the way."""
    UNKNOWN = 1
    PASSED = 2
    """A parameter, or the content of a file."""
    FOREIGN = 3
    """From a request, a socket, the command line or the keyboard."""


_FOREIGN = regex(
    r"(?:^|\.)(?:request|req|input|argv|stdin|rfile|recv|recvfrom|urlopen|parse_qs|parse_qsl"
    r"|parse_args|FieldStorage|cookies?|query_params|requests\.get)$|^self\.(?:path|headers)$"
)
_READS = regex(
    r"(?:^|\.)(?:open|read|read_text|readlines?|DictReader|reader|listdir|iterdir|load)$"
)
_CLEANS = regex(
    r"(?i)(?:^|\.)(?:int|float|bool|len|round|uuid|basename|hexdigest|isoformat"
    r"|strftime|shlex\.join"
    r"|Identifier|Literal|dumps|\w*(?:quote|escape|sanit|valid|secure_|(?<!url)safe_)\w*)$"
)
_CHECKS = regex(
    r"(?i)(?:^|\.)(?:fullmatch|match|is(?:digit|alnum|alpha|decimal|identifier|_relative_to|subset)"
    r"|relative_to|commonpath|startswith|compare_digest|_?(?:valid|check(?!_output"
    r"|_call)|verify|ensure|is_safe)\w*)$"
)
_HANDLER = regex(r"\.(?:route|get|post|put|patch|delete)\(")
_DEPTH = 12


class Flow:
    def __init__(self, module: ast.Module) -> None:
        self._owners: dict[ast.AST, Function | None] = {}
        self._values: dict[tuple[Function | None, str], list[ast.expr]] = defaultdict(list)
        self._checked: set[tuple[Function | None, str]] = set()
        self._mere_lookups: set[ast.AST] = set()
        self._calls: dict[str, list[ast.Call]] = defaultdict(list)
        self._imported: dict[str, str] = {}
        self._known: dict[tuple[Function | None, str], Trust] = {}
        pending: list[tuple[ast.AST, Function | None]] = [(module, None)]
        while pending:
            node, owner = pending.pop()
            self._owners[node] = owner
            self._note(node, owner)
            inner = node if isinstance(node, Function) else owner
            pending.extend((child, inner) for child in ast.iter_child_nodes(node))

    def name(self, node: ast.expr) -> str:
        """The dotted name, with an imported one in full."""
        if isinstance(node, ast.Attribute):
            return f"{self.name(node.value)}.{node.attr}"
        return self._imported.get(node.id, node.id) if isinstance(node, ast.Name) else ""

    def origins(self, node: ast.expr, depth: int = 3) -> Iterator[ast.expr]:
        """The expression and, for a variable, everything that is assigned to it."""
        yield node
        if isinstance(node, ast.Name) and depth:
            for value in self._values.get(self._slot(node), ()):
                yield from self.origins(value, depth - 1)

    def trust(self, node: ast.AST, depth: int = _DEPTH) -> Trust:
        if isinstance(node, ast.Constant | ast.Compare) or not depth:
            return Trust.FIXED
        if isinstance(node, ast.Subscript | ast.Attribute | ast.Call | ast.Name):
            if (self._owners[node], ast.unparse(node)) in self._checked:
                return Trust.FIXED
            if _FOREIGN.search(self.name(node.func if isinstance(node, ast.Call) else node)):
                return Trust.FOREIGN
        match node:
            case ast.Name():
                return self._of_variable(node, depth)
            case ast.Call():
                return self._of_call(node, depth)
            case ast.Subscript(value=value) | ast.Attribute(value=value):
                return self.trust(value, depth - 1)
            case ast.IfExp(body=body, orelse=orelse):
                return self._worst([body, orelse], depth)
            case ast.ListComp(elt=item) | ast.GeneratorExp(elt=item):
                return self.trust(item, depth - 1)
        return self._worst(list(ast.iter_child_nodes(node)), depth)

    def _worst(self, nodes: "list[ast.AST] | list[ast.expr]", depth: int) -> Trust:
        values = (node for node in nodes if isinstance(node, ast.expr))
        return max((self.trust(node, depth - 1) for node in values), default=Trust.FIXED)

    def _of_call(self, call: ast.Call, depth: int) -> Trust:
        name = self.name(call.func)
        if _CLEANS.search(name):
            return Trust.FIXED
        given = [*call.args, *(keyword.value for keyword in call.keywords)]
        if isinstance(call.func, ast.Attribute):
            # A look-up in a fixed table gives one of the table's values, whatever the key.
            is_lookup = call.func.attr == "get" and not self.trust(call.func.value, depth - 1)
            given = given[1:] if is_lookup else [*given, call.func.value]
        is_text_method = name.endswith((".get", ".join", ".format", ".strip", ".items", ".keys"))
        least = Trust.PASSED if _READS.search(name) else Trust(not is_text_method)
        return max(least, self._worst(given, depth))

    def _of_variable(self, node: ast.Name, depth: int) -> Trust:
        slot = self._slot(node)
        if slot not in self._known:
            self._known[slot] = Trust.FIXED  # ends a cycle such as `text = text + more`
            own = self._of_parameter(*slot, depth)
            values = self._values.get(slot, [])
            if any(
                isinstance(one, ast.Call) and _CLEANS.search(self.name(one.func)) for one in values
            ):
                return Trust.FIXED
            unset = Trust.UNKNOWN if own is None and not values else Trust.FIXED
            self._known[slot] = max(own or unset, self._worst(values, depth))
        return self._known[slot]

    def _of_parameter(self, owner: Function | None, name: str, depth: int) -> Trust | None:
        parameters = _parameters(owner)
        if owner is None or name not in parameters:
            return None
        annotation = parameters[name].annotation
        if annotation and ast.unparse(annotation) in ("int", "float", "bool"):
            return Trust.FIXED
        if name in ("self", "cls") or isinstance(owner, ast.Lambda):
            return Trust.UNKNOWN
        if any(_HANDLER.search(text) for text in map(ast.unparse, owner.decorator_list)):
            is_number = any(f"<int:{name}>" in ast.unparse(one) for one in owner.decorator_list)
            return Trust.FIXED if is_number else Trust.FOREIGN
        if name in ("environ", "event"):
            return Trust.FOREIGN
        # A helper is as safe as what this module hands it.
        given = [
            value
            for call in self._calls[owner.name]
            for value in (*call.args, *(k.value for k in call.keywords))
        ]
        return self._worst(given, depth) if given else Trust.PASSED

    def _slot(self, node: ast.Name) -> tuple[Function | None, str]:
        owner = self._owners[node]
        while owner and (owner, node.id) not in self._values and node.id not in _parameters(owner):
            owner = self._owners[owner]
        return owner, node.id

    def _note(self, node: ast.AST, owner: Function | None) -> None:
        match node:
            case ast.Import(names=names):
                self._imported.update({one.asname: one.name for one in names if one.asname})
            case ast.ImportFrom(module=module, names=names):
                self._imported.update(
                    {one.asname or one.name: f"{module}.{one.name}" for one in names}
                )
            case ast.Call():
                self._note_call(node, owner)
            case ast.If(test=ast.Compare(ops=[ast.In()]), orelse=[]) if not _builds_text(node):
                self._mere_lookups.add(node.test)
            case ast.Compare(left, [ast.In() | ast.NotIn()]) if node not in self._mere_lookups:
                self._checked.add((owner, ast.unparse(left)))
        for target, value in _bindings(node):
            for name in ast.walk(target):
                if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store):
                    self._values[owner, name.id].append(value)

    def _note_call(self, call: ast.Call, owner: Function | None) -> None:
        name = self.name(call.func)
        self._calls[name.removeprefix("self.")].append(call)
        receiver = [call.func.value] if isinstance(call.func, ast.Attribute) else []
        if _CHECKS.search(name):
            parts = (part for value in (*receiver, *call.args) for part in ast.walk(value))
            names = [part for part in parts if isinstance(part, ast.Name)]
            values = [*call.args, *receiver, *(one for one in names if not _FOREIGN.search(one.id))]
            self._checked.update((owner, ast.unparse(value)) for value in values)
        elif name.endswith((".append", ".extend")) and isinstance(receiver[0], ast.Name):
            self._values[owner, receiver[0].id].extend(call.args)


def _parameters(owner: Function | None) -> dict[str, ast.arg]:
    nodes = ast.iter_child_nodes(owner.args) if owner else ()
    return {node.arg: node for node in nodes if isinstance(node, ast.arg)}


def _builds_text(branch: ast.If) -> bool:
    """If it does not, `if key in cache` guards nothing."""
    return any(
        isinstance(node, ast.JoinedStr | ast.BinOp | ast.Call | ast.Assign)
        for node in ast.walk(branch)
    )


def _bindings(node: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    match node:
        case ast.Assign(targets=targets, value=value):
            return [(target, value) for target in targets]
        case ast.AugAssign() | ast.NamedExpr() | ast.AnnAssign() if node.value:
            return [(node.target, node.value)]
        case ast.For() | ast.AsyncFor() | ast.comprehension():
            return [(node.target, node.iter)]
        case ast.withitem(context_expr=value, optional_vars=ast.expr() as target):
            return [(target, value)]
    return []
