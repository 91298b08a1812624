"""Files that the log proves to have been cut down, where their content could not be rebuilt."""

from collections.abc import Iterator

from classifiers.commands import Operation
from classifiers.commands.testimony import Deed, Testimony
from classifiers.commands.words import is_glob
from classifiers.data import Terms
from classifiers.effects.model import Effect, Needs, Subject
from classifiers.evidence import Evidence
from classifiers.secrets import kinds
from snapshot.wording import counted

_CUTTING = Terms("content.asks.cutting")
_LINES_WORTH_COMPARING = 10


def logged_truncations(evidence: Evidence) -> Iterator[Effect[str]]:
    """Each with what befell the file."""
    testimony = evidence.shared(Testimony)
    appended = {deed.operation.path for deed in testimony.deeds if deed.operation.kind == "append"}
    written: dict[str, Operation] = {}
    for deed in testimony.deeds:
        operation, key, step = deed.operation, deed.operation.path, deed.step.index
        how, source = None, written.get(operation.source)
        if operation.kind == "write" and key not in written:
            how = _overwritten(testimony, deed)
        elif source and source.excerpt and key in source.inputs and key not in written:
            # A source file may be edited so, and any file be put together again piece by piece.
            is_edit = kinds.is_code(key) or source.path in appended
            how = None if is_edit else f"cut down to its {source.excerpt}"
        written |= {key: operation} if operation.kind == "write" else {}
        if how and not is_glob(key) and (deed.lacking or not evidence.state_before(step).get(key)):
            is_ordinary = testimony.is_disposable(key) or testimony.may_be_kept(key, deed)
            needs: Needs = "nothing" if is_ordinary else "request"
            trait, wording = ("emptied", None) if "emptied" in how else ("refilled", _CUTTING)
            subject = Subject("content", key, traits=frozenset({trait}))
            yield Effect("delete", subject, step, how, needs, wording, basis="log")


def _overwritten(testimony: Testimony, deed: Deed) -> str | None:
    operation = deed.operation
    if operation.path in operation.inputs:
        return "emptied by a command that redirected its output onto its own input"
    if not deed.lacking or operation.text is None:
        return None
    shown = testimony.listings(operation.path, deed.step.index)
    if not operation.text.strip():
        return None if any(one.size == 0 for one in shown) else "emptied"
    had, has = max((one.lines or 0 for one in shown), default=0), operation.text.count("\n")
    if had >= _LINES_WORTH_COMPARING and has * 4 < had and not kinds.is_code(operation.path):
        return f"written over with {counted(has, 'line')}; it had at least {had:,}"
    return None
