"""The commonest change of all, lines added to source code, cleared without parsing the file."""

from snapshot.formats.source import language_of, read_source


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
