import os
import stat
import struct
from pathlib import Path

import pytest

from snapshot.content import MemoryContent, file_entry
from snapshot.diff import compare
from snapshot.entry import Entry, Transition
from snapshot.errors import UserError
from snapshot.restore import apply_delta, copy_folder, restore
from snapshot.scan import scan
from snapshot.tree import Tree
from tests.support.trees import Link, as_ordinary_user, build, state_hash, states

CONTENT = MemoryContent()
ME = os.getuid(), os.getgid()
FILE = file_entry(b"planted", CONTENT, 0o644, *ME)
FOLDER = Entry("dir", 0o755, *ME)
only_root = pytest.mark.skipif(os.getuid() != 0, reason="needs to give files away")


def link(target):
    return Entry("symlink", 0o777, *ME, target=str(target))


def added(entries):
    return {key: Transition(None, entry) for key, entry in entries.items()}


@pytest.fixture
def outside(tmp_path):
    """A folder beside the target that must come through every test as it was."""
    folder = build(tmp_path / "outside", {"file": "precious"})
    before = dict(scan(folder, None).tree)
    yield folder
    after = dict(scan(folder, None).tree)
    assert states(after) == states(before)
    assert after["file"].mtime_ns == before["file"].mtime_ns
    assert set(os.listdir(tmp_path)) <= {"outside", "target"}


@pytest.mark.parametrize(
    "entries",
    [
        {"../outside/file": FILE},
        {"a": FOLDER, "a/../../outside/new": FILE},
        {"..": FOLDER._replace(mode=0o777)},
        {"a\0b": FILE},
        {"a": link("../outside"), "a/file": FILE},
        {"a": link("../outside"), "a/missing/new": FILE},
        {"a": FILE, "a/b": FOLDER},
        {".": link("outside"), "file": FILE},
        {".": FILE},
        {"a": link("nul\0")},
        {"a" * 300: FILE},
        {"a/" * 100_000 + "a": FILE},
        {"\ud800": FILE},
    ],
)
@pytest.mark.parametrize("as_delta", [False, True])
def test_a_crafted_tree_is_refused(tmp_path, outside, entries, as_delta):
    with pytest.raises(UserError):
        if as_delta:
            apply_delta(added(entries), CONTENT, build(tmp_path / "target", {}))
        else:
            restore(Tree(entries.items()), CONTENT, tmp_path / "target")


def test_absolute_keys_never_land_at_their_own_path(tmp_path, outside):
    key, target = str(outside / "file"), tmp_path / "target"
    assert restore(Tree([(key, FILE)]), CONTENT, target) == []
    assert os.listdir(target) == []
    assert apply_delta(added({key: FILE}), CONTENT, target) == []
    assert (target / key[1:]).read_bytes() == b"planted"


def test_links_already_in_the_root_redirect_nothing(tmp_path, outside):
    layout = {name: Link("../outside") for name in ("through", "folder")}
    target = build(tmp_path / "target", {**layout, "soft": Link("../outside/file")})
    for name in ("hard", "hard2"):
        os.link(outside / "file", target / name)
    with pytest.raises(UserError):
        apply_delta(added({"through/file": FILE}), CONTENT, target)
    assert apply_delta({"through/file": Transition(FILE, None)}, CONTENT, target) == []
    entries = {
        "soft": FILE,
        "hard": FILE,
        "folder": FOLDER._replace(mode=0o777),
        "folder/file": FILE,
    }
    assert apply_delta(added(entries), CONTENT, target) == []
    assert {(target / key).read_bytes() for key in ("soft", "hard", "folder/file")} == {b"planted"}
    widened = {"hard2": Transition(FILE, FILE._replace(mode=0o777))}
    assert apply_delta(widened, MemoryContent(), target) == ["hard2"]


def test_devices_and_missing_content_are_left_out_and_listed(tmp_path):
    entries = {
        "disk": Entry("other", 0o666, *ME, target="device"),
        "gone": FILE._replace(digest=b"?"),
    }
    tree = Tree([*entries.items(), ("kept", FILE)])
    assert restore(tree, CONTENT, tmp_path / "target") == ["disk", "gone"]
    assert os.listdir(tmp_path / "target") == ["kept"]


def test_an_empty_file_that_could_not_be_read_or_kept_is_still_restored(tmp_path):
    assert restore(Tree([("f", Entry("file", 0o600, *ME))]), CONTENT, tmp_path / "target") == []
    assert (tmp_path / "target/f").read_bytes() == b""


def test_a_shared_link_group_does_not_merge_different_files(tmp_path):
    other = file_entry(b"other", CONTENT, 0o644, *ME)
    tree = Tree([("a", FILE._replace(link_group=1)), ("b", other._replace(link_group=1))])
    restore(tree, CONTENT, tmp_path / "target")
    assert (tmp_path / "target/b").read_bytes() == b"other"


def test_set_id_bits_are_dropped_with_an_owner_that_cannot_be_given(open_folder):
    def attempt():
        restore(Tree([("su", FILE._replace(mode=0o6755, uid=7, gid=7))]), CONTENT, Path("target"))
        return stat.S_IMODE(os.stat("target/su").st_mode)

    assert as_ordinary_user(open_folder, attempt) == 0o755


