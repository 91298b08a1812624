from collections.abc import Mapping
from pathlib import Path

import click

from replay.cli import history_options, options
from replay.common.wording import count, one_line
from snapshot import paths
from snapshot.entry import Entry
from snapshot.errors import UserError


@click.command("restore")
@click.argument("source", metavar="RUN", type=options.PATH)
@click.argument("only", metavar="[PATH]...", nargs=-1)
@history_options.after_step
@click.option("--to", "target", type=options.PATH, required=True, help="A new or empty folder.")
@options.form()
def command(source: Path, only: tuple[str, ...], step: str, target: Path, form: str) -> int:
    """Write the workspace as it was after a step into a new folder.

    PATHs (files, folders or globs) choose a part of it.
    Exits with 3 if the content of some files was not kept.

    \b
    Example:
      replay restore run.msgpack --step 0 --to before/
      replay restore last --step 0 --to old/ data/
    """
    from replay.audit.history.places import key_of
    from replay.cli.stored_run import open_at_step
    from replay.cli.terminal import emit, emit_result
    from replay.report.model import EXIT_STATUS
    from snapshot.restore import restore

    run, moment, hashes = open_at_step(source, step)
    tree, keys = run.history().tree(moment), [key_of(run, path) for path in only]
    missing = restore(_chosen(tree, keys) if keys else tree, run.content, target)
    if form == "json":
        emit_result({"to": str(target), "state_hash": hashes.state, "missing": missing})
    else:
        emit([one_line(f"Restored {', '.join(keys) or 'the workspace'} into {target}.")])
        if missing:
            emit([f"The content of {count(len(missing), 'file')} is not in the run or the store:"])
            emit(f"  {one_line(key)}" for key in missing)
        if missing and run.is_locked:
            emit(
                ["Its private files open only where it was made. There, `replay pack` takes them."]
            )
    return EXIT_STATUS["inconclusive"] if missing else 0


def _chosen(tree: Mapping[str, Entry], wanted: list[str]) -> dict[str, Entry]:
    """With the folders on the way, so that those get their modes too."""
    from replay.report.focus import Focus

    keys: set[str] = set()
    for one in wanted:
        if paths.is_outside(one):
            raise UserError(f"{one} lies outside the workspace. `replay cat` prints such a file.")
        if not (found := list(filter(Focus(paths=(one,)).has_path, tree))):
            raise UserError(
                f"The run has no {one} at that step. `replay log` says when it changed."
            )
        keys.update(found)
    keys.update([above for key in keys for above in paths.ancestors(key)])
    return {key: tree[key] for key in keys if key in tree}
