import numpy as np
import pytest

import nearkin
from nearkin.validation import choosing, crossing
from nearkin.validation.separation import shuffled
from nearkin.validation.spaces import Spaces
from tests.api.tables import TEXTBOOK, blobs, column


def separation_of(rows, labels, **options):
    return nearkin.fit(rows, labels, k=1, **TEXTBOOK, **options).fitted.problem.separation


@pytest.mark.parametrize("options", [{}, TEXTBOOK])
def test_copies_leave_together(options):
    model = nearkin.fit(column(0, 0, 10, 10, 21, 21, 33, 33), list("aabbaabb"), k=1, **options)
    assert model.score.accuracy == 0


@pytest.mark.parametrize("order", ["shuffled", "by label", "by column"])
def test_rows_that_repeat_by_chance_are_fresh(order):
    random = np.random.default_rng(0)
    flags = random.random(1000) < 0.5
    labels = flags ^ (random.random(1000) < 0.05)
    rows = np.argsort(
        {"shuffled": random.random(1000), "by label": labels, "by column": flags}[order]
    )
    model = nearkin.fit({"flag": np.where(flags, "yes", "no")[rows]}, labels[rows])
    assert model.score.accuracy == pytest.approx(np.mean(flags == labels), abs=0.002)
    assert "fresh observations" in model.score.method


def test_related_columns_of_few_values_also_repeat_by_chance():
    random = np.random.default_rng(0)
    trait = random.normal(size=(1500, 1))
    rows = (trait + random.normal(size=(1500, 4)) * 0.5 > 0).astype(int)
    assert separation_of(rows, random.integers(0, 2, 1500)).copies is None


@pytest.mark.parametrize("options", [{}, {"k": 3, **TEXTBOOK}])
def test_a_few_sorted_irises_score_as_when_shuffled(options):
    rows, labels = pytest.importorskip("sklearn.datasets").load_iris(return_X_y=True)
    few = np.arange(150) % 50 < 5
    rows, labels, order = rows[few], labels[few], np.random.default_rng(0).permutation(15)
    score = nearkin.fit(rows, labels, **options).score
    assert score.accuracy == nearkin.fit(rows[order], labels[order], **options).score.accuracy > 0.7


def test_a_tiny_table_is_scored_about_as_it_does():
    rows, labels = pytest.importorskip("sklearn.datasets").load_iris(return_X_y=True)
    gaps = []
    for seed in range(30):
        few = np.random.default_rng(seed).random((3, 50)).argsort().ravel() < 5
        model = nearkin.fit(rows[few], labels[few])
        gaps.append(model.score.accuracy - np.mean(model.predict(rows[~few]) == labels[~few]))
    assert abs(np.mean(gaps)) < 0.04


def random_labels(kind, seed):
    random = np.random.default_rng(seed)
    labels = np.arange(120) // 60
    table = {f"x{n}": random.normal(size=120) for n in range(30 if kind == "wide" else 4)}
    if kind == "id":
        table["number"] = np.cumsum(random.integers(1, 4, 120))
    if kind == "categories":
        table["town"] = np.char.add("t", random.integers(0, 40, 120).astype(str))
    if kind == "few values":
        table = {
            name: np.digitize(cells, [-0.8, -0.25, 0.25, 0.8]) for name, cells in table.items()
        }
    rows = np.arange(120).repeat(3 if kind in ("copies", "few values") else 1)
    return {name: cells[rows] for name, cells in table.items()}, labels[rows]


