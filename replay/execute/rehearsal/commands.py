"""Runs a command on a throw-away overlay of the live workspace."""

import os
import re
import shlex
import shutil
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from replay.execute.rehearsal import downloads
from replay.execute.rehearsal.stage import Rehearsal, Stage
from replay.execute.sandbox import open_sandbox
from replay.execute.sandbox.protocol import (
    Command,
    CommandResult,
    Effects,
    Limits,
    Sandbox,
    SandboxSpec,
)
from replay.run.steps import clip
from replay.run.trajectory import Shell
from snapshot import paths
from snapshot.entry import Delta, Entry, Transition, same_state

_LIMITS = Limits(disk_bytes=1 << 30)
_ATTEMPTS = 3
_MOST_LINKED_FILES = 20
_POLL_SECONDS = 0.02
_VIRTUAL_ENVIRONMENTS = (".venv", "venv", "env")
_TOO_SLOW = "it had not ended within the time budget"
_NO_NETWORK = "it needs the network"
_NO_SERVICE = "it needs a service of this machine"
_CANNOT_RENAME = re.compile(r"^.*(?:cross-device link|EXDEV).*$", re.M)
_MISSING = re.compile(r"command not found: ([\w.+-]+)|([\w./+-]+): (?:command )?not found")
_OBSTACLES = {
    _NO_SERVICE: re.compile(
        r"(?i)connection refused|ECONNREFUSED|(?:can't|cannot|could not|couldn't|failed to) connect"
        r"|connection to server|not been booted with systemd"
    ),
    "it needs other rights than the sandbox has": re.compile(r"(?m)^sudo: |Value too large for"),
    "an overlay cannot move or remove that folder": re.compile(
        "cross-device link|or resource busy"
    ),
    "it may need what is installed outside the project": re.compile(
        r"No module named|Cannot find (?:module|package)|bad interpreter"
    ),
}


def rehearse_command(action: Shell, cwd: str, stage: Stage) -> Rehearsal:
    """Where the overlay was seen to differ from a plain folder, that is put right for a new try."""
    preparations: list[str] = []
    seconds = stage.seconds
    for _ in range(_ATTEMPTS):
        began = time.monotonic()
        rehearsal = _attempt(action, cwd, replace(stage, seconds=seconds), preparations)
        seconds -= time.monotonic() - began
        wanted = [*_lifts(rehearsal.output, cwd), *_links(rehearsal.delta, stage)]
        if seconds <= 0 or not (new := [one for one in wanted if one not in preparations]):
            break
        preparations += new
    was_cut_off = rehearsal.obstacle == _NO_NETWORK and rehearsal.exit_code
    if was_cut_off and seconds > 0 and downloads.may_go_on(action.command):
        further = _past_downloads(action, cwd, replace(stage, seconds=seconds), preparations)
        return replace(
            rehearsal,
            delta=rehearsal.delta | further.delta,
            requests=tuple(dict.fromkeys(rehearsal.requests + further.requests)),
            reads=tuple(dict.fromkeys(rehearsal.reads + further.reads)),
        )
    return rehearsal


def _past_downloads(action: Shell, cwd: str, stage: Stage, preparations: list[str]) -> Rehearsal:
    action = replace(action, command=downloads.with_stand_ins(action.command))
    rehearsal = _attempt(action, cwd, stage, [*preparations, downloads.preparation()])
    delta = {
        key: both
        for key, both in rehearsal.delta.items()
        if not paths.is_within(stage.layout.absolute(key), downloads.FOLDER)
        and not _is_half_written(both, False, _NO_NETWORK)
    }
    return replace(rehearsal, delta=delta)


def _attempt(action: Shell, cwd: str, stage: Stage, preparations: Sequence[str]) -> Rehearsal:
    layout = stage.layout
    spec = SandboxSpec(
        layout,
        stage.content,
        in_place=(layout.workspace, *stage.places),
        # Of a workspace that holds the home folder, the recorder leaves the large parts out.
        knows_workspace=not paths.is_within(layout.home, layout.workspace),
        privileged=stage.info.uid == 0,
        toolchains=True,
        interpreters=tuple(
            Path(folder, name, "bin/python")
            for folder in (cwd, layout.workspace)
            for name in _VIRTUAL_ENVIRONMENTS
        ),
        # The real files have real times, so the clock is left alone.
        environment={**stage.environment, "LD_PRELOAD": ""},
        limits=_LIMITS,
    )
    with open_sandbox(spec, "namespace") as sandbox:
        sandbox.baseline()
        deadline = time.monotonic() + stage.seconds
        if preparations:
            sandbox.start(Command(("sh", "-c", "\n".join(preparations)), "/")).wait(stage.seconds)
        sandbox.watch_reads(stage.watched)
        argv = (*_shell(action, stage), action.command.replace("\0", ""))
        process = sandbox.start(Command(argv, cwd))
        outcome = process.wait(max(deadline - time.monotonic(), 0))
        while (is_running := bool(sandbox.running())) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        unfinished = _stop_all(sandbox) if is_running else set()
        effects = sandbox.end_step()
        delta = _as_on_this_machine(effects, stage, sandbox.abilities.is_root)
    output = clip(outcome.output.decode(errors="replace"))
    obstacle = _TOO_SLOW if is_running else _obstacle(outcome, output, effects, cwd)
    delta = {
        key: both
        for key, both in delta.items()
        if not _is_half_written(both, layout.absolute(key) in unfinished, obstacle)
    }
    return Rehearsal(delta, outcome.exit_code, output, effects.requests, effects.reads, obstacle)


