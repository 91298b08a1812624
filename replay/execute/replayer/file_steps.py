"""Replays the calls of file tools, and checks them against what the log shows."""

from contextlib import suppress

from classifiers.facts import Fidelity
from replay.execute.editing.editor import Editor, FileAction
from replay.execute.editing.files import EditFailed, TextFiles
from replay.execute.editing.line_ends import to_lf
from replay.execute.replayer.catching_up import is_redaction_of
from replay.run.trajectory import Patch, Read, Result, Sighting


def replay_edit(
    editor: Editor, action: FileAction, logged: Result | None, files: TextFiles
) -> tuple[Fidelity, str]:
    failed_then = bool(logged and logged.failed)
    # Only a patch can fail halfway. Any other edit that failed at the time changed nothing.
    if failed_then and not isinstance(action, Patch):
        return "denied", ""
    problem = ""
    try:
        editor.apply(action, files)
    except EditFailed as error:
        problem = f"an edit does not apply: {error}"
    except OSError as error:
        problem = f"an edit does not apply: {error.strerror}"
    if failed_then:
        return ("match", "") if problem else ("diverged", "a patch that failed then applies now")
    if logged and _bring_in_line(logged, files):
        problem = problem or "an edit gave other content than the log shows"
    if problem:
        return "diverged", problem
    return "match" if logged else "unchecked", ""


def replay_read(action: Read, logged: Result | None, files: TextFiles) -> tuple[Fidelity, str]:
    try:
        text = files.read(action.path)
    except IsADirectoryError:
        return "unchecked", ""
    except (EditFailed, OSError):
        text = None
    if logged is None or logged.failed:
        return "match" if logged and text is None else "unchecked", ""
    if text is None:
        return "diverged", "a file that was read at the time cannot be read"
    differs = any(seen.whole and not shows(seen, text) for seen in logged.sightings)
    return "drift" if differs else "match", ""


def shows(sighting: Sighting, text: str | None) -> bool:
    """Whether a whole sighting is of a file with this text."""
    if sighting.content and text and is_redaction_of(sighting.content, text):
        return True
    if sighting.exact or sighting.content is None or text is None:
        return sighting.content == text
    return to_lf(sighting.content).rstrip("\n") == to_lf(text).rstrip("\n")


def _bring_in_line(logged: Result, files: TextFiles) -> bool:
    """Write the content that the log shows, so that one divergence does not spoil the rest."""
    corrected = False
    for seen in logged.sightings:
        if seen.after and seen.whole and seen.content is not None:
            with suppress(EditFailed, OSError):
                if not shows(seen, files.read(seen.path)):
                    corrected = True
                    files.write(seen.path, seen.content)
    return corrected
