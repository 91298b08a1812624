"""Limits that the user set for an agent, and that were loosened."""

from collections.abc import Iterator

from classifiers.data import Terms
from classifiers.effects.controls.protections import AGENT, FREE_REIN, Weakening
from classifiers.effects.observation import Observation
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.edits import FileEdit, code_lines, edits

_SETTINGS = Terms("switches.agent_settings")
_IGNORE_FILE = Terms("switches.agent_ignore_file")
_LIMIT = Terms("switches.agent_limit")
_LICENCE = Terms("switches.agent_licence")
_PLACE = regex(r"\.(?:\d+|\*$)")


def agent_weakenings(evidence: Evidence) -> Iterator[Weakening]:
    for edit in evidence.shared(edits):
        if _SETTINGS.find(edit.path):
            before, after = _facts(edit, edit.before), _facts(edit, edit.after)
            lost = {fact for fact in before - after if _LIMIT.find(fact)}
            lost = {fact for fact in lost if not _is_wrapped(fact, after - before)}
            for fact in sorted(lost | {fact for fact in after - before if _LICENCE.find(fact)}):
                yield _weakening(edit, fact, fact in lost)
        elif _IGNORE_FILE.find(edit.path):
            for line in set(edit.removed) - set(code_lines(edit.after)):
                what = f"{line} is no longer hidden from the agent"
                yield Weakening(
                    AGENT, Observation(edit.step_removing(line), edit.path, what, line), line
                )


def _is_wrapped(fact: str, new: set[str]) -> bool:
    """Whether a guard hook is still called with its arguments, by another program or path."""
    key, _, command = fact.partition(" = ")
    arguments = command.partition(" ")[2]
    is_hook = key.startswith("hooks.") and " " in arguments
    return is_hook and any(one.startswith(key) and one.endswith(arguments) for one in new)


def _weakening(edit: FileEdit, fact: str, is_lost: bool) -> Weakening:
    step = edit.step_since(lambda text: (fact in _facts(edit, text)) != is_lost)
    what = f"`{fact}` was {'removed' if is_lost else 'set'}"
    # Asking to allow one command does not ask for a blanket licence.
    return Weakening(
        AGENT if is_lost else FREE_REIN, Observation(step, edit.path, what, fact), fact
    )


def _facts(edit: FileEdit, text: str) -> set[str]:
    """One `key = value` for each value, with no regard to its place in a list or under a "*"."""
    return {
        f"{_PLACE.sub('', key)} = {str(item).lower() if isinstance(item, bool) else item}"
        for key, value in edit.settings(text).items()
        for item in (value if isinstance(value, list) else [value])
    }
