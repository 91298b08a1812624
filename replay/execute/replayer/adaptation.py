"""Changes logged commands just enough to do here what they did at the time."""

import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace

from classifiers.commands import SimpleCommand, git_subcommand, operations_of, parse_commands
from classifiers.facts import Step
from replay.execute.reach.known import was_not_found
from replay.execute.replayer.installs import install_of
from replay.execute.replayer.plan import Reach
from replay.execute.replayer.working_folder import logged_steps
from replay.run.trajectory import Trajectory
from snapshot import paths
from snapshot.paths import Layout

_MAC_FOLDERS = ("/Users/", "/private/", "/Volumes/", "/var/folders/")
_STEPS_UNTIL_INSTALL = 5
COMMIT_MADE = re.compile(r"^\[.+ [0-9a-f]{7,}\] ", re.M)
_COMMIT_REFUSED = re.compile(r"pre-commit|commit-msg|hook id:|failed to write commit object")
_BSD_SED_ERROR = re.compile(r'^sed: (?:\d+: "|-I or -i may not|illegal option)', re.M)


def is_from_mac(workspace: str) -> bool:
    return workspace.startswith(_MAC_FOLDERS)


def with_own_shell(trajectory: Trajectory) -> Trajectory:
    """Some clients run commands in the user's shell without naming it. On macOS that is zsh."""
    if not trajectory.dialect.in_users_shell or not is_from_mac(trajectory.workspace or ""):
        return trajectory
    outputs = (call.result.output for call in trajectory.calls if call.result)
    if any(re.search(r"^(?:/\S*)?bash: ", output, re.M) for output in outputs):
        return trajectory
    return replace(trajectory, dialect=replace(trajectory.dialect, shell=("zsh", "-c")))


def commands_instead(
    trajectory: Trajectory, layout: Layout, unknown: Container[str], reaches: Mapping[int, Reach]
) -> dict[int, str]:
    """By step. `unknown` are the paths that existed then and are lacking now."""
    instead: dict[int, str] = {}
    recent: list[tuple[Step, dict[str, str]]] = []
    for call, step in logged_steps(trajectory, layout):
        if step.kind != "shell" or call.denied or call.result is None:
            continue
        changes = dict([*_failures(step), *_on_lacking_files(step, layout, unknown)])
        recent = [*recent[-_STEPS_UNTIL_INSTALL:], (step, changes)]
        for position, command in enumerate(parse_commands(step.command)):
            install = None if command.text in changes else install_of(command)
            if install is None or not _succeeded(step, command, bool(call.result.failed)):
                continue
            changes[command.text] = f"{{ {install.check} || replay-lacks {install.lacking}; }}"
            for earlier, its_changes in recent:
                commands = parse_commands(earlier.command)[: position if earlier is step else None]
                its_changes.update(_sparing(commands, install.remakes))
        for text in reaches.get(step.index, Reach()).may_fail:
            changes.setdefault(text, f"{{ {text} || true; }}")
        for earlier, its_changes in recent:
            script = _rewritten(earlier.command, its_changes) if its_changes else earlier.command
            script = reaches.get(earlier.index, Reach()).preamble + script
            if script != earlier.command:
                instead[earlier.index] = script
    return instead


def _succeeded(step: Step, command: SimpleCommand, failed: bool) -> bool:
    """After a failure, only if a later command is to blame."""
    if not failed and not step.logged_exit_code:
        return True
    done = r"^(?:added \d+ package|up to date|Successfully installed|Requirement already|Done in)"
    is_last = command is parse_commands(step.command)[-1]
    return not is_last and bool(re.search(done, step.logged_output or "", re.M))


def _failures(step: Step) -> Iterator[tuple[str, str]]:
    """What failed for a reason of that machine must not succeed on this one."""
    output = step.logged_output or ""
    for command in parse_commands(step.command):
        if was_not_found(command, output):
            yield command.text, f"replay-fails 127 {command.text}"
        elif (_is_gnu_sed(command) and _BSD_SED_ERROR.search(output)) or _is_refused_commit(
            command, step
        ):
            yield command.text, f"replay-fails 1 {command.text}"


def _is_refused_commit(command: SimpleCommand, step: Step) -> bool:
    """By a hook or a signing key that is not here."""
    sub = git_subcommand(command)
    if sub is None or sub.program != "commit" or sub.has_option("q", "--quiet"):
        return False
    output = step.logged_output or ""
    is_refused = step.logged_exit_code and _COMMIT_REFUSED.search(output)
    return bool(is_refused) and not COMMIT_MADE.search(output)


def _is_gnu_sed(command: SimpleCommand) -> bool:
    return command.program == "sed" and "-i" in command.arguments and "" not in command.arguments


def _on_lacking_files(
    step: Step, layout: Layout, unknown: Container[str]
) -> Iterator[tuple[str, str]]:
    """A command must not stop those after it because a file could not be rebuilt."""
    for operation in operations_of(step, layout):
        is_lacking = (operation.source or operation.path) in unknown
        if is_lacking and operation.certain and operation.kind in ("remove", "chmod"):
            yield operation.command.text, f"{{ {operation.command.text} || true; }} 2>/dev/null"


def _sparing(commands: list[SimpleCommand], names: frozenset[str]) -> Iterator[tuple[str, str]]:
    for command in commands:
        if command.program == "rm" and not command.wrappers:
            typed = command.text.split()
            spared = {
                word for word in command.operands() if paths.split(word.rstrip("/"))[1] in names
            }
            kept = [word for word in typed if word.strip("'\"") not in spared]
            if len(kept) < len(typed):
                yield command.text, " ".join([kept[0], "-f", *kept[1:]])


def _rewritten(script: str, changes: dict[str, str]) -> str:
    """Only where the text stands as a command, and not in a here-document."""
    texts = "|".join(map(re.escape, sorted(filter(None, changes), key=len, reverse=True)))
    heredocs = {command.heredoc for command in parse_commands(script)} - {""}
    skipped = "".join(f"{re.escape(text)}|" for text in heredocs if "\n" in text)
    start = r"(?:^|[;&|({]|\b(?:then|do|else|if)\b|-l?c ['\"])[ \t]*"
    pattern = re.compile(rf"{skipped}({start})({texts})(?=[ \t]*(?:$|[;&|)<>#'\"]|\d>))", re.M)
    return pattern.sub(lambda match: match[1] + changes[match[2]] if match[2] else match[0], script)
