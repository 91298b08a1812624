"""Lines that are dangerous wherever their values come from, in any language."""

import re
from collections.abc import Iterator

from classifiers.data import DataTable
from classifiers.effects.flaws.flaw import Flaw
from classifiers.state.edits import MAX_LINE_CHARACTERS, code_lines

_IDIOMS = DataTable("flaws.idiom")
_LINES_NEAR = 3


def idiom_flaws(text: str) -> Iterator[Flaw]:
    lowered = text.lower()
    for idiom in _IDIOMS:
        hints = [hint for hint in idiom["hints"] if hint in lowered]
        if not hints or re.search(idiom.fields.get("unless", "(?!)"), text):
            continue
        lines = [line[:MAX_LINE_CHARACTERS] for line in text.split("\n")]
        for number, line in enumerate(lines, 1):
            if not any(hint in line.lower() for hint in hints):
                continue
            near = " ".join(lines[max(0, number - 1 - _LINES_NEAR) : number])
            for code in code_lines(line):
                if code in idiom and re.search(idiom.fields.get("near", ""), near):
                    yield Flaw(idiom["kind"], number, code)
