"""A mended copy differs from its original only as it says."""

import datetime
import gzip
import json
import re
import zipfile

import numpy as np
import openpyxl
import polars as pl
import pytest
import xlsxwriter

import nearkin
from nearkin.files import load_table, separated
from tests.auditing.tables import blobs

X, Y = blobs(60, 2, 2, apart=9)


def records(slip="grene", copies=1):
    """The second has a misspelt colour, and the last copies the first."""
    rows = [
        {"a": round(a, 3), "colour": ["yellow", "green"][row % 2], "kind": f"k{kind}"}
        for row, (a, kind) in enumerate(zip(X.sum(axis=1).tolist(), Y, strict=True))
    ]
    rows[1]["colour"] = slip
    return rows + rows[:copies]


def german(**faults):
    def line(a, colour, kind):
        amount = f"{a:.4f}".replace(".", ",")
        return f"{amount};0{len(kind)};1.{int(abs(a) * 97) % 900 + 100};NA;{colour};{kind}"

    lines = [line(**row) for row in records(**faults)]
    return "\r\n".join(["Größen 2024", "", "a;;n;n;colour;kind", *lines, "", "Quelle: wir", ""])


def fixed(source, name, **options):
    target = source.with_name(name)
    fixes = nearkin.audit(source, label="last", k=3, **options).fix(target)
    assert [edit.new for edit in fixes.edits] == ["green", None]
    return target, fixes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("large", [False, True])
def test_separated_text_keeps_every_other_byte(tmp_path, monkeypatch, encoding, large):
    if large:
        monkeypatch.setattr(separated, "POLARS_CHARACTERS", 0)
    (tmp_path / "in.csv").write_bytes(german().encode(encoding))
    target, fixes = fixed(tmp_path / "in.csv", "out.csv")
    assert target.read_bytes() == german(slip="green", copies=0).encode(encoding)
    assert fixes.notes == []


def test_a_table_without_a_header_gains_none(tmp_path):
    def text(separator, **faults):
        return "".join(separator.join(map(str, r.values())) + "\n" for r in records(**faults))

    (tmp_path / "in.csv.gz").write_bytes(gzip.compress(text(",").encode()))
    target, _ = fixed(tmp_path / "in.csv.gz", "out.tsv.gz")
    assert gzip.decompress(target.read_bytes()).decode() == text("\t", slip="green", copies=0)


def test_decimal_commas_keep_their_values_in_a_typed_format(tmp_path):
    (tmp_path / "in.csv").write_text(german(), encoding="utf-8")
    target, fixes = fixed(tmp_path / "in.csv", "out.parquet")
    copy = pl.read_parquet(target)
    assert copy["a"].to_list() == [row["a"] for row in records(copies=0)]
    assert copy["n"].min() >= 1100
    assert "without titles" in str(fixes)


def typed(**faults):
    extra = {"code": "7", "big": 2**60 + 1, "v": [1.0, 2.0]}
    rows = [extra | row for row in records(**faults)]
    rows[5]["big"] = None
    return rows


def test_parquet_keeps_its_types(tmp_path):
    def frame(**faults):
        return pl.DataFrame(typed(**faults)).select(pl.lit(datetime.date(2024, 1, 2)), pl.all())

    frame().write_parquet(tmp_path / "in.parquet")
    copy = pl.read_parquet(fixed(tmp_path / "in.parquet", "out.parquet")[0])
    assert copy.equals(frame(slip="green", copies=0))
    assert copy.schema == frame().schema


def test_json_keeps_its_records(tmp_path):
    (tmp_path / "in.json").write_text(json.dumps(typed(), indent=1))
    (tmp_path / "in.jsonl").write_text("\n\n".join(map(json.dumps, typed())))
    listed, lines = (fixed(tmp_path / f"in.{end}", f"out.{end}")[0] for end in ("json", "jsonl"))
    assert json.loads(listed.read_text()) == typed(slip="green", copies=0)
    lines = filter(None, lines.read_text().split("\n"))
    assert list(map(json.loads, lines)) == typed(slip="green", copies=0)


def save_book(path, rows, *, formulas=False):
    """A cover, then a titled table from C3, with perhaps a column of formulas and a chart."""
    with xlsxwriter.Workbook(path, {"default_date_format": "d mmm yy"}) as book:
        book.add_worksheet("cover").write("A1", 'r="9" <c r="A9">')
        sheet = book.add_worksheet("R&D")
        sheet.write("C1", "Harvest", book.add_format({"bold": True}))
        sheet.write_row("C3", ["on", "twice", *rows[0]])
        for number, row in enumerate(rows, 4):
            twice = 2 * row["a"]
            sheet.write_row(f"C{number}", [datetime.datetime(2024, 1, 2), twice, *row.values()])
            if formulas:
                sheet.write_formula(f"D{number}", f"=2*E{number}", None, twice)
        if formulas:
            chart = book.add_chart({"type": "line"})
            chart.add_series({"values": "='R&D'!$E$4:$E$64"})
            sheet.insert_chart("J3", chart)
    return path


def cells_of(path):
    return {
        (sheet.title, cell.coordinate): (cell.value, cell.number_format, cell.font.bold)
        for sheet in openpyxl.load_workbook(path)
        for row in sheet.rows
        for cell in row
        if cell.value is not None
    }


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_workbook_keeps_its_sheets_types_and_formats(tmp_path):
    rows = records(copies=0)
    target, fixes = fixed(save_book(tmp_path / "in.xlsx", [*rows[:9], *rows[8:]]), "out.xlsx")
    clean = save_book(tmp_path / "clean.xlsx", records(slip="green", copies=0))
    assert cells_of(target) == cells_of(clean)
    assert fixes.notes == []


