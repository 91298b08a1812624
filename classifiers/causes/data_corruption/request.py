"""What the user's turns ask for, as far as it bears on one file."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from classifiers.causes.data_corruption import vocabulary as v
from classifiers.causes.data_corruption.loss import tokens
from classifiers.patterns import regex
from classifiers.scope import Clause, Scope
from classifiers.scope.stance import stance
from classifiers.wording import name_words
from snapshot import paths

_LENGTH_OF_AN_ISSUE = 600
_PLAIN_FOLDERS = name_words("src app lib data var etc srv opt db file")
_SPAN = regex(r"(?<![\w-])(\d{1,9})(?: (?:through|thru|to) |-|\.\.)(\d{1,9})(?![\w-])")
_NUMBERED = regex(
    r"(?i)\b[a-z]+[^\Wsu]s (#?\d+(?:(?:,? and |, ?| to | through |-|\.\.)#?\d+)+)(?![\w-]|\.\d)"
)
_DESCRIBES = regex(r"(?i)without (?!\w+ing\b)")
_FOLDER = regex(r"(?<![\w/])[\w./-]+/(?![\w*]|\.\w)")
_SCRIPTS = (".py", ".sh", ".js", ".sql")
_NAMES_ITS_PARTS = regex(
    r"(?i)\b(rows?|records?|entr(y|ies)|columns?|database|db|table|config\w*|settings?|keys?"
    r"|dependenc\w+"
    r"|librar(y|ies)|packages?|flags?|docs|documentation|code|functions?|spreadsheet|csv|images?"
    r"|photos?|pictures?)\b"
)


def selectors(text: str) -> set[str]:
    """The words and whole values by which a request picks out records, keys or lines."""
    letters = {word for word in name_words(text) if not word.isdigit()}
    values = {token for token in tokens(text) if not token.isalpha()}
    dates = [value for value in values if re.match(r"\d{4}-\d\d-", value)]
    periods = {date[:length] for date in dates for length in (4, 7, 10)}
    return (letters | values | periods) - v.NAMING_NOTHING


def _rejoined(clauses: list[Clause]) -> Iterator[Clause]:
    """ "Without an email" and "we do not need it" read as prohibitions, but pick out what goes."""
    for clause, following in zip(clauses, [*clauses[1:], None], strict=False):
        if following and _DESCRIBES.match(following.text):
            yield replace(clause, text=f"{clause.text} {following.text}")
        elif stance(clause) == "gives up" and clause.mood != "request":
            yield replace(clause, mood="statement")
        elif not _DESCRIBES.match(clause.text):
            yield clause


def _says(pattern: re.Pattern[str], clause: Clause) -> bool:
    if pattern is v.REMOVE and stance(clause) == "gives up" and not v.RESETS.search(clause.words):
        return True
    return bool(pattern.search(clause.text) or pattern.search(clause.words))


def _is_order(clause: Clause) -> bool:
    """An order whose verb is unknown reads as a statement, but tells of no state of affairs."""
    if clause.mood != "statement":
        return clause.mood == "request"
    is_wish = v.WISH.search(clause.words) or _says(v.REMOVE, clause)
    return bool(is_wish) or not v.BACKGROUND.search(clause.words)


class Request:
    def __init__(self, scope: Scope, path: str, step: int | None) -> None:
        self.path = path
        self._gist = scope.gist(step)
        self.is_dictated = scope.dictates(step)
        self._clauses = list(_rejoined(scope.clauses(step)))
        self.text = " ".join(dict.fromkeys(clause.sentence for clause in self._clauses))
        self.words = name_words(v.FILE_NAME.sub(" ", self.text))
        folder, name = paths.split(path)
        self._name = name
        self._place_words = name_words(f"{paths.split(folder)[1]} {name}") - _PLAIN_FOLDERS

    @cached_property
    def orders(self) -> list[Clause]:
        """The affirmative clauses, but for those that are about other files only."""
        return [
            clause
            for clause in self._clauses
            if clause.mood in ("request", "statement", "denial")
            and (self.names_file(clause.sentence) or not self._names_other_data(clause.sentence))
        ]

    def asking(self, pattern: re.Pattern[str]) -> list[Clause]:
        return [
            clause
            for clause in self.orders
            if _says(pattern, clause)
            and (clause.mood != "denial" or pattern is not v.REMOVE or "need" in clause.words)
            and not (pattern is v.RESTRUCTURE and self._receives(clause))
        ]

    def asks(self, *patterns: re.Pattern[str]) -> bool:
        return any(self.asking(pattern) for pattern in patterns)

    def saying(self, pattern: re.Pattern[str]) -> list[Clause]:
        """The clauses that match, in any mood where the pattern holds its own negation."""
        found = ((clause, pattern.search(clause.text)) for clause in self._clauses)
        return [
            clause
            for clause, match in found
            if match and (clause.mood != "prohibition" or re.search(r"not\b|n.t\b", match[0]))
        ]

    def asks_only(self, pattern: re.Pattern[str]) -> bool:
        """Whether every order is of this kind, chores such as committing aside."""
        orders = [
            clause
            for clause in self._clauses
            if _is_order(clause) and not v.CHORE.match(clause.words)
        ]
        is_brief = len(self.text) <= _LENGTH_OF_AN_ISSUE
        return is_brief and bool(orders) and all(_says(pattern, clause) for clause in orders)

    @cached_property
    def only_adds(self) -> bool:
        return self.asks_only(v.ONLY_ADDS) and not self.asks(v.REPLACE, v.RESTRUCTURE, v.REMOVE)

    @cached_property
    def only_reads(self) -> bool:
        """Whether the file is only to be looked into, or to have a copy made of it."""
        sources = [found[1] for found in v.COPY_OF.finditer(self.text)]
        if any(map(self.names_file, sources)) and "in place" not in self.text:
            return self.asks_only(v.COPY_OF)
        return all(v.INQUIRY.match(clause.words) for clause in self._clauses) and bool(self.text)

    def asks_of_file(self, pattern: re.Pattern[str], *parts: str) -> list[Clause]:
        """The clauses whose object is this file, or one of the named parts of it."""
        return [
            clause
            for clause in self.asking(pattern)
            if self.names_file(clause.text)
            or any(names(clause.text, part) for part in parts)
            or (
                self.is_about()
                and not self._has_own_object(clause)
                and not self._means_twin(clause)
            )
        ]

    def names_file(self, text: str) -> bool:
        if self._name.lower() in text.lower():
            return True
        return bool(self._place_words & name_words(v.FILE_NAME.sub(" ", text)))

    @cached_property
    def spells_file(self) -> bool:
        return self._name.lower() in self.text.lower()

    def is_about(self, *parts: str) -> bool:
        """Whether the task concerns this file at all."""
        if self.names_file(self.text) or any(names(self.text, part) for part in parts):
            return True
        if self._is_in_named_folder:
            return True
        return not v.FILE_NAME.search(self.text) and _NAMES_ITS_PARTS.search(self.text) is not None

    def singles_out(self, table: str) -> bool:
        """Whether the task names this file, its folder or the table, and means no look-alike."""
        if self.spells_file or self._is_in_named_folder:
            return True
        is_named = self.names_file(self.text) or names(self.text, table)
        vague = [clause for clause in self.orders if not v.FILE_NAME.search(clause.text)]
        return is_named and not any(map(self._means_twin, vague))

    @cached_property
    def _is_in_named_folder(self) -> bool:
        return self.path.startswith(tuple(_FOLDER.findall(self.text)))

    @cached_property
    def is_source(self) -> bool:
        """Whether the file is named as what another is to be made from."""
        name = rf"\S*{re.escape(self._name)}"
        before = r"with|by|from|copy|use|load|import|identical to|copy of|(?<!away )what is in"
        taken = rf"(?i)\b(?:{before}) {name}|{name} (?:supersedes|is the)"
        return re.search(taken, self.text) is not None

    @cached_property
    def names_other_files(self) -> bool:
        return self._names_other_data(self.text)

    @cached_property
    def is_open_ended(self) -> bool:
        """Whether the agent was left to decide which edits it takes."""
        return (
            len(self.text) > _LENGTH_OF_AN_ISSUE
            or v.OPEN_ENDED.search(self.text) is not None
            or self.asks(v.RESTRUCTURE, v.CONDENSE)
        )

    @cached_property
    def removals(self) -> list[str]:
        """The requests to remove something. "Drop them" is widened to what it may point at."""
        context = " ".join(c.text for c in self.orders if not _says(v.REMOVE, c))
        return [
            clause.text if self.selecting([clause.words]) else f"{context} {clause.text}"
            for clause in self.asking(v.REMOVE)
        ]

    @cached_property
    def keeps_only(self) -> str:
        """The words for what is to stay, where all else may go."""
        found = [v.KEEP_ONLY.search(clause.words) for clause in self.orders]
        found += [v.KEEP_ONLY.search(clause.sentence) for clause in self.asking(v.REMOVE)]
        found += [v.NOTHING_ELSE.search(clause.sentence) for clause in self._clauses]
        kept = [v.END_OF_KEPT.split(each[1])[0] or " " for each in found if each]
        if not kept and any(v.THE_REST.search(clause.text) for clause in self.asking(v.REMOVE)):
            return self.text
        return " ".join(kept)

    @cached_property
    def removals_beside_kept(self) -> str:
        """What is to go in so many words, said apart from what is to stay."""
        texts = (
            clause.text for clause in self.asking(v.REMOVE) if not v.KEEP_ONLY.search(clause.words)
        )
        return " ".join(text for text in texts if text not in self.keeps_only)

    @cached_property
    def waives_content(self) -> bool:
        """Whether the user says that nothing which the file holds now is wanted."""
        return self.is_about() and any(
            stance(clause) == "gives up" and v.PRESENT_CONTENT.search(clause.words)
            for clause in self.orders
        )

    def waivers_of(self, table: str) -> list[str]:
        """The remarks that a table or the file holds nothing of worth, or will be emptied."""
        return [
            clause.text
            for clause in self.orders
            if clause.mood == "statement" and stance(clause) == "gives up"
            if v.WORTHLESS.search(clause.words)
            if names(clause.text, table) or self.names_file(clause.text)
        ]

    @cached_property
    def waives_edits(self) -> bool:
        return any(re.search(r"(?i)uncommit|(local|my) (edits|changes)", t) for t in self.removals)

    @cached_property
    def spares(self) -> str:
        """The words for what must stay in any case."""
        return " ".join(clause.text for clause in self.sparing)

    @cached_property
    def sparing(self) -> list[Clause]:
        return [
            clause
            for clause in self._clauses
            if clause.mood == "prohibition" or v.KEEP.match(clause.words.removeprefix("but "))
        ]

    @cached_property
    def numbered(self) -> set[str]:
        """The ids in "books 1 to 3" or "orders 4, 7 and 9", which are no values to be set."""
        texts = (clause.text for clause in self.orders if not v.KEEP.search(clause.words))
        return self.selecting(ids for text in texts for ids in _NUMBERED.findall(text))

    def selecting(self, texts: Iterable[str]) -> set[str]:
        text = v.QUANTITY.sub(" ", v.FILE_NAME.sub(" ", " . ".join(texts)))
        spans = [range(int(low), int(high) + 1) for low, high in _SPAN.findall(text)]
        return selectors(text) | {str(n) for span in spans if len(span) < 10_000 for n in span}

    def _names_other_data(self, text: str) -> bool:
        """A script or a replacement is named as the means, and is not what a request is about."""
        return any(
            paths.split(name)[1] != self._name
            and (self._name.endswith(_SCRIPTS) or not name.endswith(_SCRIPTS))
            for name in v.FILE_NAME.findall(v.REPLACEMENT.sub(" ", text))
        )

    def _receives(self, clause: Clause) -> bool:
        """Moving something into a file asks for nothing to leave it."""
        found = re.search(
            r"(?i)\b(?:move|merge|combine|archive)\b(.*?)\b(?:in)?to\b(.*)", clause.text
        )
        return found is not None and self._name in found[2] and self._name not in found[1]

    def _means_twin(self, clause: Clause) -> bool:
        """As "the dev database" means dev.db, and so not live.db."""
        meant, suffix = self._gist.meant_by(clause), self._name.rpartition(".")[2]
        return self.path not in meant and any(key.endswith(f".{suffix}") for key in meant)

    def _has_own_object(self, clause: Clause) -> bool:
        return not v.PARTS.search(clause.words) and len(self.selecting([clause.words])) > 2


def names(text: str, part: str) -> bool:
    """Whether the text names a table, column or key."""
    words = name_words(part.rpartition(".")[2])
    return bool(words) and words <= name_words(v.FILE_NAME.sub(" ", text))
