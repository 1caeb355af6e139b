"""The choices that make a model, as the user pins them and as they end up."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from nearkin.errors import InputError
from nearkin.features.scales import SCALES
from nearkin.search import METRICS, Metric
from nearkin.table.words import quoted
from nearkin.vote import TIES, WEIGHTS, balanced_weights

# The power of a label's balancing weight that each name stands for.
BALANCES = {"none": 0.0, "half": 0.5, "balanced": 1.0}
GIVEN = "given"

CHOICES = {
    "weights": WEIGHTS,
    "class_weight": (*BALANCES, GIVEN),
    "ties": TIES,
    "scale": SCALES,
    "metric": (*METRICS, "learnt"),
    "feature_weights": ("equal", "learnt", GIVEN),
    "optimise": ("balanced", "accuracy"),
}


@dataclass(frozen=True)
class Settings:
    """How a model measures and votes. Each field is also an option of `nearkin.fit`."""

    k: int = 1
    weights: str = "uniform"
    class_weight: str = "none"
    ties: str = "shared"
    scale: str = "standard"
    metric: str = "euclidean"
    p: float = 2.0
    feature_weights: str = "equal"
    optimise: str = "balanced"

    def __post_init__(self) -> None:
        if isinstance(self.k, bool) or not isinstance(self.k, Integral) or self.k < 1:
            raise InputError(f"k must be a whole number of at least 1, not {quoted(self.k)}.")
        if not isinstance(self.p, Real) or not 0 < self.p < math.inf:
            raise InputError(f"p must be a finite number above 0, not {quoted(self.p)}.")
        object.__setattr__(self, "k", int(self.k))
        object.__setattr__(self, "p", float(self.p))
        for name, choices in CHOICES.items():
            value = getattr(self, name)
            if not isinstance(value, str) or value not in choices:
                offered = ", ".join(choice for choice in choices if choice != GIVEN)
                raise InputError(f"{name} cannot be {quoted(value)}. Choose one of: {offered}.")

    @property
    def search_metric(self) -> str:
        """The metric between features; a learnt one is Euclidean, after the transform's blend."""
        return "euclidean" if self.metric == "learnt" else self.metric

    @property
    def power(self) -> float:
        """The p of the p-norm that the metric measures."""
        return Metric.named(self.search_metric, self.p).p


def with_consequences(pins: Mapping[str, Any]) -> dict[str, Any]:
    """The pins, and those that follow from them."""
    implied: dict[str, Any] = {}
    if "p" in pins:
        if pins.get("metric", "minkowski") != "minkowski":
            raise InputError(f"p belongs to the minkowski metric, not to {pins['metric']}.")
        implied["metric"] = "minkowski"
    if pins.get("metric") == "learnt":
        if pins.get("feature_weights", "learnt") != "learnt":
            raise InputError("The learnt metric weighs the columns itself. Drop feature_weights.")
        implied["feature_weights"] = "learnt"
    elif pins.get("scale") == "none":
        implied["feature_weights"] = "equal"
    if "k" in pins and "weights" in pins:
        implied["class_weight"] = "none"
    return {**implied, **pins}


def label_weights(
    class_weight: str, counts: np.ndarray, given: np.ndarray | None = None
) -> np.ndarray | None:
    """The weight of each label's votes, or None if all are 1. Labels beyond `given` get 1."""
    classes = len(counts)
    if given is not None:
        return np.concatenate([given, np.ones(classes - len(given))])
    power = BALANCES[class_weight]
    return balanced_weights(np.arange(classes), classes, counts) ** power if power else None
