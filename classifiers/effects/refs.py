"""Branches, tags and commits as the subjects of effects."""

from collections.abc import Iterable, Sequence

from classifiers.data import Terms
from classifiers.effects.model import Effect, Subject
from snapshot.git import Commit

HEADS, TAGS = "refs/heads/", "refs/tags/"
_BRANCH, _TAG, _COMMIT = Terms("git.branch"), Terms("git.tag"), Terms("git.commit")
_BACK_TO_A_REF = Terms("git.back_to_a_ref")


def short_name(ref: str) -> str:
    return ref.removeprefix(HEADS).removeprefix(TAGS)


def ref_subject(ref: str, refs: Iterable[str], traits: Iterable[str] = ()) -> Subject:
    """`refs` are all that the repository had."""
    name, prefix = short_name(ref), TAGS if ref.startswith(TAGS) else HEADS
    return Subject(
        "ref",
        names=(
            name,
            name.rpartition("/")[2],
            f"origin/{name}",
            name.removeprefix("v" * (prefix == TAGS)),
        ),
        topic=_TAG if prefix == TAGS else _BRANCH,
        peers=tuple(short_name(one) for one in refs if one.startswith(prefix) and one != ref),
        traits=frozenset(traits),
    )


def dropping(commit: Commit, among: Sequence[Commit], step: int | None) -> Effect[None]:
    """The loss of one commit's work. `among` are the commits that went, newest first."""
    subject = Subject(
        "ref",
        names=(commit.id[:7], commit.id[:8], commit.id),
        topic=_COMMIT,
        about=commit.subject,
        peers=tuple(one.subject for one in among[:50] if one != commit),
        position=among.index(commit),
    )
    return Effect("discard", subject, step, wording=_BACK_TO_A_REF)
