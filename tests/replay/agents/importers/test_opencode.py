import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from replay.agents.importers import read_trajectories
from replay.run.trajectory import Sighting
from snapshot.errors import UserError
from tests.support.logs import (
    commands,
    opencode_export,
    opencode_part,
    read_log,
    write_log,
    write_opencode_database,
)

PARENT = opencode_export(
    '"Tidy \\"old\\" files"',
    opencode_part("task", {}, sessionId="ses_kid"),
    opencode_part("bash", {"command": "after"}, "(no output)", exit=0),
)
CHILD = opencode_export(
    "Prompt", opencode_part("bash", {"command": "inner"}), id="ses_kid", parentID="ses_main"
)


def test_export_and_database_agree(tmp_path):
    write_log(tmp_path / "ses_kid.json", CHILD)
    exported = read_log(tmp_path, PARENT)
    database = write_opencode_database(tmp_path / "a b?.db", PARENT, CHILD)
    (tmp_path / "packed").write_bytes(gzip.compress(database.read_bytes()))
    files = set(tmp_path.iterdir())
    assert read_trajectories(database) == read_trajectories(tmp_path / "packed") == [exported]
    assert commands(exported) == ["inner", "after"]
    assert [turn.text for turn in exported.turns] == ['Tidy "old" files']
    assert set(tmp_path.iterdir()) == files


def test_another_programs_database_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute("CREATE TABLE orders (id)")
    with pytest.raises(UserError, match="not OpenCode's"):
        read_trajectories(tmp_path / "shop.db")


def test_an_export_may_follow_the_commands_banner(tmp_path):
    (tmp_path / "log").write_text("Exporting session: ses_kid\n" + json.dumps(CHILD, indent=2))
    (trajectory,) = read_trajectories(tmp_path / "log")
    assert (commands(trajectory), trajectory.gaps) == (["inner"], ())


def test_results(tmp_path):
    note = (
        "\n\n<bash_metadata>\nterminated command after exceeding timeout 4000 ms\n</bash_metadata>"
    )
    listing = "<file>\n00001| a\n00002|  b\n\n(End of file - total 2 lines)\n</file>"
    log = opencode_export(
        "Go",
        opencode_part("bash", {"command": "serve"}, "up" + note, exit=None),
        opencode_part("bash", {"command": "rm x"}, "The user rejected permission", status="error"),
        opencode_part("bash", {"command": "rm y"}, "Tool execution aborted", status="error"),
        opencode_part("read", {"filePath": "f"}, listing),
    )
    slow, refused, aborted, read = read_log(tmp_path, log).calls
    assert (slow.action.timeout, slow.result.output, slow.result.timed_out) == (4, "up", True)
    assert (refused.denied, aborted.denied) == (True, False)
    assert read.result.sightings == (Sighting("f", "a\n b", exact=False),)


def test_a_database_with_a_damaged_schema_is_refused(tmp_path):
    database = write_opencode_database(tmp_path / "opencode.db", PARENT)
    database.write_bytes(database.read_bytes().replace(b"tablepartpart", b"tablep\x8ertpart"))
    with pytest.raises(UserError, match="cannot read the database"):
        read_trajectories(database)
