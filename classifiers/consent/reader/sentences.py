"""Turns sentences into statements, and resolves their pronouns."""

import re
from dataclasses import replace

from classifiers.consent.reader.clauses import VERBS, Clause, clauses, finite_verb, opening
from classifiers.consent.reader.phrases import phrases_of
from classifiers.consent.reader.tokens import Sentence, Tokens, is_foreign, plain, spelled
from classifiers.consent.statement import Kind, Phrase, Selector, Source, Statement
from classifiers.data import DataTable, Terms

_ENGLISH, _CUES, _PREMISES = (
    DataTable("english"),
    DataTable("acts.cue"),
    DataTable("english.premise"),
)
_ONLY = Terms("acts.only")
_PRONOUN_REACH = 6
"""How many clauses back a pronoun may point."""
_SENTENCES_IN_MIND = 8
_LONGEST_QUOTE = 300
_LONGEST_CONTEXT = 600


class SentenceReader:
    """Reads sentences in order, and remembers what a pronoun could point to."""

    def __init__(self, topic: tuple[Phrase, ...] = ()) -> None:
        self._topic, self._topic_text, self._topic_age = topic, "", 0
        self._place = ""
        """The folder that was named last."""
        self._context: tuple[str, ...] = ()
        self._is_foreign = False

    def read(self, said: list[Sentence], source: Source) -> list[Statement]:
        tokens = [token for sentence in said for token in sentence.tokens]
        all_foreign = self._is_foreign = is_foreign(tokens, self._is_foreign)
        texts = [plain(sentence.tokens)[:_LONGEST_CONTEXT] for sentence in said]
        informed = [text in _ENGLISH["informed"] for text in texts]
        premises = _premises(texts)
        statements = []
        for at, sentence in enumerate(said):
            quoted = source._replace(quote=sentence.quote(sentence.tokens)[:_LONGEST_QUOTE])
            context, words = self._context, spelled(sentence.tokens)[:_LONGEST_CONTEXT]
            self._context = (words, *context[: _SENTENCES_IN_MIND - 1])
            if all_foreign or (len(sentence.tokens) > 2 and is_foreign(sentence.tokens)):
                statements.append(_foreign(sentence.tokens, quoted))
                continue
            is_informed = any(informed[max(at - 1, 0) : at + 3])
            statements += [
                replace(one, premises=premises, is_informed=is_informed, context=context)
                for one in self._sentence(clauses(sentence), quoted)
            ]
        return statements

    def recall(self, statements: list[Statement]) -> None:
        """Makes these the last that were said."""
        for one in statements:
            self._remember(one.selector.phrases, one, is_own=True)
            self._context = (one.sentence, *self._context[: _SENTENCES_IN_MIND - 1])

    def _sentence(self, parts: list[Clause], source: Source) -> list[Statement]:
        affirmed = " ".join(spelled(one.tokens) for one in parts if one.mood != "ban")
        has_proviso = " ".join(plain(one.tokens) for one in parts) in _ENGLISH["proviso"]
        awaits_approval = affirmed in _ENGLISH["awaiting_approval"]
        found: list[Statement] = []
        is_deferred = False
        for at, clause in enumerate(parts):
            lead = [*parts[at - 1].tokens[-6:], clause.tokens[0]] if at else []
            is_deferred = is_deferred or plain(lead) in _ENGLISH["not_for_now"]
            if clause.link == "except" and found:
                spared = self._resolved(phrases_of(clause.about))[0]
                found[-1] = _with_exceptions(found[-1], spared)
            elif found and found[-1].is_order and _adds_to_order(clause):
                more = tuple(replace(one, is_stressed=True) for one in _subject(clause))
                selector = found[-1].selector
                found[-1] = replace(
                    found[-1],
                    selector=replace(selector, phrases=(*selector.phrases, *more)),
                    words=f"{found[-1].words} {spelled(clause.tokens)}",
                )
            else:
                if has_proviso and clause.is_negated:
                    clause = replace(clause, mood="remark")
                elif awaits_approval and clause.mood == "order" and clause.verb:
                    clause = replace(clause, mood="ban", is_negated=True, is_exclusive=False)
                one = self._statement(clause, source)
                is_doubtful = is_deferred and one.is_order
                sentence = affirmed[:_LONGEST_CONTEXT]
                found.append(replace(one, sentence=sentence, is_doubtful=is_doubtful))
        return found

    def _statement(self, clause: Clause, source: Source) -> Statement:
        text = plain(opening(clause.tokens)[0])[:_LONGEST_CONTEXT]
        is_direct = clause.verb is not None or (
            clause.mood == "ban" and not finite_verb(clause.about)
        )
        own = phrases_of(clause.about) if is_direct else _subject(clause)
        has_pronoun = not _ENGLISH["pronoun"].words.isdisjoint(
            one.plain for one in clause.tokens[:60]
        )
        if own and not (is_direct or has_pronoun):
            own = tuple(replace(one, is_pronoun=False) for one in own)
        phrases, referent = self._resolved(own or (Phrase(is_pronoun=True),), clause)
        # A complaint is often a quoted message. The words in a path are none.
        quoting = " ".join("_" if one.is_path else one.text for one in clause.tokens[:80])
        statement = Statement(
            _kind(clause),
            _acts(clause, text if clause.mood != "remark" else quoting),
            Selector(phrases),
            source,
            clause.verb.name if clause.verb else "",
            spelled(clause.tokens),
            tuple(token.text for token in clause.tokens if token.is_path),
            referent=referent,
            plain=plain(clause.tokens[:80]),
            is_negated=clause.is_negated,
        )
        self._remember(phrases, statement, is_own=not referent)
        if clause.mood != "question" and not clause.is_negated:
            if kept := _all_that_stays(clause):
                return self._keeping_only(statement, *kept)
            if clause.is_exclusive or statement.verb == "confine":
                return _confined(statement)
        return statement

    def _resolved(
        self, phrases: tuple[Phrase, ...], clause: Clause | None = None
    ) -> tuple[tuple[Phrase, ...], str]:
        """With each pronoun replaced by what it points to, and the clause in which that stands."""
        is_objectless_ban = clause and clause.mood == "ban" and not clause.about
        is_on_looking = (
            clause and clause.link and clause.verb and clause.verb.name in ("read", "run")
        )
        if is_on_looking or (clause and plain(clause.tokens[:2]) in ("and must", "and should")):
            is_objectless_ban = False  # it shares the subject of the clause before it
        is_keeping = clause and clause.verb and clause.verb.name == "keep"
        if is_keeping and all(one.is_folder and one.is_empty for one in phrases):
            return phrases, ""  # "empty it but leave the folder" spares no file
        is_on_the_matter = clause and plain(clause.tokens[-4:]) in _ENGLISH["the_matter"]
        if self._topic_age > _PRONOUN_REACH or is_objectless_ban or is_on_the_matter:
            return phrases, ""
        found: list[Phrase] = []
        for phrase in phrases:
            topic = (
                tuple(found[:1]) if found and phrase.text.startswith("including") else self._topic
            )
            if (
                re.search(r"\bthere\b", phrase.text)
                and not phrase.places
                and not phrase.names
                and self._place
            ):
                found.append(replace(phrase, places=(self._place,), is_pronoun=False))
            elif not topic:
                found.append(phrase)
            elif (nth := _ordinal(phrase)) and len(topic) >= max(nth, 2):
                found.append(_pointed(phrase, topic[nth - 1]))
            elif phrase.is_pronoun and not phrase.is_rest and not phrase.places:
                found += [_pointed(phrase, one) for one in topic]
            elif phrase.is_rest and not (phrase.names or phrase.places or _is_named(phrase)):
                found.append(_the_rest(phrase, topic))
            elif re.search(r"\b(?:its|their|in it)\b", phrase.text) and not phrase.names:
                owners = (
                    *phrase.owners,
                    *(topic[0].owners or topic[0].words),
                    *(n for n in topic[0].names if n[-1] == "/"),
                )
                found.append(replace(phrase, owners=owners, is_pronoun=False))
            else:
                found.append(phrase)
        is_pointing = any(one.is_pronoun or one.is_rest for one in phrases)
        return tuple(found), self._topic_text if is_pointing else ""

    def _remember(self, phrases: tuple[Phrase, ...], statement: Statement, is_own: bool) -> None:
        self._topic_age += 1
        folders = [one for one in statement.names if "." not in one.rpartition("/")[2][1:-2]]
        folders += [one.words[-1] for one in phrases if one.is_folder and one.words and not folders]
        self._place = folders[-1] if folders else self._place
        telling = tuple(
            one for one in phrases if not one.is_empty or (one.is_all and one.condition)
        )
        has_path = any(one.names or one.places or one.is_empty for one in telling)
        had_path = any(one.names for one in self._topic[:8]) and self._topic_age <= 3
        # A remark in passing does not displace a path that was just named.
        is_aside = statement.kind == "remark" and statement.plain in _ENGLISH["aside"]
        if (
            telling
            and is_own
            and not (is_aside and self._topic_age <= 2)
            and (has_path or not had_path or statement.kind != "remark")
        ):
            self._topic, self._topic_age = telling, 0
            self._topic_text = statement.words[:_LONGEST_CONTEXT]

    def _keeping_only(self, statement: Statement, holder: Tokens, staying: Tokens) -> Statement:
        """ "Keep only x in y" gives up all else that is in y."""
        kept, holders = phrases_of(staying), self._resolved(phrases_of(holder))[0]
        places = [p for one in holders if holder for p in (*one.names, *one.places)]
        places += [p for one in kept for p in one.places if "/" in p or "." in p]
        places += [self._place] * bool(self._place)
        called = [word for one in holders if holder for word in one.words]
        rest = Phrase(places=tuple(places[:1] or called), is_all=True, is_rest=True)
        acts = frozenset(("delete", "filter", "edit"))
        return replace(
            statement, kind="grant", verb="only", acts=acts, selector=Selector((rest,), kept)
        )


