"""What must hold for any sample at all. Set HOSTILE_EXAMPLES to search for longer."""

import os
import re

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from npqmle import fit

seeded = settings(
    max_examples=int(os.environ.get("HOSTILE_EXAMPLES", "100")),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
SHAPES = [
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: rng.standard_cauchy(n),
    lambda rng, n: rng.gamma(0.05, size=n),
    lambda rng, n: rng.lognormal(0, 5, n),
    lambda rng, n: rng.beta(0.3, 0.3, n),
    lambda rng, n: rng.poisson(2, n),
    lambda rng, n: rng.exponential(size=n).round(1),
    lambda rng, n: 1e6 + rng.random(n),
    lambda rng, n: np.zeros(n),
    lambda rng, n: np.full(n, 0.3),
]
REFUSALS = "too few|no spread|floating-point range|the data's range|no candidate could|low < high"


@st.composite
def mixtures(draw):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    part = st.tuples(st.sampled_from(SHAPES), st.sampled_from([1, 2, 5, 20, 200]))
    return (
        np.concatenate([f(rng, n) for f, n in draw(st.lists(part, min_size=1, max_size=3))]) * 1.0
    )


any_floats = st.lists(st.floats(allow_infinity=False), min_size=2, max_size=20).map(np.array)
options = st.fixed_dictionaries(
    {},
    optional={
        "method": st.just("qmle"),
        "pilot": st.just("plain"),
        "kernel": st.sampled_from(["epanechnikov", "biweight"]),
        "weighting": st.sampled_from(["paper", "plausible", "akaike", "stacking"]),
    },
)


def fit_or_refuse(x, **options):
    try:
        return fit(x, **options)
    except ValueError as error:
        if not re.search(REFUSALS, str(error)):
            raise
        return None


@seeded
@given(mixtures() | any_floats, options, st.booleans())
@example(np.array([0, 5e-324, 1e-300, 1, 1e17]), {}, False)
@example(np.array([-5e256, -7e16, -7e16, 0, 8e293]), {"method": "qmle"}, True)
@example(np.array([-1.3e102, -2e16, 3.7e15, 2.2e259]), {"weighting": "stacking"}, True)
def test_a_fit_is_sound_or_refused(x, options, tight):
    support = (np.fmin.reduce(x), np.fmax.reduce(x)) if tight else None
    result = fit_or_refuse(x, support=support, **options)
    if result is None:
        return
    weights = np.array(list(result.weights.values()))
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    assert result.pilot.masses.sum() == pytest.approx(1)
    assert all(result[name].kl >= 0 for name in result)
    # The reported KI is floored at 0, which must not hide a fooled quadrature.
    if "method" not in options:
        assert result._fits.estimates.cross_entropy.min() > result.pilot.entropy - 0.011
    low, middle, high = result.combined.ppf([0.01, 0.5, 0.99])
    assert low <= middle <= high
    assert result.best.name in str(result)


@seeded
@given(mixtures() | any_floats, options)
def test_row_order_changes_nothing(x, options):
    first = fit_or_refuse(x, **options)
    second = fit_or_refuse(np.random.default_rng(0).permutation(x), **options)
    assert (first and first.weights) == (second and second.weights)


@seeded
@given(mixtures(), options, st.sampled_from([1e-12, 0.0254, 3.0, 1e12]))
def test_units_change_nothing(x, options, unit):
    first, second = fit_or_refuse(x, **options), fit_or_refuse(unit * x, **options)
    assert (first is None) == (second is None)
    if first is None:
        return
    assert second.combined.atoms == pytest.approx(first.combined.atoms)
    assert second.best.kl == pytest.approx(first.best.kl, rel=0.02, abs=1e-4)
    # Stacking may share a weight freely between equal fits, so their sum is what is compared.
    points = np.quantile(x, [0.2, 0.5, 0.8])
    assert second.combined.cdf(unit * points) == pytest.approx(first.combined.cdf(points), abs=0.02)
