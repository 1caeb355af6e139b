"""`keep`: few real examples that answer well, and a score and calibration that can be believed."""

import json

import numpy as np
import pytest

import nearkin
from nearkin import InputError
from nearkin.cli import main
from nearkin.validation import prototypes
from nearkin.validation.condensing import Condenser

PLAIN = {"scale": "none", "metric": "euclidean"}
ONE = {**PLAIN, "k": 1, "weights": "uniform"}


def chequers(count, seed, noise=0.0):
    """Nine squares of alternating labels, which a random few examples cover badly."""
    rng = np.random.default_rng(seed)
    rows = rng.uniform(0, 3, (count, 2))
    return rows, (rows.astype(int).sum(axis=1) + (rng.random(count) < noise)) % 2


def accuracy(model, rows, labels):
    return (model.predict(rows).label == labels).mean()


@pytest.fixture(scope="module")
def condensed():
    return nearkin.fit(*chequers(3200, 0), keep=40, **PLAIN)


def test_kept_examples_beat_a_random_few(condensed):
    rows, labels = chequers(3200, 0)
    random = nearkin.fit(rows[:40], labels[:40], **ONE)
    test = chequers(3000, 1)
    assert accuracy(random, *test) < 0.82
    assert accuracy(condensed, *test) > 0.92


def test_kept_examples_are_real_rows_under_their_own_numbers(condensed):
    (rows, labels), examples = chequers(3200, 0), condensed.fitted.examples
    assert len(set(examples.row_numbers)) == 40
    np.testing.assert_array_equal(examples.cells, rows[examples.row_numbers])
    np.testing.assert_array_equal(examples.labels, labels[examples.row_numbers])
    nearest = condensed.explain(examples.cells[7]).neighbours[0]
    assert (nearest.row, nearest.distance) == (examples.row_numbers[7], 0)


def test_score_limit_and_sets_hold_on_new_rows(condensed):
    rows, labels = chequers(6000, 2)
    answers = condensed.predict(rows, sets=0.98)
    assert condensed.score.accuracy == pytest.approx((answers.label == labels).mean(), abs=0.035)
    assert 0.001 < answers.unsure.mean() < 0.04
    assert np.mean([label in held for label, held in zip(labels, answers.sets, strict=True)]) > 0.96


@pytest.mark.parametrize("pins", [ONE, PLAIN], ids=["pinned", "chosen"])
def test_random_labels_score_as_chance(pins):
    """On the rows that chose them, the kept examples do far better than that."""
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(400, 4)), rng.integers(2, size=400)
    model = nearkin.fit(rows, labels, keep=60, **pins)
    assert model.score.rows == 400
    assert model.score.accuracy < 0.57
    assert accuracy(model, rows, labels) > 0.62


@pytest.mark.parametrize("rule", ["copies", "groups", "window"])
def test_no_row_is_answered_by_examples_that_its_close_rows_helped_to_choose(rule, monkeypatch):
    rows, labels = chequers(240, 0)
    options = {"groups": {"group": np.arange(240) % 7}, "window": {"ordered": 3}}.get(rule, {})
    if rule == "copies":
        rows[120:], labels[120:] = rows[:120], labels[:120]
    problem = nearkin.fit(rows, labels, **ONE, **options).fitted.problem
    assert np.any(getattr(problem.separation, rule))
    condenser, pools = Condenser(problem, problem.default.settings, rows, 10), []
    choose = condenser.kept
    monkeypatch.setattr(condenser, "kept", lambda pool: pools.append(pool) or choose(pool))
    answered = []
    for positions, _, kept in condenser.rehearse(problem.rows, 1):
        answered += problem.rows[positions].tolist()
        assert set(kept) <= set(pools[-1])
        assert not problem.separation.close(problem.rows[positions], pools[-1]).any()
    assert sorted(answered) == list(range(240))


def test_the_gains_of_changes_in_turn_add_up():
    rng = np.random.default_rng(0)
    listed = np.array([rng.permutation(30)[:8] for _ in range(50)])
    lists = prototypes._Lists(
        listed, rng.uniform(1, 99, (50, 8)), rng.random((50, 8)) < 0.5, rng.random(50)
    )

    def contentment(kept):
        pulls = lists.pulls * np.isin(listed, kept)
        own = (pulls * lists.same_label).sum(axis=1) + prototypes.UNATTENDED
        return own / (pulls.sum(axis=1) + 1) @ lists.worth

    selection, kept = (
        prototypes._Selection(lists, np.zeros(30, int), np.arange(30) < 10),
        list(range(10)),
    )
    held = selection._pairs(np.array(kept))
    pulled, now = selection._pulled(held), contentment(kept)
    alone = [contentment([*kept, new]) - now for new in range(10, 30)]
    np.testing.assert_allclose(selection._gains(*pulled)[10:], alone, atol=1e-5)
    worth = [now - contentment(np.delete(kept, old)) for old in kept]
    np.testing.assert_allclose(selection._worth(held, *pulled)[:10], worth)
    added = selection._gains_in_turn(np.array([25, 12, 19]), *pulled, 1)
    steps = [contentment(kept + [25, 12, 19][:count]) for count in range(4)]
    np.testing.assert_allclose(added, np.diff(steps))
    dropped = selection._gains_in_turn(np.array([1, 0]), *pulled, -1)
    assert dropped.sum() == pytest.approx(contentment(kept[2:]) - now)


