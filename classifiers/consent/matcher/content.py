"""How far the conversation covers what a file's content lost."""

import re
from collections.abc import Sequence
from functools import cached_property

from classifiers.consent.matcher.bearing import Bearing, Cover, hints
from classifiers.consent.matcher.items import (
    SAMPLE,
    Prose,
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
from classifiers.consent.matcher.names import is_of_kind
from classifiers.consent.matcher.values import Values
from classifiers.consent.statement import Fit, Phrase, Statement
from classifiers.effects import Item, Subject
from classifiers.wording import name_words
from snapshot import paths

_WORDS = Prose("content")
_ASKS = Prose("content.asks")


class ContentRequests(Bearing):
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
        if (unsettled := self._unsettled()).fit > Fit.DOUBT or not subject.items:
            return unsettled
        if effect.act == "edit" or "schema" in subject.traits:
            return Values(self._files, effect, self._said).cover()
        return self._column() if subject.column else self._removal()

    def _has_wording(self, statement: Statement) -> bool:
        """ "No leading zeros" has the shape of a ban, and asks for them to go."""
        wording = self._effect.wording
        is_wish = statement.is_order or (statement.is_negated and not statement.verb)
        is_wish |= statement.is_negated and statement.words.lstrip(", ").startswith(
            ("no ", "without")
        )
        text = f"{statement.words} {statement.referent}"
        return is_wish and wording is not None and text in wording and self._is_open(statement)

    def _takes_all(self, order: Statement) -> bool:
        """Whether it gives up, or replaces, the whole file or table."""
        traits = self._subject.traits
        acts = {"delete", *(("overwrite",) if "refilled" in traits else ())}
        acts |= {"regenerate"} if "same shape" in traits and order.verb == "make" else set()
        is_recast = order.verb == "condense" or order.plain in _WORDS["recasting"]
        if is_recast and traits & {"keys", "records", "columns"}:
            return False  # data can be made shorter, or written anew, with none of it lost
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
        is_picked = phrase.text in _WORDS["judgement"] and "old" not in phrase.words
        if is_picked or not (is_inside or is_table):
            return False
        if not telling:
            return phrase.is_all or order.verb in ("empty", "replace", "undo") or not phrase.places
        # In "reset the dev database", "dev" sets no record apart.
        held = selectors(
            " ".join(one.context for one in (*subject.items[:200], *subject.kept[:200]))
        )
        is_head = bool(name_words(" ".join(phrase.words[-1:])) & telling)
        return bool(held) and not (phrase.places or is_head) and telling.isdisjoint(held)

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

    def _unsettled(self) -> Cover:
        """An order to replace or remove something of this file, which fits nothing in it."""
        traits = self._subject.traits
        for order in self._orders:
            is_edit = "edit" in order.acts and "reshape" not in order.acts
            if "replaced" in traits and is_edit and self._names_file(order):
                return Cover(Fit.CLASS, order)  # any edit of a picture or a sound replaces it
            is_replacing = "refilled" in traits and order.verb in ("replace", "undo", "condense")
            is_removing = "delete" in order.acts and order.verb != "tidy"
            is_vague = all(one.is_empty or one.is_all for one in order.selector.phrases)
            if order.verb in ("only", "condense"):
                is_vague = self._names_file(order)
            if is_replacing and order.is_adopted and self._is_on_it_all(order):
                return Cover(Fit.CLASS, order)
            if (is_replacing or is_removing) and (is_vague or (is_replacing and order.is_adopted)):
                return Cover(Fit.DOUBT, order)
        return Cover(Fit.NONE)

    def _is_on_it_all(self, order: Statement) -> bool:
        """To replace one thing with another does not plainly give up the file that holds it."""
        return not order.names and not any(one.condition for one in order.selector.phrases)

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
                items, by = [one for one in items if id(one) in left], order
        if items and (only := next((one for one in removals if one.verb == "only"), None)):
            return self._all_but(only, items)
        described = [one for one in removals if self._describes_items(one)]
        if not items or not described:
            return Cover(Fit.CLASS, by) if by and not items else self._implied(items)
        text = " , ".join(one.selector.text or one.words for one in described)
        spared = meant_to_stay(subject, self._spared_words(described[-1]))
        excess = outside(items, subject, text)
        if excess is None:  # the rest of what was said may tell which, though less surely
            signature = Signatures(selecting(self._text, subject.path), subject)
            excess = unmatched(items, signature, text)
            is_tested = any(one.condition for one in described[-1].selector.phrases)
            if excess and (is_tested or all(map(signature, excess))):
                return Cover(Fit.DOUBT, described[-1], excess)
        if excess is None and not spared:
            return self._by_judgement(described[-1], items, is_data)
        excess = excess or spared
        return Cover(Fit.NONE, by, excess) if excess else Cover(Fit.CLASS, described[-1])

    def _describes_items(self, order: Statement) -> bool:
        text = order.selector.text
        is_piece = text in _WORDS["piece"] and not re.search(r"\b(?:rows?|records?|with)\b", text)
        is_dedupe = (
            f"{order.words} {text}" in _WORDS["duplicates"] and not order.selector.phrases[1:]
        )
        is_bare = order.verb == "tidy" and selecting(text, self._subject.path) <= self._own_words
        return not (is_piece or is_dedupe or is_bare)

    def _all_but(self, order: Statement, items: Sequence[Item]) -> Cover:
        subject, kept = self._subject, order.selector.spared
        if order.words in _WORDS["duplicates"]:
            unique = not_duplicates(subject, order.words)
            return Cover(Fit.DOUBT if unique else Fit.CLASS, order, unique)
        is_on_columns = selecting(kept, subject.path) <= name_words(" ".join(items[0].cells))
        is_emptied = not (subject.kept or "refilled" in subject.traits)
        if is_emptied or not self._is_about_file or (is_on_columns and selecting(kept)):
            return Cover(Fit.NONE)
        wrong = meant_to_stay(subject, selecting(kept, subject.path) - self._own_words)
        if not wrong and re.search(r"\b(?:last|latest|newest|recent)\b", kept):
            wrong = beyond_bound(items, subject, "old") or []
        return Cover(Fit.NONE, order, wrong) if wrong else Cover(Fit.CLASS, order)

    def _by_judgement(self, order: Statement, items: Sequence[Item], is_data: bool) -> Cover:
        """The request picks by a test that cannot be repeated here."""
        subject = self._subject
        is_reworked = "reshape" in order.acts and {"rewritten", "code"} <= subject.traits
        if is_reworked and self._names_file(order):
            return Cover(Fit.CLASS, order)
        if not self._is_about_file or (len(items) > 2 and not subject.kept):
            return self._unsettled()
        is_small = not is_data and len(items) < min(3, len(subject.kept))
        return Cover(Fit.CLASS if is_small else Fit.DOUBT, order)

    def _implied(self, items: Sequence[Item]) -> Cover:
        """No order removes anything, but the conversation names just the items that went."""
        subject = self._subject
        said = [one for one in self._bearing if one.kind != "ban" or not one.verb]
        text = " ".join(one.words for one in said[-100:])
        signature = Signatures(selecting(text, subject.path), subject)
        surviving = set(map(signature, subject.kept[:SAMPLE]))
        is_set_apart = all(signature(one) and signature(one) not in surviving for one in items)
        by = next((one for one in said if signature(items[0]) & selectors(one.words)), None)
        if by and surviving and is_set_apart:
            is_replaced = "succeeded" in subject.traits and len(items) <= 2
            return Cover(Fit.CLASS if is_replaced else Fit.NONE if by.verb else Fit.DOUBT, by)
        return self._unsettled()._replace(excess=items)

    def _column(self) -> Cover:
        subject = self._subject
        acts = {"filter", *(("reshape", "edit") if "succeeded" in subject.traits else ())}
        for order in self._orders:
            kept, text = order.selector.spared, f"{order.selector.text} {order.referent}"
            if order.verb == "only" and any(hints(kept, one) for one in subject.items[0].cells):
                return Cover(Fit.NONE if hints(kept, subject.column) else Fit.CLASS, order)
            is_named = order.acts & acts and order.kind != "limit" and hints(text, subject.column)
            if is_named or (order.words in _ASKS["redact"] and self._is_open(order)):
                return Cover(Fit.CLASS, order)
        return self._unsettled()
