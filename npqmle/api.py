"""The calls that take one sample, or several of one regime, or a saved result."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from npqmle._native import core
from npqmle.candidates.registry import family
from npqmle.fits import fit_batch
from npqmle.measure import FAULTS, Source
from npqmle.pilot import Pilot
from npqmle.plan import Slate, find_faults, make_plan, make_source
from npqmle.reading import read_sample
from npqmle.result import Result
from npqmle.sample import Samples, concatenate
from npqmle.series import columns_of, is_grouped
from npqmle.settings import Settings, Support, check_settings
from npqmle.storage import restore

# A pilot on its own has the support that it would have with these candidates.
_PILOT_SLATES = {"adapted": Slate((family("gamma"),)), "plain": Slate((family("normal"),))}


def fit(
    data: Any,
    candidates: Any = None,
    *,
    counts: ArrayLike | None = None,
    support: Support = None,
    resolution: float | str | None = "auto",
    method: str = "npqmle",
    weighting: str = "auto",
    pilot: str = "adapted",
    kernel: str = "gaussian",
    bandwidth: float | None = None,
    bandwidth_exponent: float | None = None,
    optimizer: str = "auto",
) -> Result:
    """Fit candidate families to one sample, weight them and combine them.

    Parameters
    ----------
    data : array_like, iterator of chunks, or Dask array
        Independent observations of one quantity. Missing values are left out and counted.
    candidates : str, Family, scipy.stats distribution, or a list of these, optional
        By default a set that suits the data's support, with mixtures if none of the rest fits;
        ``"all"`` is every built-in family that suits it.
    counts : array_like, optional
        How often each value occurs; fractions are allowed, and n is their sum.
    support : {"real", "positive"} or (low, high), optional
        The values that are possible; either bound may be infinite. By default it is (0, ∞) if
        no value is negative and a candidate needs that, and otherwise the real line.
    resolution : "auto", float or None
        The step that the data are rounded to. ``"auto"`` detects one; None takes them as exact.
    method : {"npqmle", "qmle"}
        Minimise the distance to the pilot, or maximise the likelihood.
    weighting : {"auto", "plausible", "paper", "akaike", "stacking"}
        ``"auto"`` weights by penalised score, and moves toward stacking if a mixture is closer.
    pilot : {"adapted", "plain"}
        The plain pilot is the paper's; the adapted one respects bounds, skew and outliers.
    kernel : {"gaussian", "epanechnikov", "biweight"}
    bandwidth : float, optional
        The kernel's sd in the data's units. Giving it selects the plain pilot.
    bandwidth_exponent : float, optional
        β in the rule 1.06·spread·n^-β: by default 1/3 (adapted) or 1/4.5 (plain).
    optimizer : {"auto", "scipy"}
        ``"auto"`` takes compiled Newton steps, and leaves to scipy.optimize what they do not
        finish.

    Returns
    -------
    Result

    Raises
    ------
    TypeError
        If the data are not real numbers.
    ValueError
        If they are not one sample, are infinite or outside the support, have no spread, or if
        no candidate at all can be fitted.

    Examples
    --------
    >>> result = fit([2.1, 3.4, 1.9, 5.6, 4.2, 2.8, 3.1, 7.5], ["gamma", "lognormal"])
    >>> result.best.name
    'lognormal'
    """
    settings = check_settings(
        support=support,
        resolution=resolution,
        method=method,
        weighting=weighting,
        pilot=pilot,
        kernel=kernel,
        bandwidth=bandwidth,
        bandwidth_exponent=bandwidth_exponent,
        optimizer=optimizer,
    )
    return _fit_together(read_sample(data, counts), candidates, settings)


def fit_pooled(
    samples: Iterable[Any],
    candidates: Any = None,
    *,
    counts: Iterable[ArrayLike | None] | None = None,
    **options: Any,
) -> Result:
    """Fit one distribution to several samples of one regime.

    Each sample has its own pilot and counts equally, whatever its size.

    Parameters
    ----------
    samples : iterable of array_like
        A list or dict of samples, the rows of an array, the columns of a DataFrame, or a
        grouped pandas column.
    candidates, **options
        As for `fit`.
    counts : iterable of array_like, optional
        The counts of each sample.

    Returns
    -------
    Result
    """
    settings = check_settings(**options)
    listed = _listed(samples)
    frequencies = [None] * len(listed) if counts is None else _listed(counts)
    if not listed or len(frequencies) != len(listed):
        raise ValueError("fit_pooled needs at least one sample, and counts for each or for none")
    parts = []
    for number, (data, own_counts) in enumerate(zip(listed, frequencies, strict=True)):
        try:
            parts.append(read_sample(data, own_counts))
        except (TypeError, ValueError) as error:
            raise type(error)(f"sample {number}: {error}") from None
    return _fit_together(concatenate(parts), candidates, settings)


def kde(
    data: Any,
    *,
    counts: ArrayLike | None = None,
    support: Support = None,
    resolution: float | str | None = "auto",
    pilot: str = "adapted",
    kernel: str = "gaussian",
    bandwidth: float | None = None,
    bandwidth_exponent: float | None = None,
) -> Pilot:
    """The kernel density estimate that `fit` measures its distances from.

    Parameters
    ----------
    data, counts, resolution, pilot, kernel, bandwidth, bandwidth_exponent
        As for `fit`.
    support : {"real", "positive"} or (low, high), optional
        By default (0, ∞) for the adapted pilot if no value is negative, else the real line.

    Returns
    -------
    Pilot
    """
    settings = check_settings(
        support=support,
        resolution=resolution,
        pilot=pilot,
        kernel=kernel,
        bandwidth=bandwidth,
        bandwidth_exponent=bandwidth_exponent,
    )
    sample = read_sample(data, counts)
    _refuse_faults(sample, settings)
    return _pilot_of(make_source(sample, _PILOT_SLATES[settings.pilot], settings))


def load(path: str | os.PathLike[str], *, families: Iterable[Any] = ()) -> Result:
    """Read a result that `Result.save` wrote. Nothing is refitted, and no code in it is run.

    Parameters
    ----------
    path : str or path-like
    families : list, optional
        The candidates that are your own code: those from `custom_family`, and your subclasses of
        ``scipy.stats.rv_continuous``. The file holds only their names and parameters.

    Returns
    -------
    Result

    Raises
    ------
    ValueError
        If the file is damaged, too large or of a newer format, or needs a family not given.
    OSError
        If it cannot be read.
    """
    return Result(restore(path, families))


def _pilot_of(source: Source) -> Pilot:
    measures = source.measures()
    if measures.facts[0, core.FAULT]:
        raise ValueError(FAULTS[int(measures.facts[0, core.FAULT])])
    return Pilot(source, measures)


def _listed(samples: Any) -> list[Any]:
    if is_grouped(samples):
        return [group for _, group in samples]
    if hasattr(samples, "columns"):
        return columns_of(samples)
    return list(samples.values() if isinstance(samples, Mapping) else samples)


def _refuse_faults(samples: Samples, settings: Settings) -> None:
    for number, fault in find_faults(samples, settings).items():
        raise ValueError(f"sample {number}: {fault}" if len(samples) > 1 else fault)


def _fit_together(samples: Samples, candidates: Any, settings: Settings) -> Result:
    plan = make_plan(candidates, settings, samples, pool=len(samples))
    _refuse_faults(samples, settings)
    fits = fit_batch(make_source(samples, plan.slate, settings, pool=len(samples)), plan)
    if not fits.weights.any():
        raise ValueError(fits.fault(0))
    if not fits.smooth and not settings.has_default_pilot:
        _pilot_of(fits.source)  # the likelihood has not needed it, but the distances will
    return Result(fits)
