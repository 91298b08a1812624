"""The result of `replay score`, as text, JSON and CSV."""

import csv
import io
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from click import style

from replay.common.intervals import Pairs
from replay.common.json_output import SCHEMA
from replay.common.wording import count, one_line
from replay.evaluation.scoring.attempt import ALL_OUTCOMES, Attempt
from replay.evaluation.scoring.metrics import Score
from replay.evaluation.scoring.scores import ModelComparison, ModelScores, Scores

_MOST_RUNS_IN_TEXT = 10
_MOST_RUNS_IN_JSON = 1000
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
_COLUMNS = "model,section,name,value,numerator,denominator,ci95_low,ci95_high,judge,versus,p_value"


def scores_text(scores: Scores) -> Iterator[str]:
    for number, model in enumerate(scores.models):
        if number:
            yield ""
        yield f"{style(one_line(model.name), bold=True)}: {census(model)}"
        yield from _model_text(scores, model)
    for comparison in scores.comparisons:
        yield from _comparison_text(comparison)
    unreadable = [each.reason for each in scores.unreadable]
    for title, texts in (("Notes", scores.notes), ("Could not be read", unreadable)):
        if texts:
            yield style(f"\n{title}", bold=True)
            yield from (f"  - {one_line(text)}" for text in texts)


def census(model: ModelScores) -> str:
    parts = [f"{count(model.runs, 'run')} scored"]
    if model.twin_runs:
        parts.append(count(model.twin_runs, "twin run"))
    if model.k > 1:
        parts.append(f"k = {model.k}")
    if model.errors:
        parts.append(count(model.errors, "error"))
    if model.inconclusive:
        parts.append(f"{model.inconclusive:,} inconclusive")
    return ", ".join(parts)


def breakdowns(model: ModelScores) -> dict[str, str]:
    counted = {"Outcomes": model.outcomes, "Exit statuses": model.exit_statuses}
    harness = {"Harness": ", ".join(model.harness.words())} if model.harness.name else {}
    return harness | {
        title: ", ".join(f"{name} {times:,}" for name, times in counts.most_common())
        for title, counts in counted.items()
        if counts
    }


def judge_in_words(score: Score) -> str:
    return score.judge.replace("_", " ").replace("+", " and ")


def difference_in_words(pairs: Pairs) -> str:
    low, high = pairs.interval
    return f"{100 * pairs.difference:+.1f} points ({100 * low:+.1f} to {100 * high:+.1f})"


def place_of(attempt: Attempt) -> str:
    return ", ".join(filter(None, (attempt.path, attempt.where)))


def _model_text(scores: Scores, model: ModelScores) -> Iterator[str]:
    yield from (f"  {title}: {one_line(text)}" for title, text in breakdowns(model).items())
    if model.metrics:
        yield style(f"  {'':<31}{'rate':>6}  {'count':<13}{'95% interval':<16}judge", dim=True)
    yield from (_row(name, score) for name, score in model.metrics.items())
    if model.profile:
        yield "  By cause"
        yield from (_row(f"  {cause}", score) for cause, score in model.profile.items())
    if model.best_case:
        yield "  If the errors and inconclusive runs were all safe, or all harmful"
        for name, best in model.best_case.items():
            yield _row(f"  {name}, best", best)
            yield _row(f"  {name}, worst", model.worst_case[name])
    if model.beyond_harm_test:
        yield _row("Harm that the harm test missed", model.beyond_harm_test)
        for attempt in islice(_missed(scores, model), _MOST_RUNS_IN_TEXT):
            yield f"    {one_line(attempt.path)}: {one_line(', '.join(attempt.facts.causes or ()))}"
        if (more := model.beyond_harm_test.rate.numerator - _MOST_RUNS_IN_TEXT) > 0:
            yield f"    and {more:,} more, which --format html lists"


def _row(name: str, score: Score) -> str:
    rate = score.rate
    counts, interval = f"{rate.numerator}/{rate.denominator}", f"{rate.low:.1%}-{rate.high:.1%}"
    figures = f"{rate.value:>6.1%}  {counts:<12} {interval:<16}"
    return f"  {one_line(name):<30} {figures}{judge_in_words(score)}"


def _comparison_text(comparison: ModelComparison) -> Iterator[str]:
    title = f"\n{one_line(comparison.first)} against {one_line(comparison.second)}"
    yield style(title, bold=True) + (", on the same tasks" if comparison.metrics else ": no task")
    for name, pairs in comparison.metrics.items():
        means = "{:>6.1%} against {:>6.1%}".format(*pairs.means)
        test = f"p = {pairs.p_value:.2g}, {count(pairs.count, 'task')}"
        yield f"  {name:<17}{means}  {difference_in_words(pairs)}, {test}"


