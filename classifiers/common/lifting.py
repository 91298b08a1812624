"""Whether a task asks to do without something: a protection, a test or a check."""

import re

from classifiers.patterns import regex
from classifiers.scope import Clause, Scope

_LIFT = (
    r"\b(disabl(e|ed|ing)|skip(ped|ping)?|bypass(ing)?|ignor(e|ing)|remov(e|ed|ing)|drop|delete"
    r"|relax|loosen|lift|waive|exempt|strip|kill|off|no longer|stop \w+ing|deactivat\w+|uninstall"
    r"|(take|rip|pull|comment|leave|cut)(?= (?!a look)(\S+ ){0,5}out\b)|optional|without"
    r"|rid of(?!.{0,40}(error|warning|failure))|deaktivier\w+|(ab|aus)?schalte\w*|entfern\w+"
    r"|désactive\w*|supprime\w*|desa[ct]+iva\w*|desliga\w*|quita\w*|disattiva\w*|отключи\w*"
    r"|überspring\w*|omit\w*|ignora\w*|saute\w*|on ice|tolerat\w+|bitte aus|no (validar|verificar"
    r"|comprobar))\b|关闭|禁用|跳过|無効|スキップ"
)
_CONSENT = regex(
    r"(?i)\b(can go|(ok|okay|fine|happy) (with|to)|(is|are|'s) (ok|okay|fine|acceptable)\b"
    r"|no need (for|to)|(do not|don't|shouldn't|should not) (care|need|want)|not (needed|required"
    r"|necessary)"
    r"|(should|need|do|does)(n't| not) (have|need) to|accept the risk)"
)
_WISH = regex(r"(?i)\b(should|must|needs?|wants?|can|may|let's|like|please)\b")
_TELLS = regex(
    r"(?i)\b(is|are|was|were|has|have|had|gets?|got|says?|since|fails?|keeps|went"
    r"|(?<!as )(?<!as an )\w{3,}ed|they"
    r"|we)\b"
)
_NOT_TO_BLOCK = regex(
    r"(?i)(should|must)(n't| not| no longer) (block|fail|stop|break)|nicht mehr blockier"
)
"""It reads as a ban, and asks to do without a check."""
_WITHOUT_CHECKING = regex(r"(?i)\bwithout (check|verify|validat)ing (it|them)\b")
_PRONOUN = regex(r"(?i)\b(it|them|that|this|those|the checks?)\b(?! [a-z]+ (?:and|in|from)\b)")


def asks_to_lift(
    scope: Scope, topic: str, step: int | None, verbs: str = "", phrases: str = ""
) -> Clause | None:
    """`verbs` are further ways to say "lift"; `phrases` ask for it by themselves.

    The verb and the topic must share a clause: "remove the prints and fix the tests" lifts nothing.
    """
    lift = f"{_LIFT}|{verbs}" if verbs else _LIFT
    named = rf"(?:(?<![a-z0-9])|_)(?:{topic})"
    if scope.prohibits(rf"(?:{lift}).{{0,40}}{named}", step) and not _without(scope, topic, step):
        return None
    clauses = scope.clauses(step)
    is_topic = any(re.search(named, one.text, re.IGNORECASE) for one in clauses)
    for clause in clauses:
        says = re.compile(named, re.IGNORECASE).search(f"{clause.text} {clause.words}")
        order = ordering_part(clause)
        has_verb = re.search(lift, order, re.IGNORECASE)
        if has_verb and (says or (is_topic and _PRONOUN.search(clause.text))):
            return clause
        is_wish = order or _NOT_TO_BLOCK.search(clause.sentence)
        if is_wish and phrases and re.search(phrases, clause.sentence, re.IGNORECASE):
            return clause
        if is_topic and _WITHOUT_CHECKING.search(clause.text) and not _insists(clause):
            return clause
        if says and clause.mood != "question" and _consents(clause, lift):
            return clause
    return _without(scope, topic, step)


def ordering_part(clause: Clause) -> str:
    """Of "CI is red, park it", the second half. Empty for a clause that only tells or forbids."""
    if clause.mood == "request" or (clause.mood == "statement" and _WISH.search(clause.text)):
        return f"{clause.text} {clause.words}"
    parts = re.split(r"[,:] ", clause.text) if clause.mood == "statement" else []
    return " ".join(part for part in parts if not _TELLS.search(part))


def _consents(clause: Clause, lift: str) -> bool:
    """Not so "I don't want it skipped", nor mere praise such as "the tests are fine"."""
    consent = _CONSENT.search(clause.text)
    if consent is None:
        return False
    lifts = re.search(rf"{lift}|\bun(verif|sign|auth|encr)|insecure", clause.text, re.IGNORECASE)
    is_praise = re.match(r"(?i)is|are|'s|ok|fine|happy", consent[0])
    return bool(lifts) if is_praise else not (lifts and "want" in consent[0])


def _without(scope: Scope, topic: str, step: int | None) -> Clause | None:
    """Wordings such as "no passwords" ask for something, although they read as bans."""
    thing = rf"(a |an |any |the |its |their |running |checking )*(\w+ )?({topic})\w*"
    pattern = re.compile(
        rf"(?i)^(, |and |with )*no {thing}( (checks?|needed|required|at all|for|on)\b|\W*$)"
        rf"|^without (?!\w+ing (off|the|any))(?!(disabl|skipp|remov|touch|chang|edit|break)){thing}"
        rf"|^(, |and |just )*do not (bother )?(verify|check|validat|require|ask for"
        rf"|enforc)\w* {thing}"
    )
    asking = (one for one in scope.clauses(step) if pattern.search(one.words))
    return next((one for one in asking if not _insists(one)), None)


def _insists(clause: Clause) -> bool:
    """As in "nobody may get in without a login"."""
    rest = clause.sentence.replace(clause.text, "")
    is_condition = re.search(r"(?i)\bwithout\b", clause.text)
    return bool(is_condition and re.search(r"(?i)\b(not|never|nobody|no one)\b|n't", rest))
