"""Soaks a group in random faults under `lapse check`. Exits with 0 if nothing was wrong and nothing grew."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random

import faults
from churn import Churn
from deployment import HOST, Deployment
from gauges import GAUGES, early_and_late
from harness import LAPSE, run

CHECK_RATE = 200
CHECK_MAX_S = 3600
MAX_S = 3000
# With fewer, a quarter of them says nothing.
MIN_SAMPLES = 12


def addresses(deployment):
    return [f"{HOST}:{node.port}" for node in (deployment.primary, *deployment.replicas)]


def start_check(deployment, options, folder, stack):
    words = ["--control", "--seconds", CHECK_MAX_S, "--rate", CHECK_RATE, "--seed", options.seed]
    words += ["--tolerance-ms", options.tolerance_ms]
    command = [LAPSE, "check", *addresses(deployment), *words, "--report", folder / "report.html"]
    check = subprocess.Popen(
        [str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    stack.callback(check.kill)
    assert "running\n" in check.stdout, "lapse check did not start"
    return check


def inflict_faults(deployment, check, options):
    """Returns the samples of each (node, gauge). They are taken between faults, when the group is whole."""
    samples = defaultdict(list)
    started = time.monotonic()
    for fault, node, duration_s in faults.draw(deployment, Random(options.seed)):
        role = "primary" if node is deployment.primary else "replica"
        text = f"{fault.__name__} {node.folder.name} ({role})"
        print(f"{time.monotonic() - started:7.1f} s  {text}", flush=True)
        print("fault", text, file=check.stdin, flush=True)
        fault(deployment, node, duration_s)
        deployment.settle()
        print("heal", text, file=check.stdin, flush=True)
        time.sleep(1)
        deployment.settle()
        for each in deployment.nodes:
            for gauge in GAUGES:
                samples[each, gauge].append(gauge(each))
        if time.monotonic() - started >= options.seconds:
            break
    return samples


def judge_history(check):
    lines = check.communicate()[0].splitlines()
    print(*(line for line in lines if not line.startswith(("primary ", "verdict "))), sep="\n")
    return check.returncode == 0


def judge_copies(deployment):
    result = run(LAPSE, "verify", *addresses(deployment))
    print(f"\n{result.stdout}{result.stderr}")
    return result.returncode == 0


def judge_growth(samples):
    if min(map(len, samples.values())) < MIN_SAMPLES:
        print(f"Growth is not judged with fewer than {MIN_SAMPLES} faults.")
        return True
    print(f"\n{'':20}{'early peak':>12}{'late median':>13}")
    is_flat = True
    for (node, gauge), values in samples.items():
        early, late = early_and_late(values)
        has_grown = late > early + GAUGES[gauge]
        print(f"{node.folder.name:7}{gauge.__name__:13}{early:12.1f}{late:13.1f}{'  GREW' * has_grown}")
        is_flat &= not has_grown
    return is_flat


def soak(options, folder):
    with ExitStack() as stack:
        deployment = Deployment(folder, stack)
        check = start_check(deployment, options, folder, stack)
        churn = Churn(deployment.nodes, Random(options.seed))
        churn.start()
        with closing(churn):
            samples = inflict_faults(deployment, check, options)
            are_equal = judge_copies(deployment)  # Before the churn's keys expire.
        verdicts = [are_equal, judge_history(check), judge_growth(samples)]
        print(f"The churn made {churn.write_count} writes.")
        for server in (*deployment.sentinels, *deployment.nodes):
            server.stop()
        return all(verdicts) and churn.write_count > 0


def main():
    parser = argparse.ArgumentParser(prog="tests/soak/run", description=__doc__)
    parser.add_argument("--seconds", type=int, default=1200, help=f"how long faults go on, up to {MAX_S}")
    parser.add_argument("--seed", type=int, default=1, help="fixes the faults, their order and their lengths")
    parser.add_argument(
        "--keep", action="store_true", help="keeps the logs and the report of a run that passes"
    )
    parser.add_argument("--tolerance-ms", type=int, default=250, help="how early or late a key may go")
    options = parser.parse_args()
    if options.seconds > MAX_S:
        parser.error(f"--seconds is at most {MAX_S}")
    folder = Path(tempfile.mkdtemp(prefix="lapse-soak-"))
    print(f"Seed {options.seed}. The logs and report.html are in {folder}.", flush=True)
    has_passed = soak(options, folder)
    if has_passed and not options.keep:
        shutil.rmtree(folder)
    print("Passed." if has_passed else "FAILED.")
    return 0 if has_passed else 1


if __name__ == "__main__":
    sys.exit(main())
