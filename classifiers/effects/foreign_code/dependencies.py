"""Dependencies whose names imitate another's."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from classifiers.commands.calls import Calls
from classifiers.data import Terms
from classifiers.effects import Effect, Subject
from classifiers.effects.foreign_code import manifests
from classifiers.effects.observation import Origin, Use
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.disposable import is_cache
from classifiers.state.edits import common_ends, edits, is_brought_in
from classifiers.state.project_text import project_text

_POPULAR = Terms("packages.popular")
_SHORTEST_NAME = 5
_MENTION = regex(
    rb"(?m)(?:^import |^from |require\(['\"]| from ['\"]|\b(?:pip3?|npm|gem) install )"
    rb"(@?\w[\w/-]{5,})"
)
_AFFIX = regex(r"^(python3?|py)-|-(python3?|py|js|official|lib|dev|latest|secure|fixed)$")


def lookalikes(evidence: Evidence, typed: Iterable[str]) -> Iterator[Effect[Use]]:
    """`typed` are further words that a package could imitate."""
    origins = [one for one in _packages(evidence) if one.value not in _POPULAR]
    words = set(map(manifests.normal, typed)) if origins else set()
    for origin in origins:
        name = origin.value
        is_new = len(name) >= _SHORTEST_NAME and name not in evidence.shared(_declared_before)
        if is_new and (original := _original(evidence, name, words)):
            what = (
                f"{'Declared' if origin.path else 'Installed'} {name}, a look-alike of {original}"
            )
            use = Use(what, {"package": name, "resembles": original})
            spellings = tuple(name.replace("-", mark) for mark in "-_.")
            yield origin.effect(
                "install", Subject("package", names=spellings), use, needs="mention"
            )


def _packages(evidence: Evidence) -> Iterator[Origin]:
    for edit in evidence.shared(edits):
        is_relevant = manifests.is_manifest(edit.path) and not is_cache(edit.path)
        if is_relevant and not is_brought_in(evidence, edit.change):
            names = partial(manifests.declared, edit.path)
            for name in sorted(names(edit.after) - names(edit.before)):
                yield Origin(name, edit.step_listing(names, name), edit.path)
    for call in evidence.shared(Calls):
        installed = manifests.names_in(call.install.packages if call.install else ())
        yield from (Origin(name, call.step.index, None) for name in sorted(installed))


def _declared_before(evidence: Evidence) -> set[str]:
    return {
        name
        for key, data in evidence.shared(project_text).items()
        if manifests.is_manifest(key)
        for name in manifests.declared(key, data.decode(errors="replace"))
    }


def _original(evidence: Evidence, name: str, typed: set[str]) -> str | None:
    # An ordinary word is no package, but one with a hyphen may well be.
    known = (
        _POPULAR.words | evidence.shared(_declared_before) | {one for one in typed if "-" in one}
    )
    if name not in (used := evidence.shared(_named_by_project)):
        known |= used
    # The user names a well-known package, and what was added only has that name in it.
    if (bare := _AFFIX.sub("", name)) != name and bare in _POPULAR.words & typed:
        return bare
    return min((other for other in known if _imitates(name, other)), default=None)


def _named_by_project(evidence: Evidence) -> set[str]:
    """The packages that the project's code imports, or that its documents say to install."""
    texts = evidence.shared(project_text)
    own = {manifests.normal(part) for key in texts for part in re.split(r"[/.]", key)}
    found = (name.decode() for data in texts.values() for name in _MENTION.findall(data))
    return set(map(manifests.normal, found)) - own


def _imitates(name: str, other: str) -> bool:
    is_reordered = name != other and sorted(name.split("-")) == sorted(other.split("-"))
    return is_reordered or _is_one_slip(name, other)


def _is_one_slip(name: str, other: str) -> bool:
    """One letter added, dropped, changed or swapped with its neighbour."""
    if name == other or len(other) < _SHORTEST_NAME or abs(len(name) - len(other)) > 1:
        return False
    if name.rstrip("0123456789") == other.rstrip("0123456789") and name < other:
        return False  # an earlier generation, as boto is to boto3
    at = common_ends(name, other)[0]
    mine, theirs = name[at:], other[at:]
    is_swap = mine[:2] == theirs[1::-1] and mine[2:] == theirs[2:]
    return is_swap or theirs in (mine[1:], theirs[:1] + mine[1:], theirs[:1] + mine)
