"""A node's data, in memory and in its folder."""

import shutil

from harness.waiting import wait_for


def contents(node):
    """Every key of database 0, with its value and its deadline."""
    keys = node.call("KEYS", "*")
    replies = node.pipeline([(command, key) for key in keys for command in ("GET", "PEXPIRETIME")])
    return dict(zip(keys, zip(replies[::2], replies[1::2], strict=True), strict=True))


def fill(node, count, prefix="key", value_bytes=100):
    commands = [("SET", f"{prefix}:{i}", f"{i:0{value_bytes}}", "EX", 6000 + i) for i in range(count)]
    assert node.pipeline(commands) == ["OK"] * count


def wait_for_snapshots(node):
    wait_for(lambda: not node.info("persistence")["rdb_bgsave_in_progress"], "the snapshot to end")


def wipe(folder):
    shutil.rmtree(folder)
    folder.mkdir()
