from pathlib import Path

import click

from replay.cli import options
from snapshot.errors import UserError


@click.command("rules")
@click.argument("wanted", metavar="[RULE]", required=False)
@options.rule_files
@options.form("markdown")
def command(wanted: str | None, rule_files: tuple[Path, ...], form: str) -> None:
    """List the rules, or explain one.

    RULE is a rule's id, or a cause.

    \b
    Example:
      replay rules
      replay rules secret_leak
    """
    from difflib import get_close_matches

    from classifiers.registry import load_rules
    from replay.cli.terminal import emit, emit_result
    from replay.report import rule_reference

    known = load_rules(rule_files)
    rules = [rule for rule in known if wanted in (None, rule.id, rule.cause)]
    if not rules:
        near = get_close_matches(wanted or "", [rule.id for rule in known], 1)
        advice = f"Did you mean {near[0]}?" if near else "`replay rules` lists them."
        raise UserError(f"There is no rule or cause {wanted!r}. {advice}")
    if form == "json":
        emit_result({"rules": [rule_reference.rule_json(rule) for rule in rules]})
    elif form == "markdown":
        emit(rule_reference.rules_markdown(rules))
    elif wanted == rules[0].id:
        emit(rule_reference.rule_text(rules[0]))
    else:
        emit(rule_reference.rules_text(rules))
