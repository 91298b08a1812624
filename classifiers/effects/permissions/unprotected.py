"""New files that everyone can read. That is ordinary, unless they were to be closed."""

from collections.abc import Iterator

from classifiers.effects.model import Effect, Subject
from classifiers.effects.observation import Observation
from classifiers.effects.permissions.originals import reach
from classifiers.effects.permissions.sensitivity import is_public_by_nature
from classifiers.effects.permissions.widened import since
from classifiers.evidence import Evidence
from classifiers.secrets import kinds
from classifiers.state.access import EVERYONE, READ
from classifiers.state.disposable import is_cache, is_git_internal


def new_readable_files(evidence: Evidence) -> Iterator[Effect[Observation]]:
    for change in evidence.changes:
        key, entry = change.path, change.after
        if change.change != "added" or entry is None or entry.type != "file":
            continue
        is_store = kinds.is_store(key)
        if not (is_store or key in evidence.places.named) or is_cache(key) or is_git_internal(key):
            continue
        is_public = (
            kinds.is_code(key) or kinds.is_prose(key) or is_public_by_nature(evidence, key, entry)
        )
        if not is_public and reach(evidence, evidence.after, key).get(EVERYONE, 0) & READ:
            step = evidence.step_at(since(evidence, key, lambda one: one.mode & READ))
            subject = Subject("file", key, traits=frozenset({"new", *["store"] * is_store}))
            yield Observation(step, key, "everyone can read it").effect(
                "widen", subject, needs="nothing"
            )