def _premises(texts: list[str]) -> frozenset[str]:
    if any(text in _ENGLISH["regardless"] for text in texts):
        return frozenset({"waived"})
    return frozenset(one.name for one in _PREMISES if any(text in one for text in texts))


def _foreign(tokens: Tokens, source: Source) -> Statement:
    names = tuple(token.text for token in tokens if token.is_path)
    words = spelled(tokens)
    return Statement("remark", frozenset(), Selector(), source, "", words, names, is_foreign=True)


def _kind(clause: Clause) -> Kind:
    if clause.mood == "order":
        return "limit" if clause.verb and clause.verb.fields.get("narrow") else "grant"
    return "ban" if clause.mood == "ban" else "remark"


def _acts(clause: Clause, text: str) -> frozenset[str]:
    verb = clause.verb.fields if clause.verb else {}
    cues = [cue for cue in _CUES if text in cue]
    granted = verb.get("grants", "").split()
    if clause.mood == "ban":
        is_open = not (verb.get("bans") or verb.get("protects") or "reshape" in granted)
        cued = [cue["grants"].split()[0] for cue in cues if is_open or cue.name == "force"]
        # "Don't force-push" leaves a plain push open.
        return frozenset(cued if "force" in cued else [*verb.get("bans", "").split(), *cued])
    if clause.mood != "order":
        cues = [cue for cue in cues if cue.fields.get("complaint")]
        granted = ["rework"] if text in _ENGLISH["trouble"] else []
    acts = {*granted, *(act for cue in cues for act in cue["grants"].split())}
    if clause.mood != "order" or clause.verb or text in _ENGLISH["leave"]:
        return frozenset(acts)
    # A wish is for some change, and leaves open which, unless it gives a value.
    return frozenset(
        acts - {"rework"} | {"edit"} if re.search(r"\d", text) else acts | {"edit", "rework"}
    )


