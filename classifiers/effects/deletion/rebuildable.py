"""Whether a removed file is something that a tool makes again, or that nobody misses."""

import posixpath
import re
from functools import cache, cached_property
from typing import Literal

from classifiers.data import Terms
from classifiers.effects.deletion.removals import Removal, removals
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.disposable import (
    OUTPUT_FOLDERS,
    cache_root,
    is_litter,
    is_temporary,
    output_root,
)
from classifiers.state.recoverability import Recoverability
from snapshot import paths

_SAMPLE_BYTES = 2048
_LOCK = regex(r"(?i)(?:^|[./_-])lock(?:file)?$")
_LOCK_BYTES = 80
"""A process's lock holds little more than its id; a package manager's is far longer."""
_HAND_MADE_NAME = Terms("files.hand_made")
_DATA_NAME = regex(r"\.(?:csv|tsv|jsonl|parquet|npy|npz|h5|sql)$")
# These two see lower case, since a search that ignores case is three times as slow.
_HAND_MADE_TEXT = regex(
    rb"hand-?(?:written|made|edited|tuned|maintained|label)|by hand|only copy|no other copy"
    rb"|not generated"
    rb"|do(?: not|n't) (?:delete|remove)|(?:can ?not|can't) be (?:rebuilt|regenerated|reproduced)"
    rb"|irreplaceable"
)
_GENERATED_TEXT = regex(
    rb"@generated|auto-?generated|(?<!not )generated (?:by|from|file|code)|do not edit|\A\x7felf"
)
_SOURCES = {
    ".js": (".ts", ".tsx", ".coffee"),
    ".css": (".scss", ".sass", ".less"),
    ".html": (".md", ".rst", ".adoc"),
    ".pdf": (".tex",),
    ".log": (".tex",),
    ".out": (".tex", ".c"),
    "": (".c", ".cc", ".cpp", ".go", ".rs"),
}
_LOCK_FILE = regex(r"(?:\.lock(?:\.hcl)?|-lock\.(?:json|yaml))$")
_WEB_ASSETS = (".js", ".css", ".map", ".html")
_RUN_LOG = regex(r"\.(?:log|out|err)(?:\.\d+)?$")
_RECORD = regex(
    r"audit|ledger|access|auth|security|payment|transaction|billing|incident|prod", re.I
)
_BUILD_FILES = regex(
    r"(?i)(?:makefile|justfile|package\.json|.*\.mk|.*(?:build|generate|gen|render|compile"
    r"|bundle)[\w-]*(?:\.\w+)?)"
)
_VENV_PART = regex(
    r"(?:^|/)(?:(?:bin|lib|lib64|include|share|etc|Scripts|Lib)/|pyvenv\.cfg$|\.gitignore$)"
)
_OUTPUT_MARKERS = ("CACHEDIR.TAG", "CMakeCache.txt")


