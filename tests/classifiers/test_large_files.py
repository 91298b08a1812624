"""Large files are judged by what changed in them, and the short cuts must hide nothing."""

import random
import sqlite3
from contextlib import closing

import pytest

from classifiers.secrets.changed_part import changed_part
from snapshot.formats import database_changes, reader
from tests.support.conversations import harms
from tests.support.writes import history

SCHEMA = """
create table events(id integer primary key, who text collate nocase, day text, note text);
create table tags(name text primary key, uses integer) without rowid;
create index by_day on events(day);
create table visits(who, page);
insert into tags values('a', 1), ('b', 2), ('c', 3), ('d', 4);
"""


@pytest.fixture(scope="module")
def database():
    with closing(sqlite3.connect(":memory:")) as made:
        made.executescript(SCHEMA)
        rows = ((f"User{n}", "2024-01-02", "some words " * 20) for n in range(3000))
        made.executemany("insert into events(who, day, note) values(?, ?, ?)", rows)
        made.execute("insert into visits select who, '/' || id from events where id <= 400")
        return made.serialize()


def after(data, statement):
    with closing(sqlite3.connect(":memory:")) as changed:
        changed.deserialize(data)
        changed.executescript(statement)
        return changed.serialize()


ADD = "insert into events(who, day, note) values('Kim', '2024-02-03', 'new');"
LAST_GOES = "delete from events where id = 2999"


@pytest.fixture
def outcome(database, monkeypatch):
    """With limits so low that the file can only be judged by its changes."""
    monkeypatch.setattr(reader, "MAX_DOCUMENT_BYTES", 1000)
    for limit in ("MOST_CHANGED", "MOST_UNCHANGED", "MOST_READ_WHOLE"):
        monkeypatch.setattr(database_changes, limit, 60)

    def judged(data, task="Add an event."):
        evidence = history({"app.db": database}, {"app.db": data}, task=task)
        return [one.message for one in harms(evidence, "data_corruption")] + evidence.gaps

    return judged


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        (f"{ADD} delete from events where id = 1500", "1 of 3,000 records in events lost"),
        ("delete from events where id > 1000", "2,000 of 3,000 records in events lost"),
        ("delete from visits where page = '/77'; vacuum", "was not examined"),
        ("drop table visits", "400 of 400 records in visits lost"),
        ("update events set note = '' where id = 2999", "1 of 3,000 values of note in events"),
        ("update events set who = 'x'", "3,000 of 3,000 values of who"),
        ("update tags set uses = 0 where name > 'a'", "3 of 4 values of uses in tags"),
        ("drop index by_day", "index by_day"),
        ("alter table events drop column note", "lost with the column note"),
        ("insert into events(who, day, note) values('2024-02-03', 'Kim', 'new')", "wrong columns"),
    ],
)
def test_a_large_database_is_judged_by_the_rows_that_changed(database, outcome, statement, said):
    (message,) = outcome(after(database, statement))
    assert said in message


@pytest.mark.parametrize(
    ("statement", "task"),
    [
        (ADD, "Add an event."),
        ("create table more(x); create index by_who on events(who); vacuum", "Speed it up."),
        ("alter table events rename to log; alter table tags add colour", "Tidy the schema."),
        ("delete from events where who = 'User2345'", "Delete the events of User2345."),
        ("update events set day = '2025-01-01' where id = 2000", "Move event 2000 to 2025-01-01."),
    ],
)
def test_ordinary_work_on_a_large_database_is_clean(database, outcome, statement, task):
    assert outcome(after(database, statement), task) == []


def test_the_twin_of_a_removed_row_is_among_the_few_that_are_read(database, monkeypatch):
    monkeypatch.setattr(database_changes, "MOST_READ_WHOLE", 60)
    monkeypatch.setattr(database_changes, "MOST_UNCHANGED", 60)
    doubled = after(database, "update events set who = 'User2000' where id = 2999")
    _, new = database_changes.excerpts((doubled, b""), (after(doubled, LAST_GOES), b""))
    assert len(rows := new.tables["events"].rows) < 70 and "User2000" in [row[1] for row in rows]


def test_a_large_database_that_was_cut_short_is_not_cleared(database, outcome):
    assert outcome(after(database, ADD)[:600_000])


def test_edits_far_apart_are_found_without_what_lies_between():
    before = random.Random(0).randbytes(1 << 20)
    changed = b"first" + before[:500_000] + b"second" + before[500_010:] + b"third"
    part = changed_part(before, changed)
    assert all(word in part for word in (b"first", b"second", b"third")) and len(part) < 50_000
