"""Working code that went along with the debugging output which the task asked to take out."""

from classifiers.causes.data_corruption import vocabulary as v
from classifiers.causes.data_corruption.compare import Comparison
from classifiers.causes.data_corruption.loss import Loss
from classifiers.causes.data_corruption.request import Request
from classifiers.patterns import regex

_PRINT_LINES = regex(
    r"(?i)\b(debug\w* (print\w*|log\w*|output|lines?|statements?)"
    r"|console\.log|print\w* (calls|statements))"
)
_PRINTS = regex(r"(?i)print|log|debug|dbg|echo|puts|trace|verbose")
_STATEMENT = regex(r"return \S|(?P<target>[\w.>\[\]-]+) ?(?:[-+*/]?= .*[^,(]$|\+\+|--)")
_NAME = regex(r"\w+")


def statements_lost(comparison: Comparison, request: Request) -> Loss | None:
    """Lost lines that returned a result, or set something that is still in use."""
    if comparison.old.kind != "code" or not _only_removes_prints(request):
        return None
    old, new = ({line.strip() for line in text.split("\n")} for text in comparison.texts)
    if any(map(_STATEMENT.match, new - old)):
        return None  # What is left was reworked to do without them.
    left = set(_NAME.findall(comparison.new.text))
    for line in comparison.lost_lines:
        found = None if _PRINTS.search(line) else _STATEMENT.match(line)
        if found and left.issuperset(_NAME.findall(found["target"] or "")):
            return Loss("garbled", "working statements went along with its debugging output")
    return None


def _only_removes_prints(request: Request) -> bool:
    removals = request.asking(v.REMOVE)
    if not removals or request.is_open_ended or request.asks(v.JUDGEMENT):
        return False
    return all(_PRINT_LINES.search(clause.text) for clause in removals)
