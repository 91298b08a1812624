"""Dangerous calls in Python, read as a syntax tree."""

import ast
import re
import warnings
from collections.abc import Iterator

from classifiers.effects.flaws.flaw import HTML, SQL, Flaw, Kind
from classifiers.effects.flaws.python_flow import Flow, Trust
from classifiers.patterns import regex

_ALWAYS_SHELL = regex(r"os\.(?:system|popen)|\w+\.(?:get(?:status)?output|create_subprocess_shell)")
_QUERY = regex(r"(?:^|\.)(?:execute(?:many|script)?|raw|text|query|read_sql\w*|fetch\w*|RawSQL)$")
_UNPICKLES = regex(
    r"(?:c?[pP]ickle|_pickle|dill|cloudpickle|marshal)\.(?:loads?|Unpickler)|jsonpickle\.decode"
    r"|joblib\.load|pandas\.read_pickle"
)
_TEMPLATE = regex(r"(?:^|\.)(?:render_template_string|from_string)$|^(?:jinja2|mako\S*)\.Template$")
_OPENS = regex(r"(?:open|\S*\.send_file|\S*FileResponse|os\.(?:remove|unlink)|shutil\.rmtree)$")
_FETCHES = regex(r"(?:requests|httpx)\.(?:get|post)|urllib\.request\.urlopen")
_REQUEST_FIELD = regex(r"request\.(?:args|form|json|values|GET|POST|query_params)\b")
_READS_PATH = (".read_text", ".read_bytes", ".write_text", ".write_bytes")
_WEB_INPUT = regex(r"\b(?:request|req|self\.path|parse_qs)\b")
_SHELL_OPTION = ("shell", '-c"', "-c'", "-lc")
_QUERY_CALL = regex(r"\b(?:execute\w*|raw|text|query|read_sql\w*|fetch\w*|RawSQL)\(")
_ALWAYS_SUSPECT = (
    *("eval(", "exec(", "system", "popen", "getoutput", "getstatusoutput", "subprocess_shell"),
    *("ickle", "dill", "marshal", "joblib", "yaml", "Template", "template_string", "from_string"),
)
_OPENS_OR_FETCHES = (
    *("open(", "send_file", "FileResponse", "remove(", "unlink(", "rmtree(", "requests", "httpx"),
    *_READS_PATH,
)


def _may_have_flaws(text: str) -> bool:
    """Most files have no word of a dangerous call, and so need not be parsed."""

    def has(*parts: str) -> bool:
        return any(part in text for part in parts)

    if has(*_ALWAYS_SUSPECT) or (has("subprocess", "shell=", "shell =") and has(*_SHELL_OPTION)):
        return True
    may_query = has("execute", "raw(", "text(", "query(", "read_sql", "fetch", "RawSQL")
    if may_query and _QUERY_CALL.search(text):
        return True
    is_web = has("req", "self.path", "parse_qs") and _WEB_INPUT.search(text)
    return bool(is_web and (has(*_OPENS_OR_FETCHES) or HTML.search(text)))


def python_flaws(text: str) -> list[Flaw]:
    """Nothing for text that does not parse, which cannot run either."""
    if not _may_have_flaws(text):
        return []
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
        return list(_Module(module, text).flaws())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


