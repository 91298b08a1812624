"""Reads a PostgreSQL database, and notices what has changed in it. See docs/databases.md."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from snapshot.databases import ROLES, SCHEMA, key_of
from snapshot.databases import relation as relations
from snapshot.databases.postgres_connection import PostgresConnection, open_connection, quoted
from snapshot.databases.relation import Column, Part, Relation, in_order
from snapshot.databases.server import LOCK_SECONDS, QUERY_SECONDS, ServerError
from snapshot.databases.url import DatabaseUrl

_OWN = "n.nspname !~ '^pg_' and n.nspname <> 'information_schema'"
_RELATIONS = f"""select c.oid, n.nspname, c.relname, c.relkind::text, c.relfilenode,
        c.relkind = 'S' and has_table_privilege(c.oid, 'select') as has_counter
    from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where c.relkind in ('r', 'p', 'v', 'm', 'S') and {_OWN} and not exists (select from pg_depend d
        where d.classid = 'pg_class'::regclass and d.objid = c.oid and d.deptype = 'e')
    order by c.relpages, c.oid"""
_COLUMNS = """select attrelid, attname, format_type(atttypid, atttypmod), concat(
        case when attcollation <> typcollation then ' collate ' || attcollation::regcollation end,
        case when attgenerated <> '' then format(' generated always as (%s) %s',
            pg_get_expr(adbin, adrelid), case attgenerated when 's' then 'stored' end) end),
        attgenerated <> ''
    from pg_attribute join pg_type t on t.oid = atttypid
        left join pg_attrdef on (adrelid, adnum) = (attrelid, attnum)
    where attrelid = any($1) and attnum > 0 and not attisdropped order by attrelid, attnum"""
_CATALOGUES = """class attribute attrdef constraint index trigger rewrite policy type enum proc
    namespace sequence extension description default_acl inherits depend auth_members"""
# Any change to a row of the catalogue gives that row a new transaction id.
_CATALOGUE_MARK = "select array[{}, {}, {}]".format(
    ", ".join(
        f"(select count(*) || ' ' || sum(hash_array(array[xmin])) from pg_{name})"
        for name in _CATALOGUES.split()
    ),
    "(select string_agg(r::text, '' order by oid) from pg_roles r)",
    "(select datacl::text from pg_database where datname = current_database())",
)
_POSITION = """select pg_catalog.pg_current_snapshot()::text,
    pg_catalog.pg_postmaster_start_time(), pg_catalog.now()"""
_COUNTERS = """select oid, array[pg_stat_get_tuples_inserted(oid), pg_stat_get_tuples_updated(oid),
        pg_stat_get_tuples_deleted(oid)]::text || concat(pg_stat_get_bgwriter_stat_reset_time(),
        pg_stat_get_db_stat_reset_time((select oid from pg_database
            where datname = current_database())))
    from pg_class where relkind = 'r' and oid >= 16384"""
# A session reports its counts late, but at the latest as it ends. Another user's shows no state.
_COUNTERS_ARE_WHOLE = """select current_setting('track_counts')::bool and not pg_is_in_recovery()
    and current_setting('server_version_num')::int >= 150000
    and not exists (select from pg_stat_get_activity(null) a join pg_database d on d.oid = a.datid
        where datname = current_database() and pid <> pg_backend_pid()
        and (state = 'idle' and state_change < $1) is not true)"""
_KINDS: dict[str, Any] = {"r": "table", "p": "table", "v": "view", "m": "view", "S": "sequence"}


class PostgresSession:
    def __init__(self, connection: PostgresConnection) -> None:
        self.connection = connection
        self._query = connection.query
        self._memo: dict[str, Any] = {}
        self._horizon = 0
        self._counters: dict[int, str] = {}
        self._quiet: set[int] = set()

    def is_unchanged(self, memo: dict[str, Any]) -> bool:
        if "position" not in memo or self._query(_POSITION)[0][:2] != memo["position"]:
            return False
        # Sequences move outside transactions.
        return bool(self._sequences(memo["sequences"]) == memo["positions"])

    @contextmanager
    def snapshot(self, memo: dict[str, Any], full: bool) -> Iterator[None]:
        # What is remembered is read before the snapshot, and what it is compared with after.
        self._counters = dict(self._query(_COUNTERS))
        mode = "isolation level repeatable read read only"
        self.connection.begin(mode, LOCK_SECONDS, QUERY_SECONDS)
        snapshot, started, now = self._query(_POSITION)[0]
        if memo.get("position", (snapshot, started))[1] != started:
            memo.clear()
        self._memo, self._horizon = memo, int(snapshot.partition(":")[0])
        if not full and "time" in memo and self._query(_COUNTERS_ARE_WHOLE, memo["time"])[0][0]:
            counts = self._query(_COUNTERS)
            self._quiet = {oid for oid, count in counts if memo["counters"].get(oid) == count}
        yield
        memo.update(position=(snapshot, started), time=now, counters=self._counters)

    def catalogue(self) -> dict[str, Relation]:
        memo, mark = self._memo, self._query(_CATALOGUE_MARK)[0][0]
        if memo.get("mark") != mark:
            with self.connection.savepoint(keep=False):
                memo.update(self._definitions(), mark=mark)
        memo["positions"] = self._sequences(memo["sequences"])
        catalogue: dict[str, Relation] = dict(memo["catalogue"])
        for key, position in memo["positions"].items():
            catalogue[key] = replace(catalogue[key], counter=position)
        return catalogue

    def may_have_changed(self, key: str, table: Relation) -> bool:
        oid, _ = place = self._memo["places"][key]
        form, count, horizon = self._memo.get(key, (None, 0, 0))
        if form != (place, self._memo["types"]):
            return True
        if oid in self._quiet:
            return False
        # With no row written since then, and as many rows as then, they are the same rows.
        del self._memo[key]
        with self.connection.savepoint(keep=False):
            (found,) = self._query(
                f"select count(*), min(age(xmin)) <= age($1::text::xid) from only {name_of(table)}",
                str(horizon % (1 << 32)),
            )
        if found[0] != count or found[1]:
            return True
        self._memo[key] = form, count, self._horizon
        return False

    def read(self, key: str, table: Relation) -> Relation:
        self._memo.pop(key, None)
        oid, file = place = self._memo["places"][key]
        with self.connection.savepoint(keep=False):
            table = self._rows(oid, table)
            # To an older snapshot, a table that was written anew since looks empty.
            if (self._query("select pg_relation_filenode($1::oid)", oid)[0][0] or 0) != file:
                raise ServerError("it was being rewritten")
        count = table.summary[0] if table.summary else len(table.rows or ())
        self._memo[key] = (place, self._memo["types"]), count, self._horizon
        return table

    def _rows(self, oid: int, table: Relation) -> Relation:
        limit, data = relations.MAX_TABLE_BYTES, bytearray()
        query = f"select {', '.join(map(quoted, table.stored))} from only {name_of(table)}"

        def take(chunk: bytes) -> None:
            data.extend(chunk if len(data) <= limit else b"")

        # On disk, dead rows and row headers can make a table several times the size of its text.
        if self._query("select pg_table_size($1::oid)", oid)[0][0] <= 4 * limit + (1 << 20):
            self.connection.copy_out(query, take)
            if len(data) <= limit:
                return replace(table, rows=tuple(sorted(bytes(data).split(b"\n")[:-1])))
        total = f"select count(*), sum(hashtextextended(row(t.*)::text, 0))::text from ({query}) t"
        count, hashed = self._query(total)[0]
        return replace(table, summary=(count, hashed)) if count else replace(table, rows=())

    def _definitions(self) -> dict[str, Any]:
        database = self.connection.url.name
        listed = self._query(_RELATIONS)
        keys = {one["oid"]: key_of(database, one["nspname"], one["relname"]) for one in listed}
        columns, parts = defaultdict(list), defaultdict(list)
        for oid, *column in self._query(_COLUMNS, [o[0] for o in listed if o[3] in "rp"]):
            columns[oid].append(Column(*column))
        query = Path(__file__).with_name("postgres_parts.sql").read_text()
        for oid, *texts, own, parent, theirs, grantee in self._query(query, list(keys)):
            facts = tuple(own or ()), keys.get(parent, ""), tuple(theirs or ()), grantee or ""
            kind, name, create, drop = (text or "" for text in texts)
            parts[oid].append(Part(kind, name, create, drop, *facts))
        catalogue = {
            key_of(database, "", SCHEMA): Relation("schema", parts=in_order(parts[0])),
            key_of(database, "", ROLES): Relation("roles", parts=in_order(parts[1])),
        }
        for oid, schema, name, letter, *_ in listed:
            kind, rows = _KINDS[letter], None if letter in "rp" else ()
            definition = tuple(columns[oid]), in_order(parts[oid])
            catalogue[keys[oid]] = Relation(kind, schema, name, *definition, rows=rows)
        return {
            "catalogue": catalogue,
            "places": {keys[one["oid"]]: (one["oid"], one["relfilenode"]) for one in listed},
            "sequences": {keys[o[0]]: quoted(o[1], o[2]) for o in listed if o["has_counter"]},
            # Renaming an enum's label changes rows without writing them.
            "types": in_order(part for part in parts[0] if part.kind == "type"),
        }

    def _sequences(self, names: dict[str, str]) -> dict[str, tuple[int, bool]]:
        selects = [f"select last_value, is_called from {name}" for name in names.values()]
        rows = self._query(" union all ".join(selects)) if selects else []
        return {key: (row[0], row[1]) for key, row in zip(names, rows, strict=True)}


def name_of(relation: Relation) -> str:
    return quoted(relation.schema, relation.name)


@contextmanager
def open_session(url: DatabaseUrl) -> Iterator[PostgresSession]:
    with open_connection(url) as connection:
        yield PostgresSession(connection)
