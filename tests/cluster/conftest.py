import distributed
import pytest

from nearkin import shards
from nearkin.large import building, sources


@pytest.fixture(scope="session")
def cluster():
    """Two worker processes on this machine, which are restarted if they die."""
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, memory_limit=0
    ) as running:
        yield running


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as connected:
        connected.wait_for_workers(2, timeout=60)
        yield connected


@pytest.fixture
def small_parts(monkeypatch, tmp_path):
    """Sizes at which a few thousand rows are a large model."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(shards.stored, "SHARD_CELLS", 3000)
    monkeypatch.setattr(sources, "PART_CELLS", 8000)
    monkeypatch.setattr(building, "SAMPLE_ROWS", 500)
