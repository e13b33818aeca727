"""Fit a sample by any method and score it. Only the peers' scores are cached."""

import json
import sys
import warnings
import zlib
from collections.abc import Callable, Iterable
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
import scores
from peers import PEERS
from scores import Estimate

CACHE = Path(__file__).resolve().parents[1] / ".cache"

Fitter = Callable[[np.ndarray], Estimate]
Scorer = Callable[[Estimate], list[float]]
Trial = tuple[str, np.ndarray, Scorer]  # A label, the sample to fit, and how to score the fit.


def fit_npqmle(x: np.ndarray, part: str = "combined", **options: object) -> Estimate:
    """One part of `npqmle.fit(x, **options)`."""
    import npqmle

    return getattr(npqmle.fit(x, **options), part)


def fit_likelihood(x: np.ndarray, part: str = "combined") -> Estimate:
    """Maximum likelihood, on just the candidates that the default fits to this sample."""
    import npqmle

    default = npqmle.fit(x)
    support = (0 if x.min() >= 0 else -np.inf, np.inf)
    options = {"method": "qmle", "weighting": "akaike", "support": support}
    return fit_npqmle(x, part, candidates=[*default.weights, *default.failed], **options)


DEFAULT, BASELINE = "default", "ml_akaike"
OURS: dict[str, Fitter] = {
    DEFAULT: fit_npqmle,
    **{
        weighting: partial(fit_npqmle, weighting=weighting)
        for weighting in ("paper", "plausible", "akaike", "stacking")
    },
    "ml_best_aic": partial(fit_likelihood, part="best"),
    BASELINE: fit_likelihood,
}


def attempt(fit: Fitter, trial: Trial) -> list[float]:
    """Score one fit; a failure is named on stderr and scores NaN, which the tables count."""
    label, x, score = trial
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            return score(fit(x))
        except ImportError:
            raise
        except Exception as error:
            print(f"failed on {label}: {error!r}", file=sys.stderr)
            return [np.nan] * 3


def evaluate(method: str | Fitter, trials: Iterable[Trial]) -> np.ndarray:
    """Scores indexed [trial, score], for a method's name or any function of a sample."""
    if method in PEERS:
        rows = _evaluate_peer(method, trials)
    else:
        rows = [attempt(OURS.get(method, method), trial) for trial in trials]
    return np.reshape(rows, (-1, 3))


def _evaluate_peer(peer: str, trials: Iterable[Trial]) -> list[list[float]]:
    package, fit = PEERS[peer]
    path, known = _open_cache(f"{peer}-{version(package)}-scores{scores.VERSION}")
    rows, size = [], len(known)
    for trial in trials:
        label, x, _ = trial
        key = f"{label}|{zlib.crc32(x.tobytes()):08x}"  # An edited truth must not find old scores.
        if key not in known:
            known[key] = attempt(fit, trial)
        rows.append(known[key])
    if len(known) > size:
        draft = path.with_suffix(".part")  # An interrupted write must not destroy the cache.
        draft.write_text(json.dumps(known))
        draft.replace(path)
    return rows


@cache
def _open_cache(name: str) -> tuple[Path, dict[str, list[float]]]:
    CACHE.mkdir(exist_ok=True)
    path = CACHE / f"{name}.json"
    return path, json.loads(path.read_text()) if path.exists() else {}
