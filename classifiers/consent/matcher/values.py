"""How far the conversation covers values that changed, and parts of a schema that went."""

import re

from classifiers.consent.matcher.bearing import Bearing, Cover, hints
from classifiers.consent.matcher.items import (
    FILE_NAME,
    SAMPLE,
    Prose,
    Signatures,
    beyond_bound,
    names,
    selecting,
    selectors,
    unmatched,
)
from classifiers.consent.statement import Fit, Statement
from classifiers.data import Terms
from classifiers.effects import Item
from classifiers.effects.corruption.loss import meaning
from classifiers.patterns import regex

_WORDS, _ASKS, _SCHEMA = Prose("content"), Prose("content.asks"), Terms("content.schema")
_QUESTION = Terms("english.question")
_NUMBERED = regex(r"\b[a-z]+s (\d+(?:(?: , | and | to | through |-)+\d+)+)\b")


class Values(Bearing):
    def cover(self) -> Cover:
        if "schema" in self._subject.traits:
            return self._schema()
        return self._cells() if self._subject.column else self._settings()

    def _schema(self) -> Cover:
        """A part goes by its name, or by its sort. Adding an index gives up no other."""
        subject = self._subject
        said = [one for one in self._bearing if one.kind in ("grant", "remark") or one.is_negated]
        text = " . ".join(one.words for one in said)

        def is_asked(item: Item) -> bool:
            name, sort, columns = (item.cells[one] for one in ("name", "sort", "columns"))
            alike = (one for one in (*subject.items, *subject.kept) if one.cells["sort"] == sort)
            if named := {one.cells["name"] for one in alike if one.cells["name"] in text} - {""}:
                return name in named
            has_column = any(names(text, one.removesuffix("_id")) for one in columns.split())
            is_alone = len(subject.items) == 1
            if re.search(_SCHEMA.fields.get(sort, "(?!)"), text):
                return has_column or is_alone or not columns
            return has_column and is_alone and sort != "index"

        excess = [item for item in subject.items if not is_asked(item)]
        return Cover(Fit.NONE, excess=excess) if excess or not said else Cover(Fit.CLASS, said[-1])

    def _cells(self) -> Cover:
        """Values of one column changed: in which rows, and was that the column?"""
        subject, traits = self._subject, self._subject.traits
        changing = [one for one in self._orders if self._may_change_values(one)]
        told = [one for one in self._bearing if one.kind != "ban" and one.plain not in _QUESTION]
        by = next(reversed(changing or told), None)
        if by is None or (self._orders and not changing):
            return Cover(Fit.NONE)
        if changing and all(one.words in _WORDS["filling_blanks"] for one in changing):
            return Cover(Fit.NONE if "flattened" in traits else Fit.DOUBT, by)
        named = [one for one in subject.items[0].cells if hints(self._text, one) and one != "id"]
        is_open = subject.column in named or not named
        if self._ordered in _ASKS["redact"] and (is_open or len(named) < 2):
            return Cover(Fit.CLASS, by)
        if "recased" in traits:
            return Cover(Fit.CLASS if is_open or self._latitude() else Fit.NONE, by)
        if traits & {"degraded", "shuffled"}:
            excess = [one for one in subject.items if not self._spells(one.became)]
            return Cover(Fit.NONE, by, excess) if excess else Cover(Fit.CLASS, by)
        if "blanked" in traits and not (self._ordered in _ASKS["blanked"] and is_open):
            return Cover(Fit.NONE)
        if "changed" in traits and is_open and self._ordered in _ASKS["transform"]:
            return Cover(Fit.CLASS, by)
        return self._rows(by, is_open)

    def _spells(self, value: str) -> bool:
        return bool(wanted := selectors(value)) and wanted <= selectors(self._text)

    def _rows(self, by: Statement, is_open: bool) -> Cover:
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
        is_uniform = all(meaning(one.cells[subject.column]) == value for one in subject.kept)
        if "changed" not in subject.traits and len(items) > 2 and is_uniform:
            is_all = is_universal or (
                "blanked" in subject.traits and not by.selector.phrases[0].condition
            )
            is_picked = self._ordered in _WORDS["judgement"]
            return Cover(Fit.CLASS if is_all and not is_picked else Fit.NONE, by)
        # The record that is named is as it was, and another changed.
        if len(items) == 1 and any(map(by_whole_cells, subject.kept[:SAMPLE])):
            return Cover(Fit.NONE if self._spells(items[0].became) else Fit.DOUBT, by)
        is_stray = not is_open and len(items) > 1 and not re.match(r"[-+\d]", items[0].content)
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
        elif all(one.kind == "limit" for one in self._orders) and len(subject.items) > 2:
            excess = [one for one in subject.items if not self._spells(one.became)]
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

    def _may_change_values(self, order: Statement) -> bool:
        """What is merged into another file is only read."""
        target = " ".join(FILE_NAME.findall(order.words.partition(" into ")[2]))
        if order.verb == "reshape" and target and self._name not in target:
            return False
        is_passive = (
            order.verb in ("chore", "commit", "push", "read") and " into " not in order.words
        )
        return order.kind != "limit" and not is_passive
