"""What a result says of itself: a table, and in words what was done to the data."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from npqmle._native import core
from npqmle.diagnostics import warnings_of
from npqmle.distribution import Distribution
from npqmle.fits import Fits
from npqmle.fitted import Fit

_FEW_ROWS, _MANY_ROWS = 5, 10
_VISIBLE, _WEIGHTY = 0.0005, 0.05
_WIDTH = 100


@dataclass(frozen=True)
class Summary:
    """Plain text, to be laid out for a terminal or a notebook."""

    title: str
    table: list[tuple[str, ...]]  # the header first
    moments: list[tuple[str, ...]]
    notes: list[str]

    def __str__(self) -> str:
        notes = [textwrap.fill(f"- {note}", _WIDTH, subsequent_indent="  ") for note in self.notes]
        blocks = self.title, align(self.table, "<>><"), align(self.moments, "<>>"), "\n".join(notes)
        return "\n\n".join(filter(None, blocks))


def align(rows: Sequence[Sequence[str]], sides: str) -> str:
    """Columns, each aligned left ("<") or right (">")."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(f"{c:{side}{w}}" for c, side, w in zip(row, sides, widths, strict=True)).rstrip()
        for row in rows
    )


def summarise(
    fits: Fits, ranked: list[Fit], combined: Distribution, failed: dict[str, str]
) -> Summary:
    weights = dict(zip(fits.plan.slate.keys, fits.weights[0], strict=True))
    shown = _worth_a_row(ranked, weights, fits.plan.chosen)
    values, shares = fits.source.samples.together()
    mean, span, n = shares @ values, values[-1] - values[0], fits.source.samples.n.sum()
    sd = span * np.sqrt(shares @ ((values - mean) / span) ** 2 * n / (n - 1))
    digits = int(np.clip(4 + np.log10(abs(mean) / sd + 1), 4, 15))

    table: list[tuple[str, ...]] = [("candidate", "weight", "KI", "parameters")]
    for fit in shown:
        params = ", ".join(f"{name}={value:.{digits}g}" for name, value in fit.params.items())
        mark = "" if fit.status == "converged" else " *"
        table.append((fit.name, f"{weights[fit.name]:.3f}", f"{fit.kl:#.3g}", params + mark))
    if len(shown) < len(ranked):
        rest = sum(weights[fit.name] for fit in ranked if fit not in shown)
        table.append((f"{len(ranked) - len(shown)} more", f"{rest:.3f}", "", ""))
    moments: list[tuple[str, ...]] = [
        ("", "mean", "sd"),
        ("sample", f"{mean:.{digits}g}", f"{sd:.4g}"),
        ("combination", f"{combined.mean():.{digits}g}", f"{combined.std():.4g}"),
    ]
    notes = [
        *warnings_of(fits),
        *_treatment(fits),
        *(f"* {fit.name} {fit.status}." for fit in shown if fit.status != "converged"),
        *_failures(failed),
    ]
    return Summary(_title(fits), table, moments, notes)


def _worth_a_row(ranked: list[Fit], weights: dict[str, float], chosen: bool) -> list[Fit]:
    """The best fit and those with weight, then runners-up while the table is short."""
    if not chosen and len(ranked) <= _MANY_ROWS:
        return ranked
    others = sorted(ranked[1:], key=lambda fit: -weights[fit.name])
    heaviest = [
        fit
        for place, fit in enumerate(others, start=2)
        if weights[fit.name] >= (_VISIBLE if place <= _MANY_ROWS else _WEIGHTY)
    ]
    shown = list(dict.fromkeys([ranked[0], *heaviest, *ranked]))
    return sorted(shown[: max(len(heaviest) + 1, _FEW_ROWS)], key=ranked.index)


def _failures(failed: dict[str, str]) -> Iterator[str]:
    for reason in dict.fromkeys(failed.values()):
        keys = [key for key in failed if failed[key] == reason]
        subject = f"{keys[0]} was" if len(keys) == 1 else f"Each of {', '.join(keys)} was"
        yield f"{subject} not fitted: {reason}."


def _title(fits: Fits) -> str:
    settings, source = fits.plan.settings, fits.source
    pooled = f" in {source.pool} pooled samples" if source.pool > 1 else ""
    method = f"NPQMLE ({settings.pilot} pilot)" if fits.smooth else "Maximum-likelihood"
    weighting = settings.weighting
    if weighting == "auto" and fits.stacked[0]:
        weighting = "stacking"
    return f"{method} fit to {source.samples.n.sum():,.12g} values{pooled}, {weighting} weights"


def _percent(share: float) -> str:
    """With enough digits never to read as 100%."""
    return f"{100 * share:.{max(3, int(2 - np.log10(1 - share + 1e-15)))}g}%"


def _treatment(fits: Fits) -> Iterator[str]:
    facts, samples, plan = fits.facts[0], fits.source.samples, fits.plan
    low, high = fits.bounds(0)
    missing = samples.missing.sum()
    if missing:
        yield f"{missing:,.12g} missing value{' was' if missing == 1 else 's were'} left out."
    with np.errstate(all="ignore"):
        law = fits.combined(0)
        lost = 1 - (1 - law.atoms.sum()) / law.factor
    atoms = law.point_masses()
    if atoms:
        shares = (f"{_percent(p)} of the values are exactly {at:.12g}" for at, p in atoms.items())
        yield (
            f"{' and '.join(shares)}: they are {'atoms' if len(atoms) > 1 else 'an atom'} in every "
            "fit, and the families describe the rest."
        )
    if facts[core.STEP]:
        yield (
            f"The values are rounded to steps of {facts[core.STEP]:.3g}, so each was spread over "
            "its rounding cell."
        )
    if not np.isnan(facts[core.SPLIT]) and fits.smooth and plan.settings.pilot == "adapted":
        yield f"Each side of {facts[core.SPLIT]:g} was smoothed on its own."
    if plan.cuts and (np.isfinite(low) or np.isfinite(high)) and lost >= 5e-4:
        yield (
            f"The combination is cut to ({low:g}, {high:g}); its candidates had "
            f"{100 * lost:.2g}% of their probability outside."
        )
    moved = any(f.support != "real" and f.threshold is None for f in plan.slate.families)
    if moved and np.isfinite(low) and low != 0:
        yield f"Families on (0, inf) describe x {'-' if low > 0 else '+'} {abs(low):.12g}."
    elif moved and np.isinf(low) and np.isfinite(high):
        yield f"Families on (0, inf) describe {high:.12g} - x."
    negative = samples.counts[samples.values < 0].sum()
    if plan.chosen and plan.settings.support is None and 0 < negative <= 0.05 * samples.n.sum() + 1:
        yield (
            f"{negative:,.12g} negative value{' excludes' if negative == 1 else 's exclude'} the "
            "families for positive data."
        )
    if fits.stacked[0] and plan.settings.weighting == "auto":
        yield "A mixture is much closer to the data than any one candidate, so they were stacked."
