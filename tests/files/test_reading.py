"""Every format gives the same cells, whole or streamed."""

import bz2
import datetime
import gzip
import io
import json
import os
import random
import zipfile
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from nearkin import files
from nearkin.errors import InputError
from nearkin.files import batch, json_lines, separated, source
from nearkin.files.panics import panics_unprinted
from nearkin.table import Hints, Schema, read_labels, read_text

TEXT = (
    "kind,length,count,region,ripe,picked\n"
    "crème,1.5,3,NA,true,2024-01-31\n"
    "bean,1.23456789012345e-12,,EU,false,2024-02-01\n"
    "crème,-2,5,,true,\n"
)
FRAME = pl.read_csv(TEXT.encode(), try_parse_dates=True)


def assert_same(table, expected):
    schema = Schema.learn(expected)
    learnt = Schema.learn(table)
    assert table.names == expected.names
    assert [(r.kind, r.categories) for r in learnt.readings] == [
        (r.kind, r.categories) for r in schema.readings
    ]
    np.testing.assert_array_equal(learnt.read(table), schema.read(expected))


def save_sheet(path, *sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets:
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


SAVERS = {
    "t.csv": lambda path: path.write_bytes(TEXT.encode()),
    "excel.csv": lambda path: path.write_bytes(TEXT.encode("utf-8-sig")),
    "windows.csv": lambda path: path.write_bytes(TEXT.replace("\n", "\r\n").encode("cp1252")),
    "unicode.txt": lambda path: path.write_bytes(TEXT.replace(",", "\t").encode("utf-16")),
    "t.csv.gz": lambda path: path.write_bytes(gzip.compress(TEXT.encode())),
    "t.csv.bz2": lambda path: path.write_bytes(bz2.compress(TEXT.encode(), 1)),
    "t[1].parquet": FRAME.write_parquet,
    "pandas.parquet": lambda path: FRAME.to_pandas().set_axis([7, 3, 5]).to_parquet(path),
    "t.jsonl": FRAME.write_ndjson,
    "no suffix": FRAME.write_ndjson,
    "t.json": lambda path: path.write_text(json.dumps(FRAME.to_dicts(), default=str, indent=1)),
    "t.xlsx": lambda path: save_sheet(path, ("data", [FRAME.columns, *FRAME.rows()])),
}


@pytest.mark.parametrize("name", SAVERS)
def test_each_format(tmp_path, name):
    SAVERS[name](tmp_path / name)
    assert_same(files.load_table(tmp_path / name), read_text(TEXT))
    assert_same(batch.joined(files.stream_table(tmp_path / name)), read_text(TEXT))


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.lazy(),
        lambda frame: frame.cast({"kind": pl.Categorical}),
        lambda frame: frame.to_arrow(),
        lambda frame: frame.to_pandas(),
        lambda frame: frame.to_pandas().convert_dtypes(),
        lambda frame: frame.to_pandas().astype({"region": "category", "kind": object}),
        lambda frame: frame.to_dicts(),
    ],
)
def test_each_kind_of_frame(convert):
    assert_same(files.load_table(convert(FRAME)), read_text(TEXT))


def test_moments_in_a_time_zone_are_the_same_from_either_library():
    frame = pd.DataFrame({"at": pd.to_datetime(["1970-01-02 03:00:00+03:00", None])})
    for table in map(files.load_table, (frame, pl.DataFrame(frame))):
        np.testing.assert_array_equal(Schema.learn(table).read(table), [[1], [np.nan]])


def test_a_pandas_row_and_series():
    frame = FRAME.to_pandas()
    assert files.load_table(frame.iloc[0]).row(0)["length"] == "1.5"
    assert not files.load_table(pd.DataFrame(np.eye(3))).named
    for series in (frame["kind"], FRAME["kind"]):
        assert files.load_column(series).show(1) == "bean"


def test_vectors_and_records_become_columns(tmp_path):
    frame = pl.DataFrame({"v": [[1.0, 2.0], [3.0, 4.0]], "s": [{"a": "x"}, {"a": "y"}]})
    frame.write_ndjson(tmp_path / "t.jsonl")
    for data in (frame, tmp_path / "t.jsonl"):
        assert files.load_table(data).row(1) == {"v[0]": "3", "v[1]": "4", "s.a": "y"}


