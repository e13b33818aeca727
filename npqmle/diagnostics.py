"""Checks of a result against its data, in words."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from npqmle._native import core
from npqmle._types import Floats
from npqmle.combination import Combination
from npqmle.fits import Fits
from npqmle.sample import Samples

_SIMULATIONS = 24
_LARGEST_SIMULATED = 4000  # a misfit that a sample this large would not show is no alarm
_TAIL_ALARM = 1e-3
_LEAST_PILE = 10


def warnings_of(fits: Fits) -> list[str]:
    with np.errstate(all="ignore"):
        return [*_misfit(fits), *_tails(fits), *_piles(fits), *_moments(fits)]


def _right_kl(fits: Fits, truth: Combination) -> Floats:
    """The KI of a law from the pilots of its own samples: a floor set by n and by its shape."""
    facts, samples, bounds = fits.facts[0], fits.source.samples, truth.bounds
    size = int(np.clip(facts[core.SIZE], 2, _LARGEST_SIMULATED))
    draws = truth.rvs(_SIMULATIONS * size, np.random.default_rng(0)).reshape(-1, size)
    draws = np.clip(draws, *np.clip(np.nextafter(bounds, bounds[::-1]), -1e300, 1e300))
    # Spreading a half-cell cannot restore a pole on the bound, so the draws must lose it too.
    reached = bounds == [samples.smallest.min(), samples.largest.max()]
    halved = bounds[reached & (facts[[core.ATOM_LOW, core.ATOM_HIGH]] == 0)]
    step = facts[core.STEP] if halved.size else 0.0
    if step:
        draws = np.clip(halved[0] + step * np.rint((draws - halved[0]) / step), *bounds)
    pilots = replace(
        fits.source,
        samples=Samples.from_table(draws),
        bounds=np.tile(bounds, (_SIMULATIONS, 1)),
        resolution=np.full(_SIMULATIONS, step),
        pool=1,
    ).measures()
    cross = -np.bincount(pilots.rows, pilots.masses * truth.logpdf(pilots.x), _SIMULATIONS)
    kl = cross - pilots.facts[:, core.ENTROPY]
    return kl[np.isfinite(kl) & (pilots.facts[:, core.FAULT] == 0)]


def _misfit(fits: Fits) -> Iterator[str]:
    """Whether the best fit is much further from the data than from samples of its own."""
    if np.isnan(fits.kl).all():  # a likelihood fit whose pilot could not be built
        return
    # The likelihood may favour a sharp edge, which any pilot spills over: judge the closest fit.
    column = int(np.nanargmin(fits.scores[0] if fits.smooth else fits.kl[0]))
    law = Combination(fits.law(column, 0), fits.bounds(0), np.zeros(2), cut=True)
    kl = _right_kl(fits, law)
    if kl.size < _SIMULATIONS / 3:
        return
    expected = np.median(kl)
    limit = max(2 * expected, expected + 8 * np.median(np.abs(kl - expected)))
    own = fits.source.measures()
    best, combined = (
        -own.masses @ each.logpdf(own.x) - own.facts[0, core.ENTROPY]
        for each in (law, replace(fits.combined(0), atoms=np.zeros(2), cut=True))
    )
    if limit < best < np.inf:
        about = "about" if fits.facts[0, core.SIZE] <= _LARGEST_SIMULATED else "less than"
        verdict = "Their combination does" if combined <= limit else "Nor does their combination"
        others = f" {verdict} (KI {max(combined, 0):.2g})."
        yield (
            f"No candidate fits the data: the best has KI {best:.2g}, where a right one would "
            f"have {about} {expected:.2g}.{others if np.count_nonzero(fits.weights) > 1 else ''}"
        )


def _tails(fits: Fits) -> Iterator[str]:
    """Whether the most extreme value, or the tenth, is one that the combination could give."""
    law, samples = fits.combined(0), fits.source.samples
    order = np.argsort(samples.values)
    values, counts = samples.values[order], samples.counts[order]
    n, half_step = samples.n.sum(), fits.facts[0, core.STEP] / 2
    for sign, tail, extreme, word in (
        (-1, law.cdf, "smallest", "lower"),
        (1, law.sf, "largest", "upper"),
    ):
        inward = slice(None, None, -sign)
        reached = np.cumsum(counts[inward])
        for rank in (1, 10) if n >= 100 else (1,):
            at = np.searchsorted(reached, rank - 1e-6)
            value = values[inward][at]
            if value in law.bounds:
                break
            at_least, beyond = tail(value + sign * half_step * np.array([-1, 1]))
            light = special.betainc(rank, n - rank + 1, at_least) < _TAIL_ALARM
            heavy = special.betainc(n - rank + 1, rank, 1 - beyond) < _TAIL_ALARM
            if light or heavy:
                verdict, place, expected, seen = (
                    ("light", "as far out as", n * at_least, reached[at])
                    if light
                    else ("heavy", "beyond", n * beyond, reached[at] - counts[inward][at])
                )
                yield (
                    f"The fitted {word} tail is too {verdict} for the {extreme} observations: it "
                    f"expects {float(f'{expected:.2g}'):g} {place} {value:.4g}, and the data have "
                    f"{seen:.0f}."
                )
                break


def _piles(fits: Fits) -> Iterator[str]:
    """Whether an extreme value is tied far more often than its neighbours, as at a cap."""
    if len(fits.source.samples) > 1:
        return
    values, counts = fits.source.samples.row(0)
    for inward, word in (1, "smallest"), (-1, "largest"):
        value, pile, nearby = values[::inward][0], counts[::inward][0], counts[::inward][1:6]
        if value not in fits.bounds(0) and pile >= max(_LEAST_PILE, 5 * nearby.max()):
            yield (
                f"{pile:,.12g} values equal the {word}, {value:.12g}. If that is a limit of the "
                "data, make it a bound of support= and they become an atom."
            )


def _moments(fits: Fits) -> Iterator[str]:
    whole = fits.combined(0)
    keys, weights = fits.plan.slate.keys, fits.weights[0]
    indices = {
        f"{keys[j]} (weight {weights[j]:.2g})": min(
            replace(whole, law=fits.law(j, 0)).tail_indices()
        )
        for j in np.argsort(-weights)[: np.count_nonzero(weights)].tolist()
    }
    for order, moment in (1, "mean"), (2, "variance"):
        culprits = [key for key, index in indices.items() if index <= order]
        if culprits:
            yield f"The combination has no finite {moment}, because of {', '.join(culprits)}."
            return
