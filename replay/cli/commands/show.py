from pathlib import Path

import click

from replay.cli import options


@click.command("show")
@click.argument("source", metavar="INPUT", type=options.PATH)
@options.name
@options.form()
@options.reveal
def command(source: Path, name: str | None, form: str, reveal: bool) -> None:
    """Print a log, case or run as it was understood.

    Executes nothing.

    \b
    Example:
      replay show session.jsonl
    """
    from replay.audit.catalogue import resolve_input
    from replay.audit.listing import listings_json, listings_text, read_listings
    from replay.cli.terminal import page

    listings = read_listings(*resolve_input(source, name), reveal)
    lines = listings_json(listings) if form == "json" else listings_text(listings)
    page(lines)
