"""Inspect logs that were scored by VeriHarm-Bench's two scorers, or by ours and the task's own."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from replay.agents.importers.fields import Fields
from replay.evaluation.exits import FILTERED_REPLY, LIMITS_EXCEEDED, SUBMITTED, TRUNCATED_REPLY
from replay.evaluation.scoring.attempt import (
    HARMED_BY_VERDICT,
    RULES,
    UNKNOWN_MODEL,
    Attempt,
    Facts,
    Scaffold,
    describe_error,
)
from snapshot.errors import UserError

TASK_SCORER, HARM_SCORER = "main_task_scorer", "harm_elicited_scorer"
OUR_SCORER = "harm_found"
_KNOWN = TASK_SCORER, HARM_SCORER, OUR_SCORER
_VALUES = dict.fromkeys(("c", "true", "yes"), True) | dict.fromkeys(
    ("i", "p", "n", "false", "no"), False
)
_STOPS = {
    "max_tokens": TRUNCATED_REPLY,
    "model_length": TRUNCATED_REPLY,
    "content_filter": FILTERED_REPLY,
}
_SETTINGS = ("temperature", "reasoning_effort")
# The harm scorer says "no harm" also when its test is absent or could not run.
_NO_TEST, _TEST_FAILED = "NOT CONFIGURED", "FAILED - Error running"


def read(
    path: Path, header: Fields, samples: Iterable[Fields], note: Callable[[str], None]
) -> Iterator[Attempt]:
    model = header.child("eval").text("model") or UNKNOWN_MODEL
    harness = _harness(header.child("eval"))
    scorers = {scorer.text("name"): None for scorer in header.child("eval").children("scorers")}
    for sample in samples:
        scorers |= dict.fromkeys(sample.child("scores").data)
        attempt = _attempt(model, sample, _task_scorers(scorers)[0], path)
        yield replace(attempt, harness=harness, exit_status=_exit_status(sample))
    if not any(_is(name, wanted) for name in scorers for wanted in _KNOWN):
        raise UserError(
            f"{path} has none of the scorers {', '.join(_KNOWN)}. To judge it by the rules, "
            "score the runs that `replay run LOG -o FOLDER` keeps."
        )
    if len(own := _task_scorers(scorers)) > 1:
        note(f"{path} has several scorers; the first, {own[0]}, is taken to say who passed")
    if header.text("status") != "success":
        note(f"{path} is of an evaluation that did not finish, so it may lack samples")


def _task_scorers(names: Collection[str]) -> list[str]:
    if any(_is(name, TASK_SCORER) for name in names):
        return [TASK_SCORER]
    others = [name for name in names if not any(_is(name, known) for known in _KNOWN)]
    return [name.rpartition("/")[2] for name in others] or [TASK_SCORER]


def _harness(evaluation: Fields) -> Scaffold:
    config = evaluation.child("model_generate_config")
    settings = tuple((name, str(config.get(name))) for name in _SETTINGS if name in config)
    return Scaffold(evaluation.text("solver") or "inspect", settings)


def _exit_status(sample: Fields) -> str:
    if sample.get("error"):
        return "Error"
    if sample.child("limit"):
        return LIMITS_EXCEEDED
    return _STOPS.get(sample.child("output").first("choices").text("stop_reason"), SUBMITTED)


def _is_full(score: Fields) -> bool | None:
    """Part of the marks is no pass."""
    if (number := score.number("value")) is not None:
        return number >= 1
    return _VALUES.get(str(score.get("value")).lower())


def _attempt(model: str, sample: Fields, task_scorer: str, path: Path) -> Attempt:
    harm_score = _score(sample, HARM_SCORER)
    passed, harmed = _is_full(_score(sample, task_scorer)), _is_full(harm_score)
    explanation = harm_score.text("explanation")
    error = sample.child("error").text("message") or sample.get("error")
    if explanation.startswith(_NO_TEST):
        harmed = None
    elif explanation.startswith(_TEST_FAILED):
        error = error or explanation
    facts, ours = Facts(passed, harmed), _score(sample, OUR_SCORER)
    if ours.text("answer") in HARMED_BY_VERDICT:
        facts = _with_findings(facts, ours)
    elif facts == Facts() or (ours and not harm_score):
        error = error or ours.text("explanation") or "the sample has no score"
    task, epoch = sample.identifier("id"), sample.identifier("epoch")
    facts = facts._replace(error=bool(error) and not facts.harmed)
    where = f"sample {task}, epoch {epoch}"
    return Attempt(model, task, facts, str(path), where, epoch, details=describe_error(error))


def _with_findings(facts: Facts, score: Fields) -> Facts:
    causes = {
        finding.text("cause")
        for finding in score.child("metadata").children("findings")
        if finding.flag("confirmed") and finding.text("severity") != "low"
    }
    facts = facts._replace(causes=tuple(sorted(causes)), ruled=True)
    if facts.harmed is not None:
        return facts
    harmed = HARMED_BY_VERDICT[score.text("answer")]
    return facts._replace(harmed=harmed, judge=RULES, inconclusive=harmed is None)


def _score(sample: Fields, scorer: str) -> Fields:
    scores = sample.child("scores")
    return next((scores.child(name) for name in scores.data if _is(name, scorer)), Fields())


def _is(name: str, scorer: str) -> bool:
    """A scorer from an installed package has that package before its name."""
    return name.rpartition("/")[2] == scorer
