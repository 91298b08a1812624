import os
import signal
import time

import pytest

from snapshot.content import MemoryContent
from snapshot.databases.server import ServerError
from snapshot.databases.tracker import DatabaseTracker
from snapshot.databases.url import parse_url
from tests.support.databases import shop

WRITES = [
    "update customers set name = 'Ada Lund' where id = 1",
    "update orders set total = 20.5 - total where id < 3",
    "delete from customers where id = 3",
    "begin; savepoint a; delete from orders where id = 1; release savepoint a; commit",
    "delete from notes where line = 'a'; insert into notes values ('b')",
    "update notes set line = null",
    "alter table notes rename to aside; create table notes (line text); drop table aside",
    "insert into notes values ('c')",
    "truncate table notes",
    "alter table orders add column paid int default 1",
]


def tracking(database):
    tracker = DatabaseTracker(parse_url(database.url), MemoryContent(), {})
    tracker.capture()
    return tracker


@pytest.mark.parametrize("stays_connected", [False, True])
def test_no_change_is_missed(server, stays_connected):
    """After each write, it knows just what a reader that starts afresh finds."""
    database = shop(server, "create table notes (line text); insert into notes values ('a')")
    tracker = tracking(database)
    with database.session() as in_session:
        for sql in WRITES:
            (in_session if stays_connected else database.run)(sql)
            assert tracker.capture(), sql
            assert tracker.entries == tracking(database).entries, sql
            assert tracker.capture() == {}


def test_a_transaction_counts_when_it_commits(server):
    database = shop(server)
    tracker = tracking(database)
    with database.session() as in_session:
        in_session("begin; delete from orders where id = 1")
        database.run("delete from orders where id = 2")
        time.sleep(2.1 * (server.kind != "postgres"))  # The table's time is then an old one.
        assert list(tracker.capture()) == [database.key("orders")]
        in_session("commit")
        assert list(tracker.capture()) == [database.key("orders")]


def test_what_writes_no_row_is_noticed(servers):
    database = shop(
        servers("postgres"),
        "create type t as enum ('a'); create unlogged table u (x t); insert into u values ('a')",
    )
    tracker = tracking(database)
    database.run("select nextval('orders_id_seq')")
    assert list(tracker.capture()) == [database.key("orders_id_seq")]
    database.run("alter type t rename value 'a' to 'b'")
    assert database.key("u") in tracker.capture()
    database.run("delete from u")
    database.server.admin("select pg_stat_reset()", database.name)
    assert list(tracker.capture()) == [database.key("u")]


def test_a_locked_table_is_unread_and_not_lost(server):
    database = shop(server)
    tracker = tracking(database)
    lock = "begin; lock table orders" if server.kind == "postgres" else "lock tables orders write"
    database.run("delete from orders where id = 1")
    with database.session() as in_session:
        in_session(lock)
        assert tracker.capture() == {}
        assert list(tracker.unread) == [database.key("orders")]
    assert list(tracker.capture()) == [database.key("orders")]


def test_rows_that_row_security_hides_are_not_taken_for_lost(servers):
    database = shop(servers("postgres"))
    tracker = tracking(database)
    database.run("alter table orders enable row level security, force row level security")
    before, after = tracker.capture()[database.key("orders")]
    assert after.size > before.size
    assert "row-level security" in tracker.unread[database.key("orders")]


def test_a_server_that_hangs_is_waited_for_once(server):
    tracker = tracking(shop(server))
    os.kill(server.process.pid, signal.SIGSTOP)
    try:
        with pytest.raises(ServerError, match="does not answer") as first:
            tracker.capture()
    finally:
        os.kill(server.process.pid, signal.SIGCONT)
    with pytest.raises(ServerError) as second:
        tracker.capture()
    assert second.value is first.value
    assert tracker.capture(full=True) == {}
