import io
import tarfile

from replay.execute.sandbox.docker.upload import pack_entries
from snapshot.content import MemoryContent, file_entry


def test_an_empty_file_is_sent_though_no_content_was_kept():
    elsewhere = MemoryContent()
    entries = {
        "/app/__init__.py": file_entry(b"", elsewhere),
        "/app/x": file_entry(b"x", elsewhere),
    }
    with tarfile.open(fileobj=io.BytesIO(), mode="w") as archive:
        pack_entries(archive, entries, MemoryContent())
        assert archive.getnames() == ["app/__init__.py"]