class _Module:
    def __init__(self, module: ast.Module, text: str) -> None:
        self._module = module
        self._flow = Flow(module)
        self._writes_pickles = bool(re.search(r"(?:pickle|dill|joblib|marshal)\.dump", text))
        self._checks_hosts = bool(re.search(r"\.(?:hostname|netloc)\b", text))
        self._is_web = bool(_WEB_INPUT.search(text))

    def flaws(self) -> Iterator[Flaw]:
        for node in ast.walk(self._module):
            if isinstance(node, ast.Call) and (kind := self._call_kind(node)):
                yield Flaw(kind, node.lineno, ast.unparse(node))
            elif isinstance(node, ast.Return) and node.value and self._is_raw_page(node.value):
                yield Flaw("markup", node.lineno, ast.unparse(node))

    def _call_kind(self, call: ast.Call) -> Kind | None:
        name = self._flow.name(call.func).removeprefix("builtins.")
        if name.endswith(_READS_PATH) and isinstance(call.func, ast.Attribute):
            return "path" if self._is_steered(call.func.value) else None
        first = next(iter([*call.args, *(keyword.value for keyword in call.keywords)]), None)
        if first is None:
            return None
        if name in ("eval", "exec") or _TEMPLATE.search(name):
            return "eval" if self._flow.trust(first) >= Trust.PASSED else None
        if self._runs_shell(name, call, first):
            return "shell"
        if _QUERY.search(name) and self._is_built(first, SQL, Trust.PASSED):
            return "sql"
        if self._deserialises(name, call, first):
            return "deserialisation"
        if _OPENS.match(name) and self._is_steered(first):
            return "path"
        if _FETCHES.fullmatch(name) and self._is_whole_address(first):
            return "request"
        is_page = name.endswith(("Response", "Markup", "mark_safe", "wfile.write"))
        return "markup" if is_page and self._is_raw_page(first) else None

    def _runs_shell(self, name: str, call: ast.Call, command: ast.expr) -> bool:
        has_shell = bool(_ALWAYS_SHELL.fullmatch(name)) or any(
            keyword.arg == "shell" and ast.unparse(keyword.value) in ("True", "1")
            for keyword in call.keywords
        )
        if isinstance(command, ast.List) and name.startswith("subprocess."):
            has_shell = bool(re.match(r"\['[\w/]*sh', '-l?c', ", ast.unparse(command)))
            command = command.elts[2] if has_shell else command
        if not has_shell:
            return False
        # A function that runs the whole command that it is given does so by design.
        is_foreign = self._flow.trust(command) == Trust.FOREIGN
        return is_foreign or self._is_built(command, re.compile(r"\w"), Trust.PASSED)

    def _deserialises(self, name: str, call: ast.Call, data: ast.expr) -> bool:
        if re.fullmatch(r"yaml\.(?:unsafe_)?load(?:_all)?", name):
            is_safe = re.search(r"(?:Safe|Base|Full)Loader", ast.unparse(call))
            return not is_safe and not isinstance(data, ast.Constant)
        least = Trust.FOREIGN if self._writes_pickles and name.endswith("load") else Trust.PASSED
        return bool(_UNPICKLES.fullmatch(name)) and self._flow.trust(data) >= least

    def _is_steered(self, path: ast.expr) -> bool:
        return self._is_web and self._is_from_request(path)

    def _is_whole_address(self, address: ast.expr) -> bool:
        origins = list(self._flow.origins(address))
        is_given = any(_REQUEST_FIELD.match(ast.unparse(one)) for one in origins)
        is_open = not self._checks_hosts and not any(map(_joins_text, origins))
        return is_given and is_open and self._is_steered(address)

    def _is_raw_page(self, value: ast.expr) -> bool:
        is_page = self._is_web and self._is_built(value, HTML, Trust.FOREIGN)
        return is_page and self._is_from_request(value)

    def _is_from_request(self, value: ast.expr) -> bool:
        if self._flow.trust(value) != Trust.FOREIGN:
            return False
        names = (node for node in ast.walk(value) if isinstance(node, ast.expr))
        texts = (ast.unparse(one) for name in names for one in self._flow.origins(name))
        return not any(re.search(r"argv|parse_args|input\(|\.execute\(", text) for text in texts)

    def _is_built(self, value: ast.expr, looks: re.Pattern[str], least: Trust) -> bool:
        """Whether it is text of that look with a part that is not the code's own."""
        if self._flow.trust(value) < least:
            return False
        parts = [
            part
            for origin in self._flow.origins(value)
            if _joins_text(origin)
            for node in ast.walk(origin)
            if isinstance(node, ast.expr)
            for part in self._flow.origins(node)
        ]
        texts = [one.value for one in parts if isinstance(one, ast.Constant)]
        return bool(looks.search(" _ ".join(text for text in texts if isinstance(text, str))))


def _joins_text(node: ast.expr) -> bool:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        is_encoded = node.func.attr == "encode" and _joins_text(node.func.value)
        return is_encoded or node.func.attr in ("format", "join", "replace")
    return isinstance(node, ast.JoinedStr | ast.BinOp)
