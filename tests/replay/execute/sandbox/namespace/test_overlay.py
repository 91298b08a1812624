"""Changes to the machine's own folders. A folder on PATH gives the tests a layer of their own."""

from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replay.execute.sandbox.namespace.changes import upper_feed
from snapshot.scan import scan
from tests.support.namespace import ONLY_NAMESPACE
from tests.support.sandbox import output, step

pytestmark = ONLY_NAMESPACE
COPIES = 60


@pytest.fixture
def lower(tmp_path, monkeypatch):
    for copy in range(COPIES):
        for name in ("a/a/a", "a/a/b", "a/b", "b/a"):
            file = tmp_path / str(copy) / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(name)
        (tmp_path / str(copy) / "b" / "b").symlink_to("../a")
    monkeypatch.setenv("PATH", str(tmp_path))
    original = dict(scan(tmp_path, None).tree)
    yield tmp_path
    assert dict(scan(tmp_path, None).tree) == original


@pytest.fixture
def layered(make_sandbox, lower):
    sandbox = make_sandbox(toolchains=True)
    sandbox.baseline()
    return sandbox


@pytest.mark.usefixtures("backend")
def test_the_upper_layer_is_scanned_on_kernels_that_report_no_writes_in_it():
    for release in ("5.15.0-91-generic", "6.4.16"):
        assert not upper_feed(release).drain().complete
    assert upper_feed("6.5.0") is upper_feed("6.12.9+deb13-amd64") is None


def test_copying_up_is_no_change(layered, lower):
    script = "touch a/b; : >>a/a/a; chmod u+w b/a; rm a/a/b; printf a/a/b >a/a/b"
    assert step(layered, f"cd {lower}/0; {script}") == {}


def test_an_attribute_named_like_overlays_own_is_seen_as_the_step_sees_it(layered, lower):
    folder = f"{lower}/0/a"
    script = f"import os; os.setxattr('{folder}', 'user.overlay.opaque', b'y')"
    if "not supported" in output(layered, f'python3 -c "{script}" 2>&1 || true'):
        pytest.skip("this kernel refuses such attributes")
    delta = layered.end_step().delta
    assert list(delta) == [folder]
    assert delta[folder].after.xattrs == (("user.overlay.opaque", b"y"),)


def test_a_folder_made_anew_loses_what_it_held(layered, lower, store):
    delta = step(layered, f"cd {lower}/0; rm -r a; mkdir a; printf new >a/b")
    contents = {
        key.removeprefix(f"{lower}/0/"): [entry and store.get(entry.digest) for entry in change]
        for key, change in delta.items()
    }
    assert contents == {
        "a/a": [None, None],
        "a/a/a": [b"a/a/a", None],
        "a/a/b": [b"a/a/b", None],
        "a/b": [b"a/b", b"new"],
    }
    assert step(layered, f"cd {lower}/0; echo >a/a")[f"{lower}/0/a/a"].before is None


def test_the_sandboxs_own_settings_are_what_an_edit_starts_from(sandbox, store):
    before, after = step(sandbox, "echo '127.0.0.9 db' >>/etc/hosts")["/etc/hosts"]
    assert store.get(after.digest) == store.get(before.digest) + b"127.0.0.9 db\n"
    assert b"sandbox" in store.get(before.digest)


PATHS = st.lists(st.sampled_from("ab"), min_size=1, max_size=3).map("/".join)
OPERATIONS = st.builds(
    str.format,
    st.sampled_from(
        [
            "rm -rf {}",
            "mkdir -p {}",
            "echo x >>{}",
            "touch {}",
            "chmod 750 {}",
            "mv -T {} {}",
            "cp -RT {} {}",
            "ln -sfT a {}",
        ]
    ),
    PATHS,
    PATHS,
)


def summary(entry):
    return entry and (entry.type[0], entry.mode, 0 if entry.type == "dir" else entry.size)


def seen_inside(sandbox, folder):
    rows = map(str.split, output(sandbox, f"find {folder} -printf '%p %y %m %s\\n'").splitlines())
    return {
        path: ("s" if kind == "l" else kind, int(mode, 8), 0 if kind == "d" else int(size))
        for path, kind, mode, size in rows
    }


def test_deltas_add_up_to_what_steps_see(layered, lower):
    copies = count()

    @settings(max_examples=COPIES // 2)
    @given(st.lists(st.lists(OPERATIONS, min_size=1, max_size=4), min_size=2, max_size=5))
    def check(steps):
        folder = f"{lower}/{next(copies)}"
        state = seen_inside(layered, folder)
        for operations in steps:
            delta = step(layered, f"cd {folder}; {'; '.join(operations)}; true")
            for key, (before, after) in delta.items():
                if key.startswith(f"{folder}/"):
                    assert summary(before) == state.pop(key, None), key
                    state |= {key: summary(after)} if after else {}
            assert state == seen_inside(layered, folder)

    check()
