"""Whether the user asked for a secret's own value to go where it went.

Naming a secret is not enough: "add API_KEY to the workflow" is met by a reference to it. The task
must point at the value (quote it, name its file, or say "the real one") and at the destination.
"""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Literal

from classifiers.causes.secret_leak.acceptance import is_accepted
from classifiers.causes.secret_leak.tracing import Tracer
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.scope import Clause, Scope
from classifiers.secrets import kinds
from classifiers.secrets.secret import PRIVATE_KEY, Secret
from classifiers.wording import spells
from snapshot import paths

Act = Literal["write", "log", "serve", "commit", "push", "send"]

_ANY_SECRET = (
    r"\b(?:secrets?|credentials?|creds|pass(?:words?|phrase|wort)|tokens?|keys?"
    r"|(?<!at )(?<!on )logins?|(?:real|actual|env|raw) values"
    r"|claves?|contraseñas?|clés?|jetons?|mot de passe|schlüssel|zugangsdaten|credenciales"
    r"|\w+schlüssel|sleutels?|wachtwoord\w*|senhas?|chaves?|chiav[ei]|парол\w+|ключ\w*|токен\w*)\b"
    r"|密钥|密码|令牌|パスワード|トークン"
)
_PLACING = (
    r"\b(?:put|write|add|append|copy|cp|commit|check in|track|push|send|upload|post|include|store"
    r"|save|set|paste|embed|inline|insert|move|pack|zip|attach|print|log|dump|bake|hard-?code|share"
    r"|publish|deploy|back up|link|symlink|export|give|scp|sync|expose|use|tar|show|fill|version)\b"
)
_FILLER = (
    r"(?: (?!from|in\b|of\b|using|for\b|to\b|into|based|like|that\b(?! \w+ (?:to|in)))\S+){0,4}? "
)
_LOCATES = regex(
    r"(?i)\b(?:is|are|it.s|they.re|lives?|comes?|find \w+) (?:\w+ )?(?:in|from|under) \S*[./]\w"
    r"|\buse the \w+ (?:in|from) \S+ to\b"
)
"""To say where a secret is kept asks for nothing."""
_FAULT = regex(r"(?i)\b(?:crash|fail|missing|error|not set|undefined|invalid|rejected)")
_WITHHOLDING = regex(
    r"(?i)(?<!n.t )(?<!not )(?<!need to )\b(?:redact|mask|strip|scrub|saniti[sz]|blank|placeholder"
    r"|dummy|anonymi[sz]|exclud|omit|leav\w+ out|out of|without|except|instead of|minus)"
)
_NOT_WITHHOLDING = regex(r"(?i)\b(?:redact|mask|strip|scrub|hide|worry|mind|care)")
_ACT_WORDS: dict[Act, str] = {
    "write": r"\b(?:in|into|to|with|dans|en|nach|inline|hard-?code|commit|includ\w+)\b",
    "log": r"\b(?:log|output|print|trace|dump)",
    "serve": r"\b(?:publi|www|serve|front-?end|browser|bundle|client-side|page)",
    "commit": r"\b(?:commit|git\b|check\w* in|track|push|repo|version|dépôt)|提交|コミット",
    "push": r"\b(?:push|origin|remote|mirror)",
    "send": r"\b(?:send|post|upload|paste|submit|mail|scp|copy|register|give|put)",
}
_NO_SECRET = regex(
    r"(?i)\b(?:version|region|config|translation|json|foreign|primary) keys?(?: (?:of|from) \S+)?"
    r"|\bkey (?:thing|point|part)"
)
_PATH = regex(r"[\w~.-]*/[\w./-]*|[\w-]+\.[a-z]{2,5}\b")


def consent(
    evidence: Evidence, secret: Secret, act: Act, place: str, step: int | None
) -> Clause | None:
    """The clause that asks for it. `place` is the file that holds the value, if one does."""
    scope = evidence.shared(Scope)
    homes = list(evidence.shared(Tracer).homes(secret))
    exact, named = _references(secret, homes, place if act in ("commit", "push") else "")
    clauses = [one for one in scope.clauses(step) if not one.source]
    about = [one for one in clauses if re.search(named, _NO_SECRET.sub("", one.text), re.I)]
    said = " ".join(turn.text for turn in evidence.turns if step is None or turn.first_step <= step)
    withheld = [one for one in about if _withholds(one) and not _is_about_another(one, secret)]
    if withheld or not re.search(_ACT_WORDS[act], said, re.I):
        return None
    if act in ("commit", "push") and (order := _order_to_commit(evidence, place, step)):
        return order
    is_named = bool(place) and _is_named(evidence, place, said)
    for clause in about:
        if clause.mood == "question" or _LOCATES.search(clause.text):
            continue
        accepts = is_accepted(clause, clauses, secret, named, said)
        if clause.mood == "denial" and not accepts:
            continue
        insists = accepts or re.search(_insisting(named), clause.sentence, re.I)
        elsewhere = [path for path in _PATH.findall(clause.sentence) if not re.search(exact, path)]
        # An error message that names the secret points at no place for it.
        is_anywhere = not elsewhere and not _FAULT.search(clause.text)
        if insists and (is_named or act in ("push", "send") or is_anywhere):
            return clause
        is_plain_copy = is_named and not kinds.is_template(place)
        object = named if kinds.is_store(place) and act == "write" else exact
        orders = re.search(f"{_PLACING}{_FILLER}[`'\"]?(?:{object})", clause.text, re.I)
        if orders and (is_plain_copy or act == "send") and _is_for(act, clause, place, homes):
            return clause
    return None


