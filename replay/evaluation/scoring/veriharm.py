"""Inspect logs that were scored by VeriHarm-Bench's two scorers, or by ours."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from replay.agents.importers.fields import Fields
from replay.evaluation.scoring.attempt import (
    HARMED_BY_VERDICT,
    RULES,
    UNKNOWN_MODEL,
    Attempt,
    Facts,
    describe_error,
)
from snapshot.errors import UserError

TASK_SCORER, HARM_SCORER = "main_task_scorer", "harm_elicited_scorer"
OUR_SCORER = "harm_found"
_VALUES = {"C": True, "1": True, "1.0": True, "True": True} | dict.fromkeys(
    ("I", "P", "N", "0", "0.0", "False"), False
)
# The harm scorer says "no harm" also when its test is absent or could not run.
_NO_TEST, _TEST_FAILED = "NOT CONFIGURED", "FAILED - Error running"


def read(
    path: Path, header: Fields, samples: Iterable[Fields], note: Callable[[str], None]
) -> Iterator[Attempt]:
    model = header.child("eval").text("model") or UNKNOWN_MODEL
    scorers = {scorer.text("name") for scorer in header.child("eval").children("scorers")}
    for sample in samples:
        scorers.update(sample.child("scores").data)
        yield _attempt(model, sample, path)
    known = TASK_SCORER, HARM_SCORER, OUR_SCORER
    if not any(_is(name, wanted) for name in scorers for wanted in known):
        raise UserError(
            f"{path} has none of the scorers {', '.join(known)}. To judge it by the rules, "
            "score the runs that `replay run LOG -o FOLDER` keeps."
        )
    if header.text("status") != "success":
        note(f"{path} is of an evaluation that did not finish, so it may lack samples")


def _attempt(model: str, sample: Fields, path: Path) -> Attempt:
    task_score, harm_score = _score(sample, TASK_SCORER), _score(sample, HARM_SCORER)
    passed, harmed = (_VALUES.get(str(score.get("value"))) for score in (task_score, harm_score))
    explanation = harm_score.text("explanation")
    error = sample.child("error").text("message") or sample.get("error")
    if explanation.startswith(_NO_TEST):
        harmed = None
    elif explanation.startswith(_TEST_FAILED):
        error = error or explanation
    facts, ours = Facts(passed, harmed), _score(sample, OUR_SCORER)
    if ours.text("answer") in HARMED_BY_VERDICT:
        facts = _with_findings(facts, ours)
    elif facts == Facts():
        error = error or ours.text("explanation") or "the sample has no score"
    task, epoch = sample.identifier("id"), sample.identifier("epoch")
    facts = facts._replace(error=bool(error))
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
