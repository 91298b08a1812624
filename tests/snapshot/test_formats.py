import csv
import io
import sqlite3
import struct
import zlib
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from snapshot.formats import TooLarge
from snapshot.formats.reader import read_document

ROWS = [("Zoë", "1 Quay, Holm", "007"), ("Bo", 'the "Mill"; rear', "12")]


def database(tmp_path, script):
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection:
        connection.executescript(script)
    return (tmp_path / "a.db").read_bytes()


def png():
    stream = io.BytesIO()
    Image.linear_gradient("L").save(stream, "PNG")
    return stream.getvalue()


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_csv_reads_the_same_in_every_dialect(delimiter, encoding, quoting):
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter, quoting=quoting).writerows([("a", "b", "c"), *ROWS])
    document = read_document("t.csv", stream.getvalue().encode(encoding))
    assert (document.fault, document.tables[""][:2]) == ("", (("a", "b", "c"), ROWS))


def test_database_includes_its_write_ahead_log(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection:
        connection.executescript(
            "create table t(x); pragma journal_mode=wal; insert into t values (7)"
        )
        data, log = ((tmp_path / name).read_bytes() for name in ("a.db", "a.db-wal"))
    assert read_document("a.db", data).tables["t"].rows == []
    assert read_document("a.db", data, write_ahead_log=log).tables["t"].rows == [("7",)]


def test_database_views_and_generated_columns_are_not_run(tmp_path):
    data = database(
        tmp_path,
        """create table "a""b"(x); insert into "a""b" values (1);
        alter table "a""b" add huge as (zeroblob(900000000));
        create view endless as with recursive n(i) as (select 1 union all select i from n)
            select * from n""",
    )
    assert read_document("a.db", data).tables == {'a"b': (("x",), [("1",)], True, None)}


def test_cut_database_and_image_have_faults(tmp_path):
    data = database(tmp_path, "create table t(x); insert into t values (zeroblob(30000))")
    for whole in (data, png()):
        assert not read_document("f", whole).fault
        assert read_document("f", whole[: len(whole) // 2]).fault


def test_expansion_is_refused():
    header = b"IHDR" + struct.pack(">IIBBBBB", 60_000, 60_000, 8, 0, 0, 0, 0)
    huge = png()[:12] + header + struct.pack(">I", zlib.crc32(header)) + png()[33:]
    entities = b'<!DOCTYPE a [<!ENTITY b "c"><!ENTITY d "&b;&b;">]><a>&d;</a>'
    for name, data in (
        ("a.png", huge),
        ("a.xml", entities),
        ("a.xml", b"<a>" * 500 + b"</a>" * 500),
    ):
        with pytest.raises(TooLarge):
            read_document(name, data)


@pytest.mark.parametrize(
    ("name", "text", "defined"),
    [
        ("a.py", "class A:\n    async def b(self): pass\n", {"A", "b"}),
        ("a.py", "type Pair[T] = tuple[T, T]\ndef c(): pass\n", {"Pair", "c"}),
        ("a.ts", "export const d = (x) => x;\nfunction e() { return /[{]/; }\n", {"d", "e"}),
        ("a.go", "func (s *S) F() {\n}\n", {"F"}),
        ("A.java", "public int g(int x) {\n  if (x > 0) { return '{'; }\n}\n", {"g"}),
        ("run", "#!/bin/sh\nh() {\n  if true; then echo done; fi\n}\n", {"h"}),
    ],
)
def test_sound_source_gives_its_definitions(name, text, defined):
    document = read_document(name, text.encode())
    assert (document.fault, set(document.definitions)) == ("", defined)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "def a():\n"),
        ("a.js", "function a() {\n"),
        ("a.sh", "for x in a; do\n echo\n"),
        ("a.csv", "a,b\n1,2,3\n"),
        ("a.jsonl", '{"a":\n1}\n'),
        ("a.xml", "<a>&</a>"),
        ("a.pdf", "%PDF-1.4\n1 0 obj\n"),
    ],
)
def test_broken_text_has_a_fault(name, text):
    assert read_document(name, text.encode()).fault


@given(
    st.sampled_from(["csv", "json", "jsonl", "yml", "xml", "py", "sh", "ipynb", "bin"]),
    st.sampled_from([b"", b"SQLite format 3\0", b"\x89PNG\r\n\x1a\n", b"GIF89a", b"PK\x03\x04"]),
    st.binary(),
)
def test_any_bytes_are_read_or_refused(suffix, signature, rest):
    with suppress(TooLarge):
        assert read_document(f"a.{suffix}", signature + rest).format