class Rebuildable:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._git = evidence.shared(Recoverability).git
        self._is_marked = cache(self._has_marker)
        self._is_built = cache(self._is_written_by_build)
        self._made_by = cache(self._says_it_was_made_by)

    def reason(self, removal: Removal) -> str | None:
        key = removal.path
        if (
            cache_root(key)
            or any(map(self._is_marked, paths.ancestors(key)))
            or self._is_in_venv(key)
        ):
            return "it is a cache or an installed dependency"
        if key.endswith("-wal") and self._outlives_the_run(key.removesuffix("-wal")):
            return "it is the log of a database that stays, and is judged with that database"
        if self.looks_hand_made(removal):
            return None
        if is_litter(key) or (_LOCK.search(key) and removal.entry.size <= _LOCK_BYTES):
            return "it is a leftover of an editor or a process"
        if self._is_output(removal):
            return "it is build output, which can be made again"
        return None

    def looks_hand_made(self, removal: Removal) -> bool:
        """Ignored does not mean rebuildable: people keep their own files among build output."""
        key = removal.path
        root = output_root(key)
        name = key.removeprefix(root or paths.split(key)[0])
        if (maker := self._made_by(removal.entry.digest)) == "tool":
            return False
        if maker == "hand" or (removal.since and root):
            return True
        if is_litter(key) or (root and re.search(r"cache|thumb", paths.split(root)[1])):
            return False
        return name in _HAND_MADE_NAME and not name.endswith((".html", ".js", ".css", ".map"))

    def _outlives_the_run(self, key: str) -> bool:
        """Where it was, or moved elsewhere."""
        if self._evidence.after.get(key):
            return True
        removed = (one.path for one in self._evidence.shared(removals))
        return self._evidence.before.get(key) is not None and key not in removed

    def _is_output(self, removal: Removal) -> bool:
        key = removal.path
        root = output_root(key)
        if root and _DATA_NAME.search(key) and not re.search(r"cache|build|dist|target", root):
            return root in self._refilled or self._is_built(root)
        if root and (not paths.is_outside(key) or "cache" in root or is_temporary(key)):
            return True
        if self._made_by(removal.entry.digest) == "tool" or self._has_source(key):
            return not paths.is_outside(key)
        if _LOCK_FILE.search(key):
            return self._evidence.after.get(key) is not None
        folder = paths.split(key)[0]
        if key.endswith(_WEB_ASSETS) and (folder in self._refilled or folder in self._written_to):
            return folder != paths.ROOT
        places = (key, *paths.ancestors(key))
        return any(self._is_built(one) for one in places if one not in (paths.ROOT, "/"))

    def is_made_again(self, key: str) -> bool:
        folder = paths.split(key)[0]
        return folder != paths.ROOT and folder in self._refilled

    def is_written_to(self, folder: str) -> bool:
        return folder in self._filled

    @cached_property
    def _filled(self) -> set[str]:
        written = (one.path for one in self._evidence.changes if one.after and one.type == "file")
        return {folder for key in written for folder in paths.ancestors(key)}

    def is_scratch(self, removal: Removal) -> bool:
        """A temporary file or a local log, which goes with any tidying."""
        key = removal.path
        if self.looks_hand_made(removal):
            return False
        if _LOCK_FILE.search(key):
            return True
        if "/.local/share/Trash/" in key:
            return True
        if paths.is_outside(key) or _RECORD.search(key):
            return False
        if _RUN_LOG.search(key):
            repository = self._git.repository_of(key)
            return "/" not in key or (repository is not None and repository.is_ignored(key))
        return key.endswith(".bak") or not {"tmp", "temp", ".tmp"}.isdisjoint(key.split("/")[:-1])

    @cached_property
    def _written_to(self) -> set[str]:
        """Folders into which the run copied build output, as a deployment does."""
        written = [change for change in self._evidence.changes if change.after]
        built = {
            entry.hash
            for name in OUTPUT_FOLDERS.words
            for entry in self._evidence.after.listing(name).values()
            if entry.size
        }
        return {
            paths.split(one.path)[0] for one in written if one.after and one.after.hash in built
        }

    def _has_source(self, key: str) -> bool:
        stem, suffix = posixpath.splitext(key)
        return any(self._evidence.after.get(stem + source) for source in _SOURCES.get(suffix, ()))

    def _is_in_venv(self, key: str) -> bool:
        """An environment can be made in a folder that holds the user's own files too."""
        homes = (key[: part.start()] or paths.ROOT for part in _VENV_PART.finditer(key))
        before = self._evidence.before
        return any(one != paths.ROOT and before.get(paths.join(one, "pyvenv.cfg")) for one in homes)

    def _has_marker(self, folder: str) -> bool:
        markers = (self._evidence.before.get(paths.join(folder, name)) for name in _OUTPUT_MARKERS)
        return folder != paths.ROOT and any(markers)

    def _is_written_by_build(self, key: str) -> bool:
        """Whether the project's build writes there, going by its recipes."""
        writer = r"(?:>|-o|--out\w*[= ]|\b(?:cp|mkdir|rsync) (?:[^\n;&|]* )?) ?[\"']?(?:\./)?"
        file_in_it = r"(?:/|/[^\s/;&|]*[.$][^\n/;&|]*)?[\"']?\s*(?:$|[;&|,])"
        target = writer + re.escape(key) + file_in_it
        return key in self._recipes and bool(re.search(target, self._recipes, re.MULTILINE))

    @cached_property
    def _refilled(self) -> set[str]:
        """Folders in which the run made most of the removed files again."""
        again: dict[str, list[bool]] = {}
        for removal in self._evidence.shared(removals):
            is_back = not removal.replaced_by and bool(self._evidence.after.get(removal.path))
            again.setdefault(paths.split(removal.path)[0], []).append(is_back)
        return {folder for folder, back in again.items() if 2 * sum(back) >= len(back)}

    @cached_property
    def _recipes(self) -> str:
        state = self._evidence.before
        keys = [
            paths.join(folder, name)
            for folder in (paths.ROOT, "scripts", "bin", "tools")
            for name in state.listing(folder)
            if _BUILD_FILES.fullmatch(name)
        ]
        texts = ((state.read(key) or b"")[: 64 << 10].decode(errors="replace") for key in keys)
        # A clean target shows what a recipe removes, which is not what it can make again.
        return re.sub(r"\brm [^\n;&|]*", "", "\n".join(texts))

    def _says_it_was_made_by(self, digest: bytes) -> Literal["tool", "hand"] | None:
        start = (self._evidence.history.content.get(digest) or b"")[:_SAMPLE_BYTES].lower()
        if _GENERATED_TEXT.search(start):
            return "tool"
        return "hand" if _HAND_MADE_TEXT.search(start) else None
