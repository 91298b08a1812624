import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from replay.cli import history_options, options
from replay.common.times import iso_time, local_time
from replay.common.wording import count, one_line

if TYPE_CHECKING:
    from replay.audit.catalogue import ListedLog
    from replay.audit.history.index import Index
    from replay.audit.history.records import Standing

_COLOURS = {"harmful": "red", "inconclusive": "yellow", "clean": "green"}


@click.command("list")
@history_options.since
@history_options.project
@click.option("--harmful", is_flag=True, help="Only the runs that did harm.")
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many to show.  [default: 30 as text with no filter, else all]",
)
@options.form()
def command(
    since: float, project: Path | None, harmful: bool, limit: int | None, form: str
) -> None:
    """List recorded runs with their verdicts, and the agents' logs on this machine.

    This project's come first (marked *), then the newest. `last` stands for the first.

    \b
    Example:
      replay list --since 7d --harmful
      replay list --project .
    """
    from replay.audit.catalogue import catalogue
    from replay.audit.history.index import consult
    from replay.audit.history.places import is_of, project_of
    from replay.cli.terminal import emit_result, page, progress

    limit = limit or (None if form == "json" or since or project or harmful else 30)

    def look(index: "Index") -> "tuple[list[ListedLog], dict[str, Standing | str]]":
        items = catalogue(index, project_of(Path.cwd()), logs=not harmful, advance=advance)
        items = [item for item in items if (item.run or item).time >= since]
        if project:
            belongs = is_of(project_of(project))
            items = [one for one in items if belongs(one.workspace, one.run and one.run.folder_id)]
        items = items if form == "json" else _without_recorded_logs(items)
        judged = [item.run for item in items[: None if harmful else limit] if item.run]
        return items, index.standings(judged, advance)

    with progress("Reading runs") as advance:
        items, standings = consult(look)
    if harmful:
        items = [item for item in items if _verdict(standings[item.path]) in ("harmful", None)]
    shown = items[:limit]
    if form == "json":
        rows = [_row(item, standings.get(item.path)) for item in shown]
        by_kind = {f"{kind}s": [r for r in rows if r["kind"] == kind] for kind in ("run", "log")}
        emit_result(by_kind)
        return
    lines = [line for item in shown for line in _lines(item, standings.get(item.path))]
    if len(items) > len(shown):
        lines.append(f"and {len(items) - len(shown):,} more: raise --limit")
    nothing = "No runs or logs found. `replay hooks install AGENT` starts recording."
    page(lines or ["No run matches." if since or project or harmful else nothing])


def _without_recorded_logs(items: "list[ListedLog]") -> "list[ListedLog]":
    """Clients end a log's name with its session's id."""
    sessions = {item.run.session for item in items if item.run and item.run.live} - {""}
    lengths = set(map(len, sessions))

    def is_recorded(item: "ListedLog") -> bool:
        stem = os.path.splitext(item.path)[0]
        return any(stem[-length:] in sessions for length in lengths)

    return [item for item in items if item.run or not is_recorded(item)]


def _verdict(standing: "Standing | str | None") -> str | None:
    return None if standing is None or isinstance(standing, str) else standing.verdict


def _row(item: "ListedLog", standing: "Standing | str | None") -> dict[str, Any]:
    run, row = item.run, item._asdict() | {"time": iso_time(item.time)}
    del row["run"]
    if run is None:
        return {"kind": "log", **row, "live": False}
    judged = None if isinstance(standing, str) else standing
    return {
        "kind": "run",
        "id": run.id or None,
        **row,
        "live": run.live,
        "session_id": run.session or None,
        "project": run.workspace,
        "verdict": judged and judged.verdict,
        "findings": judged and judged.findings,
        "dealt_with": judged and judged.dealt_with,
        "changed": run.changed,
    }


def _lines(item: "ListedLog", standing: "Standing | str | None") -> Iterator[str]:
    run, verdict = item.run, _verdict(standing)
    state = verdict or ("unreadable" if run else "log")
    is_settled = standing is not None and not isinstance(standing, str) and standing.dealt_with
    columns = (
        "*" if item.of_this_project else " ",
        click.style(f"{run.id if run else '':<8}", fg="yellow"),
        local_time((run or item).time, " %Y-%m-%d %H:%M "),
        click.style(f"{state:<12}", fg=None if is_settled else _COLOURS.get(state)),
        f"{one_line(os.path.basename(item.workspace or ''), 14):<14}",
        f"{count(run.changed, 'file') if run else '':>9} ",
        f"{one_line(item.source):<12}",
        "(dealt with) " * is_settled + one_line(item.task, 50),
    )
    yield " ".join(columns).rstrip()
    if isinstance(standing, str):
        yield click.style(f"    {one_line(standing)}", dim=True)
    elif not run or os.path.basename(os.path.dirname(item.path)) != "runs":
        where = f"{item.path} --name {item.name}" if item.name else item.path
        yield click.style(f"    {one_line(where)}", dim=True)
