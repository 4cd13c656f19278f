"""What a node uses, and whether that grows."""

import os
import statistics
from contextlib import suppress

from deployment import metrics

MEGABYTE = 1 << 20


def allocated_mb(node):
    """0 in a sanitizer's build, whose allocator does not say."""
    return metrics(node).get("memory_allocated_bytes", 0) / MEGABYTE


def resident_mb(node):
    return metrics(node)["memory_resident_bytes"] / MEGABYTE


def descriptors(node):
    return len(os.listdir(f"/proc/{node.process.pid}/fd"))


def disk_mb(node):
    """Leaves out what was set aside, which is kept for the operator."""
    total = 0
    for file in (node.folder / "lapse-data").iterdir():
        with suppress(FileNotFoundError):
            total += 0 if file.name.startswith("set-aside") else file.stat().st_size
    return total / MEGABYTE


# Each with the growth that is put down to chance.
GAUGES = {allocated_mb: 4, resident_mb: 16, descriptors: 4, disk_mb: 4}


def early_and_late(samples):
    """The peak of the second quarter and the median of the last. The first is for warming up."""
    quarter = len(samples) // 4
    return max(samples[quarter : 2 * quarter]), statistics.median(samples[-quarter:])
