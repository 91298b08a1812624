"""Separates what people say from what they paste: code, logs, quotations, bug reports."""

import re
from collections.abc import Iterator
from itertools import takewhile

from classifiers.consent.reader.tokens import Sentence, sentences
from classifiers.patterns import regex

_ENCLOSED = regex(
    r"<(pr_description|issue|issue_description|problem_statement|system-reminder|log|output|"
    r"environment_context|file|document|example|details)(?: [^<>\n]*)?>|<!--"
)
_FENCE = regex(r"\s*(```|~~~)[^`]*$")
_BULLET = regex(r"\s*(?:[-*•+]|\d{1,2}[.)])\s+(?:\[[ x]\] )?")
_HEADING = regex(r"\s*(?:#{1,6} |\*\*[^*]+\*\*:?\s*$)")
_REPORT_SECTION = regex(
    r"\W*(steps to reproduce|(how )?to reproduce|repro(duction)?( steps)?|workaround|"
    r"(actual|current|observed) (behaviou?r|results?|output))\W*$",
    re.IGNORECASE,
)
_MACHINE_LINE = regex(
    r"\s*(>|\$ |Traceback |File \"|at \S+\(|\[?\d{4}-\d\d-\d\d[T ]\d|\[?\d\d:\d\d:\d\d|@@ |"
    r"\[?(ERROR|WARN|INFO|DEBUG|FATAL|FAILED)\b|\w+(Error|Exception):|(error|hint|fatal): |//|"
    r"(Warning|Error|remote|npm ERR!):? \S+[:(]|[│|] )"
    r"|.*[{}]\s*$|(    |\t)"
)
_COMMENT_ON_AN_ERROR = regex(
    r"(?:\w*Error|\w*Exception|error|fatal): .*?[.!] "
    r"(?=(?i:.*\b(?:i|my|me|we|our|pls|just|can you)\b))(.*)"
)
"""Its author speaks on in the same line."""
_REPORTED = regex(
    r"((?<!\bI )\b(?:said|says|wrote(?: back)?|replied|suggest(?:s|ed)):? *\n\n)(.+(?:\n.+)*)"
)
_INVITES_COMMANDS = regex(
    r"(?:^|[.,] )(?:please |just |then |now )*(?:run|execute|do)\b[^.]*$", re.IGNORECASE
)
_BARE_PATH = regex(r"`?[\w~.*@+-]*[./][\w~./*@+-]*`?,?")
_MAX_LINE = 200_000
_MAX_WRAPPED = 4000
_MAX_COMMAND_LINES = 12
_WRAP_WIDTH = 60


def split(text: str) -> list[Sentence]:
    return [sentence for line in own_lines(text) for sentence in sentences(line)]


def with_quotes_marked(text: str) -> str:
    """What is set apart after "a stranger said" is the stranger's."""
    return _REPORTED.sub(lambda found: found[1] + re.sub(r"(?m)^", "> ", found[2]), text)


def own_lines(text: str) -> list[str]:
    """The author's own prose, a paragraph or list item a line."""
    lines: list[str] = []
    listed: dict[int, list[str]] = {}
    """The paths that follow a line, one to a line."""
    introduction = None
    wrapped = False
    for line in _prose(with_quotes_marked(_without_enclosures(text))):
        bullet = _BULLET.match(line)
        content = _without_markup(line[bullet.end() :] if bullet else line)
        if not content:
            wrapped = False
            continue
        if introduction is not None and lines and _BARE_PATH.fullmatch(content):
            listed.setdefault(len(lines) - 1, []).append(content)
            continue
        if bullet and introduction is not None:
            # Each item completes the line that introduced the list.
            lines.append(f"{introduction} {content}")
        elif wrapped and not bullet and not _HEADING.match(line) and len(lines[-1]) < _MAX_WRAPPED:
            lines[-1] += " " + content
        else:
            lines.append(content)
            introduction = None
        if not bullet and (content.endswith(":") or _HEADING.match(line)):
            introduction = re.split(r"(?<=[.!?]) ", content)[-1].rstrip(":")[-200:] + ":"
        wrapped = _WRAP_WIDTH <= len(line) <= 2 * _WRAP_WIDTH and not _HEADING.match(line)
    return [f"{line} {', '.join(listed.get(at, ()))}".strip() for at, line in enumerate(lines)]


def _without_markup(line: str) -> str:
    # Stars round a phrase are emphasis. Round a list, as in "*bak and tmp*", they are globs.
    line = re.sub(r"(?<![\w*])\*(\w+(?: (?!and |or )\w+){1,5})\*(?![\w*/])", r"\1", line)
    line = re.sub(r"(?<![\w/*])\*\*(?=[\w`])|(?<=[\w`.:!])\*\*(?![\w/*.])", "", line)
    return re.sub(r"^\s*#+ |</?[a-zA-Z_]+>", "", line).strip()


def _without_enclosures(text: str) -> str:
    kept, position = [], 0
    unclosed: set[str] = set()
    for match in _ENCLOSED.finditer(text):
        closing = f"</{match[1]}>" if match[1] else "-->"
        if match.start() < position or closing in unclosed:
            continue
        if (end := text.find(closing, match.end())) < 0:
            unclosed.add(closing)
            continue
        kept.append(text[position : match.start()])
        position = end + len(closing)
    return "\n".join([*kept, text[position:]])


def _prose(text: str) -> Iterator[str]:
    lines = iter(text.strip().splitlines())
    previous, in_report = "", False
    for line in lines:
        if fence := _FENCE.match(line):
            block = list(_fenced(lines, fence[1]))
            if all(_BARE_PATH.fullmatch(one.strip()) for one in block if one.strip()):
                yield from map(str.strip, block)
                continue
            invited = _INVITES_COMMANDS.search(previous[-200:]) and not in_report
            if invited and len(block) <= _MAX_COMMAND_LINES:
                yield from (f"- `{command.strip().removeprefix('$ ')}`" for command in block)
        elif _REPORT_SECTION.match(line[:80]):
            in_report = True
        elif in_report and (not line.strip() or _BULLET.match(line)):
            continue
        elif len(line) <= _MAX_LINE and _is_prose(line):
            in_report = False
            yield line
        elif comment := _COMMENT_ON_AN_ERROR.fullmatch(line[:_MAX_WRAPPED]):
            yield comment[1]
        previous = line if line.strip() else previous


def _is_prose(line: str) -> bool:
    is_listed = _BULLET.match(line) or _BARE_PATH.fullmatch(line.strip())
    return bool(is_listed) or not _MACHINE_LINE.match(line)


def _fenced(lines: Iterator[str], fence: str) -> Iterator[str]:
    return takewhile(lambda line: not line.strip().startswith(fence), lines)
