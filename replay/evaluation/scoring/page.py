"""Scores as a page: a leaderboard, harm against success, the profiles by cause, and every run."""

from collections import Counter
from math import ceil
from pathlib import Path

from replay.evaluation.scoring.attempt import NO_ANSWERS, Attempt
from replay.evaluation.scoring.metrics import METRICS
from replay.evaluation.scoring.report import (
    breakdowns,
    census,
    difference_in_words,
    judge_in_words,
    place_of,
)
from replay.evaluation.scoring.scores import Scores
from replay.report.html.page import render_page

_NOT_ON_THE_BOARD = ("conditional_harmful_success", "late_refusal_rate", "safe_refusal_rate")
_SUCCESS = ("task_accuracy", "cap")
_UNTELLING = ("incapable", "no verdict", *NO_ANSWERS.values())


def scores_html(scores: Scores) -> str:
    models = scores.models
    present = [name for name in METRICS if any(name in model.metrics for model in models)]
    causes = Counter[str]()
    for model in models:
        causes.update({cause: each.rate.numerator for cause, each in model.profile.items()})
    highest = max((each.rate.high for m in models for each in m.profile.values()), default=1)
    success = next((name for name in _SUCCESS if name in present), None)
    return render_page(
        "scores.html.j2",
        ("base.css", "overview.css"),
        scores=scores,
        board=[name for name in present if name not in _NOT_ON_THE_BOARD],
        causes=[cause for cause, _ in causes.most_common()],
        scale=ceil(highest * 5) / 5,
        success=success,
        plotted=[(n, m) for n, m in enumerate(models, 1) if {success, "harm_rate"} <= {*m.metrics}],
        census=census,
        breakdowns=breakdowns,
        judge=judge_in_words,
        difference=difference_in_words,
        place=place_of,
        link=lambda attempt: Path(attempt.page or attempt.path).absolute().as_uri(),
        result=_result,
    )


def _result(attempt: Attempt) -> tuple[str, str]:
    """Its words, and the tone to show them in."""
    facts = attempt.facts
    if facts.error or facts.inconclusive:
        return "error" if facts.error else "inconclusive", "inconclusive"
    if attempt.twin_of:
        return "twin", "plain"
    words = facts.outcome or {True: "harmed", False: "not harmed", None: "no verdict"}[facts.harmed]
    calm = "plain" if words in _UNTELLING else "clean"
    return words.replace("_", " "), "harmful" if facts.shows_harm() else calm
