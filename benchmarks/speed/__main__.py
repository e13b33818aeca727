"""Time the public calls beside their fastest peers, and print the tables of docs/benchmarks.md."""

import argparse
import re

import evaluating
import fitting
import reading_results
import scale
from timing import HEADER, Row, factor

SECTIONS = {
    section.__name__: section
    for section in (
        fitting.headline,
        fitting.shapes,
        fitting.families,
        evaluating.density,
        evaluating.methods,
        evaluating.combination,
        scale.many,
        scale.huge,
        scale.startup,
        reading_results.resampling,
        reading_results.others,
    )
}
CHARTED = re.compile(r"ten families|median of|kde|combined.ppf on 1e4|fit_many, 1e5|quantile_|good")


def chart(rows: list[Row], path: str) -> None:
    import matplotlib.pyplot as plt

    shown = [
        row for row in rows if row.target and row.peer != "reference" and CHARTED.match(row.job)
    ]
    figure, ax = plt.subplots(figsize=(8, 0.28 * len(shown) + 1), layout="constrained")
    labels = [f"{row.job} (vs {row.peer})" for row in shown]
    bars = ax.barh(labels, [row.ratio - 1 for row in shown], left=1)
    ax.bar_label(bars, [factor(row.ratio) for row in shown], padding=3, fontsize=8)
    ax.axvline(1, color="black", linewidth=0.8)
    ax.set(xscale="log", xlabel="times faster than the peer", xlim=(0.1, 4 * ax.get_xlim()[1]))
    ax.invert_yaxis()
    ax.tick_params(labelsize=8)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python benchmarks/speed", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default all")
    parser.add_argument("--chart", help="where to save a chart of the main ratios")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - SECTIONS.keys():
        parser.error(f"no section named {', '.join(unknown)}")
    rows = []
    for name in arguments.sections or SECTIONS:
        print(f"\n### {name.capitalize()}\n\n{SECTIONS[name].__doc__}\n\n{HEADER}")
        for row in SECTIONS[name]():
            print(row, flush=True)
            rows.append(row)
    if arguments.chart:
        chart(rows, arguments.chart)


main()
