"""Results as pandas tables."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from npqmle._types import Floats
    from npqmle.many import Results
    from npqmle.result import Result

try:
    import pandas as pd
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("this table needs pandas: pip install 'npqmle[pandas]'") from error


def frame_of_one(result: Result) -> pd.DataFrame:
    rows: dict[str, tuple[Any, ...]] = {}
    for name, weight in result.weights.items():
        fit = result[name]
        rows[name] = weight, fit.kl, fit.loglik, fit.status, fit.params
    for name, reason in result.failed.items():
        rows[name] = 0.0, np.nan, np.nan, f"failed: {reason}", {}
    columns = ["weight", "kl", "loglik", "status", "params"]
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="candidate"), columns)


def frame_of_quantiles(result: Result, q: Floats) -> pd.DataFrame:
    rows = [(1.0, *result.combined.ppf(q))]
    rows += [(weight, *result[name].ppf(q)) for name, weight in result.weights.items()]
    index = pd.Index(["combined", *result], name="candidate")
    return pd.DataFrame(rows, index, ["weight", *q.tolist()])


def frame_of_many(results: Results) -> pd.DataFrame:
    best = results.best.ravel()
    reasons = np.full(len(results), None)
    for row in np.flatnonzero(best == "").tolist():
        reasons[row] = results._fault(row)
    columns = {
        "n": results.n,
        "best": np.where(best == "", None, best),  # type: ignore[call-overload]
        "failed": reasons,
        **{f"weight.{key}": values for key, values in results.weights.items()},
        **{f"kl.{key}": values for key, values in results.kl.items()},
        **{
            f"{key}.{name}": values
            for key, params in results.params.items()
            for name, values in params.items()
        },
    }
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, _index(results))


def _index(results: Results) -> pd.Index:
    if isinstance(results.labels, pd.Index):
        return results.labels.copy()
    if results.labels is not None:
        return pd.Index(list(results.labels))
    if len(results.shape) == 1:
        return pd.RangeIndex(len(results))
    return pd.MultiIndex.from_product([range(length) for length in results.shape])
