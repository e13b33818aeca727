import array
import collections
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from npqmle import fit, fit_pooled

NAMES = ["gamma", "normal"]
WHOLE = np.random.default_rng(0).permutation(1000)[:60] + 1  # exact in every type


def outcome(data, **options):
    result = fit(data, NAMES, **options)
    return result.n, result.weights, result["gamma"].params


def read_only(x):
    x = x.astype(float)
    x.flags.writeable = False
    return x


HOLDERS = {
    "list": lambda x: x.tolist(),
    "tuple": tuple,
    "set": set,
    "dict values": lambda x: dict(enumerate(x)).values(),
    "deque": collections.deque,
    "array.array": lambda x: array.array("i", x),
    "decimals": lambda x: [Decimal(int(each)) for each in x],
    "fractions": lambda x: [Fraction(int(each)) for each in x],
    "generator": lambda x: (each for each in x),
    "strided": lambda x: np.repeat(x.astype(float), 3)[::-3],
    "read-only": read_only,
    "row": lambda x: x[None],
    "masked": lambda x: np.ma.masked_less(np.r_[-1, x, -5], 0),
    "masked row in a list": lambda x: [np.ma.masked_less(np.r_[-1, x], 0)],
    "masked infinity": lambda x: np.ma.masked_invalid(np.r_[x, np.inf]),
    "nothing masked": np.ma.array,
} | {kind: lambda x, kind=kind: x.astype(kind) for kind in ("u2", "f2", "f4", ">f8", "g", "O")}


@pytest.mark.parametrize("holder", HOLDERS)
def test_any_holder_gives_the_same_fit(holder):
    assert outcome(HOLDERS[holder](WHOLE)) == outcome(WHOLE.astype(float))


@pytest.mark.parametrize("holder", ["strided", "read-only", "masked", "f4", ">f8", "u2"])
def test_large_samples_too(holder):
    x = np.tile(WHOLE, 400)
    assert outcome(HOLDERS[holder](x)) == outcome(x.astype(float))


@pytest.mark.parametrize("dtype", ["float64", "Int64", "Float32", "category", "object"])
def test_pandas(dtype):
    pandas = pytest.importorskip("pandas")
    column = pandas.Series([*WHOLE.tolist(), None], dtype=dtype)
    assert outcome(column) == outcome(column.to_frame()) == outcome(WHOLE)


def test_polars():
    polars = pytest.importorskip("polars")
    column = polars.Series([*WHOLE.tolist(), None])
    assert outcome(column) == outcome(column.to_frame()) == outcome(WHOLE)
    with pytest.raises(TypeError, match="text"):
        fit(polars.Series(["1", "2"]))


@pytest.mark.parametrize(
    ("data", "error", "cause"),
    [
        (stats.CensoredData([1, 2, 3], right=[4]), TypeError, "censored"),
        ([True, False, True], TypeError, "true/false"),
        ([1.0, None, "2"], TypeError, "text"),
        (np.arange(5).astype("m8[s]"), TypeError, "time spans"),
        (collections.Counter([1, 2, 2, 3]), TypeError, "counts="),
        ([[1, 2, 3], [4, 5]], ValueError, "fit_many"),
        (iter([[[1, 2], [3]]]), ValueError, "chunk 0 holds several"),
        ([1, 10**400], ValueError, "infinite value at position 1"),
        ([1e301, 1], ValueError, "change its units"),
        ([None, np.nan, 1], ValueError, "after leaving out 2 missing"),
        ([0, 0, 0, 1], ValueError, "support='real'"),
    ],
)
def test_refused_data(data, error, cause):
    with pytest.raises(error, match=cause):
        fit(data)


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"counts": [1, 2]}, ValueError, "counts has shape"),
        ({"counts": [1, -1, 1]}, ValueError, "position 1 holds -1"),
        ({"counts": [1, 1, None]}, ValueError, "position 2 holds nan"),
        ({"counts": [1e308] * 3}, ValueError, "scale them down"),
        ({"counts": [0.2, 0.3, 0.5]}, ValueError, "too few"),
        ({"support": (2, 9)}, ValueError, "holds 1, which is outside"),
        ({"support": (9, 0)}, ValueError, "low < high"),
        ({"support": "negative"}, ValueError, "support must be"),
        ({"resolution": -1}, ValueError, "resolution"),
        ({"resolution": np.ones(3)}, TypeError, "resolution"),
        ({"method": "mle"}, ValueError, "'qmle'"),
        ({"bandwidth": 1, "bandwidth_exponent": 0.2}, ValueError, "not both"),
        ({"bandwidth": 1e-15, "resolution": None}, ValueError, "too small"),
        ({"bandwidth": 1e-15, "method": "qmle"}, ValueError, "too small"),
        ({"candidates": "poisson"}, TypeError, "discrete"),
    ],
)
def test_refused_options(options, error, cause):
    with pytest.raises(error, match=cause):
        fit([1, 2.3, 4.1], **options)


def test_an_unknown_option_is_named():
    with pytest.raises(TypeError, match="unknown option 'kernal'"):
        fit_pooled([WHOLE, WHOLE], kernal="gaussian")


@pytest.mark.parametrize("method", ["npqmle", "qmle"])
@pytest.mark.parametrize(("size", "most"), [(30, 4), (30, 5000), (9000, 9), (40_000, 4)])
@pytest.mark.parametrize("decimals", [1, 12])
def test_counts_are_repeated_rows(size, most, decimals, method):
    rng = np.random.default_rng(size)
    x, counts = rng.gamma(2, size=size).round(decimals), rng.integers(0, most, size)
    x[3] = np.nan
    assert outcome(x, counts=counts, method=method) == outcome(np.repeat(x, counts), method=method)


def test_fractional_counts_weight_the_likelihood():
    counts = np.random.default_rng(1).random(WHOLE.size)
    result = fit(WHOLE, "normal", counts=counts, method="qmle")
    assert result.n == pytest.approx(counts.sum())
    assert result.best.mean() == pytest.approx(np.average(WHOLE, weights=counts))


def test_a_count_of_zero_removes_even_an_infinite_value():
    assert outcome([1, np.inf, 2.3, 4], counts=[1, 0, 1, 1]) == outcome([1, 2.3, 4])
    with pytest.raises(ValueError, match="position 3"):
        fit([1, np.inf, 2, np.inf], counts=[1, 0, 1, 1])