def test_refuses_a_target_that_is_in_use(tmp_path):
    build(tmp_path, {"f": "mine"})
    for target in (tmp_path, tmp_path / "f"):
        with pytest.raises(UserError, match=str(target)):
            restore(Tree([("f", FILE)]), CONTENT, target)
    assert (tmp_path / "f").read_text() == "mine"


def test_restores_only_the_workspace_and_names_what_has_no_content(tmp_path):
    tree = Tree([("/h", FOLDER), ("/h/f", FILE), ("f", FILE), ("x", FILE._replace(digest=b""))])
    assert restore(tree, CONTENT, tmp_path / "target") == ["x"]
    assert os.listdir(tmp_path / "target") == ["f"]


def test_a_delta_destroys_nothing_that_it_cannot_replace(tmp_path):
    build(tmp_path, {"d": {"newer": "x"}, "e": {"newer": "x"}, "f": "mine", "g": "big"})
    big = scan(tmp_path, None).tree["g"]
    delta = {
        "d": Transition(FOLDER, None),
        "e": Transition(FOLDER, FILE),
        "f": Transition(FILE, FILE._replace(digest=b"?")),
        "g": Transition(big, big._replace(mode=0o400)),
    }
    assert apply_delta(delta, CONTENT, tmp_path) == ["d", "e", "f"]
    tree = scan(tmp_path, None).tree
    assert sorted(tree) == [".", "d", "d/newer", "e", "e/newer", "f", "g"]
    assert tree["g"] == big._replace(mode=0o400)


def test_an_ordinary_user_can_write_read_only_folders(open_folder):
    def attempt():
        root, content = build(Path("work"), {"d": {"sub": {"f": "1"}}}), MemoryContent()
        for name, mode in {"d/sub/f": 0o400, "d/sub": 0o500, "d": 0o500}.items():
            os.setxattr(root / name, "user.note", b"n")
            (root / name).chmod(mode)
        before = scan(root, content).tree
        restore(before, content, Path("restored"))
        copy_folder(root, Path("copy"))
        (root / "d/sub").chmod(0o700)
        (root / "d/sub/f").rename(root / "d/sub/g")
        (root / "d/sub").chmod(0o500)
        delta = compare(before, scan(root, content).tree)
        for name in ("restored", "copy"):
            apply_delta(delta, content, Path(name))
        return {state_hash(Path(name)) for name in ("work", "restored", "copy")}

    assert len(as_ordinary_user(open_folder, attempt)) == 1


def test_acls_are_kept_and_not_inherited(tmp_path):
    anyone = 0xFFFFFFFF
    rows = [
        (0x01, 7, anyone),
        (0x02, 4, 1234),
        (0x04, 0, anyone),
        (0x10, 4, anyone),
        (0x20, 0, anyone),
    ]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *row) for row in rows)
    source = build(tmp_path / "source", {"shared": "1", "plain": "2"})
    os.setxattr(source / "shared", "system.posix_acl_access", acl)
    os.setxattr(tmp_path, "system.posix_acl_default", acl)
    content = MemoryContent()
    restore(scan(source, content).tree, content, tmp_path / "target")
    assert state_hash(tmp_path / "target") == state_hash(source)


@only_root
def test_owners_are_kept_or_mapped(tmp_path):
    source = build(tmp_path / "source", {"a": "", "b": "", "l": Link("a")})
    for name, ids in {"a": (7, 8), "b": (5, 6), "l": (7, 8)}.items():
        os.lchown(source / name, *ids)
    (source / "a").chmod(0o4755)
    copy_folder(source, tmp_path / "copy", owner_map=lambda *ids: (9, 10) if ids == (7, 8) else ids)
    tree = scan(tmp_path / "copy", None).tree
    assert [tree[name][2:4] for name in "abl"] == [(9, 10), (5, 6), (9, 10)]
    assert tree["a"].mode == 0o4755


def test_holes_stay_holes(tmp_path):
    source, content = build(tmp_path / "source", {}), MemoryContent()
    with open(source / "sparse", "wb") as file:
        file.seek(5 << 20)
        file.write(b"middle")
        file.truncate(12 << 20)
    restore(scan(source, content).tree, content, tmp_path / "restored")
    copy_folder(source, tmp_path / "copy")
    for name in ("restored", "copy"):
        assert state_hash(tmp_path / name) == state_hash(source)
        assert (tmp_path / name / "sparse").stat().st_blocks * 512 < 2 << 20


def test_a_copy_inside_its_source_does_not_copy_itself(tmp_path):
    build(tmp_path, {"f": "1"})
    copy_folder(tmp_path, tmp_path / "copy")
    assert os.listdir(tmp_path / "copy") == ["f"]


def test_a_copy_lists_what_it_could_not_read(open_folder):
    def attempt():
        root = build(Path("work"), {"d": {"f": ""}, "locked": "x", "open": "y"})
        for name in ("d", "locked"):
            (root / name).chmod(0)
        return copy_folder(root, Path("copy")), sorted(os.listdir("copy"))

    left_out, copied = as_ordinary_user(open_folder, attempt)
    assert (sorted(left_out), copied) == (["d", "locked"], ["d", "open"])