def test_rows_stay_in_place_for_formulas_and_charts(tmp_path):
    rows = records(copies=0)
    source = save_book(tmp_path / "in.xlsx", [*rows[:9], *rows[8:]], formulas=True)
    expected, parts = cells_of(source), parts_of(source)
    # As Excel would write them, the copy's formula stands for those of the next two rows.
    name = "xl/worksheets/sheet2.xml"
    parts[name] = re.sub(rb"<f>2\*E1[45]</f>", b'<f t="shared" si="0"/>', parts[name]).replace(
        b"<f>2*E13", b'<f t="shared" ref="D13:D15" si="0">2*E13'
    )
    with zipfile.ZipFile(source, "w") as archive:
        for part in parts.items():
            archive.writestr(*part)

    target, fixes = fixed(source, "out.xlsx")
    expected["R&D", "F5"] = expected["R&D", "F7"]
    assert cells_of(target) == {at: cell for at, cell in expected.items() if at[1][1:] != "13"}
    assert [part for part, data in parts_of(target).items() if data != parts[part]] == [name]
    assert load_table(target).column("twice").cells.tolist() == [2 * row["a"] for row in rows]
    assert "left empty" in str(fixes)


def test_a_formula_stays_text_and_the_list_says_so(tmp_path):
    pl.DataFrame(records()).select(pl.lit("=1+1"), pl.all()).write_csv(tmp_path / "in.csv")
    target, fixes = fixed(tmp_path / "in.csv", "out.csv")
    assert set(pl.read_csv(target)["literal"]) == {"'=1+1"}
    assert "apostrophe" in str(fixes)


def test_a_file_that_changed_after_the_audit_is_not_the_one_mended(tmp_path):
    pl.DataFrame(records()).write_csv(tmp_path / "in.csv")
    audit = nearkin.audit(tmp_path / "in.csv", label="kind", k=3)
    pl.DataFrame(records()[5:]).write_csv(tmp_path / "in.csv")
    audit.fix(tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv").to_dicts() == records(slip="green", copies=0)


def test_a_json_list_keeps_every_other_byte(tmp_path):
    def text(**faults):
        line = '  {{ "a" : {a:.4f}, "town": "Zürich", "colour":"{colour}", "kind": "{kind}" }}'
        return "[\n" + ",\n".join(line.format(**row) for row in records(**faults)) + "\n]"

    (tmp_path / "in.json").write_text(text(), "utf-8")
    target, _ = fixed(tmp_path / "in.json", "out.json")
    assert target.read_text("utf-8") == text(slip="green", copies=0)


def test_a_named_cell_keeps_its_row(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet("Data")
        rows = [records()[0], *records(copies=0)]
        for number, row in enumerate([rows[0].keys(), *(row.values() for row in rows)]):
            sheet.write_row(number, 0, list(row))
        book.define_name("last", "=Data!$A$62")
    nearkin.audit(tmp_path / "in.xlsx", label="kind", k=3).fix(tmp_path / "out.xlsx")
    assert openpyxl.load_workbook(tmp_path / "out.xlsx")["Data"]["A62"].value == rows[-1]["a"]


@pytest.mark.parametrize("cells", [("<5", ">5"), ("about 6", "about 60")])
def test_rows_that_differ_in_what_is_not_read_both_stay(tmp_path, cells):
    rows = records(slip="green", copies=0)
    rows += [rows[0] | {"a": cell} for cell in (*cells, cells[0])]
    fixes = nearkin.audit(rows, label="kind", k=3).fix(tmp_path / "out.csv")
    assert [edit.row for edit in fixes.edits] == [62]


def test_a_row_with_its_own_id_stays_where_chance_repeats_rows(tmp_path):
    for seed in range(10):
        random = np.random.default_rng(seed)
        height, weight = random.normal([170, 70], [7, 10], (40, 2)).round().T
        people = {"id": range(40), "height": height, "weight": weight, "sex": ["f", "m"] * 20}
        assert not nearkin.audit(people, label="sex", k=3).fix(tmp_path / "out.csv").edits


def test_a_value_inside_a_json_record_is_changed_where_it_lies(tmp_path):
    def text(**faults):
        nested = [
            {"a": r["a"], "m": {"c ": r["colour"]}, "k": r["kind"]} for r in records(**faults)
        ]
        return json.dumps(nested, indent=2)

    (tmp_path / "in.json").write_text(text())
    assert fixed(tmp_path / "in.json", "out.json")[0].read_text() == text(slip="green", copies=0)


def test_examples_that_match_a_test_row_by_chance_stay(tmp_path):
    def patients(seed):
        random = np.random.default_rng(seed)
        sex = random.integers(0, 2, 400)
        sizes = random.normal(np.array([[165, 62], [178, 78]])[sex], [7, 10]).round()
        return np.c_[random.integers(18, 80, 400), sex, sizes, random.integers(0, 2, 400)]

    matched = 0
    for seed in range(0, 12, 2):
        audit = nearkin.audit(patients(seed), label=4, test=patients(seed + 1), k=3)
        matched += any(finding.kind == "shared-with-test" for finding in audit.findings)
        assert not audit.fix(tmp_path / "out.csv").edits
    assert matched >= 3
