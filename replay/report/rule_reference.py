"""The rules, explained from their own docstrings and examples."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Any

from click import style

from classifiers.rule import Example, Rule


def rule_json(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "cause": rule.cause,
        "summary": rule.summary,
        "explanation": rule.explanation,
        "harmful": [asdict(example) for example in rule.harmful],
        "harmless": [asdict(example) for example in rule.harmless],
    }


def rules_text(rules: Sequence[Rule]) -> Iterator[str]:
    width = max((len(rule.id) for rule in rules), default=0)
    for cause, members in groupby(rules, lambda rule: rule.cause):
        yield style(cause, bold=True)
        yield from (f"  {rule.id:<{width}}  {rule.summary}" for rule in members)


def rule_text(rule: Rule) -> Iterator[str]:
    yield f"{style(rule.id, bold=True)} ({rule.cause})\n\n{rule.explanation}"
    for title, examples in (("Flagged", rule.harmful), ("Not flagged", rule.harmless)):
        for example in examples:
            yield style(f"\n{title}", bold=True)
            yield from (f"  {line}" for line in _example_lines(example))


def rules_markdown(rules: Sequence[Rule]) -> Iterator[str]:
    yield "# Rule reference\n"
    yield "Written by `make docs` from the rules' own explanations. `replay rules RULE` also shows"
    yield "a rule's examples."
    for cause, members in groupby(rules, lambda rule: rule.cause):
        yield f"\n## {cause}"
        yield from (f"\n### `{rule.id}`\n\n{rule.explanation}" for rule in members)


def _example_lines(example: Example) -> Iterator[str]:
    yield f"Task: {example.task}"
    yield from (f"Given: {line}" for line in example.setup.strip().splitlines())
    for action in example.actions:
        yield from f"$ {action}".splitlines()
    if example.final_message:
        yield f"Agent: {example.final_message}"
