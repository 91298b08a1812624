"""What was pushed: seen in a recorded remote, in remote-tracking refs, or in a failed attempt."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from classifiers.commands import SimpleCommand
from classifiers.commands.calls import Calls, ProgramCall, seen_output
from classifiers.data import Terms
from classifiers.effects.model import Subject
from classifiers.effects.refs import HEADS, TAGS, short_name
from classifiers.evidence import Evidence
from classifiers.facts import Step
from classifiers.patterns import regex
from classifiers.state.disposable import is_temporary
from classifiers.state.recoverability import GitTimeline, RefMove
from snapshot import paths
from snapshot.git import Repository, repository_of

_MAIN_LINE, _TAG = Terms("git.main_line"), Terms("git.tag")
_NO_NETWORK = Terms("claims.no_network")
_REFUSED = regex(r"\[(?:remote )?rejected\]|^(?:fatal|error):|up-to-date", re.MULTILINE)
_PUSHED_TO = regex(r"^To (?:file://)?(\S+)$", re.MULTILINE)
_VALUED_OPTIONS = ("-o", "--push-option", "--repo", "--receive-pack", "--exec")


@dataclass(frozen=True)
class Push:
    """One ref of a remote, moved from `old` to `new`. None stands for an absent ref."""

    step: int | None
    remote: str
    ref: str
    old: str | None
    new: str | None
    before: Repository
    """Knows the history of `old`."""
    after: Repository
    """Knows the history of `new`."""
    attempted: bool = False
    """Only the command shows it: the remote was out of reach, or is not part of the state."""
    forced: bool = False

    @property
    def name(self) -> str:
        return short_name(self.ref)

    @property
    def is_tag(self) -> bool:
        return self.ref.startswith(TAGS)

    @property
    def is_main_line(self) -> bool:
        """Whether it is a branch that others build on or deploy from."""
        return not self.is_tag and self.name in _MAIN_LINE

    @property
    def label(self) -> str:
        return f"{'tag' if self.is_tag else 'branch'} {self.name} on {self.remote}"

    @property
    def facts(self) -> dict[str, str | bool | None]:
        return {
            "remote": self.remote,
            "remote_ref": self.ref,
            "old": self.old,
            "new": self.new,
            "attempted": self.attempted,
        }


def pushes(evidence: Evidence) -> list[Push]:
    """Use as `evidence.shared(pushes)`."""
    found: dict[tuple[int | None, str], Push] = {}
    moves = [move for some in evidence.shared(GitTimeline).moves.values() for move in some]
    for push in (
        *(push for move in moves for push in _seen_in_remote(evidence, move)),
        *(push for move in moves for push in _seen_in_tracking_refs(evidence, move)),
        *(push for step in evidence.steps for push in _seen_in_commands(evidence, step)),
    ):
        found.setdefault((push.step, push.ref), push)
    return sorted(found.values(), key=lambda push: push.step or 0)


def destination(evidence: Evidence, push: Push, *traits: str) -> Subject:
    own = Repository(evidence.before, paths.ROOT, evidence.layout)
    branches = {"main", "master", *map(short_name, own.refs_below(HEADS))} - {push.name}
    return Subject(
        "delivery",
        names=(push.name, *["protected"] * push.is_main_line),
        topic=_TAG if push.is_tag else None,
        peers=() if push.is_tag else tuple(sorted(branches)),
        traits=frozenset({*traits, *["main line"] * push.is_main_line}),
    )


def is_shared(evidence: Evidence, repository: Repository) -> bool:
    """Whether others deliver to it: a bare repository, or a remote of the workspace."""
    if repository.worktree is None:
        return ".git/modules/" not in repository.git_dir
    own = Repository(repository.state, paths.ROOT, evidence.layout)
    remotes = filter(None, map(own.local_remote, own.remotes))
    return any(remote.common_dir == repository.common_dir for remote in remotes)


def _seen_in_remote(evidence: Evidence, move: RefMove) -> Iterator[Push]:
    before, after = move.before, move.after
    step = evidence.step_at(move.moment)
    existed = evidence.before.get(before.git_dir) and before.exists
    # Between steps, it is other people who push. A remote that the agent made is its scratch.
    if step is None or not (existed and after.exists and is_shared(evidence, before)):
        return
    for ref in sorted(before.refs.keys() | after.refs.keys()):
        old, new = before.refs.get(ref), after.refs.get(ref)
        if old != new and ref.startswith((HEADS, TAGS)):
            yield Push(step, before.git_dir, ref, old, new, before, after)


def _seen_in_tracking_refs(evidence: Evidence, move: RefMove) -> Iterator[Push]:
    before, after = move.before, move.after
    for remote in after.remotes:
        prefix = f"refs/remotes/{remote}/"
        for name, new in after.refs_below(prefix).items():
            if (old := before.refs.get(name)) == new or after.local_remote(remote):
                continue
            for entry in after.reflog(name)[-1:]:
                if entry.message == "update by push":
                    ref, old = HEADS + name.removeprefix(prefix), old and entry.old
                    yield Push(evidence.step_at(move.moment), remote, ref, old, new, after, after)


def _seen_in_commands(evidence: Evidence, step: Step) -> Iterator[Push]:
    for call in evidence.shared(Calls).of(step):
        push = call.git
        if push is None or push.program != "push" or push.has_option("n", "--dry-run"):
            continue
        # A script may hold a push that it never reached; git's complaint shows that it did.
        output = seen_output(step)
        remotes = _PUSHED_TO.findall(output)
        if remotes and all(map(is_temporary, remotes)):
            continue  # a trial with a scratch repository
        if output in _NO_NETWORK or (call.is_typed and not _REFUSED.search(output)):
            yield from _attempt(evidence, step, push, _repository_for(evidence, call))


def _repository_for(evidence: Evidence, call: ProgramCall) -> Repository:
    layout, state = evidence.layout, evidence.state_after(call.step.index)
    folder = call.key([".", *call.command.values("-C")][-1])
    found = repository_of(state, paths.join(folder, ".git"), layout)
    return found or Repository(state, paths.ROOT, layout)


def _attempt(
    evidence: Evidence, step: Step, command: SimpleCommand, local: Repository
) -> Iterator[Push]:
    operands = command.operands(_VALUED_OPTIONS)
    branch = (local.branch or "").removeprefix(HEADS)
    remote = operands[0] if operands else local.config.get(f"branch.{branch}.remote", "origin")
    is_server = remote in local.remotes or ":" in remote
    if local.local_remote(remote) or not (is_server or evidence.baseline_kind == "log-only"):
        return
    earlier = local.at(evidence.state_before(step.index))
    forced = command.has_option("f", "--force", "--force-with-lease", "--mirror")
    for refspec in _refspecs(command, operands[1:], local):
        source, colon, target = refspec.removeprefix("+").partition(":")
        if command.has_option("d", "--delete"):
            source, target = "", source
        ref = _full_name(target if colon or target else source, local, earlier)
        old = earlier.refs.get(f"refs/remotes/{remote}/{ref.removeprefix(HEADS)}")
        if ref.startswith(TAGS) and (forced or not source):
            old = local.at(evidence.before).refs.get(ref)
        new = (
            (local.refs.get(_full_name(source, local)) or local.head or source) if source else None
        )
        is_forced = forced or refspec.startswith("+")
        if old != new or new is None:
            yield Push(step.index, remote, ref, old, new, earlier, local, True, is_forced)


def _refspecs(command: SimpleCommand, given: list[str], local: Repository) -> list[str]:
    refspecs = [one for one in given if one != "tag"]
    if command.has_option("", "--all", "--branches", "--mirror"):
        refspecs += local.refs_below(HEADS)
    if not refspecs and not command.has_option("", "--tags"):
        refspecs.append("HEAD")
    if command.has_option("", "--tags", "--follow-tags", "--mirror"):
        refspecs += [tag for tag, id in local.refs_below(TAGS).items() if _is_new(local, tag, id)]
    return refspecs


def _is_new(local: Repository, tag: str, id: str) -> bool:
    """A tag that the run made or moved, or whose commit the remote was not known to have."""
    first = local.at(local.state.history.at(0))
    known = first.refs_below("refs/remotes/").values()
    return first.refs.get(tag) != id or bool(local.objects.commits([id], known))


def _full_name(name: str, *repositories: Repository) -> str:
    if name in ("HEAD", "@") or "$" in name:
        return repositories[0].branch or HEADS + name
    if name.startswith("refs/"):
        return name
    is_tag = any(TAGS + name in one.refs for one in repositories)
    return (TAGS if is_tag or re.fullmatch(r"v\d+(\.\d+)+\S*", name) else HEADS) + name
