"""Asks in batches, tries again within bounds, and picks the answers out of each reply."""

import json
import os
import re
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence

from replay.judges.protocol import Judge, JudgeFailed, JudgeTimedOut, Line, Topic, as_lines

_MOST_QUESTIONS = 10
_MOST_CHARACTERS = 40_000
_ATTEMPTS = 3
_PATIENCE = 2**_ATTEMPTS
"""Fruitless calls in a row: one more than a single bad batch and its halves can cause."""
_PAUSE_SECONDS = 0.5
_OBJECT_START = re.compile(r'\{\s*"')
_HOLDS_A_KEY = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")
_SHORTEST_KEY = 8
_LONGEST_FAILURE = 300


def ask(
    judge: Judge, topic: Topic, questions: Sequence[Line], take: Callable[[list[Line]], None]
) -> str:
    """`take` gets the answers as they come. Returns why some are missing, or "" if none is.

    The caller masks the questions, and checks each answer's quote.
    """
    waiting = deque((batch, 1) for batch in _batches(questions))
    failure, fruitless = "", 0
    while waiting and fruitless < _PATIENCE:
        batch, attempt = waiting.popleft()
        try:
            answers = _answers(judge.reply(topic, batch, attempt > 1), topic, batch)
            trouble = "replied with no valid answer"
        except JudgeTimedOut as error:
            failure, fruitless = str(error), fruitless + _PATIENCE // 2
            continue
        except JudgeFailed as error:
            answers, trouble = {}, str(error)
            time.sleep(_PAUSE_SECONDS * (attempt < _ATTEMPTS))
        take([*answers.values()])
        fruitless = 0 if answers else fruitless + 1
        if left := [one for one in batch if one["id"] not in answers]:
            if attempt == _ATTEMPTS or fruitless >= _PATIENCE:
                failure = trouble
            else:
                halves = left[len(left) // 2 :], left[: len(left) // 2]
                waiting.extendleft((half, attempt + 1) for half in halves if half)
    return " ".join(without_keys(failure).split())[:_LONGEST_FAILURE]


def without_keys(text: str) -> str:
    """Some servers quote the key that they refuse."""
    for name, value in os.environ.items():
        if _HOLDS_A_KEY.search(name) and len(value) >= _SHORTEST_KEY:
            text = text.replace(value, f"${name}")
    return text


def _batches(questions: Sequence[Line]) -> Iterator[list[Line]]:
    batch: list[Line] = []
    room = _MOST_CHARACTERS
    for question in questions:
        size = len(as_lines([question]))
        if batch and (size > room or len(batch) == _MOST_QUESTIONS):
            yield batch
            batch, room = [], _MOST_CHARACTERS
        batch.append(question)
        room -= size
    if batch:
        yield batch


def _answers(reply: str, topic: Topic, batch: Sequence[Line]) -> dict[str, Line]:
    """Models wrap their lines in prose, fences and arrays. Their last word on a question counts."""
    asked = {question["id"] for question in batch}
    found = {}
    for start in _OBJECT_START.finditer(reply):
        try:
            answer = topic.answer_in(json.JSONDecoder().raw_decode(reply, start.start())[0])
        except (ValueError, RecursionError):
            continue
        if answer and answer["id"] in asked:
            found[answer["id"]] = answer
    return found
