"""Measures lapse beside other servers in one run, prints a Markdown table, and exits 1 if a lead is short."""

import argparse
import statistics
from contextlib import ExitStack, closing
from pathlib import Path

from measures import MEASURES
from servers import kinds_of


def samples_of(rows, rounds):
    """One list per kind. Rounds alternate between the kinds, so that the machine's drift cancels."""
    if not callable(rows[0].figure):
        return [[row.figure] for row in rows]
    return list(zip(*[[row.figure() for row in rows] for _ in range(rounds)], strict=True))


def lead_of(samples, best):
    """How many times better the first kind is than the better of the others: the median, round by round."""
    ours, *peers = samples
    return min(
        statistics.median(a / b if best is max else b / a for a, b in zip(ours, peer, strict=True))
        for peer in peers
    )


def compare(measure, kinds, rounds):
    """Prints each row, and yields whether it meets its target."""
    with ExitStack() as stack:
        for rows in zip(*(stack.enter_context(closing(measure(kind))) for kind in kinds), strict=True):
            samples = samples_of(rows, rounds)
            lead = statistics.median(samples[0]) if rows[0].is_ratio else lead_of(samples, rows[0].best)
            target = rows[0].target
            figures = " | ".join(f"{statistics.median(sample):.2f}" for sample in samples).replace("nan", "")
            print(
                f"| {rows[0].label} | {figures} | {lead:.2f}x | {target:g}x{', short' * (lead < target)} |",
                flush=True,
            )
            yield lead >= target


def add_common_arguments(parser, rounds):
    parser.add_argument(
        "--peer", type=Path, action="append", required=True, help="a redis-server or valkey-server"
    )
    parser.add_argument("--rounds", type=int, default=rounds)


def main():
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("measures", nargs="*", help=f"any of: {' '.join(MEASURES)} (default: all)")
    add_common_arguments(parser, rounds=11)
    options = parser.parse_args()
    if unknown := set(options.measures) - set(MEASURES):
        parser.error(f"there is no measure {min(unknown)}")
    with kinds_of(options.peer) as kinds:
        print(f"| | {' | '.join(kind.name for kind in kinds)} | Lead | Target |")
        print("|---|" + "--:|" * (len(kinds) + 2))
        met = [
            is_met
            for name in options.measures or MEASURES
            for is_met in compare(MEASURES[name], kinds, options.rounds)
        ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
