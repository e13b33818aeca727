"""Measure how close npqmle and its peers come to the truth: python benchmarks/accuracy

Prints Markdown tables; summaries are geometric means over cells or data sets. A quantile's error
is in units of the true quantile's distance from the true median. The peers' scores are kept in
benchmarks/.cache, so only the first run is slow.

To try other defaults, put this folder on PYTHONPATH and score any function of a sample:

    from simulation import print_summary, ratios, run
    from truths import TUNING

    sizes = {30: 200, 2000: 50}
    trial = run(lambda x: npqmle.fit(x, bandwidth_exponent=0.3).combined, TUNING, sizes)
    print_summary("KL risk", {"trial": ratios(trial, run("ml_akaike", TUNING, sizes))})
"""

import argparse

import real
import simulation
from datasets import DATA_SETS, HOLDOUT_SETS
from methods import DEFAULT, OURS
from peers import PEERS
from truths import HOLDOUT, SIZES, TUNING


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python benchmarks/accuracy",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--panel", choices=["simulation", "real", "both"], default="both")
    parser.add_argument("--methods", nargs="+", choices=[*OURS, *PEERS], help="default: all")
    parser.add_argument(
        "--holdout",
        action="store_true",
        help="other truths, seeds and real sets (their far tails only); no peers unless named",
    )
    for flag, default in {
        "--replicates": (200, 200, 50, 20),
        "--peer-replicates": (50, 50, 20, 8),
    }.items():
        parser.add_argument(
            flag,
            nargs=len(SIZES),
            type=int,
            default=default,
            metavar="R",
            help=f"samples at n = {SIZES}; 0 skips a size (default: {default})",
        )
    options = parser.parse_args()
    if any(min(r) < 0 or not any(r) for r in (options.replicates, options.peer_replicates)):
        parser.error("replicates must not be negative, nor all zero")
    return options


def main() -> None:
    options = parse_options()
    methods = options.methods or [*OURS, *([] if options.holdout else PEERS)]
    if options.panel != "real":
        print("## Holdout truths" if options.holdout else "## Simulation")
        truths = HOLDOUT if options.holdout else TUNING
        runs = {}
        for method in methods:
            counts = options.peer_replicates if method in PEERS else options.replicates
            runs[method] = simulation.run(method, truths, dict(zip(SIZES, counts, strict=True)))
        simulation.report(runs)
    if options.panel == "simulation":
        return
    print("\n## Real data")
    if not options.holdout:
        real.report({method: real.run(method) for method in methods})
    if DEFAULT in methods:
        real.report_tails(DEFAULT, OURS[DEFAULT], HOLDOUT_SETS if options.holdout else DATA_SETS)
        if not options.holdout:
            real.report_rain(OURS[DEFAULT])


if __name__ == "__main__":
    main()
