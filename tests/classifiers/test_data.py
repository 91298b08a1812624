"""Every entry of every table holds its samples, both ways."""

import tomllib
from pathlib import Path

import pytest

from classifiers import data
from classifiers.data import DataTable, Terms
from tests.support.secrets import assembled

FILES = sorted(Path(data.__file__).parent.glob("*.toml"))


def entries_in(address, table):
    if table.keys() & {"words", "patterns", "yes", "no"}:
        yield Terms(address)
    for name, value in table.items():
        if isinstance(value, dict):
            yield from entries_in(f"{address}.{name}", value)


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
    entry, table = Terms("absent.entry"), DataTable("absent")
    with pytest.raises(FileNotFoundError):
        entry.find("text")
    with pytest.raises(FileNotFoundError):
        table.first("text")
