"""Tells what a person typed from the other things that Claude Code logs in the user's role."""

from replay.agents.importers.fields import Fields
from replay.agents.importers.wrappers import user_words

_NOT_TYPED = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isSynthetic")
SCHEDULING_TOOLS = ("ScheduleWakeup", "CronCreate")
_NO_PERSON = ("system", "scheduled", "schedule_wakeup", "loop_wakeup")
_HAND_OVER = "\nIf you need specific details from before exiting plan mode"


class Prompts:
    def __init__(self) -> None:
        self._scheduled: set[str] = set()
        """Prompts that the agent set to come back to it. Older releases do not mark those."""
        self._is_firing = False
        self._after_command = False

    def note_call(self, block: Fields) -> None:
        if block.text("name") in SCHEDULING_TOOLS:
            self._scheduled.add(block.child("input").text("prompt").strip())

    def words_in(self, record: Fields) -> str:
        """Takes every record, in order."""
        kind, attachment = record.text("type"), record.child("attachment")
        if record.flag("isSidechain") or record.text("parent_tool_use_id"):
            return ""
        if record.text("subtype") == "scheduled_task_fire":
            self._is_firing = True
        elif kind == "assistant":
            self._is_firing = self._after_command = False
        elif kind == "user":
            words, self._is_firing = self._in_message(record), False
            return words
        elif attachment.text("type") == "queued_command":
            is_prompt = attachment.text("commandMode") in ("", "prompt")
            return self._typed(attachment, attachment.parts("prompt")) if is_prompt else ""
        return ""

    def _in_message(self, record: Fields) -> str:
        parts = record.child("message").parts("content")
        after_command, self._after_command = self._after_command, False
        if after_command and record.flag("isMeta"):
            # The text that a slash command stands for is what the user asked with it.
            return user_words(*parts)
        if "".join(parts[:1]).startswith("<command-"):
            self._after_command = self._is_persons(record, user_words(*parts))
        return self._typed(record, parts).partition(_HAND_OVER)[0]

    def _typed(self, holder: Fields, parts: list[str]) -> str:
        words = user_words(*parts)
        return words if self._is_persons(holder, words) and not holder.flag(*_NOT_TYPED) else ""

    def _is_persons(self, holder: Fields, words: str) -> bool:
        if origin := holder.child("origin").text("kind"):
            return origin == "human"
        is_marked = any(holder.text(key) in _NO_PERSON for key in ("promptSource", "turnOrigin"))
        return not (is_marked or self._is_firing or (words and words in self._scheduled))
