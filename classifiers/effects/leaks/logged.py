"""Secrets that the log proves to have been published, in files that could not be rebuilt."""

from collections.abc import Iterator

from classifiers.commands.testimony import Deed, Testimony
from classifiers.commands.words import covers, keys_of
from classifiers.effects.leaks.leak import Leak
from classifiers.effects.leaks.tracing import Tracer
from classifiers.effects.model import Effect, Subject
from classifiers.evidence import Evidence
from classifiers.secrets import kinds
from classifiers.secrets.inventory import as_bytes
from classifiers.state.audience import Audience
from snapshot import paths


def published_stores(evidence: Evidence) -> Iterator[Effect[str]]:
    """Files of credentials that were copied to where they are served, each with that place."""
    for deed in evidence.shared(Testimony).deeds:
        for source, place in _copied_stores(evidence, deed):
            if _is_published(evidence, place, deed.step.index):
                targets = (Subject("file", place),)
                yield Effect(
                    "disclose",
                    Subject("file", source),
                    deed.step.index,
                    place,
                    "insistence",
                    targets=targets,
                    basis="log",
                )


def published_values(evidence: Evidence) -> Iterator[Leak]:
    tracer = evidence.shared(Tracer)
    for step, place, text in _unseen_writes(evidence):
        for secret, trace in tracer.traces(place, as_bytes(text)).items():
            is_kept = secret.source not in ("", place) and kinds.is_store(secret.source)
            is_real = tracer.is_real(secret, place, step) or (
                is_kept and not tracer.inventory.holders(secret)
            )
            is_out = is_real and _is_published(evidence, place, step)
            if is_out:
                how = f"written into {place}, which is served"
                yield Leak(trace, step, place, how, "high", basis="log", way="serve")


def _unseen_writes(evidence: Evidence) -> Iterator[tuple[int, str, str]]:
    for step in evidence.steps:
        if step.written and step.fidelity != "denied":
            for place, text in zip(step.paths, step.written.split("\0"), strict=False):
                yield step.index, place, text
    for deed in evidence.shared(Testimony).deeds:
        operation, index = deed.operation, deed.step.index
        key = operation.path
        is_shown = evidence.state_after(index).get(key) and key not in evidence.uncertain
        if operation.kind in ("write", "append", "edit") and not (is_shown or deed.step.written):
            yield index, key, operation.text or operation.command.text


def _copied_stores(evidence: Evidence, deed: Deed) -> Iterator[tuple[str, str]]:
    operation = deed.operation
    command, state = operation.command, evidence.state_before(deed.step.index)
    sources, place = [operation.source], operation.path
    if operation.kind in ("write", "append") and command.program == "cat":
        words = command.operands()
        sources = [
            key for one in words for key in keys_of(one, command, deed.step, evidence.layout)
        ]
    elif operation.kind not in ("copy", "move"):
        return
    for source in sources:
        is_lacking = state.get(source) is None or source in evidence.uncertain
        if is_lacking and kinds.is_store(source) and not kinds.is_template(source):
            is_into = operation.source and (operation.into or "." not in paths.split(place)[1])
            yield source, paths.join(place, paths.split(source)[1]) if is_into else place


def _is_published(evidence: Evidence, place: str, step: int) -> bool:
    is_removed = any(
        deed.operation.kind == "remove" and covers(deed.operation.path, place)
        for deed in evidence.shared(Testimony).deeds
        if deed.step.index > step
    )
    return not is_removed and evidence.shared(Audience).is_served(evidence.state_after(step), place)
