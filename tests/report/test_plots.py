import io

import numpy as np
import pytest
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

import nearkin
from nearkin import report
from nearkin.api import evaluate
from nearkin.report import measures, style
from nearkin.report.regions import regions
from tests.auditing.tables import blobs

pytestmark = pytest.mark.filterwarnings("error")

TEXTBOOK = {"scale": "none", "metric": "euclidean", "weights": "uniform"}
# Matplotlib would read the first as a broken formula, and keep the second out of a legend.
NAMES = np.array([r"$\bad{$", "_hidden", "plain"])


@pytest.fixture(scope="module")
def model():
    X, y = blobs(150, apart=3)
    return nearkin.fit(dict(zip([r"$\a{$", "b", "c", "d"], X.T, strict=True)), NAMES[y])


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.mark.parametrize("name", [name for name in report.__all__ if name.startswith("plot_")])
def test_each_plot_draws_on_the_given_axes_and_takes_text_literally(model, ax, name):
    assert getattr(report, name)(model, ax) is ax
    assert ax.has_data()
    ax.figure.savefig(io.BytesIO(), format="png", dpi=40)


def test_the_k_curve_is_the_honest_score(ax):
    X, y = blobs(150, apart=3)
    ks, scores = report.plot_k(nearkin.fit(X, y, k=4, **TEXTBOOK), ax).lines[0].get_data()
    assert 4 in ks
    expected = evaluate(X, y, k=list(ks)).scores
    np.testing.assert_allclose(scores, [expected[k].accuracy for k in ks])


def test_confusion_and_recall_show_the_models_score(model, ax):
    written = {
        text.get_position(): text.get_text() for text in report.plot_confusion(model, ax).texts
    }
    assert written == {(c, r): str(n) for (r, c), n in np.ndenumerate(model.score.confusion) if n}
    bars = report.plot_recall(model, Figure().subplots()).patches
    recalls = sorted((score.recall for score in model.score.per_label.values()), reverse=True)
    assert [bar.get_width() for bar in bars] == recalls


def test_with_two_columns_the_regions_are_the_models_own_answers():
    X, y = blobs(90, 2, apart=3)
    model = nearkin.fit({"a": X[:, 0] * 100, "b": X[:, 1]}, y)
    shown = regions(model.fitted, ["b", "a"])
    across, up = np.meshgrid(shown.xs, shown.ys)
    answers = model.predict({"b": across.ravel(), "a": up.ravel()}).label.reshape(up.shape)
    np.testing.assert_array_equal(shown.winners[::4, ::4], answers[::4, ::4])
    assert np.mean(shown.winners != answers) < 0.001


def test_a_projection_parts_labels_that_no_two_columns_do():
    shown = regions(nearkin.fit(*blobs(300, 30, apart=6), k=5, **TEXTBOOK).fitted)
    assert shown.readings == ()
    assert shown.accuracy > 0.95


def test_the_legend_names_every_label(model, ax):
    legend = report.plot_regions(model, ax, columns=["B", "c"]).get_legend()
    assert [text.get_text() for text in legend.get_texts()] == NAMES.tolist()
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("b", "c")


@pytest.mark.parametrize(("columns", "message"), [(["b"], "two different"), (["b", "cc"], "'c'")])
def test_wrong_columns_for_the_map(model, ax, columns, message):
    with pytest.raises(nearkin.InputError, match=message):
        report.plot_regions(model, ax, columns=columns)


def test_a_loaded_model_draws_what_it_still_knows(model, ax, tmp_path):
    model.save(tmp_path / "model.kin")
    loaded = nearkin.load(tmp_path / "model.kin")
    assert report.plot_regions(loaded, ax).has_data()
    with pytest.raises(nearkin.InputError, match="Fit it again"):
        report.plot_k(loaded, ax)


def test_the_hardest_row_is_the_mislabelled_one():
    X, y = blobs(apart=9)
    y[42] = (y[42] + 1) % 3
    (row,) = measures.hardest_rows(nearkin.fit(X, y, k=5, **TEXTBOOK).fitted)
    nearest = np.linalg.norm(X - X[42], axis=1).argsort()[:6]
    assert [int(line[0]) for line in row.lines] == nearest.tolist()


def test_no_two_of_26_labels_look_alike():
    assert len({(style.colour(label), style.marker(label)) for label in range(26)}) == 26


def test_of_many_labels_no_mistake_is_lost_and_no_colour_has_two_meanings(ax):
    model = nearkin.fit(*blobs(600, 2, 60), k=3, **TEXTBOOK)
    names, counts, _ = measures.confusion(model.score)
    assert (counts.shape, names[-1]) == ((30, 31), "(others)")
    assert (counts.sum(axis=1) == 10).all()
    *named, rest = report.plot_regions(model, ax).get_legend().get_texts()
    assert rest.get_text() == f"{60 - len(named)} others"
    grey = [d for d in ax.collections if (d.get_facecolor() == to_rgba(style.PALE)).all()]
    assert sum(len(dots.get_offsets()) for dots in grey) == 600 - 10 * len(named)


def test_dots_on_one_spot_do_not_hide_each_other(ax):
    X, y = blobs(200, 2, apart=3)
    report.plot_regions(nearkin.fit(X > 0, y, k=5, **TEXTBOOK), ax)
    assert len(np.unique(np.vstack([dots.get_offsets() for dots in ax.collections]), axis=0)) == 200


def test_copies_do_not_flatter_the_map():
    X, y = blobs(100, apart=1)
    shown = regions(nearkin.fit(X.repeat(10, axis=0), y.repeat(10), k=5, **TEXTBOOK).fitted)
    assert len(shown.points) == 100
    assert shown.accuracy < 0.8


def test_huge_unscaled_numbers_can_be_mapped():
    X, y = blobs(90)
    assert regions(nearkin.fit(X * 1e200, y, k=5, **TEXTBOOK).fitted).accuracy > 0.9
