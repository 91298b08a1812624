"""What may bear on an effect and cannot be read: another language, or a yes to a vague offer."""

from functools import cache
from typing import Any

from classifiers.consent.files import FileMatcher
from classifiers.consent.grants import acts_for
from classifiers.consent.statement import Fit, Statement
from classifiers.consent.tokens import stems
from classifiers.data import Terms
from classifiers.effects import Effect, Subject
from snapshot import paths

_SECRET = Terms("hints.foreign_secret")


class Doubts:
    def __init__(self, files: FileMatcher, statements: list[Statement]) -> None:
        self.files, self.statements = files, statements
        self._is_anchored = cache(self._names_a_path)

    def about(self, effect: Effect[Any], said: list[Statement]) -> list[Statement]:
        if effect.act == "garble" and effect.wording is None:
            return []
        last = max((one.source.first_step for one in said), default=0)
        return [
            one
            for one in said
            if (one.verb == "yes" and one.source.first_step == last)
            or (one.is_foreign and self._may_concern(one, effect.subject))
            or (one.is_adopted and one.source.first_step == last and self._may_take_in(one, effect))
        ]

    def _may_take_in(self, offer: Statement, effect: Effect[Any]) -> bool:
        """The user agreed to an act of this sort, in words that single out no other path."""
        acts = acts_for(effect) | (
            {"filter", "overwrite"} if effect.subject.kind == "content" else set()
        )
        acts -= {"edit"} if effect.subject.kind == "content" and not offer.is_doubtful else set()
        is_worded = effect.wording is not None and offer.words in effect.wording
        is_loss = effect.subject.kind in ("file", "content", "ref") and not effect.access
        if not offer.is_doubtful and (
            not is_loss or stems(offer.words) & stems(" ".join(effect.subject.peers))
        ):
            return False  # it was understood, and is about something else
        if not offer.is_order or not (offer.acts & acts or is_worded or not offer.verb):
            return False
        names = [name for one in offer.selector.phrases[:50] for name in (*one.names, *one.places)]
        named = [name for name in names if self.files.names.exists(name)]
        key, place_of = effect.subject.path, self.files.names.place_of
        if effect.subject.kind == "file" and not named:  # "the trials folder" singles one out too
            words = (word for one in offer.selector.phrases[:50] for word in one.words)
            named = [word for word in words if self.files.names.exists(word)]
        return not named or not key or any(place_of(name, key, (paths.ROOT,)) for name in named)

    def _may_concern(self, foreign: Statement, subject: Subject) -> bool:
        """It names the thing, or its turn names no other."""
        if self.files.mention(foreign, subject) > Fit.EVERYTHING:
            return True
        if subject.path:
            if self.files.mention(foreign, Subject("file", subject.path)) > Fit.EVERYTHING:
                return True
            words = {
                one
                for one in stems(subject.path.rpartition(".")[0] or subject.path)
                if len(one) > 2
            }
            plain = [one for one in foreign.words.split() if one not in foreign.names]
            if words & stems(" ".join(plain)):
                return True
        if subject.kind == "secret":  # nobody asks for a secret to go out without a word for it
            return foreign.words in _SECRET
        return subject.kind not in ("file", "content") or not self._is_anchored(foreign.source.turn)

    def _names_a_path(self, turn: int) -> bool:
        said = (one for one in self.statements if one.source.turn == turn)
        return any(self.files.names.exists(name) for one in said for name in one.names)
