import numpy as np
import pytest

import npqmle

RNG = np.random.default_rng(0)
SAMPLES = [RNG.gamma(9, 1, 60), RNG.gamma(5, 3, 900), RNG.gamma(7, 2, 300)]


@pytest.mark.parametrize("method", ["npqmle", "qmle"])
def test_each_sample_counts_equally(method):
    fit = npqmle.fit_pooled(SAMPLES, "normal", pilot="plain", method=method).best
    h = [npqmle.kde(x, pilot="plain").bandwidth * (method == "npqmle") for x in SAMPLES]
    means = [x.mean() for x in SAMPLES]
    variance = np.mean([x.var() for x in SAMPLES]) + np.mean(np.square(h)) + np.var(means)
    assert fit.params == pytest.approx({"mu": np.mean(means), "sigma": variance**0.5}, rel=5e-4)
    assert fit.loglik == pytest.approx(fit.logpdf(np.concatenate(SAMPLES)).sum())


@pytest.mark.parametrize("name", ["gamma", "weibull", "gev", "logistic"])
def test_it_minimises_the_mean_distance_from_the_pilots(name):
    pilots = [npqmle.kde(x, support="positive") for x in SAMPLES]

    def distance(fit):
        return np.mean([npqmle.kl_divergence(pilot, fit) for pilot in pilots])

    fit = npqmle.fit_pooled(SAMPLES, name, support="positive").best
    assert fit.kl == pytest.approx(distance(fit), rel=1e-3)
    for parameter, value in fit.params.items():
        for step in np.array([-0.5, 0.5]) * fit.stderr[parameter]:
            moved = npqmle.family(name, **fit.params | {parameter: value + step})
            assert distance(npqmle.fit(SAMPLES[0], moved).best) > distance(fit)


def test_one_sample_is_a_plain_fit():
    assert npqmle.fit_pooled(SAMPLES[:1]).weights == npqmle.fit(SAMPLES[0]).weights


@pytest.mark.parametrize(
    "arranged",
    [
        SAMPLES[::-1],
        dict(enumerate(SAMPLES)),
        pytest.importorskip("pandas").DataFrame(
            dict(enumerate(map(pytest.importorskip("pandas").Series, SAMPLES)))
        ),
    ],
)
def test_order_and_container_do_not_matter(arranged):
    expected = npqmle.fit_pooled(SAMPLES, "gamma").best.params
    assert npqmle.fit_pooled(arranged, "gamma").best.params == pytest.approx(expected, rel=1e-5)


def test_atoms_are_averaged():
    result = npqmle.fit_pooled([np.r_[np.zeros(60), SAMPLES[0]], SAMPLES[1]], "gamma")
    assert result.combined.atoms == pytest.approx({0: 0.25})


def test_one_negative_sample_decides_the_support():
    assert "gamma" in npqmle.fit_pooled([SAMPLES[0], -SAMPLES[1]], ["gamma", "normal"]).failed


def test_a_bad_sample_is_named():
    with pytest.raises(ValueError, match=r"sample 1: .*no spread"):
        npqmle.fit_pooled([SAMPLES[0], [2.0] * 5])
    with pytest.raises(ValueError, match="at least one sample"):
        npqmle.fit_pooled([])
