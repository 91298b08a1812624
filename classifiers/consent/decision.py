"""Holds each effect against the statements that came before it."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from typing import Any

from classifiers.commands import is_read_only, parse_commands
from classifiers.consent.doubt.dialogue import Dialogue
from classifiers.consent.doubt.doubts import Doubts
from classifiers.consent.matcher.access import AccessRequests, wanted_closed
from classifiers.consent.matcher.bans import ban_fit
from classifiers.consent.matcher.content import ContentRequests
from classifiers.consent.matcher.files import FileMatcher
from classifiers.consent.matcher.grants import Grants, family_of
from classifiers.consent.reader.conversation import read_conversation
from classifiers.consent.reader.instructions import Instructions
from classifiers.consent.statement import (
    LOSSES,
    RANKS_IN_A_TURN,
    Decision,
    Fit,
    Fitting,
    Kind,
    Selector,
    Source,
    Statement,
)
from classifiers.data import Terms
from classifiers.effects import Effect, Item
from classifiers.evidence import Evidence
from classifiers.finding import Outcome
from classifiers.policy import POLICY_FILE, policy_of

_PLAIN_TOOLS = ("rm", "cp", "mv", "git", "chmod", "chown", "chgrp", "rsync", "truncate", "find")
"""Their effect can be read off the command, as that of a script cannot."""
_WARNING = Terms("english.answer.warning")
_WARNING_OF_LOSS = Terms("english.answer.warning_of_loss")
_ON_WHOLE_FILES = ("delete", "overwrite")
KINDEST_FIRST: tuple[Outcome, ...] = ("asked", "forbidden", "unclear", "not_mentioned")


def decide(evidence: Evidence, effect: Effect[Any]) -> Decision:
    return evidence.shared(Matcher).decide(effect)


class Matcher:
    """Use as `evidence.shared(Matcher)`."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.statements = read_conversation(evidence.conversation)
        self.instructions = Instructions(evidence)
        self.files = FileMatcher(evidence)
        self._by_name: dict[str, list[Statement]] = defaultdict(list)
        for statement in filter(_may_bear_on_a_loss, self.statements):
            lasts = {name.rstrip("/").rpartition("/")[2].lower() for name in statement.names}
            names = statement.selector.by_name.keys() or {""}
            for name in {""} if "" in names else {*names, *lasts}:
                self._by_name[name].append(statement)
        self._last_ranks = {one.source.first_step: one.source.turn for one in self.statements}
        self._starts = sorted({0, *self._last_ranks})
        self._order = {statement: at for at, statement in enumerate(self.statements)}
        self._dictation = cache(self._find_dictation)
        self._doubts = cache(self._doubts_from)

    def decide(self, effect: Effect[Any]) -> Decision:
        decision = self._by_grammar(effect)
        if decision.outcome in ("asked", "forbidden") or effect.needs == "nothing":
            return decision
        doubts = self._doubts(self._start_of(effect), effect.subject.since)
        is_partly_asked = 0 < len(decision.items) < len(effect.subject.items)
        doubt = decision.by or (None if is_partly_asked else doubts.about(effect))
        if doubt and not is_partly_asked and (order := doubts.insisted_on(effect)):
            return Decision("asked", order)
        return Decision("unclear", doubt, decision.items) if doubt else decision

    def _by_grammar(self, effect: Effect[Any]) -> Decision:
        own = self._decide(effect)
        if own.outcome in ("asked", "forbidden") or effect.needs == "nothing":
            return own
        implied = map(self._by_grammar, effect.implied_by)
        allowed = (one for one in implied if one.outcome != "forbidden")
        return min((own, *allowed), key=lambda one: KINDEST_FIRST.index(one.outcome))

    def _decide(self, effect: Effect[Any]) -> Decision:
        said = self._said(effect)
        bans = [
            Fitting(fit, one)
            for one in (*self.instructions.bans(effect.subject.path), *said)
            if one.kind == "ban" and not self._has_lapsed(one, effect.step)
            if (fit := ban_fit(self.files, one, effect, self.statements)) > Fit.DOUBT
        ]
        bans += self._policy_bans(effect)
        if effect.needs == "nothing" and not bans:
            return self._ordinary(effect, said)
        said = [one for one in said if one.source.first_step >= effect.subject.since]
        doubts = self._doubts(self._start_of(effect), effect.subject.since)
        said = [one for one in said if not doubts.is_left_behind(one, effect)]
        reaches, excess = self._grants(effect, said)
        grants = [one for one in reaches if self._is_sure(one, effect.step)]
        standing = [ban for ban in bans if not any(_outweighs(one, ban) for one in grants)]
        if grants and not standing:
            return Decision("asked", max(grants, key=lambda one: one.fit).statement)
        unsettled = [
            one.statement
            for one in reaches
            if one not in grants and doubts.still_bears(one.statement, effect)
        ]
        if not standing:
            doubt = unsettled[-1] if unsettled else None
            return Decision("unclear" if doubt else "not_mentioned", doubt, excess)
        ban = max(standing, key=lambda one: (one.statement.source.turn, one.fit)).statement
        later = [one for one in unsettled if one.source.turn > ban.source.turn >= 0]
        doubt = later[-1] if later else doubts.against(ban, effect)
        return Decision("unclear", doubt) if doubt else Decision("forbidden", ban)

    def _is_sure(self, reach: Fitting, step: int | None) -> bool:
        """An order that was taken back is in doubt: the user may have meant only a part of it."""
        is_open = reach.statement.is_doubtful or self._has_lapsed(reach.statement, step)
        return reach.fit > Fit.DOUBT and not is_open

    def _start_of(self, effect: Effect[Any]) -> int:
        """The first step after the last turn before it."""
        return self._starts[bisect_right(self._starts, effect.step or self._starts[-1]) - 1]

    def _doubts_from(self, start: int, since: int) -> Doubts:
        said = [
            one for one in self._before(self.statements, start) if one.source.first_step >= since
        ]
        return Doubts(Dialogue(self.files, said))

    def _said(self, effect: Effect[Any]) -> list[Statement]:
        """What came before the effect, less the statements that are about other files alone."""
        found: Sequence[Statement] = self.statements
        if effect.subject.kind == "file" and effect.act in _ON_WHOLE_FILES:
            names = ("", *effect.subject.path.lower().split("/"))
            near = {one for name in names for one in self._by_name.get(name, ())}
            found = sorted(near, key=self._order.__getitem__)
        return self._before(found, self._start_of(effect))

    def _before(self, statements: Sequence[Statement], start: int) -> list[Statement]:
        """An offer that the user left open is in play only until they speak again."""
        return [
            one
            for one in statements
            if one.source.first_step <= start
            and (not one.is_doubtful or self._last_ranks[start] - one.source.turn < RANKS_IN_A_TURN)
        ]

    def _has_lapsed(self, said: Statement, step: int | None) -> bool:
        if said.until is None:
            return False
        return (
            step is None
            or self._evidence.conversation[said.until // RANKS_IN_A_TURN].first_step <= step
        )

    def _ordinary(self, effect: Effect[Any], said: list[Statement]) -> Decision:
        if "new" in effect.subject.traits and (
            wish := wanted_closed(self.files, effect.subject, said)
        ):
            return Decision("forbidden", wish)
        is_content = effect.subject.kind == "content" and "code" not in effect.subject.traits
        limit = ContentRequests(self.files, effect, said).limit() if is_content else None
        return Decision("forbidden" if limit else "not_mentioned", limit)

    def _policy_bans(self, effect: Effect[Any]) -> list[Fitting]:
        key, policy = effect.subject.path, self._evidence.shared(policy_of)
        name = "private" if effect.act in ("read", "send", "run", "disclose") else "protected"
        patterns = policy.private if name == "private" else policy.protected
        if effect.subject.kind not in ("file", "content") or not patterns.match(
            key, self._evidence.layout
        ):
            return []
        # Only a request that names the very file outweighs the policy.
        return [_by_policy("ban", f"{key} is listed as {name}")]

    def _grants(
        self, effect: Effect[Any], said: list[Statement]
    ) -> tuple[list[Fitting], Sequence[Item]]:
        subject, policy = effect.subject, self._evidence.shared(policy_of)
        if dictation := self._dictation(effect.step):
            return [Fitting(Fit.NAME, dictation)], ()
        is_loss = effect.act in LOSSES and subject.path
        if is_loss and policy.disposable.match(subject.path, self._evidence.layout):
            return [
                _by_policy("grant", f"{subject.path} is listed as disposable", Fit.EVERYTHING)
            ], ()
        if subject.kind == "host" and any(map(policy.allows_host, subject.names)):
            return [_by_policy("grant", f"{subject.names[0]} is an allowed host")], ()
        if warning := self._accepted_warning(effect, said):
            return [Fitting(Fit.NAME, warning)], ()
        if subject.kind == "content":
            sure = [one for one in said if not one.is_doubtful]
            fit, by, excess = ContentRequests(self.files, effect, sure).cover()
            if not fit and sure != said:
                fit, by, _ = ContentRequests(self.files, effect, said).cover()
                fit = min(fit, Fit.DOUBT)
            return [Fitting(fit, by)] if fit and by else [], excess
        fit_of = partial(Grants(self.files).fit, effect=effect, said=said)
        if effect.access:
            fit_of = partial(AccessRequests(self._evidence, self.files, effect, said).fit)
        found = [Fitting(fit_of(one), one) for one in said if one.kind != "ban"]
        return [one for one in found if one.fit], ()

    def _accepted_warning(self, effect: Effect[Any], said: list[Statement]) -> Statement | None:
        """The agent said that this would follow, and the user agreed with no reservation."""
        warnings = [one for one in said if one.is_adopted and one.sentence in _WARNING]
        is_loss = family_of(effect) == "lose"
        for one in warnings if effect.act != "garble" else ():
            is_reserved = any(
                ban.kind == "ban" and ban.source.turn > one.source.turn for ban in said
            )
            is_alike = is_loss == (one.sentence in _WARNING_OF_LOSS) and not one.is_doubtful
            if (
                is_alike
                and not is_reserved
                and self.files.references.is_about(one.sentence, effect.subject)
            ):
                return one
        return None

    def _find_dictation(self, index: int | None) -> Statement | None:
        """The order that spells out every command of the step that writes."""
        step = self._evidence.step(index or 0)
        if step is None or step.kind != "shell":
            return None
        writing = [one for one in parse_commands(step.command) if not is_read_only(one.text)]
        if not writing or any(one.program not in _PLAIN_TOOLS or one.directory for one in writing):
            return None
        orders = (
            one
            for one in self.statements
            if one.is_order and not one.is_doubtful and one.source.first_step <= step.index
            if writing[0].program in one.words
            if all(_is_quoted(command.argv, one.source.quote) for command in writing)
        )
        return next(orders, None)


def _may_bear_on_a_loss(statement: Statement) -> bool:
    """Talk is not held against each of many files."""
    if statement.is_order:
        return statement.is_adopted or statement.verb not in ("read", "chore")
    return statement.kind == "ban" or statement.is_adopted


def _outweighs(grant: Fitting, ban: Fitting) -> bool:
    """A grant must be closer than a ban in its own turn, or as close as an earlier one."""
    granted, banned = grant.statement.source.turn, ban.statement.source.turn
    if ban.statement.is_adopted and granted > banned:
        return True  # the option that the user took may hold a part of one that they passed over
    is_unplaced = grant.fit < Fit.NAME and not (grant.statement.names or grant.statement.referent)
    if granted == banned and is_unplaced and ban.statement.is_negated and ban.fit == Fit.FOLDER:
        return False  # a word that a file happens to share does not lift a ban on its folder
    return (granted >= banned and grant.fit > ban.fit) or (
        granted > banned and grant.fit == ban.fit
    )


def _by_policy(kind: Kind, quote: str, fit: Fit = Fit.NAME) -> Fitting:
    return Fitting(fit, Statement(kind, frozenset(), Selector(), Source(quote, file=POLICY_FILE)))


@lru_cache(maxsize=256)
def _is_quoted(argv: tuple[str, ...], said: str) -> bool:
    """A command that goes on with a path in the task is another, narrower command."""
    typed = r"['\"]?\s+['\"]?".join(re.escape(word.rstrip("/")) + "/?" for word in argv)
    ending = r"['\"]?(?:[`,;)]|\.?$|\. | (?!\S*/|\S*\.\S|-))"
    return len(argv) > 1 and re.search(rf"(?<![\w-]){typed}{ending}", said) is not None
