import pickle
import signal
import subprocess
import sys

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import npqmle

rng = np.random.default_rng
PAIR = ["gamma", "gev"]


def assert_row_is(results, index, alone):
    assert results[index].weights == pytest.approx(alone.weights, abs=1e-9)
    assert results.best[index] == alone.best.name
    for key in alone:
        assert results.kl[key][index] == pytest.approx(alone[key].kl)
        assert results.weights[key][index] == pytest.approx(alone.weights[key], abs=1e-9)
        for name, value in alone[key].params.items():
            assert results.params[key][name][index] == pytest.approx(value)
    q = [0, 1e-6, 0.3, 0.99, 1]
    assert results.ppf(q)[index] == pytest.approx(alone.combined.ppf(q), rel=1e-7, abs=1e-9)
    assert results.isf(1e-4)[index] == pytest.approx(alone.combined.isf(1e-4))
    assert results.cdf([0, 2])[index] == pytest.approx(alone.combined.cdf([0, 2]))
    assert results.sf(3)[index] == pytest.approx(alone.combined.sf(3))


@pytest.mark.parametrize(
    "options", [{}, {"method": "qmle"}, {"candidates": "all"}, {"weighting": "stacking"}]
)
def test_each_row_is_its_own_fit(options):
    rows = [
        rng(0).gamma(3, size=60),
        rng(1).normal(size=25),
        np.r_[np.zeros(30), rng(2).gamma(0.8, size=50), np.nan],
        np.round(rng(3).gamma(4, size=3000)),
        rng(4).lognormal(size=30_000),
    ]
    results = npqmle.fit_many(rows, **options)
    for index, row in enumerate(rows):
        assert_row_is(results, index, npqmle.fit(row, **options))


def test_scipy_families_in_a_batch():
    table = rng(0).gamma(3, size=(3, 50))
    results = npqmle.fit_many(table, ["moyal", "gamma"])
    assert_row_is(results, 2, npqmle.fit(table[2], ["moyal", "gamma"]))


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_axis(axis):
    cube = rng(0).gamma(3, size=(2, 3, 30))
    results = npqmle.fit_many(np.moveaxis(cube, -1, axis), PAIR, axis=axis)
    assert results.shape == (2, 3)
    assert results.ppf([0.1, 0.9]).shape == (2, 3, 2)
    assert_row_is(results, (1, 2), npqmle.fit(cube[1, 2], PAIR))


def test_paired_points():
    results = npqmle.fit_many(rng(0).gamma(3, size=(4, 30)), PAIR)
    q = np.array([0.1, 0.2, 0.7, 0.99])
    assert results.cdf(results.ppf(q, paired=True), paired=True) == pytest.approx(q)


def test_bad_series_are_marked_and_stop_nothing():
    good = rng(0).gamma(3, size=30)
    rows = [good, [], [2.0] * 9, [1, 2, np.inf], ["a", "b"], [None, 1], [0, 0, 0, 5.5]]
    results = npqmle.fit_many(rows, PAIR)
    causes = ["too few", "no spread", "infinite", "text", "too few", "too few"]
    assert list(results.failed) == [1, 2, 3, 4, 5, 6]
    assert all(cause in why for cause, why in zip(causes, results.failed.values(), strict=True))
    assert np.isnan(results.ppf(0.5)[1:]).all()
    assert np.isnan(results.weights["gev"][1:]).all()
    assert [each is None for each in results] == [False] + [True] * 6
    assert_row_is(results, 0, npqmle.fit(good, PAIR))
    with pytest.raises(ValueError, match="sample 2 has no fit: data has no spread"):
        results[2]


@pytest.mark.parametrize("method", ["npqmle", "qmle"])
def test_all_series_bad(method):
    results = npqmle.fit_many(np.full((3, 5), np.nan), method=method)
    assert len(results.failed) == 3
    assert np.isnan(results.ppf(0.5)).all()
    assert np.isnan(results.kl["normal"]).all()


