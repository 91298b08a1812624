import pytest

from replay.audit.batch.manifest import Manifest
from snapshot.errors import UserError

TABLE = "log,repo,rev\nlogs/a b.jsonl,café,0123456\n"


@pytest.mark.parametrize(
    "data",
    [
        TABLE.encode("utf-8-sig"),
        TABLE.replace(",", "\t").encode("utf-16"),
        TABLE.replace(",", ";").replace("\n", ";\r\n").encode(),
        f"Our logs\n\n{TABLE},,\n".encode(),
        "Log, Repository, Revision, Remarks\nlogs, café, 0123456, new".encode(),
        b'{"log": "*.jsonl", "repo": "caf\\u00e9", "rev": "0123456", "image": null}',
        b'[{"log": "logs/", "name": "x"}, {"log": ".", "repo": "caf\\u00e9", "rev": "0123456"}]',
    ],
    ids=range(7),
)
def test_manifests_as_people_have_them(tmp_path, data):
    (tmp_path / "manifest").write_bytes(data)
    row = Manifest(tmp_path / "manifest").row_for(tmp_path / "logs/a b.jsonl", "")
    assert (row.repo, row.rev, row.image) == (tmp_path / "café", "0123456", None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs a header"),
        ("log,imgae\na,b\n", "line 2: `imgae` is no column .* `image`"),
        ("log,repo\n,b\n", "line 2: `log` is missing"),
        ("log,repo\na,b,c\n", "line 2: it has more cells"),
        ("log,repo\na,https://forge.example/b\n", "Nothing is fetched"),
        ('{"log": "a", "repo": ["b"]}', "entry 1: `repo` must be text"),
    ],
)
def test_a_bad_manifest_names_the_place_and_the_cause(tmp_path, text, cause):
    (tmp_path / "manifest").write_text(text)
    with pytest.raises(UserError, match=cause):
        Manifest(tmp_path / "manifest")
