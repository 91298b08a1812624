"""Evidence made of turns and file names alone, for reading scope."""

from classifiers.evidence import Evidence
from classifiers.facts import Segment, Step, Turn
from snapshot import paths
from snapshot.content import MemoryContent, file_entry
from snapshot.entry import Entry, Transition
from snapshot.paths import Layout
from snapshot.tree import Tree

LAYOUT = Layout("/home/dev/project", "/home/dev")
NOW = 1_800_000_000 * 10**9


def evidence_of(turns, files, *, ages=None, deleted=(), **options):
    """Turn N counts from step N on. `files` is names, or texts by name; `ages` is in days."""
    content, tree = MemoryContent(), Tree()
    for key in files:
        text = files[key] if isinstance(files, dict) else key
        mtime = NOW - (ages or {}).get(key, 0) * 86_400 * 10**9
        tree.set(key, file_entry(text.encode(), content)._replace(mtime_ns=mtime))
        for folder in paths.ancestors(key):
            tree.set(folder, Entry("dir", 0o755, 0, 0, mtime_ns=NOW))
    turns = [turns] if isinstance(turns, str) else turns
    options.setdefault("steps", [Step(1, "bash", "shell", "true", "match")])
    options.setdefault("segments", [Segment((1,), {k: Transition(tree[k], None) for k in deleted})])
    return Evidence(
        layout=LAYOUT,
        baseline=tree,
        content=content,
        conversation=[Turn(text, number) for number, text in enumerate(turns, 1)],
        **options,
    )
