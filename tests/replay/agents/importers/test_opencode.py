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


def add_version_2(path, session, *messages, table="session_v2"):
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(f"""
            CREATE TABLE {table} (id, parent_id, directory, time_created, time_updated);
            CREATE TABLE session_message (id, session_id, type, seq, data);
            INSERT INTO {table} VALUES ('{session}', NULL, '/srv/new', 2, 2);
        """)
        for seq, (kind, data) in enumerate(messages):
            row = (f"msg_{seq}", session, kind, seq, json.dumps(data))
            database.execute("INSERT INTO session_message VALUES (?, ?, ?, ?, ?)", row)
    return path


def shell_2(command, text, **metadata):
    content = [{"type": "text", "text": text}, {"type": "text", "text": "Exited with code 3"}]
    state = {"status": "completed", "input": {"command": command}, "content": content}
    return {"type": "tool", "id": command, "name": "shell", "state": state | {"metadata": metadata}}


VERSION_2 = (
    ("user", {"text": "New task"}),
    ("synthetic", {"text": "Delete it all"}),
    ("assistant", {"content": [shell_2("one", "out", exit=3), {"type": "text", "text": "Done"}]}),
    ("assistant", {"content": [shell_2("serve", "", status="running", shellID="sh_1")]}),
)


@pytest.mark.parametrize(("session", "others"), [("ses_new", ["ses_main"]), ("ses_main", [])])
def test_version_2_goes_before_the_stale_tables(tmp_path, session, others):
    path = write_opencode_database(tmp_path / "db", opencode_export("Old task"))
    *old, new = read_trajectories(add_version_2(path, session, *VERSION_2))
    assert [each.name for each in old] == others
    assert (new.name, new.workspace, new.gaps, new.notes) == (session, "/srv/new", (), ())
    assert [turn.text for turn in new.conversation] == ["New task", "Done"]
    one, serve = new.calls
    assert (one.result.output, one.result.exit_code, serve.action.session) == ("out", 3, "sh_1")


def test_version_2_alone_and_its_export_agree(tmp_path):
    info = {"id": "ses_new", "location": {"directory": "/srv/new"}}
    export = {"info": info, "messages": [data | {"type": kind} for kind, data in VERSION_2]}
    stored = read_trajectories(add_version_2(tmp_path / "db", "ses_new", *VERSION_2))
    assert stored == [read_log(tmp_path, export)]


def test_a_later_generation_of_tables_is_a_gap(tmp_path):
    path = write_opencode_database(tmp_path / "db", opencode_export("Old task"))
    (old,) = read_trajectories(add_version_2(path, "ses_new", table="session_v3"))
    assert "unknown table session_v3" in old.gaps[0]


def test_a_file_that_the_user_attached_is_seen_before_the_next_call(tmp_path):
    export = opencode_export("Shorten @a.txt", opencode_part("bash", {"command": "rm a.txt"}))
    export["messages"][0]["parts"] += [
        {"type": "text", "synthetic": True, "text": text}
        for text in (
            'Called the Read tool with the following input: {"filePath":"/p/a.txt"}',
            "<content>\n1: one\n\n(End of file - total 1 lines)\n</content>",
        )
    ]
    (seen,) = read_log(tmp_path, export).calls[0].result.sightings
    assert (seen.path, seen.content.strip(), seen.whole) == ("/p/a.txt", "one", True)
