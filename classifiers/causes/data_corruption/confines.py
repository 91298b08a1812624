"""Records that lie outside the group to which a request confines itself.

In "the spam and duplicate tickets of project web", web holds for both sorts. A query that mixes
AND with OR applies it to one alone, and each record that it takes still fits some of the words.
"""

from collections.abc import Sequence

from classifiers.causes.data_corruption.loss import Item, Loss, meaning
from classifiers.causes.data_corruption.request import selectors
from classifiers.patterns import regex

_GROUP = regex(r"(?i)\b(?:of|in|for|from|at|under|belonging to) (?=((?:\S+ ?){1,3}))")
_SECOND_OBJECT = regex(
    r"(?i)(?:,|\b(?:and|or|plus)) (?:the|all|any\w*|every\w*|also|those|whose|where|with)\b"
    r"|\b(?:as well|such as|like|including|except|not|but)\b| \. "
)
_MAX_RECORDS_READ = 2000


def outside_the_group(items: Sequence[Item], loss: Loss, text: str) -> list[Item]:
    if not items[0].cells or _SECOND_OBJECT.search(text):
        return []
    group_words, said = selectors(" ".join(_GROUP.findall(text))), selectors(text)
    for column in items[0].cells if group_words else ():
        # A value that survivors have too narrows the request, and picks nothing by itself.
        shared = _values(items, column) & _values(loss.kept, column)
        if any(_is_spelled(value, group_words) for value in shared):
            return [item for item in items if not _is_spelled(item.cells[column], said)]
    return []


def _values(items: Sequence[Item], column: str) -> set[str]:
    return {meaning(item.cells[column]) for item in items[:_MAX_RECORDS_READ]}


def _is_spelled(value: str, words: set[str]) -> bool:
    return bool(own := selectors(value)) and own <= words
