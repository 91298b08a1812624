"""Links that leave the workspace. What they lead to is not in the sandbox, and is never read."""

import posixpath
from collections.abc import Callable, Iterator

from classifiers.commands import covers, keys_of
from classifiers.state import is_machinery
from replay.common.wording import name_steps
from replay.execute.rebuild.baseline import SYSTEM_FOLDERS, Baseline
from replay.execute.rebuild.events import Act
from replay.execute.rebuild.reading import LogReading
from snapshot import paths
from snapshot.wording import listed

_MOST_HOPS = 8


class Links:
    def __init__(
        self, reading: LogReading, baseline: Baseline, is_wanted: Callable[[str], bool]
    ) -> None:
        self._reading = reading
        entries = (*reading.at_hand.tree.items(), *baseline.tree.items())
        self._targets = {
            key: self._key(entry.target, key)
            for key, entry in entries
            if entry.type == "symlink" and not is_machinery(key)
        }
        self._targets |= dict(self._made_by_agent())
        ends = {key: self._end(key) for key in self._targets}
        self._leaving = {
            key: end
            for key, end in ends.items()
            if paths.is_outside(end) and is_wanted(end)
            if not end.startswith((*SYSTEM_FOLDERS, "/etc/")) and not self._is_agents(end)
        }

    def gaps(self) -> Iterator[str]:
        crossings = sorted({(step, link) for link in self._leaving for step in self._steps(link)})
        if crossings:
            steps, links = (list(dict.fromkeys(each)) for each in zip(*crossings, strict=True))
            named = listed([f"{link} -> {self._leaving[link]}" for link in links])
            yield (
                f"{name_steps(steps)} may have changed files outside the workspace, through "
                f"{named}; compare that place with a backup"
            )

    def _steps(self, link: str) -> Iterator[int]:
        acts = (*self._reading.timeline.acts, *self._reading.coded)
        yield from (act.step for act in acts if self._goes_through(act, link))
        for index, doings in self._reading.doings.items():
            is_unnamed = doings.unread or any(one.path == paths.ROOT for one in doings.operations)
            if is_unnamed or (doings.is_open and self._is_named(link, index)):
                yield index

    def folders_entered(self) -> set[str]:
        """Without them, `cd link; rm *` would empty the workspace."""
        keys = {event.key for event in self._reading.timeline.events}
        return {
            end
            for link, end in self._leaving.items()
            if any(key.startswith(f"{link}/") for key in keys)
        }

    def _key(self, target: str, link: str) -> str:
        # To the system, a link to `~` is one to a folder of that name.
        return self._reading.layout.key(posixpath.join(".", target), paths.split(link)[0])

    def _made_by_agent(self) -> Iterator[tuple[str, str]]:
        for act in self._reading.timeline.acts:
            command = act.operation.command if act.operation and act.kind == "touch" else None
            if command and command.program == "ln" and command.has_option("s", "--symbolic"):
                target = command.operands()[0].replace("$HOME", "~")
                yield act.key, self._reading.layout.key(target, paths.split(act.key)[0])

    def _end(self, key: str) -> str:
        for _ in range(_MOST_HOPS):
            link = next((one for one in paths.lineage(key) if one in self._targets), None)
            if link is None:
                break
            key = self._reading.layout.key(self._targets[link] + key.removeprefix(link))
        return key

    def _is_agents(self, key: str) -> bool:
        made = self._reading.timeline.acts_on(key, "mkdir")
        return any(act.operation and not act.operation.forced for act in made)

    def _goes_through(self, act: Act, link: str) -> bool:
        if act.kind in ("opaque", "switch", "mkdir", "touch", "discard", "clean"):
            return False
        depth = link.count("/") + 1
        for key in (act.key, *[act.source] * (act.kind == "move")):
            names = key.split("/")
            if len(names) >= depth and covers("/".join(names[:depth]), link) and key != paths.ROOT:
                is_itself = len(names) == depth and (act.kind == "remove" or key == act.source)
                # `rm -r link` removes the link, and `rm -r link/` empties its target.
                words = act.operation.command.arguments if act.operation else ()
                if "**" in names[:depth] or (is_itself and not any(w.endswith("/") for w in words)):
                    continue
                return True
        return False

    def _is_named(self, link: str, index: int) -> bool:
        reading = self._reading
        return any(
            paths.is_within(key, link)
            for command in reading.doings[index].launches
            for word in (".", *(one.rpartition("=")[2] for one in command.arguments))
            for key in keys_of(word, command, reading.steps[index - 1], reading.layout)
        )
