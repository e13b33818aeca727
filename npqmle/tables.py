"""Results as short tables, in plain text and in HTML. Neither needs pandas."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

import numpy as np

from npqmle.summary import align

if TYPE_CHECKING:
    from npqmle.many import Results
    from npqmle.result import Result

_END_ROWS = 5  # samples shown from each end of a long batch
_LISTED = 3  # names and reasons in a note
_SIDES_OF_MANY = "<><><"


def html_of_one(result: Result) -> str:
    summary = result._summary
    tables = _html_table(summary.table, "<>><"), _html_table(summary.moments, "<>>")
    return _html(summary.title, tables, summary.notes)


def text_of_many(results: Results) -> str:
    notes = "\n".join(f"- {note}" for note in _notes(results))
    return "\n\n".join((_title(results), align(_table(results), _SIDES_OF_MANY), notes))


def html_of_many(results: Results) -> str:
    return _html(_title(results), [_html_table(_table(results), _SIDES_OF_MANY)], _notes(results))


def _html(title: str, tables: Sequence[str], notes: Sequence[str]) -> str:
    items = "".join(f"<li>{escape(note)}</li>" for note in notes)
    parts = f"<p><strong>{escape(title)}</strong></p>", *tables, items and f"<ul>{items}</ul>"
    # These classes keep MathJax 2 and 3 from typesetting a name with dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _html_table(rows: Sequence[Sequence[str]], sides: str) -> str:
    def line(row: Sequence[str], tag: str) -> str:
        cells = (
            f'<{tag} style="text-align:{"left" if side == "<" else "right"}">{escape(cell)}</{tag}>'
            for cell, side in zip(row, sides, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(line(row, "td") for row in rows[1:])
    return f"<table><thead>{line(rows[0], 'th')}</thead><tbody>{body}</tbody></table>"


def one_line(text: object, width: int) -> str:
    """A user's text without control characters, cut to a width."""
    line = "".join(c if c.isprintable() else " " for c in str(text)[: width + 1])
    return line if len(line) <= width else f"{line[: width - 1]}…"


def _title(results: Results) -> str:
    method = "NPQMLE" if results._fits.smooth else "Maximum-likelihood"
    size = " × ".join(f"{length:,}" for length in results.shape)
    return f"{method} fits to {size} sample{'' if len(results) == 1 else 's'}"


def _table(results: Results) -> list[tuple[str, ...]]:
    rows = range(len(results))
    header = ("sample", "n", "best", "weight", "parameters")
    if len(rows) <= 2 * _END_ROWS + 1:
        return [header, *(_line(results, row) for row in rows)]
    head, tail = (
        [_line(results, row) for row in end] for end in (rows[:_END_ROWS], rows[-_END_ROWS:])
    )
    return [header, *head, ("...", "", "", "", ""), *tail]


def _label(results: Results, row: int) -> str:
    name = results._name(row)
    parts = name if isinstance(name, tuple) else (name,)
    return one_line(", ".join(str(part).removesuffix(" 00:00:00") for part in parts), 32)


def _line(results: Results, row: int) -> tuple[str, ...]:
    fits = results._fits
    start = _label(results, row), f"{fits.source.samples.n[row]:,.12g}"
    if not fits.weights[row].any():
        return *start, "(no fit)", "", one_line(results._fault(row), 70)
    result = results._result(row)
    best = result.best
    params = ", ".join(f"{name}={value:.4g}" for name, value in best.params.items())
    return *start, one_line(best.name, 32), f"{result.weights[best.name]:.3f}", one_line(params, 90)


def _notes(results: Results) -> list[str]:
    best = results.best.ravel()
    failed = np.flatnonzero(best == "").tolist()
    wins = Counter(best[best != ""].tolist()).most_common()
    notes = []
    if wins:
        listed = [f"{one_line(name, 32)} ({count:,})" for name, count in wins[:_LISTED]]
        rest = sum(count for _, count in wins[_LISTED:])
        notes.append(f"Best fits: {', '.join(listed)}{f', others ({rest:,})' if rest else ''}.")
    notes += [
        f"Sample {_label(results, row)} has no fit: {one_line(results._fault(row), 200)}."
        for row in failed[:_LISTED]
    ]
    if len(failed) > _LISTED:
        notes.append(f"In all, {len(failed):,} samples have no fit; .failed gives every reason.")
    return notes
