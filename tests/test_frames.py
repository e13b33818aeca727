import numpy as np
import pytest
from scipy import stats

import npqmle

pd = pytest.importorskip("pandas")

X = np.random.default_rng(0).normal(1, 2, size=(6, 50))


def test_frame_of_one_lists_fits_and_then_failures():
    frame = npqmle.fit(X[0], ["gamma", "normal"], method="qmle").to_frame()
    assert list(frame.index) == ["normal", "gamma"]
    normal, gamma = frame.loc["normal"], frame.loc["gamma"]
    mu, sigma = stats.norm.fit(X[0])
    assert normal.params == pytest.approx({"mu": mu, "sigma": sigma})
    assert normal.loglik == pytest.approx(stats.norm.logpdf(X[0], mu, sigma).sum())
    assert (normal.weight, normal.status, gamma.weight) == (1, "converged", 0)
    assert gamma.status.startswith("failed: it cannot give values below 0")


@pytest.mark.parametrize(
    "labels",
    [
        pd.Index([9, 7, 5, 3, 1, 0], name="station"),
        pd.Index(list("aabbcc")),
        pd.date_range("2020-01-01", periods=6, tz="Europe/Oslo", name="day"),
        pd.MultiIndex.from_product([["a", "b"], [1, 2, 3]], names=["river", "gauge"]),
    ],
)
def test_labels_of_columns_are_kept(labels):
    results = npqmle.fit_many(pd.DataFrame(X.T, columns=labels), "normal", method="qmle")
    frame = results.to_frame()
    pd.testing.assert_index_equal(frame.index, labels)
    np.testing.assert_allclose(frame["normal.mu"], X.mean(axis=1))
    assert f"mu={X[0].mean():.4g}" in repr(results)


def test_groups_and_keys_label_the_rows():
    groups = pd.Series(np.repeat(["z", "y"], 150), name="site")
    frame = npqmle.fit_many(X.ravel(), "normal", by=groups).to_frame()
    pd.testing.assert_index_equal(frame.index, pd.Index(["y", "z"], name="site"))
    frame = npqmle.fit_many({("a", 1): X[0], ("b", 2): X[1]}, "normal").to_frame()
    assert frame.loc["b"].index.tolist() == [2]


def test_a_grid_gets_a_multiindex_and_failures_their_reason():
    grid = X.reshape(2, 3, 50).copy()
    grid[1, 0] = 4
    frame = npqmle.fit_many(grid, ["normal", "gumbel"], method="qmle").to_frame()
    assert frame.loc[(0, 2), "normal.sigma"] == pytest.approx(grid[0, 2].std())
    assert frame["failed"].dropna().to_dict() == {(1, 0): "data has no spread: every value is 4"}
    assert frame["best"].isna().tolist() == frame["failed"].notna().tolist()
    np.testing.assert_allclose(frame.filter(like="weight.").dropna().sum(axis=1), 1)
