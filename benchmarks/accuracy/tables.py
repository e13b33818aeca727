"""Markdown tables."""

from collections.abc import Iterable, Sequence


def print_table(title: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Print a titled table, with floats to three significant digits."""
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(_text, row)), "|")


def _text(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
