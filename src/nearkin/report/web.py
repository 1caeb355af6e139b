"""The report: one HTML page that needs no network and runs no script."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nearkin import __version__, progress
from nearkin.auditing import Finding, Subject, all_findings
from nearkin.auditing.findings import verdict
from nearkin.report import measures, plots, style
from nearkin.report.layout import render
from nearkin.report.maps import draw_regions, has_piles
from nearkin.report.regions import DOTS, regions

_LOOK = {
    "svg.fonttype": "none",  # text stays text, in the reader's own fonts
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 10,
    "text.color": style.INK,
    **dict.fromkeys(("axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), style.SOFT),
}


def page(
    model: Any, findings: Sequence[Finding] | None = None, *, columns: Sequence[str] | None = None
) -> str:
    """The report on a model from `nearkin.fit`, as HTML.

    `findings` default to those of an audit of its examples. `columns` are the two for the map.
    """
    fitted, score = model.fitted, model.score
    problem = measures.fresh_problem(fitted)
    shown = regions(fitted, columns)
    subject = Subject(fitted)
    findings = all_findings(subject) if findings is None else findings
    scored = bool(score.rows) and problem.label_counts.max() > 1
    tallies = measures.score_against_k(fitted) if scored else {}
    with progress.task("Drawing", None):
        k_chart = (
            _svg("k", 4.9, 3.3, lambda ax: plots.draw_k(tallies, fitted.settings.k, ax))
            if scored
            else ""
        )
        map_chart = _svg("map", 10, 5, lambda ax: draw_regions(fitted, shown, ax))
    names, counts, depths = measures.confusion(score)
    mistakes = [outcome for outcome in score.outcomes.tolist() if outcome[0] != outcome[1]]
    return render(
        "page.html",
        version=__version__,
        model=model,
        examples=fitted.examples,
        labels=measures.label_names(fitted),
        score=score,
        scored=scored,
        findings=findings,
        verdict=verdict(findings),
        k_chart=k_chart,
        at_own_k=tallies.get(fitted.settings.k, score).accuracy,
        map_chart=map_chart,
        regions=shown,
        piled=has_piles(shown),
        dots=min(len(shown.points), DOTS),
        confusion={"names": names, "counts": counts.tolist(), "depths": depths.tolist()},
        worst_mistake=max(mistakes, key=lambda outcome: outcome[2], default=None),
        recalls=measures.recall_bars(score),
        precisions=measures.precision_bars(score),
        weights=measures.column_bars(fitted, fitted.account.column_weights),
        shares=measures.column_bars(fitted, subject.shares),
        hardest=measures.hardest_rows(fitted) if scored else [],
        sampled=len(fitted.examples) > measures.HARD_CANDIDATES,
    )


def _svg(name: str, width: float, height: float, draw: Callable[[Axes], Axes]) -> Markup:
    """A chart, measured in inches. Matplotlib escapes the text in it."""
    text = io.StringIO()
    look = {**_LOOK, "svg.hashsalt": name, "svg.id": name}
    with matplotlib.style.context(["default", look]), warnings.catch_warnings():
        # The browser draws the letters, so it is no matter which ones Matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure((width, height), layout="constrained")
        draw(plots.ready(figure.subplots()))
        nothing = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=nothing)
    return Markup(text.getvalue()[text.getvalue().index("<svg") :])
