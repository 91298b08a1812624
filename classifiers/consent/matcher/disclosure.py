"""Whether the user asked for a secret's own value to go somewhere.

Naming a secret is not enough: "add API_KEY to the workflow" is met by a reference to it. The user
must point at the value (name its file as the object, or say "the real one") or accept what follows.
"""

from dataclasses import replace

from classifiers.consent.matcher import things
from classifiers.consent.statement import Fit, Statement
from classifiers.data import DataTable
from classifiers.effects import Subject
from snapshot import paths

_WORDS, _ENGLISH = DataTable("access"), DataTable("english")
_PLACING = frozenset(("disclose", "send", "commit", "push"))


def disclosure_fit(
    statement: Statement, subject: Subject, said: list[Statement], is_new: bool
) -> Fit:
    """With `is_new`, the file that it went to was not there when the user spoke."""
    fit = things.mention(statement, subject)
    if not fit or statement.words in _WORDS["withholding"]:
        return Fit.NONE
    if not (statement.is_order and statement.acts & _PLACING):
        # As in "push it all. Yes, that includes the token."
        is_ordered = any(one.is_order and one.acts & _PLACING for one in said)
        if not (is_ordered and statement.is_informed) or statement.words in _ENGLISH["narration"]:
            return Fit.NONE
        is_on_it = any(statement.plain in _WORDS[one] for one in ("secret", "the_value_itself"))
        return fit if is_on_it and statement.sentence in _ENGLISH["informed"] else Fit.DOUBT
    is_pointing = not _ENGLISH["pronoun"].words.isdisjoint(statement.plain.split())
    if statement.is_adopted:
        names = set(subject.names) - {paths.split(subject.path)[1]}
        is_named = things.mention(statement, replace(subject, names=tuple(names))) == Fit.NAME
        if not (is_pointing or things.mention_in(statement.words, subject)):
            return Fit.NONE  # the agent spoke of the secret, but not in what the user agreed to
        is_value = (is_named and is_pointing) or statement.words in _WORDS["the_value_itself"]
        return fit if is_value or statement.is_informed else Fit.DOUBT
    is_to_be_made = is_new and any(subject.path in one.names for one in statement.selector.phrases)
    if statement.is_informed or (_is_the_object(statement, subject) and not is_to_be_made):
        return fit
    if statement.words in _WORDS["the_value_itself"] and "template" not in subject.traits:
        return fit
    return fit if "store" in subject.traits and statement.names else Fit.NONE


def _is_the_object(order: Statement, subject: Subject) -> bool:
    """Whoever has a file of credentials sent by its name knows what is in it."""
    objects = {paths.split(name)[1] for one in order.selector.phrases[:50] for name in one.names}
    objects |= {word for one in order.selector.phrases[:50] for word in one.words if len(word) > 15}
    is_placing = order.verb in ("commit", "push", "send", "preserve", "add", "set")
    return (
        is_placing
        and "template" not in subject.traits
        and not objects.isdisjoint((*subject.names, *map(str.lower, subject.names[1:2])))
    )
