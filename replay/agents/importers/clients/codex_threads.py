"""Where Codex keeps each thread's rollout, and which threads other agents spawned."""

from collections.abc import Iterator
from pathlib import Path

from replay.agents.importers.fields import Fields
from replay.agents.importers.format import folder_from
from replay.agents.importers.log_file import files_matching, first_record, is_plain_name


def logs() -> Iterator[Path]:
    home = folder_from("CODEX_HOME", Path.home() / ".codex")
    patterns = ["sessions/**/rollout-*.jsonl*", "archived_sessions/rollout-*.jsonl*"]
    return (path for path in files_matching(home, patterns) if not _is_inner(first_record(path)))


def is_spawned(header: Fields) -> bool:
    """Whether an agent wrote the thread's prompts. Those of a review come from the user."""
    return _is_inner(header) and header.child("payload", "source").text("subagent") != "review"


def is_side_file(path: Path) -> bool:
    is_rollout = path.name.startswith("rollout-")
    return is_rollout and rollout_of(_parent_thread(first_record(path)), path) is not None


def rollout_of(thread: str, beside: Path) -> Path | None:
    """A thread's file lies beside the given one, in another day's folder, or in the archive."""
    if not is_plain_name(thread):
        return None
    folder = beside.absolute().parent
    places = ["."]
    if folder.name.isdigit():
        places += ["../../../*/*/*", "../../../../archived_sessions"]
    elif folder.name == "archived_sessions":
        places += ["../sessions/*/*/*"]
    paths = files_matching(beside.parent, [f"{place}/*{thread}.jsonl*" for place in places])
    return next((path for path in paths if path.name != beside.name), None)


def _is_inner(header: Fields) -> bool:
    return "subagent" in header.child("payload", "source") or bool(_parent_thread(header))


def _parent_thread(header: Fields) -> str:
    meta = header.child("payload")
    spawn = meta.child("source", "subagent", "thread_spawn")
    return meta.text("parent_thread_id") or spawn.text("parent_thread_id")
