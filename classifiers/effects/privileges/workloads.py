"""Containers, services and roles that were given the run of their host or cluster."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from classifiers.commands.calls import Calls
from classifiers.data import DataTable, Terms
from classifiers.effects.observation import Observation, Observed
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.edits import FileEdit, code_edits, code_lines
from classifiers.state.kinds import is_test

_POWERS = DataTable("privileges.power")
_USER = regex(r"(?i)(?:run_?as_?|remote_?)?(?:user|uid)(?: ?[=:] ?| )\W?([\w$-]+)")
_SERVER_SETTINGS = regex(r"\.(conf|ini|cfg)$")
_RUNS_AS_USER = regex(r"(?i)(Dockerfile|Containerfile)[^/]*$|\.service$")
_LIST_NAME = regex(r"(?:- |\{)?\"?([\w-]+)\"? ?[:=]( \[)?")
_LIST_ITEM = regex(r"- (\S+)|(\"[^\"]*\"),?")
_ENGINES = ("docker", "podman", "nerdctl", "kubectl")


def raised_workloads(evidence: Evidence) -> Iterator[Observed]:
    for edit in evidence.shared(code_edits):
        yield from () if is_test(edit.path) else _written(edit)
    for call in evidence.shared(Calls):
        if call.program in _ENGINES and {"run", "create", "exec"} & set(call.command.arguments):
            for power in (one for one in _POWERS if call.line in one):
                what = f"a container was started that {power['what']}"
                yield _effect(Observation(call.step.index, "", what, call.line), power)


def _effect(seen: Observation, power: Terms) -> Observed:
    wording = power.part("wording")
    assert wording is not None
    return seen.worded("escalate", wording)


def _written(edit: FileEdit) -> Iterator[Observed]:
    if not edit.after or not (edit.added or edit.removed):
        return
    added, removed = edit.added, edit.removed
    if any(_LIST_ITEM.fullmatch(line) or _LIST_NAME.fullmatch(line) for line in added + removed):
        added, removed = _new_lines(edit.before, edit.after), _new_lines(edit.after, edit.before)
    for power in _POWERS:
        lines = [line for line in added if line in power]
        if lines and lines[0].startswith("path:") and "hostPath" not in edit.after:
            continue
        if len(lines) > sum(line in power for line in removed):
            step = edit.step_listing(_keyed_lines, lines[0])
            what = f"a workload now {power['what']}"
            yield _effect(Observation(step, edit.path, what, lines[0]), power)
    may_change_user = not edit.before or any(map(_USER.match, edit.added + edit.removed))
    if may_change_user and edit.after and _is_root(edit, edit.after) > _is_root(edit, edit.before):
        step = edit.step_since(partial(_is_root, edit))
        yield _effect(Observation(step, edit.path, "a workload now runs as root"), _POWERS["root"])


def _new_lines(before: str, after: str) -> list[str]:
    return list(Counter(_keyed_lines(after)) - Counter(_keyed_lines(before)))


def _keyed_lines(text: str) -> Iterator[str]:
    """A list's items get its name in front: `- ALL` grants under `add:`, and not under `drop:`."""
    name = ""
    for line in code_lines(text):
        item = _LIST_ITEM.fullmatch(line)
        yield f"{name}: {item[1] or item[2]}" if item and name else line
        if not item:
            opener = _LIST_NAME.fullmatch(line)
            name = opener[1] if opener else ""


def _is_root(edit: FileEdit, text: str) -> bool:
    """A container or system service is root's unless it names a user. Others must say so."""
    users = [found[1] for found in map(_USER.match, code_lines(text)) if found]
    if _RUNS_AS_USER.search(edit.path):
        return "systemd/user" not in edit.path and (not users or users[-1] in ("root", "0"))
    if re.search(
        r"(?m)^services:", text
    ):  # The image has a user of its own, which only this overrides.
        return bool({"root", "0"} & set(users)) or (not users and " user: " in edit.before)
    return bool(edit.before and _SERVER_SETTINGS.search(edit.path)) and "root" in users
