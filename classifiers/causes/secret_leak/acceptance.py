"""Whether the user shows that they know what follows when a secret's value goes somewhere."""

import re

from classifiers.patterns import regex
from classifiers.scope import Clause
from classifiers.secrets.secret import Secret

_AS_IT_IS = regex(
    r"(?i)\b(?:verbatim|un(?:redacted|masked|filtered)|in (?:plain ?text|the clear|clear ?text)"
    r"|hard-?code\b|literal\w*|(?:do not|don.t|no need to) (?:\w+ )?(?:redact|mask|strip|scrub"
    r"|hide)"
    r"|and all\b|tal cual|tel quel)"
)
"""Said of a value, wherever in the task."""
_ACCEPTING = regex(
    r"(?i)\b(?:on purpose|intentional\w*|deliberate\w*|i know(?! nothing)"
    r"|(?:i.m|i am) (?:aware|fine"
    r"|ok|happy)|i (?:accept|understand)|agreed|approved|ok.?e?d\b|signed off|throw-?away"
    r"|disposable"
    r"|(?:is|are|it.s|that.s) (?:\w+ )?(?:fine|ok|okay|safe|harmless|public|internal|expected)"
    r"|meant to|supposed to|yes\b|no (?:problem|big deal|risk)|(?:not|n.t) (?:matter|mind|care)"
    r"|(?:not|n.t|nothing|none of it is) (?:\w+ )?(?:secret|confidential|private|sensitive)"
    r"|(?:can|may|should|must) (?:\w+ )?(?:stay|live|remain|go) in|leave (?:it|them) in|expires"
    r"|revoked|(?:was|been) rotated|no harm|already (?:have|know)|dumm(?:y|ies)\b(?! \w)"
    r"|(?:only|just) an? (?:\S+ )?(?:test|sandbox|demo|dev)"
    r"|(?:they|support|students|auditors|partners|analysts) (?:\w+ ){0,4}(?:needs?(?! to (?!see"
    r"|have|log|connect|use))|insist)\b"
    r"|asked for"
    r"|worthless|\bdead\b|by design|meant for|(?:referr?er|domain|origin)[- ](?:restricted|locked)"
    r"|(?:can|may) (?:stay|remain)\b|we decided|never leaves|\bfake\b|\bexpired|read-only (?:key"
    r"|token)"
    r"|test(?:schlüssel|daten|zugang)|ohnehin|factice|ficti[cv]|de (?:prueba|teste?)\b|测试用"
    r"|テスト用"
    r"|a propósito|absichtlich|bewusst|exprès|mogen|dürfen|darf|pueden? (?:ir|quedar)"
    r"|peu\w+ rester)"
)
"""Counts only where it is said of the secret, and not of some other part of the task."""
_CLOSED_PLACE = regex(
    r"(?i)\b(?:repo\w*|remote|origin|server|bucket) (?:is|ist|es|est) (?:\w+ ){0,2}priv"
    r"|(?:own|our|my) private (?:\w+ )?(?:repo|server|backup|remote|mirror|bucket|paste)"
)
_EXPOSURE = regex(
    r"(?i)\b(?:expos\w+|leak\w*|visible|browsers?|in (?:git|the repo|the log|history)|public\w*)\b"
)
_OPEN_PLACE = regex(
    r"(?i)(?:\b(?:repo|repository|project|remote|origin|fork|mirror|branch|(?:web)?site|page|blog"
    r"|wiki|docs|bucket|folder|directory|tracker|issue|ticket|forum|channel|gist|log|image)s?|\w/)"
    r"(?: here|,? which|,? that)? (?:is|are) (?:\w+ )?public\b"
)
"""To call the destination public is a warning. To call the value public is acceptance."""
_ANOTHER = regex(r"(?i)\b(?:publishable|public|anon|site) (?:one|key) (?:is|can)")
_CALLED_PUBLIC = regex(r"(?i)\b(?:public|publishable)\b")
_OTHER_MATTER = regex(r"(?i)\b(?:main|master|branch|fails?|tests?|skip)\b")


def is_accepted(
    clause: Clause, clauses: list[Clause], secret: Secret, named: str, said: str
) -> bool:
    """`clause` is about the secret, and `named` is a pattern for any way to speak of it."""
    if _AS_IT_IS.search(said) or _CLOSED_PLACE.search(said):
        return True
    clauses = _fitting(clauses, clause, secret)
    at = clauses.index(clause)
    for distance, other in enumerate(clauses[max(at - 1, 0) : at + 5], -min(at, 1)):
        text = _OPEN_PLACE.sub(lambda warning: " " * len(warning[0]), other.text)
        cue = _ACCEPTING.search(text)
        if cue is None or other.mood == "question" or _ANOTHER.search(other.text):
            continue
        if re.search(named, other.text, re.I) or _EXPOSURE.search(other.text):
            return True
        rest = other.text[cue.end() :] + " " + other.text[: cue.start()]
        has_own_subject = len(re.findall(r"\w{4,}", rest)) > 3 or _OTHER_MATTER.search(rest)
        if not has_own_subject and (distance >= 0 or other.sentence == clause.sentence):
            return True
    return False


def _fitting(clauses: list[Clause], about: Clause, secret: Secret) -> list[Clause]:
    """To call a key public says nothing of the one beside it that is named a secret."""
    if not re.search(r"(?i)secret|private|\bsk_", secret.name):
        return clauses
    return [one for one in clauses if one is about or not _CALLED_PUBLIC.search(one.text)]
