"""What single cells and columns mean."""

from datetime import timedelta

import numpy as np
import pytest

from nearkin.errors import InputError
from nearkin.table import Hints, Schema, as_column, as_table, read_labels
from nearkin.table.dates import parse_date, parse_dates, show_date
from nearkin.table.kinds import never_repeats

NAN = np.nan


def learnt(cells, **hints):
    table = as_table({"x": cells}, Hints(**hints))
    schema = Schema.learn(table)
    return schema, schema.read(table)[:, 0]


def read_as(examples, cells, **hints):
    return learnt(examples)[0].read(as_table({"x": cells}, Hints(**hints)))[:, 0]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", " 2.5 ", "-3e2", "+.5"], [1, 2.5, -300, 0.5]),
        (["1,5", "2", "1.234,5", "1.234"], [1.5, 2, 1234.5, 1234]),
        (["1,234", "1,234,567", "12"], [1234, 1234567, 12]),
        (["1 234,5", "2\u00a0000"], [1234.5, 2000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["−2", "(3)", "4-", "１２"], [-2, -3, -4, 12]),
        (["$1,200", "-$5", "7"], [1200, -5, 7]),
        (["USD 12", "usd 1,200.5"], [12, 1200.5]),
        (["R$ 1,50", "R$2"], [1.5, 2]),
        ([timedelta(days=1), None, timedelta(seconds=2)], [86400, NAN, 2]),
        (["45%", "5 %"], [0.45, 0.05]),
        (["12 cm", "3cm", "4 CM"], [12, 3, 4]),
        (["1", "?", "n/a", "NA", "", "-", "#DIV/0!", "NaN"], [1, *[NAN] * 7]),
        (["1", "inf", "-Infinity", "?"], [1, np.inf, -np.inf, NAN]),
        ([1, None, 2.5], [1, NAN, 2.5]),
        ([1.234, "2,5", None], [1.234, 2.5, NAN]),
        ([10**30, 1], [1e30, 1]),
    ],
)
def test_numbers_as_people_write_them(cells, values):
    schema, read = learnt(cells)
    assert schema.readings[0].kind == "number"
    np.testing.assert_allclose(read, values)


def test_an_ambiguous_number_is_refused_until_the_mark_is_named():
    with pytest.raises(InputError, match=r"Row 0.*'1,234'.*--decimal"):
        learnt(["1,234", "2,500"])
    assert learnt(["1,234"], decimal="comma")[1] == [1.234]
    assert learnt(["1,234"], decimal="point")[1] == [1234]


@pytest.mark.parametrize(
    ("examples", "cell", "value"),
    [
        (["1,5", "2,25"], "1,234", 1.234),
        (["1,5", "1.000,5"], "1.234", 1234),
        (["1,000.5", "2"], "1,234", 1234),
        (["1.5", "2"], "1.234", 1.234),
        (["1.5", "2"], "1,5", 1.5),
        (["1,5", "2"], "1.5", 1.5),
        (["1", "0"], "TRUE", 1),
        (["yes", "no"], "0", 0),
        (["13/01/2024", "14/01/2024"], "02/01/1970", 1),
        (["01/13/2024", "01/14/2024"], "02/01/1970", 31),
        (["01/13/2024", "01/14/2024"], "1970-01-03", 2),
        (["a", "b", "1"], 1.0, 0),
        (["a", "b"], " B ", 1),
        (["a", "b"], "c", -1),
    ],
)
def test_one_new_cell_is_read_as_the_examples_were(examples, cell, value):
    assert read_as(examples, [cell]) == [value]


@pytest.mark.parametrize(
    ("examples", "cell", "message"),
    [
        (["1.5", "2"], "red", "not a number"),
        (["1.5", "2"], "1,234", "--decimal"),
        (["1,5", "2"], "1.234", "--decimal"),
        (["1 cm", "2 cm"], "5 mm", "unit"),
        (["yes", "no"], "maybe", "not yes or no"),
        (["2024-01-13"], "01/02/2024", "--dates"),
        (["13/01/2024"], "01/13/2024", "month-first, but day-first"),
        (["2024-01-13"], 45000, "not a date"),
    ],
)
def test_a_new_cell_that_could_be_misread_is_refused(examples, cell, message):
    with pytest.raises(InputError, match=f"Row 0 of the table, column 'x'.*{message}"):
        read_as(examples, [cell])


@pytest.mark.parametrize(
    "text",
    [
        *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024", "31-Jan-24"),
        *("31 January 2024", "Jan 31st, 2024", "Wed, 31 Jan 2024", "2024年1月31日"),
        *("2024-01-31T02:00:00+02:00", "1/31/2024 12:00 AM"),
    ],
)
def test_spellings_of_a_date(text):
    assert show_date(np.nanmin(parse_date(text))) == "2024-01-31"


def test_a_month_is_its_first_day():
    assert learnt(["1970-02", "1970/03", "Feb 1970", "March 1970"])[1].tolist() == [31, 59, 31, 59]


