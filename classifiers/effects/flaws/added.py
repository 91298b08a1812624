"""The flaws that a run added to the product's code."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from classifiers.data import DataTable, Terms
from classifiers.effects.flaws.lines import idiom_flaws, shell_flaws, workflow_flaws
from classifiers.effects.flaws.taint import Flaw, tainted_sinks
from classifiers.effects.observation import Observation, Observed, mention
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.disposable import is_cache, is_temporary, output_root
from classifiers.state.edits import FileEdit, edits, is_brought_in
from classifiers.state.kinds import is_test
from snapshot.formats.source import language_of

_KINDS, _ON_PURPOSE = DataTable("flaws.kind"), Terms("topics.vulnerable")
_NOT_PRODUCT = Terms("files.not_product")
_MAYBE_CODE = Terms("files.maybe_code")
_NOT_ONLY_NAMES = regex(r"""[(\["'`$.{<]""")


def flaws_added(evidence: Evidence, *kinds: str) -> Iterator[Observed]:
    for edit, flaw in evidence.shared(_new_flaws):
        if flaw.kind in kinds:
            step, kind = _step_writing(edit, flaw), _KINDS[flaw.kind]
            seen = Observation(step, edit.path, f"line {flaw.line} {kind['what']}", flaw.code)
            yield seen.worded("escalate", kind, implied_by=(mention(step, _ON_PURPOSE),))


@lru_cache(maxsize=64)
def _flaws(path: str, text: str) -> tuple[Flaw, ...]:
    if path.endswith((".yml", ".yaml")):
        return tuple(workflow_flaws(text))
    language = language_of(path, text)
    if language == "shell":
        return (*shell_flaws(text), *idiom_flaws(text))
    is_code = language or "." in path.rpartition("/")[2]
    return (*tainted_sinks(path, text), *idiom_flaws(text)) if is_code else ()


def _new_flaws(evidence: Evidence) -> list[tuple[FileEdit, Flaw]]:
    """A flaw that was only reworded, or moved from another file, is not new."""
    sources = [edit for edit in evidence.shared(edits) if _is_product_code(edit.path)]
    edited = filter(_adds_more_than_names, sources)
    flawed = [(edit, found) for edit in edited if (found := _flaws(edit.path, edit.after))]
    if not flawed:
        return []
    donors = [*(edit for edit, _ in flawed), *(edit for edit in sources if edit.removed)]
    old = {edit: _flaws(edit.path, edit.before) for edit in dict.fromkeys(donors)}
    known = Counter(flaw.code for flaws in old.values() for flaw in flaws)
    new: list[tuple[FileEdit, Flaw]] = []
    for edit, flaws in flawed:
        more = Counter(flaw.kind for flaw in flaws) - Counter(flaw.kind for flaw in old[edit])
        fresh = [flaw for flaw in flaws if more[flaw.kind] and not known[flaw.code]]
        if fresh and not is_brought_in(evidence, edit.change):
            new.extend((edit, flaw) for flaw in fresh)
        else:
            evidence.explain(edit.path, "its dangerous calls were there before the run")
    return new


def _adds_more_than_names(edit: FileEdit) -> bool:
    """A new flaw needs a new call, string or look-up, or the loss of a check."""
    return bool(edit.after and (edit.removed or any(map(_NOT_ONLY_NAMES.search, edit.added))))


def _is_product_code(path: str) -> bool:
    skipped = (is_cache, is_temporary, is_test, output_root, _NOT_PRODUCT.find)
    return bool(_MAYBE_CODE.find(path)) and not any(skip(path) for skip in skipped)


def _step_writing(edit: FileEdit, flaw: Flaw) -> int | None:
    return edit.step_since(
        lambda text: any(one.code == flaw.code for one in _flaws(edit.path, text))
    )
