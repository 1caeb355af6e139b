"""`fit` and `load` for examples that are kept on disk or on a cluster."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from nearkin.api.explanation import Explanation
from nearkin.api.inputs import label_of
from nearkin.api.model import Model
from nearkin.cluster import connect, is_dask
from nearkin.errors import InputError
from nearkin.large.building import build
from nearkin.large.fitted import Sharded
from nearkin.large.keeping import OnDisk, OnWorkers
from nearkin.large.memory import memory_limit
from nearkin.large.sources import Parquet, Partitioned, parquet_files
from nearkin.model import Fitted, Options
from nearkin.table import Hints, Table
from nearkin.table.limits import MAX_CELLS

# The most memory that a cell takes, with the copies that fitting makes of it.
BYTES_TO_FIT = 64

OnDiskOption = bool | str | os.PathLike[str] | None


class LargeModel(Model):
    """A `Model` whose examples are on disk or on a cluster."""

    def _explanation(self, row: Table) -> Explanation:
        assert isinstance(self.fitted, Sharded)
        small, positions = self.fitted.around(self.fitted.examples.schema.read(row))
        explanation = Explanation(small, row)

        def placed(example: Any) -> Any:
            return example._replace(position=int(positions[example.position]))

        explanation.neighbours = list(map(placed, explanation.neighbours))
        explanation.nearest = {name: placed(each) for name, each in explanation.nearest.items()}
        return explanation


def large_parquet(
    data: Any, label: Any, hints: Hints | None, on_disk: OnDiskOption
) -> Parquet | None:
    """The Parquet that `data` names, if it is to be read in parts rather than whole."""
    path = Path(data).expanduser() if isinstance(data, str | os.PathLike) else None
    paths = parquet_files(path) if path is not None else []
    if path and paths and (label is None or isinstance(label, str | int)):
        source = Parquet(path, paths, label, hints, _folder(on_disk))
        cells = source.count * source.width
        fits = cells <= MAX_CELLS and cells * BYTES_TO_FIT <= memory_limit()
        whole = paths == [path] and (fits if on_disk is None else not on_disk)
        return None if whole else source
    if on_disk:
        raise InputError(
            "Examples are kept on disk only from a Parquet file, or a folder of them, with the "
            "labels in one of its columns. Convert the data, or fit it in memory."
        )
    return None


def fitted_in_parts(
    data: Any,
    y: Any,
    label: Any,
    options: Options,
    hints: Hints | None,
    on_disk: OnDiskOption,
    keep: int | None,
) -> Model | None:
    """The model for Dask data, or Parquet too large for memory; None for anything else."""
    given = label if y is None else y
    source: Parquet | Partitioned | None
    if is_dask(data):
        if (y is None) == (label is None):
            raise InputError("Give either label=, a column's name, or y, the labels.")
        source = Partitioned(data, given, hints, _folder(on_disk))
    else:
        source = data if isinstance(data, Parquet) else large_parquet(data, given, hints, on_disk)
        if source is None:
            return None
        label_of(source.head, y, label)
    if keep is not None:
        raise InputError(
            "Examples in a folder, on disk or in Dask cannot be condensed. Give one table that "
            "fits in memory: a sample, if need be."
        )
    name = given if isinstance(given, str | int) else None
    fitted = build(source, name, options, may_load=not on_disk)
    if isinstance(source, Partitioned):
        fitted.index  # noqa: B018 - the workers build their shards now
    return LargeModel(fitted)


def opened(fitted: Fitted, arrays: dict[str, Any], on_disk: OnDiskOption, cluster: Any) -> Model:
    """A loaded model, searched where the user says or else, if it is large, from its file."""
    examples, width = fitted.examples, fitted.transform.width
    if cluster is not None:
        keeper = OnWorkers.sharing(connect(cluster), examples, arrays, width)
        return LargeModel(Sharded.of(fitted, keeper))
    if not on_disk and not (on_disk is None and isinstance(arrays["cells"], np.memmap)):
        return Model(fitted)
    on_file = OnDisk(examples, width, _folder(on_disk), may_load=not on_disk)
    if on_file.may_load and fitted.known_features is not None:
        return Model(fitted)  # stored features are searched as they lie
    return LargeModel(Sharded.of(fitted, on_file))


def _folder(on_disk: OnDiskOption) -> Path | None:
    return Path(on_disk).expanduser() if isinstance(on_disk, str | os.PathLike) else None