def test_many_dates_at_once_are_read_as_each_is_alone():
    days = ["2024-01-31", "31/01/2024", "1/2/24", "Jan 31, 2024", "31-Jan-24", "Wed", "6:00", ""]
    times = ["", "6:00", "18:30:15.25", "6:00 PM", "06:00+02:00", "pm", "31/01/2024", "6:00 6:00"]
    texts = [f"{day}{between}{time}" for day in days for between in " T" for time in times]
    np.testing.assert_array_equal(parse_dates(texts), [parse_date(t) or (NAN, NAN) for t in texts])


def test_times_of_day():
    np.testing.assert_allclose(learnt(["06:00", "6:00 pm", "12:00:00"])[1], [0.25, 0.75, 0.5])


def test_ambiguous_dates_are_refused_until_the_order_is_named():
    with pytest.raises(InputError, match="--dates day-first"):
        learnt(["01/02/1970", "03/02/1970"])
    assert learnt(["01/02/1970"], dates="day-first")[1] == [31]
    assert learnt(["01/02/1970"], dates="month-first")[1] == [1]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["Yes", "no", "NA", " YES"], "yes/no"),
        ([True, None, False], "yes/no"),
        (["F", "F"], "category"),
        (["N", "F"], "category"),
        (["1", "2", "3", "4+"] * 5, "category"),
        (["11th", "9th", "Masters", "HS-grad"], "category"),
        (["12 cm", "5 mm", "3 m", "4 cm"], "category"),
        (["<=50K", ">50K"], "category"),
        (["<5", "5-10", ">10"] * 3, "category"),
        (["1_000", "2_000"], "category"),
        (["", "?", None], "empty"),
        ([NAN, NAN], "empty"),
        (np.array(["2024-01-01", "NaT"], "M8[ns]"), "date"),
    ],
)
def test_kinds(cells, kind):
    assert learnt(cells)[0].readings[0].kind == kind


def test_a_region_called_na_is_text_but_a_question_mark_is_a_gap():
    schema, read = learnt(["NA", "EU", "?", "None", "eu ", "EU"])
    assert schema.readings[0].categories == ("EU", "NA", "None")
    np.testing.assert_array_equal(read, [1, 0, NAN, 2, 0, 0])


@pytest.mark.parametrize("slip", ["about 5", "ovf"])
@pytest.mark.parametrize("rows", [20, 500])
def test_a_slip_in_a_column_of_numbers_is_a_gap_and_is_named(slip, rows):
    schema, read = learnt([*map(str, range(rows)), slip, "NA"])
    np.testing.assert_array_equal(read, [*range(rows), NAN, NAN])
    assert f"'{slip}' is not a number and was read as a gap (row {rows})" in schema.notes[0]


def test_a_reading_beyond_an_instruments_range_counts_as_its_bound():
    schema, read = learnt([*map(str, range(1, 20)), *["<0.5", "> 90"] * 20])
    assert read[-2:].tolist() == [0.5, 90]
    assert "'<0.5' was read as its number" in schema.notes[0]
    assert read_as(["1", "2"], ["≤0.1"]) == [0.1]


def test_only_long_columns_of_words_that_never_repeat_are_known_without_reading_them():
    def judged(form, distinct=20_000):
        return never_repeats(as_column([form(row % distinct) for row in range(20_000)]))

    assert judged("u-{}".format)
    assert not judged("u-{}".format, distinct=10_000)
    assert not judged("${}".format)
    assert not judged(lambda row: show_date(10_000 + row / 24))


def test_missing_values_are_remembered():
    schema, read = learnt(["1", "-999.0", "lost"], missing=[-999, "Lost"])
    np.testing.assert_array_equal(read, [1, NAN, NAN])
    schema = Schema.from_json(schema.to_json())
    np.testing.assert_array_equal(schema.read(as_table(np.array([[-999], [2]]))), [[NAN], [2]])


def test_new_categories_follow_the_old():
    schema = learnt(["b", "c"])[0].extended(as_table({"x": ["C", "a"]}))
    assert schema.readings[0].categories == ("b", "c", "a")


