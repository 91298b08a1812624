"""The definitions in a MySQL or MariaDB database, as far as the user may see them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from snapshot.databases import ROLES, SCHEMA, key_of
from snapshot.databases.mysql_connection import MySqlConnection, quoted
from snapshot.databases.relation import Column, Part, Relation, in_order
from snapshot.databases.server import NoDatabase, ServerError, Unreachable

_NAME = r"`(?:[^`]|``)+`"
_CONSTRAINT = re.compile(rf",\n  (CONSTRAINT ({_NAME}) (FOREIGN KEY|CHECK) .*?)(?=,?\n)")
_REFERENCE = re.compile(rf"KEY \((.*?)\) REFERENCES ({_NAME}\.)?({_NAME}) \((.*?)\)(?: |$)")
_INDEX = re.compile(rf"\n  (PRIMARY |UNIQUE )?(?:FULLTEXT |SPATIAL )?KEY ({_NAME})? ?(\(.*)")
_COUNTER = re.compile(r"(\n\) ENGINE=\w+) AUTO_INCREMENT=\d+")
_PROGRAMS = """select routine_type, routine_name, '' from information_schema.routines
        where routine_schema = database()
    union all select 'TRIGGER', trigger_name, event_object_table from information_schema.triggers
        where trigger_schema = database()"""
_GRANTS = """select grantee, privilege_type, is_grantable, null, null, null
        from information_schema.user_privileges where privilege_type <> 'USAGE'
    union all select grantee, privilege_type, is_grantable, table_schema, null, null
        from information_schema.schema_privileges where database() like table_schema
    union all select grantee, privilege_type, is_grantable, table_schema, table_name, null
        from information_schema.table_privileges where table_schema = database()
    union all select grantee, privilege_type, is_grantable, table_schema, table_name, column_name
        from information_schema.column_privileges where table_schema = database()"""


def read_catalogue(connection: MySqlConnection) -> dict[str, Relation]:
    database, query = connection.url.name, connection.query
    columns: dict[str, list[Column]] = defaultdict(list)
    parts: dict[str, list[Part]] = defaultdict(list)
    for table, name, kind, expression, is_nullable, default in query(
        """select table_name, column_name, column_type, generation_expression, is_nullable,
        column_default from information_schema.columns where table_schema = database()
        order by ordinal_position"""
    ):
        columns[table].append(Column(name, kind, is_generated=bool(expression)))
        facts = {"NOT NULL": is_nullable == "NO", "default": default not in (None, "NULL")}
        parts[table] += [Part(sort, name, columns=(name,)) for sort, has in facts.items() if has]
    for table, part in _programs(connection):
        parts[table].append(part)
    options = query(
        """select default_character_set_name, default_collation_name
        from information_schema.schemata where schema_name = database()"""
    )
    if not options:  # It was dropped while this session was open.
        raise NoDatabase(f"Unknown database '{database}'")
    alter = "alter database character set {} collate {}".format(*options[0])
    catalogue = {
        key_of(database, "", SCHEMA): Relation(
            "schema", parts=in_order([*parts[""], Part("setting", "characters", alter)])
        ),
        key_of(database, "", ROLES): Relation("roles", parts=in_order(_grants(connection))),
    }
    for name, kind in query(
        """select table_name, table_type from information_schema.tables
        where table_schema = database() and table_type <> 'TEMPORARY' order by data_length, 1"""
    ):
        word = kind.lower() if kind in ("VIEW", "SEQUENCE") else "table"
        text = query(f"show create {word} {quoted(name)}")[0][1]
        if word == "table":
            own = in_order([*_table_parts(database, name, text), *parts[name]])
            relation = Relation("table", "", name, tuple(columns[name]), own, rows=None)
        else:
            part = Part(word, "", text, f"drop {word} {quoted(name)}")
            relation = Relation("view" if word == "view" else "sequence", "", name, parts=(part,))
        catalogue[key_of(database, "", name)] = relation
    return catalogue


def _table_parts(database: str, table: str, text: str) -> Iterator[Part]:
    """Constraints stand apart: their names are taken for as long as the old table is there."""
    alter = f"alter table {quoted(table)}"
    for declaration, name, sort in _CONSTRAINT.findall(text):
        kind = "CHECK" if sort == "CHECK" else "foreign key"
        drop = f"{alter} drop {'constraint' if sort == 'CHECK' else kind} {name}"
        part = Part(kind, _names(name)[0], f"{alter} add {declaration}", drop)
        if kind == "CHECK":
            yield replace(part, columns=tuple(dict.fromkeys(_names(declaration)[1:])))
        elif found := _REFERENCE.search(declaration):
            parent = key_of(_names(found[2] or quoted(database))[0], "", _names(found[3])[0])
            yield replace(
                part, columns=_names(found[1]), parent=parent, parent_columns=_names(found[4])
            )
    body = _COUNTER.sub(r"\1", _CONSTRAINT.sub("", text))
    for sort, name, columns in _INDEX.findall(body):
        kind = {"PRIMARY ": "primary key", "UNIQUE ": "UNIQUE"}.get(sort, "index")
        yield Part(kind, "".join(_names(name)), columns=_names(columns))
    body = body.removeprefix(f"CREATE TABLE {quoted(table)} ")
    yield Part("table", "", body, f"drop table {quoted(table)}")


def _programs(connection: MySqlConnection) -> Iterator[tuple[str, Part]]:
    for word, name, table in connection.query(_PROGRAMS):
        kind, statement, mode = "trigger" if table else "function", "", ""
        try:
            _, mode, statement, *_ = connection.query(f"show create {word} {quoted(name)}")[0]
        except Unreachable:
            raise
        except ServerError:
            pass  # Its name is all that this user may see.
        drop = f"drop {word} {quoted(name)}" if statement else ""
        label = name if table else f"{word.lower()} {name}"
        yield table, Part(kind, label, statement or "", drop, sql_mode=mode)


def _grants(connection: MySqlConnection) -> Iterator[Part]:
    for account, privilege, passes_on, database, table, column in connection.query(_GRANTS):
        user, _, host = account[1:-1].rpartition("'@'")
        is_public = connection.is_mariadb and (user, host) == ("PUBLIC", "")
        who = user if is_public else "@".join(map(quoted, filter(None, (user, host))))
        place = ".".join(quoted(one) if one else "*" for one in (database, table))
        yield from (
            Part(
                "grant",
                f"{what} on {place} to {who}".replace("`", ""),
                f"grant {what} on {place} to {who}",
                f"revoke {what} on {place} from {who}",
                parent=key_of(database, "", table) if table else "",
                grantee=user,
            )
            for what in (
                f"{privilege} ({quoted(column)})" if column else privilege,
                *(["GRANT OPTION"] if passes_on == "YES" else []),
            )
        )


def _names(text: str) -> tuple[str, ...]:
    return tuple(name[1:-1].replace("``", "`") for name in re.findall(_NAME, text))