def test_vectors_are_columns_in_pandas_and_in_nested_arrays():
    frame = pd.DataFrame({"v": [np.array([1.0, 2]), None, [3]], "tags": [["a"], ["b", "c"], None]})
    table = files.load_table(frame)
    assert table.row(0) == {"v[0]": "1", "v[1]": "2", "tags": "['a']"}
    assert table.row(2) == {"v[0]": "3", "v[1]": "", "tags": ""}
    images = pl.DataFrame({"v": np.arange(8).reshape(2, 2, 2)})
    assert files.load_table(images).row(1)["v[1][0]"] == "6"


def test_numbers_that_a_frame_calls_categories_are_categories():
    codes = ["3", "10", None]
    for frame, kind in (
        (pd.DataFrame({"x": pd.Categorical([3, 10, None])}), "category"),
        (pd.DataFrame({"x": pd.Categorical([3, 10, None], ordered=True)}), "number"),
        (pl.DataFrame({"x": pl.Series(codes, dtype=pl.Categorical)}), "category"),
    ):
        schema = Schema.learn(files.load_table(frame))
        assert schema.readings[0].kind == kind
        read = schema.read(files.load_table({"x": codes}))
        np.testing.assert_array_equal(read, schema.read(files.load_table(frame)))


def test_a_long_id_beside_a_gap_is_not_rounded():
    ids = {"id": [2**60 + 1, None]}
    for data in (ids, pl.DataFrame(ids), pd.DataFrame({"id": pd.array(ids["id"], "Int64")})):
        assert files.load_table(data).row(0) == {"id": str(2**60 + 1)}


def test_a_panic_is_not_printed_but_other_messages_are(capfd):
    with panics_unprinted():
        os.write(2, b"a warning")
    with suppress(ValueError), panics_unprinted():
        os.write(2, b"a backtrace")
        raise ValueError
    os.write(2, b".")
    assert capfd.readouterr().err == "a warning."


def test_open_files(tmp_path):
    for file in (io.StringIO(TEXT), io.BytesIO(gzip.compress(TEXT.encode("cp1252")))):
        assert_same(files.load_table(file), read_text(TEXT))
    FRAME.write_parquet(tmp_path / "t.parquet")
    with (tmp_path / "t.parquet").open("rb") as file:
        assert files.load_table(file).path == tmp_path / "t.parquet"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_lie_beyond_the_first_block(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(source, "BLOCK_BYTES", 100)
    (tmp_path / "t.csv").write_bytes(("a,b\r\n" + "1,tea\r\n" * 99 + "2,café\r\n").encode(encoding))
    table = files.load_table(tmp_path / "t.csv")
    assert (table.row(99)["b"], table.row_numbers[99]) == ("café", 101)
    assert len(table.notes) == (encoding == "cp1252")


@pytest.mark.parametrize("rows", [299, 310])
def test_a_short_last_block_does_not_turn_numbers_to_text(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(source, "BLOCK_BYTES", 400)
    monkeypatch.setattr(separated, "POLARS_CHARACTERS", 300)
    (tmp_path / "t.csv").write_text("a,b\n" + "1,2\n" * rows)
    assert [column.texts for column in files.load_table(tmp_path / "t.csv").columns] == [None] * 2


def test_utf8_is_never_taken_for_another_encoding(tmp_path):
    for word in ("−2", "é", "👩‍🔧 ✅", "±§¶", "ÀÉÎÕÜ", "\x1b[31mé"):
        (tmp_path / "t.csv").write_bytes(f"a,b\n1,{word}\n".encode())
        assert files.load_table(tmp_path / "t.csv").row(0)["b"] == word


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", "año tipo limón piña"),
        ("cp1252", "ANNÉE VILLE ORLÉANS NÎMES"),
        ("cp1252", "Temp_(°C) Price_(€) pea bean"),
        ("utf-32", "длина kind é 梨"),
    ],
)
def test_western_and_wide_text_need_no_named_encoding(tmp_path, encoding, words):
    first, second, *labels = words.split()
    text = f"{first},{second}\n" + "".join(f"{row / 7},{labels[row % 2]}\n" for row in range(99))
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    assert_same(files.load_table(tmp_path / "t.csv"), read_text(text))


def test_a_named_encoding(tmp_path):
    (tmp_path / "t.csv").write_bytes("a,b\n1,яблоко\n".encode("cp1251"))
    assert "--encoding" in files.load_table(tmp_path / "t.csv").notes[0]
    assert files.load_table(tmp_path / "t.csv", Hints(encoding="cp1251")).row(0)["b"] == "яблоко"
    with pytest.raises(InputError, match="no encoding called 'hex'"):
        files.load_table(tmp_path / "t.csv", Hints(encoding="hex"))


