import io

import numpy as np
import pytest
from scipy import stats

import npqmle

rng = np.random.default_rng
X = rng(0).gamma(3, size=120)
AWKWARD = {
    "heavy": 1 + rng(0).pareto(0.9, 500),
    "heavy both ways": rng(0).standard_cauchy(500),
    "zeros": np.r_[np.zeros(300), rng(0).gamma(0.7, 5, 200)],
    "rounded": np.round(rng(0).exponential(3, 2000)),
    "tiny spread": 1e9 + rng(0).normal(size=200),
    "tiny units": 1e-30 * X,
    "decades": rng(0).gamma(0.05, size=100),
    "mostly one value": np.r_[np.full(95, 5.0), 1, 2, 8, 9, 30],
    "two": np.array([1.0, 2.0]),
}


def rendered(figure):
    file = io.BytesIO()
    figure.savefig(file, format="raw", dpi=30)
    return file.getvalue()


def bars_of(ax):
    return ax.patches[0].get_data()[:2]


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_fill_their_panels(case, pyplot):
    x = AWKWARD[case]
    axes = pyplot.subplots(2, 2)[1].ravel()
    rendered(npqmle.fit(x, ["gamma", "frechet", "student_t", "normal"]).plot(ax=axes))
    density, qq, tail, _ = axes
    heights, edges = bars_of(density)
    widths = np.diff(np.log10(edges) if density.get_xscale() == "log" else edges)
    continuous = (x > 0).mean() if case == "zeros" else 1
    assert 0.93 * continuous < heights @ widths < continuous + 1e-6
    assert heights.max() > 0.5 * density.get_ylim()[1]
    assert qq.lines[0].get_ydata().max() == x.max() <= tail.get_xlim()[1]
    assert np.isfinite([ax.axis() for ax in axes]).all()


def test_heavy_tails_leave_the_linear_scale(pyplot):
    samples = X, AWKWARD["heavy"], AWKWARD["heavy both ways"]
    scales = [npqmle.fit(x).plot("qq").axes[0].get_yscale() for x in samples]
    assert scales == ["linear", "log", "asinh"]


def test_the_curves_are_those_of_the_fit(pyplot):
    result = npqmle.fit(X, "normal", method="qmle")
    density, qq, tail, _ = result.plot().axes
    law = stats.norm(X.mean(), X.std())
    x, y = density.lines[1].get_data()
    np.testing.assert_allclose(y, law.pdf(x))
    expected = law.ppf((np.arange(X.size) + 0.5) / X.size)
    np.testing.assert_allclose(qq.lines[0].get_data(), [expected, np.sort(X)])
    x, p = tail.lines[1].get_data()
    np.testing.assert_allclose(p, law.sf(x))
    band = tail.collections[0].get_paths()[0].vertices
    interval = result.quantile_interval(1 - p, n_resamples=199, rng=0)
    np.testing.assert_allclose(np.unique(band[band[:, 1] == p[9], 0]), np.array(interval)[:, 9])


def test_weights_are_ranked_and_sum_to_one(pyplot):
    result = npqmle.fit(X)
    widths = [bar.get_width() for bar in result.plot("weights").axes[0].patches]
    assert widths[:-1] == sorted(result.weights.values(), reverse=True)[:8]
    assert sum(widths) == pytest.approx(1)


@pytest.mark.parametrize("step", [1, 0.01])
def test_rounded_data_give_no_comb(step, pyplot):
    values = step * np.arange(1, 1 + round(9.99 // step))
    result = npqmle.fit(values, "normal", counts=np.full(values.size, 40))
    heights = bars_of(result.plot("density").axes[0])[0][:-1]
    np.testing.assert_allclose(heights, 1 / (step * values.size))


def test_an_atom_is_stated(pyplot):
    label = npqmle.fit(AWKWARD["zeros"]).plot("density").axes[0].get_xlabel()
    assert "60% at exactly 0" in label


def test_a_large_sample_draws_few_points_and_keeps_its_extremes(pyplot):
    x = rng(0).normal(size=300_000)
    shown = npqmle.fit(x, "normal").plot("qq").axes[0].lines[0].get_ydata()
    assert shown.size <= 300
    assert (shown[0], shown[-1]) == (x.min(), x.max())


def test_a_name_stays_text(pyplot):
    name = r"_$\nonsense{$"
    own = npqmle.custom_family(name, lambda x, m: stats.norm.logpdf(x, m, 2), {"m": 1})
    figure = npqmle.fit(X, own).plot(["density", "weights"])
    rendered(figure)
    assert figure.axes[0].get_legend().get_texts()[-1].get_text() == name
    assert figure.axes[1].get_yticklabels()[0].get_text() == name


def test_a_loaded_result_draws_the_same_picture(pyplot, tmp_path):
    result = npqmle.fit_pooled([X[:50], X[40:]], ["gamma", "weibull"])
    result.save(tmp_path / "fit.json")
    assert rendered(result.plot()) == rendered(npqmle.load(tmp_path / "fit.json").plot())


def test_own_axes_are_used_and_checked(pyplot):
    result, figure = npqmle.fit(X, "gamma"), pyplot.figure()
    ax = figure.subfigures(1, 2)[0].subplots()
    assert result.plot("qq", ax=ax) is figure
    with pytest.raises(ValueError, match="1 axes for 4 panels"):
        result.plot(ax=ax)
    with pytest.raises(TypeError, match="not Figure"):
        result.plot("qq", ax=figure)
    with pytest.raises(ValueError, match="'density', 'qq', 'tail', 'weights', not 'pp'"):
        result.plot("pp")
    assert len(pyplot.get_fignums()) == 1
