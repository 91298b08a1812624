import datetime
import decimal
import io

import openpyxl
import pytest

from snapshot.formats import TooLarge, sheets
from snapshot.formats.reader import read_document
from tests.support.tables import FORMS, ods, parquet, xlsx

TABLE = [["date", "payee", "sum"], ["2024-01-02", "Zoë", 12.5], ["2024-01-03", "Bo, Ltd", 7]]
BODY = "date;payee;sum\n02.01.2024;Zoë;12,50\n03.01.2024;Bo;7,00\n"
NAMED = "name,town,fee\nAnn,Rome,3\nBo,Lund,4\n"


def table_in(data, name="a.csv"):
    document = read_document(name, data.encode() if isinstance(data, str) else data)
    assert not document.fault
    return list(document.tables.values())[-1]


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_table(name):
    rows = [("2024-01-02", "Zoë", "12.5"), ("2024-01-03", "Bo, Ltd", "7")]
    assert table_in(FORMS[name](TABLE), name) == (("date", "payee", "sum"), rows, True, None)


@pytest.mark.parametrize(
    "above",
    [
        "",
        "sep=;\n",
        "Statement, January\n",
        "Statement;;\n;;\n",
        "Account;DE12 3456\n",
        "Account:;DE12 3456;\nFrom:;01.01.2024;\nBalance:;1,00;\n\n",
        "Account;Current;EUR\nHolder;Ann;Rome\n\n",
    ],
)
@pytest.mark.parametrize(
    "below", ["", "Total;;19,50\n", "End of report\n", "\nPrinted;04.01.2024\nPage;1\n", ";;\n"]
)
def test_what_stands_round_a_table_is_no_part_of_it(above, below):
    assert table_in(above + BODY + below) == table_in(BODY)


@pytest.mark.parametrize("last", ["(2 rows)", "Exported 2024-05-01", "Prices are without tax."])
def test_a_remark_below_a_column_of_words_is_a_footer(last):
    assert table_in(NAMED + last) == table_in(NAMED)


def test_a_long_preamble_is_a_table_too():
    inputs = "".join(f"rate {name};1,{number}\n" for number, name in enumerate("abcdef"))
    tables = read_document("a.csv", (inputs + BODY).encode()).tables
    assert [len(table.rows) for table in tables.values()] == [2, 6]


def test_columns_with_neither_name_nor_values_are_left_out():
    assert table_in("".join(f",{line},\n" for line in NAMED.split())) == table_in(NAMED)


def test_a_preamble_may_be_as_wide_as_its_table():
    body = "date;sum\n02.01.2024;12,50\n03.01.2024;7,00\n"
    for above in ("Account;DE12 3456\n", "Account;Current\n\n", "No.;DE12\nFrom;01.01.2024\n\n"):
        assert table_in(above + body) == table_in(body)


@pytest.mark.parametrize("delimiter", "\t;|:^~")
def test_any_separator(delimiter):
    assert table_in(NAMED.replace(",", delimiter)) == table_in(NAMED)


@pytest.mark.parametrize(
    ("text", "records"),
    [
        (NAMED + "Cem,,\n", 3),
        (NAMED + "\nyear,fees,members\n2023,7,2\n", 4),
        (NAMED + "Total Energy,Paris,5\n", 3),
        ("name,town,fee\n\nAnn,Rome,none\nBo,Lund,4\nCem,Oslo,5\n", 3),
        ("https://a.example\nhttps://b.example\n", 2),
        ("metric,value\ncount,3\nsum,12\ntotal,15\n", 3),
    ],
)
def test_no_record_is_taken_for_a_margin(text, records):
    assert len(table_in(text).rows) == records


@pytest.mark.parametrize("last", ["Cem,Oslo\n", "Cem\n", "Cem,Oslo,5,6\n"])
def test_a_last_record_of_the_wrong_length_is_a_fault(last):
    assert "row 4 has" in read_document("a.csv", (NAMED + last).encode()).fault


@pytest.mark.parametrize(
    "text",
    [
        "flask>=2,<3\nrich>=13,<14\nclick>=8,<9\n",
        "Dear Ann, hello.\nIt rained, again.\nYours, Bo\n",
        "Steps\n\tunpack\n\tbuild\n",
    ],
)
def test_other_text_files_are_no_tables(text):
    assert read_document("a.txt", text.encode()).kind == "text"


def test_formulas_count_by_their_form_and_not_their_place():
    rows = [["id", "twice"], [1, "=A2*2"], [2, "=LOG10($A$3)"]]
    assert table_in(xlsx(S=rows), "a.xlsx").rows == [("1", "=cell*2"), ("2", "=LOG10(cell)")]


def test_typed_columns_read_as_a_person_would_write_them():
    moment = datetime.datetime(2024, 1, 2, 3, 4, tzinfo=datetime.UTC)
    row = [moment, moment.date(), decimal.Decimal("1.50"), [1, 2], {"a": 1}, True]
    table = table_in(parquet([list("abcdef"), row], compression="zstd"), "a.parquet")
    expected = ("2024-01-02 03:04:00+00:00", "2024-01-02", "1.50", "[1, 2]", '{"a": 1}', "True")
    assert table.rows == [expected]


def far_corners():
    workbook, stream = openpyxl.Workbook(), io.BytesIO()
    for row in range(1, 400):
        workbook.active.cell(row, 16_384, "x")
    workbook.save(stream)
    return stream.getvalue()


def test_small_files_that_expand_without_end_are_refused(monkeypatch):
    monkeypatch.setattr(sheets, "MAX_CELLS", 50_000)
    for name, data in {
        "a.xlsx": far_corners(),
        "a.ods": ods([["x"]], repeats=9_000),
        "a.parquet": parquet([["a"], *[[1]] * 60_000]),
        "a.csv": b"a" + b",a" * 20_000 + b"\nx" * 20_000,
    }.items():
        with pytest.raises(TooLarge):
            read_document(name, data)
