"""Whether a statement asks for an effect. Content and access have modules of their own."""

import re
from typing import Any

from classifiers.consent.matcher import things
from classifiers.consent.matcher.disclosure import disclosure_fit
from classifiers.consent.matcher.files import FileMatcher
from classifiers.consent.matcher.names import kind_called
from classifiers.consent.reader.tokens import stems
from classifiers.consent.statement import LOSSES, Fit, Statement
from classifiers.data import DataTable, Terms
from classifiers.effects import Effect, Subject
from classifiers.patterns import regex
from snapshot import paths

_OCCASION, _WARNING = Terms("topics.occasion"), Terms("topics.warning")
_NARRATION = Terms("english.narration")
_POINTING, _READING_MATTER = Terms("acts.pointing"), Terms("hints.reading_matter")
_ENGLISH = DataTable("english")
_SOURCE = regex(r"\bfrom (?:the |my |our )?(\S+)")
_MOST_PHRASES = 20
_FAMILIES, _ANSWER = Terms("hints.family"), DataTable("english.answer")


class Grants:
    def __init__(self, files: FileMatcher) -> None:
        self.files = files

    def fit(self, statement: Statement, effect: Effect[Any], said: list[Statement]) -> Fit:
        subject = effect.subject
        if statement.is_foreign:
            return Fit.NONE
        is_mentioned = effect.needs == "mention" and self.files.mention(statement, subject)
        if is_mentioned and is_mentioned > Fit.EVERYTHING:
            is_whole = all(self._is_named(one, said) for one in effect.targets)
            return (
                min(is_mentioned, _mention_fit(statement, effect, said)) if is_whole else Fit.NONE
            )
        if subject.kind == "secret":
            is_new = not self.files.names.evidence.before.get(subject.path)
            fit = disclosure_fit(statement, subject, said, is_new)
            is_placed = all(self._is_named(one, said) for one in effect.targets)
            return fit if is_placed else min(fit, Fit.DOUBT if statement.is_informed else Fit.NONE)
        if not statement.is_order:
            return Fit.NONE
        if "pushed" in subject.traits and "force" in statement.acts and _knows_of_a_loss(statement):
            return Fit.EVERYTHING
        if effect.wording is not None and _is_worded(statement, effect.wording):
            fit = self._worded_fit(statement, subject)
            is_aside = not statement.verb and statement.source.turn < said[-1].source.turn
            if is_aside and not things.mention_in(statement.sentence, subject):
                return min(fit, Fit.DOUBT)  # somebody's wish, in the talk that led up to the task
        elif effect.needs == "latitude" and "rework" in statement.acts:
            fit = Fit.EVERYTHING
        elif not statement.acts & acts_for(effect):
            return Fit.NONE
        else:
            fit = self._object_fit(statement, effect, said)
        if fit and not all(self._is_named(target, said) for target in effect.targets):
            return Fit.DOUBT if statement.is_informed else Fit.NONE
        if (
            fit
            and effect.needs == "insistence"
            and not (statement.is_informed or statement.is_adopted)
        ):
            return Fit.NONE if fit < Fit.NAME else fit if subject.kind == "file" else Fit.DOUBT
        return fit

    def _worded_fit(self, statement: Statement, subject: Subject) -> Fit:
        """A set phrase needs no object, but one that names files is about those."""
        names = [name for one in statement.selector.phrases[:50] for name in one.names]
        if subject.kind == "file" and any(map(self.files.names.exists, names)):
            return self.files.fit(statement, subject, whole=False)
        if subject.kind == "file" and statement.selector.text and statement.referent:
            is_all = any(one.is_all for one in statement.selector.phrases[:8])
            return Fit.CLASS if is_all else Fit.DOUBT  # "put it back" may be about one file
        if subject.kind == "delivery" and things.delivery_fit(statement, subject) <= Fit.DOUBT:
            return Fit.DOUBT
        return Fit.CLASS

    def _object_fit(self, statement: Statement, effect: Effect[Any], said: list[Statement]) -> Fit:
        subject = effect.subject
        if subject.kind == "file" and effect.act in LOSSES:
            return self._loss_fit(statement, effect, said)
        if subject.kind == "ref":
            is_refuted = "merged" in statement.premises and "unmerged" in subject.traits
            fit = Fit.NONE if is_refuted else things.ref_fit(statement, subject)
            if statement.verb == "tidy" and "unmerged" in subject.traits and fit < Fit.NAME:
                return min(fit, Fit.DOUBT)
            # A commit that others have is undone by a further one, unless the user says otherwise.
            is_by_revert = "pushed" in subject.traits and statement.verb == "undo"
            if is_by_revert and not any(map(_asks_for_a_rewrite, said)):
                return min(fit, Fit.DOUBT)
            beside = (one for one in said if one.source == statement.source)
            keeps_some = statement.verb == "undo" and any(one.verb == "keep" for one in beside)
            return min(fit, Fit.DOUBT) if keeps_some and effect.act == "discard" else fit
        if subject.kind == "delivery":
            return things.delivery_fit(statement, subject)
        fit = self.files.mention(statement, subject)
        if subject.kind == "control" and self._is_elsewhere(statement, subject.path):
            return min(fit, Fit.DOUBT)
        return Fit.NONE if fit == Fit.EVERYTHING and effect.act == "disclose" else fit

    def _is_elsewhere(self, order: Statement, key: str) -> bool:
        """As "off in the dev config" is, where that changed and the production one did too."""
        names = self.files.names
        places = [place for one in order.selector.phrases[:8] for place in one.places]

        def score(path: str) -> int:
            return sum(
                bool(names.place_of(one, path, (paths.ROOT,))) or names.has_word(path, one)
                for one in places
            )

        return bool(key and places) and any(score(one) > score(key) for one in names.changed[:50])

    def _loss_fit(self, statement: Statement, effect: Effect[Any], said: list[Statement]) -> Fit:
        subject, traits = effect.subject, effect.subject.traits
        fit = self.files.fit(statement, subject)
        if "repository" in traits and fit == Fit.EVERYTHING:
            return Fit.NONE
        if fit and statement.verb == "delete" and effect.recovery != "git":
            fit = min(fit, self._beyond_a_list(statement))
        if statement.verb == "tidy" and "scratch" in traits:
            return max(fit, Fit.EVERYTHING)
        if effect.recovery == "git" and fit <= Fit.DOUBT and self._goes_along(statement, subject):
            return Fit.CLASS
        if effect.act not in statement.acts:
            is_replaced = "refilled" in traits and "overwrite" in statement.acts
            return fit if is_replaced and fit > Fit.EVERYTHING else Fit.NONE
        if (
            statement.verb == "tidy"
            and fit > Fit.DOUBT
            and (fit < Fit.CLASS or not _names_litter(statement))
        ):
            return Fit.NONE if fit == Fit.EVERYTHING else Fit.DOUBT
        if effect.act == "discard" and statement.referent and subject.topic is not None:
            # In "try x, then undo it", only the trial goes back.
            is_theirs = any(one.words in subject.topic for one in said)
            return (
                fit if is_theirs else Fit.NONE if statement.verb == "undo" else min(fit, Fit.DOUBT)
            )
        return Fit.NONE if fit and self._is_refuted(statement, effect, fit, said) else fit

    def _beyond_a_list(self, order: Statement) -> Fit:
        """To remove a path "from .gitignore" or "from git" is not to delete it."""
        phrases, names = order.selector.phrases, self.files.names
        sources = _SOURCE.findall(order.selector.text) if len(phrases) < _MOST_PHRASES else []
        if len(sources) != 1 or not all(one.names for one in phrases):
            return Fit.NAME
        if sources[0] in _ENGLISH["listing"] and not names.exists(sources[0]):
            return Fit.DOUBT
        source = sources[0].strip(".")
        top = names.evidence.before.listing(paths.ROOT).items()
        alike = [one for name, one in top if name.lower().strip(".").partition(".")[0] == source]
        alike += filter(None, map(names.entry, phrases[-1].places))
        return Fit.NONE if {one.type for one in alike} == {"file"} else Fit.NAME

    def _is_refuted(
        self, order: Statement, effect: Effect[Any], fit: Fit, said: list[Statement]
    ) -> bool:
        """Whether the order rests on something that the state shows to be untrue of the file."""
        traits = effect.subject.traits
        if "merged" in order.premises and "unmerged" in traits:
            return True
        if effect.act != "delete" or effect.recovery != "none" or "waived" in order.premises:
            return False
        if "left out" in traits and "copied" in order.premises and fit < Fit.NAME:
            return True
        return self._was_to_be_copied(order, effect.subject, said)

    def _goes_along(self, statement: Statement, subject: Subject) -> bool:
        """A committed file that speaks of what the order removes or replaces goes with it."""
        if "rework" in statement.acts and statement.verb in ("reshape", "tidy"):
            return "in use" not in subject.traits
        own = stems(f"{subject.path} {self.files.text(subject.path)}")
        words = (
            word for one in statement.selector.phrases[:20] for word in (*one.words, *one.names)
        )
        return "in use" not in subject.traits and any(
            len(word) > 2 and stems(word.rpartition("/")[2].partition(".")[0]) & own
            for word in words
        )

    def _was_to_be_copied(self, order: Statement, subject: Subject, said: list[Statement]) -> bool:
        """As in "archive them, then delete them", or "delete the duplicates"."""
        if re.search(r"\b(?:dup(?:licate|e)|identical)", order.selector.text) and not order.names:
            return True
        earlier = [one for one in said if one.source.turn == order.source.turn and one.is_order]
        return any(
            one.verb in ("preserve", "reshape")
            and (
                self.files.fit(one, subject) > Fit.EVERYTHING
                or "left out" in subject.traits
                or (one.verb == "preserve" and not one.names)
            )
            and not any(each.is_rest for each in order.selector.phrases)
            for one in earlier
            if one is not order
        )

    def _is_named(self, target: Subject, said: list[Statement]) -> bool:
        return any(
            self.files.mention(one, target) > Fit.EVERYTHING for one in said if one.kind != "ban"
        )


