"""fit, predict, explain, add and evaluate, on real files."""

import csv
import io
import json
import tracemalloc
from pathlib import Path

import polars as pl
import pytest

from nearkin import load
from nearkin.files import separated, source

NEW = "ID,Colour,MASS,length\n007,green,52,4.10\n008,brown,165,9\n009,green,90000,700\n"
ADDED = ["prediction", "best_guess", "unsure", "probability", "distance"]
OPTDIGITS = [98.00, 97.38, 97.83, 97.61, 97.89, 97.77, 97.66, 97.66, 97.72, 97.55, 97.89]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("command", ["fit", "predict", "explain", "add", "evaluate"])
def test_help_gives_examples(nearkin, command):
    assert f"  nearkin {command} " in nearkin(f"{command} --help").out


def test_the_shipped_example_from_any_folder(nearkin):
    assert "wall-ahead" in nearkin("evaluate example:robot --label situation --k 1,3,5").out
    assert "Saved robot.kin" in nearkin("fit example:robot --label Situation").err
    assert len(rows_of(nearkin("predict robot.kin example:robot").out)) == 34


def test_the_published_optdigits_figures(nearkin, shared_data):
    train, test = (shared_data / f"optdigits_{part}.csv.gz" for part in ("train", "test"))
    out = nearkin("evaluate --label digit --k 1-11 --ties first --json --test", test, train).out
    assert [round(100 * score["accuracy"], 2) for score in json.loads(out)["scores"]] == OPTDIGITS


def test_the_classic_exercise_on_candy(nearkin, shared_data):
    command = "evaluate --holdout last:1/3 --k 1,2,5,10,20 --row 90 --json --label type_of_candy"
    result = json.loads(nearkin(command, shared_data / "candy.tsv").out)
    assert [round(sum(vote["counts"])) for vote in result["row"]["votes"]] == [1, 2, 5, 10, 20]


def test_settings_are_pinned(nearkin, fruit):
    out = nearkin(
        "fit fruit.csv --label last --json -o m --k 5 --scale minmax --metric manhattan "
        "--weights distance --ties first --ignore colour --cap mass=160 --max-distance 2 "
        "--class-weight fig=2,pear=1 --feature-weights length=1,mass=3 --missing -999"
    ).out
    result = json.loads(out)
    pinned = {"k": 5, "scale": "minmax", "metric": "manhattan", "ties": "first"}
    assert pinned.items() <= result["settings"].items()
    assert (result["saved"], result["max_distance"]) == ("m", 2)
    assert load("m").columns == ("length", "mass")
    assert load("m").predict([[9, 160], [9, 200]]).distance.std() == 0


@pytest.mark.parametrize("route", ["csv module", "Polars"])
def test_predict_keeps_the_input_as_written_and_adds_its_answers(
    nearkin, fruit, monkeypatch, route
):
    if route == "Polars":
        monkeypatch.setattr(separated, "POLARS_CHARACTERS", 1)
    Path("new.csv").write_text(NEW)
    out = nearkin("predict fruit.kin new.csv").out
    assert [line.rsplit(",", 5)[0] for line in out.splitlines()] == NEW.splitlines()
    rows = rows_of(out)
    assert list(rows[0])[4:] == ADDED
    assert [[row[name] for name in ADDED[:3]] for row in rows] == [
        ["fig", "fig", "false"],
        ["pear", "pear", "false"],
        ["unsure", "pear", "true"],
    ]


def test_predict_gives_the_same_in_many_batches(nearkin, fruit, monkeypatch):
    whole = nearkin("predict fruit.kin fruit.csv").out
    monkeypatch.setattr(source, "BLOCK_BYTES", 100)
    assert nearkin("predict fruit.kin fruit.csv").out == whole


def test_predict_to_other_formats(nearkin, fruit):
    Path("new.csv").write_text(NEW)
    summary = nearkin("predict fruit.kin new.csv -o a.xlsx").err
    assert "3 rows (1 'fig', 1 'pear', 1 unsure)" in summary
    nearkin("predict fruit.kin a.xlsx -o b.parquet --sets 90% --probabilities")
    frame = pl.read_parquet("b.parquet")
    assert frame["ID"].to_list() == ["007", "008", "009"]
    assert frame["prediction"].equals(frame["prediction (2)"])
    assert frame.row(0, named=True).items() >= {"probability fig": 1, "unsure (2)": False}.items()
    assert "fig" in frame["set"][0]
    first = json.loads(nearkin("predict fruit.kin b.parquet --json").out.splitlines()[0])
    assert (first["MASS"], first["prediction (3)"]) == (52, "fig")


def test_a_label_that_looks_like_a_number_is_written_as_it_is(nearkin):
    Path("parts.csv").write_text("x,section\n" + "1,1.1\n2,1.1\n8,1.10\n9,1.10\n")
    nearkin("fit parts.csv --label section --k 1")
    last = json.loads(nearkin("predict parts.kin parts.csv --json").out.splitlines()[-1])
    assert (last["prediction"], last["best_guess"]) == ("1.10", "1.10")


def test_columns_for_every_label_are_made_a_few_rows_at_a_time(nearkin, fruit, monkeypatch):
    command = "predict fruit.kin fruit.csv --sets 0.9 --probabilities"
    whole = nearkin(command).out
    monkeypatch.setattr("nearkin.cli.predict._LABEL_CELLS", 14)
    assert nearkin(command).out == whole


def test_thousands_among_decimal_commas_are_not_written_as_decimals(nearkin, fruit):
    Path("new.csv").write_text("length;mass;colour\n4,5;3.351;green\n")
    assert json.loads(nearkin("predict fruit.kin new.csv --json").out)["mass"] == "3.351"


