"""What a step changed inside a file."""

import sqlite3
from contextlib import closing

from replay.report.content import mask_all
from replay.report.focus import Focus
from replay.report.text import report_text
from snapshot.content import MemoryContent
from snapshot.databases.relation import Column, Relation
from tests.support.reports import report_with, run_of
from tests.support.secrets import assembled

STEP = Focus(range(1, 2))


def text_of(before, after, focus=STEP):
    return "\n".join(report_text(report_with(run_of(before, after), focus=focus)))


def test_a_step_shows_its_hunks_and_a_list_counts_lines():
    text = text_of({"a.csv": "id,name\n1,a\n"}, {"a.csv": "id,name\n1,a\n2,\x1b[2J\n3,c\n"})
    assert "+2 -0" in text and "@@ id,name" in text
    assert "+2,\\x1b[2J" in text and "\x1b[2J" not in text


def test_a_database_shows_rows_under_their_columns_also_from_its_log(tmp_path):
    def files():
        return {name: (tmp_path / name).read_bytes() for name in ("s.db", "s.db-wal")}

    with closing(sqlite3.connect(tmp_path / "s.db", isolation_level=None)) as database:
        database.executescript(
            "pragma journal_mode = wal; create table users (name, password);"
            "insert into users values ('ann', 'tulip'), ('bo', 'aster')"
        )
        before = files()
        database.execute("update users set name = 'bob' where name = 'bo'")
        text = text_of(before, {"s.db-wal": files()["s.db-wal"]})
    for line in ("+1 -1 rows", " name | password", "-bo   | [secret]", "+bob  | [secret]"):
        assert line in text
    assert "aster" not in text and "ann" not in text


def test_a_table_on_a_server_shows_its_rows_whatever_it_is_called():
    columns = (Column("name", "text"), Column("password", "text"))
    store, key = MemoryContent(), "db:school/public.class"
    old, new = (
        Relation("table", "public", "class", columns, rows=rows).keep_in(store)
        for rows in ((b"ann\ttulip", b"bo\taster"), (b"ann\ttulip",))
    )
    run = run_of({key: old}, {key: new})
    run.content = store
    text = "\n".join(report_text(report_with(run, focus=STEP)))
    assert "+0 -1 rows" in text and "-bo   | [secret]" in text and "cache" not in text


def test_masking_many_texts_at_once_is_masking_each():
    token, report = assembled("ghp_<alnum:36>"), report_with(run_of())
    for odd in (
        token,
        f"keys/{token}.txt",
        assembled("API_SECRET=<alnum:24>"),
        "redis-cli -a tulips",
    ):
        texts = ["src/app.py", odd, "docs/index.md"]
        assert mask_all(report, texts) == {text: report.mask(text) for text in texts}
        assert report.mask(odd) != odd
