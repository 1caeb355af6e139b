"""Exact k-nearest-neighbours classification.

Names resolve on first use, so that a small job never pays for importing Numba or scikit-learn.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_HOMES = {
    "InputError": "nearkin.errors",
    "fit": "nearkin.api",
    "evaluate": "nearkin.api",
    "load": "nearkin.api",
    "audit": "nearkin.api",
    "AutoKNNClassifier": "nearkin.estimators",
    "KNeighborsClassifier": "nearkin.estimators",
    "KNeighborsClassifierCV": "nearkin.estimators",
    "KNeighborsRegressor": "nearkin.estimators",
    "KNeighborsTransformer": "nearkin.estimators",
    "NearestNeighbors": "nearkin.estimators",
    "RadiusNeighborsClassifier": "nearkin.estimators",
    "RadiusNeighborsRegressor": "nearkin.estimators",
    "RadiusNeighborsTransformer": "nearkin.estimators",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nearkin' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
