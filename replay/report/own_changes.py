"""The baseline, changed by the agent alone: what the user or another agent did is left out."""

from classifiers.evidence import Evidence
from replay.report.merging import merge
from snapshot.content import ChainedContent, MemoryContent, content_of, file_entry
from snapshot.diff import Change, compose, describe
from snapshot.entry import Delta, Entry, Transition, same_state


class OwnChanges:
    def __init__(self, evidence: Evidence, first_moment: int, last_moment: int) -> None:
        self.entangled: set[str] = set()
        """The paths where the agent built on what someone else wrote, which therefore stays."""
        self._merged = MemoryContent()
        self.content = ChainedContent(self._merged, evidence.history.content)
        start = evidence.history.at(first_moment)
        net: Delta = {}
        for segment in evidence.segments[first_moment:last_moment]:
            for key, step in segment.delta.items() if segment.by == "agent" else ():
                first = start.get(key)
                current = net[key].after if key in net else first
                net[key] = Transition(first, self._applied(key, current, step))
        self.changes: list[Change] = describe(compose([net]))

    def _applied(self, key: str, current: Entry | None, step: Transition) -> Entry | None:
        before, after = step
        if after is None or before is None or same_state(current, before):
            return after
        if current and (data := self._merge(key, current, before, after)) is not None:
            mode = current.mode if before.mode == after.mode else after.mode
            return file_entry(data, self._merged, mode, after.uid, after.gid)
        self.entangled.add(key)
        return after

    def _merge(self, key: str, *versions: Entry) -> bytes | None:
        texts = [content_of(entry, self.content) for entry in versions]
        own, shared, after = texts
        if own is None or shared is None or after is None:
            return None
        return merge(key, own, shared, after) if {e.type for e in versions} == {"file"} else None
