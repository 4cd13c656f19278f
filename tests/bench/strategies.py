"""The three strategies of active expiry on one workload: tests/bench/run strategies"""

import time

from servers import kinds_of

LASTING_KEYS = 200_000
WRITES_PER_SECOND, TICKS_PER_SECOND, TTL_MS = 20_000, 100, 1000
WARM_UP_S, MEASURED_S = 6, 8
VALUE = "v" * 100


def write_steadily(server, prefix, seconds):
    """Keys that nobody reads, so that lazy expiry finds none of them."""
    start = time.monotonic()
    for tick in range(seconds * TICKS_PER_SECOND):
        time.sleep(max(0, start + tick / TICKS_PER_SECOND - time.monotonic()))
        names = (f"{prefix}:{tick:04}:{i:03}" for i in range(WRITES_PER_SECOND // TICKS_PER_SECOND))
        assert set(server.connection.pipeline([("SET", name, VALUE, "PX", TTL_MS) for name in names])) == {
            "OK"
        }


def measure(kind, strategy):
    with kind.start(active_expire_strategy=strategy) as server:
        server.fill("SET key:{key} {v100} EX {3000..9000}", LASTING_KEYS)
        write_steadily(server, "warm", WARM_UP_S)
        server.call("CONFIG", "RESETSTAT")
        cpu_before, start = server.cpu_seconds(), time.monotonic()
        write_steadily(server, "live", MEASURED_S)
        cpu_share = (server.cpu_seconds() - cpu_before) / (time.monotonic() - start)
        reply = server.call("LAPSE.FORECAST", "COUNT", 1, "SAMPLES", 1_000_000)
        stats = server.info("stats")
    forecast = dict(zip(reply[::2], reply[1::2], strict=True))
    assert forecast[b"exact"]
    dead_keys, dead_bytes, _ = forecast[b"overdue"]
    has_expired = stats["expired_keys"] != "0"
    lags = (
        f"{int(stats[f'expiry_lag_{name}_ms']):,} ms" if has_expired else "never" for name in ("p50", "p99")
    )
    return f"`{strategy}`", f"{cpu_share:.1%}", *lags, f"{dead_keys:,}", f"{dead_bytes / 2**20:.1f} MB"


def main():
    print("| Strategy | CPU | Lag, p50 | Lag, p99 | Dead keys | Their memory |\n|---|--:|--:|--:|--:|--:|")
    with kinds_of([]) as (lapse,):
        for strategy in ("deadline", "sample", "off"):
            print("|", " | ".join(measure(lapse, strategy)), "|", flush=True)


if __name__ == "__main__":
    main()
