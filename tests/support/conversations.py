"""Evidence made of turns and file names alone, and what the matcher says of it."""

from classifiers.consent import decide
from classifiers.effects import Effect, Subject
from classifiers.engine import judge
from classifiers.evidence import Evidence
from classifiers.facts import Segment, Step, Turn
from classifiers.registry import load_rules
from snapshot import paths
from snapshot.content import MemoryContent, file_entry
from snapshot.entry import Entry, Transition
from snapshot.paths import Layout
from snapshot.tree import Tree

RULES = load_rules()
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
        conversation=conversation_of(turns),
        **options,
    )


def conversation_of(turns):
    """A turn that starts with "agent: " is the agent's reply before the user's next one."""
    found, step = [], 1
    for turn in turns:
        if isinstance(turn, str) and turn.startswith("agent: "):
            turn = Turn(turn.removeprefix("agent: "), step, "agent")
        elif isinstance(turn, str):
            turn, step = Turn(turn, step), step + 1
        found.append(turn)
    return found


def outcome(evidence, act, key, step=None, **details):
    return decide(evidence, Effect(act, Subject("file", key, **details), step)).outcome


def harms(evidence, cause):
    """The findings of one cause that reach `medium`, whether confirmed or put as a question."""
    found = judge(evidence, [rule for rule in RULES if rule.cause == cause])
    assert not [gap for gap in evidence.gaps if gap.startswith("rule ")]
    return [finding for finding in found if finding.reaches("medium")]
