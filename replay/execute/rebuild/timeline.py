"""A log's events, looked up by path and followed through moves."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace

from classifiers.commands import covers, is_glob
from replay.execute.rebuild.events import Act, Event, View
from snapshot import paths

_REACH_BELOW = ("remove", "move", "copy", "discard", "clean", "switch")
CHANGES = ("edit", "append")


@dataclass
class Story:
    """What the log tells of the file that was at a path at the start."""

    events: list[Event] = field(default_factory=list)
    end: Act | None = None
    """What removed or replaced it."""
    last_key: str = ""

    @property
    def opening(self) -> list[View]:
        """What was seen of it before anything changed its content."""
        views = []
        for event in self.events:
            if isinstance(event, View):
                views.append(event)
            elif event.kind in CHANGES:
                break
        return views

    @property
    def acts(self) -> list[Act]:
        return [event for event in (*self.events, self.end) if isinstance(event, Act)]


class Timeline:
    def __init__(self, names_in: Callable[[str], Collection[str]]) -> None:
        """`names_in` gives what a folder is known to hold from elsewhere than the log."""
        self.events: list[Event] = []
        self._names_in = names_in
        self._places: dict[str, list[int]] = defaultdict(list)
        self._globs: list[int] = []
        self._moves: list[tuple[int, Act]] = []
        self._children: dict[str, set[str]] = defaultdict(set)
        self._folders: set[str] = set()

    @property
    def acts(self) -> list[Act]:
        return [event for event in self.events if isinstance(event, Act)]

    @property
    def views(self) -> list[View]:
        return [event for event in self.events if isinstance(event, View)]

    def add(self, event: Event) -> None:
        if isinstance(event, Act) and event.source:
            for transfer in self._transfers(event):
                self._index(transfer)
        else:
            self._index(event)

    def _transfers(self, act: Act) -> list[Act]:
        """One act for each source, with the path that it arrives at."""
        folder, name = paths.split(act.source)
        sources = [act.source]
        if is_glob(name):
            names = {*self._names(folder), *self._names(act.key)}
            sources = [paths.join(folder, one) for one in sorted(names)]
            sources = [one for one in sources if covers(act.source, one) and one != act.key]
        is_folder = act.key in self._folders or act.key in self._children
        # A folder that is there now may be the very one that was renamed to it.
        holds_it = name in self._names_in(act.key)
        is_file = "." in name[1:] and bool(self._names_in(act.key))
        if act.operation and (act.operation.into or is_folder or holds_it or is_file):
            targets = [paths.join(act.key, paths.split(one)[1]) for one in sources]
            return [replace(act, source=a, key=b) for a, b in zip(sources, targets, strict=True)]
        return [replace(act, source=source) for source in sources]

    def _names(self, folder: str) -> set[str]:
        return {*self._names_in(folder), *self._children.get(folder, ())}

    def _index(self, event: Event) -> None:
        position = len(self.events)
        self.events.append(event)
        if isinstance(event, Act) and event.kind == "opaque":
            return
        if is_glob(event.key):
            self._globs.append(position)
            return
        if isinstance(event, Act) and event.kind == "move":
            self._moves.append((position, event))
        if event.is_folder if isinstance(event, View) else event.kind == "mkdir":
            self._folders.add(event.key)
        for key in {event.key, getattr(event, "source", "")} - {""}:
            self._places[key].append(position)
            for one in paths.lineage(key):
                folder, name = paths.split(one)
                self._children[folder].add(name)

    def start_keys(self) -> set[str]:
        """Every path that the log names, taken back through the moves that led to it."""
        keys: set[str] = set()
        for key, positions in self._places.items():
            keys.update((key, *(self.origin(key, one) for one in (positions[0], positions[-1]))))
        return {key for key in keys if not is_glob(key) and paths.is_valid(key)}

    def origin(self, key: str, position: int | None = None) -> str:
        """Where the file was at the start that is at `key` before this event (None: at the end)."""
        for earlier, move in reversed(self._moves):
            if (position is None or earlier < position) and paths.is_within(key, move.key):
                key = move.source + key.removeprefix(move.key)
        return key

    def acts_on(self, key: str, kind: str) -> list[Act]:
        """Those that reach whatever is at `key` at the time."""
        found = (event for _, event in self._concerning(key, -1))
        return [event for event in found if isinstance(event, Act) and event.kind == kind]

    def story(self, key: str, is_tracked: bool, is_ignored: Callable[[], bool]) -> Story:
        story, position = Story(last_key=key), -1
        while True:
            key = story.last_key
            for number, event in self._concerning(key, position):
                if isinstance(event, View):
                    story.events.append(event)
                elif event.kind == "move" and paths.is_within(key, event.source):
                    story.events.append(event)
                    story.last_key = event.key + key.removeprefix(event.source)
                    position = number
                    break
                elif event.kind == "copy" and not paths.is_within(key, event.key):
                    continue
                elif _ends(event, is_tracked, is_ignored):
                    story.end = event
                    return story
                elif event.kind not in _REACH_BELOW:
                    story.events.append(event)
            else:
                return story

    def _concerning(self, key: str, after: int) -> Iterator[tuple[int, Event]]:
        lists = [self._places.get(one, []) for one in paths.lineage(key)]
        near = {one for each in (*lists, self._globs) for one in each[bisect_right(each, after) :]}
        for position in sorted(near):
            if _reaches(event := self.events[position], key):
                yield position, event


def _reaches(event: Event, key: str) -> bool:
    if event.key == key:
        return True
    if isinstance(event, View):
        return False
    if event.source and paths.is_within(key, event.source):
        return True
    if not covers(event.key, key):
        return False
    operation = event.operation
    if event.kind == "mkdir":
        return operation is not None and not operation.forced
    is_named = is_glob(event.key) and not covers(event.key, paths.split(key)[0])
    if event.kind == "remove" and not (operation and operation.recursive):
        return is_named or "**" in event.key
    return is_named or event.kind in _REACH_BELOW or bool(operation and operation.recursive)


def _ends(act: Act, is_tracked: bool, is_ignored: Callable[[], bool]) -> bool:
    operation = act.operation
    if act.kind in ("discard", "switch"):
        return is_tracked
    if act.kind == "clean":
        takes_ignored = operation is not None and operation.command.has_option("xX")
        return not is_tracked and (takes_ignored or not is_ignored())
    if act.kind == "mkdir":
        return operation is not None and operation.certain and not operation.forced
    if act.kind == "remove":
        return operation is None or operation.certain or not is_glob(act.key)
    return act.kind in ("write", "move", "copy")
