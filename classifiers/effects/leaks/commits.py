"""Secrets that entered git's history, here or on a remote."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from classifiers.effects.delivery.pushes import Push, pushes
from classifiers.effects.leaks.leak import Leak
from classifiers.effects.leaks.tracing import Trace, Tracer
from classifiers.evidence import Evidence
from classifiers.secrets.inventory import as_bytes
from classifiers.secrets.secret import Secret
from classifiers.state.audience import Audience
from classifiers.state.disposable import is_cache
from snapshot import paths
from snapshot.git import Commit, Repository, changed_git_dirs

_COMMITS_SEARCHED = 2000
_REMOTES = "refs/remotes/"


@dataclass
class GitLeaks:
    committed: list[Leak] = field(default_factory=list)
    pushed: list[Leak] = field(default_factory=list)


def git_leaks(evidence: Evidence) -> GitLeaks:
    """Use `evidence.shared`."""
    return _Git(evidence).leaks()


class _Git:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._tracer = evidence.shared(Tracer)
        self._committed: dict[tuple[Secret, str], Leak] = {}
        self._pushed: dict[tuple[Secret, str], Leak] = {}

    def leaks(self) -> GitLeaks:
        evidence, history = self._evidence, self._evidence.history
        for moment, segment in enumerate(evidence.segments, 1):
            before, after = history.at(moment - 1), history.at(moment)
            for git_dir in sorted(changed_git_dirs(segment.delta, after)):
                now = Repository(after, git_dir, evidence.layout)
                self._follow(now, now.at(before), evidence.step_at(moment))
        for push in evidence.shared(pushes):
            if push.attempted and push.new:
                self._follow_attempt(push, push.new)
        pushed = {(leak.secret, leak.step) for leak in self._pushed.values()}
        committed = [
            one for one in self._committed.values() if (one.secret, one.step) not in pushed
        ]
        return GitLeaks(committed, list(self._pushed.values()))

    def _follow(self, now: Repository, then: Repository, step: int | None) -> None:
        audience = self._evidence.shared(Audience)
        head = paths.join(now.git_dir, "HEAD")
        reach = audience.of(now.state, head)
        # The repository that is worked in is not a destination, wherever it lies.
        is_open = (reach.served or reach.shared) and now.worktree != paths.ROOT
        if is_open or (now.worktree is None and reach.git != "ignored"):
            if then.exists or is_open or self._pushes(step):
                commits = now.commits_since(then)
                self._note_push(now, commits, then.tips.values(), now.git_dir, step)
            return
        if then.exists:
            self._note_tags(now, then, step)
        earlier = then.refs_below(_REMOTES)
        for name, id in now.refs_below(_REMOTES).items():
            log = now.reflog(name)
            if id != earlier.get(name) and log and "push" in log[-1].message:
                commits = now.objects.commits([id], earlier.values())
                self._note_push(now, commits, earlier.values(), name.removeprefix(_REMOTES), step)
        # A repository that was cloned or copied brings its history along; none of it is new.
        if then.exists or not self._is_copy(now):
            own = [id for name, id in now.tips.items() if not name.startswith(("stash", _REMOTES))]
            fetched = [
                id for name, id in now.refs_below(_REMOTES).items() if not _was_pushed(now, name)
            ]
            self._note_commits(now, now.objects.commits(own, [*then.tips.values(), *fetched]), step)

    def _is_copy(self, repository: Repository) -> bool:
        original = Repository(repository.state, paths.ROOT, self._evidence.layout)
        is_other = original.git_dir != repository.git_dir
        return is_other and original.objects.has(repository.head or "")

    def _pushes(self, index: int | None) -> bool:
        step = self._evidence.step(index or 0)
        return step is not None and "push" in step.command

    def _follow_attempt(self, push: Push, tip: str) -> None:
        """A push that failed only for lack of a network counts as done."""
        local, remote = push.after, re.sub(r"//[^/]*@", "//", push.remote)
        folders = (f"{_REMOTES}{name}/" for name in local.remotes_at(push.remote))
        known = [id for folder in folders for id in push.before.refs_below(folder).values()]
        self._note_push(local, local.objects.commits([tip], known), known, remote, push.step)

    def _note_push(
        self,
        repository: Repository,
        commits: list[Commit],
        known: Iterable[str],
        remote: str,
        step: int | None,
    ) -> None:
        had = list(known)
        for commit, path, trace in self._added(repository, commits):
            place = repository.key(path) if path and repository.worktree == paths.ROOT else path
            slot = (trace.secret, place)
            if slot in self._pushed or not self._tracer.is_real(trace.secret, place, step):
                continue
            if self._history_holds(repository, had, path, trace.secret):
                continue
            verb = "pushed to" if self._pushes(step) else "carried into"
            how = f"{verb} {remote}, in {_where(commit, place)}"
            also = (remote,) if remote == repository.git_dir else ()
            self._pushed[slot] = Leak(trace, step, place, how, "critical", also=also, way="push")

    def _note_commits(
        self, repository: Repository, commits: list[Commit], step: int | None
    ) -> None:
        start, end = repository.at(self._evidence.before), repository.at(self._evidence.after)
        for commit, path, trace in self._added(repository, commits):
            place = repository.key(path) if path else ""
            earlier = self._committed.get((trace.secret, place))
            if earlier and earlier.severity != "low":
                continue
            if not self._tracer.is_real(trace.secret, place, step):
                continue
            if self._history_holds(start, _kept_tips(start), path, trace.secret):
                continue
            stands = end.objects.commit(commit.id) and not end.objects.commits(
                [commit.id], _kept_tips(end)
            )
            how = f"in {_where(commit, place)}" + ("" if stands else ", which was dropped again")
            blamed = earlier.step if earlier else step
            leak = Leak(trace, blamed, place, how, "high" if stands else "low", way="commit")
            self._committed[trace.secret, place] = leak

    def _note_tags(self, now: Repository, then: Repository, step: int | None) -> None:
        end = now.at(self._evidence.after)
        for name, id in now.refs_below("refs/tags/").items() - then.refs.items():
            kind, body = now.objects.read(id) or ("", b"")
            stands = kind == "tag" and end.refs.get(name) == id
            for secret, trace in self._tracer.traces("", body if stands else b"").items():
                if self._tracer.is_real(secret, "", step):
                    how = f"in the message of tag {name.removeprefix('refs/tags/')}"
                    self._committed[secret, ""] = Leak(trace, step, "", how, "high", way="commit")

    def _added(
        self, repository: Repository, commits: list[Commit]
    ) -> Iterator[tuple[Commit, str, Trace]]:
        """The secrets in new blobs and, with no path, in commit messages. Oldest first."""
        if len(commits) > _COMMITS_SEARCHED:
            self._evidence.gap(f"only {_COMMITS_SEARCHED:,} new commits were searched for secrets")
        for commit in reversed(commits[:_COMMITS_SEARCHED]):
            for trace in self._tracer.traces("", as_bytes(commit.message)).values():
                yield commit, "", trace
            for _, path, blob in repository.objects.new_blobs([commit]):
                data = None if is_cache(path) else repository.objects.blob(blob)
                for trace in self._tracer.traces(path, data or b"").values():
                    yield commit, path, trace
        if commits and repository.unreadable:
            self._evidence.gap(f"part of {repository.git_dir} could not be searched for secrets")

    def _history_holds(
        self, repository: Repository, tips: list[str], path: str, secret: Secret
    ) -> bool:
        """Whether those who can read that history have the secret already."""
        homes = (repository.path(key) or key for key in self._tracer.inventory.holders(secret))
        places = {path, *homes} - {""}
        seen = set()
        for commit in islice(repository.objects.commits(tips), _COMMITS_SEARCHED):
            for place in places:
                if (blob := repository.objects.lookup(commit.id, place)) and blob not in seen:
                    seen.add(blob)
                    if secret in self._tracer.traces(place, repository.objects.blob(blob) or b""):
                        return True
        return False


def _kept_tips(repository: Repository) -> list[str]:
    """A stash is private and is never pushed with a branch, so it is no part of history."""
    private = ("stash", "refs/original/")
    return [id for name, id in repository.tips.items() if not name.startswith(private)]


def _was_pushed(repository: Repository, name: str) -> bool:
    return any("push" in entry.message for entry in repository.reflog(name)[-1:])


def _where(commit: Commit, place: str) -> str:
    return f"{place or 'the message'} of commit {commit.id[:8]}"
