import inspect
import pickle
import pkgutil
import re
import weakref
from pathlib import Path

import numpy as np
import pytest

import npqmle
from npqmle import fit

X = np.r_[np.zeros(20), np.random.default_rng(0).gamma(2, size=80)]
PAGE = (Path(__file__).parents[1] / "docs" / "api.md").read_text("utf-8")
# Each heading names a module or a class, and the first column under it lists the members.
DOCUMENTED = {
    owner: dict(re.findall(r"`(\w+)(\(.*?\))?`", " ".join(re.findall(r"(?m)^\|(.*?)\|", text))))
    for owner, text in re.findall(r"(?ms)^#+ `([\w.]+)`$(.*?)(?=^#|\Z)", PAGE)
}


def resolve(path):
    if path.startswith("npqmle.sklearn"):
        pytest.importorskip("sklearn")
    return pkgutil.resolve_name(path)


def public_names(owner):
    """A class's own: without those that it inherits, or that scikit-learn adds."""
    if inspect.ismodule(owner):
        return set(owner.__all__)
    names = {*vars(owner), *inspect.get_annotations(owner)}
    return {name for name in names if not re.fullmatch(r"_.*|set_\w+_request", name)}


def test_every_submodule_has_a_section():
    assert {f"npqmle.{name}" for name in npqmle._SUBMODULES} | {"npqmle"} <= DOCUMENTED.keys()


@pytest.mark.parametrize("path", DOCUMENTED)
def test_the_documented_api_is_the_public_one(path):
    owner = resolve(path)
    assert DOCUMENTED[path].keys() == public_names(owner)
    for name, arguments in DOCUMENTED[path].items():
        member = getattr(owner, name, None)
        if inspect.isclass(member):
            assert f"{path}.{name}" in DOCUMENTED
        if arguments:
            actual = [each for each in inspect.signature(member).parameters if each != "self"]
            assert re.findall(r"\w+", arguments) == actual


@pytest.mark.parametrize("path", DOCUMENTED)
def test_everything_public_has_a_docstring(path):
    owner = resolve(path)
    assert owner.__doc__
    assert not owner.__doc__.startswith(f"{owner.__name__}(")  # as a dataclass makes up
    fields = inspect.get_annotations(owner)
    for name in public_names(owner):
        if name in fields:
            assert re.search(rf"`{name}`|^ *{name} :", owner.__doc__, re.MULTILINE), name
        else:
            assert getattr(owner, name).__doc__, name


def test_a_result_is_independent_of_the_callers_arrays():
    x, counts = X[::-1].copy(), np.ones(X.size)
    result, held = fit(x, counts=counts), [weakref.ref(x), weakref.ref(counts)]
    np.testing.assert_array_equal(x, X[::-1])
    x[:] = counts[:] = 7
    del x, counts
    assert [each() for each in held] == [None, None]
    assert str(result) == str(fit(X))


def test_a_result_cannot_be_changed():
    result = fit(X)
    for each, name in (result, "weights"), (result.best, "kl"), (result.pilot, "nodes"):
        with pytest.raises(AttributeError):
            setattr(each, name, 0)
    for table in result.weights, result.best.params, result.combined.atoms:
        table.clear()
    result.pilot.masses[:] = result.pilot.nodes[:] = 0
    assert str(result) == str(fit(X))
    assert result.pilot.masses @ result.pilot.nodes > 0


@pytest.mark.parametrize("used", [False, True])
def test_everything_can_be_pickled(used):
    result = fit(X)
    text = str(result if used else fit(X))
    assert str(pickle.loads(pickle.dumps(result))) == text
    for each in result.best, result.combined, result.pilot, result.combined.to_scipy():
        assert pickle.loads(pickle.dumps(each)).pdf(1.5) == each.pdf(1.5)
