"""Models built from Parquet in parts, and searched through a memory map."""

import subprocess
import sys
import weakref
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import nearkin
from nearkin.api.large import LargeModel
from nearkin.cli import main
from nearkin.large import building, fitted
from nearkin.large.memory import Spool
from nearkin.large.screening import possible_rows
from nearkin.search import Index
from tests.cluster.tables import assert_same_answers, mixed_table

pytestmark = pytest.mark.usefixtures("small_parts")

QUERIES = mixed_table(60, seed=1).drop("kind").with_columns(pl.col("size") + 0.5)


@pytest.fixture
def parquet(tmp_path):
    mixed_table(3000).write_parquet(tmp_path / "rows.parquet")
    return tmp_path / "rows.parquet"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metric": "learnt"},
        {"k": 9, "ties": "first", "class_weight": "balanced"},
        {"k": 4, "weights": "distance"},
    ],
)
def test_the_saved_model_answers_alike_in_memory(parquet, tmp_path, options):
    model = nearkin.fit(parquet, label="kind", on_disk=True, **options)
    model.save(tmp_path / "model.kin")
    in_memory = nearkin.load(tmp_path / "model.kin")
    assert (type(model), type(in_memory)) == (LargeModel, nearkin.api.Model)
    assert model.to_dict() == in_memory.to_dict()
    assert model.to_dict()["examples"] == 3000
    assert "giant" in model.labels
    assert "from a sample" in " ".join(model.notes)
    for large in (model, nearkin.load(tmp_path / "model.kin", on_disk=True)):
        assert_same_answers(large, in_memory, QUERIES)
        for row in (0, 58):
            ours, theirs = large.explain(QUERIES, row), in_memory.explain(QUERIES, row)
            assert str(ours) == str(theirs)
            assert [each.position for each in ours.neighbours] == [
                each.position for each in theirs.neighbours
            ]
    assert len(model.predict(QUERIES[:0])) == 0


def test_with_every_row_in_the_sample_it_is_the_ordinary_model(parquet, monkeypatch):
    monkeypatch.setattr(building, "SAMPLE_ROWS", 3000)
    model, ordinary = (nearkin.fit(parquet, label="kind", on_disk=way) for way in (True, None))
    assert model.to_dict() == ordinary.to_dict()
    assert_same_answers(model, ordinary, QUERIES)


def test_rows_outside_the_sample_count_in_full(tmp_path):
    table = mixed_table(3000)
    table[2500, "size"], table[2501, "colour"], table[2502, "kind"] = 10**6, "mauve", None
    table.write_parquet(tmp_path / "rows.parquet")
    model = nearkin.fit(tmp_path / "rows.parquet", label="kind", k=1, on_disk=True)
    assert {"mauve", "teal"} < set(model.fitted.examples.schema.readings[2].categories)
    assert not model.predict(table[2500:2502]).unsure.any()
    assert "Set aside 1 row without a label." in model.notes
    assert model.explain(table[-1]).nearest["giant"].row == 3001


def test_a_folder_is_one_table_in_the_order_of_its_files(parquet, tmp_path):
    (folder := tmp_path / "parts").mkdir()
    (folder / "_SUCCESS").touch()
    for number, part in enumerate(pl.read_parquet(parquet).iter_slices(270)):
        part.write_parquet(folder / f"part.{number}.parquet")
    options = {"label": "kind", "ties": "first"}
    model = nearkin.fit(folder, **options)
    assert_same_answers(model, nearkin.fit(parquet, on_disk=True, **options), QUERIES)
    giant = model.explain(QUERIES[0]).nearest["giant"]
    assert (giant.source, giant.row) == ("part.11.parquet", 31)


def test_folders_named_for_a_value_give_a_column_and_name_the_source(tmp_path):
    for seed, year in enumerate((2020, 2021)):
        (folder := tmp_path / "parts" / f"year={year}").mkdir(parents=True)
        mixed_table(100, seed).write_parquet(folder / "0.parquet")
        model = nearkin.fit(folder.parent, label="year")
        assert model.labels[-1] == year
    names = [source.name for source in model.fitted.examples.sources]
    assert names == ["year=2020/0.parquet", "year=2021/0.parquet"]


def test_adding_equals_adding_in_memory(parquet, tmp_path):
    nearkin.fit(parquet, label="kind", on_disk=True).save(tmp_path / "model.kin")
    models = [nearkin.load(tmp_path / "model.kin", on_disk=way) for way in (True, False)]
    more = {"size": [2.1, 50], "weight": [1, 50], "colour": ["pink", "red"], "kind": ["new"] * 2}
    for number, model in enumerate(models):
        assert model.add(more).total == 3002
        model.save(tmp_path / f"{number}.kin")
    assert_same_answers(*models, QUERIES)
    assert (tmp_path / "0.kin").read_bytes() == (tmp_path / "1.kin").read_bytes()