def test_a_sheet_as_people_lay_it_out(tmp_path):
    rows = [
        [],
        [None, "Seeds"],
        [None, "code", "mass", "length", "at"],
        [None, "007", "1.250", "1,5", datetime.time(6)],
        [],
        [None, "012", "980", 1.234, datetime.time(18)],
    ]
    path = save_sheet(tmp_path / "t.xlsx", ("cover", [["Read me"]]), ("Seeds", rows))
    table = files.load_table(path, Hints(decimal="comma"))
    assert table.row_numbers.tolist() == [4, 6]
    assert table.row(0)["code"] == "007"
    assert Schema.learn(table).read(table)[:, 1:].tolist() == [
        [1250, 1.5, 0.25],
        [980, 1.234, 0.75],
    ]
    assert "sheet 'Seeds'" in table.notes[0]
    assert files.load_table(path, Hints(sheet="1")).names == ("Read me",)
    with pytest.raises(InputError, match="Did you mean 'Seeds'"):
        files.load_table(path, Hints(sheet="seed"))


def test_durations_in_a_sheet_run_on_past_a_day(tmp_path):
    born = [datetime.date(1900, 1, 1), datetime.date(1970, 1, 2), None]
    spent = [datetime.timedelta(hours=hours) for hours in (18, 30, 120)]
    rows = [["spent", "born"], *zip(spent, born, strict=True)]
    table = files.load_table(save_sheet(tmp_path / "t.xlsx", ("data", rows)))
    assert Schema.learn(table).read(table)[:, 0].tolist() == [0.75, 1.25, 5]
    assert table.row(0)["born"] == "1900-01-01"


def test_a_stray_cell_far_away_is_refused_before_it_fills_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "a", "b"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="stray cell"):
        files.load_table(tmp_path / "t.xlsx")


