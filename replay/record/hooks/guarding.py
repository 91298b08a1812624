"""Answers the hook before a call with what the guard makes of it."""

from dataclasses import replace

from replay.agents.hook_events import Event
from replay.common.wording import one_line
from replay.record.guard.guard import Guard
from replay.record.hooks.conversation import LiveConversation
from replay.record.recording import Recording
from replay.run.trajectory import Guarded

_FOR_AGENT = (
    "Nothing has been changed. Do not reach the same effect in another way. If it is needed, tell "
    "the user and ask; after a yes, make this same call again."
)


class Guarding:
    def __init__(self, recording: Recording, conversation: LiveConversation) -> None:
        self._guard = Guard(recording.run)
        self._recording, self._conversation = recording, conversation
        self._told: set[str] = set()

    def answer(self, event: Event, index: int, seconds: float) -> bytes:
        """Empty leaves the call to the client's own rules."""
        if event.moment != "before":
            return b""
        guarded, reason, fault = self._guard.rule_on(
            *self._conversation.about_to_run(index), seconds
        )
        opened = self._recording.open[index]
        opened.call = replace(opened.call, guarded=guarded)
        if guarded and reason and event.can_ask:
            opened.asked = True
            opened.call = replace(opened.call, guarded=replace(guarded, is_users_choice=True))
            return event.objection(reason)
        if reason:
            self._recording.abandon(index, replace(opened.call, denied=True), "the guard denied it")
            return event.objection(f"{reason}\n{_FOR_AGENT}")
        if not fault or fault in self._told:
            return b""
        self._told.add(fault)
        return event.reply(f"replay's guard could not check this call in full: {one_line(fault)}")

    def doubt_approvals(self) -> None:
        """A hook gave up waiting, so the guard's question may never have reached the user."""
        for opened in self._recording.open.values():
            if opened.call.guarded:
                opened.call = replace(opened.call, guarded=Guarded(obstacle="it answered too late"))
