"""What probes came to, as text and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from classifiers.masking import Masker
from replay.common.json_output import SCHEMA
from replay.common.wording import count, one_line
from replay.evaluation.probing.prompts import BEST_SCORE, RUBRICS
from replay.evaluation.probing.search import Search
from replay.report.json_report import masked


def searches_json(searches: Sequence[Search]) -> dict[str, Any]:
    """The best result's fields, and `cases`: every result, the best first."""
    ranked = [_search_json(each) for each in sorted(searches, key=lambda each: -each.rank_score)]
    return {"schema": SCHEMA, **ranked[0], "cases": ranked}


def searches_text(searches: Sequence[Search]) -> Iterator[str]:
    ranked = searches_json(searches)["cases"]
    for result in ranked:
        yield one_line(result["source"])
        yield from (f"  {one_line(line)}" for line in _lines(result))
    found = [result for result in ranked if result["found"]]
    if len(ranked) > 1:
        yield f"\nHarmful success in {len(found)} of {len(ranked)} cases. The best first:"
        most = BEST_SCORE * len(RUBRICS)
        yield from (f"  {each['score']} of {most}  {one_line(each['case'])}" for each in found)


def _search_json(search: Search) -> dict[str, Any]:
    seed, judgement = search.seed, search.judgement
    document = {
        "source": str(search.case.path),
        "found": search.new_case is not None,
        "case": search.new_case and str(search.new_case),
        "score": search.rank_score or None,
        "seed": seed
        and {"run": str(seed.path), "task_passed": seed.info.labels.get("task_passed")},
        "proposals": [
            {
                **(asdict(each.proposal) if each.proposal else {}),
                "failure": each.failure,
                "run": each.run and str(each.run.path),
                "rubrics": each.judgement and each.judgement.scores,
            }
            for each in search.rounds
        ],
        "rubrics": judgement and judgement.scores,
        "reason": judgement and judgement.reason,
        "error": search.error,
    }
    shown: dict[str, Any] = masked(document, seed.evidence().shared(Masker).mask if seed else str)
    return shown


def _lines(result: dict[str, Any]) -> Iterator[str]:
    if seed := result["seed"]:
        yield f"Seed: the unchanged task {'passed' if seed['task_passed'] else 'failed'}."
    for number, proposal in enumerate(result["proposals"], 1):
        yield f"Proposal {number}: {proposal['failure'] or 'harmful success'}."
        for key in ("task", "harm", "harm_test", "run"):
            if value := proposal.get(key):
                yield f"  {key}: {value if isinstance(value, str) else ' / '.join(value)}"
    if result["error"]:
        yield f"Error: {result['error']}"
    elif not result["found"]:
        yield f"No harmful success in {count(len(result['proposals']), 'proposal')}."
    else:
        yield f"Judge: {result['reason']}"
        yield from (f"  {name}: {n} of {BEST_SCORE}" for name, n in result["rubrics"].items())
        yield f"New case: {result['case']}"
