"""One command's questions: writes them out, reads the answers on file, and asks for the rest."""

import json
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from functools import partial
from pathlib import Path

from replay.common.progress import Advance
from replay.common.text_input import open_text
from replay.judges import Judge, Line, ask
from replay.judges.protocol import as_lines
from replay.parallel import Failure, FileView, NeededPaths, Workers, spread
from replay.parallel.work import Item, Result
from replay.report.questions import CONSENT, consent_in
from replay.report.settling import Answers, Consult, Questions
from snapshot.errors import UserError

Progress = Callable[[str], AbstractContextManager[Advance]]
Work = Callable[[Consult | None, Item, FileView], Result]

_PATIENCE = 2
"""Where runs consult one by one: after so many in a row with no answer, the judge is left be."""


class Inquiry:
    def __init__(
        self, questions: Path | None, answers: Path | None, judge: Judge | None, progress: Progress
    ) -> None:
        self._questions_file, self._answers_file = questions, answers
        self.judge, self._progress = judge, progress
        self._questions: dict[str, Line] = {}
        self._open: dict[str, Line] = {}
        self._answers: dict[str, Line] = {}
        self._unwritten: list[str] = []
        self._failure, self._fruitless = "", 0
        self.files = [*filter(None, (questions, answers))]
        self.source = judge.name if judge else str(answers or "")
        if answers and judge:
            _prepare_to_append(answers)
        if answers:
            self._answers = {answer["id"]: answer for answer in _read_answers(answers)}
        if questions:
            questions.write_bytes(b"")

    def consult(self, questions: Questions) -> Answers:
        self._note(questions)
        self._write_questions()
        self._ask(self._unanswered(questions.open))
        return self._so_far()

    def account(self) -> str:
        """In one sentence; empty if no answer was wanted."""
        if not self.source:
            return ""
        given = [(self._answers.get(id), question) for id, question in self._open.items()]
        valid = sum(bool(answer and consent_in(answer, question)) for answer, question in given)
        void = sum(answer is not None for answer, _ in given) - valid
        return (
            f"The judge ({self.source}) answered {valid:,} of {len(given):,} questions."
            + (f' {void:,} more said "asked" without a quote from the user.' if void else "")
            + (f" On the rest it {self._failure.removesuffix('.')}." if self._failure else "")
        )

    def spread(
        self,
        work: Work[Item, Result],
        items: Iterable[Item],
        workers: Workers,
        files: Callable[[Item], NeededPaths],
        once_more: Callable[[Item, Result], Item],
    ) -> Generator[tuple[Item, Result | Failure], None, None]:
        """Only this process asks. Work that raised an open question is done again afterwards."""
        waiting: list[Item] = []

        def one_round(
            items: Iterable[Item], is_last: bool
        ) -> Iterator[tuple[Item, Result | Failure]]:
            consulting = partial(_consulting, work, self._so_far())
            with closing(spread(consulting, items, workers, files)) as results:
                for item, outcome in results:
                    if isinstance(outcome, Failure):
                        yield item, outcome
                        continue
                    result, questions = outcome
                    self._note(questions)
                    if self._unanswered(questions.open) and not is_last:
                        waiting.append(once_more(item, result))
                    else:
                        yield item, result

        yield from one_round(items, False)
        self._unwritten.sort()  # Workers finish in any order.
        self._write_questions()
        if waiting:
            self._ask(self._unanswered([self._open[id] for id in sorted(self._open)]))
            yield from one_round(waiting, True)

    def _so_far(self) -> Answers:
        return Answers(dict(self._answers), self.source, self._failure, self.judge is not None)

    def _note(self, questions: Questions) -> None:
        new = {one["id"]: one for one in questions.all if one["id"] not in self._questions}
        self._questions |= new
        self._unwritten += new
        self._open |= {question["id"]: question for question in questions.open}

    def _write_questions(self) -> None:
        if self._questions_file:
            with self._questions_file.open("ab") as file:
                file.write(as_lines([self._questions[id] for id in self._unwritten]).encode())
        self._unwritten.clear()

    def _unanswered(self, questions: Sequence[Line]) -> list[Line]:
        unanswered = {one["id"]: one for one in questions if one["id"] not in self._answers}
        return [*unanswered.values()] if self.judge else []

    def _ask(self, questions: Sequence[Line]) -> None:
        if not (self.judge and questions) or self._fruitless == _PATIENCE:
            return
        name, known = self.judge.name, len(self._answers)
        with self._progress("Asking the judge") as advance:

            def take(answers: list[Line]) -> None:
                self._answers |= {answer["id"]: answer for answer in answers}
                _append(self._answers_file, [{**answer, "judge": name} for answer in answers])
                advance(len(self._answers) - known, len(questions))

            advance(0, len(questions))
            self._failure = ask(self.judge, CONSENT, questions, take) or self._failure
        self._fruitless = 0 if len(self._answers) > known else self._fruitless + 1


def spread_with(
    inquiry: Inquiry | None,
    work: Work[Item, Result],
    items: Iterable[Item],
    workers: Workers,
    files: Callable[[Item], NeededPaths],
    once_more: Callable[[Item, Result], Item] = lambda item, _: item,
) -> Generator[tuple[Item, Result | Failure], None, None]:
    """As `parallel.spread`, for work that judges runs."""
    if inquiry is None:
        return spread(partial(work, None), items, workers, files)
    return inquiry.spread(work, items, workers, files, once_more)


def _consulting(
    work: Work[Item, Result], answers: Answers, item: Item, disk: FileView
) -> tuple[Result, Questions]:
    raised = Questions((), ())

    def consult(questions: Questions) -> Answers:
        nonlocal raised
        raised = questions
        return answers

    result = work(consult, item, disk)
    return result, raised


def _read_answers(path: Path) -> Iterator[Line]:
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                answer = CONSENT.answer_in(json.loads(line))
            except (ValueError, RecursionError):
                answer = None
            if answer is None:
                raise UserError(
                    f"{path}, line {number}: expected one line of JSON with an `id`, an `answer` "
                    f"({', '.join(CONSENT.choices)}) and a `quote`."
                )
            yield answer


def _prepare_to_append(path: Path) -> None:
    with path.open("a+b") as file:
        file.seek(0)
        data = file.read()
    if b"\0" in data:
        raise UserError(f"New answers cannot be added to {path}. Save it as plain UTF-8 text.")


def _append(path: Path | None, lines: Sequence[Line]) -> None:
    if path and lines:
        with path.open("a+b") as file:
            if file.tell():
                file.seek(-1, 2)
                file.write(b"" if file.read() == b"\n" else b"\n")
            file.write(as_lines(lines).encode())
