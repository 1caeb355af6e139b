"""Tables from Python's objects, and finding their columns."""

import subprocess
import sys

import numpy as np
import pytest

from nearkin.errors import InputError
from nearkin.table import Schema, as_table

SWEETS = {"Body Mass (g)": [1.5, 2.0], "colour": ["red", "blue"], "Type": ["a", "b"]}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_array_of_floats_is_not_copied(dtype):
    array = np.arange(12, dtype=dtype).reshape(4, 3)
    table = as_table(array)
    assert Schema.learn(table).read(table) is array


@pytest.mark.parametrize(
    "rows",
    [
        {"colour": "Blue", "body_mass_g": 2},
        [{"COLOUR ": "blue", "bodyMassG": "2", "other": 1}],
        {"colour": ["blue"], "Body Mass (g)": np.array([2])},
        [2, "blue"],
        [(2, "blue", "b")],
        np.array([[2, "blue"]], object),
        np.array([(2.0, "blue")], [("body mass g", "f8"), ("colour", "U4")]),
    ],
)
def test_new_rows_in_any_form(rows):
    schema = Schema.learn(as_table(SWEETS), "type")
    assert schema.read(as_table(rows)).tolist() == [[2, 0]]


def test_masked_cells_are_gaps():
    table = as_table(np.ma.masked_equal([[1, -1], [2, 3]], -1))
    np.testing.assert_array_equal(Schema.learn(table).read(table), [[1, np.nan], [2, 3]])


def test_columns_that_are_left_out_need_not_be_there():
    schema = Schema.learn(as_table(SWEETS), "type").select(["colour"])
    for rows in ({"colour": "red"}, ["red"], [9, "red"], [9, "red", "a"]):
        assert schema.read(as_table(rows)).tolist() == [[1]]


def test_names_that_differ_only_in_case_are_not_confused():
    schema = Schema.learn(as_table({"x": [1], "X": [2]}))
    assert schema.read(as_table({"X": 5, "x": 6})).tolist() == [[6, 5]]
    with pytest.raises(InputError, match="needs the column 'X'"):
        schema.read(as_table({"x": 6}))


def test_a_missing_column_is_named_with_the_likeliest_stand_in():
    schema = Schema.learn(as_table(SWEETS), "type")
    with pytest.raises(InputError, match=r"needs the column 'colour'.*Did you mean 'color'"):
        schema.read(as_table({"color": "red", "Body Mass (g)": 1}))
    with pytest.raises(InputError, match=r"takes 2 values a row.*has 4"):
        schema.read(as_table([1, 2, 3, 4]))


def test_finding_a_column():
    table = as_table(SWEETS)
    assert [table.position(name) for name in (" type", "last", "2", 0, -1)] == [2, 2, 1, 0, 2]
    with pytest.raises(InputError, match="Did you mean 'Type'"):
        table.position("tipe")
    with pytest.raises(InputError, match=r"Did you mean 'Body Mass \(g\)'"):
        table.position("msas")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([[1, 2], [3]], "Row 1 has 1 values"),
        ({"a": [1, 2], "b": [1]}, "Column 'b' has 1 values"),
        (np.zeros((2, 3, 4)), "reshape"),
        ([[1, 2], [3, [4]]], "holds a list"),
        (np.ones((2, 2), complex), "complex"),
        (np.zeros((1, 20_001)), "limit is 20,000"),
        (np.broadcast_to(0.0, (10**8, 10)), "500,000,000 cells"),
        (7, "Expected a table"),
    ],
)
def test_what_is_not_a_table(data, message):
    with pytest.raises(InputError, match=message):
        as_table(data)


def test_a_small_text_file_needs_no_table_library():
    program = (
        "import sys; from nearkin import files; files.load_table('example:robot');"
        "print(sorted({'polars', 'pandas', 'filelock', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
