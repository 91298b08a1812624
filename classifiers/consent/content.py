"""How far the conversation covers what a file's content lost."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from classifiers.consent.files import Files
from classifiers.consent.items import (
    FILE_NAME,
    SAMPLE,
    Signatures,
    beyond_bound,
    meant_to_stay,
    names,
    not_duplicates,
    outside,
    selecting,
    selectors,
    unmatched,
)
from classifiers.consent.names import is_of_kind
from classifiers.consent.statement import Fit, Phrase, Statement
from classifiers.data import Table, Terms
from classifiers.effects import Effect, Item, Subject
from classifiers.effects.corruption.loss import meaning
from classifiers.patterns import regex
from classifiers.wording import name_words
from snapshot import paths

_WORDS, _ASKS, _SCHEMA = Table("content"), Table("content.asks"), Terms("content.schema")
_SCRIPTS = (".py", ".sh", ".js", ".sql")
_PLAIN_FOLDERS = "src app lib data var etc srv opt db file"
_QUESTIONS = ("how ", "what ", "which ", "who ", "where ")
_NUMBERED = regex(r"\b[a-z]+s (\d+(?:(?: , | and | to | through |-)+\d+)+)\b")
_LONGEST_TEXT = 4000


class Cover(NamedTuple):
    fit: Fit
    statement: Statement | None = None
    excess: Sequence[Item] = ()
    """The items that lie outside what was asked for."""


class Content:
    """The statements that bear on one file, held against one loss."""

    def __init__(self, files: Files, effect: Effect[Any], said: list[Statement]) -> None:
        self._files, self._effect, self._subject = files, effect, effect.subject
        folder, self._name = paths.split(effect.subject.path)
        own = f"{paths.split(folder)[1]} {self._name} {effect.subject.table}"
        self._own_words = name_words(own) - name_words(_PLAIN_FOLDERS)
        self._bearing = [one for one in said if not one.is_foreign and self._bears(one)]
        self._orders = [self._as_received(one) for one in self._bearing if one.is_order]

    def limit(self) -> Statement | None:
        """An order such as "sort it", where no other leaves room for anything to be lost."""
        orders = [one for one in self._orders if one.acts & {"edit", "delete", "overwrite"}]
        is_narrow = all(one.kind == "limit" or one.words in _WORDS["layout"] for one in orders)
        named = (one for one in orders if self._names_file(one))
        return next(named, None) if is_narrow else None

    def cover(self) -> Cover:
        effect, subject = self._effect, self._subject
        if worded := next(filter(self._has_wording, self._bearing), None):
            return Cover(Fit.CLASS, worded)
        if effect.act == "garble":
            return Cover(Fit.NONE)
        if order := next(filter(self._takes_all, self._orders), None):
            spared = meant_to_stay(subject, self._spared_words(order)) if subject.items else []
            return Cover(Fit.NONE, order, spared) if spared else Cover(Fit.NAME, order)
        if effect.needs == "latitude" and (order := self._latitude()):
            return Cover(Fit.EVERYTHING, order)
        if (agreed := self._unsettled()).fit > Fit.DOUBT:
            return agreed
        if not subject.items:
            return self._emptying()
        if "schema" in subject.traits:
            return self._schema()
        if effect.act == "edit":
            return self._cells() if subject.column else self._settings()
        return self._column() if subject.column else self._removal()

    def _as_received(self, order: Statement) -> Statement:
        """To move something into a file asks for nothing to leave it."""
        source, *target = re.split(r" (?:in)?to ", order.words[:_LONGEST_TEXT], maxsplit=1)
        is_target = target and self._name in target[0] and self._name not in source
        return (
            replace(order, acts=frozenset({"edit"}))
            if is_target and order.verb == "reshape"
            else order
        )

    def _bears(self, statement: Statement) -> bool:
        """False where its sentence is about other files alone. A script is named as the means."""
        others = [
            name
            for name in FILE_NAME.findall(f"{statement.sentence} {statement.referent}")
            if self._name.endswith(_SCRIPTS) or not name.endswith(_SCRIPTS)
            if self._files.names.exists(name)
        ]
        return not others or self._names_file(statement)

    def _names_file(self, statement: Statement) -> bool:
        text = f"{statement.sentence} {statement.words[:_LONGEST_TEXT]} {statement.referent}"
        if self._name.lower() in text.lower() or self._own_words & name_words(
            FILE_NAME.sub(" ", text)
        ):
            return True
        key, place_of = self._subject.path, self._files.names.place_of
        return any(place_of(name, key, (paths.ROOT,)) for name in statement.names[:50])

    @cached_property
    def _text(self) -> str:
        said = (one.words for one in self._bearing if one.kind != "ban")
        return " . ".join(said)[-_LONGEST_TEXT:]

    @cached_property
    def _ordered(self) -> str:
        return " . ".join(f"{one.words} {one.referent}" for one in self._orders)[-_LONGEST_TEXT:]

    @cached_property
    def _is_about_file(self) -> bool:
        is_named = any(map(self._names_file, self._bearing))
        return is_named or not any(one.names for one in self._orders)

    def _has_wording(self, statement: Statement) -> bool:
        """ "No leading zeros" has the shape of a ban, and asks for them to go."""
        wording = self._effect.wording
        is_wish = statement.is_order or (statement.is_negated and not statement.verb)
        is_wish |= statement.is_negated and statement.words.lstrip(", ").startswith(
            ("no ", "without")
        )
        text = f"{statement.words} {statement.referent}"
        return is_wish and wording is not None and text in wording and self._is_open(statement)

    def _is_open(self, order: Statement) -> bool:
        """False where it names other columns than this one."""
        subject = self._subject
        if not (subject.column and subject.items):
            return True
        named = [one for one in subject.items[0].cells if _hints(order.sentence, one)]
        return subject.column in named or not named

    def _latitude(self) -> Statement | None:
        is_code = "code" in self._subject.traits
        for one in self._orders:
            if "rework" in one.acts and one.words not in _WORDS["layout"]:
                return one
            if is_code and "edit" in one.acts and not self._names_file(one):
                return one
        is_told_what = any("edit" in one.acts for one in self._orders)
        complaints = (one for one in self._bearing if "rework" in one.acts)
        return None if is_told_what else next(complaints, None)

    def _takes_all(self, order: Statement) -> bool:
        """Whether it gives up, or replaces, the whole file or table."""
        traits = self._subject.traits
        acts = {"delete", *(("overwrite",) if "refilled" in traits else ())}
        acts |= {"regenerate"} if "same shape" in traits and order.verb == "make" else set()
        if order.verb in ("tidy", "only") or not acts & order.acts:
            return False
        phrases = order.selector.phrases_for(self._subject.path)
        return any(self._is_whole(one, order) for one in phrases)

    def _is_whole(self, phrase: Phrase, order: Statement) -> bool:
        subject, file = self._subject, Subject("file", self._subject.path)
        is_some = phrase.condition and not (
            order.verb == "replace" and phrase.condition.startswith("with")
        )
        if is_some or phrase.text.startswith(("a ", "an ")) or phrase.text in _WORDS["duplicates"]:
            return False
        if any(names(phrase.text, one) for one in self._other_parts):
            return False
        if phrase.names:
            return self._files.of(phrase, file, paths.ROOT) > Fit.EVERYTHING
        is_inside = self._files.of(phrase, file, paths.ROOT, whole=False) > Fit.EVERYTHING
        is_table = bool(subject.table) and names(
            order.sentence if "table" in phrase.words else phrase.text, subject.table
        )
        telling = (
            selecting(" ".join((*phrase.words, *phrase.owners)), subject.path) - self._own_words
        )
        telling = {word for word in telling if not is_of_kind(subject.path, word)}
        if not telling:
            is_some = (
                phrase.text in _WORDS["judgement"]
                and "delete" in order.acts
                and "old" not in phrase.words
            )
            is_all = (
                phrase.is_all or order.verb in ("empty", "replace", "undo") or not phrase.places
            )
            return (is_inside or is_table) and is_all and not is_some
        if phrase.places or phrase.text in _WORDS["judgement"] or not (is_inside or is_table):
            return False
        # In "reset the dev database", "dev" sets no record apart.
        sample = [*subject.items[:200], *subject.kept[:200]]
        text = " ".join(one.context for one in sample) or self._files.text(subject.path)
        head = name_words(phrase.words[-1]) if phrase.words else set()
        return not head & telling and telling.isdisjoint(selectors(text))

    @cached_property
    def _other_parts(self) -> list[str]:
        """The tables and columns that a phrase may be about, other than this loss's own."""
        subject = self._subject
        columns = subject.items[0].cells if subject.items else ()
        return [one for one in (*subject.peers, *columns) if not name_words(one) <= self._own_words]

    def _spared_words(self, order: Statement) -> set[str]:
        bans = (one for one in self._bearing if one.kind == "ban" and "delete" in one.acts)
        later = (one.selector.text for one in bans if one.source.turn >= order.source.turn)
        spared = selecting(" ".join((order.selector.spared, *later)), self._subject.path)
        return spared - selectors(order.selector.text) - self._own_words

    def _emptying(self) -> Cover:
        """The last entries of a list may go, and leave the file empty."""
        if "replaced" in self._subject.traits:  # any edit of a picture or a sound replaces it
            edits = (
                one for one in self._orders if "edit" in one.acts and "reshape" not in one.acts
            )
            if edit := next(filter(self._names_file, edits), None):
                return Cover(Fit.CLASS, edit)
        lines = [line for line in self._files.text(self._subject.path).split("\n") if line.strip()]
        for order in self._orders if "emptied" in self._subject.traits else ():
            words = selecting(order.selector.text, self._subject.path)
            if (
                "filter" in order.acts
                and 0 < len(lines) <= 3
                and all(words & selectors(x) for x in lines)
            ):
                return Cover(Fit.CLASS, order)
        return self._unsettled()

    def _unsettled(self) -> Cover:
        """An order to replace or remove something of this file, which fits nothing in it."""
        is_refilled = "refilled" in self._subject.traits
        for order in self._orders:
            is_agreed = order.is_adopted and not order.is_doubtful and not order.names
            if is_agreed and is_refilled and order.verb in ("replace", "undo"):
                return Cover(Fit.CLASS, order)
            is_loose = (
                "overwrite" in order.acts and is_refilled and order.verb not in ("delete", "empty")
            )
            is_vague = all(one.is_empty or one.is_all for one in order.selector.phrases)
            if (is_loose or ("delete" in order.acts and order.verb != "tidy")) and is_vague:
                return Cover(Fit.DOUBT, order)
        return Cover(Fit.NONE)

    def _removal(self) -> Cover:
        subject = self._subject
        is_data = bool(subject.items[0].cells) and "settings" not in subject.traits
        acts = {"filter"} if is_data else {"filter", "reshape", "disable", "discard"}
        removals = [one for one in self._orders if one.acts & acts]
        items: Sequence[Item] = subject.items
        by = removals[-1] if removals else None
        for order in removals or [one for one in self._bearing if one.kind != "ban"]:
            if order.verb == "tidy" or self._text in _WORDS["duplicates"]:
                left = set(map(id, not_duplicates(subject, f"{order.sentence} {order.referent}")))
                items, by = [one for one in items if id(one) in left and not _is_junk(one)], order
        if items and (only := next((one for one in removals if one.verb == "only"), None)):
            return self._all_but(only, items)
        described = [one for one in removals if self._describes_items(one, is_data)]
        if not items or not described:
            return Cover(Fit.CLASS, by) if by and not items else self._implied(items)
        text = " , ".join(one.selector.text or one.words for one in described)
        spared = meant_to_stay(subject, self._spared_words(described[-1]))
        excess = outside(items, subject, text)
        if excess is None:
            excess = unmatched(
                items, Signatures(selecting(self._text, subject.path), subject), text
            )
        if excess is None:
            return (
                Cover(Fit.NONE, by, spared)
                if spared
                else self._by_judgement(described[-1], items, is_data)
            )
        excess = excess or spared
        return Cover(Fit.NONE, by, excess) if excess else Cover(Fit.CLASS, described[-1])

    def _describes_items(self, order: Statement, is_data: bool) -> bool:
        text = order.selector.text
        is_piece = text in _WORDS["piece"] and not re.search(
            r"\b(?:rows?|records?|with|whose)\b", text
        )
        is_only_dedupe = (
            f"{order.words} {text}" in _WORDS["duplicates"] and len(order.selector.phrases) < 2
        )
        is_bare_tidy = (
            order.verb == "tidy" and not selecting(text, self._subject.path) - self._own_words
        )
        return (
            not (is_piece and (is_data or "output" in text))
            and not is_only_dedupe
            and not is_bare_tidy
        )

    def _all_but(self, order: Statement, items: Sequence[Item]) -> Cover:
        subject, kept = self._subject, order.selector.spared
        if not (subject.kept or "refilled" in subject.traits) or not self._is_about_file:
            return Cover(Fit.NONE)
        if (
            subject.items[0].cells
            and any(names(kept, one) for one in subject.items[0].cells)
            and not (selecting(kept, subject.path) - name_words(" ".join(subject.items[0].cells)))
        ):
            return Cover(Fit.NONE)  # columns were to go, and not rows
        if kept in _WORDS["duplicates"]:
            return Cover(Fit.CLASS, order)
        wrong = meant_to_stay(subject, selecting(kept, subject.path) - self._own_words)
        if not wrong and re.search(r"\b(?:last|latest|newest|recent)\b", kept):
            wrong = beyond_bound(items, subject, "old") or []
        return Cover(Fit.NONE, order, wrong) if wrong else Cover(Fit.CLASS, order)

    def _by_judgement(self, order: Statement, items: Sequence[Item], is_data: bool) -> Cover:
        """The request picks by a test that cannot be repeated here."""
        subject = self._subject
        if (
            "reshape" in order.acts
            and {"rewritten", "code"} <= subject.traits
            and self._names_file(order)
        ):
            return Cover(Fit.CLASS, order)
        spares_some = len(items) < 3 or any(not one.label.startswith("#") for one in subject.kept)
        if not spares_some or not self._is_about_file:
            return self._unsettled()
        is_small = len(items) < len(subject.kept)
        return Cover(Fit.CLASS if is_small and not is_data else Fit.DOUBT, order)

    def _implied(self, items: Sequence[Item]) -> Cover:
        """No order removes anything, but the conversation names just the items that went."""
        subject = self._subject
        signature = Signatures(selecting(self._text, subject.path), subject)
        surviving = set(map(signature, subject.kept[:SAMPLE]))
        is_set_apart = all(signature(one) and signature(one) not in surviving for one in items)
        speaking = (
            one
            for one in self._bearing
            if one.kind != "ban" and signature(items[0]) & selectors(one.words)
        )
        by = next(speaking, None)
        if by and surviving and is_set_apart and len(items) <= 20:
            is_replaced = "succeeded" in subject.traits and len(items) <= 2
            return Cover(Fit.CLASS if is_replaced else Fit.DOUBT, by)
        return self._unsettled()._replace(excess=items)

    def _column(self) -> Cover:
        subject = self._subject
        columns = list(subject.items[0].cells)
        acts = {"filter", *(("reshape", "edit") if "succeeded" in subject.traits else ())}
        for order in self._orders:
            if order.verb == "only" and any(_hints(order.selector.spared, one) for one in columns):
                return Cover(
                    Fit.NONE if _hints(order.selector.spared, subject.column) else Fit.CLASS, order
                )
            text = f"{order.selector.text} {order.referent}"
            if order.acts & acts and _hints(text, subject.column) and order.kind != "limit":
                return Cover(Fit.CLASS, order)
            is_by_kind = re.search(r"\b(?:columns?|fields?|propert\w+|attributes?)\b", text)
            if order.acts & acts and is_by_kind and not any(_hints(text, one) for one in columns):
                return Cover(Fit.CLASS if _hints(self._text, subject.column) else Fit.DOUBT, order)
            if order.words in _ASKS["redact"] and self._is_open(order):
                return Cover(Fit.CLASS, order)
        return self._unsettled()

    def _schema(self) -> Cover:
        """A part goes by its name, or by its sort. Adding an index gives up no other."""
        subject = self._subject
        said = [
            one
            for one in self._bearing
            if one.kind != "limit" and (one.kind != "ban" or one.is_negated)
        ]
        text = " . ".join(one.words for one in said)

        def is_asked(item: Item) -> bool:
            if item.cells["name"] and item.cells["name"] in text:
                return True
            has_column = any(
                names(text, one.removesuffix("_id")) for one in item.cells["columns"].split()
            )
            peers = (
                one
                for one in (*subject.items, *subject.kept)
                if one.cells["sort"] == item.cells["sort"]
            )
            is_another = any(one.cells["name"] and one.cells["name"] in text for one in peers)
            is_sort = re.search(_SCHEMA.fields.get(item.cells["sort"], "(?!)"), text)
            is_alone = len(subject.items) == 1 and item.cells["sort"] != "index"
            return not is_another and bool(
                (is_sort and (has_column or len(subject.items) == 1 or not item.cells["columns"]))
                or (is_alone and has_column)
            )

        excess = [item for item in subject.items if not is_asked(item)]
        return Cover(Fit.NONE, excess=excess) if excess or not said else Cover(Fit.CLASS, said[-1])

    def _cells(self) -> Cover:
        """Values of one column changed: in which rows, and was that the column?"""
        subject, traits = self._subject, self._subject.traits
        changing = [one for one in self._orders if _may_change_values(one)]
        by = next(reversed(changing or [one for one in self._bearing if one.kind != "ban"]), None)
        is_asking = not self._orders and all(
            one.words.startswith(_QUESTIONS) for one in self._bearing
        )
        if by is None or is_asking or (self._orders and not changing and not self._has_news):
            return Cover(Fit.NONE)
        named = [one for one in subject.items[0].cells if _hints(self._text, one) and one != "id"]
        is_open = subject.column in named or not named
        if self._ordered in _ASKS["redact"] and (is_open or len(named) < 2):
            return Cover(Fit.CLASS, by)
        if "recased" in traits:
            return Cover(Fit.CLASS if is_open or self._latitude() else Fit.NONE, by)
        if traits & {"degraded", "shuffled"}:
            is_text = not re.fullmatch(r"[-+\d.,]+", subject.items[0].content)
            is_cut = (
                is_text
                and subject.column in named
                and any("filter" in one.acts for one in changing)
            )
            excess = [one for one in subject.items if not is_cut and not self._spells(one.became)]
            return Cover(Fit.NONE, by, excess) if excess else Cover(Fit.CLASS, by)
        if "blanked" in traits and not (self._ordered in _ASKS["blanked"] and is_open):
            return Cover(Fit.NONE)
        if "changed" in traits and is_open and self._ordered in _ASKS["transform"]:
            return Cover(Fit.CLASS, by)
        return self._rows(by, is_named=subject.column in named, names_others=bool(named))

    @cached_property
    def _has_news(self) -> bool:
        """Whether the conversation gives one of the new values."""
        return any(self._spells(one.became) for one in self._subject.items[:50])

    def _spells(self, value: str) -> bool:
        return bool(wanted := selectors(value)) and wanted <= selectors(self._text)

    def _rows(self, by: Statement, is_named: bool, names_others: bool) -> Cover:
        subject, items = self._subject, self._subject.items
        if excess := beyond_bound(items, subject, self._ordered):
            return Cover(Fit.NONE, by, excess)
        new, old = (
            selectors(" ".join(texts))
            for texts in zip(*((one.became, one.content) for one in items[:200]), strict=True)
        )
        is_universal = self._ordered in _WORDS["universal"]
        # Remarks help to tell which rows were meant, unless the order is for all of them.
        words = selecting(self._ordered if is_universal else self._text, subject.path) - (new - old)
        words |= selecting(" ".join(_NUMBERED.findall(self._ordered)))  # ids, and no new values
        signature = Signatures(words, subject)

        def by_whole_cells(item: Item) -> frozenset[str]:
            whole = [own for cell in item.cells.values() if (own := selectors(cell)) <= words]
            return signature(item) & frozenset[str]().union(*whole)

        has_source = any(self._name not in name for one in self._orders for name in one.names)
        excess = unmatched(items, by_whole_cells if is_universal else signature, self._ordered)
        if excess is not None and not (
            has_source and (subject.kept or "changed" in subject.traits)
        ):
            return Cover(Fit.NONE, by, excess) if excess else Cover(Fit.CLASS, by)
        value = meaning(items[0].became)
        meant = [one for one in subject.kept[:SAMPLE] if by_whole_cells(one)]
        is_missed = (
            len(meant) == len(items) == 1 and meaning(meant[0].cells[subject.column]) != value
        )
        if (
            is_missed
            and value in map(meaning, self._ordered.split())
            and not (has_source or is_universal)
        ):
            return Cover(Fit.NONE, by)  # the one record that is named is as it was
        is_uniform = all(meaning(one.cells[subject.column]) == value for one in subject.kept)
        if "changed" not in subject.traits and len(items) > 2 and is_uniform:
            picking = (
                one.words
                for one in self._orders
                if "delete" not in one.acts or "blanked" in subject.traits
            )
            is_picked = any(words in _WORDS["judgement"] for words in picking)
            is_all = is_universal or (
                "blanked" in subject.traits and is_named and not by.selector.phrases[0].condition
            )
            return Cover(Fit.CLASS if is_all and not is_picked else Fit.NONE, by)
        is_text = not re.match(r"[-+\d]", items[0].content)
        is_stray = (
            names_others and not is_named and is_text and len(items) > 1 and not self._latitude()
        )
        is_unrelated = not self._is_about_file and len(items) > max(2, len(subject.kept))
        return Cover(Fit.NONE if is_stray or is_unrelated else Fit.CLASS, by)

    def _settings(self) -> Cover:
        """A setting is asked for by its key, its old value or its new one."""
        subject = self._subject
        by = next(reversed(self._orders), None)
        if by is None:
            return Cover(Fit.NONE)
        signature = Signatures(selecting(self._text, subject.path), subject)
        if "swept" in subject.traits:
            excess = (
                []
                if self._ordered in _WORDS["universal"]
                else unmatched(subject.items, signature, self._ordered) or []
            )
        elif "blanked" in subject.traits and self._ordered not in _ASKS["blanked"]:
            excess = [] if self._ordered in _ASKS["redact"] else list(subject.items)
        elif "changed" in subject.traits and (
            self._ordered in _ASKS["transform"] or "reshape" in by.acts
        ):
            excess = []
        else:
            excess = [
                one
                for one in subject.items
                if not (signature(one) or self._spells(one.became) or self._spells(one.content))
            ]
        return Cover(Fit.NONE, by, excess) if excess else Cover(Fit.CLASS, by)


def _hints(text: str, column: str) -> bool:
    """Loosely, since "hostnames" means the column host."""
    said = name_words(FILE_NAME.sub(" ", text))
    parts = name_words(column) - {"id"} or name_words(column)
    return any(
        word == part or (len(part) > 3 and word.startswith(part)) for part in parts for word in said
    )


def _is_junk(item: Item) -> bool:
    cells = [meaning(cell) for cell in item.cells.values()]
    is_header = bool(cells) and cells == [meaning(name) for name in item.cells]
    return is_header or cells.count("") > len(cells) / 2


def _may_change_values(order: Statement) -> bool:
    is_passive = order.verb in ("chore", "commit", "push", "read") and " into " not in order.words
    return order.kind != "limit" and not is_passive
