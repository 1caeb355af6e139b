"""The command, and exported code in the hands of its callers."""

import datetime
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nearkin
from nearkin import InputError, robot
from nearkin.cli import main
from nearkin.export import writing
from tests.export.running import (
    C99,
    STRICT,
    assert_agree,
    expected,
    imported,
    in_c,
    in_micropython,
    run,
    tool,
)
from tests.export.tables import NEEDING_DOUBLE, PLAIN, case, grid


@pytest.fixture(scope="module")
def views():
    return nearkin.fit("example:robot", label="situation", k=3, cap=60, **PLAIN)


@pytest.fixture
def saved(views, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    views.save("my views.kin")
    return "my views.kin"


def test_the_command_writes_a_file_or_prints(views, saved, tmp_path, capsys):
    assert main(["export", saved, "--to", "c"]) == 0
    assert "my_views_answer answer = my_views_predict(numbers);" in capsys.readouterr().out
    for _ in range(2):
        assert main(["export", saved, "-o", "model.py"]) == 0
    assert (tmp_path / "model.py").read_text() == views.export("python")
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "--to python or --to c"),
        (["--to", "c", "-o", "model.py"], "ends in .h"),
        (["--to", "c", "-o", "my views.kin"], "overwrite an input"),
        (["-o", "program.py"], "not an exported model"),
        (["--to", "c", "--name", "a b"], "cannot be a name"),
        (["-o", "absent/model.h"], "no folder"),
    ],
)
def test_mistakes_lose_nothing(words, message, saved, tmp_path, capsys):
    (tmp_path / "program.py").write_text("print('mine')")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(["export", saved, *words]) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_refusals(views, monkeypatch):
    with pytest.raises(InputError, match="Choose python or c"):
        views.export("rust")
    monkeypatch.setattr(writing, "MOST_VALUES", 160)
    with pytest.raises(InputError, match="--keep 10 or fewer"):
        views.export("c")


def test_in_a_robot_program(views, tmp_path, capsys):
    views.export("python", tmp_path / "exported_views.py")
    program = (
        "from bugbot import *\nimport exported_views\nconnect()\nforward(50)\n"
        "while exported_views.predict(tof_grid()[16:32]).prediction != 'wall-ahead':\n"
        "    wait(0.1)\nstop()\nprint(15 < distance() < 45, bumped())\n"
    )
    (tmp_path / "drive.py").write_text(program)
    assert main(["robot", "run", str(tmp_path / "drive.py")]) == 0
    assert capsys.readouterr().out == "True False\n"
    pasted = views.export("python") + program.replace("import exported_views\n", "")
    assert robot.run(pasted.replace("exported_views.", "")).output == "True False\n"


def test_python_names_what_it_cannot_read():
    model, rows = case("balanced")
    predict, row = imported(model.export("python"))["predict"], rows[0]
    dates = ("31/12/2024", "12-11-2024", "2024-13-01", "2024-01-01 10:00+02:00", 19000)
    for bad, message in (
        ([1, 2], "has 7 values, not 2"),
        ("1,2,3,4", "Split it"),
        ({"depth": 1}, "lacks the column 'colour'"),
        ({**row, "mass": "heavy"}, "'heavy' in the column 'mass'"),
        ({**row, "ripe": 2}, "column 'ripe'"),
        *(({**row, "made": date}, "column 'made'") for date in dates),
    ):
        with pytest.raises(ValueError, match=message):
            predict(bad)


def test_python_takes_dates_as_devices_have_them():
    model, rows = case("balanced")
    predict = imported(model.export("python"))["predict"]
    moment = datetime.datetime(2024, 2, 29, 6, 30, 5)
    wanted = model.predict({**rows[0], "made": str(moment)}).distance[0]
    for date in (moment, tuple(moment.timetuple()), moment.isoformat(), f"{moment}+00:00"):
        assert predict({**rows[0], "made": date}).distance == pytest.approx(wanted, rel=1e-12)


def test_python_matches_a_pandas_row_by_name():
    model, rows = case("balanced")
    predict = imported(model.export("python"))["predict"]
    backwards = pd.Series({name: rows[0][name] for name in model.columns[::-1]})
    assert predict(backwards).distance == predict(rows[0]).distance


def test_python_takes_pandas_gaps_and_durations():
    table = pd.DataFrame({"n": [1, 2, None, 8, 9], "t": pd.to_timedelta([1, 2, 3, 8, 9], "h")})
    model = nearkin.fit(table := table.astype({"n": "Int64"}), list("aaabb"), k=1)
    predict = imported(model.export("python"))["predict"]
    assert [predict(row).distance for _, row in table.iterrows()] == [0] * 5


def test_both_languages_say_how_to_give_a_percentage():
    model = nearkin.fit({"damp": ["12%", "15%", "70%", "81%"]}, list("aabb"))
    assert all("0.45 for 45%" in model.export(language) for language in ("c", "python"))


def test_numbers_at_the_ends_of_floats_are_refused():
    model = nearkin.fit({"a": [1.5, 2, 7, 9], "b": [1e300, 2e300, 8e300, 9e300]}, list("aabb"))
    with pytest.raises(InputError, match="values of 'b' are too large"):
        model.export("c")


