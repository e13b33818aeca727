"""Chunks, memory maps and Dask."""

import numpy as np
import pytest

from npqmle import fit

NAMES = ["gamma", "lognormal", "generalized_gamma", "normal"]
X = np.random.default_rng(0).gamma(3, size=300_000)


@pytest.fixture(scope="module")
def whole():
    return fit(X, NAMES)


def assert_agreement(result, whole):
    assert result.n == whole.n
    assert result.weights == pytest.approx(whole.weights, abs=0.02)
    for name in whole:
        assert result[name].kl == pytest.approx(whole[name].kl, rel=0.02, abs=1e-4)
        for key, value in whole[name].params.items():
            assert abs(result[name].params[key] - value) <= 0.05 * whole[name].stderr[key]


@pytest.mark.parametrize("order", [np.asarray, np.sort], ids=["shuffled", "sorted"])
@pytest.mark.parametrize("cuts", [1, 2, 7, 70, 4200, [0, 0, 1, 2, 299_999]], ids=str)
def test_any_chunking(whole, cuts, order):
    assert_agreement(fit(iter(np.array_split(order(X), cuts)), NAMES), whole)


@pytest.mark.parametrize("order", [np.asarray, np.sort], ids=["shuffled", "sorted"])
def test_chunks_keep_gaps_atoms_and_rounding(order):
    x = order(np.r_[X.round(2), np.zeros(50_000), [np.nan] * 3])
    assert str(fit(iter(np.array_split(x, 9)), NAMES)) == str(fit(x, NAMES))


def test_a_reused_buffer(whole):
    def chunks():
        buffer = np.empty(3000)
        for chunk in X.reshape(-1, buffer.size):
            buffer[:] = chunk
            yield buffer

    assert_agreement(fit(chunks(), NAMES), whole)


def test_a_fault_is_placed_in_its_chunk():
    with pytest.raises(ValueError, match="position 1 of chunk 2"):
        fit(iter([[1, 2], [], [3, np.inf]]))
    with pytest.raises(ValueError, match="too few"):
        fit(iter([]))
    with pytest.raises(ValueError, match="counts needs"):
        fit(iter([[1, 2]]), counts=[1, 1])


def test_a_memory_map(whole, tmp_path):
    np.save(tmp_path / "x.npy", X)
    assert fit(np.load(tmp_path / "x.npy", mmap_mode="r"), NAMES).weights == whole.weights


def test_lazy_arrays(whole):
    lazy = pytest.importorskip("dask.array").from_array(X, 4000)
    assert_agreement(fit(lazy[:, None], NAMES), whole)
    assert fit(lazy[lazy > 5], NAMES).n == (X > 5).sum()
    with pytest.raises(ValueError, match="fit_many"):
        fit(lazy.reshape(-1, 2))
    assert_agreement(fit(pytest.importorskip("xarray").DataArray(lazy), NAMES), whole)


def test_a_local_cluster(whole):
    distributed = pytest.importorskip("distributed")
    from dask.array import from_array

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    # The scheduler has an HTTP server even without a dashboard; it too stays on loopback.
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        result = fit(from_array(np.sort(X), 40_000), NAMES)
        worked = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(worked.values()) >= 8
    assert_agreement(result, whole)
