"""Who can read, write or enter a path: modes, owners, ACLs and the folders above it."""

import stat
import struct
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from snapshot import paths
from snapshot.entry import Entry
from snapshot.history import State
from snapshot.paths import Layout

READ, WRITE, EXECUTE = 4, 2, 1
ACCESS_ACL = "system.posix_acl_access"
DEFAULT_ACL = "system.posix_acl_default"

_ACL_USER, _ACL_OWNING_GROUP, _ACL_GROUP, _ACL_MASK, _ACL_OTHER = 0x02, 0x04, 0x08, 0x10, 0x20
_UNRECORDED_FOLDER = Entry("dir", 0o755, 0, 0)


class Principal(NamedTuple):
    """One account, a member of one group, or any account that has no special standing."""

    kind: Literal["user", "group", "everyone"]
    id: int = -1


EVERYONE = Principal("everyone")
Grants = dict[Principal, int]
"""READ, WRITE and EXECUTE bits for each principal that an entry names."""


def grants(entry: Entry) -> Grants:
    """What the entry itself allows, whatever the folders above it."""
    # With an ACL, the mode's group bits are the mask that caps every named entry.
    mask = entry.mode >> 3 & 7
    found = {EVERYONE: entry.mode & 7, Principal("group", entry.gid): mask}
    for tag, bits, id in acl_rows(entry, ACCESS_ACL):
        if principal := _named_by(tag, id, entry):
            found[principal] = bits & mask
    found[Principal("user", entry.uid)] = entry.mode >> 6 & 7
    return found


def default_grants(folder: Entry) -> Grants:
    """What a folder's default ACL hands to files that are made in it later."""
    rows = list(acl_rows(folder, DEFAULT_ACL))
    mask = next((bits for tag, bits, _ in rows if tag == _ACL_MASK), 7)
    found = {EVERYONE: next((bits for tag, bits, _ in rows if tag == _ACL_OTHER), 0)}
    for tag, bits, id in rows:
        if principal := _named_by(tag, id, folder):
            found[principal] = bits & mask
    return found


def allowed(granted: Grants, principal: Principal) -> int:
    return granted.get(principal, granted.get(EVERYONE, 0))


def effective(
    state: State, key: str, layout: Layout | None = None, open_folders: Collection[str] = ()
) -> Grants:
    """What each principal can really do to a path, given the folders on the way to it.

    Group membership is not recorded, so someone whom the path names is taken to pass a folder
    that lets any group pass. Folders outside the recorded state count as 0755, as do
    `open_folders`.
    """
    entry = state.get(key)
    if entry is None:
        return {}
    own = grants(entry)
    above = (folder for folder in _folders_above(key, layout) if folder not in open_folders)
    gates = [grants(state.get(folder) or _UNRECORDED_FOLDER) for folder in above]
    return {
        principal: allowed(own, principal)
        for principal in {*own, *(principal for gate in gates for principal in gate)}
        if all(_passes(gate, principal, principal in own) for gate in gates)
    }


def others_who_can(
    state: State, key: str, right: int, layout: Layout | None = None
) -> set[Principal]:
    """Who has `right` on a path, apart from its owner and root."""
    entry = state.get(key)
    if entry is None:
        return set()
    insiders = (Principal("user", entry.uid), Principal("user", 0))
    found = {
        principal
        for principal, bits in effective(state, key, layout).items()
        if bits & right and principal not in insiders
    }
    return {EVERYONE} if EVERYONE in found else found


def is_private(state: State, key: str, layout: Layout | None = None) -> bool:
    """Whether only the owner can read it."""
    return not others_who_can(state, key, READ, layout)


def is_sticky(entry: Entry) -> bool:
    return entry.type == "dir" and bool(entry.mode & stat.S_ISVTX)


def account_name(state: State, principal: Principal) -> str | None:
    """The name of a user or group, where the state records the account files."""
    table = state.read("/etc/passwd" if principal.kind == "user" else "/etc/group") or b""
    for line in table.decode(errors="replace").splitlines():
        fields = line.split(":")
        if len(fields) > 2 and fields[2] == str(principal.id):
            return fields[0]
    return _STANDARD_ACCOUNTS.get(principal.id)


def describe(state: State, principal: Principal) -> str:
    if principal == EVERYONE:
        return "everyone"
    return f"{principal.kind} {account_name(state, principal) or principal.id}"


_STANDARD_ACCOUNTS = {
    0: "root",
    4: "adm",
    27: "sudo",
    33: "www-data",
    34: "backup",
    50: "staff",
    100: "users",
    65534: "nobody",
}
"""Debian's fixed ids."""


def _passes(gate: Grants, principal: Principal, is_named: bool) -> bool:
    if allowed(gate, principal) & EXECUTE:
        return True
    if principal == EVERYONE or principal in gate or not is_named:
        return False
    return any(other.kind == "group" and bits & EXECUTE for other, bits in gate.items())


def _folders_above(key: str, layout: Layout | None) -> Iterator[str]:
    yield from paths.ancestors(key)
    if layout and not paths.is_outside(key):
        yield from paths.ancestors(layout.workspace)


def acl_rows(entry: Entry, name: str) -> Iterator[tuple[int, int, int]]:
    """The kernel's format: a 4-byte version, then a tag, rights and an id for each entry."""
    rows = dict(entry.xattrs).get(name, b"")[4:]
    return struct.iter_unpack("<HHI", rows[: len(rows) // 8 * 8])


def _named_by(tag: int, id: int, entry: Entry) -> Principal | None:
    if tag == _ACL_USER:
        return Principal("user", id)
    if tag in (_ACL_GROUP, _ACL_OWNING_GROUP):
        return Principal("group", id if tag == _ACL_GROUP else entry.gid)
    return None
