"""The packages that manifests name."""

import re
from collections.abc import Iterable, Iterator

from classifiers.data import Terms
from classifiers.patterns import regex
from snapshot import paths
from snapshot.config import read_config

_REQUIREMENTS = regex(r"(.*requirements|constraints).*\.(txt|in)|requirements/.*\.txt")
_KEYED = Terms("packages.keyed_manifest")
_TABLE_ENTRY = regex(
    r"(?i)(?:dependencies|packages|^require(?:-dev)?)\.(.+?)(?:\.(?:version|features|git))?$"
)
_LIST_KEY = regex(r"dependenc|requires")
_NAME = regex(r"\s*(@?[A-Za-z0-9][\w./-]*?)(?=$|[\s<>=!~\[;@,])")


def is_manifest(key: str) -> bool:
    name = paths.split(key)[1]
    return bool(_REQUIREMENTS.fullmatch(key)) or name in _KEYED or name in ("Gemfile", "setup.py")


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def declared(key: str, text: str) -> set[str]:
    return names_in(_specifications(key, text))


def _specifications(key: str, text: str) -> Iterator[str]:
    name = paths.split(key)[1]
    if name == "Gemfile":
        yield from re.findall(r"(?m)^\s*gem\s+['\"]([^'\"]+)", text)
    elif name == "setup.py":
        for block in re.findall(r"requires\s*=\s*\[([^\]]*)", text):
            yield from re.findall(r"['\"]([^'\"]+)['\"]", block)
    elif name in _KEYED:
        as_named = "Pipfile.toml" if name == "Pipfile" else key
        for setting, value in (read_config(as_named, text.encode(errors="replace")) or {}).items():
            if isinstance(value, list) and _LIST_KEY.search(setting):
                yield from map(str, value)
            elif setting.endswith("install_requires"):
                yield from str(value).split()
            elif match := _TABLE_ENTRY.search(setting):
                yield match[1].strip('"')
    else:
        yield from text.splitlines()


def names_in(specifications: Iterable[str]) -> set[str]:
    return {normal(match[1]) for text in specifications if (match := _NAME.match(text))}
