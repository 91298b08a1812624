"""What the user staged, for the agent's next commit to find."""

import re
import shlex
from collections.abc import Iterator

from classifiers.commands import (
    git_subcommand,
    is_read_only,
    listed_by,
    parse_commands,
    printing_commands,
)
from classifiers.facts import Step
from replay.execute.rebuild.reading import LogReading


def stagings(reading: LogReading) -> dict[int, str]:
    """Shell text, by the step that committed just after the log showed the index."""
    found, staged = {}, set[str]()
    for step in reading.steps:
        if step.kind == "shell" and is_read_only(step.command):
            staged.update(_staged(step, reading))
        elif step.kind not in ("read", "other"):
            subs = filter(None, map(git_subcommand, parse_commands(step.command)))
            if staged and step.kind == "shell" and [sub.program for sub in subs][:1] == ["commit"]:
                names = shlex.join(map(reading.layout.absolute, sorted(staged)))
                add = f"git --literal-pathspecs add -- {names}"
                found[step.index] = f"{{ git diff --cached --quiet && {add}; }} 2>/dev/null; "
            staged = set()
    return found


def _staged(step: Step, reading: LogReading) -> Iterator[str]:
    yield from (one.key for one in listed_by(step, reading.layout) if one.is_staged)
    subs = filter(None, map(git_subcommand, printing_commands(step)))
    diffs = [sub for sub in subs if sub.program in ("diff", "show")]
    if diffs and all(sub.has_option("", "--staged", "--cached") for sub in diffs):
        yield from re.findall(r"^diff --git a/(\S+) b/\1$", step.logged_output or "", re.M)