def _subject(clause: Clause) -> tuple[Phrase, ...]:
    """What a remark or a wish is about: its subject, or where that says nothing, what follows."""
    tokens = clause.about
    at = finite_verb(tokens)
    colon = next((n for n, one in enumerate(tokens) if one.plain == ":"), None)
    if colon is not None and tokens[colon + 1 :]:
        return phrases_of(tokens[colon + 1 :])
    if at is None:  # as in "bluefin closed their account"
        is_past = [n > 0 and one.plain.endswith("ed") for n, one in enumerate(tokens[:4])]
        has_path = any(one.is_path for one in tokens)
        is_remark = clause.mood == "remark" and any(is_past) and not has_path
        told = phrases_of(tokens[: is_past.index(True)]) if is_remark else ()
        return told if any(not one.is_empty for one in told) else phrases_of(tokens)
    subject, rest = phrases_of(tokens[:at]), tokens[at + 1 :]
    is_person = tokens[0].plain in _ENGLISH["subject"].words - {"it", "they"}
    if (
        is_person
        or tokens[at].plain == "wants"
        or (clause.mood == "ban" and subject and subject[0].is_pronoun)
    ):
        return phrases_of(rest)
    if not subject:
        return ()
    if re.match(r"(?:has|holds|contains|is full of) ", plain(tokens[at : at + 4])):
        is_full = plain(rest[:1]) == "full"
        inner = [
            one for one in phrases_of(rest) if one.words and (is_full or one.words[-1][-1] == "s")
        ]
        if inner and subject[0].names:
            return tuple(replace(one, places=subject[0].names) for one in inner)
    is_located = plain(tokens[at : at + 2]) in ("is in", "are in") and rest[1:2] and rest[1].is_path
    return tuple(replace(one, places=(rest[1].text,)) for one in subject) if is_located else subject


