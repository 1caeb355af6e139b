"""Drawing the map of the examples."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from nearkin.model import Fitted
from nearkin.report import measures, style
from nearkin.report.regions import DOTS, Regions
from nearkin.report.style import LITERAL

# With more labels than there are colours, each is also named on the map itself.
NAMED_ON_MAP = 9
# Of more than `measures.MOST_LABELS` labels, only this many get a colour; the rest are grey.
PICKED_OUT = 14
# Dots that share a spot are fanned out, if this share of them would otherwise be hidden.
HIDDEN_SHARE = 0.25
# In heights of the map: the step of such a fan, and its greatest radius.
FAN_STEP, FAN_RADIUS = 0.012, 0.06
GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
OTHER = -1


def draw_regions(fitted: Fitted, shown: Regions, ax: Axes) -> Axes:
    names, labels = measures.label_names(fitted), shown.labels[:DOTS]
    counts = np.bincount(labels)
    commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    looks = np.arange(len(names))
    if len(names) > measures.MOST_LABELS:
        commonest, looks = commonest[:PICKED_OUT], np.full(len(names), OTHER)
        looks[np.sort(commonest)] = np.arange(len(commonest))
    keyed = {int(looks[label]): names[label] for label in np.sort(commonest)}

    bounds = (shown.xs[0], shown.xs[-1], shown.ys[0], shown.ys[-1])
    shading = _shading(shown.winners, looks)
    ax.imshow(shading, origin="lower", extent=bounds, aspect="auto", interpolation="bilinear")
    _draw_dots(shown, looks, looks[commonest].tolist(), ax)
    if len(names) >= NAMED_ON_MAP:
        _name_clouds(shown, looks, keyed, ax)
    if OTHER in looks:
        keyed[OTHER] = f"{len(names) - len(keyed):,} others"
    _legend(keyed, ax)
    ax.set(xlim=bounds[:2], ylim=bounds[2:])
    if not shown.readings:
        ax.set(xticks=[], yticks=[])
        ax.spines[:].set_visible(False)
    for axis, reading in zip((ax.xaxis, ax.yaxis), shown.readings, strict=False):
        axis.set_label_text(style.shortened(reading.name, 50), **LITERAL)
        if reading.kind != "number":
            axis.set_major_locator(MaxNLocator(5, integer=True))
            axis.set_major_formatter(FuncFormatter(lambda value, _, r=reading: r.show(value)))
    return ax


def has_piles(shown: Regions) -> bool:
    dots = shown.points[:DOTS]
    return len(np.unique(dots, axis=0)) <= (1 - HIDDEN_SHARE) * len(dots)


def _fanned(shown: Regions) -> np.ndarray:
    """The dots, with each pile spread out as a sunflower's seeds are."""
    dots = shown.points[:DOTS]
    _, spots, sizes = np.unique(dots, axis=0, return_inverse=True, return_counts=True)
    spots = spots.ravel()
    places = np.lexsort((shown.labels[:DOTS], spots)).argsort() - (sizes.cumsum() - sizes)[spots]
    radii = np.sqrt(places) * min(FAN_STEP, FAN_RADIUS / np.sqrt(sizes.max()))
    ways = np.column_stack([np.cos(GOLDEN_ANGLE * places), np.sin(GOLDEN_ANGLE * places)])
    height = np.array([np.ptp(shown.xs) * len(shown.ys) / len(shown.xs), np.ptp(shown.ys)])
    return dots + radii[:, None] * ways * height


def _colour(look: int) -> str:
    return style.PALE if look == OTHER else style.colour(look)


def _marker(look: int) -> str:
    return "." if look == OTHER else style.marker(look)


def _shading(winners: np.ndarray, looks: np.ndarray) -> np.ndarray:
    colours = np.array([to_rgb(_colour(look)) for look in looks.tolist()])
    shading = (0.84 + 0.16 * colours)[winners]
    # White borders part neighbouring regions, which may share a colour.
    for axis in (0, 1):
        shading[np.diff(winners, axis=axis, prepend=winners.take([0], axis)) != 0] = 1
    return shading


def _winners_at(shown: Regions, points: np.ndarray) -> np.ndarray:
    across, up = points.T
    return shown.winners[shown.ys[:-1].searchsorted(up), shown.xs[:-1].searchsorted(across)]


def _draw_dots(shown: Regions, looks: np.ndarray, commonest: list[int], ax: Axes) -> None:
    """Rare labels lie on top, and above them the strays in other labels' regions, if few."""
    points, labels = shown.points[:DOTS], shown.labels[:DOTS]
    strays = _winners_at(shown, points) != labels
    if has_piles(shown):
        points = _fanned(shown)
    for layer in (~strays, strays) if strays.mean() < 0.1 else (np.True_,):
        for look in [OTHER] * (OTHER in looks) + commonest:
            across, up = points[layer & (looks[labels] == look)].T
            ax.scatter(
                across,
                up,
                s=np.clip(800 / np.sqrt(len(labels)), 24, 60),
                color=_colour(look),
                marker=_marker(look),
                edgecolors="white",
                linewidths=0.45 * (look != OTHER),
            )


def _legend(names: dict[int, str], ax: Axes) -> None:
    handles = [Line2D([], [], ls="", color=_colour(look), marker=_marker(look)) for look in names]
    legend = ax.legend(
        handles,
        [""] * len(names),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=1 + (len(names) > 15),
        frameon=False,
        handletextpad=0.2,
        columnspacing=0.8,
    )
    for text, name in zip(legend.get_texts(), names.values(), strict=True):
        text.set(text=style.shortened(name, 14 if len(names) > 15 else 22), **LITERAL)


def _name_clouds(shown: Regions, looks: np.ndarray, names: dict[int, str], ax: Axes) -> None:
    """Write each name at the middle of its dots, if it wins there and covers no earlier name."""
    sizes = np.array([np.ptp(shown.xs), np.ptp(shown.ys)])
    placed: list[tuple[np.ndarray, np.ndarray]] = []
    for look, name in names.items():
        name = style.shortened(name, 12)
        middle = np.median(shown.points[looks[shown.labels] == look], axis=0)
        half = sizes * (0.008 + 0.006 * len(name), 0.024)
        clear = all((np.abs(middle - other) > half + reach).any() for other, reach in placed)
        if clear and looks[_winners_at(shown, middle)] == look:
            placed.append((middle, half))
            box = {"boxstyle": "round,pad=0.22", "fc": "white", "ec": _colour(look)}
            where = (middle[0], middle[1])
            ax.annotate(name, where, ha="center", va="center", weight="bold", bbox=box, **LITERAL)
