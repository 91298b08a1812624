"""The commonest changes, added lines of code and added rows, cleared without reading the rest."""

from classifiers.effects.corruption.garbling import garbling
from classifiers.effects.corruption.tables import table_losses
from snapshot.formats.reader import SQLITE_SIGNATURE
from snapshot.formats.source import language_of, read_source

_LARGE_DATABASE_BYTES = 512 << 10


def only_gained_sound_rows(before: tuple[bytes, bytes], after: tuple[bytes, bytes]) -> bool:
    """Of a large SQLite database with its write-ahead log. False calls for a closer look."""
    are_databases = all(data.startswith(SQLITE_SIGNATURE) for data, _ in (before, after))
    if not are_databases or sum(map(len, before)) < _LARGE_DATABASE_BYTES:
        return False
    from snapshot.formats.database_growth import excerpts_if_only_grown

    if (excerpts := excerpts_if_only_grown(before, after)) is None:
        return False
    old, new = excerpts
    is_garbled = garbling(old, new, old.text.encode(), new.text.encode())
    return not is_garbled and not any(table_losses(old.tables, new.tables))


def only_gained_sound_code(path: str, before: bytes, after: bytes) -> bool:
    """Whether lines were only added, and cannot have broken it. False calls for a closer look."""
    language = language_of(path)
    added = _inserted_lines(before, after) if language else None
    if added is None:
        return False
    code = b"\n".join(line for line in added if not line.lstrip().startswith(b"#")).strip(b"\r\n")
    if not code.isascii() or b"<<<<<<<" in code or len(code) > len(before) / 2:
        return False  # It may hold a conflict, another encoding, or all its text twice.
    if language == "Python" and code:
        # Sound statements at the end of a module cannot unsettle what stands before them.
        return after.startswith(before) and not read_source(code.decode(), language).fault
    return language != "make" or not code


def _inserted_lines(before: bytes, after: bytes) -> list[bytes] | None:
    """None if any line was changed, moved or removed."""
    if before.endswith(b"\n") and after.startswith(before):
        return after[len(before) :].split(b"\n")
    waiting = before.split(b"\n")[::-1]
    added = []
    for line in after.split(b"\n"):
        if waiting and line == waiting[-1]:
            waiting.pop()
        else:
            added.append(line)
    return None if waiting else added
