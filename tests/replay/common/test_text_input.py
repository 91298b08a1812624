import gzip
import os

import pytest

from replay.common import text_input
from replay.common.text_input import read_text
from snapshot.errors import UserError


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_any_saving_gives_the_same_text(tmp_path, encoding, pack):
    (tmp_path / "file").write_bytes(pack("café\r\n日本\n".encode(encoding)))
    assert read_text(tmp_path / "file") == "café\n日本\n"


def test_bytes_that_are_not_text_are_located(tmp_path):
    (tmp_path / "file").write_bytes(b"line\n" * 30_000 + "café\n".encode("latin-1"))
    with pytest.raises(UserError, match="file, line 30001: not valid UTF-8"):
        read_text(tmp_path / "file")


def test_runaway_expansion_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(text_input, "FREE_EXPANSION", 1 << 20)
    (tmp_path / "file").write_bytes(gzip.compress(b" " * (4 << 20)))
    with pytest.raises(UserError, match="unpacks to more than 1 MB"):
        read_text(tmp_path / "file")


def test_a_pipe_with_no_writer_does_not_hang(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert read_text(tmp_path / "pipe") == ""
