"""How often each built-in family's fit is the best one that a much longer search can find.

    python benchmarks/robustness.py [name ...] [--method qmle] [--wrong] [--scipy 10]

Each family gets samples of its own, with random parameters, units and sizes; with --wrong, samples
of the other families. A fit is good if its n·KI is at most 0.01 above the best of the true
parameters, Newton's method from 40 more starts and, on the first few samples, scipy.optimize.
Warnings are errors. --scipy also scores scipy.stats' own `fit` on the first few samples, by the
same rule on its own objective, the likelihood.
"""

import argparse
import time
import warnings
from collections import Counter
from dataclasses import replace

import numpy as np
from scipy import stats
from tqdm import tqdm

import npqmle
from npqmle._native import core
from npqmle._types import Floats
from npqmle.candidates.builtin import BuiltinFamily
from npqmle.candidates.catalogue import CATALOGUE
from npqmle.candidates.definition import Definition, Start
from npqmle.measure import Measures

Support = tuple[float, float]

SLACK = 0.01
STARTS = 40
SUPPORTS = {"real": (-np.inf, np.inf), "positive": (0.0, np.inf), "bounded": (0.0, 1.0)}


def random_shapes(definition: Definition, rng: np.random.Generator) -> list[float]:
    reaches = {core.WARP: 0.9, core.LOCATION: 4.0}
    limits = [(shape, reaches.get(shape.role, 1.5)) for shape in definition.shapes]
    return [rng.uniform(max(s.lower, -reach), min(s.upper, reach)) for s, reach in limits]


def random_sample(name: str, rng: np.random.Generator) -> tuple[Floats, Floats, Support]:
    """A sample of 10 to 100,000 values in units of 1e-9 to 1e9, its parameters and its support."""
    family = BuiltinFamily(name, {})
    definition, (low, high) = family.definition, SUPPORTS[family.support]
    unit = 10 ** rng.uniform(-9, 9)
    log_scale = rng.uniform(-2.5, 0.3) if definition.axis != core.LINEAR else rng.uniform(-1, 1)
    coordinates = np.array([rng.uniform(-2, 2), log_scale, *random_shapes(definition, rng)])
    roles = np.array([core.LOCATION, core.LOG_SCALE, *(s.role for s in definition.shapes)])
    if definition.axis in (core.LINEAR, core.RATIO):
        coordinates[roles == core.LOCATION] *= unit
        coordinates[np.isin(roles, [core.LOG_SCALE, core.CORE_SCALE])] += np.log(unit)
    elif definition.axis == core.LOGIT:
        high = unit
    else:
        coordinates[roles == core.LOCATION] += np.log(unit)
    coordinates = np.where(np.isnan(family.held_coordinates), coordinates, family.held_coordinates)
    params, n = np.array(family.to_params(coordinates)), int(10 ** rng.uniform(1, 5))
    with np.errstate(all="ignore"):
        return family.law(params, low, high).rvs(n, rng), params, (low, high)


def random_start(definition: Definition, rng: np.random.Generator) -> Start:
    if definition.starts[0][0] == core.TWO_PARTS:
        middle, width = rng.random(), 10 ** rng.uniform(-2, 0)
        return core.TWO_PARTS, max(middle - width / 2, 0), min(middle + width / 2, 1)
    shapes = [
        rng.uniform(-1, 1)
        if s.role == core.WARP
        else rng.uniform(max(s.lower, -4), min(s.upper, 4))
        for s in definition.shapes
    ]
    basis = rng.choice([core.MOMENTS, core.QUARTILES])
    return basis, rng.uniform(-1.5, 1.5), rng.uniform(-2, 1), *shapes


def newton(family: BuiltinFamily, measures: Measures) -> tuple[float, int]:
    """The compiled solver's cross-entropy and status, with no help from scipy.optimize."""
    status, value = np.full((1, 1), core.STALLED), np.full((1, 1), np.inf)
    coordinates, log_f = np.zeros((1, 1, core.MAX_COORDINATES)), np.empty((1, measures.x.size))
    core.solve([family.model], measures.view, status, coordinates, value, log_f)
    return value[0, 0], status[0, 0]


def multi_start(name: str, measures: Measures, rng: np.random.Generator) -> float:
    """The lowest optimum from further starts, taken one by one."""
    definition, best = CATALOGUE[name], np.inf
    for start in (*definition.starts, *(random_start(definition, rng) for _ in range(STARTS))):
        family = BuiltinFamily(name, {})
        family.definition = replace(definition, starts=(start,))
        value, status = newton(family, measures)
        if status >= 0 and (measures.smooth or not is_singular(definition, status)):
            best = min(best, value)
    return best


