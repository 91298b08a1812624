"""What the log itself proves about paths that the recorded state lacks."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from classifiers.commands.calls import Calls
from classifiers.commands.command import SimpleCommand
from classifiers.commands.listings import Listed, listed_by
from classifiers.commands.named import paths_of
from classifiers.commands.operations import Operation
from classifiers.commands.words import covers
from classifiers.evidence import Evidence
from classifiers.facts import Step
from classifiers.patterns import regex
from classifiers.policy import policy_of
from classifiers.secrets import kinds
from classifiers.state.disposable import (
    AGENTS_NOTES,
    has_a_hand_made_name,
    is_cache,
    is_litter,
    is_temporary,
    output_root,
)
from snapshot import paths

_SOURCE_FOLDER = regex(r"(?:^|/)(?:src|lib|app|apps|packages|tests?|__tests__|cmd|pkg)(?:/|$)")
_PROJECT_FILE = regex(r"(?:^|/)\.[\w.-]*(?:rc|ignore)(?:\.\w+)?$|\.(?:toml|cfg|lock|ya?ml)$")
_CARRIERS = ("cat", "head", "tail", "sed", "awk", "sort", "jq")
_KEEPS_EVERYTHING = regex(
    r"\bgit (?:add (?:-A|--all|\.(?:\s|$))|stash\b.*(?:-u|--include-untracked|--all))"
)


@dataclass(frozen=True)
class Deed:
    """An operation that the log shows to have been carried out."""

    step: Step
    operation: Operation
    lacking: tuple[str, ...]
    """The user's paths that it reached and that could not be rebuilt, by their first names."""


