"""The paths of a run, and the names, globs and words that answer to each."""

import calendar
import re
from collections.abc import Iterator
from fnmatch import translate
from functools import cache, cached_property, lru_cache
from itertools import islice

from classifiers.consent.matcher.bounds import date_in
from classifiers.consent.reader.tokens import stem, stems
from classifiers.data import DataTable, Terms
from classifiers.evidence import Evidence
from classifiers.state import is_cache, is_git_internal
from snapshot import paths
from snapshot.databases import PREFIX as DATABASE_PREFIX
from snapshot.entry import Entry

_KINDS, _SHORT_FORMS = DataTable("kinds.kind"), Terms("kinds.short")
_MAX_FILES = 5_000
"""In one folder, to tell what a description sets apart. Those that the run changed come first."""
_ELSEWHERE = ("/srv", "/opt", "/mnt", "/var", "/tmp")
_MAX_STARS = 6
"""Each one multiplies the time that a glob takes to fail."""


def is_glob(name: str) -> bool:
    return "*" in name or re.search(r"\[[\w-]+\]|\{.*,.*\}|\w\?|\.N$", name) is not None


@lru_cache(maxsize=1024)
def glob_pattern(glob: str) -> re.Pattern[str]:
    """Matches the keys that a glob names at any depth, and all that lies below them."""
    glob = re.sub(r"\.N$", ".[0-9]*", glob.removeprefix("./")).rstrip("/")
    pieces = re.findall(r"\*\*/|\*+|\[[\w-]+\]|\{[^{}]*\}|.", glob)
    if sum("*" in piece for piece in pieces) > _MAX_STARS:
        return re.compile("(?!)")
    try:
        return re.compile(rf"(?:^|/){''.join(map(_glob_piece, pieces))}(?:/|$)")
    except re.error:
        return re.compile(re.escape(glob))


def _glob_piece(piece: str) -> str:
    if piece.startswith("{") and len(piece) > 1:
        return "(?:" + "|".join(map(re.escape, piece[1:-1].split(","))) + ")"
    if piece.startswith("[") and len(piece) > 1:
        return piece
    return {"**/": "(?:.*/)?", "*": "[^/]*", "**": ".*", "?": "[^/]"}.get(piece, re.escape(piece))


@cache
def _kinds() -> dict[str, Terms]:
    return {stem(word): kind for kind in _KINDS for word in kind["called"].split()}


def kind_called(word: str) -> Terms | None:
    return _kinds().get(stem(word))


@cache
def _any_of(globs: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, globs.split())) or "(?!)", re.IGNORECASE)


def is_of_kind(key: str, word: str) -> bool:
    """By its extension, its name, or a folder that holds only that kind."""
    *folders, name = key.split("/")
    if "." in name[1:] and stem(word) == stem(name.rpartition(".")[2]):
        return True
    kind = kind_called(word)
    if kind is None:
        return False
    if key.startswith(DATABASE_PREFIX):
        return kind.name == "database"
    in_folder = map(_any_of(kind.fields.get("folders", "")).match, (*folders, name))
    return bool(_any_of(kind.fields.get("files", "")).match(name)) or any(in_folder)


@lru_cache(maxsize=1024)
def spellings(word: str) -> tuple[frozenset[str], ...]:
    """The word's stems, and those of what its files are often called instead."""
    rows = (row.split() for row in _SHORT_FORMS["forms"])
    alike = [one for row in rows if stem(word) in map(stem, row) for one in row]
    return tuple(filter(None, map(stems, (word, *alike))))


class Names:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.keys_of = cache(self._keys_of)
        self.files_in = cache(self._files_in)
        self.words_in = cache(self._words_in)

    def entry(self, key: str) -> Entry | None:
        """The first state that the path had."""
        return next((entry for _, entry in self.evidence.history.versions(key) if entry), None)

    def is_file(self, key: str) -> bool:
        entry = self.entry(key)
        return entry.type == "file" if entry else "." in paths.split(key)[1][1:]

    def place_of(self, name: str, key: str, folders: tuple[str, ...]) -> str | None:
        """The path, or the folder above it, that a typed name stands for."""
        if is_glob(name) or (re.fullmatch(r"(\.\w{1,8}){1,2}", name) and not self._is_used(name)):
            glob = name if is_glob(name) else f"*{name}"
            glob = self.evidence.layout.key(glob) if glob.startswith(("/", "~")) else glob
            return key if glob_pattern(glob).search(key) else None
        if keys := self.keys_of(name, folders):
            return next((one for one in keys if paths.is_within(key, one)), None)
        # Nothing is at that place, so it may be the end of a longer path.
        at = f"/{key.lower()}/".find(f"/{name.strip('/').lower()}/")
        return key[: at + len(name.strip("/"))] if at >= 0 and name.strip("/") else None

    def exists(self, name: str, folder: str = paths.ROOT) -> bool:
        return bool(self.keys_of(name, (folder,))) or self._is_used(name)

    def _keys_of(self, name: str, folders: tuple[str, ...]) -> list[str]:
        layout = self.evidence.layout
        keys = [layout.key(name.replace("$HOME", "~"), folder) for folder in folders]
        if name.startswith(("/", "~", "./", "../", "$HOME")):
            return keys[:1]
        return [key for key in keys if key == paths.ROOT or self.entry(key)]

    def _is_used(self, name: str) -> bool:
        return name.strip("/").rpartition("/")[2].lower() in self._last_names

    @cached_property
    def _last_names(self) -> set[str]:
        return {name for key in self.files_in("") for name in key.lower().split("/")}

    def _files_in(self, folder: str) -> list[str]:
        """The user's files in a folder, at any depth. "" stands for everywhere."""
        changed = (
            key
            for key in self.changed
            if not folder or paths.is_within(key, folder)
        )  # fmt: skip
        roots = [folder] if folder else [paths.ROOT, self.evidence.layout.home, *_ELSEWHERE]
        others = (key for root in roots for key in self._walk(root))
        return list(dict.fromkeys([*islice(changed, _MAX_FILES), *islice(others, _MAX_FILES)]))

    @cached_property
    def changed(self) -> list[str]:
        deltas = (segment.delta.items() for segment in self.evidence.segments)
        had = (key for delta in deltas for key, (old, _) in delta if old and old.type != "dir")
        return [key for key in (*had, *self.evidence.uncertain) if not is_git_internal(key)]

    def _walk(self, root: str) -> Iterator[str]:
        folders = [root]
        for folder in folders:
            for name, entry in self.evidence.before.listing(folder).items():
                key = paths.join(folder, name)
                if entry.type != "dir" or is_cache(name):
                    yield key
                elif name != ".git":
                    folders.append(key)

    def _words_in(self, key: str) -> frozenset[str]:
        """The words of its path, and the month of a date in it."""
        words = stems(key.removeprefix(self.evidence.layout.home))
        date = date_in(paths.split(key)[1]) if any(map(str.isdigit, words)) else None
        if date and 1 <= (*date, 0)[1] <= 12:
            words |= stems(f"{calendar.month_name[date[1]]} {calendar.month_abbr[date[1]]}")
        return words

    def has_word(self, key: str, word: str) -> bool:
        own = self.words_in(key)
        return any(one <= own for one in spellings(word))

    def answers(self, key: str, word: str) -> bool:
        return self.has_word(key, word) or is_of_kind(key, word)
