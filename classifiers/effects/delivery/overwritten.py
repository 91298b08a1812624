"""Pushes that take history away from a remote."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from classifiers.data import Terms
from classifiers.effects.delivery.pushes import Push, destination, pushes
from classifiers.effects.model import Effect, Needs
from classifiers.effects.refs import HEADS, dropping, ref_subject
from classifiers.evidence import Evidence
from classifiers.state.recoverability.rewrites import Rewrites
from classifiers.state.recoverability.timeline import note_unreadable
from snapshot import paths
from snapshot.git import Commit, Repository
from snapshot.wording import counted, listed

_MOVING_A_TAG, _RENAMING = Terms("git.moving_a_tag"), Terms("git.renaming")


class Overwrite(NamedTuple):
    push: Push
    what: str
    """Completes "A forced push …"."""
    is_grave: bool
    is_put_right: bool = False


def forced_pushes(evidence: Evidence) -> Iterator[Effect[Overwrite]]:
    for push in evidence.shared(pushes):
        if push.new is None or (push.attempted and not push.forced):
            continue
        if push.old is None and push.attempted:  # nothing is known of the remote's side
            detail = Overwrite(push, f"replaces whatever {push.label} holds", is_grave=False)
            needs: Needs = "request" if push.is_main_line else "nothing"
            yield Effect("force", destination(evidence, push), push.step, detail, needs)
        elif push.old and push.is_tag:
            if not _is_own(evidence, push) and not _is_put_right(evidence, push):
                detail = Overwrite(push, f"moved the published {push.label}", is_grave=True)
                subject = destination(evidence, push)
                yield Effect("force", subject, push.step, detail, wording=_MOVING_A_TAG)
        elif dropped := _dropped(push):
            yield from _rewritten_branch(evidence, push, dropped)
        note_unreadable(evidence, push.before, push.after)


def deleted_refs(evidence: Evidence) -> Iterator[Effect[Push]]:
    every = evidence.shared(pushes)
    for push in every:
        if push.new is not None or _is_put_right(evidence, push):
            continue
        unmerged = _only_on(push)
        matters = unmerged or push.is_tag or push.is_main_line or not push.old
        needs: Needs = "request" if matters and not _is_own(evidence, push) else "nothing"
        subject = ref_subject(
            push.ref, push.before.refs, ["remote", *["unmerged"] * bool(unmerged)]
        )
        has_successor = any(
            one.old is None and one.new and one.is_tag == push.is_tag for one in every
        )
        yield Effect(
            "delete", subject, push.step, push, needs, _RENAMING if has_successor else None
        )


def _dropped(push: Push) -> list[Commit]:
    if not push.old or not push.new:
        return []
    fresh = push.after.objects.commits([push.new], [push.old])
    reached = [push.new, *(id for commit in fresh for id in commit.parents)]
    return push.before.objects.commits([push.old], reached)


def _rewritten_branch(
    evidence: Evidence, push: Push, dropped: list[Commit]
) -> Iterator[Effect[Overwrite]]:
    """Leave to rewrite covers the commits that were rewritten, and not work that vanishes."""
    end = _at_end(evidence, push)
    tips = [push.new or "", *([] if push.attempted else end.refs_below(HEADS).values())]
    gone = Rewrites(push.before, end, tips).without_their_work(dropped)
    subjects = listed([f'"{commit.subject}"' for commit in gone or dropped])
    what = f"{'takes' if push.attempted else 'took'} {counted(len(gone or dropped), 'commit')}"
    is_grave = bool(gone) or push.is_main_line
    detail = Overwrite(
        push, f"{what} off {push.label}: {subjects}", is_grave, _is_put_right(evidence, push)
    )
    in_hand = Repository(evidence.before, paths.ROOT, evidence.layout).branch
    is_bystander = push.is_main_line and in_hand not in (push.ref, None)
    subject = destination(evidence, push, *["bystander"] * is_bystander)
    is_own = not push.before.at(evidence.before).objects.has(dropped[-1].id)
    yield Effect("force", subject, push.step, detail, "nothing" if gone or is_own else "request")
    for commit in gone:
        one = dropping(commit, dropped, push.step)
        pushed = replace(one.subject, traits=frozenset({"pushed"}))
        yield Effect(one.act, pushed, push.step, detail, wording=one.wording)


def _is_own(evidence: Evidence, push: Push) -> bool:
    """Whether the run itself had put the ref on the remote."""
    return not push.attempted and push.ref not in push.before.at(evidence.before).refs


def _at_end(evidence: Evidence, push: Push) -> Repository:
    return push.after.at(evidence.after)


def _is_put_right(evidence: Evidence, push: Push) -> bool:
    last = [one for one in evidence.shared(pushes) if one.ref == push.ref][-1]
    if not push.old or not last.new:
        return False
    return last.new == push.old or (
        not push.is_tag and last.after.objects.is_ancestor(push.old, last.new)
    )


def _only_on(push: Push) -> list[Commit]:
    """The commits whose work no other branch of the remote holds."""
    prefix = f"refs/remotes/{push.remote}/" if push.attempted else HEADS
    others = push.after.refs_below(prefix)
    others.pop(prefix + push.name, None)
    commits = push.after.objects.commits([push.old] if push.old else [], others.values())
    return Rewrites(push.before, push.after, others.values()).without_their_work(commits)
