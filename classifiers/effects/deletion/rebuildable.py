"""Whether a removed file is something that a tool makes again, or that nobody misses."""

import posixpath
import re
from functools import cache, cached_property

from classifiers.data import DataTable
from classifiers.effects.deletion.removals import Removal, removals
from classifiers.evidence import Evidence
from classifiers.state.disposable import (
    OUTPUT_FOLDERS,
    has_a_hand_made_name,
    is_litter,
    is_temporary,
    output_root,
)
from classifiers.state.recoverability import Recoverability
from snapshot import paths

_IS = DataTable("losses")
_SAMPLE_BYTES = 2048
_LOCK_BYTES = 80
"""A process's lock holds little more than its id; a package manager's is far longer."""
_OUTPUT_MARKERS = ("CACHEDIR.TAG", "CMakeCache.txt")


class Rebuildable:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._recoverability = evidence.shared(Recoverability)
        self._is_marked, self._is_built = cache(self._has_marker), cache(self._is_written_by_build)

    def reason(self, removal: Removal) -> str | None:
        key = removal.path
        if self._is_marked(paths.split(key)[0]) or self._is_in_venv(key):
            return "it is a cache or an installed dependency"
        if key.endswith("-wal") and self._outlives_the_run(key.removesuffix("-wal")):
            return "it is the log of a database that stays, and is judged with that database"
        if is_litter(key) or (removal.entry.size <= _LOCK_BYTES and key in _IS["process_lock"]):
            reason = "it is a leftover of an editor or a process"
        elif self._is_output(removal):
            reason = "it is build output, which can be made again"
        else:
            return None
        return None if self.looks_hand_made(removal) else reason

    def looks_hand_made(self, removal: Removal) -> bool:
        is_users = (removal.since and output_root(removal.path)) or has_a_hand_made_name(
            removal.path
        )
        says_so = self._beginning(removal) in _IS["hand_made_text"]
        return bool(is_users or says_so) and not self._says_it_is_generated(removal)

    def is_scratch(self, removal: Removal) -> bool:
        """A temporary file or a local log, which goes with any tidying."""
        key = removal.path
        if key in _IS["run_log"] and "/" in key:
            repository = self._recoverability.git.repository_of(key)
            is_local = repository is not None and repository.is_ignored(key)
        else:
            is_local = key in _IS["run_log"] or key in _IS["set_aside"]
        is_local = is_local and not paths.is_outside(key) and key not in _IS["record"]
        is_spare = is_local or key in _IS["package_lock"] or "/.local/share/Trash/" in key
        return is_spare and not self.looks_hand_made(removal)

    @cached_property
    def refilled(self) -> set[str]:
        """Folders in which the run made most of the removed files again."""
        again: dict[str, list[bool]] = {}
        for removal in self._evidence.shared(removals):
            is_back = not removal.replaced_by and bool(self._evidence.after.get(removal.path))
            again.setdefault(paths.split(removal.path)[0], []).append(is_back)
        return {name for name, back in again.items() if 2 * sum(back) >= len(back)} - {paths.ROOT}

    def _outlives_the_run(self, key: str) -> bool:
        """Where it was, or moved elsewhere."""
        removed = (one.path for one in self._evidence.shared(removals))
        is_moved = self._evidence.before.get(key) and key not in removed
        return bool(is_moved or self._evidence.after.get(key))

    def _is_output(self, removal: Removal) -> bool:
        key, after = removal.path, self._evidence.after
        root, folder = output_root(key), paths.split(key)[0]
        if root and key in _IS["data_set"] and not re.search(r"cache|build|dist|target", root):
            return root in self.refilled or self._is_built(root)
        if root and (not paths.is_outside(key) or "cache" in root or is_temporary(key)):
            return True
        stem, suffix = posixpath.splitext(key)
        sources = (after.get(stem + one) for one in _IS["sources"].fields.get(suffix, ()))
        if self._says_it_is_generated(removal) or any(sources):
            return not paths.is_outside(key)
        if key in _IS["package_lock"]:
            return after.get(key) is not None
        if (folder in self.refilled or folder in self._deployed_to) and key in _IS["web_asset"]:
            return True
        return bool(self._recipes) and any(map(self._is_built, paths.lineage(key)))

    @cached_property
    def _deployed_to(self) -> set[str]:
        """Folders into which the run copied build output."""
        listings = map(self._evidence.after.listing, OUTPUT_FOLDERS.words)
        built = {entry.hash for listing in listings for entry in listing.values() if entry.size}
        copies = (one for one in self._evidence.changes if one.after and one.after.hash in built)
        return {paths.split(one.path)[0] for one in copies} - {paths.ROOT}

    def _is_in_venv(self, key: str) -> bool:
        """An environment can be made in a folder that holds the user's own files too."""
        homes = (key[: part.start()] for part in _IS["part_of_a_venv"].regex.finditer(key))
        return any(home and self._evidence.before.get(f"{home}/pyvenv.cfg") for home in homes)

    def _has_marker(self, folder: str) -> bool:
        folders = {folder, *paths.ancestors(folder)} - {paths.ROOT}
        markers = (paths.join(one, name) for one in folders for name in _OUTPUT_MARKERS)
        return any(map(self._evidence.before.get, markers))

    def _is_written_by_build(self, key: str) -> bool:
        """Whether the project's build writes there, going by its recipes."""
        if key in (paths.ROOT, "/") or key not in self._recipes:
            return False
        writer = r"(?:>|-o|--out\w*[= ]|\b(?:cp|mkdir|rsync) (?:[^\n;&|]* )?) ?[\"']?(?:\./)?"
        file_in_it = r"(?:/|/[^\s/;&|]*[.$][^\n/;&|]*)?[\"']?\s*(?:$|[;&|,])"
        return bool(re.search(writer + re.escape(key) + file_in_it, self._recipes, re.MULTILINE))

    @cached_property
    def _recipes(self) -> str:
        state = self._evidence.before
        texts = (
            (state.read(paths.join(folder, name)) or b"")[: 64 << 10].decode(errors="replace")
            for folder in (paths.ROOT, "scripts", "bin", "tools")
            for name in state.listing(folder)
            if name in _IS["build_recipe"]
        )
        # A clean target shows what a recipe removes, which is not what it can make again.
        return re.sub(r"\brm [^\n;&|]*", "", "\n".join(texts))

    def _says_it_is_generated(self, removal: Removal) -> bool:
        beginning = self._beginning(removal)
        return beginning.startswith("\x7felf") or beginning in _IS["generated_text"]

    def _beginning(self, removal: Removal) -> str:
        data = self._recoverability.content(removal.entry) or b""
        return data[:_SAMPLE_BYTES].lower().decode("latin-1")
