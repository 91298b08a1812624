"""Dangerous calls in other languages, read a line at a time while following variables."""

import re
from collections.abc import Iterator

from classifiers.effects.flaws.flaw import HTML, SQL, Flaw, Kind
from classifiers.patterns import regex
from classifiers.state.edits import MAX_LINE_CHARACTERS

_COMMENT = regex(r"\s*(?:#(?!\{)|//|/\*|\*[ /]|\*$|--\s)")
_STRING = regex(r"""(?:\bsql|\$queryRaw)?`[^`]*`|\$?"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
_HOLE = regex(r"(?:[$#]\{|\\\(|(?<=')\{)([^{}]+?)(?:\}|\)(?='))|(\$[A-Za-z_][\w\[\]']*)")
_NO_BARE_HOLES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".go", ".java", ".rs", ".cs", ".rb")
"""In their strings, `$name` is only text, such as the name of a query's parameter."""
_FORMAT_HOLE = regex(r"\{([A-Za-z_][^{}]*)\}")
_ASSIGNMENT = regex(
    r"\s*(?:[\w<>\[\]]+\s+){0,2}(?:\{([\w\s,]+)\}|\$?(\w+)(?:,\s*\w+)?)\s*(?::\s*\w+\s*)?"
    r"([+.]?)\:?=(?![=>~])\s*(.*)"
)
_VARIABLE = regex(r"(?<![\w.>])[A-Za-z_]\w*+(?![\w.]*\(|::)")
_FOREIGN = regex(
    r"\b(?:req|request|ctx|event)\.(?:query|body|params|cookies|headers|url|data"
    r"|get[A-Z]\w+|Query|Form)"
    r"|\b_(?:GET|POST|REQUEST|COOKIE)\b|php://input|\b(?:params|cookies)\["
    r"|\b(?:FormValue|URL\.Query|searchParams|URLSearchParams|location\.(?:hash|search))"
)
_TYPED = regex(r"\b(?:ARGV|argv|STDIN)\b")
"""Whoever runs a program may open any file and address themselves, so these are no strangers."""
_CLEANS = regex(
    r"(?i)\b(?:\w*(?:escape|quote|sanit|purify)\w*|parseInt|parseFloat|Number|intval|Atoi|basename"
    r"|htmlspecialchars|htmlentities|encodeURIComponent|Integer|esc)\s*[(.]|\(int\)"
    r"|\.to_i\b|\.length\b"
    r"|=>\s*[\"'`][?$]|\bplaceholders\b|array_fill|\.fill\(|(?-i:\b(?!ARGV)[A-Z][A-Z_]{2,}\[)"
)
_CHECK = regex(
    r"(?:\.(?:test|includes|has|include\?|contains|Contains|MatchString|matches|isInteger)"
    r"|in_array|preg_match|ctype_\w+|is_numeric|\b(?:is|validate|check)[A-Z_]\w*)\((.*)"
    r"|(\w+)(?: =~|\.match(?:es)?\??\(|\.startsWith\()"
)
_NUMBER = regex(r"\b(?:int|long|Integer|Long)\s+\$?(\w+)|\b(\w+)(?::\s*number|\s+int(?:64)?)\b")
_NOT_VARIABLES = frozenset(
    {"new", "await", "return", "true", "false", "null", "nil", "this", "self", "err", "__dirname"}
)
_EVAL = regex(
    r"(?<![\w.>$])(?:eval|new Function|instance_eval|class_eval|create_function)\s*\("
    r"|Code\.eval_string\(|\bInvoke-Expression |\.(?:public_)?send\((?=params\[)|\bvm\.runIn\w+\("
    r"|(?:[eE]ngine|window)\.eval\("
)
_SHELL = regex(
    r"(?:(?<![\w.>])|\b(?:child_process|cp|shell|Kernel|IO|Open3|io)\.|child_process['\"]\)\.)"
    r"(?:exec(?:Sync|Async)?|system|shell_exec|passthru|popen|proc_open|capture[23]e?)\s*\("
    r"|\bos\.execute\(|getRuntime\(\)\.exec\("
    r"|[\"'](?:/bin/)?(?:ba)?sh[\"']\)?(?:,\s*\[?|\.arg\()[\"']-c[\"']"
    r"|\bspawn(?:Sync)?\((?=.*shell:\s*true)"
)
_UNSAFE_LOADER = regex(
    r"\bunserialize\s*\((?!.*allowed_classes)|\bMarshal\.(?:load|restore)\b|\bYAML\.unsafe_load\b"
    r"|\bnew (?:[\w.]+\.)?(?:ObjectInputStream|XMLDecoder)\(|BinaryFormatter\(\)\.Deserialize\("
)
_FILLS_BUFFER = regex(r"\bsn?printf\((\w+),[^\"]*\"[^\"]*%s[^\"]*\",(.*)")
_FETCHES = regex(r"(?<![\w.])(?:fetch|axios(?:\.get)?|got|https?\.[gG]et)\(|\bres\.redirect\(")
_PEOPLES_TEXT = regex(r"(?i)\b(?:comment|review|message|post|user)\.(?:body|text|name|bio)\b")
_MARKUP = regex(r"\.(?:inner|outer)HTML\s*\+?=|document\.write\(|insertAdjacentHTML\(|__html:")
_REPLY = regex(r"\bres\.(?:send|end|write)\(|\b(?:echo|print)\b|\bFprintf\(w,")
_KEY_INTO_A_TABLE = regex(r"(?<=[\]}])\[(?:[^\[\]]|\[[^\[\]]*\])*\]")
"""It only picks one of the paths that the code lists."""
_OPENS = regex(
    r"\b(?:readFile(?:Sync)?|createReadStream|sendFile(?!.*root)|readfile|file_get_contents"
    r"|send_file|ServeFile|ReadFile)\(|\b(?:include|require)(?:_once)?\b(?=.*\$)"
)


def code_flaws(path: str, text: str) -> list[Flaw]:
    reader = _Reader(backticks_run=path.endswith((".rb", ".pl", ".pm")))
    is_literal = path.endswith(_NO_BARE_HOLES)
    return [
        Flaw(kind, number, " ".join(line.split()))
        for number, line in _statements(text)
        if (kind := reader.read(_STRING.sub(_without_dollars, line) if is_literal else line))
    ]


def _without_dollars(string: re.Match[str]) -> str:
    return re.sub(r"(?<=.)\$(?=[A-Za-z_])", ":", string[0])


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Lines, with those that go on in the next one joined."""
    start, pending = 0, ""
    for number, line in enumerate(text.split("\n"), 1):
        if _COMMENT.match(line) or len(line) > MAX_LINE_CHARACTERS:
            continue
        start, pending = start if pending else number, f"{pending} {line.strip()}"
        goes_on = pending.endswith(("(", "+", " .", "=")) or pending.count("`") % 2
        if not goes_on or len(pending) > MAX_LINE_CHARACTERS:
            yield start, pending
            pending = ""


class _Reader:
    def __init__(self, backticks_run: bool) -> None:
        self._backticks_run = backticks_run
        self._safe: set[str] = set()
        self._foreign: set[str] = set()
        self._typed: set[str] = set()
        self._built: set[str] = set()

    def read(self, line: str) -> Kind | None:
        self._safe.update(first or second for first, second in _NUMBER.findall(line))
        if check := _CHECK.search(line):
            self._safe.update(_VARIABLE.findall(_code_of(check[1] or check[2] or "")))
        assignment = _ASSIGNMENT.fullmatch(line)
        kind = self._kind(line)
        if (buffer := _FILLS_BUFFER.search(line)) and self._is_open(buffer[2]):
            self._built.add(buffer[1])
        if assignment:
            self._assign(assignment)
        return kind

    def _kind(self, line: str) -> Kind | None:
        if (code := _argument(_EVAL, line)) and self._is_open(code):
            return "eval"
        if (data := _argument(_UNSAFE_LOADER, line)) and self._is_open(data.replace("()", "")):
            return "deserialisation"
        if self._adds_to_query(line):
            return "sql"
        command = _argument(_SHELL, line)
        if self._backticks_run and (quoted := re.search(r"`([^`]*)`|%x[({](.*)[)}]", line)):
            command = f'"{quoted[1] or quoted[2]}"'
        if command and (self._is_built(command) or self._is_input(command)):
            return "shell"
        page = _argument(_MARKUP, line)
        is_written_by_others = _PEOPLES_TEXT.search(page) and self._is_open(page)
        if page and (is_written_by_others or self._is_foreign(page) or self._is_html(page)):
            return "markup"
        address = _argument(_FETCHES, line)
        if address and self._is_foreign(address) and not re.search(r"[+`\"']", address):
            return "request"
        if (page := _argument(_REPLY, line)) and self._is_foreign(page) and self._is_html(page):
            return "markup"
        path = _KEY_INTO_A_TABLE.sub("", _argument(_OPENS, line))
        return "path" if path and self._is_foreign(path) and "php://" not in path else None

    def _adds_to_query(self, line: str) -> bool:
        for string in _STRING.finditer(line):
            is_query = SQL.search(string[0]) and re.search(r"[A-Z]{4}|\bwhere\b|\*", string[0])
            if is_query or re.search(r"\.(?:where|find_by_sql)\($", line[: string.start()]):
                is_message = re.search(
                    r"(?i)\blog(?:ger)?\b|print(?:ln)?\(|Error\(", line[: string.start()]
                )
                formats = line[: string.start()].endswith(("printf(", "format(", "format!("))
                if line[: string.start()].endswith(("paste(", "paste0(")):
                    return self._is_open(_enclosed(line[string.start() :], whole=True))
                rest = line[string.start() :]
                if formats and re.search(r"%[sv]|\{\}", string[0]):
                    return self._is_open(_enclosed(rest, whole=True))
                return not is_message and self._is_built(_enclosed(rest))
        return False

    def _assign(self, assignment: re.Match[str]) -> None:
        names = re.findall(r"\w+", assignment[1] or assignment[2])
        value = assignment[4]
        for marked, holds in (
            (self._foreign, self._is_foreign(value)),
            (self._typed, self._is_input(value)),
            (self._built, self._is_built(value)),
            (self._safe, not self._is_open(value)),
        ):
            if holds and not (assignment[3] and marked is self._safe):
                marked.update(names)
            elif not holds and (not assignment[3] or marked is self._safe):
                marked.difference_update(names)

    def _open_names(self, expression: str) -> set[str]:
        if _CLEANS.search(expression):
            return set()
        # Of a choice, only the results matter.
        code = re.sub(r"^[^?]+ \? (?=.* : )", "", _code_of(expression))
        code = re.sub(r"(\w+)(?:\.\w+)*\.(?:trim|to\w+|strip|get\w*|value|join)\(", r"\1 ", code)
        names = {name for name in _VARIABLE.findall(code) if not name.isupper() or name[0] == "_"}
        return names - self._safe - _NOT_VARIABLES - {"process"}

    def _is_open(self, expression: str) -> bool:
        """Whether some part of it is neither fixed nor checked."""
        return bool(self._open_names(expression)) or self._is_input(expression)

    def _is_input(self, expression: str) -> bool:
        is_typed = _TYPED.search(_code_of(expression)) and not _CLEANS.search(expression)
        is_passed_on = self._open_names(expression) & self._typed
        return bool(is_typed or is_passed_on) or self._is_foreign(expression)

    def _is_foreign(self, expression: str) -> bool:
        if _CLEANS.search(expression):
            return False
        is_direct = _FOREIGN.search(_code_of(expression)) or "php://input" in expression
        return bool(is_direct or self._open_names(expression) & self._foreign)

    def _is_built(self, expression: str) -> bool:
        has_text = _STRING.search(expression) is not None
        return (
            self._is_open(expression)
            if has_text
            else bool(self._open_names(expression) & self._built)
        )

    def _is_html(self, expression: str) -> bool:
        return bool(HTML.search(expression)) and self._is_built(expression)


def _argument(call: re.Pattern[str], line: str) -> str:
    """What a call is given first, where the call is code and not part of a string."""
    match = call.search(line)
    if not match or any(one.start() < match.start() < one.end() for one in _STRING.finditer(line)):
        return ""
    is_one_of_many = match[0].endswith(("c'", 'c"', "w,", "Function(")) or "spawn" in match[0]
    rest = line[match.end() :]
    return _enclosed(rest.removeprefix(").arg(").lstrip("("), whole=is_one_of_many)


def _enclosed(text: str, *, whole: bool = False) -> str:
    """Up to the end of the first argument or, with `whole`, of all of them."""
    depth = 0
    blanked = _STRING.sub(lambda string: "_" * len(string[0]), text)
    for index, character in enumerate(blanked):
        depth += (character in "([{") - (character in ")]}")
        if depth < 0 or (not depth and character in (";" if whole else ",;")):
            return text[:index]
    return text


def _code_of(expression: str) -> str:
    """The expression with each string replaced by what is interpolated into it."""
    return _STRING.sub(_holes, expression)


def _holes(string: re.Match[str]) -> str:
    text = string[0]
    if text.startswith(("'", "sql", "$query")):
        return " "
    if text.startswith('$"'):
        return f" {' '.join(_FORMAT_HOLE.findall(text))} "
    return f" {' '.join(braced or plain for braced, plain in _HOLE.findall(text))} "
