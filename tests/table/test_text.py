"""Separated text as people save it."""

import random

import numpy as np
import pytest

from nearkin.errors import InputError
from nearkin.table import Hints, Schema, read_labels, read_text

HEADER = "kind,length,width,colour\n"
BODY = "pea,1.5,2,red\nbean,2.5,4,blue\npea,3.25,1,red\nbean,4,3,blue\n"
CLEAN = HEADER + BODY
LINES = CLEAN.splitlines()


def contents(table):
    schema = Schema.learn(table)
    return [reading.kind for reading in schema.readings], schema.read(table).tolist()


SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": "\n".join(
        ",".join(f'"{cell.replace(".", ",")}"' for cell in line.split(",")) for line in LINES
    ),
    "tabs and CRLF": CLEAN.replace(",", "\t").replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "spaces": CLEAN.replace(",", "   "),
    "space after commas": CLEAN.replace(",", ", "),
    "byte-order mark": "\ufeff" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Seeds, by class 5\n\n" + CLEAN,
    "padded title": "Seeds,,,\n,,,\n" + CLEAN,
    "export details": "Exported:,2024-01-01,,\nRows:,4,,\n" + CLEAN,
    "comments": "# seeds\n# in cm\n" + CLEAN,
    "group names": "what,size,size,look\n" + CLEAN,
    "units": HEADER + ",cm,cm,\n" + BODY,
    "no units": HEADER + "-,-,-,-\n" + BODY,
    "empty rows": CLEAN.replace("\n", "\n\n  \n") + ",,,\n",
    "final separator": CLEAN.replace("\n", ",\n"),
    "final separator on data": HEADER + BODY.replace("\n", ",\n"),
    "margin": "\n".join("," + line for line in LINES),
    "total": CLEAN + "Total,11.25,10,\n",
    "remark": CLEAN + "\nSource: class 5\n",
    "fence": f"```csv\n{CLEAN}```\n",
    "Markdown": "\n".join(
        f"| {line.replace(',', ' | ')} |" for line in [LINES[0], "---,---,---,---", *LINES[1:]]
    ),
    "joined files": "\n".join([*LINES[:3], LINES[0], *LINES[3:]]),
}


@pytest.mark.parametrize("name", SAME)
def test_the_same_table_saved_another_way(name):
    table = read_text(SAME[name])
    assert table.names == ("kind", "length", "width", "colour")
    assert contents(table) == contents(read_text(CLEAN))


def test_rows_are_numbered_as_a_spreadsheet_shows_them():
    table = read_text('Seeds\n\na,b,c\n1,2,"two\nlines"\n\n3,4,x\n')
    assert table.row_numbers.tolist() == [4, 6]
    assert table.notes == ("Skipped row 1: a title, units or the like.",)
    assert table.row(table.position_of_row(4))["c"] == "two\nlines"


@pytest.mark.parametrize(
    ("text", "named", "rows"),
    [
        (BODY, False, 4),
        (BODY.replace(",", ";").replace(".", ","), False, 4),
        ("1,2,3\n4,5,6\n", False, 2),
        ("1,2,rare\n3,1,a\n2,2,a\n5,1,b\n4,4,c\n", False, 5),
        ("x,s,n\nx,y,w\nb,s,w\nx,y,n\n", False, 4),
        ("cap,stem\nflat,long\nround,long\n", True, 2),
        ("0,1,2,label\n5,3,4,1\n7,2,9,0\n", True, 2),
        ("0,1,2\n5,3,4\n7,2,9\n", True, 2),
        ("400,410,class\n0.5,0.3,a\n0.7,0.2,a\n0.1,0.1,a\n", True, 3),
        ("size,kind\nabout 3,a\n4,a\n5,b\n6,b\n", True, 4),
        ("size,kind\n?,a\n4,a\n5,b\n", True, 3),
        ("size,kind\n1,total\n4,a\n5,total\n", True, 3),
        ("size\n1.5\n2\n", True, 2),
        ("town\nNew York\nLos Angeles\n", True, 2),
        ("a,b\n", True, 0),
        ("3m,1m,6m\n5,3,4\n7,2,9\n", True, 2),
        ("id,x,9,7,class\n1,5,3,4,a\n2,7,2,9,a\n", True, 2),
        ("1,,,\n1,2,3,a\n4,5,6,a\n7,8,9,b\n", False, 4),
        ("size,grade\n1,good\n4,poor\n5,average\n", True, 3),
    ],
)
def test_whether_there_is_a_header(text, named, rows):
    table = read_text(text)
    assert (table.named, len(table)) == (named, rows)


def test_the_header_can_be_pinned():
    assert read_text("1,5\n4,2\n", hints=Hints(header=True)).names == ("1", "5")
    assert len(read_text(CLEAN, hints=Hints(header=False))) == 5


