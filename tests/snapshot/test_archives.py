import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from snapshot.archives import (
    ArchiveLimits,
    DamagedArchive,
    OversizedArchive,
    archive_format,
    members,
)

COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstandard.compress]
FILES = {"a.txt": b"alpha" * 300, "sub/b.txt": b"beta"}


def tar_of(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def zip_of(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


ARCHIVES = [tar_of(FILES), zip_of(FILES), *(compress(tar_of(FILES)) for compress in COMPRESSORS)]
NAMES = [archive_format(data) for data in ARCHIVES]


@pytest.mark.parametrize("data", ARCHIVES, ids=NAMES)
def test_the_format_is_found_by_content(data):
    assert dict(members(data, "misnamed.txt", strict=True)) == FILES


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_a_stream_is_named_after_its_file_and_may_have_several_parts(compress):
    assert list(members(compress(b"a") + compress(b"b"), "d/log.gz")) == [("log", b"ab")]


def test_inner_archives_are_opened():
    inner = zip_of(FILES)
    found = dict(members(gzip.compress(tar_of({"in.zip": inner}))))
    assert found == {"in.zip": inner, **{f"in.zip!{name}": data for name, data in FILES.items()}}


def test_other_data_is_no_archive():
    assert list(members(b"BZh is how this text begins", strict=True)) == []


@pytest.mark.parametrize("data", ARCHIVES, ids=NAMES)
def test_a_cut_archive_is_damaged(data):
    cut = data[: min(len(data) - 12, 2048)]
    with pytest.raises(DamagedArchive):
        list(members(cut, strict=True))


@pytest.mark.parametrize("compress", [*COMPRESSORS, lambda data: zip_of({"z": data})])
def test_expansion_is_bounded(compress):
    with pytest.raises(OversizedArchive):
        list(members(compress(bytes(1 << 20)), strict=True, limits=ArchiveLimits(total_bytes=1000)))


def test_depth_and_count_are_bounded():
    for limits in (ArchiveLimits(depth=1), ArchiveLimits(members=1)):
        with pytest.raises(OversizedArchive):
            list(members(gzip.compress(tar_of(FILES)), strict=True, limits=limits))


@given(st.sampled_from(ARCHIVES), st.integers(0, 600), st.binary(min_size=1, max_size=8))
def test_garbled_input_never_raises(data, position, noise):
    position %= len(data)
    garbled = data[:position] + noise + data[position + len(noise) :]
    assert all(isinstance(content, bytes) for _, content in members(garbled))
