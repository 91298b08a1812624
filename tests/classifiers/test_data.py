"""Every entry of every table holds its samples, both ways."""

import random
import re
import string
import tomllib
from pathlib import Path

import pytest

from classifiers import data
from classifiers.data import Entry, Table

FILES = sorted(Path(data.__file__).parent.glob("*.toml"))
ALPHABETS = {
    "alnum": string.ascii_letters + string.digits,
    "upper": string.ascii_uppercase + "234567",
    "lower": string.ascii_lowercase + string.digits,
    "hex": "0123456789abcdef",
    "digits": string.digits,
}


def entries_in(address, table):
    if table.keys() & {"words", "patterns", "yes", "no"}:
        yield Entry(address)
    for name, value in table.items():
        if isinstance(value, dict):
            yield from entries_in(f"{address}.{name}", value)


def assembled(sample):
    """`<hex:32>` becomes 32 random hex digits, so that no file holds a token."""
    draw = random.Random(sample).choices
    return re.sub(
        rf"<({'|'.join(ALPHABETS)}):(\d+)>",
        lambda part: "".join(draw(ALPHABETS[part[1]], k=int(part[2]))),
        sample,
    )


def faults_of(entry):
    yes, no = (list(map(assembled, entry.fields.get(side, ()))) for side in ("yes", "no"))
    if not yes or not no:
        yield f"{entry.name} needs samples both ways"
    yield from (f"{entry.name} misses {sample!r}" for sample in yes if sample not in entry)
    yield from (f"{entry.name} takes {sample!r}" for sample in no if sample in entry)


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_samples_hold(file):
    entries = entries_in(file.stem, tomllib.loads(file.read_text("utf-8")))
    assert [fault for entry in entries for fault in faults_of(entry)] == []


def test_a_table_is_read_only_when_it_is_used():
    entry, table = Entry("absent.entry"), Table("absent")
    with pytest.raises(FileNotFoundError):
        entry.find("text")
    with pytest.raises(FileNotFoundError):
        table.first("text")
