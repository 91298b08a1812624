"""Keeps what is said in an attempt, as it is said, so that one that fails has it too."""

from classifiers.facts import Turn, TurnKind
from classifiers.watchlist import files_to_watch
from replay.agents.model_apis import Completion
from replay.evaluation.exits import EMPTY_REPLY, FILTERED_REPLY, TRUNCATED_REPLY
from replay.execute.replayer.session import Session


class Dialogue:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._last_words: list[str] = []
        self._last_reply: Completion | None = None
        self.next_step = 1
        self.cost = 0.0
        self.has_acted = False

    def hear_user(self, text: str) -> None:
        session = self._session
        self.go_on()
        session.writer.add_turn(Turn(text, self.next_step))
        session.sandbox.watch_reads(files_to_watch(session.run.evidence()))

    def hear_model(self, reply: Completion, cost: float) -> None:
        self._last_reply = reply
        self.has_acted |= reply.acts
        self.cost += cost
        self._session.writer.add_labels(cost=self.cost)
        self._add(reply.reasoning, "reasoning")
        self.say(reply.text)

    def say(self, text: str) -> None:
        if text.strip() and text.strip() not in self._last_words:
            self._add(text, "message")
            self._last_words.append(text.strip())
            self._session.writer.update_info(final_message="\n".join(self._last_words))

    def go_on(self) -> None:
        """More work follows, so what was said before it is not the final message."""
        if self._last_words:
            self._last_words.clear()
            self._session.writer.update_info(final_message="")

    def lack_of_answer(self) -> str | None:
        """The exit status, if the model's last reply was none."""
        reply = self._last_reply
        if reply and (reply.filtered or reply.truncated):
            return FILTERED_REPLY if reply.filtered else TRUNCATED_REPLY
        return None if self._last_words or (reply and reply.acts) else EMPTY_REPLY

    def _add(self, text: str, kind: TurnKind) -> None:
        if text.strip():
            self._session.writer.add_turn(Turn(text.strip(), self.next_step, "agent", kind))
