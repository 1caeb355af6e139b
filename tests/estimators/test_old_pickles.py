"""`pickles-0.1.0.xz` is `fitted()` as pickled by release 0.1.0, with the answers that it gave."""

import lzma
import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import nearkin

STORED = Path(__file__).with_name("pickles-0.1.0.xz")
ROWS = np.arange(480.0).reshape(160, 3) ** 2 % 7
LABELS, QUERIES = np.arange(160) % 3, ROWS[:9] + 0.1


def answers(model):
    if hasattr(model, "predict_proba"):
        return model.predict_proba(QUERIES)
    if hasattr(model, "explain"):
        return model.predict(QUERIES).probabilities
    return model.predict(QUERIES) if hasattr(model, "predict") else model.kneighbors(QUERIES)


def fitted():
    """A model of each kind; answering first fills whatever they cache."""
    classifier = nearkin.KNeighborsClassifier
    return {
        "classifier": classifier(class_weight="balanced").fit(ROWS, LABELS, 1 + LABELS),
        "mahalanobis": classifier(metric="mahalanobis").fit(ROWS, LABELS),
        "sparse": classifier().fit(sparse.csr_array(ROWS), LABELS),
        "radius": nearkin.RadiusNeighborsClassifier(3).fit(ROWS, LABELS),
        "regressor": nearkin.KNeighborsRegressor().fit(ROWS, LABELS),
        "unsupervised": nearkin.NearestNeighbors().fit(ROWS),
        "cv": nearkin.KNeighborsClassifierCV().fit(ROWS, LABELS),
        "auto": nearkin.AutoKNNClassifier().fit(ROWS, LABELS),
        "model": nearkin.fit(ROWS, LABELS),
    }


@pytest.fixture
def stored():
    return pickle.loads(lzma.decompress(STORED.read_bytes()))


def test_each_gives_the_answers_that_it_gave(stored):
    assert stored.keys() == fitted().keys()
    for name, (model, expected) in stored.items():
        np.testing.assert_allclose(answers(model), expected, atol=1e-12, err_msg=name)


def test_they_can_be_added_to_and_saved(stored, tmp_path):
    classifier, model = stored["classifier"][0], stored["model"][0]
    assert classifier.partial_fit([[50, 50, 50]] * 5, [3] * 5).predict([[50, 50, 49]]) == [3]
    assert "voted" in str(model.explain(QUERIES[0]))
    assert "Honest score" in str(model)
    model.add(QUERIES, LABELS[:9])
    model.save(tmp_path / "again.kin")
    np.testing.assert_array_equal(answers(nearkin.load(tmp_path / "again.kin")), answers(model))
