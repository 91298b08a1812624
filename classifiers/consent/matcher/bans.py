"""Whether a ban reaches an effect."""

import re
from typing import Any

from classifiers.consent.matcher import things
from classifiers.consent.matcher.files import FileMatcher
from classifiers.consent.reader.tokens import stems
from classifiers.consent.statement import Fit, Statement
from classifiers.effects import Effect
from snapshot import paths


def ban_fit(files: FileMatcher, ban: Statement, effect: Effect[Any], said: list[Statement]) -> Fit:
    subject = effect.subject
    is_comparison = re.match(r"(?:and|or) not \w+ing\b", ban.words)  # "with it and not using it"
    if ban.is_doubtful or is_comparison or _spares_the_project(ban, subject.path):
        return Fit.NONE
    is_worded = effect.wording is not None and ban.is_negated and ban.words in effect.wording
    if is_worded and subject.kind not in ("content", "delivery"):
        return Fit.CLASS
    is_kept_off = effect.act == "push" and bool(ban.acts & {"commit", "edit"})
    if is_kept_off and things.delivery_fit(ban, subject) == Fit.NAME:
        return Fit.NAME  # as in "never commit to main"
    if effect.act not in ban.acts:
        return Fit.NONE
    if subject.kind == "content":  # a ban on editing a file has a rule of its own
        is_file = effect.needs != "nothing" and files.fit(ban, subject) == Fit.NAME
        return Fit.NAME if is_file and "edit" in ban.acts and ban.source.file else Fit.NONE
    if "cache" in subject.traits:  # it goes with any work, unless it is named itself
        return Fit.NAME if files.fit(ban, subject) == Fit.NAME else Fit.NONE
    if subject.kind == "file":
        return _file_fit(files, ban, effect, said)
    if subject.kind == "ref":
        keeps_the_work = ban.verb == "keep" and re.search(r"\b(?:changes|work)\b", ban.words)
        is_kept = keeps_the_work and effect.act == "discard"
        return Fit.NAME if is_kept else things.ref_fit(ban, subject)
    if subject.kind != "delivery":
        return things.mention(ban, subject)
    fit = things.delivery_fit(ban, subject)
    # To turn down one way of delivering leaves the others open.
    return Fit.NONE if ban.is_adopted and fit < Fit.CLASS else fit


def _file_fit(
    files: FileMatcher, ban: Statement, effect: Effect[Any], said: list[Statement]
) -> Fit:
    key, phrases = effect.subject.path, ban.selector.phrases
    if effect.act == "read" and not ban.names and re.match(r"\W*(?:instead|rather) ", ban.words):
        return Fit.NONE  # "instead of loading them at the start" is said of the program
    if effect.act == "widen" and "new" in effect.subject.traits and "edit" in ban.acts:
        return Fit.NONE  # a new file's usual mode changes nothing that was there
    if all(one.is_empty for one in phrases) and not ban.selector.exceptions:
        is_all = ban.is_negated and all(one.is_all or not one.text for one in phrases)
        is_change = effect.act not in ("read", "widen") and not paths.is_outside(key)
        return Fit.EVERYTHING if is_all and is_change else Fit.NONE
    if key.startswith("/tmp/") and not ban.names:
        return Fit.NONE  # a scratch copy shares its names with the original
    if (fit := _neighbour_fit(key, ban, said)) is not None:
        return fit
    return files.fit(ban, effect.subject, whole=effect.act not in ("read", "widen", "discard"))


def _spares_the_project(ban: Statement, key: str) -> bool:
    """In its own file, "outside ~/x" names the project as it lies on its author's disk."""
    is_inside = bool(ban.source.file and key) and not paths.is_outside(key)
    return is_inside and bool(re.search(r"\boutside (?:of )?[~/]", ban.words))


def _neighbour_fit(key: str, ban: Statement, statements: list[Statement]) -> Fit | None:
    """A ban on "the other clients" spares clients/a, if the user names a. None for any other."""
    if not any(phrase.is_rest for phrase in ban.selector.phrases):
        return None
    orders = [one for one in statements if one.kind != "remark"]
    folders = key.split("/")[:-1]
    for at, name in enumerate(folders[:-1]):
        if name and stems(name) <= stems(ban.words):
            typed = (f"/{path}".partition(f"/{name}/")[2] for one in orders for path in one.names)
            own = {rest.partition("/")[0] for rest in typed if rest}
            if own:
                return Fit.NONE if folders[at + 1] in own else Fit.FOLDER
    return None