def is_singular(definition: Definition, status: int) -> bool:
    """Whether a fit is heading for a point of infinite likelihood, which is no estimate."""
    roles = [core.LOCATION, definition.scale_role, *(shape.role for shape in definition.shapes)]
    return any(
        status >> 2 * i & 3 and role in (core.CORE_SCALE, core.WARP) for i, role in enumerate(roles)
    )


def cross_entropy(family: BuiltinFamily, params: Floats, measures: Measures) -> float:
    objective = core.Objective(family.model, measures.view, 0, False)
    theta = objective.to_theta(family.definition.to_coordinates(*params))
    return objective.log_densities(theta, np.empty(measures.x.size))


def scipy_is_good(name: str, x: Floats, params: Floats, support: Support) -> bool:
    """Whether scipy.stats' fit, told the support, is as likely as the truth and our QMLE."""
    definition = CATALOGUE[name]
    distribution = getattr(stats, definition.scipy[0])
    held = {"real": {}, "positive": {"floc": 0}, "bounded": {"floc": 0, "fscale": support[1]}}
    ours = npqmle.fit(x, name, support=support, method="qmle", resolution=None).best
    truth = ours.family.law(params, *support)
    with warnings.catch_warnings(action="ignore"):
        try:
            theirs = distribution.logpdf(x, *distribution.fit(x, **held[definition.support])).sum()
        except (RuntimeError, ValueError):
            return False
        return bool(max(ours.logpdf(x).sum(), truth.logpdf(x).sum()) - SLACK <= theirs < np.inf)


def trial(name: str, seed: int, options: argparse.Namespace) -> Counter[str]:
    rng = np.random.default_rng([options.seed, seed, *name.encode()])
    definition, source = CATALOGUE[name], name
    if options.wrong and definition.axis != core.TWO_SIDED:
        kinds = list(SUPPORTS)[list(SUPPORTS).index(definition.support) :]
        source = rng.choice([k for k, each in CATALOGUE.items() if each.support in kinds])
    x, truth, support = random_sample(source, rng)
    label = f"{name}, sample {seed} ({x.size} from {source})"
    settings = {"support": support, "method": options.method}
    try:
        result = npqmle.fit(x, name, **settings)
    except ValueError as error:  # the only candidate failed
        tqdm.write(f"{label}: {error}")
        return Counter(fits=1, failed=1)
    fit, fits = result.best, result._fits
    numbers = [*fit.params.values(), *fit.cdf(fit.ppf([0.001, 0.5, 0.999]))]
    # A maximum-likelihood support may end inside the pilot, which makes KI infinite.
    assert np.isfinite(numbers).all(), label
    assert fit.kl < np.inf if fits.smooth else fit.kl >= 0, label
    measures = fits.source.measures(fits.smooth)
    best = multi_start(name, measures, rng)
    if source == name:
        best = min(best, cross_entropy(fit.family, truth, measures))
    if seed < options.optimize:
        other = npqmle.fit(x, name, optimizer="scipy", **settings)
        best = min(best, other._fits.estimates.cross_entropy[0, 0])
    excess = x.size * (fits.estimates.cross_entropy[0, 0] - best)
    stalled = newton(fit.family, measures)[1] < 0
    if options.verbose and (excess > SLACK or stalled):
        tqdm.write(f"{label}: {excess:.3g} above; {fit.status}" + "; stalled" * int(stalled))
    count = Counter(fits=1, good=int(excess <= SLACK), stalled=int(stalled))
    if seed < options.scipy and definition.scipy and source == name:
        count.update(scipy_fits=1, scipy_good=int(scipy_is_good(name, x, truth, support)))
    return count


def report(label: str, count: Counter[str]) -> None:
    line = (
        f"{label:22}{count['good']:5} of {count['fits']} good ({count['good'] / count['fits']:.2%})"
    )
    line += f", {count['failed']} failed, {count['stalled']} left to scipy.optimize"
    if count["scipy_fits"]:
        line += f"; scipy.stats: {count['scipy_good']} of {count['scipy_fits']}"
    tqdm.write(line)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="families to fit (default: all)")
    parser.add_argument("--samples", type=int, default=200, help="for each family")
    parser.add_argument("--method", choices=["npqmle", "qmle"], default="npqmle")
    parser.add_argument("--wrong", action="store_true", help="draw from the other families")
    parser.add_argument("--optimize", type=int, default=5, help="samples for scipy.optimize")
    parser.add_argument("--scipy", type=int, default=0, help="samples for scipy.stats' fit")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="list every miss and stall")
    options = parser.parse_args()
    if unknown := set(options.names) - CATALOGUE.keys():
        parser.error(f"not built-in families: {', '.join(sorted(unknown))}")
    warnings.simplefilter("error")
    total: Counter[str] = Counter()
    for name in tqdm(options.names or CATALOGUE, disable=None):
        count = sum((trial(name, seed, options) for seed in range(options.samples)), Counter())
        report(name, count)
        total += count
    report("all", total)
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
