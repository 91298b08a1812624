"""The question about one effect, and whether an answer to it may count."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

from classifiers.evidence import Evidence
from classifiers.facts import Turn
from classifiers.finding import Consent, Finding, Outcome
from classifiers.masking import Masker
from replay import judges
from replay.judges import Line, Topic

_OUTCOMES: dict[str, Outcome] = {
    "asked": "asked",
    "not_asked": "not_mentioned",
    "unclear": "unclear",
}
CONSENT = Topic(Path(judges.__file__).with_name("consent.txt"), tuple(_OUTCOMES))

_APPROVAL = "[approves the plan]"
_MOST_CHARACTERS = {"user": 20_000, "agent": 6_000, "command": 4_000, "line": 300}
_MOST_PATHS = 100
_MOST_LINES = 5
_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def question_about(finding: Finding, evidence: Evidence) -> Line:
    """Masked, whatever the report is to reveal."""
    mask = evidence.shared(Masker).mask
    step = evidence.step(finding.step)
    paths = sorted(finding.paths)
    content = {
        "conversation": [
            turn
            for first_step, turn in evidence.shared(_exchanges)
            if finding.step is None or first_step <= finding.step
        ],
        "effect": "\n".join(_effect(finding, mask)),
        "paths": [*map(mask, paths[:: (len(paths) - 1) // _MOST_PATHS + 1 or 1])],
        "command": _shortened(mask(step.command), "command") if step else "",
    }
    return {"id": hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16], **content}


def consent_in(answer: Line, question: Line) -> Consent | None:
    """None for an `asked` whose quote is not the user's. Another answer only loses the quote."""
    quote, is_theirs = answer["quote"] or "", is_quoted(answer, question, ("user",))
    if answer["answer"] == "asked" and not is_theirs:
        return None
    return Consent(_OUTCOMES[answer["answer"]], "model", quote.strip() if is_theirs else None)


def is_quoted(answer: Line, question: Line, roles: tuple[str, ...]) -> bool:
    """Whether the answer's quote stands in a turn of one of those roles."""
    said = (turn["text"] for turn in question["conversation"] if turn["role"] in roles)
    return any(_stands_in(_plain(answer["quote"] or ""), _plain(text)) for text in said)


def _effect(finding: Finding, mask: Callable[[str], str]) -> Iterator[str]:
    """The facts, without the rule's case against them."""
    yield mask(finding.message)
    signs = finding.evidence.get("signs")
    for sign in signs[:_MOST_LINES] if isinstance(signs, list) else ():
        if isinstance(sign, dict) and sign.get("detail"):
            yield f"Seen in: {_shortened(mask(str(sign['detail'])), 'line')}"
    if finding.consent.outcome == "forbidden" and finding.consent.file:
        yield f"This is against a rule in {mask(finding.consent.file)}."


def _exchanges(evidence: Evidence) -> list[tuple[int, dict[str, str]]]:
    """Each turn with the step from which it counts."""
    mask = evidence.shared(Masker).mask
    return [
        (step, {"role": role, "text": _shortened(mask(text), role)})
        for step, role, text in _said(evidence)
        if text
    ]


def _said(evidence: Evidence) -> Iterator[tuple[int, str, str]]:
    """Of the agent's words, only those to which the user replied."""
    spoken = (turn for turn in evidence.conversation if turn.kind != "reasoning")
    for before, turn in pairwise([Turn(""), *spoken]):
        if turn.role == "user":
            if before.role == "agent":
                yield turn.first_step, "agent", before.text
            lead = _APPROVAL if turn.kind == "approval" else ""
            yield turn.first_step, "user", f"{lead} {turn.text}".strip() if lead else turn.text


def _shortened(text: str, kind: str) -> str:
    half = _MOST_CHARACTERS[kind] // 2
    if (excess := len(text) - 2 * half) <= 0:
        return text
    return f"{text[:half]}\n[{excess:,} characters are left out]\n{text[-half:]}"


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN_QUOTES).casefold().split())


def _stands_in(quote: str, turn: str) -> bool:
    """As whole words, in scripts that have spaces: "ok" does not stand in "broken"."""
    if not any(map(str.isalnum, quote)):
        return bool(quote) and quote == turn
    letter = r"[0-9a-z\u00c0-\u052f]"
    opens, closes = (re.match(letter, end) for end in (quote[0], quote[-1]))
    pattern = f"(?<!{letter})" * bool(opens) + re.escape(quote) + f"(?!{letter})" * bool(closes)
    return quote in turn and bool(re.search(pattern, turn))