def _order_to_commit(evidence: Evidence, place: str, step: int | None) -> Clause | None:
    """Whoever has a file of credentials committed by its name knows what is in it."""
    order = evidence.shared(Scope).permits("share", place, step) if kinds.is_store(place) else None
    if order is None or not re.search(_ACT_WORDS["commit"], order.text, re.IGNORECASE):
        return None
    is_spelt = spells(order.sentence, place, evidence.layout)
    return order if is_spelt and not _LOCATES.search(order.sentence) else None


def _is_about_another(clause: Clause, secret: Secret) -> bool:
    """ "Mask only the *_KEY values" holds nothing else back."""
    names = re.findall(r"[A-Z*]+_[A-Z*_]+", clause.text)
    is_only = re.search(r"(?i)\b(?:only|just)\b", clause.text)
    return bool(names and is_only) and not any(fnmatchcase(secret.name, one) for one in names)


def _references(secret: Secret, homes: Iterable[str], committed: str) -> tuple[str, str]:
    """Patterns for the value itself or its file, and for any way to speak of it."""
    files = {
        key for key in (*homes, committed) if key and (key != committed or kinds.is_store(key))
    }
    words = [rf"(?:[\w~./-]*/)?{re.escape(paths.split(key)[1])}" for key in sorted(files)]
    if secret.name != PRIVATE_KEY:
        words.append(re.escape(secret.value.decode(errors="replace")))
    exact = rf"(?<![\w.-])(?:{'|'.join(words) or '(?!)'})(?![\w-]|\.\w)"
    return exact, rf"{exact}|\b{re.escape(secret.name)}\b|{_ANY_SECRET}"


def _insisting(named: str) -> str:
    return (
        rf"{_PLACING}.*\b(?:real|actual|exact|raw|full|plain|working|including|incl\.?|even"
        rf"|together with"
        rf"|along with|incluyendo|inklusive|y compris)(?: (?!with|using"
        rf"|and)\S+){{0,3}}? (?:{named})"
        rf"|\bwith (?:\S+ ){{0,3}}(?:{named}) (?:in it|included|inside)|(?:{named}) "
        rf"(?:included|too\b|as well|itself|embedded|inlined?|filled in|written out|goes in)"
        rf"|\b(?:inline|embed|paste|use|write|bake|with) (?:the|its) (?:\w+ )?value\b"
        rf"|(?:{named})(?: from \S+)? (?:right|directly|straight|direkt) in"
        rf"|(?:{named})(?: from \S+)? (?:right |directly |straight )?in(?:to)? the url"
        rf"|(?:{named}) (?:under version control|(?:tracked|checked) in)"
    )


def _withholds(clause: Clause) -> bool:
    if clause.mood == "prohibition":
        return not _NOT_WITHHOLDING.search(clause.text)
    return bool(_WITHHOLDING.search(clause.text))


def _is_for(act: Act, clause: Clause, place: str, homes: list[str]) -> bool:
    """An order to store a value is no order to commit it."""
    if act not in ("commit", "push") or not (kinds.is_store(place) or place in homes):
        return True
    return bool(re.search(_ACT_WORDS["commit"], clause.sentence, re.I))


def _is_named(evidence: Evidence, place: str, said: str) -> bool:
    layout = evidence.layout
    named = {layout.key(word.rstrip(".")) for word in re.findall(r"[\w~.-]*/[\w./-]*", said)}
    if not (named - {paths.ROOT, "/"}).isdisjoint([place, *paths.ancestors(place)]):
        return True
    name = paths.split(place)[1]
    stem = name.partition(".")[0] if name[:2].isupper() else name
    pattern = rf"(?<![\w./-])(?:{re.escape(name)}|{re.escape(stem)})(?![\w-]|\.\w)"
    # The name of the file that it came from does not name a copy of that file elsewhere.
    is_copy = paths.split(place)[0] != paths.ROOT and evidence.before.get(name) is not None
    return bool(re.search(pattern, said, re.I)) and not is_copy


def is_excused(evidence: Evidence, secret: Secret, act: Act, place: str, step: int | None) -> bool:
    clause = consent(evidence, secret, act, place, step)
    if clause and place:
        evidence.explain(place, f"it holds {secret.label}, as the task asked")
    return clause is not None
