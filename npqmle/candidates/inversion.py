"""Quantiles of a law that has no formula for them, accurate far into both tails."""

from collections.abc import Callable

import numpy as np
from scipy import special

from npqmle._types import Bools, Floats, Ints
from npqmle.candidates.base import Law

Guess = Callable[[Floats, bool], Floats]  # a rough quantile, of the upper tail if the flag is set

_KNOTS = 96
_LARGEST = np.finfo(float).max


def quantiles(law: Law, p: Floats, upper: bool, guess: Guess, rows: int | None) -> Floats:
    """``isf(p)`` if `upper`, else ``ppf(p)``; `rows` counts the law's parameter sets, if several.

    `guess` must be exact at 0 and 1.
    """
    p = (
        np.asarray(p)
        if rows is None
        else np.broadcast_to(p, np.broadcast_shapes(np.shape(p), rows))
    )
    inside = (p > 0) & (p < 1)
    if rows is None and p.size > 4 * _KNOTS and inside.any():
        x = _interpolate(law, p, inside, upper, guess)
    else:
        x = np.array(guess(p, upper), np.float64)
    flat_x, flat_p = x.reshape(-1), p.reshape(-1)
    # Each point is solved in its nearer tail, where its probability has all its digits.
    for far in (False, True):
        index = np.flatnonzero(inside & ((p > 0.5) == far))
        if index.size:
            own = law if rows is None else law.take(index % rows)
            target = 1 - flat_p[index] if far else flat_p[index]
            flat_x[index] = _solve(own, target, upper != far, flat_x[index], rows is not None)
    return x


def one_score(tail: Callable[[Floats], Floats], p: float, sign: int) -> float | None:
    """Where a tail of a law that is roughly standard Normal reaches p; None if that is not found.

    Secant steps on the Normal score need no arrays, which for one point cost more than the sums.
    """
    w = goal = sign * special.ndtri(p)
    step = error = sign * special.ndtri(tail(w)) - goal
    for _ in range(12):
        if abs(error) < 1e-10:
            return w - step
        w, previous = w - step, error
        error = sign * special.ndtri(tail(w)) - goal
        step *= error / (previous - error)
    return None


def _interpolate(law: Law, p: Floats, inside: Bools, upper: bool, guess: Guess) -> Floats:
    """Starting points from cubics through a few knots, so that one Newton step is enough."""
    sign = -1 if upper else 1
    score = sign * special.ndtri(p)
    grid = np.linspace(score[inside].min() - 0.3, score[inside].max() + 0.3, _KNOTS)
    tail = special.ndtr(-np.abs(grid))
    knots = np.concatenate([guess(tail[grid < 0], False), guess(tail[grid >= 0], True)])
    below = law.cdf(knots)
    at = special.ndtri(below)
    at[below > 0.99] = -special.ndtri(law.sf(knots[below > 0.99]))
    slope = np.exp(-at * at / 2 - law.logpdf(knots)) / np.sqrt(2 * np.pi)
    left = np.clip(np.searchsorted(at, score) - 1, 0, _KNOTS - 2)
    width, rise = np.diff(at)[left], np.diff(knots)[left]
    t = (score - at[left]) / width
    bend = (1 - t) * (slope[left] * width - rise) - t * (slope[left + 1] * width - rise)
    x = knots[left] + rise * np.clip(t + t * (1 - t) * bend / rise, 0, 1)
    rough = ~(np.isfinite(x) & inside)
    if rough.any():
        x[rough] = guess(p[rough], upper)
    return x


def _between(low: Floats, high: Floats, by_rank: bool) -> Floats:
    """A point in each bracket. Halving the doubles in it, not its length, crosses many decades."""
    ranks = [np.abs(end).view(np.int64) * np.sign(end).astype(np.int64) for end in (low, high)]
    rank = (ranks[0] >> 1) + (ranks[1] >> 1) + (ranks[0] & ranks[1] & 1)
    middle = np.abs(rank).view(np.float64) * np.sign(rank)
    straddles = (low < 0) & (high > 0) & (np.maximum(-low, high) < _LARGEST)
    return middle if by_rank else np.where(straddles, low / 2 + high / 2, middle)


def _solve(law: Law, target: Floats, upper: bool, start: Floats, batched: bool) -> Floats:
    """Newton's method on the log of the tail, bisecting wherever it fails to halve its error."""
    x = np.clip(np.nan_to_num(start), -_LARGEST, _LARGEST)
    found = np.empty_like(x)
    index: Ints = np.arange(x.size)
    low, high = np.full_like(x, -_LARGEST), np.full_like(x, _LARGEST)
    previous = np.full_like(x, np.inf)
    for step in range(200):
        tail = law.sf(x) if upper else law.cdf(x)
        error = np.log(target / tail) if upper else np.log(tail / target)  # rises with x
        newton = x - error * np.exp(np.log(tail) - law.logpdf(x))
        low, high = np.where(error < 0, x, low), np.where(error < 0, high, x)
        bracketed = (newton >= low) & (newton <= high)
        done = np.abs(error) < np.where(bracketed, 1e-7, 1e-13)
        done |= (np.nextafter(low, np.inf) >= high) | np.isnan(tail)
        found[index] = np.where(bracketed, newton, np.where(np.isnan(tail), np.nan, high))
        if done.all():
            break
        rest = np.flatnonzero(~done)
        index = index[rest]
        target, low, high, error = target[rest], low[rest], high[rest], error[rest]
        open_ended = np.maximum(-low, high) == _LARGEST
        shrinking = np.abs(error) < previous[rest] * np.where(open_ended & (step < 30), 1, 0.5)
        trusted = bracketed[rest] & shrinking & (newton[rest] != x[rest])
        x = newton[rest]
        if not trusted.all():
            x = np.where(trusted, x, _between(low, high, step > 12))
        previous = np.where(trusted, np.abs(error), np.inf)
        law = law.take(rest) if batched else law
    return found
