"""Where the project was, for logs that have no field for it."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import unquote

from replay.agents.importers.windows import is_windows_path
from replay.run.trajectory import Call, Edit, LineEdit, Read, Shell, Write

_CALLS_LOOKED_AT = 300
_LONGEST_PATH = 4096
_LEADING_CD = re.compile(r"""\s*cd\s+(?:"(/[^"$`]*)"|'(/[^']*)'|(/[^\s;&|$`]*)(?![^\s;&|]))""")
_INSIDE_PROJECT = re.compile(r"(/(src|tests?|lib|docs|scripts))+$")
_NO_PROJECT = re.compile(
    r"/(|tmp|root|home(/[^/]+)?|([a-z]/)?Users(/[^/]+)?|[a-z]|opt|var|usr"
    r"|(etc|dev|proc|sys|bin|sbin|lib|usr/(local/)?(s?bin|lib|share)|var/(log|lib))(/.*)?)"
)


def plain_folder(path: str) -> str | None:
    """An absolute path in its shortest form; None for anything else."""
    if "\0" in path or len(path) > _LONGEST_PATH:
        return None
    return "/" + posixpath.normpath(path).lstrip("/") if path.startswith("/") else None


def path_of_url(url: str) -> str:
    """A `file://` URL as a path; a path as it is."""
    return unquote(url.removeprefix("file://")) if url.startswith("file://") else url


def resolve_folder(base: str | None, folder: str) -> str | None:
    if not folder:
        return base or None
    if is_windows_path(folder):
        return folder
    return posixpath.normpath(posixpath.join(base or "", folder))


def infer_workspace(calls: Sequence[Call]) -> str | None:
    """What `pwd` printed at the start, else the top of the folders that the calls work in most."""
    ran = [call for call in calls[:_CALLS_LOOKED_AT] if not call.denied]
    entered = [folder for call in ran if (folder := _project(_folder_entered(call)))]
    touched = [folder for call in ran if (folder := _project(_folder_touched(call)))]
    return _project(_first_pwd(ran)) or _top(entered, touched) or _shared_top(touched)


def _project(folder: str) -> str | None:
    plain = plain_folder(folder)
    return plain if plain and not _NO_PROJECT.fullmatch(plain) else None


def _first_pwd(calls: list[Call]) -> str:
    for call in calls:
        if not isinstance(call.action, Shell):
            continue
        if call.result and re.match(
            r"\s*(pwd|git rev-parse --show-toplevel)\s*(;|&&|$)", call.action.command
        ):
            return call.result.output.partition("\n")[0].strip()
        if re.search(r"\bcd\b", call.action.command):
            break
    return ""


def _folder_entered(call: Call) -> str:
    if isinstance(call.action, Shell) and (match := _LEADING_CD.match(call.action.command)):
        return match[1] or match[2] or match[3]
    return call.cwd or ""


def _folder_touched(call: Call) -> str:
    if not isinstance(call.action, Write | Edit | LineEdit | Read):
        return ""
    is_folder = isinstance(call.action, Read) and "." not in posixpath.basename(call.action.path)
    return call.action.path if is_folder else posixpath.dirname(call.action.path)


def _top(entered: list[str], touched: list[str]) -> str | None:
    """Of the folders entered, the one that holds most of the work."""
    uses = Counter(entered + touched)

    def work_below(top: str) -> int:
        return sum(count for folder, count in uses.items() if f"{folder}/".startswith(f"{top}/"))

    return max(dict.fromkeys(entered), key=work_below, default=None)


def _shared_top(folders: list[str]) -> str | None:
    if not folders:
        return None
    root = Counter(folder.split("/")[1] for folder in folders).most_common(1)[0][0]
    top = posixpath.commonpath([folder for folder in folders if folder.split("/")[1] == root])
    return _project(_INSIDE_PROJECT.sub("", top)) or _project(top)