def test_dates_in_c(tmp_path):
    case("balanced")[0].export("c", tmp_path / "fruit.h")
    days = [datetime.date(1899, 12, 25) + datetime.timedelta(n) for n in range(0, 80_000, 331)]
    calls = "".join(f'printf("%g ", fruit_date({d.year}, {d.month}, {d.day}));' for d in days)
    (tmp_path / "main.c").write_text(
        f'#include <stdio.h>\n#include "fruit.h"\nint main(void) {{ {calls} }}\n'
    )
    run([*C99, "main.c", "-o", "main"], tmp_path)
    printed = list(map(int, run([str(tmp_path / "main")], tmp_path).split()))
    assert printed == [(day - datetime.date(1970, 1, 1)).days for day in days]


def test_a_sensor_frame_keeps_its_readings_that_never_changed(tmp_path):
    rows = [{"dead": 0, **row} for row in grid(40, 0, values=9)]
    model = nearkin.fit(rows, label="kind", k=1, scale="minmax", metric="euclidean")
    assert list(model.left_out) == ["dead"]
    predict, wanted = imported(model.export("python"))["predict"], model.predict([0, 4, 5, 6])
    assert predict([0, 4, 5, 6]).distance == predict([4, 5, 6]).distance
    assert predict([0, 4, 5, 6]).distance == pytest.approx(wanted.distance[0])
    rows.append({**dict.fromkeys(rows[0]), "dead": 0})
    assert_agree(in_c([(model, rows)], tmp_path)[0], expected(model, rows))


@pytest.mark.parametrize("name", NEEDING_DOUBLE)
def test_single_precision_is_refused_where_it_would_mislead(name, tmp_path, capsys):
    model, _ = case(name)
    with pytest.raises(ValueError, match="too coarse for 'x0'"):
        imported(model.export("python"), single=True)
    model.save(tmp_path / "wide.kin")
    assert main(["export", str(tmp_path / "wide.kin"), "-o", str(tmp_path / "wide.h")]) == 0
    assert "Single precision cannot hold the values of 'x0'" in capsys.readouterr().err
    command = [tool("gcc"), "-DWIDE_SINGLE=1", "-fsyntax-only", tmp_path / "wide.h"]
    assert b"needs double precision" in subprocess.run(command, capture_output=True).stderr


def test_the_robot_fits_a_small_heap(views, tmp_path):
    """Compiling included, and with pointers twice as wide as a board's."""
    rows = views.fitted.examples.cells.tolist()
    assert_agree(in_micropython(views, rows, tmp_path, heap="96K"), expected(views, rows))


_SKETCH = """
#include <avr/io.h>
#include <avr/sleep.h>
#include <stdio.h>
#include "views.h"
#include "fruit.h"

static int put(char c, FILE *)
{{
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = c;
    return 0;
}}

int main()
{{
    UCSR0B = _BV(TXEN0);
    fdevopen(put, NULL);
    {calls}
    sleep_mode();
}}
"""


def test_two_models_on_a_simulated_arduino_uno(views, tmp_path):
    tool("simavr")
    fruit, rows = case("condensed")
    views.export("c", tmp_path / "views.h")
    fruit.export("c", tmp_path / "fruit.h")
    frames = [*(views.fitted.examples.cells[::5] + np.arange(16) % 3).tolist(), [3] * 15 + [300]]
    rows = [{**row, "made": "2024-02-03"} for row in rows[20:60] if None not in row.values()][:6]
    calls = [
        f"{{ const float n[] = {{{str(frame)[1:-1]}}}; puts(views_predict(n).prediction); }}"
        for frame in frames
    ] + [
        f"{{ const float n[] = {{{r['depth']}, {r['mass']}, fruit_date(2024, 2, 3), "
        f'{int(r["ripe"] == "yes")}}}; const char *t[] = {{"{r["colour"]}", "{r["shop"]}", '
        f'"{r["grade"]}"}}; puts(fruit_predict(n, t).prediction); }}'
        for r in rows
    ]
    (tmp_path / "sketch.cpp").write_text(_SKETCH.format(calls="\n".join(calls)))
    build = ["avr-g++", "-mmcu=atmega328p", "-Os", "-std=gnu++11", *STRICT, "sketch.cpp"]
    run([*build, "-o", "sketch.elf"], tmp_path)
    simulate = ["simavr", "-m", "atmega328p", "-f", "16000000", "sketch.elf"]
    printed = subprocess.run(simulate, cwd=tmp_path, capture_output=True, timeout=60).stderr
    wanted = [*views.predict(frames).prediction, *fruit.predict(rows).prediction]
    assert re.findall(r"m([a-z-]+)\.", printed.decode()) == wanted


def test_the_c_program_in_the_manual(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "devices.md").read_text()
    (tmp_path / "main.c").write_text(re.search(r"```c\n(.*?)```", manual, re.DOTALL)[1])
    nearkin.fit("example:robot", label="situation", keep=12).export("c", tmp_path / "views.h")
    run([*C99, "main.c", "-o", "main", "-lm"], tmp_path)
    assert run([str(tmp_path / "main")], tmp_path) == b"Stop!\n"