def test_predict_on_a_header_alone(nearkin, fruit):
    Path("new.csv").write_text("length,mass,colour\n")
    assert nearkin("predict fruit.kin new.csv").out == f"length,mass,colour,{','.join(ADDED)}\n"


def test_predicts_memory_does_not_grow_with_the_file(nearkin, fruit, monkeypatch):
    def peak(rows):
        Path("new.csv").write_text("length,mass,colour\n" + "4.25,50,green\n" * rows)
        tracemalloc.start()
        nearkin("predict fruit.kin new.csv -o out.csv")
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    monkeypatch.setattr(source, "BLOCK_BYTES", 10_000)
    # Both are long enough to end on the same route, whose kernels the first run loads.
    _, few, many = peak(10_000), peak(10_000), peak(60_000)
    assert many < 1.5 * few


def test_fit_keeps_to_a_budget(nearkin, fruit):
    assert json.loads(nearkin("fit fruit.csv --label kind --keep 6 --json").out)["examples"] <= 6


def test_explain(nearkin, fruit):
    Path("new.csv").write_text(NEW)
    assert "'pear'" in nearkin("explain fruit.kin new.csv --row 3").out
    assert json.loads(nearkin("explain fruit.kin new.csv --row 2 --json").out)["label"] == "fig"


def test_add_teaches_a_new_label(nearkin, fruit):
    Path("more.csv").write_text("Kind,colour,length,mass\n" + "melon,striped,30,2000\n" * 3)
    assert "'melon'" in nearkin("add fruit.kin more.csv").out
    assert rows_of(nearkin("predict fruit.kin more.csv").out)[0]["prediction"] == "melon"
    assert "added after" in nearkin("fit fruit.csv --label kind", status=2).err
    assert "Replaced" in nearkin("fit fruit.csv --label kind --k 1 -o fruit.kin").err


def test_control_characters_do_not_reach_the_terminal(nearkin, fruit, monkeypatch):
    Path("odd.csv").write_text("x,y\n1,\x1b[2Ja\n2,\x1b[2Ja\n8,b\n9,b\n")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    for command in ("fit odd.csv --label y", "predict odd.kin odd.csv"):
        out = nearkin(command).out
        assert "\x1b" not in out
        assert "\\x1b[2Ja" in out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit fruit.csv", "--label. The columns of fruit.csv are 'length'"),
        ("fit fruit.csv --label knid", "Did you mean 'kind'?"),
        ("fit friut.csv --label kind", "Did you mean 'fruit.csv'?"),
        ("add fruit.kin fruit.csv -o -", "saved as a file"),
        ("fit example:cat --label kind", "example:robot"),
        ("fit fruit.csv --label kind -o fruit.csv", "overwrite an input"),
        ("fit fruit.csv --label kind -o short.csv", "not a model"),
        ("fit fruit.csv --label kind -o nowhere/m.kin", "no folder nowhere"),
        ("fit fruit.csv --label kind --k 0", "whole number from 1"),
        ("fit fruit.csv --label kind --cap mass=lots", "NAME=NUMBER"),
        ("fit fruit.csv --label kind --ignore colr", "Did you mean 'colour'?"),
        ("evaluate fruit.csv --label kind --k 99", "99"),
        ("predict fruit.kin short.csv", "needs the column 'mass'"),
        ("predict fruit.kin bad.csv -o out.csv", "Row 3 of bad.csv, column 'mass': 'heavy'"),
        ("predict fruit.kin fruit.csv -o fruit.csv", "overwrite an input"),
        ("predict fruit.kin fruit.csv -o fruit.kin", "overwrite an input"),
        ("predict fruit.csv fruit.kin", "fruit.csv is not a nearkin model"),
        ("explain fruit.kin fruit.csv", "a number from 2 to 41"),
        ("explain fruit.kin fruit.csv --row 1", "numbered from 2 to 41"),
        ("add fruit.kin bad.csv", "no label column 'kind'"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(nearkin, fruit, command, message):
    def files():
        return {p.name: p.read_bytes() for p in Path().iterdir()}

    Path("short.csv").write_text("length,colour\n4,green\n")
    Path("bad.csv").write_text("length,mass,colour\n4,50,green\n4,heavy,green\n")
    before = files()
    outcome = nearkin(command, status=2)
    assert message in outcome.err
    assert (outcome.out, files()) == ("", before)


def test_a_label_called_unsure_is_counted_apart_from_unsure_answers(nearkin):
    Path("votes.csv").write_text("x,view\n1,yes\n2,yes\n3,yes\n11,unsure\n12,unsure\n13,unsure\n")
    Path("new.csv").write_text("x\n12\n11.5\n-900\n")
    nearkin("fit votes.csv --label view --k 1 --use x")
    assert "(2 'unsure', 1 unsure)" in nearkin("predict votes.kin new.csv -o out.csv").err
    answers = [(row["best_guess"], row["unsure"]) for row in rows_of(Path("out.csv").read_text())]
    assert answers == [("unsure", "false"), ("unsure", "false"), ("yes", "true")]
    printed = str(load("votes.kin").predict("new.csv")).split("\n")[1:]
    assert [line.split()[0] for line in printed] == ["'unsure'", "'unsure'", "unsure"]


def test_examples_added_from_a_file_of_the_same_name_are_spared_too(nearkin, fruit):
    Path("today").mkdir()
    Path("today/fruit.csv").write_text("length,mass,colour,kind\n2,9,red,cherry\n")
    nearkin("add fruit.kin today/fruit.csv")
    assert "added after" in nearkin("fit fruit.csv --label kind", status=2).err
    assert "cherry" in load(fruit).labels
