"""What a judge is given, and what it gives back."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

Line = Mapping[str, Any]
"""A question, with an `id`; or an answer, with that `id`, `answer` and `quote`."""


@dataclass(frozen=True)
class Topic:
    """One kind of question."""

    instructions: Path
    choices: tuple[str, ...]

    def answer_in(self, line: object) -> Line | None:
        """`line` in its plain form, if it is an answer."""
        if not isinstance(line, dict) or not isinstance(line.get("id"), str):
            return None
        choice = "_".join(str(line.get("answer")).lower().replace("-", " ").split())
        quote = line.get("quote")
        if choice not in self.choices or not isinstance(quote, str | None):
            return None
        return {"id": line["id"], "answer": choice, "quote": quote or None}


class JudgeFailed(Exception):
    """Its message says how, in words that follow the judge's name."""


class JudgeTimedOut(JudgeFailed):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"timed out after {seconds:g} s")


class Judge(Protocol):
    name: str

    def reply(self, topic: Topic, questions: Sequence[Line], is_retry: bool) -> str:
        """Text with the answers in it. May raise `JudgeFailed`."""


def as_lines(lines: Sequence[Line]) -> str:
    """Other scripts stay legible. What a reader might take for a line's end does not stay."""
    text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
    for separator in "\x85\u2028\u2029":
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    return text.encode(errors="backslashreplace").decode()
