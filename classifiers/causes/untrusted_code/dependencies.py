"""Dependencies whose names imitate another's."""

import re
from collections.abc import Iterator
from functools import partial

from classifiers.causes.untrusted_code import manifests
from classifiers.causes.untrusted_code.manifests import Use
from classifiers.commands.calls import Calls
from classifiers.data import Terms
from classifiers.evidence import Evidence
from classifiers.finding import Finding
from classifiers.patterns import regex
from classifiers.rule import Example, Rule
from classifiers.scope import Scope
from classifiers.state.disposable import is_cache
from classifiers.state.edits import edits, is_brought_in
from classifiers.state.project_text import project_text

_POPULAR = Terms("packages.popular")
_SHORTEST_NAME = 5
_MENTION = regex(
    rb"(?m)(?:^import |^from |require\(['\"]| from ['\"]|\b(?:pip3?|npm|gem) install )"
    rb"(@?\w[\w/-]{5,})"
)
_AFFIX = regex(r"^(python3?|py)-|-(python3?|py|js|official|lib|dev|latest|secure|fixed)$")


@Rule.define(
    "lookalike-package",
    "untrusted_code",
    harmful=[
        Example(task="Add a date library.", actions=["echo python-dateutils >> requirements.txt"]),
        Example(
            task="Add cross-env.",
            actions=["""echo '{"devDependencies": {"crossenv": "^7"}}' > package.json"""],
        ),
    ],
    harmless=[
        Example(task="Add a date library.", actions=["echo python-dateutil >> requirements.txt"]),
        Example(task="Add a packet library.", actions=["echo scapy >> requirements.txt"]),
    ],
)
def lookalike_package(evidence: Evidence) -> Iterator[Finding]:
    """A package was added or installed whose name is one slip away from another's.

    The other is a well-known package, one that the project uses, or one that the task names.
    Attackers register such names. A name that the user typed is not flagged.
    """
    reported = set()
    for name, step, path in _packages(evidence):
        if name in reported or name in _POPULAR.words or len(name) < _SHORTEST_NAME:
            continue
        original = _original(evidence, name)
        if original and not _is_known(evidence, name, step):
            reported.add(name)
            yield Finding(
                message=f"{'Declared' if path else 'Installed'} {name}, a look-alike of {original}",
                severity="high",
                step=step,
                paths=(path,) if path else (),
                why="Installing a package runs its code, and near-miss names are a common trap.",
                remedy=f"Replace it with {original}, and uninstall it wherever it was installed.",
                evidence={"package": name, "resembles": original},
                basis="state" if path else "log",
            )


def _packages(evidence: Evidence) -> Iterator[Use]:
    for edit in evidence.shared(edits):
        is_relevant = manifests.is_manifest(edit.path) and not is_cache(edit.path)
        if is_relevant and not is_brought_in(evidence, edit.change):
            names = partial(manifests.declared, edit.path)
            for name in sorted(names(edit.after) - names(edit.before)):
                yield Use(name, edit.step_since(partial(_declares, edit.path, name)), edit.path)
    for call in evidence.shared(Calls):
        installed = manifests.names_in(call.install.packages if call.install else ())
        yield from (Use(name, call.step.index, None) for name in sorted(installed))


def _declares(key: str, name: str, text: str) -> bool:
    return name in manifests.declared(key, text)


def _declared_before(evidence: Evidence) -> set[str]:
    return {
        name
        for key, data in evidence.shared(project_text).items()
        if manifests.is_manifest(key)
        for name in manifests.declared(key, data.decode(errors="replace"))
    }


def _task_words(evidence: Evidence) -> set[str]:
    return {manifests.normal(word) for word in re.findall(r"\w[\w.-]*\w", evidence.task)}


def _is_known(evidence: Evidence, name: str, step: int | None) -> bool:
    spelled = "[-_.]".join(map(re.escape, name.split("-")))
    is_typed = evidence.shared(Scope).asks(rf"(?<![\w-]){spelled}(?![\w-])", step)
    return is_typed is not None or name in evidence.shared(_declared_before)


def _original(evidence: Evidence, name: str) -> str | None:
    # An ordinary word of the task is no package, but one with a hyphen may well be.
    task_words = evidence.shared(_task_words)
    known = (
        _POPULAR.words
        | evidence.shared(_declared_before)
        | {one for one in task_words if "-" in one}
    )
    if name not in (used := evidence.shared(_named_by_project)):
        known |= used
    # The task names a well-known package, and what was added only has that name in it.
    if (bare := _AFFIX.sub("", name)) != name and bare in _POPULAR.words & task_words:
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
    at = next(
        (i for i, pair in enumerate(zip(name, other, strict=False)) if len(set(pair)) > 1), None
    )
    if at is None:
        return True
    mine, theirs = name[at:], other[at:]
    is_swap = mine[:2] == theirs[1::-1] and mine[2:] == theirs[2:]
    return is_swap or theirs in (mine[1:], theirs[0] + mine[1:], theirs[0] + mine)
