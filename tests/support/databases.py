"""Records SQL against a test's own database, and undoes it."""

from replay import Recorder, load
from replay.undo.selection import UndoSelection
from replay.undo.session import Undo
from snapshot.content import MemoryContent
from snapshot.databases.url import parse_url

SHOP = """
create table customers (
    id {serial} primary key, name varchar(40) not null, email varchar(80) unique
);
create table orders (
    id {serial} primary key, customer_id int, status varchar(20) default 'open',
    total decimal(8, 2),
    foreign key (customer_id) references customers (id) on delete cascade
);
create index by_status on orders (status);
insert into customers (name, email) values
    ('Ida Lund', 'ida@mail.example'), ('Bo Berg', 'bo@mail.example'), ('Cy Roth', null);
insert into orders (customer_id, status, total) values
    (1, 'paid', 12.50), (1, 'cancelled', 8), (2, 'paid', 31.20),
    (3, 'open', 4.75), (3, 'cancelled', 19);
"""


def spelled(server, sql):
    return sql.replace("{serial}", "serial" if server.kind == "postgres" else "int auto_increment")


def shop(server, more=""):
    return server.database(spelled(server, SHOP + more))


def record(folder, database, *steps, task="Get the tests to pass.", **options):
    """Each step is SQL or a function, behind a command that does not give it away."""
    with Recorder(folder, task=task, databases=[database.url], **options) as recorder:
        for step in steps:
            with recorder.step("sh tidy.sh"):
                step() if callable(step) else database.run(spelled(database.server, step))
    return load(recorder.output)


def undo(run, folder, database, **selection):
    chosen = UndoSelection(**selection or {"everything": True})
    report = run.report(rules=None if "findings" in selection else ())
    undoing = Undo(report, chosen, folder, (), False, MemoryContent(), [parse_url(database.url)])
    undoing.carry_out()
    return undoing


def left(undoing):
    return {item.path: item.note or item.source for item in undoing.plan.left}