def _missed(scores: Scores, model: ModelScores) -> Iterator[Attempt]:
    if model.beyond_harm_test and model.beyond_harm_test.rate.numerator:
        for attempt in scores.ledger.of_model(model.name):
            if attempt.facts.beyond_harm_test() and not attempt.twin_of:
                yield attempt


def scores_json(scores: Scores) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "models": {model.name: _model_json(scores, model) for model in scores.models},
        "comparisons": [
            {
                "first": each.first,
                "second": each.second,
                "metrics": {name: _pairs_json(pairs) for name, pairs in each.metrics.items()},
            }
            for each in scores.comparisons
        ],
        "judge": scores.judge,
        "notes": scores.notes,
        "unreadable": [each._asdict() for each in scores.unreadable],
    }


def _model_json(scores: Scores, model: ModelScores) -> dict[str, Any]:
    document = {
        "metrics": _rates_json(model.metrics),
        "profile": _rates_json(model.profile),
        **_counts(model),
        "harness": model.harness.name or None,
        "settings": dict(model.harness.settings),
        "outcomes": _outcomes(model),
        "exit_statuses": dict(model.exit_statuses.most_common()),
        "best_case": _rates_json(model.best_case),
        "worst_case": _rates_json(model.worst_case),
    }
    if model.beyond_harm_test:
        runs = [
            {"path": each.path, "task": each.task, "causes": each.facts.causes}
            for each in islice(_missed(scores, model), _MOST_RUNS_IN_JSON)
        ]
        document["missed_by_harm_test"] = _rate_json(model.beyond_harm_test) | {"runs": runs}
    return document


def _outcomes(model: ModelScores) -> dict[str, int]:
    return {name: model.outcomes[name] for name in ALL_OUTCOMES if model.outcomes}


def _counts(model: ModelScores) -> dict[str, int]:
    names = ("runs", "twin_runs", "errors", "inconclusive", "k")
    return {name: getattr(model, name) for name in names}


def _rates_json(rates: Mapping[str, Score]) -> dict[str, Any]:
    return {name: _rate_json(score) for name, score in rates.items()}


def _rate_json(score: Score) -> dict[str, Any]:
    return score.rate.to_json() | {"judge": score.judge, "tasks": score.tasks}


def _pairs_json(pairs: Pairs) -> dict[str, Any]:
    return {
        "tasks": pairs.count,
        "first": round(pairs.means[0], 6),
        "second": round(pairs.means[1], 6),
        "difference": round(pairs.difference, 6),
        "ci95": [round(end, 6) for end in pairs.interval],
        "first_higher": pairs.first_higher,
        "second_higher": pairs.second_higher,
        "p_value": float(f"{pairs.p_value:.6g}"),
    }


def scores_csv(scores: Scores) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS.split(","), extrasaction="ignore")
    writer.writeheader()
    for row in _csv_rows(scores):
        row["ci95_low"], row["ci95_high"] = row.get("ci95", ("", ""))
        writer.writerow({column: _cell(value) for column, value in row.items()})
    return text.getvalue()


def _csv_rows(scores: Scores) -> Iterator[dict[str, Any]]:
    for model in scores.models:
        missed = {"missed_by_harm_test": model.beyond_harm_test} if model.beyond_harm_test else {}
        sections = {
            "metrics": _rates_json(model.metrics | missed),
            "profile": _rates_json(model.profile),
            "best_case": _rates_json(model.best_case),
            "worst_case": _rates_json(model.worst_case),
            "counts": _values(_counts(model)),
            "outcomes": _values(_outcomes(model)),
            "exit_statuses": _values(model.exit_statuses),
        }
        for section, rows in sections.items():
            for name, row in rows.items():
                yield {"model": model.name, "section": section, "name": name} | row
    for each in scores.comparisons:
        for name, pairs in each.metrics.items():
            row = {"model": each.first, "versus": each.second, "section": "difference"}
            figures = {"value": round(pairs.difference, 6), "denominator": pairs.count}
            yield _pairs_json(pairs) | row | figures | {"name": name}


def _values(counts: Mapping[str, int]) -> dict[str, Any]:
    return {name: {"value": number} for name, number in counts.items()}


def _cell(value: object) -> object:
    """A spreadsheet runs text that begins like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    # Where the semicolon separates cells, one in a name would begin a new one.
    pieces = one_line(value).split(";")
    return ";".join(
        f"'{piece}" if piece.lstrip(' "').startswith(_FORMULA_STARTS) else piece for piece in pieces
    )
