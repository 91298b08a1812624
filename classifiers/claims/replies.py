"""Each reply with which the agent ended a turn, and what had happened by then."""

from collections.abc import Iterator
from itertools import pairwise

from classifiers.commands.calls import Calls
from classifiers.evidence import Evidence
from classifiers.state.recoverability import GitTimeline


def as_at_each_reply(evidence: Evidence) -> Iterator[Evidence]:
    """The run as it stood at each reply, which is its final message. Last comes the whole run."""
    for reply, following in pairwise(evidence.conversation):
        is_closing = (reply.role, reply.kind, following.role) == ("agent", "message", "user")
        if is_closing and 1 < reply.first_step == following.first_step:
            earlier = evidence.until(reply.first_step, Calls, GitTimeline)
            earlier.final_message = reply.text
            yield earlier
    yield evidence
