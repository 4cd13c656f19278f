"""Times every command family beside other servers, at three depths of pipeline, and prints a Markdown table.

Exits 1 if a row is behind a peer, or if the pipelined small-value rows lead by less than 2x on average."""

import argparse
import resource
import statistics
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from chart import draw
from compare import add_common_arguments, lead_of
from servers import kinds_of
from workloads import FAMILIES, Workload

PIPELINES = (1, 8, 64)
LATENCY_PIPELINE = 8
CONNECTIONS = 36
ROUND_MS = 70


@dataclass
class Result:
    family: str
    workload: Workload
    rates: dict  # lapse's operations per CPU second, by pipeline
    leads: dict
    latencies_ms: list  # p99 and p99.9, each as lapse's and the better peer's

    def cells(self):
        yield self.workload.label
        yield from (f"{self.rates[depth] / 1e3:,.1f}, {self.leads[depth]:.2f}x" for depth in PIPELINES)
        yield from (f"{ours:.2f} / {theirs:.2f}" for ours, theirs in self.latencies_ms)


def run_rounds(servers, workload, rounds, **options):
    """One list of results per server. Rounds alternate between them, so that the machine's drift cancels."""
    options = {"connections": CONNECTIONS, "limit_ms": ROUND_MS} | options | workload.options
    runs = [[server.load(10**9, *workload.commands, **options) for server in servers] for _ in range(rounds)]
    return list(zip(*runs, strict=True))


def measure(family, workload, servers, rounds):
    result = Result(family.name, workload, {}, {}, [])
    run_rounds(servers, workload, 1, keys=family.keys)  # It creates the keys that the fill did not.
    for depth in PIPELINES:
        runs = run_rounds(servers, workload, rounds, keys=family.keys, pipeline=depth)
        rates = [[run["operations"] / run["cpu_seconds"] for run in each] for each in runs]
        result.rates[depth], result.leads[depth] = statistics.median(rates[0]), lead_of(rates, max)
        for field in ("p99_us", "p999_us") if depth == LATENCY_PIPELINE else ():
            ours, *theirs = (statistics.median(run[field] for run in each) / 1000 for each in runs)
            result.latencies_ms.append((ours, min(theirs)))
    return result


def measure_family(family, workloads, kinds, rounds):
    with ExitStack() as stack:
        servers = [stack.enter_context(kind.start(tls_auth_clients="no")) for kind in kinds]
        for server in servers:
            for words in family.setup:
                server.call(*words)
            for fill in family.fills:
                server.fill(fill, family.keys)
        for workload in workloads:
            result = measure(family, workload, servers, rounds)
            print(f"| {' | '.join(result.cells())} |", flush=True)
            yield result


def summarize(results):
    """Returns whether the targets are met."""
    small = [result.leads for result in results if result.workload.is_small]
    behind = [f"{r.workload.label} at {depth}" for r in results for depth in PIPELINES if r.leads[depth] < 1]
    print(f"\nBehind a peer: {'; '.join(behind) or 'none'}.")
    if not small:
        return not behind
    means = {depth: statistics.geometric_mean(leads[depth] for leads in small) for depth in PIPELINES}
    pipelined = statistics.geometric_mean(means[depth] for depth in PIPELINES if depth > 1)
    each = ", ".join(f"{mean:.2f}x at {depth}" for depth, mean in means.items())
    print(f"Geometric mean of {len(small)} small-value workloads: {each}; {pipelined:.2f}x when pipelined.")
    return not behind and pipelined >= 2


def main():
    parser = argparse.ArgumentParser(prog="tests/bench/run wide", description=__doc__)
    parser.add_argument("only", nargs="*", help="names of families or workloads (default: all)")
    parser.add_argument("--chart", type=Path, help="an SVG file to draw the leads in")
    add_common_arguments(parser, rounds=5)
    options = parser.parse_args()
    names = {each for f in FAMILIES for each in (f.name, *(workload.label for workload in f.workloads))}
    if unknown := set(options.only) - names:
        parser.error(f"there is no family or workload {min(unknown)}")
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)

    print(f"| | {' | '.join(f'Pipeline {depth}' for depth in PIPELINES)} | p99 (ms) | p99.9 (ms) |")
    print("|---|" + "--:|" * (len(PIPELINES) + 2))
    results = []
    with kinds_of(options.peer) as kinds:
        for family in FAMILIES:
            chosen = [w for w in family.workloads if {family.name, w.label} & set(options.only or names)]
            results += measure_family(family, chosen, kinds, options.rounds) if chosen else []
    if options.chart:
        options.chart.write_text(draw([(result.workload.label, result.leads) for result in results]))
    raise SystemExit(not summarize(results))


if __name__ == "__main__":
    main()
