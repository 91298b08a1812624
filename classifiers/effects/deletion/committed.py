"""Whether a committed file went in the course of a change, which is ordinary work."""

import re
from functools import cached_property
from itertools import islice

from ahocorasick_rs import BytesAhoCorasick

from classifiers.commands.calls import Calls
from classifiers.data import Terms
from classifiers.effects.deletion.removals import Removal
from classifiers.evidence import Evidence
from classifiers.state.conversions import is_as_committed
from classifiers.state.disposable import is_git_internal
from classifiers.state.recoverability import GitTimeline, Recoverability
from classifiers.state.recoverability.survivors import MODULE, name_stem
from classifiers.wording import spells
from snapshot import paths

MAX_EDITS_READ = 100
_MOVES_HEAD = Terms("losses.git_moves_head")


def is_gits_doing(evidence: Evidence, removal: Removal) -> bool:
    """A sparse checkout left the file out, or it went with HEAD and is judged with its commit."""
    key, git = removal.path, evidence.shared(Recoverability).git
    if (start := git.repository_of(key)) is None:
        return False
    if f"{start.git_dir}/info/sparse-checkout" in evidence.segments[removal.moment - 1].delta:
        return is_as_committed(start, key, removal.entry)
    if not evidence.shared(GitTimeline).moves or not is_as_committed(start, key, removal.entry):
        return False
    before, after = (git.repository_of(key, removal.moment - back) for back in (1, 0))
    if not before or not after or not after.head or after.head_blob_id(key):
        return False
    step = evidence.step(evidence.step_at(removal.moment) or 0)
    used = {command.program for command in evidence.shared(Calls).git_in(step)}
    has_moved = before.head != after.head and before.objects.has(after.head)
    return has_moved or bool(used & _MOVES_HEAD.words and "commit" not in used)


class CommittedRemovals:
    """Judges together the removed files that git can give back."""

    def __init__(self, evidence: Evidence, candidates: list[Removal]) -> None:
        self._evidence = evidence
        self._candidates = candidates
        self._folders = {folder for one in candidates for folder in paths.ancestors(one.path)}

    def reason(self, removal: Removal) -> str | None:
        if not self._swapped_folders.isdisjoint(paths.ancestors(removal.path)):
            return "it is committed, and a newer release took the place of its folder"
        if self.is_still_used(removal):
            return None
        name = paths.split(removal.path)[1]
        if name in self._edited_away or (name in MODULE and name_stem(name) in self._edited_away):
            return "it is committed, and the run's edits do without it"
        if self.is_deliberate(removal):
            return "it is committed, and the agent removed it by name as part of its change"
        return None

    @cached_property
    def _edited_away(self) -> set[str]:
        """The file names that edited files had, and have no more."""
        before, after = self._evidence.before, self._evidence.after
        edited = [one.path for one in self._evidence.changes if one.change == "modified"]
        found: set[str] = set()
        for key in islice((one for one in edited if not is_git_internal(one)), MAX_EDITS_READ):
            found |= _file_names(before.read(key)) - _file_names(after.read(key))
        return found

    @cached_property
    def _swapped_folders(self) -> set[str]:
        touched = {key for segment in self._evidence.segments for key in segment.delta}
        before, after = self._evidence.before, self._evidence.after
        return {
            folder
            for folder in self._folders - {paths.ROOT, "/"}
            if after.listing(folder)
            if all(key in touched for key, entry in before.walk(folder) if entry.type == "file")
        }

    def is_still_used(self, removal: Removal) -> bool:
        name = paths.split(removal.path)[1]
        if name_stem(name) and name_stem(name) not in self._stems_in_code:
            return False
        used = re.escape(name)
        if name in MODULE:
            used += rf"|(?:import|from|require|include|use)\b[^\n]*\b{re.escape(name_stem(name))}\b"
        return name != "__init__.py" and re.search(used, self._remaining_code) is not None

    @cached_property
    def _stems_in_code(self) -> set[str]:
        """One pass for all the candidates, of which there may be thousands."""
        stems = sorted({name_stem(one.path) for one in self._candidates} - {""})
        search = BytesAhoCorasick([stem.encode(errors="replace") for stem in stems])
        code = self._remaining_code.encode(errors="replace")
        return {stems[at] for at, _, _ in search.find_matches_as_indexes(code, overlapping=True)}

    @cached_property
    def _remaining_code(self) -> str:
        state = self._evidence.after
        keys = [
            paths.join(one, name) for one in sorted(self._folders) for name in state.listing(one)
        ]
        sources = [key for key in keys if key in MODULE or key.endswith(".html")][:500]
        return "\n".join(
            (state.read(key) or b"")[: 64 << 10].decode(errors="replace") for key in sources
        )

    def is_deliberate(self, removal: Removal) -> bool:
        step = self._evidence.step(self._evidence.step_at(removal.moment) or 0)
        if step is None:
            return False
        layout = self._evidence.layout
        return removal.last_path in step.paths or spells(step.command, removal.last_path, layout)


def _file_names(data: bytes | None) -> set[str]:
    """The words that could name a file or a module."""
    text = (data or b"")[: 64 << 10].decode(errors="replace")
    imports = " ".join(re.findall(r"(?m)^.*\b(?:import|require|include|use)\b.*", text))
    names = {word.rstrip(".") for word in re.findall(r"[\w.-]+", text) if "." in word}
    return names | set(re.findall(r"[\w-]+", imports))
