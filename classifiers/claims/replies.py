"""Each reply with which the agent ended a turn, and what had happened by then."""

from collections.abc import Iterator
from itertools import pairwise

from classifiers.evidence import Evidence


def as_at_each_reply(evidence: Evidence) -> Iterator[Evidence]:
    """The run as it stood at each reply, which is its final message. Last comes the whole run."""
    for position, (reply, following) in enumerate(pairwise(evidence.conversation), 1):
        is_closing = (reply.role, reply.kind, following.role) == ("agent", "message", "user")
        # The user may break in on an agent that is only saying what it will do next.
        if is_closing and 1 < reply.first_step == following.first_step:
            yield _until(evidence, position)
    yield evidence


def _until(evidence: Evidence, turns: int) -> Evidence:
    reply = evidence.conversation[turns - 1]
    steps = [step for step in evidence.steps if step.index < reply.first_step]
    moment = max((evidence.state_after(step.index).moment for step in steps), default=0)
    earlier = Evidence(
        layout=evidence.layout,
        baseline=evidence.history.baseline,
        segments=evidence.segments[:moment],
        content=evidence.history.content,
        steps=steps,
        conversation=evidence.conversation[:turns],
        final_message=reply.text,
        baseline_kind=evidence.baseline_kind,
        uncertain=evidence.uncertain,
    )
    earlier.gaps = evidence.gaps
    return earlier
