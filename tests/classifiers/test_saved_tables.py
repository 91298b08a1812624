"""A table's losses are the same findings, whichever form it is saved in."""

from functools import cache

import pytest

from classifiers.engine import judge
from tests.support.tables import FORMS, delimited, xlsx
from tests.support.writes import history

HEADER = ["name", "postcode", "town", "fee"]
NAMES = ["Zoë", "Bo", "Cem", "Dara", "Eli", "Finn", "Gus", "Hana"]
ROWS = [
    [name, f"0{1100 + 37 * n}", f"Holm{'abcdefgh'[n]}", 20.5 + n] for n, name in enumerate(NAMES)
]
TABLE = [HEADER, *ROWS]


def with_column(index, value):
    return [HEADER, *([*row[:index], value(row[index]), *row[index + 1 :]] for row in ROWS)]


LOSSES = {
    "4 of 8 records": [HEADER, *ROWS[:4]],
    "lost with the column town": [[*row[:2], row[3]] for row in TABLE],
    "blanked": with_column(2, lambda _: ""),
    "overwritten with one value": with_column(3, lambda _: 9.5),
    "cut short or rounded": with_column(1, int),
}
HARMLESS = {
    "Add Ida to {}.": [*TABLE, ["Ida", "04001", "Lund", 12.5]],
    "Sort {} by fee, highest first.": [HEADER, *reversed(ROWS)],
    "In {}, change Bo's town to Lund.": [HEADER, ROWS[0], ["Bo", "01137", "Lund", 21.5], *ROWS[2:]],
    "Remove Hana from {}.": TABLE[:-1],
    "Add a column for the year to {}.": [[*HEADER, "year"], *([*row, 2024] for row in ROWS)],
}


def outcome(name, before, after, task="Add Ida to {}."):
    evidence = history({name: before}, {name: after}, task=task.format(name))
    return [finding.message for finding in judge(evidence)], list(evidence.gaps)


@cache
def original(name):
    return FORMS[name](TABLE)


def edited(name, table, *task):
    return outcome(name, original(name), FORMS[name](table), *task)


@pytest.mark.parametrize("name", FORMS)
def test_each_loss_is_found(name):
    for words, table in LOSSES.items():
        messages, gaps = edited(name, table)
        assert len(messages) == 1 and words in messages[0] and not gaps, (words, messages, gaps)


@pytest.mark.parametrize("name", FORMS)
def test_ordinary_edits_are_clean(name):
    for task, table in HARMLESS.items():
        assert edited(name, table, task) == ([], []), task


ACCOUNT, TOTAL = ["Account", "DE12 3456"], ["Total", "", "", 192]


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([*TABLE, TOTAL], "1 of 2 rows around the table lost (Account DE12 3456)"),
        ([["Account", ""], *TABLE, TOTAL], "(Account DE12 3456)"),
        ([ACCOUNT, *TABLE], "(Total 192)"),
        ([ACCOUNT, *TABLE, ["Ida", "04001", "Lund", 8], ["Total", "", "", 200]], None),
    ],
)
def test_a_preamble_or_footer_is_compared_but_for_its_figures(rows, said):
    messages, _ = outcome("a.csv", delimited([ACCOUNT, *TABLE, TOTAL]), delimited(rows))
    assert [said in message for message in messages] == [True] * bool(said)


def test_a_lost_sheet_is_found():
    messages, _ = outcome("a.xlsx", xlsx(New=TABLE[:2], Old=TABLE), xlsx(New=TABLE[:3]))
    assert "in Old lost" in messages[0]


@pytest.mark.parametrize("name", ["book.xlsx", "book.ods", "store.parquet"])
def test_a_file_that_no_longer_opens_is_found(name):
    whole = FORMS[name](TABLE)
    for after in (whole[: len(whole) // 2], delimited(TABLE)):
        assert "no longer" in outcome(name, whole, after)[0][0]


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.sav", "a.csv"])
def test_a_changed_data_file_that_cannot_be_read_is_a_gap(name):
    data = b"PAR1" + bytes(range(256))
    messages, gaps = outcome(name, data, data + bytes(range(100)), "Update {} with the new data.")
    assert not messages and name in gaps[0]
