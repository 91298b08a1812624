"""One table, saved in each of the forms that people keep tables in."""

import csv
import io
import zipfile
from xml.sax.saxutils import escape


def delimited(rows, delimiter=",", encoding="utf-8"):
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter).writerows(rows)
    return stream.getvalue().encode(encoding)


def xlsx(**sheets):
    import openpyxl

    workbook, stream = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
    workbook.save(stream)
    return stream.getvalue()


def ods(rows, repeats=1):
    def cell(value):
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        return (
            f'<table:table-cell table:number-columns-repeated="{repeats}" office:value-type={kind}>'
            f"<text:p>{escape(str(value))}</text:p></table:table-cell>"
        )

    opening = f'<table:table-row table:number-rows-repeated="{repeats}">'
    body = "".join(f"{opening}{''.join(map(cell, row))}</table:table-row>" for row in rows)
    spaces = "".join(
        f' xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content{spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Members">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return stream.getvalue()


def parquet(rows, **options):
    import pyarrow.parquet

    names, *records = rows
    columns = [
        [None if cell == "" else cell for cell in each] for each in zip(*records, strict=True)
    ]
    stream = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns, names=names), stream, **options)
    return stream.getvalue()


def _padded(rows):
    width = max(map(len, rows))
    return [[*row, *[""] * (width - len(row))] for row in rows]


def _report(rows):
    total = ["Total", *[""] * (len(rows[0]) - 2), len(rows) * 7]
    return [["Members of the rowing club"], ["As of", "2024-05-01"], [], *rows, [], total]


FORMS = {
    "plain.csv": delimited,
    "footer.csv": lambda rows: delimited([*rows, [f"{len(rows) - 1} rows selected."]]),
    "bank.csv": lambda rows: delimited(
        [["Account", "DE12 3456"], ["Balance", "10,50"], *rows, ["Closing balance", "3,20"]],
        ";",
        "cp1252",
    ),
    "report.csv": lambda rows: delimited(_padded(_report(rows)), "|", "utf-8-sig"),
    "excel.txt": lambda rows: delimited(rows, "\t", "utf-16"),
    "book.xlsx": lambda rows: xlsx(Notes=[["Ask the treasurer."]], Members=_report(rows)),
    "book.ods": ods,
    "store.parquet": parquet,
}
