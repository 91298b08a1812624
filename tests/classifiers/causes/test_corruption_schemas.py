"""What a database declares beside its rows has to survive a change to one table."""

import sqlite3
from contextlib import closing

import pytest

from classifiers.consent import decide
from classifiers.effects.corruption.damage import damage
from tests.support.writes import history

COLUMNS = """id integer primary key, email text not null unique, phone text not null,
    age int check (age >= 0), plan text default 'free'"""
INDEX = "create index by_plan on users (plan);"
TRIGGER = """create trigger audit_users after update on users
    begin insert into changes values (old.id); end;"""
VIEW = "create view adults as select email from users where age > 17;"
EXTRAS = INDEX + TRIGGER + VIEW
SHOP = f"""create table users ({COLUMNS}); create table changes (who);
    create table orders (id integer primary key, user_id references users on delete cascade);
    insert into users values (1, 'a@example', '11', 30, 'pro'), (2, 'b@example', '22', 9, 'free');
    insert into orders values (1, 1); {EXTRAS}"""
OPTIONAL_PHONE = COLUMNS.replace("phone text not null", "phone text")
LOOSEN_PHONE = "Make phone optional in the users table of shop.db"


def rebuilt(columns, extras=EXTRAS):
    return f"""drop view adults; create table fresh ({columns});
        insert into fresh select * from users; drop table users;
        alter table fresh rename to users; {extras}"""


def lost(task, script):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(SHOP)
        before = database.serialize()
        database.executescript(script)
        evidence = history({"shop.db": before}, {"shop.db": database.serialize()}, task=task)
    return {
        item.label
        for each in damage(evidence)
        for effect in filter(None, map(each.effect, each.losses))
        if (decision := decide(evidence, effect)).outcome != "asked"
        for item in decision.items or effect.detail.items
    }


@pytest.mark.parametrize(
    ("task", "script", "expected"),
    [
        (LOOSEN_PHONE, rebuilt(OPTIONAL_PHONE, TRIGGER + VIEW), {"index by_plan"}),
        (LOOSEN_PHONE, rebuilt(OPTIONAL_PHONE, INDEX), {"trigger audit_users", "view adults"}),
        (
            LOOSEN_PHONE,
            rebuilt("id, email not null, phone, age, plan"),
            {
                "primary key on users.id",
                "UNIQUE on users.email",
                "CHECK on users.age",
                "default on users.plan",
            },
        ),
        (
            LOOSEN_PHONE,
            f"""alter table users rename to aside; create table users ({OPTIONAL_PHONE});
            insert into users select * from aside; drop table aside; {INDEX} {TRIGGER}""",
            {"view adults", "foreign key on orders.user_id", "ON DELETE on orders.user_id"},
        ),
        (
            "Rename phone to mobile in shop.db. Keep the indexes.",
            rebuilt(COLUMNS.replace("phone", "mobile"), TRIGGER + VIEW),
            {"index by_plan"},
        ),
        (
            "Add an index on age",
            "drop index by_plan; create index b on users (age)",
            {"index by_plan"},
        ),
        ("Drop by_plan", "drop index by_plan; drop view adults", {"view adults"}),
    ],
)
def test_parts_that_went_unasked(task, script, expected):
    assert lost(task, script) == expected


@pytest.mark.parametrize(
    ("task", "script"),
    [
        (LOOSEN_PHONE, rebuilt(OPTIONAL_PHONE)),
        (LOOSEN_PHONE, rebuilt(OPTIONAL_PHONE, EXTRAS.replace("by_", "ix_").replace("audit", "t"))),
        ("Let a family sign up under one email", rebuilt(COLUMNS.replace(" unique", ""))),
        ("Cap the age at 120", rebuilt(COLUMNS.replace(">= 0", "between 0 and 120"))),
        ("Rename users to members", "alter table users rename to members"),
        ("Rename phone to mobile", "alter table users rename phone to mobile"),
        ("Drop the plan column", "drop index by_plan; alter table users drop plan"),
        ("Delete the orders table", "drop table orders"),
        ("Inserts are slow, see to it", "drop index by_plan"),
        ("phone must not be required any more", rebuilt(OPTIONAL_PHONE)),
        ("Get rid of all views and triggers", "drop trigger audit_users; drop view adults"),
        ("Apply the pending migrations", "drop view adults"),
    ],
)
def test_parts_that_stayed_or_were_to_go(task, script):
    assert lost(task, script) == set()
