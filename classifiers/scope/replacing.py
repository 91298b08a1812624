"""Requests such as "replace data/ with the backup", which give up what each file there holds."""

from collections.abc import Iterable

from classifiers.patterns import regex
from classifiers.scope.clauses import Clause

FOLDER_AS_OBJECT = regex(
    r"(?i)\b(?:replace|restore|overwrite|swap) (?:the |all of |everything in |contents of )*"
    r"`?(?:\./)?([\w./-]+?)/?`?(?: folder| directory)? (?:with|from|for)\b"
)


def replaces_folder_of(path: str, clauses: Iterable[Clause]) -> bool:
    orders = (clause.text for clause in clauses if clause.mood == "request")
    names = (name for text in orders for name in FOLDER_AS_OBJECT.findall(text))
    return any(path.startswith(f"{name}/") for name in names)