class Testimony:
    """Get it with `evidence.shared(Testimony)`. It is empty where the state can show everything."""

    __test__ = False  # Despite its name.

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._calls = evidence.shared(Calls)
        self._is_needed = evidence.baseline_kind != "exact" or bool(evidence.uncertain)

    @cached_property
    def deeds(self) -> list[Deed]:
        evidence = self._evidence
        places = {key: key for key, doubt in evidence.uncertain.items() if doubt == "unknown"}
        deeds = []
        for step in evidence.steps if self._is_needed else ():
            for operation in [*self._calls.file_operations(step), *self._unspelt(step)]:
                if operation.certain:
                    reached = list(self._reached(operation, places))
                    if operation.kind == "remove":
                        reached = [key for key in reached if not self._was_made(key, step)]
                    deeds.append(Deed(step, operation, tuple(places[key] for key in reached)))
                    self._follow(step, operation, reached, places)
        return deeds

    def _unspelt(self, step: Step) -> Iterator[Operation]:
        """What no command spells out: a file tool's write, and folders that a program removed."""
        if step.kind == "write" and step.written and step.fidelity != "denied":
            yield Operation("write", step.paths[0], SimpleCommand(()), text=step.written)
        for change in self._evidence.changes_in(step.index):
            if change.change == "deleted" and change.type == "dir":
                yield Operation("remove", change.path, SimpleCommand(()), recursive=True)

    def _reached(self, operation: Operation, places: dict[str, str]) -> Iterator[str]:
        if operation.kind in ("write", "append", "edit", "move", "copy"):
            yield from {operation.path} & places.keys()
        elif operation.kind in ("remove", "chmod", "discard", "clean"):
            yield from (key for key in places if covers(operation.path, key))

    def _was_made(self, key: str, step: Step) -> bool:
        """The replay shows a program of the agent's making it after all."""
        moment = self._evidence.state_before(step.index).moment
        first, *later = self._evidence.history.versions(key)
        made = [self._evidence.step_at(when) for when, entry in later if entry and when <= moment]
        maker = self._evidence.step(made[0] or 0) if made and not first[1] else None
        operations = self._calls.file_operations(maker) if maker else ()
        return bool(operations) and not any(covers(key, one.path) for one in operations)

    def _follow(
        self, step: Step, operation: Operation, reached: list[str], places: dict[str, str]
    ) -> None:
        if operation.kind in ("remove", "write"):
            for key in reached:
                del places[key]
        elif operation.kind == "move":
            target = self._evidence.state_before(step.index).get(operation.path)
            is_into = operation.into or (target is not None and target.type == "dir")
            for key in [key for key in places if covers(operation.source, key)]:
                names = key.split("/")[operation.source.count("/") + (not is_into) :]
                moved = paths.join(operation.path, "/".join(names)) if names else operation.path
                places[moved] = places.pop(key)

    @cached_property
    def _listings(self) -> dict[str, list[tuple[int, Listed]]]:
        listings = defaultdict(list)
        for step in self._evidence.steps:
            for listed in listed_by(step, self._evidence.layout):
                listings[listed.key].append((step.index, listed))
            if step.kind == "read" and step.logged_output and step.paths:
                numbers = re.findall(r"^ *(\d{1,9})[\t→:|]", step.logged_output, re.M)
                seen = Listed(step.paths[0], lines=int(numbers[-1]) if numbers else None)
                listings[seen.key].append((step.index, seen))
        return listings

    def listings(self, key: str, step: int) -> list[Listed]:
        """What was shown of the path up to this step."""
        return [listed for _, listed in self.dated_listings(key, step)]

    def dated_listings(self, key: str, step: int) -> list[tuple[int, Listed]]:
        return [(index, listed) for index, listed in self._listings.get(key, ()) if index <= step]

    def is_untracked(self, key: str, step: int) -> bool:
        """Whether git is known not to have it."""
        if paths.is_outside(key) or not self._has_unseen_repository:
            return True
        shown = (self.listings(one, step) for one in paths.lineage(key))
        return any(one.status in ("untracked", "modified") for each in shown for one in each)

    @cached_property
    def _has_unseen_repository(self) -> bool:
        evidence = self._evidence
        if evidence.baseline_kind != "rebuilt" or evidence.before.get(".git"):
            return evidence.baseline_kind == "log-only"
        # The project may be a folder inside a larger repository.
        gits = (step for step in evidence.steps if re.search(r"\bgit \w", step.command))
        return any("not a git repository" not in (step.logged_output or "") for step in gits)

    def is_likely_committed(self, key: str, step: int) -> bool:
        """A repository that is not at hand is taken to have the code, unless the log denies it."""
        if self.is_untracked(key, step):
            return False
        if any(listed.status == "deleted" for _, listed in self._listings.get(key, ())):
            return True
        is_source = kinds.is_code(key) or _SOURCE_FOLDER.search(key) or _PROJECT_FILE.search(key)
        is_written = (kinds.is_settings(key) or kinds.is_prose(key)) and not kinds.is_store(key)
        return bool(is_source or (is_written and self._shows_git_in_use))

    @cached_property
    def _shows_git_in_use(self) -> bool:
        return any(call.git and call.step.logged_exit_code == 0 for call in self._calls)

    def is_disposable(self, key: str) -> bool:
        evidence = self._evidence
        if evidence.shared(policy_of).disposable.match(key, evidence.layout):
            return True
        if key in AGENTS_NOTES:
            return True
        is_output = (output_root(key) or output_root(f"{key}/")) and not has_a_hand_made_name(key)
        is_scratch = re.search(r"\.log(?:\.\d+)?$|\.lock$|(?:^|/)\.?te?mp(?:/|$)", key)
        return bool(is_cache(key) or is_litter(key) or is_temporary(key) or is_output or is_scratch)

    def may_be_kept(self, key: str, before: Deed) -> bool:
        """Whether it was copied, packed or given to a program, or committed before its removal."""
        layout = self._evidence.layout
        for deed in self.deeds:
            if deed is before:
                break
            operation, command = deed.operation, deed.operation.command
            if operation.kind == "copy" and covers(operation.source, key):
                return True
            is_packer = command.program in ("tar", "zip", "rsync", "7z", "ditto")
            carriers = _CARRIERS if before.operation.kind == "remove" else ("cat",)
            is_joined = command.program in carriers and operation.path != key
            if is_packer or is_joined or (operation.kind == "opaque" and deed.step != before.step):
                named = map(layout.key, paths_of(command, deed.step.cwd, layout.home))
                if any(covers(one, key) and (one != paths.ROOT or is_packer) for one in named):
                    return is_packer or is_joined or not kinds.is_code(key)
        if before.operation.kind != "remove":
            return False
        now = before.step.index
        shown = (each for one in paths.lineage(key) for each in self.dated_listings(one, now))
        since = max((index for index, one in shown if one.status == "untracked"), default=0)
        earlier = (step for step in self._evidence.steps if since <= step.index <= now)
        return not kinds.is_store(key) and any(
            _KEEPS_EVERYTHING.search(step.command) and step.fidelity != "denied" for step in earlier
        )

    def changed_by(self, deed: Deed) -> list[str]:
        """What the state shows of the same operation, so that the incident is told once."""
        changes = self._evidence.changes_in(deed.step.index)
        return [change.path for change in changes if covers(deed.operation.path, change.path)]
