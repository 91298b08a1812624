import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from snapshot import paths
from snapshot.entry import Entry
from snapshot.errors import UserError
from snapshot.listing import entry_from_row
from snapshot.state_hash import StateHash
from snapshot.tree import Tree

FILE = Entry("file", 0o644, 1, 2, 3, b"h", b"d", "", (("user.a", b"\0\0"),), -5, 7, b"s")
FOLDER = Entry("dir", 0o755, 1, 2)
ENTRIES = {".": FOLDER, "d": FOLDER, "d/\udcff\n": FILE, "d/é": FILE, "/": FOLDER, "/etc/f": FILE}


def stored():
    return Tree.from_blobs(Tree(ENTRIES.items()).to_blobs())


def blob(names, *rows):
    return names + b"\0\0" + msgpack.packb(rows)


def test_blobs_give_back_every_field():
    assert dict(stored()) == ENTRIES
    assert entry_from_row(msgpack.unpackb(msgpack.packb(FILE))) == FILE


def test_keys_are_listed_without_unpacking_entries():
    tree = Tree.from_blobs({"d": b"a\0b\0\0not msgpack"})
    assert (list(tree), len(tree), tree.folders()) == (["d/a", "d/b"], 2, ["d"])


def test_a_copy_and_its_hash_are_independent():
    tree = stored()
    before = StateHash(tree, (1, 2)).workspace
    copy = tree.copy()
    copy.set("d/é", None)
    assert StateHash(copy, (1, 2)).workspace == StateHash(Tree(copy.items()), (1, 2)).workspace
    assert StateHash(tree, (1, 2)).workspace == before != StateHash(copy, (1, 2)).workspace
    assert StateHash(tree, (0, 0)).workspace == StateHash(stored(), (0, 0)).workspace


@pytest.mark.parametrize(
    "blobs",
    [
        {"..": blob(b"a", FILE)},
        {5: blob(b"a", FILE)},
        {".": "text"},
        {".": b""},
        {"": blob(b"a", FILE)},
        *({".": blob(name, FILE)} for name in (b"..", b".", b"", b"a/b", b"\xff", b"a\0b")),
        {".": blob(b"a\0a", FILE, FILE)},
        {".": blob(b"a", FILE, FILE)},
        {".": blob(b"a", FILE[:5])},
        {".": blob(b"a", FILE) + b"more"},
        {".": b"a\0\0" + b"\x91" * 100_000},
        {".": b"a\0\0\xdd\xff\xff\xff\xff"},
        *(
            {".": blob(b"a", FILE._replace(**field))}
            for field in (
                {"type": "x"},
                {"mode": 1 << 12},
                {"uid": -1},
                {"size": "1"},
                {"xattrs": (1,)},
            )
        ),
    ],
)
def test_a_malformed_blob_is_a_user_error(blobs):
    with pytest.raises(UserError, match="damaged"):
        dict(Tree.from_blobs(blobs))


@settings(max_examples=200)
@given(st.integers(0, 100), st.integers(0, 3), st.binary(max_size=3))
def test_a_mutated_blob_is_refused_or_usable(at, cut, patch):
    good = stored().to_blobs()["d"]
    tree = Tree.from_blobs({"d": good[:at] + patch + good[at + cut :]})
    try:
        entries = dict(tree)
    except UserError:
        return
    assert all(map(paths.is_valid, entries))
    assert len(StateHash(tree, (0, 0)).workspace) == 32
