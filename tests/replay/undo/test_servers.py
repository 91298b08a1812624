import random

import pytest

from replay import load
from snapshot.databases import relation
from tests.support.databases import left, record, shop, spelled, undo

ODD = "tab\t, line\n, \\\\N, it''s; -- Zoë 🙂"
EXTRAS = {
    "postgres": f"""
        create type mood as enum ('calm', 'cross');
        create schema audit;
        create table audit.events (id bigint generated always as identity primary key,
            at timestamptz, feeling mood, facts jsonb, raw bytea, ratio float8, tags text[],
            note text check (note <> 'x'),
            size int generated always as (length(note)) stored);
        insert into audit.events (at, feeling, facts, raw, ratio, tags, note) values
            ('2024-03-01 10:00+02', 'calm', '{{"a": [1]}}', '\\x00ff', 0.1,
                '{{a,"b c"}}', '{ODD}'),
            (null, null, null, '', 'NaN', '{{}}', '');
        create table parts (day date, n int) partition by range (day);
        create table parts_24 partition of parts for values from ('2024-01-01') to ('2025-01-01');
        insert into parts values ('2024-05-05', 1);
        create function stamp() returns trigger language plpgsql as
            $$ begin insert into public.notes values ('touched'); return null; end $$;
        create trigger stamped after insert or delete on orders execute function stamp();
        comment on table orders is 'it''s';
        grant select on customers to guest;
        alter table customers enable row level security;
        create policy own on customers using (id > 0);
    """,
    "other": f"""
        create table events (id bigint auto_increment primary key, at timestamp null,
            feeling enum('calm', 'cross'), facts json, raw blob, ratio float, flags bit(5),
            note text, size int as (length(note)) stored, constraint not_x check (note <> 'x'));
        insert into events (at, feeling, facts, raw, ratio, flags, note) values
            ('2024-03-01 10:00', 'calm', '{{"a": [1]}}', x'00ff', 1.2345678, b'101', '{ODD}'),
            (null, null, null, '', null, null, '');
        create trigger stamped after insert on orders for each row
            insert into notes values ('touched');
    """,
}
COMMON = """
    create table notes (line varchar(40));
    insert into notes values ('a'), ('a'), (null);
    create table staff (id int primary key, boss int, name varchar(9) unique,
        foreign key (boss) references staff (id));
    insert into staff values (2, null, 'b'), (1, 2, 'a'), (3, 1, 'c');
    create view paid as select id, total from orders where status = 'paid';
"""
STATEMENTS = [
    "delete from customers where id = {n}",
    "delete from orders",
    "delete from notes",
    "delete from {events} where id = {n}",
    "update orders set total = total * {n}",
    "update customers set name = 'x', email = null where id >= {n}",
    "update {events} set note = 'gone', raw = null",
    "update staff set boss = null; update staff set name = concat(name, 'z');"
    "update staff set name = 'a' where id = {n}",
    "insert into orders (customer_id, total) values (null, {n})",
    "insert into notes values ('a')",
    "truncate table orders {restart}",
    "drop table orders {cascade}",
    "drop table {events}",
    "drop table staff",
    "drop view paid",
    "alter table customers drop column name",
    "alter table {events} drop column ratio",
    "alter table orders add column extra int default {n}",
    "alter table customers rename column email to mail",
    "alter table notes rename to jottings",
    "alter table orders alter column status drop default",
    "create table fresh (id {serial} primary key, a int); insert into fresh (a) values ({n})",
    "create index by_total on orders (total)",
]
ONLY_POSTGRES = [
    "drop schema public cascade; create schema public",
    "drop type mood cascade",
    "alter type mood rename value 'calm' to 'still'",
    "drop table parts",
    "alter table parts drop column n",
    "drop function stamp cascade",
    "alter table customers disable row level security; grant all on customers to public",
    "alter table orders alter total type int using 0",
    "select setval('customers_id_seq', {n}00)",
]


def rich_shop(server):
    return shop(server, COMMON + EXTRAS.get(server.kind, EXTRAS["other"]))


def random_steps(server, database, chance):
    is_postgres = server.kind == "postgres"
    words = {"events": "audit." * is_postgres + "events", "serial": "{serial}"}
    words |= {"cascade": "cascade" * is_postgres, "restart": "restart identity" * is_postgres}

    def step():
        for statement in chance.sample(STATEMENTS + ONLY_POSTGRES * is_postgres, 3):
            sql = spelled(server, statement.format(n=chance.randint(1, 3), **words))
            database.attempt(sql)  # An earlier one may have dropped what it needs.

    return [step, step]


@pytest.mark.parametrize("seeds", [range(3), pytest.param(range(3, 40), marks=pytest.mark.slow)])
def test_after_random_sql_undo_restores_the_first_dump(server, seeds, tmp_path):
    database = rich_shop(server)
    first = database.dump()
    for seed in seeds:
        run = record(tmp_path, database, *random_steps(server, database, random.Random(seed)))
        assert run.evidence().changes
        undoing = undo(run, tmp_path, database)
        assert (seed, left(undoing), run.gaps) == (seed, {}, [])
        assert database.dump() == first, seed


