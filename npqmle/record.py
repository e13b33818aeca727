"""A fitted sample as named, plain values, and back. docs/output.md describes the fields.

The compiled core trusts its input, so everything that reaches it is checked here.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

import numpy as np

from npqmle._native import core
from npqmle._types import Floats
from npqmle.candidates.base import Family
from npqmle.candidates.builtin import BuiltinFamily
from npqmle.candidates.catalogue import CATALOGUE
from npqmle.candidates.registry import family
from npqmle.candidates.scipy_family import ScipyFamily
from npqmle.estimation import REFUSED, Estimates
from npqmle.fits import Fits
from npqmle.measure import Source
from npqmle.plan import Plan, Slate, find_faults, make_source
from npqmle.sample import Samples, concatenate
from npqmle.settings import Settings, check_settings

T = TypeVar("T")

_LARGEST_N = 1e18  # the work of undoing rounding grows with n
_LARGEST = np.finfo(float).max
_OUTCOMES = {"converged": 0, "at bound": 1, "failed": REFUSED, "unsuited": core.LEFT_OUT}
_FACTS = {  # each with its range
    "size": (core.SIZE, 1, _LARGEST),
    "entropy": (core.ENTROPY, -_LARGEST, _LARGEST),
    "atom_low": (core.ATOM_LOW, 0, 1),
    "atom_high": (core.ATOM_HIGH, 0, 1),
    "rounding_step": (core.STEP, 0, _LARGEST),
    "relative_bandwidth": (core.RELATIVE_BANDWIDTH, 0, np.inf),
}


def to_record(fits: Fits) -> dict[str, Any]:
    source, settings = fits.source, asdict(fits.plan.settings)
    if settings["bandwidth"] is not None:
        settings["bandwidth_exponent"] = None
    return {
        "settings": settings,
        "support": fits.bounds(0).tolist(),
        "default_candidates": bool(fits.plan.chosen),
        "reserves": fits.plan.slate.reserves,
        "stacked": bool(fits.stacked[0]),
        "measure": {name: fits.facts[0, fact] for name, (fact, *_) in _FACTS.items()},
        "candidates": [_candidate_record(fits, j) for j in range(len(fits.plan.slate.keys))],
        "samples": [_sample_record(source, row) for row in range(source.pool)],
    }


def _sample_record(source: Source, row: int) -> dict[str, Any]:
    values, counts = source.samples.row(row)
    return {
        "n": source.samples.n[row],
        "missing": source.samples.missing[row],
        "resolution": None if np.isnan(source.resolution[row]) else source.resolution[row],
        "values": values.tolist(),
        "counts": counts.tolist(),
    }


def _candidate_record(fits: Fits, column: int) -> dict[str, Any]:
    each, status = fits.plan.slate.families[column], fits.estimates.status[0, column]
    record: dict[str, Any] = {"name": each.name, "kind": _kind(each), "fixed": dict(each.fixed)}
    if isinstance(each, BuiltinFamily):
        record["origin"] = each.origin
    if status < 0:
        outcome = "unsuited" if status == core.LEFT_OUT else "failed"
        return record | {"outcome": outcome, "remark": fits.status(0, column)}
    return record | {
        "outcome": "at bound" if status else "converged",
        "remark": fits.status(0, column).removeprefix("stopped at bound ") if status else "",
        "params": dict(zip(each.parameters, fits.params(column, 0), strict=True)),
        "cross_entropy": fits.estimates.cross_entropy[0, column],
        "weight": fits.weights[0, column],
    }


def _kind(each: Family) -> str:
    if isinstance(each, BuiltinFamily):
        return "builtin"
    if isinstance(each, ScipyFamily):
        own = _scipy_distribution(each.name)
        if type(own) is type(each.distribution) and ScipyFamily(own, each.fixed) == each:
            return "scipy"
    return "user"


def _scipy_distribution(name: str) -> Any:
    from scipy import stats

    found = vars(stats).get(name)
    return found if isinstance(found, stats.rv_continuous) else None


@dataclass(frozen=True)
class _Field:
    """A part of a record that is not trusted yet, and where it lies."""

    value: Any
    place: str

    def require(self, holds: Any, demand: str) -> None:
        if not holds:
            raise ValueError(f"{self.place} must {demand}")

    def of(self, kind: type[T]) -> T:
        self.require(isinstance(self.value, kind), f"be a {kind.__name__}")
        return self.value

    def __getitem__(self, name: str) -> "_Field":
        self.require(name in self.of(dict), f"have {name!r}")
        return _Field(self.value[name], f"{self.place}.{name}")

    def entries(self) -> list["_Field"]:
        self.require(self.of(list), "not be empty")
        return [_Field(item, f"{self.place}[{i}]") for i, item in enumerate(self.value)]

    def number(self, low: float = -_LARGEST, high: float = _LARGEST) -> float:
        number = float(self.value) if self.value in ("inf", "-inf", "nan") else self.of(float)
        limits = "finite" if low == -_LARGEST else f"from {low:g} to {high:g}"
        self.require(low <= number <= high, f"be {limits}, not {number}")
        return number

    def named_numbers(self) -> dict[str, float]:
        return {name: self[name].number() for name in self.of(dict)}

    def array(self) -> Floats:
        self.require(set(map(type, self.of(list))) == {float}, "be a list of finite numbers")
        array = np.array(self.value)
        self.require(np.isfinite(array).all(), "be a list of finite numbers")
        return array


def from_record(record: Any, families: Iterable[Any]) -> Fits:
    """Raises ValueError, which names the field, unless the record is sound."""
    root, own = _Field(record, "result"), [family(each) for each in families]
    candidates = root["candidates"].entries()
    reserves = root["reserves"].number(0, len(candidates) - 1) if "reserves" in record else 0
    slate = Slate(tuple(_family(each, own) for each in candidates), int(reserves))
    distinct = len({*slate.keys, "combined"}) > len(candidates)
    root["candidates"].require(distinct, "have distinct names")
    plan = Plan(slate, _settings(root["settings"]), root["default_candidates"].of(bool))
    source = _source(root, plan)
    facts = _facts(root["measure"], source)
    estimates, weights = _estimates(candidates, slate, source)
    root["candidates"].require(abs(weights.sum() - 1) < 1e-6, "have weights that sum to 1")
    return Fits(source, plan, facts, estimates, weights, np.array([root["stacked"].of(bool)]))


def _settings(field: _Field) -> Settings:
    try:
        return check_settings(**field.of(dict))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{field.place}: {error}") from None


def _family(field: _Field, own: list[Family]) -> Family:
    name, kind, fixed = field["name"].of(str), field["kind"].of(str), field["fixed"].named_numbers()
    if kind == "builtin":
        field["name"].require(name in CATALOGUE, f"be a built-in family, not {name!r:.60}")
        origin = None if field["origin"].value is None else field["origin"].number()
        movable = CATALOGUE[name].support == "positive"
        field["origin"].require(origin is None or movable, "be null for this family")
        return BuiltinFamily(name, fixed, origin)
    if kind == "scipy":
        distribution = _scipy_distribution(name)
        field["name"].require(distribution, f"be continuous in scipy.stats, not {name!r:.60}")
        return ScipyFamily(distribution, fixed)
    field["kind"].require(kind == "user", "be 'builtin', 'scipy' or 'user'")
    for each in own:
        if each.name == name and each.fixed == fixed:
            return each
        if each.name == name and isinstance(each, ScipyFamily):
            return ScipyFamily(each.distribution, fixed)
    raise ValueError(f"the family {name!r:.60} is a user's own code: pass it in families=[...]")


def _sample(field: _Field) -> Samples:
    values, counts = field["values"].array(), field["counts"].array()
    field["values"].require((values[1:] > values[:-1]).all(), "be strictly ascending")
    field["counts"].require(counts.size == values.size, "be as many as the values")
    field["counts"].require(((counts > 0) & (counts <= _LARGEST_N)).all(), "be from 0 to 1e18")
    n = field["n"].number(0, _LARGEST_N)
    field["n"].require(np.isclose(n, counts.sum(), rtol=1e-9), "be the sum of the counts")
    offsets = np.array([0, values.size], np.int64)
    # Only the summary is taken: tidying twice could merge more near ties.
    summary = core.tidy(values, counts, offsets)[-1]
    summary[0, [core.TOTAL, core.MISSING]] = n, field["missing"].number(0)
    return Samples(values, counts, offsets, summary)


def _source(root: _Field, plan: Plan) -> Source:
    ends = tuple(end.number(-np.inf, np.inf) for end in root["support"].entries())
    root["support"].require(len(ends) == 2 and ends[0] < ends[1], "be two ascending numbers")
    root["support"].require(plan.settings.support in (None, ends), "be the one in the settings")
    fields = root["samples"].entries()
    samples = concatenate([_sample(each) for each in fields])
    within = replace(plan.settings, support=(ends[0], ends[1]))
    for row, fault in find_faults(samples, within).items():
        raise ValueError(f"{fields[row].place}: {fault}")
    steps = [each["resolution"] for each in fields]
    return replace(
        make_source(samples, plan.slate, plan.settings, pool=len(fields)),
        bounds=np.tile(ends, (len(fields), 1)),
        resolution=np.array([np.nan if s.value is None else s.number(0) for s in steps]),
    )


def _facts(field: _Field, source: Source) -> Floats:
    """Those that the saved numbers rest on are restored; the sample gives the others."""
    facts = source.measures(smooth=source.settings.method == "npqmle").facts
    field.require(not facts[0, core.FAULT], "be one that the samples can give")
    for name, (fact, low, high) in _FACTS.items():
        facts[0, fact] = field[name].number(low, high)
    atoms = facts[0, [core.ATOM_LOW, core.ATOM_HIGH]]
    sound = atoms.sum() < 1 and not atoms[np.isinf(source.bounds[0])].any()
    field.require(sound, "have atoms only on finite bounds, and less than 1 in all")
    return facts


def _estimates(candidates: list[_Field], slate: Slate, source: Source) -> tuple[Estimates, Floats]:
    shape = (1, len(candidates))
    params = np.full((*slate.least_params.shape, 1), np.nan)
    found = Estimates(params, np.full(shape, np.inf), np.zeros(shape, np.int64), {})
    weights, n_bounds = np.zeros(shape), np.isfinite(source.bounds[0]).sum()
    for column, (field, each) in enumerate(zip(candidates, slate.families, strict=True)):
        outcome = field["outcome"].of(str)
        field["outcome"].require(outcome in _OUTCOMES, f"be one of {', '.join(_OUTCOMES)}")
        found.status[0, column] = _OUTCOMES[outcome]
        if outcome != "converged":
            field["remark"].require(field["remark"].of(str), "not be empty")
            found.remarks[0, column] = field["remark"].value
        if _OUTCOMES[outcome] >= 0:
            needed = ("real", "positive", "bounded").index(each.support)
            field.require(needed <= n_bounds, "suit the support")
            params[column, : len(each.parameters), 0] = _params(field["params"], each)
            found.cross_entropy[0, column] = field["cross_entropy"].number()
            weights[0, column] = field["weight"].number(0, 1 + 1e-9)
    return found, weights


def _params(field: _Field, each: Family) -> list[float]:
    named = field.named_numbers()
    field.require(named.keys() == set(each.parameters), f"be {', '.join(each.parameters)}")
    params = [named[name] for name in each.parameters]
    valid = all(named.get(name, value) == value for name, value in each.fixed.items())
    if isinstance(each, BuiltinFamily):
        valid &= all(low < named[p] <= high for p, (low, high) in each.definition.ranges.items())
    elif isinstance(each, ScipyFamily):
        with np.errstate(all="ignore"):
            valid &= not np.isnan(each.distribution.support(*params)).any()
    field.require(valid, f"be valid for {each.key}")
    return params
