import itertools
import json
import subprocess
import sys

import numpy as np
import pytest

import nearkin
from nearkin.auditing.balance import can_win
from nearkin.auditing.spelling import misspellings
from tests.auditing.tables import ODD_TABLES, blobs, by_kind

pytestmark = pytest.mark.filterwarnings("error")

TEXTBOOK = {"scale": "none", "metric": "euclidean", "weights": "uniform"}


def test_the_robots_views():
    found = by_kind(nearkin.audit("example:robot", label="situation"))
    assert found["copies"].figures["different"] == 24
    assert list(map(len, found["copies"].figures["groups"])) == [3] * 5
    figures = found["no-reading"].figures
    assert (figures["value"], figures["cells"], figures["capped"]) == (400, 12, True)
    assert "cannot-win" not in found


@pytest.mark.parametrize(("k", "kind"), [(34, "cannot-win"), (21, "outvoted-labels")])
def test_the_robots_gaps_lose_at_a_large_k(k, kind):
    found = by_kind(nearkin.audit("example:robot", label="situation", k=k, **TEXTBOOK))
    assert found[kind].figures["labels"] == ["gap-left", "gap-right"]
    assert found["no-reading"].severity == "serious"


def test_candy(shared_data):
    found = by_kind(nearkin.audit(shared_data / "candy.tsv", label="Type of Candy"))
    assert found["misspelt-categories"].figures["spellings"] == {"orsnge": "orange"}
    assert found["copies"].figures["copies"] == 15
    assert found["lone-labels"].figures["labels"] == ["cookie"]
    # Skittles without their S are outvoted in the plain view, but the model knows them.
    assert "wrong-labels" not in found or len(found["wrong-labels"].rows) <= 2


def test_can_win_agrees_with_trying_every_vote():
    rng = np.random.default_rng(0)
    for _ in range(200):
        counts, weights = rng.integers(1, 6, 3), rng.choice([1.0, 1.5, 3.0], 3)
        k = rng.integers(1, counts.sum() + 1)
        votes = [v * weights for v in itertools.product(*map(range, counts + 1)) if sum(v) == k]
        assert can_win(0, counts, weights, k) == any(v[0] == v.max() for v in votes)


@pytest.mark.parametrize(
    ("typed", "right"),
    [
        *[("orsnge", "orange"), ("yelow", "yellow"), ("bleu", "blue"), ("redd", "red")],
        *[("wall ahead", "wall-ahead"), ("versicolour", "versicolor"), ("jalapeno", "jalapeño")],
    ],
)
def test_slips_are_recognised(typed, right):
    assert misspellings(["other", typed, right], np.array([50, 2, 20])) == {1: 2}


@pytest.mark.parametrize(
    ("rare", "common"),
    [
        *[("female", "male"), ("atypical", "typical"), ("Iraq", "Iran"), ("Zambia", "Gambia")],
        *[("Iceland", "Ireland"), ("type a", "type s"), ("stage iii", "stage ii"), ("AB+", "AB-")],
        *[("grade 11", "grade 1"), ("<50K", ">50K"), ("cat", "car"), ("XXXL", "XXL")],
        *[("1-2 years", "12 years"), ("male", "mole")],
    ],
)
def test_different_words_are_left_alone(rare, common):
    assert misspellings([rare, common], np.array([2, 20])) == {}


def test_two_common_spellings_are_two_words():
    assert misspellings(["trail", "trial"], np.array([15, 20])) == {}


def test_copies_near_copies_and_conflicts():
    X, y = blobs(400, 8)
    X = np.vstack([X, X[[3, 7]], X[[11]] + 1e-3])
    found = by_kind(nearkin.audit(X, [*y, y[3], (y[7] + 1) % 3, y[11]]))
    assert found["copies"].figures["groups"] == [[3, 400], [7, 401]]
    assert found["conflicting-copies"].rows.tolist() == [7, 401]
    assert found["near-copies"].figures["pairs"] == [[11, 402]]


@pytest.mark.parametrize("columns", [1, 2, 5])
def test_chance_makes_no_near_copies(columns):
    assert "near-copies" not in by_kind(nearkin.audit(*blobs(1000, columns), k=5, **TEXTBOOK))


def test_repeats_that_chance_explains_are_only_notes():
    rng = np.random.default_rng(0)
    answer = rng.random(1000) < 0.5
    audit = nearkin.audit({"answer": answer}, answer ^ (rng.random(1000) < 0.05))
    assert {finding.severity for finding in audit.findings} == {"note"}
    assert not any(finding.changes for finding in audit.findings)


def test_rows_shared_with_the_test():
    X, y = blobs()
    found = by_kind(nearkin.audit(X[:200], y[:200], test=X[190:]))["shared-with-test"]
    assert found.rows.tolist() == list(range(190, 200))
    assert found.figures["test_rows"] == list(range(10))
    assert (
        "No test row is among the examples." in nearkin.audit(X[:200], y[:200], test=X[200:]).notes
    )


