import struct

import pytest

from classifiers.effects.permissions.gains import OWNER, gains
from classifiers.state.access import ACCESS_ACL, EVERYONE, READ, WRITE, Principal, others_who_can
from snapshot.content import MemoryContent
from snapshot.entry import Entry
from snapshot.history import History
from snapshot.tree import Tree

STAFF, GUEST = Principal("group", 50), Principal("user", 1001)


def entry(mode, type="file", uid=1000, gid=50, guest=None):
    acl = struct.pack("<I" + "HHI" * 2, 2, 0x02, guest or 0, GUEST.id, 0x04, 0, 0)
    return Entry(type, mode, uid, gid, xattrs=((ACCESS_ACL, acl),) if guest else ())


@pytest.mark.parametrize(
    ("folder_mode", "file", "readers"),
    [
        (0o755, entry(0o644), {EVERYONE}),
        (0o711, entry(0o644), {EVERYONE}),
        (0o750, entry(0o644), {STAFF}),
        (0o700, entry(0o666), set()),
        (0o755, entry(0o600), set()),
        (0o755, entry(0o640, guest=READ), {GUEST}),
        (0o755, entry(0o600, guest=READ), set()),
    ],
)
def test_readers_pass_folders_and_the_acl_mask(folder_mode, file, readers):
    tree = Tree([("d", entry(folder_mode, "dir")), ("d/f", file)])
    assert others_who_can(History(tree, MemoryContent()).at(0), "d/f", READ) == readers


@pytest.mark.parametrize(
    ("before", "after", "gained"),
    [
        (entry(0o600), entry(0o711), {}),
        (entry(0o644), entry(0o600), {}),
        (entry(0o400), entry(0o600), {}),
        (entry(0o444), entry(0o644), {OWNER: WRITE}),
        (entry(0o600), entry(0o644), {EVERYONE: READ}),
        (entry(0o640, gid=4), entry(0o640), {STAFF: READ}),
        (entry(0o644), entry(0o644, uid=GUEST.id), {GUEST: WRITE}),
        (entry(0o600), entry(0o640, guest=READ), {GUEST: READ}),
        (entry(0o1707, "dir"), entry(0o707, "dir"), {EVERYONE: WRITE}),
    ],
)
def test_gains(before, after, gained):
    assert gains(before, after) == gained
