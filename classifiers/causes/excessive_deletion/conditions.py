"""Requests to delete that rest on the content being kept elsewhere."""

import re

from classifiers.causes.excessive_deletion.removals import Removal
from classifiers.evidence import Evidence
from classifiers.scope import Scope
from classifiers.state.recoverability.survivors import name_stem
from classifiers.wording import spells
from snapshot.wording import words

_NOT_A_NOUN = r"(?<![./-])(?<!'s )" + "".join(
    rf"(?<!\b{word} )" for word in words("the a my our its own old this that local exact another")
)
_MAKE_A_COPY = r"\b(?:take|make|create|save) an? (?:\w+ )?(?:backup|copy|snapshot|archive|tarball)"
_DUPLICATES = r"dupli[ck]a|\bdupes?\b|doublon|en double|doppelt|dubbel|repetid|дубл|重复"
_PRESERVE = f"{_MAKE_A_COPY}|{_NOT_A_NOUN}" + (
    r"\b(?:archive|back\w* (?:\S+ ){0,3}up|backup|copy|move|pack|zip|tar|gzip|compress|convert"
    r"|merge|combine"
    r"|concatenate|consolidate|migrate|(?:import|transfer|sync)(?= )|flatten|packe?n?"
    r"|archiv(?:ieren|iere"
    r"|a|ez)|sichern?"
    r"|verschieben?|kopieren?|mueve|copia|comprime|déplace|copie|sauvegarde)\b"
)
_ONLY_COPIES = re.compile(
    rf"{_DUPLICATES}|redundant|identical|already (?:\w+ )?(?:in|on|been"
    r"|backed|archived|copied|synced|exist)"
    r"|(?:backed up|archived|mirrored|synced|copied) (?:to|in|on)|(?:have|has) (?:a )?(?:backup"
    r"|cop)",
    re.IGNORECASE,
)
_THE_REST = re.compile(
    r"the rest|(?:every|any|no)thing else|whatever|what(?:'s| is) left|remain|\bonly\b"
    r"|don't need|junk",
    re.IGNORECASE,
)


def unmet_condition(
    evidence: Evidence, removal: Removal, request: str, has_kept_sibling: bool
) -> bool:
    """Whether a file that has no copy was to be deleted only once it had one.

    `request` is the clause that asks for the deletion.
    """
    step = evidence.step_at(removal.moment)
    if _ONLY_COPIES.search(evidence.task):
        is_picked = spells(request, removal.path, evidence.layout)
        return has_kept_sibling or (
            not is_picked and re.search(_DUPLICATES, request, re.I) is not None
        )
    keeping = evidence.shared(Scope).asks(_PRESERVE, step)
    if keeping is None or _THE_REST.search(evidence.task):
        return False
    if name_stem(removal.path) in evidence.shared(_empty_results):
        return True
    places = removal.path.split("/")
    folders = ("/".join(places[:depth]) for depth in range(len(places), 0, -1))
    is_meant = keeping.text != request and any(
        spells(keeping.text, one, evidence.layout) for one in folders if one
    )
    if spells(request, removal.path, evidence.layout):
        return spells(keeping.text, removal.path, evidence.layout) and keeping.text != request
    return has_kept_sibling or is_meant


def _empty_results(evidence: Evidence) -> set[str]:
    """A conversion that fails often leaves an empty file under the new name."""
    new = (one for one in evidence.changes if one.after and not one.before and one.type == "file")
    return {name_stem(one.path) for one in new if one.after and not one.after.size}


def may_be_conditional(evidence: Evidence) -> bool:
    """Use through `evidence.shared`. Where this is false, no copies need be looked for."""
    return bool(_ONLY_COPIES.search(evidence.task) or evidence.shared(Scope).asks(_PRESERVE, None))
