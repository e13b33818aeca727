"""Finding a family by its name, by one of SciPy's, or by SciPy's own object."""

from difflib import get_close_matches
from functools import cache
from typing import Any

from npqmle.candidates.base import Family
from npqmle.candidates.builtin import BuiltinFamily, origin_names
from npqmle.candidates.catalogue import CATALOGUE

# Where two families share a SciPy name, the later one, which starts at the data's bound, has it.
_SCIPY_NAMES = {each.scipy[0]: name for name, each in CATALOGUE.items() if each.scipy}
_NAMES = (
    _SCIPY_NAMES
    | {alias: name for name, each in CATALOGUE.items() for alias in each.aliases}
    | {name: name for name in CATALOGUE}
)


def family(name_or_scipy_distribution: Any, /, **fixed: float) -> Family:
    """Make a candidate, with some of its parameters held fixed.

    Parameters
    ----------
    name_or_scipy_distribution : str or scipy.stats.rv_continuous
        A built-in family's name, or a scipy.stats name or distribution. SciPy's counterparts of
        built-in families give the built-in ones, with their names and parameters, unless you
        fix a parameter that only SciPy's has.
    **fixed : float
        The parameters to hold. ``loc`` moves the start of a family on (0, ∞).

    Returns
    -------
    Family

    Examples
    --------
    >>> family("student_t", df=4).key
    'student_t(df=4)'
    """
    given = name_or_scipy_distribution
    if isinstance(given, Family):
        if fixed:
            raise TypeError(f"{given.key} is already a candidate: fix parameters by its name")
        return given
    name = given.lower() if isinstance(given, str) else _name_in_scipy(given)
    ours = _NAMES.get(name)
    if ours is not None:
        known = fixed.keys() <= {*CATALOGUE[ours].parameters, *origin_names(ours)}
        if known or name not in _SCIPY_NAMES or (name == ours and isinstance(given, str)):
            return BuiltinFamily(ours, fixed) if fixed else _plain(ours)
    from npqmle.candidates.scipy_family import ScipyFamily

    return ScipyFamily(_from_scipy(given) if isinstance(given, str) else given, fixed)


def families() -> dict[str, Family]:
    """The built-in families.

    Returns
    -------
    dict
        By name; each has ``parameters`` and ``support``.
    """
    return {name: _plain(name) for name in CATALOGUE}


@cache
def _plain(name: str) -> BuiltinFamily:
    return BuiltinFamily(name, {})


def _name_in_scipy(distribution: Any) -> str:
    from scipy import stats

    name = getattr(distribution, "name", None)
    own = isinstance(name, str) and type(getattr(stats, name, None)) is type(distribution)
    return str(name) if own else ""


def _from_scipy(name: str) -> Any:
    from scipy import stats

    found = getattr(stats, name.lower(), None)
    if isinstance(found, stats.rv_continuous | stats.rv_discrete):
        return found
    others = [key for key, value in vars(stats).items() if isinstance(value, stats.rv_continuous)]
    near = get_close_matches(name.lower(), [*_NAMES, *(set(others) - _NAMES.keys())])
    hint = f"did you mean {' or '.join(map(repr, near))}?" if near else "see npqmle.families()"
    raise ValueError(f"there is no family named {name!r}: {hint}")
