import json
import os
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import npqmle
from npqmle import storage

# Boron toxicity, from the Canadian Council of Ministers of the Environment. Never write it anew:
# it stands for the files that users already have.
FIXTURE = Path(__file__).parent / "data" / "result-v1.json"
rng = np.random.default_rng
X = rng(0).gamma(3, size=80)
Q = [1e-6, 0.1, 0.5, 0.999]

FITS = {
    "default": lambda: npqmle.fit(X),
    "qmle": lambda: npqmle.fit(X, ["gamma", "student_t"], method="qmle"),
    "zeros and gaps": lambda: npqmle.fit(np.r_[np.zeros(40), X, np.nan]),
    "rounded": lambda: npqmle.fit(np.round(rng(0).exponential(3, 2000)), ["gamma", "weibull"]),
    "stated step": lambda: npqmle.fit(X.round(1), "gamma", resolution=0.1),
    "bounded": lambda: npqmle.fit(np.minimum(X, 6), support=(0, 6)),
    "upper bound": lambda: npqmle.fit(-X, "gamma", support=(-np.inf, 0)),
    "counts": lambda: npqmle.fit(X, "gamma", counts=rng(1).uniform(0, 3, 80)),
    "large": lambda: npqmle.fit(rng(0).normal(size=50_000), ["normal", "laplace"]),
    "tiny spread": lambda: npqmle.fit(1e9 + X),
    "plain": lambda: npqmle.fit(X, "normal", bandwidth=0.4, kernel="biweight"),
    "fixed": lambda: npqmle.fit(X, [npqmle.family("gamma", loc=-1, shape=4), "weibull"]),
    "split": lambda: npqmle.fit(X - 3, ["double_gamma", "normal", "gamma"]),
    "stacked": lambda: npqmle.fit(np.r_[X, 30 + X], weighting="stacking"),
    "scipy": lambda: npqmle.fit(X, [npqmle.family(stats.exponpow, loc=0), "moyal", "vonmises"]),
    "pooled": lambda: npqmle.fit_pooled([X[:30], np.r_[0, X[30:]]], ["gamma", "normal"]),
    "one of many": lambda: npqmle.fit_many([X, X - 3])[1],
}


def numbers(result):
    fits = [result[name] for name in result]
    return {
        "text": repr(result),
        "weights": list(result.weights.items()),
        "failed": result.failed,
        "fits": [(f.params, f.kl, f.loglik, f.status, f.stderr) for f in fits],
        "quantiles": result.combined.ppf(Q),
        "pilot": result.pilot.pdf(X),
        "limit law": vars(result.limit_law),
    }


def resampled(result):
    return (
        result.quantile_interval(0.9, n_resamples=99, rng=0),
        result.bootstrap(lambda each: each.combined.median(), 9, rng=0),
        result.goodness_of_fit(19, candidates="gamma", rng=0),
    )


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved.json"


def refusal(path, **options):
    with pytest.raises(ValueError, match="cannot load") as caught:
        npqmle.load(path, **options)
    assert str(path) in str(caught.value)
    return str(caught.value)


def write_changed(path, place, value):
    """The fixture with one field replaced and a checksum to match, as a faulty writer would."""
    document = json.loads(FIXTURE.read_text())
    parent = document["result"]
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = value(parent[place[-1]]) if callable(value) else value
    path.write_text(json.dumps(document | {"sha256": storage.checksum(document["result"])}))


@pytest.mark.parametrize("case", FITS)
def test_the_same_numbers_come_back_from_strict_json(case, path):
    result = FITS[case]()
    result.save(path)
    json.loads(path.read_text(), parse_constant=pytest.fail)
    np.testing.assert_equal(numbers(npqmle.load(path)), numbers(result))


@pytest.mark.parametrize("case", ["zeros and gaps", "rounded", "pooled"])
def test_a_loaded_result_resamples_as_the_original(case, path):
    result = FITS[case]()
    result.save(path)
    np.testing.assert_equal(resampled(npqmle.load(path)), resampled(result))


def test_the_file_of_version_1_gives_its_stored_numbers():
    result = npqmle.load(FIXTURE)
    stored = {
        each["name"]: each for each in json.loads(FIXTURE.read_text())["result"]["candidates"]
    }
    assert set(result) == {"gamma", "lognormal", "burr12", "moyal"}
    for name in result:
        assert result[name].params == stored[name]["params"]
        assert result.weights[name] == stored[name]["weight"]
    assert result["burr12"].status == f"stopped at bound {stored['burr12']['remark']}"
    assert result.failed == {name: stored[name]["remark"] for name in ("beta", "vonmises")}
    assert (result.n, result.combined.atoms) == (28, {})
    gamma = stored["gamma"]["params"]
    expected = stats.gamma.ppf(Q, gamma["shape"], scale=gamma["scale"])
    np.testing.assert_allclose(result["gamma"].ppf(Q), expected, rtol=1e-8)


def test_reformatting_does_no_harm(path):
    text = json.dumps(json.loads(FIXTURE.read_text()), indent=2, sort_keys=True)
    path.write_text(text.replace(".0,", ","))
    assert npqmle.load(path).weights == npqmle.load(FIXTURE).weights


