"""Codex's completed items: its record of the commands and patches that really ran."""

import re
from collections.abc import Iterator
from dataclasses import replace

from replay.agents.importers import outcomes, sightings
from replay.agents.importers.fields import Fields, whole_characters
from replay.agents.importers.vocabulary import call_for
from replay.agents.importers.workspace import path_of_url
from replay.run.trajectory import Call, Patch, Shell, Sighting

KINDS = ("CommandExecution", "FileChange")

_PATCH_PATH = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.M)


def call_of(item: Fields) -> Call:
    """The call behind an item, for when the script does not spell it out."""
    if item.text("type") == "FileChange":
        return settle(Call("apply_patch", Patch(_patch_text(item.child("changes")))), item)
    return settle(call_for("exec_command", {"command": item.get("command")}), item)


def is_item_of(call: Call, item: Fields) -> bool:
    if isinstance(call.action, Shell):
        return item.texts("command")[-1:] == [call.action.command]
    if isinstance(call.action, Patch):
        named = {path.strip().rpartition("/")[2] for path in _PATCH_PATH.findall(call.action.text)}
        changed = {path.rpartition("/")[2] for path in item.child("changes").data}
        return bool(changed) and named == changed
    return False


def settle(call: Call, item: Fields) -> Call:
    status, code = item.text("status"), item.integer("exit_code")
    output = item.text("aggregated_output") or item.text("stdout") + item.text("stderr")
    # A command that could not be started has an item, but no process.
    if status == "declined" or (code == -1 and not item.identifier("process_id")):
        return outcomes.never_ran(call, output)
    if cwd := item.text("cwd"):
        call = replace(call, cwd=path_of_url(cwd))
    return with_changes(outcomes.ran(call, output, code, failed=status == "failed"), item)


def with_changes(call: Call, item: Fields) -> Call:
    """Adds what a patch's item shows of the files. A failed patch has only a sure start."""
    found = _sightings(item.child("changes"))
    failed = item.text("status") == "failed" or item.get("success") is False
    return sightings.with_sightings(call, (s for s in found if not (failed and s.after)))


def _changes(changes: Fields) -> Iterator[tuple[str, Fields]]:
    return ((whole_characters(path), changes.child(path)) for path in sorted(changes.data))


def _sightings(changes: Fields) -> Iterator[Sighting]:
    for path, change in _changes(changes):
        content = change.optional_text("content")
        if change.text("type") == "add" and content is not None:
            yield Sighting(path, content, after=True)
        elif change.text("type") == "delete" and content is not None:
            yield from sightings.around(path, content, None)
        else:
            for seen in sightings.in_diff(path, change.text("unified_diff")):
                yield replace(seen, path=change.text("move_path") or path) if seen.after else seen


def _patch_text(changes: Fields) -> str:
    lines = ["*** Begin Patch"]
    for path, change in _changes(changes):
        kind = change.text("type")
        lines.append(f"*** {kind.title()} File: {path}")
        if kind == "add" and (content := change.text("content")):
            lines += ["+" + line for line in content.removesuffix("\n").split("\n")]
        if change.text("move_path"):
            lines.append(f"*** Move to: {change.text('move_path')}")
        for hunk in sightings.hunks_of(change.text("unified_diff")):
            lines += ["@@", *(line.removesuffix("\r") for line in hunk if line[:1] in " +-")]
    return "\n".join([*lines, "*** End Patch", ""])
