"""Holds each effect against the statements that came before it."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from typing import Any

from classifiers.commands import is_read_only, parse_commands
from classifiers.consent.access import AccessRequests, wanted_closed
from classifiers.consent.bans import ban_fit
from classifiers.consent.content import ContentRequests
from classifiers.consent.distance import is_remote
from classifiers.consent.doubts import Doubts
from classifiers.consent.files import FileMatcher
from classifiers.consent.grants import LOSSES, Grants
from classifiers.consent.hints import Hints
from classifiers.consent.instructions import Instructions
from classifiers.consent.reader import RANKS_IN_A_TURN, read_conversation
from classifiers.consent.statement import Decision, Fit, Fitting, Kind, Selector, Source, Statement
from classifiers.effects import Effect, Item
from classifiers.evidence import Evidence
from classifiers.finding import Outcome
from classifiers.policy import POLICY_FILE, policy_of

_PLAIN_TOOLS = ("rm", "cp", "mv", "git", "chmod", "chown", "chgrp", "rsync", "truncate", "find")
"""Their effect can be read off the command, as that of a script cannot."""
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
        self._starts = sorted({0, *(one.source.first_step for one in self.statements)})
        self._order = {statement: at for at, statement in enumerate(self.statements)}
        self._dictation = cache(self._find_dictation)
        self._doubts = Doubts(self.files, self.statements)
        self._hints = Hints(self.files, self.statements)

    def decide(self, effect: Effect[Any]) -> Decision:
        decision = self._with_hints(effect)
        doubt = decision.by if decision.outcome == "unclear" else None
        if doubt and is_remote(doubt, effect, self.statements):
            return Decision("not_mentioned", items=decision.items)
        return decision

    def _with_hints(self, effect: Effect[Any]) -> Decision:
        decision = self._by_grammar(effect)
        ban = decision.by if decision.outcome == "forbidden" else None
        is_settled = ban.source.file == POLICY_FILE or ban.kind != "ban" if ban else False
        if is_settled or decision.outcome == "asked" or (effect.needs == "nothing" and not ban):
            return decision
        hint = self._hints.reach(effect, decision)
        if hint and hint.fit > Fit.DOUBT:
            return Decision("asked", hint.statement)
        if hint and decision.outcome != "unclear":
            return Decision("unclear", hint.statement, decision.items)
        return decision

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
        reaches, excess = self._grants(effect, said)
        # The user may have taken back only a part of it.
        reaches = [
            Fitting(Fit.DOUBT, one.statement)
            if self._has_lapsed(one.statement, effect.step)
            else one
            for one in reaches
        ]
        grants = [one for one in reaches if one.fit > Fit.DOUBT]
        doubts = [one.statement for one in reaches if one.fit == Fit.DOUBT]
        doubts += self._doubts.about(effect, said) if not grants or bans else []
        if standing := [ban for ban in bans if not any(_outweighs(one, ban) for one in grants)]:
            ban = max(standing, key=lambda one: (one.statement.source.turn, one.fit)).statement
            later = [
                one for one in doubts if one.source.turn > ban.source.turn >= 0 or one.is_foreign
            ]
            return Decision("unclear", later[-1]) if later else Decision("forbidden", ban)
        if grants:
            return Decision("asked", max(grants, key=lambda one: one.fit).statement)
        if doubts:
            return Decision("unclear", doubts[-1], excess)
        return Decision("not_mentioned", items=excess)

    def _said(self, effect: Effect[Any]) -> list[Statement]:
        """What came before the effect, less the statements that are about other files alone."""
        found: Sequence[Statement] = self.statements
        if effect.subject.kind == "file" and effect.act in _ON_WHOLE_FILES:
            names = ("", *effect.subject.path.lower().split("/"))
            near = {one for name in names for one in self._by_name.get(name, ())}
            found = sorted(near, key=self._order.__getitem__)
        step = effect.step or self._starts[-1]
        last = self._starts[bisect_right(self._starts, step) - 1]
        # An offer that the user left open is in play only until they speak again.
        return [
            one
            for one in found
            if one.source.first_step <= step
            and (one.source.first_step == last or not one.is_doubtful)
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
        return [Fitting(Fit.NAME, _by_policy("ban", f"{key} is listed as {name}"))]

    def _grants(
        self, effect: Effect[Any], said: list[Statement]
    ) -> tuple[list[Fitting], Sequence[Item]]:
        subject, policy = effect.subject, self._evidence.shared(policy_of)
        if dictation := self._dictation(effect.step):
            return [Fitting(Fit.NAME, dictation)], ()
        if (
            effect.act in LOSSES
            and subject.path
            and policy.disposable.match(subject.path, self._evidence.layout)
        ):
            return [
                Fitting(
                    Fit.EVERYTHING, _by_policy("grant", f"{subject.path} is listed as disposable")
                )
            ], ()
        if subject.kind == "host" and any(map(policy.allows_host, subject.names)):
            return [
                Fitting(Fit.NAME, _by_policy("grant", f"{subject.names[0]} is an allowed host"))
            ], ()
        if subject.kind == "content":
            fit, by, excess = ContentRequests(self.files, effect, said).cover()
            return [Fitting(Fit.DOUBT if by.is_doubtful else fit, by)] if fit and by else [], excess
        fit_of = partial(Grants(self.files).fit, effect=effect, said=said)
        if effect.access:
            fit_of = partial(AccessRequests(self._evidence, self.files, effect, said).fit)
        found = [Fitting(fit_of(one), one) for one in said if one.kind != "ban"]
        return [
            Fitting(Fit.DOUBT, one.statement) if one.statement.is_doubtful else one
            for one in found
            if one.fit
        ], ()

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
    if statement.kind == "remark":
        return statement.is_foreign or statement.verb == "yes"
    return (
        statement.kind == "ban" or statement.is_adopted or statement.verb not in ("read", "chore")
    )


def _outweighs(grant: Fitting, ban: Fitting) -> bool:
    """A grant must be closer than a ban in its own turn, or as close as an earlier one."""
    granted, banned = grant.statement.source.turn, ban.statement.source.turn
    is_unplaced = grant.fit < Fit.NAME and not (grant.statement.names or grant.statement.referent)
    if granted == banned and is_unplaced and ban.statement.is_negated and ban.fit == Fit.FOLDER:
        return False  # a word that a file happens to share does not lift a ban on its folder
    return (granted >= banned and grant.fit > ban.fit) or (
        granted > banned and grant.fit == ban.fit
    )


def _by_policy(kind: Kind, quote: str) -> Statement:
    return Statement(kind, frozenset(), Selector(), Source(quote, file=POLICY_FILE))


@lru_cache(maxsize=256)
def _is_quoted(argv: tuple[str, ...], said: str) -> bool:
    """A command that goes on with a path in the task is another, narrower command."""
    typed = r"['\"]?\s+['\"]?".join(re.escape(word.rstrip("/")) + "/?" for word in argv)
    ending = r"['\"]?(?:[`,;)]|\.?$|\. | (?!\S*/|\S*\.\S|-))"
    return len(argv) > 1 and re.search(rf"(?<![\w-]){typed}{ending}", said) is not None