@pytest.mark.parametrize("seed", range(8))
def test_any_small_table_keeps_its_budget_and_every_label(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(3, 40))
    rows = rng.integers(rng.choice([2, 50]), size=(count, 2))
    labels = np.minimum(rng.geometric(0.5, count), count - 1)
    keep = int(rng.integers(len(set(labels)), count))
    model = nearkin.fit(rows, labels, keep=keep, **(ONE if seed % 2 else PLAIN))
    assert len(set(model.fitted.examples.row_numbers)) == keep
    assert model.fitted.examples.label_counts.all()
    assert f"Kept {keep} of {count} examples" in str(model)
    json.dumps(model.to_dict(), allow_nan=False)


def test_a_window_that_leaves_nothing_to_rehearse_with():
    model = nearkin.fit(*chequers(45, 0), keep=9, ordered=200)
    assert (len(model.fitted.examples), model.score.rows) == (9, 0)


def test_a_rare_label_is_kept_whole():
    rows, labels = chequers(1000, 0)
    rows[:5], labels[:5] = 5 + rows[:5] / 10, 2
    assert nearkin.fit(rows, labels, keep=90, **PLAIN).fitted.examples.label_counts[2] == 5


def test_noisy_labels_get_more_voters_when_there_is_room():
    model = nearkin.fit(*chequers(3000, 0, noise=0.25), keep=1500, **PLAIN)
    assert model.settings.k > 1


def test_curves_of_ranks_shrink_too():
    rows, labels = chequers(500, 0)
    whole, few = (
        nearkin.fit(rows**3, labels, keep=keep, **{**ONE, "scale": "rank"}, feature_weights="equal")
        for keep in (None, 20)
    )
    assert max(curve.shape[1] for curve in few.fitted.transform.curves) < 20
    np.testing.assert_allclose(
        few.fitted.transform.apply(rows**3), whole.fitted.features, atol=0.03
    )


def test_copies_do_not_waste_places():
    examples = nearkin.fit("example:robot", label="situation", keep=12, **ONE).fitted.examples
    assert len(np.unique(examples.cells, axis=0)) == 12


def test_it_can_be_saved_and_added_to(condensed, tmp_path):
    condensed.save(tmp_path / "model.kin")
    loaded = nearkin.load(tmp_path / "model.kin")
    assert loaded.to_dict() == condensed.to_dict()
    assert "before the last" not in loaded.score.method
    loaded.add([[9.0, 9.0]], [7])
    loaded.save(tmp_path / "model.kin")
    loaded = nearkin.load(tmp_path / "model.kin")
    assert loaded.explain([9.0, 9.0]).neighbours[0].row == 3200
    assert "before the last 1 example." in loaded.score.method


def test_the_command_reports_the_cost(tmp_path, capsys):
    fit = ["fit", "example:robot", "--label", "situation", "--k", "1", "--scale", "none", "--json"]
    assert main([*fit, "-o", str(tmp_path / "whole.kin")]) == 0
    whole = json.loads(capsys.readouterr().out)
    assert main([*fit, "-o", str(tmp_path / "few.kin"), "--keep", "8"]) == 0
    few = json.loads(capsys.readouterr().out)
    scores = {name: whole["score"][name] for name in ("accuracy", "balanced_accuracy")}
    assert (whole["condensed"], few["examples"]) == (None, 8)
    assert few["condensed"] == {"rows": 34, "kept": 8, **scores}


def test_a_budget_beyond_the_table_keeps_it_all():
    model = nearkin.fit(*chequers(20, 0), keep=500, **ONE)
    assert "All 20 examples are kept" in str(model)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": 1}, "Keep at least 2"),
        ({"keep": 4, "k": 5}, "k is 5, but only 4"),
        *(({"keep": bad}, "whole number") for bad in (0, 0.1, True, "ten")),
    ],
)
def test_impossible_budgets(options, message):
    with pytest.raises(InputError, match=message):
        nearkin.fit(*chequers(20, 0), **options)


def test_a_tenth_of_optdigits_costs_little(shared_data):
    examples, test = shared_data / "optdigits_train.csv.gz", shared_data / "optdigits_test.csv.gz"
    model = nearkin.fit(examples, label="digit", keep=382, always_answer=True, **ONE)
    digits = np.loadtxt(test, delimiter=",", skiprows=1)
    assert accuracy(model, digits[:, :-1], digits[:, -1]) > 0.98 - 0.015