class Shifted(stats.rv_continuous):
    def _pdf(self, x):
        return stats.norm._pdf(x - 1)

    def _cdf(self, x):
        return stats.norm._cdf(x - 1)

    def _ppf(self, q):
        return stats.norm._ppf(q) + 1


@pytest.mark.parametrize("kind", ["custom", "subclass"])
def test_a_users_own_family_must_be_passed_again(kind, path):
    if kind == "custom":
        own = npqmle.custom_family("mine", lambda x, m: stats.norm.logpdf(x, m, 2), {"m": 1})
        result = npqmle.fit(X, [own, "gamma"])
    else:
        own = Shifted(name="moyal")  # a name of SciPy's must not stand in for it
        result = npqmle.fit(X, npqmle.family(own, scale=2))
    result.save(path)
    assert "families=[...]" in refusal(path)
    np.testing.assert_equal(numbers(npqmle.load(path, families=[own])), numbers(result))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: b"", "not JSON"),
        (lambda text: text[:900], "damaged"),
        (lambda text: b"\x80\x04" + text, "not JSON"),
        (lambda text: b"[" * 100_000, "not JSON"),
        (lambda text: b"[1, 2]", "not a saved npqmle result"),
        (lambda text: text.replace(b"48.6", b"48.7"), "checksum"),
        (lambda text: text.replace(b'"version": 1', b'"version": 2'), "upgrade npqmle"),
        (lambda text: text.replace(b'"version": 1', b'"version": "1"'), "no valid version"),
        (lambda text: text + b" " * storage.LARGEST_FILE, "larger than the 64 MiB"),
    ],
)
def test_a_bad_file_is_refused(change, message, path):
    path.write_bytes(change(FIXTURE.read_bytes()))
    assert message in refusal(path)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (("samples", 0, "values"), lambda x: x[::-1], "strictly ascending"),
        (("samples", 0, "values", 0), "nan", "finite numbers"),
        (("samples", 0, "values", 0), -1.0, "outside the support"),
        (("samples", 0, "counts"), lambda x: x[1:], "as many as the values"),
        (("samples", 0, "counts", 3), -1.0, "counts must be from 0"),
        (("samples", 0, "counts", 3), 1e300, "counts must be from 0"),
        (("samples", 0, "n"), 29.0, "sum of the counts"),
        (("samples", 0, "resolution"), -1.0, "resolution must be from 0"),
        (("samples",), [], "not be empty"),
        (("support",), [1.0, 0.0], "two ascending numbers"),
        (("support", 0), "-inf", "suit the support"),
        (("measure", "atom_high"), 0.1, "atoms only on finite bounds"),
        (("settings", "kernel"), "box", "kernel must be one of"),
        (("candidates",), lambda x: x + x[:1], "distinct names"),
        (("candidates", 0, "weight"), 1.0, "sum to 1"),
        (("candidates", 0, "params", "shape"), -2.0, "valid for gamma"),
        (("candidates", 0, "params"), {"shape": 1.0}, "must be shape, scale"),
        (("candidates", 3, "params", "scale"), -2.0, "valid for moyal"),
        (("candidates", 3, "name"), "describe", "continuous in scipy.stats"),
        (("candidates", 3, "name"), "poisson", "continuous in scipy.stats"),
    ],
)
def test_an_inconsistent_record_is_refused(place, value, message, path):
    write_changed(path, place, value)
    assert message in refusal(path)


def places_in(item, place=()):
    if isinstance(item, dict | list):
        for key in item if isinstance(item, dict) else range(min(len(item), 1)):
            yield (*place, key)
            yield from places_in(item[key], (*place, key))


def test_junk_in_any_field_is_refused_or_harmless(path):
    messages = []
    for place in places_in(json.loads(FIXTURE.read_text())["result"]):
        for junk in None, "junk", "nan", [[]], {"a": None}:
            write_changed(path, place, junk)
            try:
                assert npqmle.load(path)["gamma"].median() > 0
            except ValueError as error:
                messages.append(str(error))
    assert len(messages) > 150
    assert all(message.startswith(f"cannot load {path}") for message in messages)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*saved\.json"):
        npqmle.fit(X, "gamma").save(path)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_text() == "old"


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_saving_again_keeps_a_link_and_the_mode(path):
    path.touch(0o600)
    link = path.with_name("link.json")
    link.symlink_to(path)
    npqmle.fit(X, "gamma").save(link)
    assert (npqmle.load(path).n, path.stat().st_mode & 0o777) == (80, 0o600)


def test_a_path_that_cannot_be_a_file_is_named(tmp_path):
    for target in tmp_path, tmp_path / "absent" / "saved.json":
        with pytest.raises(OSError, match=target.name):
            npqmle.fit(X, "gamma").save(target)


def test_what_could_not_be_loaded_is_not_written(path, monkeypatch):
    monkeypatch.setattr(storage, "LARGEST_FILE", 1000)
    with pytest.raises(ValueError, match=r"cannot save.*larger"):
        npqmle.fit(X).save(path)
    assert not path.exists()