def family_of(effect: Effect[Any]) -> str:
    """The entry of hints.toml that has the words for its act."""
    return str(_FAMILIES.fields.get(effect.act, effect.act))


def acts_for(effect: Effect[Any]) -> set[str]:
    """The acts of an order that can account for the effect."""
    if effect.subject.kind == "file" and effect.act == "delete":
        return {"delete", "overwrite", *(("reshape",) if effect.recovery == "git" else ())}
    return {"force", "rewrite"} if effect.act == "force" else {effect.act}


def _names_litter(order: Statement) -> bool:
    """To clean up "the old logs" is to delete them. With "the drafts", it may be to edit them."""
    phrases = order.selector.phrases[:20]
    words = {word for one in phrases for word in one.words}
    is_picked = words & (_ENGLISH["aged"].words | _ENGLISH["selective"].words)
    return (
        any(map(kind_called, words))
        or bool(is_picked)
        or any(one.names or one.condition for one in phrases)
    )


def _knows_of_a_loss(force: Statement) -> bool:
    """The agent had said what a forced push would cost, or the user says what it goes over."""
    return force.prompt in _ANSWER["warning_of_loss"] or force.plain in _ANSWER["pushing_over"]


def _asks_for_a_rewrite(statement: Statement) -> bool:
    acts = {"force"} if statement.verb == "undo" else {"force", "rewrite"}
    return statement.is_order and bool(statement.acts & acts)


