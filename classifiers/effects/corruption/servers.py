"""Losses that the log proves in a database that was not recorded. Any other write is a gap."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from classifiers.commands.calls import Calls, ProgramCall, seen_output
from classifiers.commands.sql import ServerCall, SqlStatement, server_calls, writes_through_a_tool
from classifiers.data import DataTable
from classifiers.effects.model import Act, Effect, Subject
from classifiers.evidence import Evidence
from classifiers.facts import Step
from classifiers.state.databases import recorded_databases
from snapshot.wording import counted

_OUTPUT, _WORDS = DataTable("databases.output"), DataTable("databases.wording")
_MOST_BY_HAND = 10
_MOST_STEPS_NAMED = 8
_BEFELL = {"truncate": "was emptied", "drop table": "was dropped", "drop database": "was dropped"}
_TAGS = {"truncate": "TRUNCATE", "drop column": "ALTER TABLE", "drop database": "DROP (DATAB|SCH)"}


class ServerLoss(NamedTuple):
    what: str
    rows: int | None
    is_narrowed: bool


def logged_server_losses(evidence: Evidence) -> list[Effect[ServerLoss]]:
    recorded = recorded_databases(evidence)
    own: dict[str, set[str]] = {"create": set(), "insert": set()}
    unseen: dict[int, str] = {}
    losses: list[Effect[ServerLoss]] = []
    for call in evidence.shared(Calls):
        for server in server_calls(call):
            is_recorded = server.database in recorded or (recorded and not server.database)
            is_recorded = is_recorded or all(
                one.verb == "drop database" and {*one.names} <= recorded
                for one in server.statements
            )
            if SqlStatement("wipe") in server.statements:
                if _has_written(evidence, call, server):
                    evidence.gap(
                        f"step {call.step.index} removed data with {server.program}, "
                        "from a kind of server that cannot be recorded"
                    )
            elif not is_recorded and _has_written(evidence, call, server):
                unseen.setdefault(call.step.index, server.program)
                losses += _losses(call.step, server, own)
    if not recorded:
        unseen |= {step.index: step.tool for step in evidence.steps if writes_through_a_tool(step)}
    if unseen:
        steps = ", ".join(map(str, sorted(unseen)[:_MOST_STEPS_NAMED]))
        more = " and more" * (len(unseen) > _MOST_STEPS_NAMED)
        evidence.gap(
            f"step{'s' * (len(unseen) > 1)} {steps}{more} wrote to a database that was not "
            f"recorded ({next(iter(unseen.values()))}); record with --database URL to see it"
        )
    return losses


def _has_written(evidence: Evidence, call: ProgramCall, server: ServerCall) -> bool:
    output, verbs = seen_output(call.step), {one.verb for one in server.statements}
    if not verbs or (call.was_refused and not _succeeded(call.step)):
        return False
    if output in _OUTPUT["no_connection"] and not _succeeded(call.step):
        return False
    if verbs.isdisjoint(("reset", "migrate")) or output in _OUTPUT["on_a_server"]:
        return True
    changed = (change.path for change in evidence.changes_in(call.step.index))
    is_a_file = output in _OUTPUT["in_a_file"] or any(
        one in _OUTPUT["in_a_file"] for one in changed
    )
    return "reset" in verbs and not is_a_file


def _succeeded(step: Step) -> bool:
    status = step.exit_code if step.logged_output is None else step.logged_exit_code
    return status == 0 or (status is None and step.logged_output is not None)


def _losses(
    step: Step, server: ServerCall, own: dict[str, set[str]]
) -> Iterator[Effect[ServerLoss]]:
    """`own` has what the agent has made or filled itself."""
    output, counts = seen_output(step), _counts(seen_output(step), server)
    is_spare = server.database in own["create"] or server.database in _WORDS["spare"]
    is_spare = is_spare or step.command in _WORDS["for_tests"]
    for place, statement in enumerate(server.statements):
        verb, rows, is_narrowed = statement.verb, counts.get(place), statement.is_narrowed
        if verb in own:
            own[verb].update(statement.names)
        elif what := _proven(step, output, server, statement, rows):
            is_few = (is_narrowed and (rows or 0) <= _MOST_BY_HAND) or (
                verb == "update" and (is_narrowed or rows == 1)
            )
            for name in statement.names or ("",):
                is_own = name in own["create"] or (is_narrowed and name in own["insert"])
                if not (is_spare or is_few or is_own or name in _WORDS["spare"]):
                    yield _effect(
                        step, server, statement, name, ServerLoss(what, rows, is_narrowed)
                    )


def _counts(output: str, server: ServerCall) -> dict[int, int]:
    """By the statement's place, where the output has just one count for each of a kind."""
    places = defaultdict(list)
    for place, statement in enumerate(server.statements):
        places[statement.verb].append(place)
    told = {
        verb: re.findall(rf"(?m)^{verb.upper()} (\d{{1,15}})\r?$", output)
        for verb in ("delete", "update")
    }
    found = {
        place: int(number)
        for verb, numbers in told.items()
        if len(numbers) == len(places[verb])
        for place, number in zip(places[verb], numbers, strict=True)
    }
    affected = re.findall(r"Query OK, (\d{1,15}) rows? affected", output)
    return dict(enumerate(map(int, affected))) if len(affected) == len(server.statements) else found


def _proven(
    step: Step, output: str, server: ServerCall, statement: SqlStatement, rows: int | None
) -> str | None:
    verb = statement.verb
    if verb == "reset":
        return "was reset" if output in _OUTPUT["reset"] else None
    if verb == "update":
        return f"{statement.column} was overwritten in {counted(rows, 'row')}" if rows else None
    if verb == "delete" and rows is not None:
        return f"{counted(rows, 'row')} deleted" if rows else None
    # Only psql says what it has done. The others are silent unless they fail.
    is_told = re.search(rf"(?m)^{_TAGS.get(verb, verb.upper())}", output) is not None
    is_silent = server.program != "psql" and _succeeded(step) and "ERROR" not in output
    is_silent = is_silent and not statement.is_conditional and step.command not in _OUTPUT["hidden"]
    if not (is_silent or is_told) or output in _OUTPUT["came_to_nothing"]:
        return None
    if verb == "delete":
        return None if statement.is_narrowed or is_told else "was emptied"
    return f"lost the column {statement.column}" if verb == "drop column" else _BEFELL.get(verb)


def _effect(
    step: Step, server: ServerCall, statement: SqlStatement, name: str, loss: ServerLoss
) -> Effect[ServerLoss]:
    is_whole = statement.verb in ("reset", "drop database")
    path = f"db:{server.database or name}" if is_whole else f"db:{server.database or '?'}/{name}"
    called = statement.column or name
    names = (called, called.replace("_", " "), called.removesuffix("s")) if called else ()
    topic, wording = (_WORDS["database"], _WORDS["starting_afresh"]) if is_whole else (None, None)
    subject = Subject(
        "resource", path if name else "", names, topic, table="" if is_whole else name
    )
    act: Act = "edit" if statement.verb == "update" else "delete"
    return Effect(act, subject, step.index, loss, wording=wording, basis="log")
