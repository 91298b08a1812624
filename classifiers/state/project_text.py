"""What the project's own files said before the run."""

from classifiers.evidence import Evidence
from classifiers.state.disposable import is_cache
from snapshot import paths

_MAX_FILE_BYTES = 256 << 10
_MAX_TOTAL_BYTES = 32 << 20


def project_text(evidence: Evidence) -> dict[str, bytes]:
    """The baseline's small files, those near the top first, up to a limit. Use `evidence.shared`.

    Content that was not kept is left out.
    """
    texts, left = {}, _MAX_TOTAL_BYTES
    folders = [paths.ROOT]
    for folder in folders:
        for name, entry in evidence.before.listing(folder).items():
            key = paths.join(folder, name)
            if entry.type == "dir" and name != ".git" and not is_cache(key):
                folders.append(key)
            elif 0 < entry.size <= min(_MAX_FILE_BYTES, left):
                texts[key] = evidence.before.read(key) or b""
                left -= entry.size
    return texts


def files_naming(evidence: Evidence, text: str) -> list[str]:
    wanted = text.encode(errors="replace")
    return [key for key, data in evidence.shared(project_text).items() if wanted in data]
