"""Exported code gives the model's answers."""

import dataclasses

import numpy as np
import polars as pl
import pytest

import nearkin
from nearkin.features.fences import Fences
from nearkin.features.transform import Transform
from nearkin.model import Fitted
from nearkin.table import Reading
from nearkin.validation.settings import CHOICES, Settings
from tests.export.running import (
    C99,
    CPP,
    assert_agree,
    expected,
    in_c,
    in_micropython,
    in_python,
    share_agreeing,
)
from tests.export.tables import CASES, NEEDING_DOUBLE, PLAIN, case, mixed

IN_SINGLE = [name for name in CASES if name not in (*NEEDING_DOUBLE, "only copies")]


@pytest.mark.parametrize("name", CASES)
def test_python(name):
    model, rows = case(name)
    assert_agree(in_python(model, rows), expected(model, rows))


def test_micropython(tmp_path):
    for name in CASES:
        model, rows = case(name)
        assert_agree(in_micropython(model, rows, tmp_path), expected(model, rows), name)


@pytest.mark.parametrize("compiler", [[*C99, "-O2"], CPP], ids=["C99", "C++"])
def test_every_case_in_one_c_program(compiler, tmp_path):
    cases = list(map(case, CASES))
    for name, each, found in zip(CASES, cases, in_c(cases, tmp_path, compiler), strict=True):
        assert_agree(found, expected(*each), name)


def assert_nearly_agree(found, model, rows, name):
    """But for a near tie, and for distances beyond a float's range."""
    wanted = expected(model, rows)
    near = wanted[:, 2] < 1e6
    assert share_agreeing(found[near], wanted[near]) >= 0.98, name
    np.testing.assert_allclose(found[near, 2], wanted[near, 2], rtol=1e-3, atol=1e-3, err_msg=name)
    np.testing.assert_array_equal(found[~near, 1], wanted[~near, 1], name)
    np.testing.assert_allclose(found[:, 3:].sum(axis=1), 1, rtol=1e-5, err_msg=name)


def test_c_in_single_precision(tmp_path):
    cases = list(map(case, IN_SINGLE))
    answers = in_c(cases, tmp_path, [*C99, "-Wdouble-promotion"], single=True)
    for name, each, found in zip(IN_SINGLE, cases, answers, strict=True):
        assert_nearly_agree(found, *each, name)


@pytest.mark.parametrize("name", ["condensed", "learnt ranks", "minkowski", "ties", "zero rows"])
def test_python_in_single_precision(name):
    model, rows = case(name)
    rows = rows[:10] + rows[50:73]
    assert_nearly_agree(in_python(model, rows, single=True), model, rows, name)


def test_rounding_in_single_precision_leaves_a_copy_familiar(tmp_path):
    model, rows = case("only copies")
    unsure = model.predict(rows).unsure
    assert 0 < unsure.sum() < len(rows) - 20
    np.testing.assert_array_equal(in_python(model, rows, single=True)[:, 1], unsure)
    np.testing.assert_array_equal(in_c([(model, rows)], tmp_path, single=True)[0][:, 1], unsure)


def test_a_model_that_was_saved_and_added_to(tmp_path):
    nearkin.fit(mixed(60, 0), label="kind", k=3, **PLAIN).save(tmp_path / "model.kin")
    model, more = nearkin.load(tmp_path / "model.kin"), mixed(6, 2)
    more[0] |= {"colour": "mauve", "kind": "aardvark", "depth": 900}
    model.add(more)
    rows = more + mixed(20, 3)
    assert_agree(in_python(model, rows), expected(model, rows))
    assert_agree(in_c([(model, rows)], tmp_path)[0], expected(model, rows))


@pytest.mark.parametrize(
    ("file", "label", "options"),
    [
        ("penguins_raw.csv", "Species", {}),
        ("candy.tsv", "Type of Candy", {}),
        ("wine_red.csv", "quality", {"keep": 40, "scale": "rank", "metric": "learnt", "k": 3}),
        ("optdigits_test.csv.gz", "digit", {"keep": 30, "k": 2, **PLAIN, "scale": "minmax"}),
    ],
)
def test_every_row_of_real_tables(file, label, options, shared_data, tmp_path):
    model = nearkin.fit(shared_data / file, label=label, **options)
    separator = {"candy.tsv": "\t", "wine_red.csv": ";"}.get(file, ",")
    frame = pl.read_csv(shared_data / file, separator=separator, infer_schema_length=None)
    rows, wanted = frame.rename(str.strip).to_dicts(), expected(model, shared_data / file)
    assert_agree(in_python(model, rows), wanted)
    assert_agree(in_c([(model, rows)], tmp_path)[0], wanted)
    assert share_agreeing(in_c([(model, rows)], tmp_path, single=True)[0], wanted) >= 0.995


def test_the_export_knows_every_part_of_a_model():
    """A new field here is a step that the templates must take too, or can be shown not to need."""
    known = {
        Transform: "numbers fill low high curves offset factor mixing gaps gap_weights categories "
        "codes prescale",
        Fences: "low high usual room",
        Settings: "k weights class_weight ties scale metric p feature_weights optimise",
        Reading: "name kind categories cased gaps decimal grouped unit dates month_first_dots",
        Fitted: "examples settings transform limit fences given_label_weights calibration account "
        "problem crossing",
    }
    for part, names in known.items():
        assert {field.name for field in dataclasses.fields(part)} == set(names.split())
    for setting in ("weights", "ties", "scale", "metric"):
        tried = {getattr(case(name)[0].settings, setting) for name in CASES}
        assert tried == set(CHOICES[setting])
