"""A map of 100-year levels: `fit_many` under `xarray.apply_ufunc`, chunk by chunk with Dask.

The data are simulated annual maxima, so the true level is known.
"""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

import npqmle

years, rows, columns = 60, 40, 50
location = xr.DataArray(np.linspace(30, 80, rows), dims="lat")
noise = np.random.default_rng(0).gumbel(size=(years, rows, columns))
maxima = location + 10 * xr.DataArray(noise, dims=("year", "lat", "lon"))
maxima[{"lat": 0, "lon": 0}] = np.nan  # a cell without data gives NaN and stops nothing


def hundred_year_level(block: NDArray[np.float64]) -> NDArray[np.float64]:
    """Fit along the last axis, where `apply_ufunc` puts the core dimension."""
    return npqmle.fit_many(block, ["gev", "gumbel", "lognormal"]).ppf(0.99)


level = xr.apply_ufunc(
    hundred_year_level,
    maxima.chunk(lat=10, year=-1),
    input_core_dims=[["year"]],
    dask="parallelized",
    output_dtypes=[float],
).compute()

error = level / (location - 10 * np.log(-np.log(0.99))) - 1
print(f"{level.count().item()} cells; median error {error.median().item():+.1%}")
