import numpy as np
import pytest
from sklearn import datasets

import nearkin
from nearkin.auditing import neighbourhoods as searching
from nearkin.auditing.mislabels import judge, judging
from nearkin.auditing.mislabels.border import SATURATION, border_scores
from nearkin.auditing.mislabels.nearby import STRETCH, kriging_weights, nearby_scores
from nearkin.auditing.mislabels.weighing import Evidence, first_belief, refine
from nearkin.files import load_table
from tests.auditing.tables import blobs, by_kind, with_changed_labels


def flagged(X, y, **options):
    chances = np.zeros(len(y))
    for near in searching.neighbourhoods(X, y):
        chances[near.members] = judge(near, **options).chance[near.case_of]
    return set(np.flatnonzero(chances > 0.5).tolist())


@pytest.mark.parametrize("labels", [2, 3, 14])
def test_finds_changed_labels_and_suggests_the_true_ones(labels):
    X, y = blobs(600, 14, labels, apart=8)
    given, wrong = with_changed_labels(y)
    audit = nearkin.audit(X, given)
    assert set(audit.suspect_rows.tolist()) == wrong
    assert (audit.suggested_labels == y[audit.suspect_rows]).all()
    assert (np.diff(audit.suspect_chances) <= 0).all()
    neighbours = by_kind(audit)["wrong-labels"].figures["neighbours"]
    assert np.mean(y[neighbours] == y[audit.suspect_rows, None]) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_clean_table_has_nothing_to_mend(seed):
    audit = nearkin.audit(*blobs(500, 6, apart=7, seed=seed))
    assert [finding for finding in audit.findings if finding.severity != "note"] == []


@pytest.mark.parametrize("apart", [0, 2])
def test_overlap_is_not_taken_for_wrong_labels(apart):
    assert len(flagged(*blobs(1500, 4, 2, apart))) <= 10


def test_real_digits():
    X, y = datasets.load_digits(return_X_y=True)
    given, wrong = with_changed_labels(y)
    assert len(flagged(X, given) ^ wrong) <= 8


def test_useless_columns_do_not_hide_wrong_labels():
    rng = np.random.default_rng(0)
    X = rng.random((1500, 14))
    given, wrong = with_changed_labels(((X[:, 0] > 0.5) ^ (X[:, 1] > 0.5)).astype(int))
    assert len(set(nearkin.audit(X, given).suspect_rows.tolist()) ^ wrong) <= 25


def test_the_mislabelled_robot_view_is_ranked_first():
    table = load_table("example:robot")
    labels = [table.column("situation").show(row) for row in range(len(table))]
    assert not len(nearkin.audit(table.without(["situation"]), labels).suspect_rows)
    audit = nearkin.audit(table.without(["situation"]), ["wall-ahead", *labels[1:]])
    assert (audit.suspect_rows.tolist(), audit.suggested_labels.tolist()) == ([0], ["open"])


def test_copies_do_not_vouch_for_a_wrong_label():
    X, y = blobs(apart=8)
    y[0] = (y[0] + 1) % 3
    rows = np.r_[:300, [0] * 9]
    assert flagged(X[rows], y[rows]) == {0, *range(300, 309)}
    assert flagged(X[rows], y[rows], fresh_copies=True) == set()


def test_positions_count_unlabelled_rows():
    X, y = blobs(apart=8)
    labels = ["abc"[label] for label in y]
    labels[:5] = [""] * 5
    labels[40] = "abc"[y[40] - 1]
    assert nearkin.audit(X, labels).suspect_rows.tolist() == [40]


def test_a_large_table_is_judged_in_parts_and_from_a_sample(monkeypatch):
    monkeypatch.setattr(searching, "PART_SIZE", 500)
    monkeypatch.setattr(judging, "SAMPLE", 300)
    X, y = blobs(1200, apart=9)
    given, wrong = with_changed_labels(y)
    parts = searching.neighbourhoods(X, given)
    assert [np.bincount(part.labels).min() > 100 for part in parts] == [True] * 3
    found = flagged(X, given)
    assert found <= wrong
    assert len(found) >= 0.9 * len(wrong)


def test_distance_scores_are_the_mean_closeness_of_a_labels_nearest():
    (near,) = searching.neighbourhoods(*blobs(80, apart=2))
    cases, candidates = np.arange(80), np.tile(np.arange(3), (80, 1))
    kriging = kriging_weights(near, cases)
    scores = nearby_scores(near, cases, candidates, np.ones(80), kriging)
    distances = near.distances + 0.05 * np.median(near.distances[:, -1])
    for case, label in np.ndindex(80, 3):
        own = near.labels[near.nearest[case]] == label
        closeness = STRETCH * np.log(distances[case, -1] / distances[case, own])
        expected = [
            closeness[:1].sum(),
            closeness[:4].sum() / 4,
            STRETCH * kriging[case, own].sum(),
        ]
        np.testing.assert_allclose(scores[case, label, 2:], expected, atol=1e-4)


def test_the_border_leaves_each_point_out():
    X, y = blobs(60, 6, 2, apart=2)
    scores = border_scores(X, y, np.ones(60))
    refitted = [border_scores(X, y, 1.0 * (np.arange(60) != row))[row] for row in range(60)]
    np.testing.assert_allclose(scores, refitted, atol=0.03 * SATURATION)


def test_weights_and_the_rate_of_slips_are_recovered():
    rng = np.random.default_rng(0)
    scores, weights = rng.standard_normal((8000, 3, 2)) * 3, np.array([1.5, 0.5])
    truth = (scores @ weights + rng.gumbel(size=(8000, 3))).argmax(axis=1)
    given, _ = with_changed_labels(truth, 0.1)
    evidence, usual = Evidence(scores, np.tile(np.arange(3), (8000, 1)), given), np.ones(2)
    belief = refine(first_belief(usual, 3), evidence, np.ones(8000), usual)
    np.testing.assert_allclose(belief.weights, weights, atol=0.15)
    np.testing.assert_allclose(belief.slips, 0.05, atol=0.012)


@pytest.mark.parametrize("share", [0.03, 0.15])
def test_a_rare_label_that_the_columns_cannot_explain_is_not_taken_for_slips(share):
    rng = np.random.default_rng(1)
    assert flagged(rng.standard_normal((1000, 5)), (rng.random(1000) < share) * 1) == set()


def test_a_lone_suspect_may_be_merely_odd_but_many_are_slips():
    X, y = blobs(300, apart=12)
    (alone,) = nearkin.audit(X, with_changed_labels(y, 1 / 300)[0]).suspect_chances
    among_many = nearkin.audit(X, with_changed_labels(y, 0.1)[0]).suspect_chances
    assert 0.5 < alone < 0.8 < 0.95 < among_many[0] <= 0.99
