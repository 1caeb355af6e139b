"""Charts of a model. Each draws on the Matplotlib axes that it is given, or new ones."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from nearkin.auditing.findings import percent
from nearkin.report import measures, style
from nearkin.report.maps import draw_regions
from nearkin.report.measures import Bar, HasFitted
from nearkin.report.regions import regions
from nearkin.report.style import LITERAL
from nearkin.validation.score import Tally

ROUND_KS = [step * 10**power for power in range(4) for step in (1, 2, 5)]


def plot_k(model: HasFitted, ax: Axes | None = None) -> Axes:
    """The honest score against k, with the model's own k marked."""
    return draw_k(measures.score_against_k(model.fitted), model.fitted.settings.k, ready(ax))


def plot_confusion(model: HasFitted, ax: Axes | None = None) -> Axes:
    """How often each label was given each answer; of over 30 labels, the most confused."""
    ax = ready(ax)
    names, counts, depths = measures.confusion(model.fitted.account.tally)
    right = np.eye(len(counts), len(names), dtype=bool)
    colours = np.where(right[..., None], to_rgb(style.RIGHT), to_rgb(style.WRONG))
    ax.imshow(1 - depths[..., None] * (1 - colours), aspect="auto")
    for row, column in np.argwhere(counts):
        ax.text(
            column,
            row,
            f"{counts[row, column]:,}",
            ha="center",
            va="center",
            color="white" if row == column and depths[row, column] > 0.6 else style.INK,
            fontsize=min(10, 140 / len(names)),
        )
    names = [style.shortened(name) for name in names]
    slant = 90 * (len(names) * max(map(len, names)) > 50)
    ax.set_xticks(range(len(names)), names, rotation=slant, **LITERAL)
    ax.set_yticks(range(len(counts)), names[: len(counts)], **LITERAL)
    ax.set(xlabel="the model's answer", ylabel="true label")
    ax.spines[:].set_visible(False)
    return ax


def plot_recall(model: HasFitted, ax: Axes | None = None) -> Axes:
    """The share of each label's rows that the model finds; of over 30 labels, the worst."""
    bars = measures.recall_bars(model.fitted.account.tally)
    ax = _draw_bars(bars, [percent(bar.share) for bar in bars], ready(ax))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set_xlabel("share of the label's rows found (recall)")
    return ax


def plot_weights(model: HasFitted, ax: Axes | None = None) -> Axes:
    """How much each of the 16 heaviest columns counts in the distance."""
    bars = measures.column_bars(model.fitted, model.fitted.account.column_weights)
    ax = _draw_bars(bars, [f"{bar.share:.2f}" for bar in bars], ready(ax))
    ax.set_xlabel("weight, with 1 for the heaviest column")
    return ax


def plot_regions(
    model: HasFitted, ax: Axes | None = None, *, columns: Sequence[str] | None = None
) -> Axes:
    """The examples, and where each label wins, on two `columns` or on the clearest view."""
    return draw_regions(model.fitted, regions(model.fitted, columns), ready(ax))


def ready(ax: Axes | None) -> Axes:
    """The axes, or new ones, in the look that all the charts share."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(style.GREY)
    ax.tick_params(length=0, pad=5)
    ax.set_axisbelow(True)
    return ax


def _draw_bars(bars: list[Bar], values: list[str], ax: Axes) -> Axes:
    drawn = ax.barh(range(len(bars)), [bar.share for bar in bars], 0.65, color=style.RIGHT)
    ax.bar_label(drawn, values, padding=4, fontsize="small")
    ax.set_yticks(range(len(bars)), [style.shortened(bar.name) for bar in bars], **LITERAL)
    ax.set(xlim=(0, 1.12), xticks=np.linspace(0, 1, 5), ylim=(len(bars) - 0.4, -0.6))
    return ax


def draw_k(tallies: Mapping[int, Tally], own: int, ax: Axes) -> Axes:
    ks = list(tallies)
    plain = np.array([tally.accuracy for tally in tallies.values()])
    balanced = np.array([tally.balanced_accuracy for tally in tallies.values()])
    ax.plot(ks, plain, "o-", color=style.RIGHT, lw=2, ms=5, label="accuracy", zorder=3)
    if np.abs(plain - balanced).max() > 0.003:
        ax.plot(ks, balanced, "s--", color=style.WRONG, lw=1.6, ms=4, label="balanced accuracy")
        ax.legend(frameon=False)
    ax.axvline(own, color=style.SOFT, lw=1, ls=":")
    ax.text(own, 1.02, f"k = {own}", transform=ax.get_xaxis_transform(), ha="center", weight="bold")
    ax.set(xscale="log", xlabel="neighbours asked (k)", ylabel="answered rightly")
    ticks = ks if ks[-1] < 10 else [k for k in ROUND_KS if k <= ks[-1]]
    ax.set_xticks(ticks, map(str, ticks))
    ax.xaxis.set_minor_locator(NullLocator())
    # A narrow scale would make much of differences that are only luck.
    low, high = np.nan_to_num([min(*plain, *balanced), max(*plain, *balanced)])
    margin = max(0.1 * (high - low), (0.06 - (high - low)) / 2)
    ax.set_ylim(max(low - margin, -0.02), min(high + margin, 1 + 0.2 * margin))
    ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.grid(axis="y", color=style.LINE)
    return ax
