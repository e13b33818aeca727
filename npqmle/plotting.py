"""A result drawn against its data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from npqmle.empirical import Empirical
from npqmle.settings import one_of
from npqmle.tables import one_line

try:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, SymmetricalLogLocator
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("plot needs matplotlib: pip install 'npqmle[plot]'") from error

if TYPE_CHECKING:
    from npqmle._types import Floats
    from npqmle.result import Result

_LEADERS = ("#0072B2", "#D55E00", "#009E73")  # distinct under colour blindness
_DATA, _PALE = "0.45", "0.85"
_BARS = 8
_RESAMPLES = 199
_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def plot(result: Result, panels: str | Sequence[str] | None, ax: Any) -> Figure:
    chosen = [panels] if isinstance(panels, str) else _PANELS if panels is None else panels
    names = [one_of("a panel", name, _PANELS) for name in chosen]
    if not names:
        raise ValueError("panels is empty")
    axes = _new_axes(len(names)) if ax is None else _own_axes(ax, len(names))
    data = Empirical.of(result._fits)
    for name, each in zip(names, axes, strict=True):
        _PANELS[name](each, result, data)
    return axes[0].figure.figure  # past a subfigure


def _new_axes(count: int) -> list[Any]:
    from matplotlib import pyplot

    rows, columns = (2, 2) if count == 4 else (1, count)
    size = 4.6 * columns, 3.4 * rows
    return list(np.ravel(pyplot.subplots(rows, columns, figsize=size, layout="constrained")[1]))


def _own_axes(ax: Any, count: int) -> list[Any]:
    axes = list(np.ravel(ax))
    if not all(isinstance(each, Axes) for each in axes):
        raise TypeError(f"ax must be matplotlib Axes, not {type(ax).__name__}")
    if len(axes) != count:
        raise ValueError(
            f"ax holds {len(axes)} axes for {count} panels: give one for each, "
            "as in plot('density', ax=ax)"
        )
    return axes


def _ranked(result: Result) -> list[str]:
    weights = result.weights
    return sorted(weights, key=weights.__getitem__, reverse=True)


def _leaders(result: Result) -> dict[str, str]:
    """The heaviest candidates, each with its colour."""
    pairs = zip(_ranked(result), _LEADERS, strict=False)
    return {name: colour for name, colour in pairs if result.weights[name] >= 0.01}


def _legend(ax: Axes, entries: list[tuple[Any, str]], place: Any) -> None:
    # The labels are set afterwards, since matplotlib drops one that starts with an underscore.
    handles = [handle for handle, _ in entries]
    legend = ax.legend(handles, [" "] * len(entries), loc=place, frameon=False, fontsize="small")
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=one_line(label, 32), **_LITERAL)


def _curves(
    ax: Axes, result: Result, line: Callable[[Any], tuple[Floats, Floats]]
) -> list[tuple[Any, str]]:
    """Draw the combination, with the leading candidates on top."""
    entries = [(ax.plot(*line(result.combined), color="black", lw=2.2)[0], "combination")]
    for name, colour in _leaders(result).items():
        entries.append((ax.plot(*line(result[name]), color=colour, lw=1)[0], name))
    return entries


def _few_ticks() -> MaxNLocator:
    return MaxNLocator(6, steps=[1, 2, 5, 10])


def _scale_values(ax: Axes, data: Empirical, sides: str, smallest: float) -> None:
    """Choose a scale on which both the bulk and the extremes of the data show."""
    for side in sides:
        axis, set_scale = getattr(ax, f"{side}axis"), getattr(ax, f"set_{side}scale")
        if data.is_logarithmic(1) or (data.has_outliers and smallest > data.spread / 10):
            set_scale("log")
        elif data.has_outliers:
            bulk = 10 ** np.ceil(np.log10(np.abs(data.quantile([0.25, 0.75])).max() + data.spread))
            set_scale("asinh", linear_width=bulk / 4, subs=None)
            first = 100 * bulk if np.ptp(data.values) > 1e6 * bulk else bulk  # or it crowds 0
            decades = SymmetricalLogLocator(linthresh=first, base=10)
            decades.set_params(numticks=5)
            axis.set_major_locator(decades)
            axis.set_minor_locator(NullLocator())
        else:
            axis.set_major_locator(_few_ticks())


def _density(ax: Axes, result: Result, data: Empirical) -> None:
    logarithmic = data.is_logarithmic(0.99)
    edges, shares = data.histogram(logarithmic)
    on_axis = np.log10(edges) if logarithmic else edges
    margin = 0.6 * np.diff(on_axis).max()
    grid = np.linspace(on_axis[0] - margin, on_axis[-1] + margin, 600)
    x = 10**grid if logarithmic else grid
    x = x[(x > data.bounds[0]) & (x < data.bounds[1])]
    stretch = x * np.log(10) if logarithmic else 1  # so that area is probability on either scale
    heights = shares / np.diff(on_axis)
    entries: list[tuple[Any, str]] = [(ax.stairs(heights, edges, fill=True, color=_PALE), "data")]
    pilot = result.pilot.pdf(x) * stretch
    entries.append((ax.plot(x, pilot, color=_DATA, lw=1, ls="--")[0], "pilot"))
    entries += _curves(ax, result, lambda law: (x, law.pdf(x) * stretch))
    # A pole must not flatten the rest.
    peak = min(np.max(result.combined.pdf(x) * stretch), 1.5 * heights.max())
    if logarithmic:
        ax.set_xscale("log")
    else:
        ax.xaxis.set_major_locator(_few_ticks())
    ax.set(
        title="Density",
        xlabel="value" + _not_shown(data, shares.sum()),
        ylabel="density per decade" if logarithmic else "density",
        xlim=(min(x[0], edges[0]), max(x[-1], edges[-1])),
        ylim=(0, 1.12 * max(heights.max(), peak)),
    )
    _legend(ax, entries, "best")


def _not_shown(data: Empirical, shown: float) -> str:
    pairs = zip(data.bounds, data.atoms, strict=True)
    parts = [f"{100 * share:.3g}% at exactly {bound:g}" for bound, share in pairs if share]
    outside = data.shares.sum() - shown
    if outside > 1e-9:
        parts.append(f"{100 * outside:.2g}% further out")
    return f"\n(not shown: {', '.join(parts)})" if parts else ""


def _qq(ax: Axes, result: Result, data: Empirical) -> None:
    observed, below, above = data.positions()
    lower = below < above
    expected = np.r_[result.combined.ppf(below[lower]), result.combined.isf(above[~lower])]
    _scale_values(ax, data, "xy", observed[0])
    ax.plot(expected, observed, "o", color=_DATA, ms=3, zorder=3)
    ends = np.r_[expected, observed]
    ends = ends[np.isfinite(ends) & ((ends > 0) | (ax.get_xscale() != "log"))]
    ax.plot([ends.min(), ends.max()], [ends.min(), ends.max()], color="black", lw=1)
    ax.set(title="Q-Q plot", xlabel="quantile of the combination", ylabel="quantile of the data")


def _tail(ax: Axes, result: Result, data: Empirical) -> None:
    observed, _, above = data.positions()
    # From the middle of the continuous part to five times rarer than the sample can show.
    start, stop = data.shares.sum() / 2, max(min(0.2 / data.n, 0.4 * data.shares[-1]), 1e-14)
    p = data.atoms[1] + np.geomspace(start, stop, 40)
    shown = (above <= p[0]) | (observed == observed[-1])
    _scale_values(ax, data, "x", observed[shown][0])
    ax.set_yscale("log")
    if p[0] < 100 * p[-1]:  # too few decades to read the axis by
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_locator(NullLocator())
    dots = ax.plot(observed[shown], above[shown], "o", color=_DATA, ms=3, zorder=3)[0]
    entries = [(dots, "data"), *_curves(ax, result, lambda law: (law.isf(p), p))]
    # The band and single candidates may run far beyond the data; they do not set the limits.
    reach = np.r_[observed[shown], result.combined.isf(p)]
    scale = ax.xaxis.get_transform()
    left, right = scale.transform(np.array([reach.min(), reach[np.isfinite(reach)].max()]))
    limits = scale.inverted().transform(left + (right - left) * np.array([-0.04, 1.15]))
    ax.set(title="Upper tail", xlabel="value", ylabel="probability of exceeding", xlim=limits)
    try:
        band = result.quantile_interval(1 - p, rng=0, n_resamples=_RESAMPLES)
    except ValueError as error:  # the rest of the picture is still worth having
        ax.set_xlabel(f"value\n(no interval: {one_line(error, 50)})", **_LITERAL)
    else:
        drawn = ax.fill_betweenx(p, *np.clip(band, *limits), color=_PALE, lw=0)
        entries.insert(2, (drawn, "95% interval"))
    squeezed = scale.transform(reach[-1:])[0] < (left + right) / 2  # to the left, by an outlier
    _legend(ax, entries, "upper right" if squeezed else "lower left")


def _weights(ax: Axes, result: Result, data: Empirical) -> None:
    ranked, colours = _ranked(result), _leaders(result)
    names, rest = ranked[:_BARS], ranked[_BARS:]
    bars = [(one_line(name, 24), result.weights[name], colours.get(name, _DATA)) for name in names]
    if rest:
        bars.append((f"{len(rest)} more", sum(result.weights[name] for name in rest), _PALE))
    labels, weights, fills = zip(*bars, strict=True)
    drawn = ax.barh(range(len(bars)), weights, color=fills)
    ax.bar_label(drawn, fmt="%.2f", padding=3, fontsize="small")
    ax.xaxis.set_major_locator(_few_ticks())
    ax.set_yticks(range(len(bars)), labels, **_LITERAL)
    ax.set(
        title="Weights",
        xlabel="weight",
        xlim=(0, 1.15 * max(weights)),
        ylim=(max(len(bars), 4) - 0.4, -0.6),
    )


_PANELS = {"density": _density, "qq": _qq, "tail": _tail, "weights": _weights}
