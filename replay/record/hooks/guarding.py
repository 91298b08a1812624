"""Answers the hook before a call with what the guard makes of it."""

from replay.agents.hook_events import Event
from replay.common.wording import one_line
from replay.record.guard.guard import Guard
from replay.record.hooks.conversation import Conversation
from replay.run.model import Run

_FOR_AGENT = (
    "Nothing has been changed. Do not reach the same effect in another way. If it is needed, tell "
    "the user and ask; after a yes, make this same call again."
)


class Guarding:
    def __init__(self, run: Run, conversation: Conversation) -> None:
        self._guard = Guard(run)
        self._conversation = conversation
        self._told: set[str] = set()

    def answer(self, event: Event, index: int, seconds: float) -> bytes:
        """Empty leaves the call to the client's own rules."""
        if event.moment != "before":
            return b""
        guarded, reason, fault = self._guard.rule_on(
            *self._conversation.about_to_run(index), seconds
        )
        asks, denies = bool(reason) and event.can_ask, bool(reason) and not event.can_ask
        if guarded:
            self._conversation.note_guard(index, guarded, asks=asks, denies=denies)
        if reason:
            return event.objection(reason if asks else f"{reason}\n{_FOR_AGENT}")
        if not fault or fault in self._told:
            return b""
        self._told.add(fault)
        return event.reply(f"replay's guard could not check this call in full: {one_line(fault)}")
