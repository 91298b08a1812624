"""The removals and writes that can be read from code in a language other than the shell's."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

_ARGUMENT = r"((?:[^(),\n]|\((?:[^()\n]|\([^()\n]*\))*\)){1,300})"
_RECEIVER = r"((?<![\w.])[\w.]{0,80}(?:\([^()\n]{0,200}\))?)"
_REMOVING = re.compile(
    r"\b(?:rmtree|os\.remove|unlink|unlinkSync|rmSync|rmdirSync|removeSync|emptyDir(?:Sync)?|rimraf"
    r"|fs\w*(?:\.promises)?\.(?:rm|remove)|FileUtils\.rm\w*|File\.delete|remove_tree|RemoveAll"
    r"|os\.Remove|remove_dir_all|remove_file|Files\.delete\w*|send2trash|Deno\.remove\w*)"
    rf"\((?!missing_ok){_ARGUMENT}|{_RECEIVER}\.unlink\((?:missing_ok|\))"
)
_WRITING = re.compile(
    rf"\bopen\({_ARGUMENT}, *(?:mode *= *)?['\"]w"
    rf"|\b(?:writeFile(?:Sync)?|createWriteStream|file_put_contents|File\.write|to_csv)\({_ARGUMENT}"
    r"|\b(?:shutil\.(?:copy\w*|move)|os\.(?:replace|rename)|(?:copyFile|cp|rename)Sync)"
    rf"\((?:[^(),\n]|\([^()\n]*\)){{1,300}},{_ARGUMENT}"
    rf"|{_RECEIVER}\.(?:write_text\(|write_bytes\(|open\(['\"]w)"
)
_STRING = re.compile(r"""["'`]([^"'`\n]*)["'`]""")
_PLAIN_PATH = re.compile(r"""(?:(?:pathlib\.)?Path\()?["']([^"'{}$\n]+)["']\)?""")
_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*")
_TEMPORARY = re.compile(r"(?i)tempfile|mk[ds]?temp|tmpdir|tmp_path|Temp(?:orary)?Dir|CreateTemp")
_HOME = re.compile(r"expanduser|Path\.home\(|homedir\(|UserHomeDir|\bHOME\b")
_SPAWNING = re.compile(
    r"\b(?:os\.(?:system|popen)|subprocess\.(?:run|call|check_\w+|Popen)|exec(?:File)?Sync"
    r"|spawn(?:Sync)?|exec\.Command)\(((?:[^()]|\([^()]*\)){1,500})"
)
_SETTING = re.compile(r",\s*(?:\w+ *=|\{).*", re.S)
_ASSIGNMENTS_FOLLOWED = 3
_NAMES_FOLLOWED = 8
_PATHS_TRACED = 30


class FileOperation(NamedTuple):
    kind: Literal["remove", "write"]
    path: str | None
    """None where it is worked out as the code runs."""
    parts: tuple[str, ...] = ()
    """The strings that such a path is made from."""


@lru_cache(maxsize=64)
def effects_of(code: str, part: str | None = None) -> tuple[FileOperation, ...]:
    """With `part`, only those that stand in that part of the code."""
    return tuple(dict.fromkeys(_effects(code, code if part is None else part)))


def spawned_by(code: str) -> Iterator[str]:
    """The commands that it starts, as shell text. What it works out as it runs is `$unknown`."""
    for arguments in _SPAWNING.findall(code):
        arguments = _SETTING.sub("", arguments).replace("sys.executable", "'python'")
        words = (re.sub(r"\$?\{[^}]*\}", "$unknown", one) for one in _STRING.findall(arguments))
        is_whole = not re.search(r"\w\w|[+%]|\b[^\Wfr]", _STRING.sub("", arguments))
        yield " ".join([*words, *["$unknown"] * (not is_whole)])


def _effects(code: str, part: str) -> Iterator[FileOperation]:
    """Writes come first, so that what the code made for itself is known when it is removed."""
    for effect, pattern in (
        (FileOperation("write", None), _WRITING),
        (FileOperation("remove", None), _REMOVING),
    ):
        expressions = ("".join(match.groups("")).strip() for match in pattern.finditer(part))
        for number, expression in enumerate(dict.fromkeys(expressions)):
            origins = _origins(expression, code) if number < _PATHS_TRACED else [expression]
            text = "\n".join(origins)
            plain = _PLAIN_PATH.fullmatch(origins[-1])
            if plain and all(name.isidentifier() for name in origins[:-1]):
                yield effect._replace(path=plain[1])
            elif not _TEMPORARY.search(text):
                parts = (*["~"] * bool(_HOME.search(text)), *_STRING.findall(text))
                yield effect._replace(parts=parts)


def _origins(expression: str, code: str) -> list[str]:
    """The expression, then what its variables were set to or loop over."""
    found, latest = [expression], [expression]
    for _ in range(_ASSIGNMENTS_FOLLOWED):
        names = dict.fromkeys(_NAME.findall(_STRING.sub("", " ".join(latest))))
        values = (value for name in list(names)[:_NAMES_FOLLOWED] for value in _values(name, code))
        latest = [value for value in dict.fromkeys(values) if value not in found]
        found += latest
    return found


def _values(name: str, code: str) -> Iterator[str]:
    setting = (
        rf"(?:(?:^|[;$]|\b(?:const|let|var))[ \t]*{name}(?:, \w+)? *:?=(?!=)"
        rf"|\b{name} (?:in|of) )([^;\n]+)"
        rf"|\bwith ([^\n]{{1,200}}) as {name}\b"
    )
    return ("".join(groups).strip() for groups in re.findall(setting, code, re.M))
