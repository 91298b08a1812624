"""The baseline, changed by the agent alone: what the user or another agent did is left out."""

from difflib import SequenceMatcher

from classifiers.evidence import Evidence
from snapshot.content import ChainedContent, MemoryContent, file_entry
from snapshot.diff import Change, compose, describe
from snapshot.entry import Delta, Entry, Transition, same_state

_MOST_LINES = 50_000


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
        if current and (data := self._merge(before, current, after)) is not None:
            mode = current.mode if before.mode == after.mode else after.mode
            return file_entry(data, self._merged, mode, after.uid, after.gid)
        self.entangled.add(key)
        return after

    def _merge(self, *versions: Entry) -> bytes | None:
        texts = []
        for entry in versions:
            data = self.content.get(entry.digest) if entry.size else b""
            if entry.type != "file" or data is None:
                return None
            texts.append(data.splitlines(keepends=True))
        return _with_both_edits(*texts) if max(map(len, texts)) <= _MOST_LINES else None


def _with_both_edits(base: list[bytes], *versions: list[bytes]) -> bytes | None:
    """None where they change the same line. Unlike for git, edits that only touch are fine."""
    edits = sorted(
        (start, end, version[first:last])
        for version in versions
        for kind, start, end, first, last in SequenceMatcher(None, base, version).get_opcodes()
        if kind != "equal"
    )
    lines, done = [], 0
    for start, end, replacement in edits:
        if start < done:
            return None
        lines += base[done:start] + replacement
        done = end
    return b"".join(lines + base[done:])