def test_one_row_of_words_is_data_if_the_model_knows_them():
    schema = Schema.learn(read_text("cap,stem,kind\nflat,long,a\nround,short,b\n"), "kind")
    assert schema.read(read_text("round,long\n", expect=schema)).tolist() == [[1, 0]]
    assert len(read_text("stem,cap\n", expect=schema)) == 0


def test_the_other_columns_settle_a_decimal_mark_unless_the_examples_mixed_them():
    def read(examples, row):
        return Schema.learn(read_text(examples)).read(read_text(row)).tolist()

    assert read("a;b\n0.5;1200\n", "a;b\n0,5;1.234\n") == [[0.5, 1234]]
    assert read("a;b\n0.5;1,5\n", "a;b\n0.5;1,234\n") == [[0.5, 1.234]]


def test_blank_and_repeated_names():
    assert read_text(",x,x\n0,5,6\n1,7,8\n").names == ("column 1", "x", "x (2)")
    assert read_text('"a","b"\n"1",5,6\n"2",7,8\n').names == ("column 1", "a", "b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no table"),
        (CLEAN + "pea,1,5,2,red\n", "Row 6 .* has 5 cells, but the table has 4"),
        (HEADER + 'pea,1,2,"red\n' + BODY, "Row 2 .* opens a quote"),
        (HEADER + 'pea,1,2,"red\n' + BODY + 'pea,1,2,"blue"\n', "Row 2 .* opens a quote"),
        (HEADER + "pea,1,2," + "x" * 200_000, "Row 2 .* limit"),
    ],
    ids=["empty", "long row", "open quote", "quote closed rows later", "huge cell"],
)
def test_text_that_cannot_be_read(text, message):
    with pytest.raises(InputError, match=message):
        read_text(text)


def test_a_last_row_that_is_labelled_sum_is_no_total():
    assert len(read_text("x,y,operation\n1,2,product\n3,4,ratio\n5,6,sum\n")) == 3


def test_a_cell_too_many_is_not_taken_for_a_row_name():
    with pytest.raises(InputError, match="Row 2"):
        read_text("x,y\n1,2,3\n")


def test_a_short_row_is_padded_and_named():
    table = read_text(CLEAN + "pea,1\n")
    assert np.isnan(contents(table)[1][-1][2])
    assert "row 6" in table.notes[0]


PIECES = [
    *',,,,;;\t|""\n\n\n\r .-+%$():/\0',
    *("1", "23", "4.5", "1,234", "1e999", "1e", "nan", "inf", "NA", "?", "a", "Total", "yes", "no"),
    *("2024-01-31", "1/2/24", "99:99", "0000-00-00", "é", "²", "٣", "sep=", "```", "---", "9" * 30),
]


@pytest.mark.parametrize("seed", range(4))
def test_any_text_gives_a_table_or_a_clear_error(seed):
    rng = random.Random(seed)
    clean = Schema.learn(read_text(CLEAN), "kind")
    tables = 0
    for _ in range(500):
        parts = list(rng.choice([CLEAN, "", *SAME.values()]))
        for _ in range(rng.randint(1, 12)):
            at = rng.randint(0, len(parts))
            parts[at : at + rng.randint(0, 3)] = rng.choices(PIECES, k=rng.randint(0, 3))
        try:
            table = read_text("".join(parts), expect=rng.choice([None, clean]))
            schema = Schema.learn(table)
            assert Schema.from_json(schema.to_json()) == schema
            assert schema.read(table).shape == (len(table), len(table.names))
            assert len(read_labels(table.column("last")).codes) == len(table)
            tables += 1
            clean.extended(table).read(table)
        except InputError:
            pass
    assert tables > 100


@pytest.mark.parametrize(
    ("cells", "second"),
    [
        ("855 1.220 929 1.416 876", 1220),
        ("999 1.220 999 1.416 999", 1.22),
        ("25 1.220 50 2.375 100", 1.22),
    ],
)
def test_points_mark_thousands_where_nothing_else_makes_sense(cells, second):
    table = read_text("mass;kind\n" + "".join(f"{cell};a\n" for cell in cells.split()))
    schema = Schema.learn(table, "kind")
    assert schema.read(table)[1, 0] == second
    assert schema.read(read_text("mass\n1.220\n"))[0, 0] == second
    assert len(schema.notes) == (second == 1220)


def test_a_first_row_of_bounds_is_no_row_of_units():
    table = read_text("sample,lead,zinc\nS1,<0.5,<0.1\nS2,8.1,4.1\nS3,1.2,0.4\nS4,7.5,3.9\n")
    assert table.row_numbers.tolist() == [2, 3, 4, 5]


@pytest.mark.parametrize(("first", "named"), [("<0.5,<0.1,a", False), ("<18,>=18,kind", True)])
def test_bounds_name_columns_only_beside_other_names(first, named):
    assert read_text(f"{first}\n8.1,4.1,b\n1.2,0.4,a\n7.5,3.9,b\n").named == named