def test_a_file_too_large_for_memory_goes_to_disk_unasked(parquet, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("nearkin.api.large.memory_limit", lambda: 100_000)
    assert main(["fit", str(parquet), "--label", "kind", "-o", str(tmp_path / "model.kin")]) == 0
    assert "All 3,000 examples vote" in " ".join(capsys.readouterr().out.split())


def test_a_large_file_is_searched_in_place_until_loading_pays(parquet, tmp_path, monkeypatch):
    nearkin.fit(parquet, label="kind").save(path := tmp_path / "model.kin")
    plain, shards, read = nearkin.load(path), [], fitted._shard

    def watched(*arguments):
        assert not any(earlier() for earlier in shards), "one shard at a time"
        shards.append(weakref.ref(shard := read(*arguments)))
        return shard

    def reads_shards(model, queries=QUERIES):
        shards.clear()
        assert_same_answers(model, plain, queries)
        return bool(shards)

    monkeypatch.setattr(fitted, "_shard", watched)
    monkeypatch.setattr("nearkin.files.model_file.MAPPED_BYTES", 1000)
    model = nearkin.load(path)
    assert [reads_shards(model), reads_shards(model)] == [True, False]
    assert not reads_shards(nearkin.load(path), pl.concat([QUERIES] * 40))
    assert nearkin.load(path).export("python") == plain.export("python")
    asked = nearkin.load(path, on_disk=True)
    monkeypatch.setattr("nearkin.large.keeping.memory_limit", lambda: 100_000)
    for model in (asked, nearkin.load(path)):
        assert [reads_shards(model), reads_shards(model)] == [True, True]


def test_single_queries_get_the_same_distances_to_the_last_bit(tmp_path):
    rows = np.random.default_rng(0).normal(size=(1030, 12))
    nearkin.fit(rows[30:], rows[30:, 0] > 0, metric="euclidean").save(path := tmp_path / "m.kin")
    on_disk, expected = nearkin.load(path, on_disk=True), nearkin.load(path).predict(rows[:30])
    assert [on_disk.predict(row).distance[0] for row in rows[:30]] == expected.distance.tolist()


def test_a_wild_cell_is_set_against_all_the_examples(tmp_path):
    rows = np.random.default_rng(0).normal(size=(3000, 2))
    nearkin.fit(rows, rows[:, 0] > 0).save(tmp_path / "model.kin")
    models = [nearkin.load(tmp_path / "model.kin", on_disk=way) for way in (True, False)]
    ours, theirs = (model.explain([0, 1e6]).doubts for model in models)
    assert ours == theirs
    assert "unlike the examples' values" in ours[-1]


def test_a_file_that_is_added_again_is_noticed(parquet):
    model = nearkin.fit(parquet, label="kind", on_disk=True)
    assert "identical to an earlier example: 3,000" in " ".join(model.add(parquet).notes)


def test_a_folder_with_a_damaged_part_is_refused(parquet, tmp_path):
    (tmp_path / "unfinished.parquet").touch()
    with pytest.raises(nearkin.InputError, match=r"unfinished\.parquet is not a whole Parquet"):
        nearkin.fit(tmp_path, label="kind")


def test_mistakes_are_named(parquet, tmp_path):
    for data, options, message in [
        (parquet, {"label": "knid"}, "Did you mean"),
        (parquet, {}, "Say which column holds the labels"),
        (parquet, {"label": "kind", "on_disk": tmp_path / "absent"}, "Cannot keep the examples"),
        ("example:robot", {"label": "situation"}, "only from a Parquet file"),
    ]:
        with pytest.raises(nearkin.InputError, match=message):
            nearkin.fit(data, **{"on_disk": True, **options})


def test_a_spool_widens_rather_than_round(tmp_path):
    spool, rows = Spool(tmp_path, np.float32, (1,)), np.array([[0.5], [np.nan], [0.1], [1e300]])
    spool.append(rows[:2])
    assert spool.mapped().dtype == np.float32
    spool.append(rows[2:])
    np.testing.assert_array_equal(spool.mapped(), rows)


CAPPED_SEARCH = """
import resource, sys
import numpy as np, psutil
import nearkin

path, cap = sys.argv[1], int(sys.argv[2])
queries = np.load(path + ".npy")
# A first search loads the libraries, whose own memory is not the data's.
nearkin.load(path, on_disk=True).predict(queries.repeat(50, axis=0))
limit = psutil.Process().memory_info().data + cap
resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
try:
    np.ones(2 * cap, np.uint8)
except MemoryError:
    print(*nearkin.load(path).predict(queries).distance.round(9))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on private memory")
def test_a_search_fits_in_a_quarter_of_the_datas_size(tmp_path, monkeypatch):
    monkeypatch.setattr("nearkin.large.sources.PART_CELLS", 1 << 23)
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 256, (32, 2_400_000), np.uint8)
    table = pl.DataFrame(dict(zip(map(str, range(32)), rows, strict=True)))
    table.with_columns(kind=rows[0] % 3).write_parquet(tmp_path / "rows.parquet", compression="lz4")
    pins = {"k": 3, "weights": "uniform", "scale": "none", "metric": "euclidean"}
    path = tmp_path / "model.kin"
    nearkin.fit(tmp_path / "rows.parquet", label="kind", on_disk=True, **pins).save(path)
    queries = rows[:, ::240_000].T + 0.25
    np.save(f"{path}.npy", queries)
    command = [sys.executable, "-c", CAPPED_SEARCH, path, str(rows.size)]  # a quarter, as float32
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    path.unlink()
    assert run.stdout.split() == [f"{2**0.5:.9f}"] * 10, run.stderr


@pytest.mark.parametrize("size", [1e-170, 1, 1e9, 1e160])
@pytest.mark.parametrize("metric", ["learnt", "euclidean"])
def test_the_screen_keeps_every_row_within_a_limit(metric, size):
    rng = np.random.default_rng(0)
    table = mixed_table(3000).with_columns(noise=rng.normal(size=3000).round(1))
    model = nearkin.fit(table[-300:], label="kind", metric=metric).fitted
    assert (model.transform.mixing is not None) == (metric == "learnt")
    transform = replace(model.transform, factor=model.transform.factor * size)
    cells = np.tile(model.examples.cells, (101, 1))
    features = transform.apply(cells)
    for k in (1, 150, 1000):
        queries = features[rng.integers(len(cells), size=3)]
        found = Index(features, route="plain").search(queries, k).each_row()
        rows = possible_rows(cells, transform, queries, found.distances[found.starts[1:] - 1])
        assert np.isin(found.rows, rows).all()
        assert size != 1 or set(rows) == set(found.rows)
