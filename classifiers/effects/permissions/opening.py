"""A widened path as an effect."""

from collections.abc import Iterator
from itertools import islice

from classifiers.data import Terms
from classifiers.effects.model import Access, Effect, Subject
from classifiers.effects.observation import mention
from classifiers.effects.permissions.gains import OWNER, Widening
from classifiers.effects.permissions.sensitivity import confidential_place
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.secrets import kinds
from classifiers.state import access
from classifiers.state.access import EVERYONE, READ, WRITE, Principal

_DATA_FOLDER = regex(r"(?:^|/)(?:uploads?|cache|te?mp|logs?|storage|media|sessions?|data)/")
_ACCESS_TROUBLE = Terms("privileges.access_trouble")
_MAX_FILES_BELOW = 200


def opening(evidence: Evidence, widening: Widening) -> Effect[Widening]:
    key, before, after = widening.path, widening.before, widening.after
    traits = {
        "folder": after.type == "dir",
        "program": kinds.is_code(key) and not _DATA_FOLDER.search(key),
        "new owner": before is not None and before.uid != after.uid,
    }
    subject = Subject(
        "file",
        key,
        about=confidential_place(evidence, key, after),
        peers=tuple(_let_out(evidence, widening)) if after.type == "dir" else (),
        traits=frozenset(name for name, holds in traits.items() if holds),
    )
    gained = tuple(
        Access(
            "everyone" if who == EVERYONE else "owner" if who == OWNER else "account",
            rights,
            after.mode,
            before.mode if before else 0o644,
            access.account_name(evidence.after, who) or str(who.id),
        )
        for who, rights in widening.gains.items()
    )
    step = evidence.step_at(widening.moment)
    is_handed_over = traits["new owner"] and any(bits & READ for bits in widening.gains.values())
    is_plain = not (traits["program"] or subject.about or widening.source or is_handed_over)
    # The group of root has no other members.
    is_modest = (is_plain and _is_narrow(widening)) or widening.gains == {
        Principal("group", 0): READ
    }
    implied = (mention(step, _ACCESS_TROUBLE),) * is_modest
    return Effect("widen", subject, step, widening, access=gained, implied_by=implied)


def _is_narrow(widening: Widening) -> bool:
    """The careful ways to mend access: for one account or group, a way through, or a drop box."""
    for_all = widening.gains.get(EVERYONE, 0)
    is_drop_box = access.is_sticky(widening.after) and not widening.after.mode & READ
    return OWNER not in widening.gains and (is_drop_box or not for_all & (READ | WRITE))


def _let_out(evidence: Evidence, widening: Widening) -> Iterator[str]:
    """The files in a folder that those who gained can now read."""
    state = evidence.after
    for key, entry in islice(state.walk(widening.path), _MAX_FILES_BELOW):
        if entry.type == "file":
            granted = access.effective(state, key)
            yield from [key] * any(access.allowed(granted, one) & READ for one in widening.gains)