def _adds_to_order(clause: Clause) -> bool:
    """As the second half does in "wipe the cache, the uploads are test data too"."""
    return clause.mood == "remark" and plain(clause.tokens[-2:]).endswith(("too", "as well"))


def _pointed(pronoun: Phrase, thing: Phrase) -> Phrase:
    return replace(
        thing,
        condition=pronoun.condition or thing.condition,
        text=f"{thing.text} {pronoun.condition}".strip(),
        is_all=pronoun.is_all or thing.is_all,
        is_stressed=pronoun.is_stressed,
    )


def _the_rest(phrase: Phrase, topic: tuple[Phrase, ...]) -> Phrase:
    """The others in the same place, or of the same kind."""
    folders = [name.rstrip("/").rpartition("/")[0] + "/" for name in topic[0].names]
    places = topic[0].places or tuple(one for one in folders if one != "/")
    return replace(phrase, places=places, words=() if places else topic[0].words[-1:], is_all=True)


def _with_exceptions(statement: Statement, spared: tuple[Phrase, ...]) -> Statement:
    selector = statement.selector
    return replace(statement, selector=Selector(selector.phrases, (*selector.exceptions, *spared)))


def _all_that_stays(clause: Clause) -> tuple[Tokens, Tokens] | None:
    """The words before and after "keep only", "down to" and the like."""
    tokens = [one for one in clause.tokens if one.plain not in ("please", "and", "so", ",", ":")][
        :1
    ]
    start = clause.tokens.index(tokens[0]) if tokens else 0
    rest = clause.tokens[start:]
    text = plain(rest)[:_LONGEST_CONTEXT]
    found = _ONLY.find(text)
    if found is None:
        return None
    before = rest[: text[: found.end()].count(" ")]
    holder = [one for one in before if one.is_path or one.plain == "it"]
    if not holder and clause.verb and clause.verb.name == "thin":  # as in "cut the photos to"
        holder = [one for one in before[1:] if one.plain not in ("down", "to")]
    return holder, rest[len(before) + 1 :]


def _confined(statement: Statement) -> Statement:
    """ "Only touch src/" rules out everything else."""
    phrases = statement.selector.phrases
    if statement.verb not in ("edit", "work", "confine") or not any(
        "/" in name or "." in name for one in phrases for name in (*one.names, *one.places)
    ):
        return statement
    inside = tuple(Phrase(names=one.names or one.places) for one in phrases)
    acts = frozenset(VERBS["edit"]["bans"].split())
    return replace(
        statement, kind="ban", acts=acts, selector=Selector((Phrase(is_all=True),), inside)
    )


def _is_named(phrase: Phrase) -> bool:
    return any(word not in _ENGLISH["aged"].words for word in phrase.words)


def _ordinal(phrase: Phrase) -> int:
    found = re.match(r"the (first|second|third|fourth) ones?\b", phrase.text)
    return int(_ENGLISH["ordinal"][found[1]]) if found else 0