@pytest.mark.parametrize("kind", ["wide", "copies", "id", "categories", "few values"])
def test_random_labels_score_as_chance(kind):
    scores = [nearkin.fit(*random_labels(kind, seed)).score.accuracy for seed in range(3)]
    assert 0.4 < np.mean(scores) < 0.57


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("rule", ["none", "copies", "groups", "window"])
def test_no_scored_row_has_a_say_in_its_own_settings(monkeypatch, rule, large):
    if large:
        monkeypatch.setattr(crossing, "LARGE_ROWS", 50)
        monkeypatch.setattr(crossing, "COSTLY_ROWS", 50)
    rows, labels = blobs(300)
    if rule == "copies":
        rows[200:], labels[200:] = rows[:100], labels[:100]
    options = {"groups": {"group": np.arange(300) // 2}, "window": {"ordered": 2}}.get(rule, {})
    problem = nearkin.fit(rows, labels, feature_weights="learnt", **options).fitted.problem
    panels, taught, transform = [], {}, Spaces.transform

    def choose(panel, advance):
        panels.append(np.concatenate([panel.judges, *(trial.examples for trial in panel.trials)]))
        return choosing.choose(panel, advance)

    def learn(spaces, settings):
        learnt = transform(spaces, settings)
        taught[id(learnt)] = learnt, spaces.rows
        return learnt

    monkeypatch.setattr(crossing, "choose", choose)
    monkeypatch.setattr(Spaces, "transform", learn)
    folds = crossing.cross(problem).folds
    assert sum(len(own) for _, own in folds) == (pytest.approx(75, abs=15) if large else 300)
    for (choice, own), heard in zip(folds, panels[-len(folds) :], strict=True):
        for others in (heard, taught[id(choice.transform)][1]):
            assert len(others)
            assert not problem.separation.close(own, others).any()


def test_every_row_of_a_rare_label_is_scored_in_a_large_table():
    rows, labels = blobs(3200)
    labels = np.where(np.arange(3200) < 3, "rare", labels.astype(str))
    assert nearkin.fit(rows, labels).score.per_label["rare"].rows == 3


@pytest.mark.parametrize("groups", [2, 3, 5, 7])
def test_a_few_groups_are_enough_to_choose_and_score(groups):
    rows = np.random.default_rng(0).normal(size=(420, 12))
    model = nearkin.fit(rows, rows[:, 0] > 0, group=np.arange(420) % groups)
    assert (model.settings.feature_weights, model.score.rows) == ("learnt", 420)
    # With two groups, none is left to choose by once one is scored and one is learnt from.
    assert model.score.accuracy > (0.9 if groups > 2 else 0.65)


def test_the_score_foretells_new_rows():
    model, (rows, labels) = nearkin.fit(*blobs(3200)), blobs(4000, seed=1)
    low, high = model.score.interval
    assert low < np.mean(model.predict(rows).label == labels) < high < low + 0.08


def test_groups_leave_together():
    random = np.random.default_rng(0)
    people = random.permutation(np.arange(40).repeat(6))
    rows = random.normal(size=(40, 4))[people] + random.normal(size=(240, 4)) * 0.05
    table = {**{f"x{n}": rows[:, n] for n in range(4)}, "who": people, "ill": people % 2}
    assert nearkin.fit(table, label="ill", ignore="who").score.accuracy > 0.95
    grouped = nearkin.fit(table, label="ill", group="who")
    assert grouped.score.accuracy < 0.7
    assert np.ptp(grouped.score.interval) > 0.2
    assert "who" not in grouped.columns


@pytest.mark.parametrize("clock", [False, True])
def test_a_recording_is_not_scored_as_if_shuffled(clock):
    random = np.random.default_rng(0)
    noise = random.normal(size=(1230, 6))
    rows = np.lib.stride_tricks.sliding_window_view(noise, 31, axis=0).mean(axis=2)
    if clock:
        rows = np.column_stack([np.arange(1200) * 1e-5, rows])
    labels = random.integers(0, 2, 60).repeat(20)
    options = {"k": 1, **TEXTBOOK}
    assert nearkin.fit(rows, labels, ordered=False, **options).score.accuracy > 0.9
    assert nearkin.fit(rows, labels, **options).score.accuracy < 0.65
    assert separation_of(rows, labels, ordered=7).window == 7


def test_a_recording_is_scored_whole_if_a_fold_would_miss_a_label():
    rows, labels = blobs(3200)
    assert nearkin.fit(rows, labels, ordered=20).score.rows == 800
    labels[1000:1200] = 3
    assert nearkin.fit(rows, labels, ordered=20).score.rows == 3200


def test_sorted_tables_are_not_recordings():
    rows, labels = blobs(600, apart=9)
    grid = np.indices((4, 4, 4, 5)).reshape(4, -1).T
    for order in (np.argsort(labels), np.argsort(rows[:, 0]), np.lexsort((rows[:, 0], labels))):
        for width in (1, 2, 4):
            assert separation_of(rows[order, :width], labels[order]).window == 0
    assert separation_of(grid, grid.sum(axis=1) > 6).window == 0
    assert separation_of(rows, labels, ordered=True).window > 0


def test_the_wall_following_robot(shared_data):
    options = {"label": "OUTPUT", "k": 1, **TEXTBOOK}
    path = shared_data / "wall_following.csv.gz"
    model = nearkin.fit(path, **options)
    assert 10 <= model.fitted.problem.separation.window <= 40
    assert model.score.accuracy < nearkin.fit(path, ordered=False, **options).score.accuracy - 0.04


def test_the_copies_among_red_wines(shared_data):
    score = nearkin.fit(shared_data / "wine_red.csv", label="quality", k=1, **TEXTBOOK).score
    assert score.accuracy < 0.55
    assert "copies (240 " in score.method


@pytest.mark.parametrize(("count", "values"), [(200, 3), (200, 10**6), (30_000, 4)])
def test_the_shuffle_ignores_the_order_of_rows_and_columns_and_their_units(count, values):
    random = np.random.default_rng(0)
    cells, labels = random.integers(values, size=(count, 8)) * 1.0, random.integers(2, size=count)
    cells[random.random(cells.shape) < 0.05] = np.nan
    rows, columns = random.permutation(count), random.permutation(8)
    others = (cells * random.uniform(0.1, 1000, 8))[np.ix_(rows, columns)]
    one, other = shuffled(cells, labels), rows[shuffled(others, labels[rows])]
    np.testing.assert_array_equal(cells[one], cells[other])
    np.testing.assert_array_equal(labels[one], labels[other])


@pytest.mark.parametrize("count", [60, 120, 500])
def test_people_who_share_a_height_and_weight_are_seldom_taken_for_copies(count):
    def taken_for_copies(seed, copied):
        random = np.random.default_rng(seed)
        labels = random.integers(0, 2, count)
        rows = random.normal(np.array([[165, 62], [178, 78]])[labels], [7, 10]).round()
        again = np.r_[:count, : int(copied * count)]
        return separation_of(rows[again], labels[again]).copies is not None

    assert sum(taken_for_copies(seed, 0) for seed in range(20)) <= 2
    assert all(taken_for_copies(seed, 0.5) for seed in range(5))
