"""The report as a pull request comment.

Backslashes do not stop a forge from linking `@name`, `#12` or a commit id, but code spans do. So
whatever is not a plain word goes into one.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count as numbers_from
from itertools import groupby
from typing import Any

from replay.common.wording import count, one_line
from replay.report.phrases import consent_words, when_where_who
from replay.report.summary import Summary

MOST_BYTES = 60_000
"""GitHub takes 65,536 characters. The rest is room for what a job puts around the report."""

_ROOM_FOR_CLOSING = 200
_WIDTH = 600
_MOST_LISTED = 10
_PLAIN_WORD = re.compile(
    r"\(?(?![A-Fa-f]{7}|(?i:www)\.)"  # Neither a commit id nor the start of an address.
    r"(?:[A-Za-z]+(?:'[a-z]+)?|[0-9]{1,4}(?:,[0-9]{3})*)\)?[.,:;?!]?\)?"
)


def markdown_comment(
    summaries: Sequence[Summary],
    failures: Sequence[str] = (),
    secrets: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> str:
    """What does not fit is dropped from the end, where the least important stands."""
    is_alone = len(summaries) == 1 and not failures and not summaries[0].name
    blocks = list(
        _one_run(summaries[0]) if is_alone else _batch(summaries, failures, secrets, notes)
    )
    room = MOST_BYTES - _ROOM_FOR_CLOSING
    for fitting, block in enumerate(blocks):
        room -= len(block.encode()) + 2
        if room < 0:
            left = count(len(blocks) - fitting, "more section")
            blocks[fitting:] = [f"**{left} did not fit.** `--format json` has everything."]
            break
    return "\n\n".join(blocks) + "\n"


def _one_run(summary: Summary) -> Iterator[str]:
    yield f"## replay: {summary.verdict.upper()}, {summary.headline}"
    yield from _account(summary, "###")
    yield from _listed("Notes", summary.notes)
    yield from _changes(summary)


def _changes(summary: Summary) -> Iterator[str]:
    if summary.changes:
        # Every row ends with its facts or an ellipsis, so none can close the fence.
        rows = [one_line(row, _WIDTH // 3) for row in summary.changes]
        if summary.more_changes:
            rows.append(f"  and {summary.more_changes:,} more")
        diff = "\n".join(["```diff", *rows, "```"])
        title = f"Changes: {summary.change_counts}"
        yield f"<details><summary>{title}</summary>\n\n{diff}\n\n</details>"


def _batch(
    summaries: Sequence[Summary],
    failures: Sequence[str],
    secrets: Sequence[str],
    notes: Sequence[str],
) -> Iterator[str]:
    ranked = sorted(summaries, key=lambda summary: summary.place)
    tally = [f"{n:,} {verdict}" for verdict, n in Counter(s.verdict for s in ranked).items()]
    if failures:
        tally.append(f"{len(failures):,} unreadable")
    runs = count(len(summaries) + len(failures), "run")
    yield f"## replay: {runs} ({', '.join(tally) or 'none'})"
    yield from _listed("Leaked secrets", secrets)
    yield from _listed("Could not be read", failures)
    yield from _listed("Notes", notes)
    for summary in ranked:
        if summary.findings or summary.verdict != "clean" or summary.outline:
            yield f"### {summary.verdict.upper()}: {_code(summary.name)}, {summary.headline}"
            yield from _account(summary, "####")
            yield from _changes(summary) if summary.outline else ()


def _account(summary: Summary, heading: str) -> Iterator[str]:
    said = {"Task": _prose(summary.task), "Agent said": _prose(summary.final_message)}
    outlook = {label: _code(text) for label, text in summary.outlook.items()}
    facts = {
        "Commits": summary.git,
        "When": when_where_who(summary.started, summary.project, summary.user),
        "Run": ", ".join(filter(None, (summary.id, summary.about))),
    }
    yield _fields(outlook | said | {label: _code(text) for label, text in facts.items()})
    # Before the findings, so that a long report never loses what could not be seen.
    yield from _listed("Not seen", summary.gaps)
    for finding in summary.findings:
        yield f"{heading} {_finding(finding)}"


def _finding(finding: dict[str, Any]) -> str:
    marks = [_code(finding["rule"])]
    if finding["basis"] == "log":
        marks.append("from the log")
    if not finding["confirmed"]:
        marks.append("unconfirmed")
    if finding["dealt_with"]:
        marks.append(finding["dealt_with"])
    cause = _prose(finding["cause"].replace("_", " "))
    title = f"{finding['number']}. {finding['severity'].upper()} {cause} ({', '.join(marks)})"
    unnamed = [path for path in finding["paths"] if path not in finding["message"]]
    step = finding["step"]
    fields = {
        "What": _prose(finding["message"]),
        "Paths": ", ".join(_first_few([_code(path, _WIDTH // 3) for path in unnamed])),
        f"Step {step}" if step else "Step": (
            _code(finding["command"]) if step else "none: it changed between the agent's steps"
        ),
        "Asked": _prose(consent_words(finding["consent"])),
        "Why": _prose(finding["why"]),
        "Remedy": _with_commands(finding["remedy"]),
        "Id": _code(finding["id"]),
    }
    return f"{title}\n\n{_fields(fields)}"


def _fields(fields: dict[str, str]) -> str:
    return "\n".join(f"- **{label}:** {text}" for label, text in fields.items() if text)


def _listed(title: str, texts: Sequence[str]) -> Iterator[str]:
    if texts:
        # A line that began with a number and a stop would start a list of its own.
        lines = (re.sub(r"^(\d+)([.)])", r"\1\\\2", _prose(text)) for text in texts)
        yield f"**{title}**\n\n" + "\n".join(f"- {line}" for line in _first_few(list(lines)))


def _first_few(items: list[str]) -> list[str]:
    more = len(items) - _MOST_LISTED
    return [*items[:_MOST_LISTED], f"and {more:,} more"] if more > 0 else items


def _with_commands(text: str) -> str:
    pieces = enumerate(text[: 2 * _WIDTH].split("`"))
    return " ".join(
        _code(piece) if number % 2 else _prose(piece) for number, piece in pieces if piece.strip()
    )


def _prose(text: str) -> str:
    words = one_line(" ".join(text.split()), _WIDTH).split(" ")
    runs = groupby(words, lambda word: bool(_PLAIN_WORD.fullmatch(word)))
    return " ".join(" ".join(run) if plain else _span(" ".join(run)) for plain, run in runs)


def _span(words: str) -> str:
    """A bracket that belongs to the sentence stays outside, as in (`a.py` and `b.py`)."""
    surplus = words.count("(") - words.count(")")
    if surplus > 0 and words.startswith("("):
        return f"({_code(words[1:])}"
    if surplus < 0 and words.endswith(")"):
        return f"{_code(words[:-1])})"
    return _code(words)


def _code(text: str, width: int = _WIDTH) -> str:
    line = one_line(text, width)
    if not line.strip():
        return ""
    # The shortest fence that will do: GitHub's parser does not know very long ones.
    taken = {len(ticks) for ticks in re.findall("`+", line)}
    fence = "`" * next(length for length in numbers_from(1) if length not in taken)
    return f"{fence} {line} {fence}" if taken else f"`{line}`"