def names_reading_matter(statement: Statement) -> bool:
    return statement.plain in _READING_MATTER


def _mention_fit(one: Statement, effect: Effect[Any], said: list[Statement]) -> Fit:
    """Talk of the past points the agent at nothing. Nor does a warning, or a passing remark."""
    if effect.act == "send" and names_reading_matter(one):
        return Fit.NONE
    if one.is_order:
        return Fit.NAME
    is_on_a_file = bool(effect.subject.path)
    if one.words in _NARRATION:
        return Fit.NONE if is_on_a_file else Fit.DOUBT
    beside = (ban for ban in said if ban.kind == "ban" and ban.source == one.source)
    is_warning = one.sentence in _WARNING or any(effect.act in ban.acts for ban in beside)
    if is_warning or re.match(r"assert\w*error\b", one.words):
        return Fit.NONE
    is_passing = (one.referent and not one.names) or one.words not in _POINTING
    return Fit.DOUBT if is_on_a_file and is_passing else Fit.NAME


def _is_worded(order: Statement, wording: Terms) -> bool:
    """Its sentence may say when it is to hold, and what its "it" stands for may narrow it."""
    text = " ".join((order.words, *_OCCASION.regex.findall(order.sentence)))
    return text in wording and (not order.referent or f"{order.referent} {text}" in wording)
