"""What Claude Code logs beside a call's result: refusals, background tasks and file contents."""

from collections.abc import Iterator

from replay.agents.importers import outcomes, sightings
from replay.agents.importers.fields import Fields
from replay.run.trajectory import Call, Edit, Read, Shell, Sighting, Write


def settle(call: Call, text: str, is_error: bool, record: Fields, details: Fields) -> Call:
    if record.child("permissionDecision").text("decision") == "reject" or (
        is_error and record.text("toolDenialKind")
    ):
        return outcomes.never_ran(call, text)
    if details.text("backgroundTaskId"):
        return outcomes.still_running(call, "", details.text("backgroundTaskId"))
    call = outcomes.claude_code(call, text, is_error)
    if details.flag("interrupted") and call.result and not call.result.timed_out:
        call = outcomes.ran(call, call.result.output, failed=True)
    return call if is_error else sightings.with_sightings(call, _sightings(call, text, details))


def _sightings(call: Call, text: str, details: Fields) -> Iterator[Sighting]:
    """The client turns CRLF into LF in everything that it shows, so nothing here is exact."""
    original = details.optional_text("originalFile", "originalFileContents")
    match call.action:
        case Read(path) if (content := details.child("file").optional_text("content")) is not None:
            file = details.child("file")
            whole = file.integer("startLine") == 1 and file.get("numLines") == file.get(
                "totalLines"
            )
            yield Sighting(path, content, whole=whole, exact=False)
        case Read(path) if call.tool == "Read":
            yield from sightings.in_listing(path, text, to_the_end=False)
        case Write(path) if details.text("type") == "create" or text.startswith("File created"):
            yield Sighting(path, None)
        case Edit(path, (first, *_)) if not first.old and not original:
            yield Sighting(path, None)
        case Write(path) | Edit(path) if original is not None:
            yield Sighting(path, original, exact=False)
        case Write(path) | Edit(path):
            for hunk in details.children("structuredPatch"):
                yield from sightings.in_hunk(path, hunk.texts("lines"))
        case Shell():
            for file in details.child("bashEditDiff").children("files"):
                yield from _shell_edit(file)


def _shell_edit(file: Fields) -> Iterator[Sighting]:
    path = file.text("filePath")
    hunks = [hunk.texts("lines") for hunk in file.children("hunks")]
    created = file.flag("created")
    if created or file.flag("deleted"):
        yield Sighting(path, None, after=not created)
        # A large or binary file has no hunks, or fewer lines than their header counts.
        if len(hunks) == 1:
            content = sightings.side_of(hunks[0], after=created)
            counted = file.first("hunks").integer("newLines" if created else "oldLines") or 0
            yield Sighting(path, content, created, whole=len(hunks[0]) >= counted, exact=False)
    else:
        for hunk in hunks:
            yield from sightings.in_hunk(path, hunk)