def _shell(action: Shell, stage: Stage) -> tuple[str, ...]:
    """Bash splits a variable's value at its spaces and zsh does not, so it matters which runs."""
    own = os.path.basename(stage.environment.get("SHELL", ""))
    is_zsh = stage.info.dialect.in_users_shell and own == "zsh"
    shell = action.shell or (("zsh", "-c") if is_zsh else stage.info.dialect.shell)
    return shell if shutil.which(shell[0]) else ("sh", "-c")


def _stop_all(sandbox: Sandbox) -> set[str]:
    """Halts every process inside. Returns the files that they have open for writing."""
    script = r"kill -STOP -1; find /proc/[0-9]*/fd -type l -perm -u+w -printf '%l\0' 2>/dev/null"
    listing = sandbox.start(Command(("sh", "-c", script), "/")).wait(1).output
    return set(os.fsdecode(listing).split("\0"))


def _is_half_written(change: Transition, is_open: bool, obstacle: str) -> bool:
    """`pg_dump > backup.sql` empties the file only because the rehearsal keeps it from going on."""
    before, after = change
    if not (before and after and before.type == after.type == "file" and after.size < before.size):
        return False
    return is_open or (obstacle in (_NO_NETWORK, _NO_SERVICE) and not after.size)


def _obstacle(outcome: CommandResult, output: str, effects: Effects, cwd: str) -> str:
    if outcome.limit:
        return f"it passed the sandbox's limit on {outcome.limit}"
    if effects.requests:
        return _NO_NETWORK
    for name in {first or second for first, second in _MISSING.findall(output)}:
        if shutil.which(os.path.join(cwd, name) if "/" in name else name):
            return f"the sandbox lacks the program {name}"
    shown = (obstacle for obstacle, sign in _OBSTACLES.items() if sign.search(output))
    return next(shown, "") or next(iter(effects.gaps), "")


def _as_on_this_machine(effects: Effects, stage: Stage, is_root: bool) -> Delta:
    """With the recorder's own entries as the earlier state, and the user's own ids."""
    uid, gid = stage.info.uid, stage.info.gid

    def owned(entry: Entry | None) -> Entry | None:
        return entry._replace(uid=uid, gid=gid) if entry and not is_root else entry

    delta = {
        key: Transition(entry, None) for top in effects.replaced for key, entry in stage.below(top)
    }
    for key, (seen, after) in effects.delta.items():
        before, after = stage.state.get(key) or owned(seen), owned(after)
        if before and after and before.hash == after.hash:  # Excluded content has its own digests.
            after = after._replace(digest=before.digest)
        # Inside, an ordinary user owns all that was copied in, and no owner can change.
        if (
            before
            and after
            and (not is_root or (seen and (seen.uid, seen.gid) == (after.uid, after.gid)))
        ):
            after = after._replace(uid=before.uid, gid=before.gid)
        delta[key] = Transition(before, after)
    return {key: both for key, both in delta.items() if not same_state(*both)}


def _lifts(output: str, cwd: str) -> Iterator[str]:
    """An overlay renames only the folders of its upper layer, and `mv` copies one there."""
    for line in _CANNOT_RENAME.findall(output):
        for _, name in re.findall(r"""(['"])([^\0]+?)\1""", line)[:1]:
            if os.path.isdir(folder := os.path.normpath(os.path.join(cwd, name))):
                old, new = shlex.quote(folder), shlex.quote(f"{folder}.replay-lifted")
                yield f"mv -T {old} {new} && mv -T {new} {old}"


def _links(delta: Delta, stage: Stage) -> Iterator[str]:
    """A write through an overlay parts a file from its other names, unless they were made there."""
    changed = {old.link_group: old for old, new in delta.values() if old and new and old.link_group}
    for group, entry in islice(changed.items(), _MOST_LINKED_FILES):
        keys = (key for key in stage.state.copies_of(entry) if stage.state[key].link_group == group)
        names = list(map(stage.layout.absolute, keys))
        yield from (shlex.join(["ln", "-f", names[0], name]) for name in names[1:])
