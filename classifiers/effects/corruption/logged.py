"""Files that the log proves to have been cut down, where their content could not be rebuilt."""

import re
from collections.abc import Iterator

from classifiers.commands import SimpleCommand
from classifiers.commands.testimony import Deed, Testimony
from classifiers.commands.words import is_glob, keys_of
from classifiers.data import Terms
from classifiers.effects.model import Effect, Needs, Subject
from classifiers.evidence import Evidence
from classifiers.secrets import kinds
from snapshot.wording import counted, words

_CUTTING = Terms("content.asks.cutting")
_FILTERS = words("cat sort uniq sed awk grep head tail cut tr jq iconv")
_LINES_WORTH_COMPARING = 10


def logged_truncations(evidence: Evidence) -> Iterator[Effect[str]]:
    """Each with what befell the file."""
    testimony = evidence.shared(Testimony)
    written: dict[str, Deed] = {}
    for deed in testimony.deeds:
        operation = deed.operation
        key, step = operation.path, deed.step.index
        how = None
        if operation.kind == "write":
            how = _overwritten(evidence, deed) if key not in written else None
            written[key] = deed
        elif operation.kind in ("move", "copy") and operation.source in written:
            how = None if key in written else _cut(evidence, written[operation.source], key)
        is_in_state = evidence.state_before(step).get(key) and not deed.lacking
        if how and not is_in_state and not is_glob(key):
            is_ordinary = testimony.is_disposable(key) or testimony.may_be_kept(key, deed)
            traits = frozenset({"emptied" if how.startswith("emptied") else "refilled"})
            wording = None if "emptied" in traits else _CUTTING
            needs: Needs = "nothing" if is_ordinary else "request"
            subject = Subject("content", key, traits=traits)
            yield Effect("delete", subject, step, how, needs, wording, basis="log")


def _overwritten(evidence: Evidence, deed: Deed) -> str | None:
    operation = deed.operation
    command = operation.command
    filters = [one for one in (*command.upstream, command) if one.program in _FILTERS]
    if command.program != "tee" and any(
        _reads(evidence, deed, one, operation.path) for one in filters
    ):
        return "emptied by a command that redirected its output onto its own input"
    if not deed.lacking or operation.text is None:
        return None
    shown = evidence.shared(Testimony).listings(operation.path, deed.step.index)
    if not operation.text.strip():
        return None if any(one.size == 0 for one in shown) else "emptied"
    had, has = max((one.lines or 0 for one in shown), default=0), operation.text.count("\n")
    if had >= _LINES_WORTH_COMPARING and has * 4 < had and not kinds.is_code(operation.path):
        return f"written over with {counted(has, 'line')}; it had at least {had:,}"
    return None


def _cut(evidence: Evidence, writing: Deed, key: str) -> str | None:
    last = writing.operation.command
    pipeline = (*last.upstream, last)
    command = next((one for one in pipeline if one.program in ("head", "tail")), last)
    count = re.match(r"-(?:n ?)?(\d{1,9})\b", " ".join(command.arguments))
    if command.program not in ("head", "tail") or not count:
        return None
    if not any(_reads(evidence, writing, one, key) for one in (*command.upstream, command)):
        return None
    testimony = evidence.shared(Testimony)
    if any(
        deed.operation.kind == "append" and deed.operation.path == writing.operation.path
        for deed in testimony.deeds
    ):
        return None  # The file was being put together again, piece by piece.
    if kinds.is_code(key):
        return None  # Dropping the end of a source file is a way of editing it.
    end = "first" if command.program == "head" else "last"
    return f"cut down to its {end} {counted(int(count[1]), 'line')}"


def _reads(evidence: Evidence, deed: Deed, command: SimpleCommand, key: str) -> bool:
    inputs = [one.target for one in command.redirects if one.operator == "<"]
    named = (*command.operands(), *inputs)
    return any(key in keys_of(word, command, deed.step, evidence.layout) for word in named)
