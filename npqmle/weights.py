"""The candidates' weights, for a batch: arrays are [row, family]."""

import numpy as np
from scipy import special

from npqmle._native import core
from npqmle._types import Bools, Floats
from npqmle.estimation import Estimates
from npqmle.kernels import KERNELS
from npqmle.measure import Measures
from npqmle.plan import Plan

PLAUSIBLE_WITHIN = 4.0  # of the best penalised score
# For "auto"; docs/method.md gives the reasons.
TEMPERING = 0.8  # the power of the odds
LEAST_ODDS = np.exp(-6)  # against the best fit; taken off all, so that weights reach 0 smoothly
LEAST_TAIL_INDEX = 1.05  # nearer to 1, a mean is so large that the least weight carries it over
HEAVY_TAIL_COST = 2.0  # times 1 / tail index, which is the shape of a GEV
STACKING_TOLL = 2.0  # the gain in n·KI that stacking may owe to chance
TAIL_STAKE = 30.0  # the best fit's n·KI at which the tails' own score counts as the log score does


def distances(cross_entropy: Floats, facts: Floats) -> Floats:
    """n·KI on the measure that was fitted; on the sample itself, only up to a constant."""
    excess = facts[:, core.SIZE, None] * (cross_entropy - facts[:, core.ENTROPY, None])
    return np.where(cross_entropy < np.inf, excess, np.inf)


def standardise(scores: Floats, kept: Bools, facts: Floats, kernel: str) -> Floats:
    """The limit law's statistic: how far each score lies above the mean of those kept."""
    mean = scores.sum(axis=1, where=kept, keepdims=True) / kept.sum(axis=1, keepdims=True)
    root_h = np.sqrt(facts[:, core.RELATIVE_BANDWIDTH, None] / KERNELS[kernel].limit_variance)
    return root_h * (scores - mean)


def plausible(scores: Floats) -> Bools:
    return scores - scores.min(axis=1, keepdims=True) <= PLAUSIBLE_WITHIN


def weigh(
    found: Estimates, log_f: Floats, measures: Measures, plan: Plan, pool: int = 1
) -> tuple[Floats, Bools]:
    """The weights, which are all 0 in a row without a fit, and the rows mostly set by stacking."""
    if len(plan.slate.keys) == 1:
        return (found.status >= 0).astype(float), np.zeros(len(found.status), bool)
    weighting, facts = plan.settings.weighting, measures.facts
    distance = distances(found.cross_entropy, facts)
    if weighting == "auto":
        scores = TEMPERING * (distance + _costs(distance, found, facts, plan))
    else:
        scores = distance if weighting == "paper" else distance + plan.slate.n_free
    fitted = scores < np.inf
    if weighting in ("paper", "plausible"):
        kept = fitted if weighting == "paper" else plausible(scores)
        weights = special.ndtr(-standardise(scores, kept, facts, plan.settings.kernel))
    else:
        weights = np.exp(scores.min(axis=1, keepdims=True) - scores)
        weights -= LEAST_ODDS if weighting == "auto" else 0
        kept = weights > 0
    weights = np.where(kept, weights / weights.sum(axis=1, where=kept, keepdims=True), 0.0)
    if weighting not in ("auto", "stacking"):
        return weights, np.zeros(len(weights), bool)
    toll = STACKING_TOLL if weighting == "auto" else 0
    # A fit's probability between the tails is a sum over cells, which only one pilot's nodes have.
    emphasis = np.zeros(len(weights))
    if weighting == "auto" and measures.smooth and pool == 1:
        emphasis = distance.min(axis=1).clip(0) / TAIL_STAKE
    shares = core.stack(measures.view, log_f, fitted.view(np.uint8), weights, toll, emphasis)
    return weights, shares > 0.5


def _costs(distance: Floats, found: Estimates, facts: Floats, plan: Plan) -> Floats:
    """What "auto" adds to each fit's distance."""
    slate, index = plan.slate, np.full(distance.shape, np.inf)
    for column, family in enumerate(slate.families):
        tails = family.tail_indices(found.params[column, : len(family.parameters)])
        if tails is not None:
            index[:, column] = np.minimum(*tails)
    # Hannan and Quinn's penalty, log log n for each parameter, once that exceeds Akaike's 1.
    costs = np.log(np.log(facts[:, core.SIZE, None])).clip(1) * slate.n_free
    # The heaviest tail in a mixture sets its far quantiles, so a power tail must earn its place.
    costs += HEAVY_TAIL_COST / np.fmax(index, 1)
    if not plan.frugal:
        costs = slate.n_free * ~slate.regular
    # A fit with no finite mean, or barely one, takes part only if the best fit is such too.
    wild, best = index <= LEAST_TAIL_INDEX, (distance + slate.n_free).argmin(axis=1)
    return np.where(wild & ~wild[np.arange(len(wild)), best, None], np.inf, costs)
