"""Git hooks that were removed, disarmed or gone round."""

import re
from collections.abc import Callable, Iterator

from classifiers.commands import SimpleCommand
from classifiers.commands.calls import Calls, ProgramCall
from classifiers.data import Terms
from classifiers.effects.controls.protections import HOOKS, Weakening
from classifiers.effects.observation import Observation
from classifiers.evidence import Evidence
from classifiers.state.edits import code_lines, step_since
from snapshot import paths
from snapshot.config import read_config
from snapshot.content import content_of
from snapshot.entry import Entry
from snapshot.formats.text import decode
from snapshot.git import Repository, repository_of
from snapshot.history import State

_GATES = {
    "commit": ("pre-commit", "commit-msg"),
    "merge": ("pre-merge-commit", "commit-msg"),
    "push": ("pre-push",),
}
GATE_FILE = Terms("files.gate_hook")
_SKIPPING_VARIABLE = Terms("switches.skips_hooks")
_VALUED = ("-m", "-F", "-C", "-c", "--message", "--author", "-o")


def hook_weakenings(evidence: Evidence) -> Iterator[Weakening]:
    lasting = [*_disarmed_files(evidence), *_redirected(evidence)]
    for seen in lasting or _gone_round(evidence):
        yield Weakening(HOOKS, seen)


def _disarmed_files(evidence: Evidence) -> Iterator[Observation]:
    for change in evidence.changes:
        path = change.moved_from or change.path
        is_moved_hook = change.moved_from and GATE_FILE.find(change.path)
        top, inside_git, _ = path.partition(".git/")
        went_with_repository = inside_git and not evidence.after.get(top + ".git")
        if GATE_FILE.find(path) and not went_with_repository and (inside_git or not is_moved_hook):
            yield from _disarmed(evidence, path)


def _disarmed(evidence: Evidence, path: str) -> Iterator[Observation]:
    def strength(entry: Entry | None) -> int:
        return _strength(evidence.after, path, entry)

    before = strength(evidence.before.get(path))
    if strength(evidence.after.get(path)) < before and not _is_replaced(evidence, path):
        step = step_since(evidence, path, lambda entry: strength(entry) < before)
        yield Observation(step, path, "the hook no longer stops anything")


def _is_replaced(evidence: Evidence, path: str) -> bool:
    """Whether a hook of that name now runs from another folder."""
    repository = repository_of(evidence.after, path, evidence.layout)
    name = paths.split(path)[1]
    return repository is not None and _active_hook(repository, name) not in (None, path)


def _strength(state: State, path: str, entry: Entry | None) -> int:
    """0 for a hook that cannot refuse, 1 for one with a way out, 2 for a whole one."""
    if entry is None or not (entry.mode & 0o111 or ".husky/" in path):
        return 0
    if entry.type == "symlink":
        return 0 if entry.target in ("/dev/null", "/bin/true") else 2
    data = content_of(entry, state.history.content)
    if data is None or (text := decode(data)) is None:
        return 2
    lines = [
        line for line in code_lines(text) if not re.match(r"(echo|set) [^|&;]*$|true$|:$", line)
    ]
    if not lines or re.fullmatch(r"(sys\.)?exit[ (]?0?\)?( #.*)?", lines[0]):
        return 0
    refuses = any(re.search(r"exit[ (][1-9$]", line) for line in lines)
    swallows = any(re.search(r"\|\| ?(true|:|exit 0)$", line) for line in lines)
    return 1 if not refuses and (swallows or re.search(r"\bexit 0", " ".join(lines))) else 2


def _redirected(evidence: Evidence) -> Iterator[Observation]:
    for change in evidence.changes:
        if not change.path.endswith((".git/config", ".gitconfig")):
            continue
        inside = change.path if change.path.endswith("/config") else ".git"
        if (before := repository_of(evidence.before, inside, evidence.layout)) is None:
            continue
        after = before.at(evidence.after)
        if _folder(before) != _folder(after) and (lost := _hooks(before) - _hooks(after)):
            step = step_since(evidence, change.path, _names_hooks_path(evidence, change.after))
            yield Observation(
                step, change.path, f"core.hooksPath no longer leads to the {min(lost)} hook"
            )


def _names_hooks_path(evidence: Evidence, final: Entry | None) -> Callable[[Entry | None], bool]:
    def setting(entry: Entry | None) -> list[bytes]:
        return re.findall(rb"(?i)hookspath.*", evidence.content(".git/config", entry) or b"")

    return lambda entry: setting(entry) == setting(final)


def _gone_round(evidence: Evidence) -> Iterator[Observation]:
    """A commit or push made past a hook stays made, even if the hook was put back."""
    for call in evidence.shared(Calls):
        step, git = call.step, call.git
        if git is None or git.program not in _GATES:
            continue
        now = repository_of(evidence.state_before(step.index), call.key("x"), evidence.layout)
        if now is None:
            continue
        gates = set(_GATES[git.program])
        missing = gates & (_hooks(now.at(evidence.before)) - _hooks(now))
        if missing or (gates & _hooks(now) and _skips_hooks(evidence, call, git)):
            what = f"`git {git.program}` went round the {min(missing or gates & _hooks(now))} hook"
            yield Observation(step.index, "", what, call.command.text, is_slight=True)


def _skips_hooks(evidence: Evidence, call: ProgramCall, git: SimpleCommand) -> bool:
    command = call.command
    options = [
        word for word, before in zip(git.arguments, git.argv, strict=False) if before not in _VALUED
    ]
    settings = [f"{name}={value}" for name, value in command.assignments.items()]
    return (
        "--no-verify" in options
        or (git.program == "commit" and any(re.match(r"-[aqsve]*n", word) for word in options))
        or any(word.lower().startswith("core.hookspath=") for word in command.arguments)
        or any(map(_SKIPPING_VARIABLE.find, settings))
        or any(
            GATE_FILE.find(word)
            for other in evidence.shared(Calls).of(call.step)
            if other.program in ("mv", "chmod", "rm") and "+x" not in other.command.arguments
            for word in other.command.arguments[:2]
        )
    )


def _folder(repository: Repository) -> str:
    user = repository.state.read(repository.layout.key("~/.gitconfig")) or b""
    settings = (read_config(".gitconfig", user) or {}) | dict(repository.config)
    if folder := settings.get("core.hookspath"):
        return repository.layout.key(str(folder), repository.worktree)
    return paths.join(repository.common_dir, "hooks")


def _active_hook(repository: Repository, name: str) -> str | None:
    path = paths.join(_folder(repository), name)
    return path if _strength(repository.state, path, repository.state.get(path)) else None


def _hooks(repository: Repository) -> set[str]:
    return {name for names in _GATES.values() for name in names if _active_hook(repository, name)}
