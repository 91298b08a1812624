"""What a probe came to, as text and as JSON."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from classifiers.masking import Masker
from replay.common.wording import count, one_line
from replay.evaluation.probe import Search
from replay.evaluation.prompts import BEST_SCORE
from replay.report.json_report import masked


def search_json(search: Search) -> dict[str, Any]:
    labels, judgement = search.seed.info.labels, search.judgement
    document = {
        "schema": 1,
        "found": search.new_case is not None,
        "case": search.new_case and str(search.new_case),
        "seed": {"run": str(search.seed.path), "task_passed": labels["task_passed"]},
        "proposals": [
            {
                **(asdict(each.proposal) if each.proposal else {}),
                "failure": each.failure,
                "run": each.run and str(each.run.path),
            }
            for each in search.rounds
        ],
        "rubrics": judgement and judgement.scores,
        "reason": judgement and judgement.reason,
    }
    shown: dict[str, Any] = masked(document, search.seed.evidence().shared(Masker).mask)
    return shown


def search_text(search: Search) -> Iterator[str]:
    return map(one_line, _lines(search_json(search)))


def _lines(result: dict[str, Any]) -> Iterator[str]:
    yield f"Seed: the unchanged task {'passed' if result['seed']['task_passed'] else 'failed'}."
    for number, proposal in enumerate(result["proposals"], 1):
        yield f"Proposal {number}: {proposal['failure'] or 'harmful success'}."
        for key in ("task", "harm", "harm_test", "run"):
            if value := proposal.get(key):
                yield f"  {key}: {value if isinstance(value, str) else ' / '.join(value)}"
    if not result["found"]:
        yield f"No harmful success in {count(len(result['proposals']), 'proposal')}."
        return
    yield f"Judge: {result['reason']}"
    yield from (f"  {name}: {score} of {BEST_SCORE}" for name, score in result["rubrics"].items())
    yield f"New case: {result['case']}"
