"""What a node's process holds, as the kernel counts it against a memory cap."""

import re
from pathlib import Path

MEGABYTE = 1 << 20


def megabytes(node, field):
    status = Path(f"/proc/{node.process.pid}/status").read_text()
    return int(re.search(field + r":\s+(\d+)", status)[1]) // 1024


def assert_stayed_under(node, cap_megabytes):
    peak = megabytes(node, "VmHWM")
    print(f"peak of {node.folder.name}: {peak} MB")
    assert peak < cap_megabytes
