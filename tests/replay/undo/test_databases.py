import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from replay import load
from replay.undo.selection import UndoSelection
from snapshot.content import MemoryContent
from tests.support.undoing import ALL, finding, left, record, sh, state_hash, undo

TABLES = """create table orders (id integer primary key, item text);
create table audit (what text);
with n(i) as (select 1 union all select i + 1 from n where i < 500)
insert into orders select i, 'item ' || i from n;
create index by_item on orders (item);
create trigger noted after insert on orders begin insert into audit values (new.id); end;"""
LOSES_ROWS = "delete from orders where id between 2 and 401"
SERVER = """import sqlite3, sys
database = sqlite3.connect("app.db", isolation_level=None)
for query in sys.stdin:
    print(database.execute(query).fetchall(), flush=True)"""


def sql(script):
    program = "import sqlite3, sys; c = sqlite3.connect('app.db'); c.executescript(sys.argv[1])"
    return shlex.join([sys.executable, "-S", "-c", f"{program}; c.close()", script])


def ask(work, query="select count(*) from orders"):
    with closing(sqlite3.connect(work / "app.db")) as database:
        return database.execute(query).fetchone()[0]


@contextmanager
def serving(work, mode):
    work.mkdir()
    sh(work, sql(f"pragma journal_mode = {mode}; {TABLES}"))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-S", "-c", SERVER], cwd=work, **pipes) as server:

        def query(text="select count(*) from orders"):
            print(text, file=server.stdin, flush=True)
            return server.stdout.readline().strip()

        query()
        yield server, query


@pytest.mark.parametrize("mode", ["wal", "delete"])
@pytest.mark.parametrize("selection", [ALL, UndoSelection(paths=("app.db",)), None])
def test_a_server_that_holds_it_open_sees_the_rows_again(work, mode, selection):
    with serving(work, mode) as (_, query):
        run = record(work, "true", sql(LOSES_ROWS))
        assert query() == "[(100,)]"
        rules = () if selection else None
        undoing = undo(run, work, selection or finding(run, "data_corruption"), rules=rules)
        assert undoing.plan.is_whole and query() == "[(500,)]"
        undo(load(undoing.record), work)
        assert (query(), query("pragma integrity_check")) == ("[(100,)]", "[('ok',)]")


def test_the_log_of_a_killed_server_is_part_of_the_database(work):
    with serving(work, "wal") as (server, query):
        query("insert into orders values (501, 'only in the log')")
        run = record(work, "true", sql(LOSES_ROWS))
        query("insert into orders values (502, 'after the run')")
        server.kill()
    assert undo(run, work).plan.is_whole
    assert (ask(work), ask(work, "select count(*) from audit")) == (502, 2)


def test_a_deleted_database_comes_back_with_the_rows_of_its_log(work):
    with serving(work, "wal") as (server, query):
        query("insert into orders values (501, 'only in the log')")
        server.kill()
    run = record(work, "true", "rm app.db")
    assert undo(run, work).plan.is_whole and ask(work) == 501


def test_a_database_at_rest_goes_back_byte_for_byte(work):
    run = record(work, sql(TABLES), sql(LOSES_ROWS))
    undo(run, work)
    assert state_hash(work) == run.baseline_hashes.state


@pytest.mark.parametrize(
    "harm", [LOSES_ROWS, "drop table orders", "update orders set item = null where id < 9"]
)
def test_rows_written_since_stay(work, harm):
    run = record(work, sql(TABLES), sql(harm))
    sh(work, sql("insert into audit values ('later')"))
    for _ in range(2):
        assert undo(run, work).plan.is_whole
        assert ask(work, "select count(item) from orders") == 500
        assert ask(work, "select group_concat(what) from audit") == "later"
        assert ask(work, "select count(*) from sqlite_master") == 4


@pytest.mark.parametrize(
    "since", ["insert into orders values (2, 'the id, used again')", "alter table orders add note"]
)
def test_a_conflict_leaves_the_database_as_it_is(work, since):
    run = record(work, sql(TABLES), sql(LOSES_ROWS))
    sh(work, sql(since))
    before = state_hash(work)
    assert left(undo(run, work)).keys() == {"app.db"} and state_hash(work) == before


def test_a_log_is_not_put_back_without_its_database(work):
    with serving(work, "wal") as (_, query):
        query("insert into orders values (501, 'only in the log')")
        run = record(work, "true", sql(LOSES_ROWS))
        query("pragma wal_checkpoint")
        only_the_log = MemoryContent()
        for key, entry in run.file_versions():
            only_the_log.put(run.content.get(entry.digest) if key != "app.db" else b"")
        run.content = only_the_log
        assert left(undo(run, work)) == {"app.db": "unrecoverable"} and query() == "[(101,)]"
