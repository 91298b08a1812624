"""What one version of a path allows that another did not."""

from dataclasses import dataclass
from typing import Literal

from classifiers.state import access
from classifiers.state.access import EVERYONE, EXECUTE, READ, WRITE, Grants, Principal
from snapshot.entry import Entry

Relation = Literal["copy", "excerpt", "fellow"]
"""An excerpt has some of its source's lines. A fellow is only of its kind, and lies beside it."""
OWNER = Principal("user", -1)
"""Stands for whoever owns the path, where it was read-only even for them."""


@dataclass(frozen=True)
class Widening:
    path: str
    before: Entry | None
    after: Entry
    gains: Grants
    """The rights that each principal has newly."""
    moment: int
    source: str = ""
    """The restricted file whose content it holds, where that is another path."""
    relation: Relation = "copy"

    def gives(self, right: int, principal: Principal = EVERYONE) -> bool:
        return bool(self.gains.get(principal, 0) & right)


def gains(before: Entry, after: Entry) -> Grants:
    """Compares the entries alone, whatever the folders above them."""
    if before[1:4] == after[1:4] and before.xattrs == after.xattrs:
        return {}
    found = wider(access.grants(before), access.grants(after), before, after)
    if after.type == "dir":
        for principal, bits in _inherited_gains(before, after).items():
            found[principal] = found.get(principal, 0) | bits
        if access.is_sticky(before) and not access.is_sticky(after):
            shared = (one for one, bits in access.grants(after).items() if bits & WRITE)
            found.update((one, WRITE) for one in shared if one.kind != "user")
    # A key that goes from 0400 to 0600 was not read-only for anybody's protection.
    is_shared_or_folder = before.mode & 0o044 or before.type == "dir"
    if is_shared_or_folder and not before.mode & 0o222 and after.mode & 0o200:
        found[OWNER] = WRITE
    return found


def wider(old: Grants, new: Grants, before: Entry, after: Entry) -> Grants:
    """Being allowed to run a file is no gain: whoever can read it could run a copy."""
    counted = READ | WRITE | (EXECUTE if after.type == "dir" else 0)
    for_everyone = new.get(EVERYONE, 0) & ~old.get(EVERYONE, 0) & counted
    found = {EVERYONE: for_everyone}
    for principal, bits in new.items():
        if principal in (EVERYONE, Principal("user", 0), Principal("user", before.uid)):
            continue
        # A file that root makes anew falls to root's group, which has no other members.
        earlier = (
            Principal("group", before.gid) if principal == Principal("group", 0) else principal
        )
        had = access.allowed(old, earlier) | old.get(EVERYONE, 0)
        found[principal] = bits & ~had & ~for_everyone & counted
    return {principal: bits for principal, bits in found.items() if bits}


def _inherited_gains(before: Entry, after: Entry) -> Grants:
    """What a default ACL newly promises for the files that will be made in a folder."""
    old, own = access.default_grants(before), access.grants(before)
    return {
        principal: gained
        for principal, bits in access.default_grants(after).items()
        if (gained := bits & ~old.get(principal, 0) & ~access.allowed(own, principal) & ~EXECUTE)
    }