def test_files_that_are_not_tables(tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(TEXT.encode())[:-12])
    (tmp_path / "bad.jsonl").write_text('{"a": 1}\n{"a": }\n')
    (tmp_path / "pasted.json").write_text('```json\n[{"a": 1}]\n```\n')
    (tmp_path / "picture.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    files.write_model(tmp_path / "m.kin", {}, {})
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", TEXT)
    for name, message in {
        "cut.gz": "cut short",
        "bad.jsonl": "Line 2",
        "pasted.json": "Remove the lines around it",
        "picture.png": "could not be decoded",
        "m.kin": "is a model",
        "t.zip": "zip archive",
        "bad.jsnl": "no file .* Did you mean 'bad.jsonl'",
        "": "directory",
    }.items():
        with pytest.raises(InputError, match=message):
            files.load_table(tmp_path / name)


def messy_text(rng):
    separator = rng.choice(",;\t")
    mark = "," if separator == ";" and rng.random() < 0.7 else "."
    words = ["red", "NA", "é", '"a, b; c"', '"say ""hi"""', '"two\nlines"', '""', "007"]
    if rng.random() < 0.4:
        words += ['5" pipe', ' "late quote"']
    flaws = rng.choice([[], ["", "?", " 7 ", "NA"], ["oops"]])
    lines = [separator.join(["x", "n", "word", "code"])]
    for _ in range(rng.randint(150, 300)):
        x = f"{rng.gauss(0, 5):.{rng.randint(1, 3)}f}".replace(".", mark)
        x = rng.choice(flaws) if flaws and rng.random() < 0.02 else x
        cells = [x, str(rng.randint(0, 300)), rng.choice(words), f"{rng.randint(0, 20):03}"]
        lines.append(separator.join(cells))
        if flaws and rng.random() < 0.01:
            lines.append(rng.choice(["", separator * 3, lines[0], lines[-1] + separator]))
    return rng.choice(["\n", "\r\n"]).join(lines) + rng.choice(["", "\n"])


@pytest.mark.parametrize("seed", range(30))
def test_blocks_through_polars_agree_with_the_csv_module(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    text = messy_text(rng)
    (tmp_path / "t.csv").write_bytes(text.encode(rng.choice(["utf-8", "utf-16"])))
    monkeypatch.setattr(source, "BLOCK_BYTES", rng.choice([1000, 1501, 100_000]))
    monkeypatch.setattr(separated, "POLARS_CHARACTERS", rng.choice([1, 1, 10**6]))
    expected = read_text(text)
    table = files.load_table(tmp_path / "t.csv")
    assert_same(table, expected)
    np.testing.assert_array_equal(table.row_numbers, expected.row_numbers)

    schema = Schema.learn(expected)
    batches = list(files.stream_table(tmp_path / "t.csv", expect=schema))
    streamed = np.vstack([schema.read(part.table) for part in batches])
    np.testing.assert_array_equal(streamed, schema.read(expected))
    assert all(part.written is None or len(part.written) == len(part.table) for part in batches)


def test_labels_that_a_float_would_merge_stay_apart_in_a_large_file(tmp_path, monkeypatch):
    monkeypatch.setattr(separated, "POLARS_CHARACTERS", 1)
    top = "section,code,serial\n" + "1.1,10,5\n1.10,10,5\n" * 2000
    (tmp_path / "t.csv").write_text(f"{top}1.1,010,{2**60}\n1.1,10,{2**60 + 1}\n")
    columns = files.load_table(tmp_path / "t.csv").columns
    assert [len(read_labels(column).classes) for column in columns] == [2, 2, 3]


def test_a_long_row_is_named_however_deep_it_lies(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 4000)
    monkeypatch.setattr(separated, "POLARS_CHARACTERS", 1)
    (tmp_path / "t.csv").write_text("a,b\n" + "1,2\n" * 1500 + "1\n1,2,3\n1,2\n")
    with pytest.raises(InputError, match=r"Row 1503 .* has 3 cells"):
        files.load_table(tmp_path / "t.csv")


def test_too_many_cells_are_refused_before_the_rest_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 400)
    monkeypatch.setattr("nearkin.table.limits.MAX_CELLS", 500)
    (tmp_path / "t.csv").write_text("a,b\n" + "1,2\n" * 1000 + "1,2,3\n")
    with pytest.raises(InputError, match="more than 500 cells"):
        files.load_table(tmp_path / "t.csv")


def test_a_json_list_on_one_line_may_be_longer_than_a_line(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 50)
    monkeypatch.setattr(source, "MAX_ROW_CHARACTERS", 20)
    FRAME.write_json(tmp_path / "t.json")
    assert_same(files.load_table(tmp_path / "t.json"), read_text(TEXT))


@pytest.mark.parametrize("seed", range(30))
def test_records_through_polars_agree_with_the_json_module(monkeypatch, seed):
    rng = random.Random(seed)
    kinds = [[1, -7], [0.1, 2, 1e-30], ["é", "007", ""], [True, False], [[1.5, 2], [3.5, 4]]]
    odd = [None, "1,5", 1.234, [2.5], {"b": 1}, "\ud83d"] if seed % 2 else [None]
    columns = {name: [*rng.choice(kinds) * 9, rng.choice(odd)] for name in "cab"}
    records = [{name: rng.choice(cells) for name, cells in columns.items()} for _ in range(20)]
    text = "".join(json.dumps(record) + rng.choice(["\n"] * 99 + ["\n\n"]) for record in records)
    expected = files.load_table(io.StringIO(text))
    monkeypatch.setattr(json_lines, "POLARS_CHARACTERS", 0)
    table = files.load_table(io.StringIO(text))
    # A null in place of a vector is a column of its own only to the json module.
    assert_same(
        *(t.without(c.name for c in t.columns if c.blank().all()) for t in (table, expected))
    )
    assert table.row_numbers.tolist() == expected.row_numbers.tolist()


def test_later_records_may_omit_a_key(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 20)
    (tmp_path / "t.jsonl").write_text('{"a": 1, "b": "x"}\n\n{"a": 2}\n{"b": "y", "a": 3}\n')
    tables = [part.table for part in files.stream_table(tmp_path / "t.jsonl")]
    assert {table.names for table in tables} == {("a", "b")}
    whole = files.load_table(tmp_path / "t.jsonl")
    assert whole.row_numbers.tolist() == [1, 3, 4]
    assert [whole.row(position)["b"] for position in range(3)] == ["x", "", "y"]


@pytest.mark.parametrize("name", SAVERS)
def test_a_damaged_file_gives_a_table_or_a_clear_error(tmp_path, name):
    path = tmp_path / name
    SAVERS[name](path)
    whole, rng = path.read_bytes(), random.Random(name)
    for _ in range(40):
        data = bytearray(whole if rng.random() < 0.7 else whole[: rng.randrange(1, len(whole))])
        for _ in range(rng.randint(1, 4)):
            data[rng.randrange(len(data))] = rng.randrange(256)
        path.write_bytes(data)
        try:
            table = files.load_table(path)
            assert Schema.learn(table).read(table).shape == (len(table), len(table.names))
        except InputError:
            pass