def test_unbalanced_labels():
    X, y = blobs(600, labels=2)
    kept = (y == 0) | (np.arange(600) < 40)
    found = by_kind(nearkin.audit(X[kept], y[kept]))["unbalanced-labels"]
    assert (found.severity, found.figures["ratio"]) == ("warning", 300 / (y[:40] == 1).sum())


def test_swamping_and_idle_columns():
    X, y = blobs()
    table = {"grams": X[:, 0] * 1000, "b": X[:, 1], "c": X[:, 2], "fixed": ["x"] * 300}
    found = by_kind(nearkin.audit(table, y, k=3, **TEXTBOOK))
    swamping = found["swamping-column"]
    assert (swamping.severity, swamping.figures["column"]) == ("serious", "grams")
    assert swamping.figures["share"] > 0.99
    assert set(found["idle-columns"].figures["shares"]) == {"b", "c", "fixed"}
    assert by_kind(nearkin.audit(table, y))["swamping-column"].severity == "note"


def test_the_share_of_a_no_reading_value_is_that_over_all_pairs():
    X, y = blobs(100, 2, 2)
    X[:6, 0] = 99
    squares = (X[:, None] - X) ** 2
    expected = 2 * squares[:6, :, 0].sum() / squares.sum()
    found = by_kind(nearkin.audit(X, y))["no-reading"]
    assert found.figures["share"] == pytest.approx(expected)
    assert found.rows.tolist() == list(range(6))


@pytest.mark.parametrize("kind", ["category", "number"])
def test_a_column_that_gives_the_label_away(kind):
    X, y = blobs(apart=2)
    leak = np.array(["ward", "home", "gone"])[y] if kind == "category" else y + X[:, 3] / 50
    audit = nearkin.audit({"a": X[:, 0], "b": X[:, 1], "outcome": leak}, y)
    assert (audit.findings[0].kind, audit.findings[0].figures["column"]) == ("leak", "outcome")


def test_an_easy_task_has_no_leak():
    assert "leak" not in by_kind(nearkin.audit(*blobs(labels=2, apart=20)))


def test_an_isolated_example_is_named_with_its_odd_column():
    X, y = blobs()
    X[17, 2] = 60
    found = by_kind(nearkin.audit(X, y))["isolated"]
    assert found.rows.tolist() == [17]
    assert found.details.lines[0][-1].startswith("column 3: 60,")


def test_groups_of_unfamiliar_rows_each_get_a_row_to_label():
    X, y = blobs(700)
    new = X[400:].copy()
    new[:40] = np.random.default_rng(1).standard_normal((40, 4)) + 25
    new[40:50] = np.random.default_rng(2).standard_normal((10, 4)) - 25
    figures = by_kind(nearkin.audit(X[:400], y[:400], new=new))["unfamiliar-rows"].figures
    assert figures["groups"] == [list(range(40)), list(range(40, 50))]
    assert figures["label_next"][0] < 40 <= figures["label_next"][1] < 50
    assert len(set(figures["label_next"])) == 5


@pytest.mark.parametrize("name", ODD_TABLES)
def test_odd_tables_get_an_audit_in_words_and_json(name):
    X, y, options = ODD_TABLES[name]
    audit = nearkin.audit(X, y, test=X, new=X, **options)
    kinds = [
        f["kind"] for f in json.loads(json.dumps(audit.to_dict(), allow_nan=False))["findings"]
    ]
    assert "shared-with-test" in kinds
    assert "nan" not in str(audit).split()


def test_arrays_need_numpy_alone():
    program = (
        "import sys, nearkin; from tests.auditing.tables import blobs\n"
        "print(nearkin.audit(*blobs()))\n"
        "assert not {'scipy', 'sklearn', 'numba', 'polars', 'jinja2'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_a_spelling_that_recurs_is_meant():
    assert misspellings(["trial", "trail"], np.array([320, 80])) == {}
    assert misspellings(["trial", "trail"], np.array([320, 4])) == {1: 0}


def test_names_are_not_slips_for_other_names():
    others = [
        "".join(letters) for letters in np.random.default_rng(0).choice([*"bdgkmprt"], (30, 8))
    ]
    texts = ["Maria", "Marie", "Anne Sophie", "Anne-Sophie", *others]
    assert misspellings(texts, np.array([6, 1, 4, 1, *[1] * 30])) == {3: 2}


def test_a_table_of_one_label_is_not_called_sound():
    assert by_kind(nearkin.audit(blobs(40)[0], ["x"] * 40))["one-label"].severity == "serious"


def test_a_table_in_parts_finds_company_and_near_copies_across_them(monkeypatch):
    monkeypatch.setattr("nearkin.auditing.neighbourhoods.PART_SIZE", 500)
    X, y = blobs(2000, 12)
    X[1000:1200], y[1000:1200] = X[:200] + 1e-4, y[:200]
    X[1990:1998] = np.repeat(np.eye(12)[:4], 2, axis=0) * 60 + X[1990:1998] / 2
    X[1999] = -60 * np.eye(12)[5]
    findings = by_kind(nearkin.audit(X, y, cap="none"))
    assert findings["isolated"].rows.tolist() == [1999]
    assert findings["near-copies"].severity == "warning"
    assert "one pair in 4" in findings["near-copies"].effect