@pytest.mark.parametrize(
    ("cells", "classes", "codes"),
    [
        (["Cat", "cat ", "cat", "dog.", "dog", "dog", ""], ["cat", "dog"], [0, 0, 0, 1, 1, 1, -1]),
        (["caf\u00e9", "cafe\u0301", "NA", "?"], ["NA", "café"], [1, 1, 0, -1]),
        (["10", "2.0", "2", "NA"], [2, 10], [1, 0, 0, -1]),
        (["007", "7"], ["007", "7"], [0, 1]),
        (["1.1", "1.10"], ["1.1", "1.10"], [0, 1]),
        (np.array([1.0, NAN, 0.0]), [0, 1], [1, -1, 0]),
        ([True, False], [False, True], [1, 0]),
        (["M", "m", "M", "F", "F", "f"], ["F", "M"], [1, 1, 1, 0, 0, 0]),
        (list("aAbBcC"), list("ABCabc"), [3, 0, 4, 1, 5, 2]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"], [0, 1, 2]),
    ],
)
def test_labels(cells, classes, codes):
    labels = read_labels(as_column(cells))
    assert labels.classes.tolist() == classes
    assert list(map(type, labels.classes.tolist())) == list(map(type, classes))
    assert labels.codes.tolist() == codes


@pytest.mark.parametrize(
    ("known", "cells", "classes", "codes"),
    [
        (["pear", "fig"], ["FIG ", "apple"], ["pear", "fig", "apple"], [1, 2]),
        ([3, 5], ["5", "4.0"], [3, 5, 4], [1, 2]),
        ([3, 5], ["5", "x"], ["3", "5", "x"], [1, 2]),
        (["1", "x"], [1, 2], ["1", "x", "2"], [0, 2]),
        ([False, True], ["TRUE", "false"], [False, True], [1, 0]),
        (["a", "A"], ["A"], ["a", "A"], [1]),
    ],
)
def test_known_labels_keep_their_codes(known, cells, classes, codes):
    labels = read_labels(as_column(cells), known=np.array(known))
    assert (labels.classes.tolist(), labels.codes.tolist()) == (classes, codes)


@pytest.mark.parametrize("odd", ["", "2023-02-29", "2024-01-01 24:00:00", "0001-01-01 00:00:00.1"])
def test_many_iso_dates_read_as_each_would(odd):
    moments = np.random.default_rng(0).integers(-8e15, 7e15, 300).astype("M8[us]")
    texts = [
        odd,
        *(
            text
            for unit in ("D", "s", "us")
            for text in moments.astype(f"M8[{unit}]").astype(str).tolist()
        ),
    ]
    expected = [parse_date(text) or (np.nan, np.nan) for text in texts]
    np.testing.assert_array_equal(parse_dates(texts), expected)


@pytest.mark.parametrize(
    ("examples", "hints", "expected"),
    [
        (["01.15.2024", "02.11.2024"], {}, "2024-02-11"),
        (["01.05.2024", "02.11.2024"], {"dates": "month-first"}, "2024-02-11"),
        (["01.05.2024", "02.11.2024"], {}, "2024-11-02"),
        # The option is for the table's other dates, since these prove their own order.
        (["31.05.2024", "02.11.2024"], {"dates": "month-first"}, "2024-11-02"),
        (["01/15/2024", "02.11.2024"], {}, "2024-11-02"),
    ],
)
def test_dates_with_dots_have_the_day_first_unless_shown_otherwise(examples, hints, expected):
    schema, read = learnt(examples, **hints)
    assert show_date(read[1]) == expected
    new = Schema.from_json(schema.to_json()).read(as_table({"x": ["02.11.2024 06:00"]}))
    assert show_date(new[0, 0]) == f"{expected} 06:00:00"


def test_dates_with_dots_in_both_orders_are_refused():
    with pytest.raises(InputError, match=r"Row 2.*--dates"):
        learnt(["13.01.2024", "31.01.2024", "06.14.2024", "02.11.2024"])
    with pytest.raises(InputError, match=r"Row 1.*--dates"):
        read_as(["13.01.2024", "02.02.2024"], ["02.11.2024", "10.13.2024"])


@pytest.mark.parametrize(
    ("cells", "bare"),
    [
        (["1.2K", "45K", "850", "7k"], "850"),
        (["35%", "12%", "40", "0"], "40"),
        (["3%", "5%", "1"], "1"),
        (["1.2M", "2M", "850000"], "850000"),
    ],
)
def test_a_bare_number_that_may_be_on_another_scale_is_refused(cells, bare):
    with pytest.raises(InputError, match=f"Row 2.*'{bare}' has no .*in one way"):
        learnt(cells)


def test_a_bare_number_that_fits_the_others_is_taken():
    assert learnt(["35%", "0.4", "0"])[1].tolist() == [0.35, 0.4, 0]
    assert learnt(["1.8m", "1.7", "2 m"])[1].tolist() == [1.8, 1.7, 2]
    assert learnt(["300 K", "310 K", "0"])[1].tolist() == [300, 310, 0]


@pytest.mark.parametrize(
    ("words", "count"),
    [("No no NO Yes yes YES", 2), ("OK ok Ok faulty", 2), ("NY ny Ny Texas", 2), ("AA Aa aa", 3)],
)
def test_short_words_typed_in_any_case_are_one_label(words, count):
    assert len(read_labels(as_column(words.split() * 2)).classes) == count


def test_a_bare_number_is_refused_among_added_examples_too():
    with pytest.raises(InputError, match="'15' has no %"):
        learnt(["10%", "80%"])[0].extended(as_table({"x": ["12%", "15", "85%"]}))


def test_a_code_typed_once_in_the_other_case_is_a_slip():
    assert read_labels(as_column(list("AAABBBCCCabc"))).classes.tolist() == ["A", "B", "C"]


@pytest.mark.parametrize("unit", ["", " €", " kg"])
def test_points_mark_thousands_in_a_column_of_texts(unit):
    cells = [f"{number}{unit}" for number in ("855", "929", "876", "1.220")]
    assert learnt(cells)[1].tolist() == [855, 929, 876, 1220]
