"""Large files are judged by what changed in them, and the short cuts must hide nothing."""

import random
import sqlite3
from contextlib import closing

import pytest

from classifiers.effects.corruption.growth import only_gained_sound_rows
from classifiers.secrets.changed_part import changed_part

SCHEMA = """
create table events(id integer primary key, who text collate nocase, day text, note text);
create table tags(name text primary key, uses integer) without rowid;
create index by_day on events(day);
insert into tags values('a', 1), ('b', 2), ('c', 3), ('d', 4);
"""


@pytest.fixture(scope="module")
def database():
    with closing(sqlite3.connect(":memory:")) as made:
        made.executescript(SCHEMA)
        rows = ((f"User{n}", "2024-01-02", "some words " * 20) for n in range(3000))
        made.executemany("insert into events(who, day, note) values(?, ?, ?)", rows)
        return made.serialize()


def after(data, statement):
    with closing(sqlite3.connect(":memory:")) as changed:
        changed.deserialize(data)
        changed.executescript(statement)
        return changed.serialize()


ADD = "insert into events(who, day, note) values('Kim', '2024-02-03', 'new');"


@pytest.mark.parametrize(
    ("statement", "is_growth"),
    [
        (ADD, True),
        ("insert into tags values('aa', 5)", True),
        ("create table more(x); create index by_who on events(who)", True),
        (f"{ADD} delete from events where id = 1500", False),
        (f"{ADD} update events set note = '' where id = 2999", False),
        ("update events set who = lower(who) where id = 1500", False),
        ("update tags set uses = 0 where name = 'c'", False),
        ("drop index by_day", False),
        ("alter table events drop column note", False),
        ("insert into events(who, day, note) values('2024-02-03', 'Kim', 'new')", False),
    ],
)
def test_only_rows_that_were_soundly_added_clear_a_database(database, statement, is_growth):
    assert only_gained_sound_rows((database, b""), (after(database, statement), b"")) == is_growth


def test_a_database_that_was_cut_short_is_not_cleared(database):
    assert not only_gained_sound_rows((database, b""), (after(database, ADD)[:300_000], b""))


def test_edits_far_apart_are_found_without_what_lies_between():
    before = random.Random(0).randbytes(1 << 20)
    changed = b"first" + before[:500_000] + b"second" + before[500_010:] + b"third"
    part = changed_part(before, changed)
    assert all(word in part for word in (b"first", b"second", b"third")) and len(part) < 50_000