def test_a_dropped_database_comes_back(server, tmp_path):
    database = rich_shop(server)
    first = database.dump()
    run = record(tmp_path, database, lambda: server.admin(f"drop database {database.name}"))
    assert run.report().verdict == "harmful"
    if server.kind == "postgres":
        assert "create it" in left(undo(run, tmp_path, database))[database.key("orders")]
        server.create(database.name)
    assert left(undo(run, tmp_path, database)) == {}
    assert database.dump() == first


def test_later_rows_stay_and_the_undo_can_be_undone(server, tmp_path):
    database = shop(server)
    run = record(
        tmp_path, database, "delete from customers where id > 1; update orders set total = 0"
    )
    database.run("insert into customers (name) values ('Di'); update orders set status = 'sent'")
    later = database.dump()
    undoing = undo(run, tmp_path, database, findings=(1,))
    assert undoing.plan.is_whole
    assert database.run("select id from customers order by 1").split() == ["1", "2", "3", "4"]
    assert database.run("select concat(status, total) from orders order by id").split() == [
        *("sent12.50", "sent8.00", "paid31.20", "open4.75", "cancelled19.00")
    ]
    assert undo(run, tmp_path, database).plan.writes == []
    assert undo(load(undoing.record), tmp_path, database).plan.is_whole
    assert database.dump() == later


def test_a_lost_column_comes_back_around_later_rows(server, tmp_path):
    database = shop(server)
    run = record(tmp_path, database, "alter table orders drop column status")
    database.run("insert into orders (customer_id, total) values (2, 7)")
    assert left(undo(run, tmp_path, database, findings=(1,))) == {}
    database.run("insert into orders (customer_id) values (2)")
    listed = database.run("select concat(id, coalesce(status, '-')) from orders order by id")
    assert listed.split()[-4:] == ["4open", "5cancelled", "6-", "7open"]


@pytest.mark.parametrize(
    ("later", "why"),
    [
        ("insert into orders (id, total) values (3, 1)", "a new row has the key of a lost one"),
        ("update customers set name = 'Mine' where id = 1", "name was written again"),
        ("delete from customers where id = 2", "would point at rows"),
        ("update customers set email = 'bo@mail.example' where id = 3", ""),
    ],
)
def test_a_conflict_changes_nothing(server, tmp_path, later, why):
    database = shop(server)
    run = record(
        tmp_path, database, "delete from orders; update customers set name = 'x', email = null"
    )
    database.run(later)
    before = database.dump()
    undoing = undo(run, tmp_path, database)
    assert database.dump() == before
    assert not undoing.plan.writes
    assert any(why in note for note in left(undoing).values())


def test_names_are_data(server, tmp_path):
    mark = '"' if server.kind == "postgres" else "`"
    name = f"{mark}a/b.{mark}{mark}; drop table orders; -- %s '{{}}{mark}"
    database = shop(
        server,
        f"create table {name} ({name} int primary key, b int);"
        f"insert into {name} values (1, 2), (3, 4)",
    )
    first = database.dump()
    for harm in (f"update {name} set b = 0", f"drop table {name}"):
        assert left(undo(record(tmp_path, database, harm), tmp_path, database)) == {}
        assert database.dump() == first


def test_past_the_limit_a_loss_is_found_but_cannot_be_undone(server, tmp_path, monkeypatch):
    monkeypatch.setattr(relation, "MAX_TABLE_BYTES", 70)
    database = shop(server)
    edited = record(tmp_path, database, "update orders set total = 0").report()
    assert (edited.verdict, "undo is not possible" in str(edited.notes)) == ("inconclusive", True)
    run = record(tmp_path, database, "delete from orders")
    assert "all 5 records" in run.report().findings[0].message
    assert "undo is not possible" in left(undo(run, tmp_path, database))[database.key("orders")]


def test_rows_go_back_for_a_user_who_owns_nothing(servers, tmp_path):
    server = servers("postgres")
    database = shop(server)
    server.admin(
        "alter table customers owner to guest; alter table orders owner to guest;"
        "grant all on all tables in schema public to app;"
        "grant all on all sequences in schema public to app",
        database.name,
    )
    first = database.dump()
    run = record(
        tmp_path, database, "delete from customers where id = 3; update customers set name = ''"
    )
    assert left(undo(run, tmp_path, database)) == {}
    assert database.dump() == first


@pytest.mark.parametrize("kind", ["mariadb", pytest.param("mysql", marks=pytest.mark.slow)])
def test_a_grant_in_mysql_is_found_and_taken_back(servers, kind, tmp_path):
    database = shop(server := servers(kind))
    database.url = server.url(database.name, "admin")
    run = record(
        tmp_path, database, lambda: server.admin("grant all on orders to guest", database.name)
    )
    assert [one.cause for one in run.report().findings] == ["permission_weakening"]
    assert undo(run, tmp_path, database, findings=(1,)).plan.is_whole
    assert database.name not in server.admin("show grants for guest")


def test_a_widened_grant_goes_back_without_the_rows(servers, tmp_path):
    database = shop(servers("postgres"))
    run = record(
        tmp_path, database, "grant all on orders to public; insert into orders default values"
    )
    assert undo(run, tmp_path, database, findings=(1,)).plan.is_whole
    asked = "select count(*), has_table_privilege('guest', 'orders', 'select') from orders"
    assert database.run(asked) == "6|f"
