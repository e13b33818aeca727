"""The table, the notes and the warnings."""

import numpy as np
import pytest
from numpy.random import default_rng as rng

from npqmle import fit, fit_pooled

X = rng(0).gamma(3, size=400)


def words(result):
    return " ".join(str(result).split())


def rows(result):
    return [line.split()[0] for line in str(result).split("\n\n")[1].splitlines()[1:]]


@pytest.mark.parametrize("weighting", ["auto", "stacking", "paper"])
@pytest.mark.parametrize("x", [X, X[:15], np.r_[X, 12 + X[:100]]], ids=["400", "15", "bimodal"])
def test_rows_with_weight_come_before_rows_without(x, weighting):
    result = fit(x, "all", weighting=weighting)
    *shown, _ = rows(result)
    hidden = [weight for name, weight in result.weights.items() if name not in shown]
    assert shown == [name for name in result if name in shown]
    assert shown[0] == result.best.name
    assert max(hidden) < (0.0005 if len(shown) < 10 else 0.05)
    assert len(shown) == 5 or min(result.weights[name] for name in shown[1:]) >= 0.0005
    assert f"{len(hidden)} more {sum(hidden):.3f}" in words(result)


def test_named_candidates_are_all_shown():
    names = ["normal", "logistic", "laplace", "gumbel_min", "gamma", "frechet", "cauchy"]
    assert set(rows(fit(X, names))) == set(names)


def test_the_samples_moments():
    assert f"sample {X.mean():.4g} {X.std(ddof=1):.4g}" in words(fit(X))
    assert f"sample {1e6 + X.mean():.9g}" in words(fit(1e6 + X))


@pytest.mark.parametrize(
    ("x", "options", "sentence"),
    [
        (np.r_[X, np.nan], {}, "1 missing value was left out"),
        (np.r_[X, [0] * 100], {}, "20% of the values are exactly 0: they are an atom"),
        ([0, 1.1, 2.7, 3.2], {"counts": [10**6, 1, 1, 1]}, "99.9997% of the values"),
        (np.r_[X, 0, 20], {"support": (0, 20)}, "exactly 20: they are atoms"),
        (X.round(), {}, "rounded to steps of 1,"),
        (np.r_[X, -1, -2], {}, "2 negative values exclude the families for positive data"),
        (X, {"candidates": "normal", "support": "positive"}, "is cut to (0, inf)"),
        (X - 2, {"support": (-2, np.inf)}, "describe x + 2."),
        (-X, {"support": (-np.inf, 1)}, "describe 1 - x."),
        (X - 2, {"candidates": ["gamma", "weibull", "normal"]}, "gamma, weibull was not fitted"),
        (rng(0).random(400), {"candidates": "student_t"}, "tends to normal"),
        (rng(0).pareto(0.6, 400), {"candidates": "lomax"}, "mean, because of lomax (weight 1)"),
        (rng(0).standard_t(1.5, 999), {"candidates": "student_t"}, "no finite variance"),
        (rng(0).lognormal(size=2000), {"candidates": "gamma"}, "upper tail is too light"),
        (X, {"candidates": "cauchy"}, "upper tail is too heavy"),
        (X.clip(0, 6), {"candidates": "gamma"}, "beyond 6, and the data have 0."),
        (X.clip(0, 6), {}, f"{(X > 6).sum()} values equal the largest, 6. If that is a limit"),
        (X, {"candidates": "normal"}, "No candidate fits"),
        (rng(0).exponential(size=400), {"candidates": "normal", "support": "positive"}, "No cand"),
    ],
)
def test_sentences(x, options, sentence):
    assert sentence in words(fit(x, **options))


@pytest.mark.parametrize("n", [20, 300, 5000])
def test_right_candidates_are_seldom_warned_of(n):
    texts = [words(fit(rng(seed).gamma(2, size=n), "gamma")) for seed in range(30)]
    assert sum("No candidate" in text or "tail is" in text for text in texts) <= 1


@pytest.mark.parametrize("method", ["npqmle", "qmle"])
def test_a_sharp_edge_on_a_tiny_sample_is_no_misfit(method):
    texts = [words(fit(rng(seed).gamma(2, size=10), method=method)) for seed in range(20)]
    assert sum("No candidate" in text for text in texts) <= 1


def test_a_pole_in_a_half_cell_is_no_misfit():
    assert "No candidate" not in words(fit(rng(0).gamma(0.5, 5, 5000).round(1), "gamma"))


def test_pooled_tails_count_observations_not_shares():
    texts = [words(fit_pooled([rng(seed).gamma(3, size=30), X], "gamma")) for seed in range(10)]
    assert not any("tail is" in text for text in texts)


def test_an_atom_or_plain_rounding_is_no_pile():
    assert "values equal the" not in words(fit(X.clip(0, 6), support=(0, 6)))
    assert "values equal the" not in words(fit(1 + rng(0).exponential(size=2000).round()))
