"""Tables out, and the guards around writing."""

import csv
import datetime
import json

import numpy as np
import openpyxl
import polars as pl
import pytest

from nearkin import files
from nearkin.errors import InputError
from nearkin.files import text_writers
from nearkin.table import Column, Schema, as_table

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "-cmd|' /c calc'!A0", "＝1"]
HARMLESS = ["-5", "+1.5e3", "-1,5", "-", "A+", "a=b", 'say "hi"', "two\nlines", "http://example"]


@pytest.fixture(params=["csv module", "Polars"])
def _either_route(request, monkeypatch):
    if request.param == "Polars":
        monkeypatch.setattr(text_writers, "_POLARS_CELLS", 0)


@pytest.mark.usefixtures("_either_route")
def test_no_csv_cell_becomes_a_formula(tmp_path):
    cells = FORMULAS + HARMLESS
    numbers = np.array([-1.5, np.nan, -np.inf, *[-2] * (len(cells) - 3)])
    files.write_table(tmp_path / "t.csv", as_table({"=name": cells, "n": numbers}))
    with (tmp_path / "t.csv").open(newline="", encoding="utf-8") as file:
        texts, numbers = zip(*csv.reader(file), strict=True)
    assert list(texts) == ["'=name", *("'" + cell for cell in FORMULAS), *HARMLESS]
    assert numbers[:5] == ("n", "-1.5", "", "'-inf", "-2")


def test_no_sheet_cell_becomes_a_formula(tmp_path):
    cells = [*FORMULAS, "{=1+1}", "007"]
    files.write_table(tmp_path / "t.xlsx", as_table({"=name": cells, "n": ["-1.5"] * len(cells)}))
    texts, numbers = openpyxl.load_workbook(tmp_path / "t.xlsx").active.columns
    assert [(cell.value, cell.data_type) for cell in texts] == [(c, "s") for c in ["=name", *cells]]
    assert numbers[1].value == -1.5


def test_a_sheet_has_typed_cells(tmp_path):
    day = datetime.datetime(2024, 1, 31)
    columns = {
        "day": [day, day.replace(hour=6), "2024-02-31", "1850-01-01"],
        "at": [datetime.time(6, 30), None, "25:00:00", "n/a"],
        "mass": [1.5, "n/a", -2, None],
        "ripe": [True, None, False, "?"],
    }
    spelt = {"day": ["2024-01-31", *columns["day"][1:]], "ripe": ["true", "", "false", "?"]}
    files.write_table(tmp_path / "t.xlsx", as_table(columns | spelt))
    written = openpyxl.load_workbook(tmp_path / "t.xlsx").active.iter_cols(values_only=True)
    assert {name: cells for name, *cells in written} == columns


@pytest.mark.usefixtures("_either_route")
def test_numbers_keep_their_spelling_unless_it_would_run(tmp_path):
    spelt = pl.DataFrame({"0": ["1.50", "--", "-2", "-inf"]})
    with files.table_writer(tmp_path / "t.csv") as writer:
        writer.write([Column("x", np.array([1.5, np.nan, -2, -np.inf]))], spelt)
    assert (tmp_path / "t.csv").read_text().split() == ["x", "1.50", "'--", "-2", "'-inf"]


@pytest.mark.usefixtures("_either_route")
@pytest.mark.parametrize("suffix", ["csv", "TSV", "csv.gz", "xlsx", "parquet", "jsonl", "json"])
def test_what_is_written_reads_back(tmp_path, suffix):
    table = as_table(
        {
            "word": ["-ve", "é, ü", None],
            "x": [0.1, None, -1e-30],
            "code": ["007", "12345678901234567890", "x"],
            "flag": [True, False, True],
        }
    )
    with files.table_writer(tmp_path / f"t.{suffix}") as writer:
        for rows in (slice(0), slice(1), slice(1, 3)):
            writer.write(table.take(rows).columns)
    back, schema = files.load_table(tmp_path / f"t.{suffix}"), Schema.learn(table)
    assert back.names == table.names
    np.testing.assert_array_equal(schema.read(back), schema.read(table))


@pytest.mark.usefixtures("_either_route")
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "jsonl"])
def test_half_an_emoji_is_spelt_out(tmp_path, suffix):
    files.write_table(tmp_path / f"t.{suffix}", as_table({"a": ["cut \ud83d"], "b": [1]}))
    assert files.load_table(tmp_path / f"t.{suffix}").row(0)["a"] == "cut \\ud83d"


def test_a_parquet_column_turns_to_text_if_a_later_batch_needs_it(tmp_path):
    with files.table_writer(tmp_path / "t.parquet") as writer:
        for cells in (["1", "2"], ["x"]):
            writer.write([Column.of_texts("a", cells)])
    assert pl.read_parquet(tmp_path / "t.parquet")["a"].to_list() == ["1", "2", "x"]


@pytest.mark.usefixtures("_either_route")
def test_json_has_no_nan(tmp_path):
    files.write_table(tmp_path / "t.json", as_table({"x": [np.nan, np.inf]}))
    assert json.loads((tmp_path / "t.json").read_text()) == [{"x": None}, {"x": "inf"}]


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    def write_and_fail():
        with files.atomic(tmp_path / "t") as file:
            file.write(b"new")
            raise KeyboardInterrupt

    (tmp_path / "t").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_and_fail()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_write_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    with files.atomic(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_an_input_is_known_under_any_name(tmp_path):
    data = tmp_path / "data.csv"
    data.touch()
    (tmp_path / "soft").symlink_to(data)
    (tmp_path / "hard").hardlink_to(data)
    for name in ("data.csv", "soft", "hard", f"../{tmp_path.name}/data.csv"):
        with pytest.raises(InputError, match="overwrite an input"):
            files.refuse_overwrite(tmp_path / name, "example:robot", data)
