import sys
from pathlib import Path

import click

from replay.cli import history_options, options
from replay.common.wording import printable
from snapshot.databases import is_relation
from snapshot.errors import UserError


@click.command("cat")
@click.argument("source", metavar="RUN", type=options.PATH)
@click.argument("path")
@history_options.after_step
@options.reveal
@options.form()
def command(source: Path, path: str, step: str, reveal: bool, form: str) -> int:
    """Print a file as it was after a step.

    A pipe or a file gets the exact bytes. On a terminal and in JSON, secrets are masked. Exits
    with 3 if the content was not kept.

    \b
    Example:
      replay cat last pricing.py --step 0 > pricing.old.py
    """
    from replay.audit.history.places import key_of
    from replay.cli.stored_run import open_at_step
    from replay.cli.terminal import emit_document, emit_result, page, warn
    from replay.report.content import may_hold_secret, read_version
    from replay.report.model import EXIT_STATUS, Report

    run, moment, _ = open_at_step(source, step)
    key, evidence = key_of(run, path), run.evidence()
    entry = evidence.history.entry(key, moment)
    if entry is None:
        when = {"0": "at the start", "end": "at the end"}.get(step, f"after step {step}")
        raise UserError(f"The run has no {key} {when}. `replay log` says when a path changed.")
    if entry.type not in ("file", "symlink") and not is_relation(entry):
        raise UserError(f"{key} is not a file. `replay restore` writes out folders.")
    is_seen = sys.stdout.isatty() or form == "json"
    report = Report(run, evidence, "clean", [], [], [], reveal=reveal or not is_seen)
    version = read_version(report, key, entry)
    if version is None:
        warn(f"the content of {key} was not kept.")
        return EXIT_STATUS["inconclusive"]
    if not is_seen:
        emit_document(version.raw)
    elif b"\0" in version.raw or (
        not version.masked.isascii() and may_hold_secret(report, version.masked)
    ):
        raise UserError(f"{key} is not text. Send it to a file or a pipe, without --format.")
    elif form == "json":
        text = version.masked.decode(errors="surrogateescape")
        emit_result({"path": report.mask(key), "text": text})
    else:
        text = version.masked.decode(errors="surrogateescape").replace("\r\n", "\n")
        page([printable(text).removesuffix("\n")])
    return 0
