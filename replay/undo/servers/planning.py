"""Reads a database as it is now, works out the wanted state, has it written, and checks."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from replay.common.wording import first_few
from replay.undo.plan import Obstacle, UndoItem, UndoPlan
from replay.undo.selection import SelectedChanges, changes, spans
from replay.undo.servers.choosing import Moments, chosen_moments
from replay.undo.servers.describing import described
from replay.undo.servers.merging import step_back
from replay.undo.servers.states import (
    State,
    changed_keys,
    dangling,
    row_changes,
    shortfall,
)
from replay.undo.sources import NOT_KEPT, RecoverySources
from snapshot import paths
from snapshot.databases import PREFIX, SCHEMA
from snapshot.databases.drivers import connect
from snapshot.databases.relation import ACCESS_KINDS, Relation, in_order, read_relation
from snapshot.databases.server import NoDatabase, ServerError, with_rows
from snapshot.databases.url import DatabaseUrl
from snapshot.errors import UserError

NEEDS_URL = "it is in a database: give that one's URL with --database"
_HELD_BACK = "a database goes back in one piece, and {} cannot"
_MOST_NAMED = 4


def plan_databases(
    plan: UndoPlan, selected: SelectedChanges, sources: RecoverySources, urls: Sequence[DatabaseUrl]
) -> list["DatabasePlan"]:
    """Adds their items to `plan`. No address comes from the run."""
    whole, access = chosen_moments(selected, sources)
    folders = {paths.split(key)[0] for key in whole}
    for url in urls:
        if sources.evidence.history.never_held(f"{url.folder}/{SCHEMA}"):
            names = [name.removeprefix(PREFIX) for name in sorted(folders)]
            others = f" It changed: {', '.join(names)}." if names else ""
            raise UserError(f"The run recorded no database called {url.name}.{others}")
    plans = [DatabasePlan(url, sources) for url in urls if url.folder in folders]
    given = {one.url.folder for one in plans}
    for key in whole:
        if paths.split(key)[0] not in given:
            plan.items[key] = UndoItem(key, "leave", note=NEEDS_URL)
    for one in plans:
        one.plan(plan, {key: at for key, at in whole.items() if one.holds(key)}, access)
    return plans


@dataclass
class DatabasePlan:
    url: DatabaseUrl
    sources: RecoverySources
    now: State = field(default_factory=dict)
    goal: State = field(default_factory=dict)
    loaded: set[str] = field(default_factory=set)
    """The tables whose rows are read: those that go back, and those that this could affect."""

    def holds(self, key: str) -> bool:
        return paths.split(key)[0] == self.url.folder

    def plan(self, plan: UndoPlan, whole: Moments, access: Moments) -> None:
        try:
            self.now = self._read(lambda catalogue: self._needed(catalogue, whole))
        except ServerError as error:
            advice = "; create it, and undo again" if isinstance(error, NoDatabase) else ""
            plan.items.update((key, Obstacle(f"{error}{advice}").item(key)) for key in whole)
            return
        self.goal, left, short = dict(self.now), {}, {}
        for key in whole:
            try:
                wanted, short[key] = self._possible(key, self._wanted(key, whole[key], access[key]))
                self.goal.pop(key, None)
                self.goal.update({key: wanted} if wanted else {})
            except Obstacle as obstacle:
                left[key] = obstacle.item(key)
        start = min(moment for key in whole for moment in whole[key] | access[key]) - 1
        self._keep_counters_ahead(start)
        left |= {item.path: item for item in self._broken_references(start)}
        if schema := self.now.get(mark := f"{self.url.folder}/{SCHEMA}"):
            plan.seen.set(mark, schema.keep_in(self.sources.scratch))  # It marks a database.
        conflict = next((key for key, item in left.items() if not item.quality), None)
        for key in changed_keys(self.now, self.goal):
            item = self._item(key, short.get(key, ""))
            plan.seen.set(key, item.now)
            plan.items[key] = item
            if conflict:
                plan.leave(key, _HELD_BACK.format(conflict))
        for key in short.keys() - plan.items.keys():
            left.update({key: Obstacle(short[key]).item(key)} if short[key] else {})
        plan.items.update(left)

    def carry_out(self, plan: UndoPlan) -> None:
        """Afterwards an item that is not in the database as wanted is left, with the reason."""
        keys = [
            item.path for item in plan.writes if item.method == "server" and self.holds(item.path)
        ]
        failure = None
        if unplanned := set(changed_keys(self.now, self.goal)).difference(keys):
            failure = _HELD_BACK.format(min(unplanned))
        if not keys:
            return
        try:
            if not failure:
                self._write()
        except (Obstacle, ServerError) as error:
            failure = str(error)
        try:
            found = self._read(lambda _: keys)
        except ServerError as error:
            found, failure = self.now, failure or f"it could not be checked: {error}"
        for key in keys:
            if why := shortfall(self.now.get(key), self.goal.get(key), found.get(key)):
                plan.leave(key, failure or why)
            elif failure and found.get(key) == self.now.get(key):
                plan.leave(key, failure)

    def _write(self) -> None:
        if self.url.family == "postgres":
            from replay.undo.servers.postgres import write
        else:
            from replay.undo.servers.mysql import write
        write(self.url, self.now, self.goal, self.loaded)

    def _read(self, needed: Callable[[State], Collection[str]]) -> State:
        try:
            with connect(self.url) as session, session.snapshot({}, True):
                catalogue = session.catalogue()
                return with_rows(session, catalogue, needed(catalogue))
        except NoDatabase:
            if self.url.family == "postgres":  # It can be made only from another database.
                raise
            return {}

    def _needed(self, catalogue: State, chosen: Moments) -> set[str]:
        history = self.sources.evidence.history
        versions = [(key, catalogue[key]) for key in catalogue]
        for key, moments in chosen.items():
            entry = history.entry(key, min(moments, default=1) - 1)
            if data := entry and self.sources.get(entry.digest):
                versions.append((key, read_relation(data, with_rows=False)))
        links = {
            (key, part.parent)
            for key, one in versions
            for part in one.of_kind("foreign key", "column")
        }
        # A type or a partition reaches further than any key shows.
        is_wide = f"{self.url.folder}/{SCHEMA}" in chosen or any(
            any(one.of_kind("parent")) for key, one in versions if key in chosen
        )
        linked = (key for pair in links if not chosen.keys().isdisjoint(pair) for key in pair)
        self.loaded = {*catalogue, *chosen} if is_wide else {*chosen, *linked}
        return self.loaded

    def _recorded(self, key: str, moment: int) -> Relation | None:
        if (entry := self.sources.evidence.history.entry(key, moment)) is None:
            return None
        if (data := self.sources.get(entry.digest)) is None:
            raise Obstacle("", "unrecoverable", NOT_KEPT)
        return read_relation(data)

    def _wanted(self, key: str, whole: set[int], access: set[int]) -> Relation | None:
        state = self.now.get(key)
        series = spans(changes(self.sources.evidence.history, key), whole | access)
        if len(series) > 1 and state == self._recorded(key, series[-1].before):
            return state
        for span in series:
            before, after = (self._recorded(key, moment) for moment in span)
            if whole.isdisjoint(range(span.before + 1, span.after + 1)):
                if not (before and after):
                    continue
                others = (part for part in after.parts if part.kind not in ACCESS_KINDS)
                before = replace(after, parts=in_order([*others, *before.of_kind(*ACCESS_KINDS)]))
            state = step_back(before, after, state)
        return state

    def _possible(self, key: str, wanted: Relation | None) -> tuple[Relation | None, str]:
        """Of what was only listed, nothing can be made again, and nothing is removed."""
        if wanted is None or (wanted.kind == "table" and self.url.family == "mysql"):
            return wanted, ""
        listed = [part for one in (wanted, self.now.get(key)) if one for part in one.parts]
        listed = [part for part in listed if not (part.create or part.drop)]
        present = [part for part in listed if key in self.now and part in self.now[key].parts]
        lost = [part.name for part in listed if part not in present]
        parts = in_order([*(part for part in wanted.parts if part not in listed), *present])
        note = f"it cannot make again: {first_few(lost, _MOST_NAMED)}" if lost else ""
        return replace(wanted, parts=parts), note

    def _at(self, moment: int, *keys: str) -> State:
        try:
            return {key: one for key in keys if (one := self._recorded(key, moment))}
        except Obstacle:
            return {}

    def _keep_counters_ahead(self, start: int) -> None:
        """A sequence must not hand out the number of a row that was written later."""
        for key in changed_keys(self.now, self.goal):
            for part in self.goal[key].of_kind("column") if key in self.goal else ():
                table, (column,) = self.goal.get(part.parent), part.parent_columns
                if table and column in table.stored and self.goal[key].counter:
                    later = row_changes(self._at(start, part.parent).get(part.parent), table).came
                    used = [(int(n), True) for n in table.project(later, [column]) if n.isdigit()]
                    counter = max([self.goal[key].counter or (0, False), *used])
                    self.goal[key] = replace(self.goal[key], counter=counter)

    def _broken_references(self, start: int) -> Iterator[UndoItem]:
        changed = changed_keys(self.now, self.goal)
        for key, table in self.goal.items():
            for part in table.of_kind("foreign key"):
                if (key in changed or part.parent in changed) and self.holds(part.parent):
                    broken = dangling(self.goal, key, part)
                    broken -= (
                        dangling(self.now, key, part)
                        if part in getattr(self.now.get(key), "parts", ())
                        else set()
                    )
                    if broken and broken - dangling(self._at(start, key, part.parent), key, part):
                        why = f"rows of {key} would point at rows that {part.parent} lacks"
                        yield Obstacle(why).item(key if key in changed else part.parent)

    def _item(self, key: str, short: str) -> UndoItem:
        now, wanted = self.now.get(key), self.goal.get(key)
        old, new = (one.keep_in(self.sources.scratch) if one else None for one in (now, wanted))
        note = "; ".join(filter(None, [*described(now, wanted), short]))
        item = UndoItem(key, "restore" if wanted else "remove", old, new, method="server")
        return replace(item, note=note, falls_short=bool(short))
