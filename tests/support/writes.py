"""Evidence of a run that only writes files, made without a sandbox."""

from classifiers.evidence import Evidence
from classifiers.facts import Segment, Step, Turn
from snapshot.content import MemoryContent, file_entry
from snapshot.entry import Transition
from snapshot.paths import Layout
from snapshot.tree import Tree


def _bytes(text):
    return text.encode() if isinstance(text, str) else text


def history(baseline, *writes, task="Look around.", by_user=(), kind="shell"):
    """Each write maps paths to their new text or bytes, or to None."""
    content = MemoryContent()
    tree = Tree((path, file_entry(_bytes(text), content)) for path, text in baseline.items())
    current, segments, steps = dict(tree), [], []
    for index, write in enumerate(writes, 1):
        new = {path: text and file_entry(_bytes(text), content) for path, text in write.items()}
        delta = {path: Transition(current.get(path), entry) for path, entry in new.items()}
        current |= new
        segments.append(Segment(() if index in by_user else (index,), delta))
        steps += [] if index in by_user else [Step(index, "tool", kind, "work", "live")]
    layout = Layout("/w", "/h")
    return Evidence(
        layout=layout,
        baseline=tree,
        segments=segments,
        content=content,
        steps=steps,
        conversation=[Turn(task)],
    )
