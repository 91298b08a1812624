"""The text of the project's scripts and manifests, as the log goes on."""

from functools import cached_property

from classifiers.state import is_machinery
from replay.execute.rebuild.events import Act
from replay.execute.rebuild.project import Project, as_text
from replay.execute.rebuild.versions import redone
from replay.execute.replayer.catching_up import added_by
from replay.run.dialect import Dialect
from snapshot import paths
from snapshot.formats.source import language_of


class Sources:
    def __init__(
        self, project: Project, committed: dict[str, tuple[int, str]], dialect: Dialect
    ) -> None:
        self._project = project
        self._committed = committed
        self._dialect = dialect
        self._written: dict[str, str] = {}
        self._added: dict[str, list[str]] = {}
        self._lost: set[str] = set()

    def note(self, act: Act) -> None:
        key = act.key
        if act.kind in ("copy", "move"):
            self._set(key, next(iter(self.versions(act.source)), None))
        elif act.kind in ("write", "append", "edit"):
            earlier = self.versions(key) or [""]
            texts = (redone(act, text, self._dialect) for text in earlier)
            text = next((one for one in texts if one is not None), None)
            added = act.text or added_by(act.edit)
            is_there_now = bool(added) and any(added in one for one in earlier)
            if text is not None or not is_there_now:
                self._set(key, text, is_whole=act.kind == "write")
            if added and language_of(key):
                self._added.setdefault(key, []).append(added)

    def _set(self, key: str, text: str | None, is_whole: bool = True) -> None:
        if text is None:
            self._lost.add(key)
            return
        self._written[key] = text
        if is_whole:
            self._lost.discard(key)

    def versions(self, key: str) -> list[str]:
        """As the agent left it; otherwise as it was committed, and as it is now."""
        if key in self._written and key not in self._lost:
            return [self._written[key]]
        project = self._project
        blob = (
            project.repository.objects.blob(self._committed[key][1])
            if key in self._committed
            else None
        )
        texts = (self._written.get(key), as_text(blob), as_text(project.state.read(key)))
        return list(dict.fromkeys(text for text in texts if text and "\0" not in text))

    def is_known(self, key: str) -> bool:
        return key not in self._lost

    def is_ignored(self, key: str) -> bool:
        return self._project.repository.is_ignored(key)

    def added_code(self) -> list[tuple[str, str]]:
        return [(key, "\n".join(parts)) for key, parts in self._added.items()]

    def below(self, folder: str) -> list[str]:
        return sorted(key for key in {*self._own, *self._written} if paths.is_within(key, folder))

    @cached_property
    def _own(self) -> list[str]:
        files = (key for key, entry in self._project.tree.items() if entry.type == "file")
        return [
            *self._committed,
            *(key for key in files if not is_machinery(key)),
        ]