def test_groups_counts_and_labels():
    x, labels = rng(0).gamma(3, size=90), rng(1).choice(["b", "a", "c"], 90)
    counts = rng(2).integers(0, 4, 90)
    results = npqmle.fit_many(x, PAIR, by=labels, counts=counts)
    assert results.labels == ("a", "b", "c")
    assert_row_is(results, 1, npqmle.fit(x[labels == "b"].repeat(counts[labels == "b"]), PAIR))
    assert results["b"].weights == results[1].weights


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_by_column(library):
    columns = {"x": [*rng(0).gamma(3, size=30), None], "y": rng(1).gamma(5, size=31).tolist()}
    results = npqmle.fit_many(pytest.importorskip(library).DataFrame(columns), PAIR)
    assert list(results.labels) == ["x", "y"]
    assert_row_is(results, 0, npqmle.fit(columns["x"], PAIR))
    assert npqmle.fit_many(columns, PAIR).ppf(0.9) == pytest.approx(results.ppf(0.9))


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ([1.0, 2.0, 3.0], {}, "one sample"),
        (np.empty((0, 5)), {}, "no samples"),
        ([1.0, 2.0], {"by": "month"}, "not a name"),
        ([1.0, 2.0], {"by": ["a"]}, "one label for each"),
        ([1.0, 2.0], {"by": ["a", None]}, "no label at position 1"),
    ],
)
def test_refusals(data, options, cause):
    with pytest.raises(TypeError if cause == "not a name" else ValueError, match=cause):
        npqmle.fit_many(data, **options)


def test_an_index_is_a_position_even_where_the_labels_are_numbers():
    results = npqmle.fit_many(rng(0).gamma(3, size=60), PAIR, by=np.repeat([1, 2, 9], [10, 20, 30]))
    assert [results.at(label).n for label in (1, 2, 9)] == [10, 20, 30]
    assert [results[position].n for position in (0, 1, -1)] == [10, 20, 30]
    with pytest.raises(KeyError, match="not a sample's label"):
        results.at(0)
    with pytest.raises(IndexError, match="not a position"):
        results[9]


def test_grouped_columns_and_the_rows_of_a_frame():
    columns = {"x": rng(0).gamma(3, size=60), "site": np.repeat(["b", "a"], [20, 40])}
    frame = pytest.importorskip("pandas").DataFrame(columns)
    grouped = frame.groupby("site")["x"]
    assert_row_is(npqmle.fit_many(grouped, PAIR), 1, npqmle.fit(frame["x"][:20], PAIR))
    pooled = npqmle.fit_pooled([frame["x"][20:], frame["x"][:20]], PAIR)
    assert npqmle.fit_pooled(grouped, PAIR).weights == pooled.weights
    with pytest.raises(ValueError, match="transpose"):
        npqmle.fit_many(frame, axis=1)


def test_a_likelihood_fit_without_a_pilot_has_no_distance():
    results = npqmle.fit_many([np.arange(63.0) % 7], "normal", bandwidth=1e-6, method="qmle")
    assert np.isnan(results.kl["normal"]).all()
    assert "nan" in str(results[0])


def test_threads_blocks_and_pickling_change_nothing():
    table = rng(0).gamma(3, size=(5000, 20))
    with threadpool_limits(1):
        one = npqmle.fit_many(table, PAIR)
    with threadpool_limits(2):
        two = pickle.loads(pickle.dumps(npqmle.fit_many(table, PAIR)))
    assert np.array_equal(one.ppf(0.99), two.ppf(0.99))
    assert_row_is(two, 4999, npqmle.fit(table[4999], PAIR))


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
def test_an_interrupt_ends_the_work_between_blocks():
    script = """
import signal, numpy as np, npqmle, npqmle.fits as fits
blocks, fit_block = [], fits._fit_block
def counted(source, plan):
    if not blocks:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.001)
    blocks.append(len(source))
    return fit_block(source, plan)
fits._fit_block = counted
signal.signal(signal.SIGVTALRM, signal.default_int_handler)
try:
    npqmle.fit_many(np.random.default_rng(0).gamma(3, size=(100_000, 40)), "all")
except KeyboardInterrupt:
    print(sum(blocks))
"""
    run = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, check=True)
    assert 0 < int(run.stdout) < 2000
