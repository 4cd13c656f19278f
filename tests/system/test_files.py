"""The data folder: damage, backups, set-aside tails, old formats, and lapse log."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from harness import LAPSE, Error, run, sync, wait_for
from harness.data import contents, fill
from harness.group import await_acknowledgements, take_over
from harness.programs import ROOT
from harness.tampering import kinds_and_causes

FORMATS = Path(__file__).parent / "formats"


def data_folder(node):
    return node.folder / "lapse-data"


def segments(node):
    return sorted(data_folder(node).glob("log-*"))


def every_byte(node):
    return {file.name: file.read_bytes() for file in data_folder(node).iterdir()}


def lapse_log(*arguments, status=0):
    result = run(LAPSE, "log", *arguments)
    assert result.returncode == status, result.stderr
    return result.stdout + result.stderr


def write_in_turns(node, count, prefix="key"):
    for i in range(count):
        assert node.call("SET", f"{prefix}:{i}", "x" * 2000) == "OK"


@pytest.mark.parametrize("zeroes", [0, 4096])
def test_a_torn_tail_is_cut_off_and_the_log_goes_on(node, zeroes):
    write_in_turns(node, 3)
    node.kill()
    last = segments(node)[-1]
    last.write_bytes(last.read_bytes()[:-100] + bytes(zeroes))
    assert "cut off a torn tail" in lapse_log(node.folder)
    node.start()
    assert "cut off a torn tail" in node.log_of_this_run()
    assert node.call("SET", "new", "y") == "OK"
    node.crash_and_start()
    assert sorted(node.call("KEYS", "*")) == [b"key:0", b"key:1", b"new"]


def overwrite(file, position, byte):
    with file.open("r+b") as opened:
        opened.seek(position)
        opened.write(byte)


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda file: overwrite(file, 3000, b"?"), "damaged"),
        (lambda file: overwrite(file, 8, b"\x02"), "format 2"),
        (Path.unlink, "missing"),
    ],
    ids=["damaged", "newer", "missing"],
)
def test_harm_before_the_tail_stops_the_start_and_changes_nothing(start_node, harm, words):
    node = start_node(repl_backlog_size="32kb")
    write_in_turns(node, 25)
    node.stop()
    victim = segments(node)[1]
    harm(victim)
    before = every_byte(node)
    for message in (node.refusal(), lapse_log("--quiet", node.folder, status=1)):
        assert re.search(f"{victim.name}.*hint: ", message)
        assert words in message
    assert every_byte(node) == before


def test_the_way_out_that_damage_names_works(start_node):
    node = start_node(repl_backlog_size="32kb")
    write_in_turns(node, 25)
    node.stop()
    first, *later = segments(node)
    overwrite(first, 3000, b"?")
    first.write_bytes(first.read_bytes()[: int(re.search(r"at byte (\d+)", node.refusal())[1])])
    for file in [*later, data_folder(node) / "state"]:
        file.unlink()
    node.start()
    assert node.call("KEYS", "*") == [b"key:0"]


def test_a_folder_in_use_or_with_only_the_files_of_redis_is_refused(node, start_node):
    other = start_node(appendonly="no")
    other.stop()
    assert not any(other.folder.iterdir())
    (other.folder / "appendonly.aof").write_bytes(b"*1")
    assert "appendonly.aof holds Redis's data" in other.refusal()
    other.directives["dir"] = node.folder
    assert "in use by another server" in other.refusal()


def test_compaction_removes_segments_but_not_those_that_a_replica_needs(start_pair):
    pair = start_pair(repl_backlog_size="32kb")
    primary = pair.primary
    pair.link.stall()
    write_in_turns(primary, 50)
    first = segments(primary)[0]
    assert primary.pipeline([("SAVE",), ("SAVE",)]) == ["OK"] * 2
    assert first.exists()
    pair.link.resume()

    def is_compacted():
        with suppress(FileNotFoundError):
            return sum(file.stat().st_size for file in segments(primary)) < 60_000

    wait_for(is_compacted)
    assert primary.info("stats")["sync_full"] == 1


def test_a_replica_is_not_fed_a_damaged_segment_for_ever(start_pair):
    pair = start_pair()
    pair.replica.stop()
    write_in_turns(pair.primary, 3)
    pair.primary.call("SAVE")
    pair.primary.restart()
    overwrite(segments(pair.primary)[0], 3000, b"?")
    pair.replica.start()
    pair.sync()
    assert contents(pair.replica) == contents(pair.primary)


def test_a_backup_of_a_running_node_restores_and_can_follow_its_source(start_node):
    node, restored = start_node(repl_backlog_size="32kb"), start_node(appendonly="no")
    restored.stop()
    fill(node, 100, "compacted")
    node.call("SAVE")
    fill(node, 300, "logged")
    before = contents(node)
    data_folder(restored).mkdir()
    for pattern in ("state", "snapshot", "log-*"):
        for file in sorted(data_folder(node).glob(pattern)):
            write_in_turns(node, 2, "meanwhile")
            with suppress(FileNotFoundError):  # A segment that the snapshot covers may go at any time.
                shutil.copy(file, data_folder(restored))
    lapse_log("--quiet", restored.folder)
    restored.start(appendonly="yes")
    assert before.items() <= contents(restored).items()
    restored.call("REPLICAOF", "127.0.0.1", node.port)
    sync(node, restored)
    assert contents(restored) == contents(node)


def test_a_primary_that_lost_its_tail_never_reuses_its_offsets(pair):
    pair.primary.call("SET", "kept", "x")
    last = segments(pair.primary)[-1]
    synced = last.read_bytes()
    pair.primary.call("SET", "lost", "x")
    pair.sync()
    pair.link.stall()
    pair.primary.kill()
    last.write_bytes(synced)
    with pair.replica.frozen():  # Or it would give the tail back.
        pair.primary.start()
        pair.primary.call("SET", "anew", "x")
    pair.link.cut()
    pair.link.resume()
    pair.sync()
    assert sorted(pair.replica.call("KEYS", "*")) == [b"anew", b"kept"]


@pytest.mark.parametrize("compacts", [False, True])
def test_the_writes_that_a_former_primary_drops_are_set_aside(start_pair, compacts):
    pair = start_pair(repl_backlog_size="16kb")
    old, new = pair.primary, pair.replica
    old.call("SET", "shared", "x")
    pair.sync()
    pair.link.stall()
    pair.link.cut()
    old.call("SET", "dropped", "x")
    if compacts:
        write_in_turns(old, 30)
        first = segments(old)[0]
        old.call("SAVE")
        wait_for(lambda: not first.exists())
    with old.frozen():
        take_over(new)
    await_acknowledgements(new, old)
    old.crash_and_start()
    assert old.call("KEYS", "*") == [b"shared"]
    text = lapse_log(old.wait_for_log(r"set aside .* as (\S+-(?:tail|snapshot))")[1])
    assert "db0 set dropped x" in text
    assert ("shared" in text) == compacts


def test_lapse_log_shows_every_expiry_and_keeps_bytes_as_text(node, tmp_path):
    node.call("SET", b"a\nb\x1b[2J", b"\xff", "PX", 1)
    wait_for(lambda: node.call("DBSIZE") == 0)
    node.stop()
    text = lapse_log(data_folder(node))
    assert re.search(
        r'db0 set "a\\.*b\\x1b\[2J" "\\xff" deadline=\d+\n.*\n +db0 del "a.*" \(expired\)\n', text
    )
    assert "db0" not in lapse_log("--quiet", node.folder)
    assert "does not begin as a file of lapse" in lapse_log(node.log_file, status=1)
    assert "no snapshot or log" in lapse_log(tmp_path, status=1)


def test_a_folder_of_format_1_always_opens(start_node):
    node = start_node(appendonly="no")
    node.stop()
    shutil.copytree(FORMATS / "1", data_folder(node))
    text = lapse_log(node.folder)
    assert "db0 set dropped tail deadline=none" in text
    assert "db0 set lasting x deadline=32503680000000" in text
    node.start(appendonly="yes")
    expected = {
        b"saved": b"\x00\xff",
        b"lasting": b"x",
        b"renamed": b"\x00\x00ranged",
        b"copied": b"x",
        b"late": b"1",
    }
    assert {key: value for key, (value, _) in contents(node).items()} == expected
    assert node.call("TTL", "lasting") > 0
    assert node.pipeline([("SELECT", 2), ("GET", "swapped")]) == ["OK", b"y"]


def test_the_folders_of_format_1_hold_every_kind_and_cause():
    """A new one needs a folder that pins its number, and a test below that pins its meaning."""
    header = (ROOT / "node/store/change.h").read_text()
    held = [pair for name in ("1-collections", "1-policies") for pair in kinds_and_causes(FORMATS / name)]
    for prefix, numbers in zip(("CHANGE", "CAUSE"), zip(*held, strict=True), strict=True):
        names = re.findall(rf"^    ({prefix}_\w+),", header, re.MULTILINE)
        assert set(numbers) == set(range(len(names))), names


def replay_as_announced(start_node, start_relay, fixture):
    """Returns two nodes. The replica had only the snapshot, and announced the log as its writer did."""
    primary, replica = start_node(appendonly="no"), start_node(appendonly="no")
    primary.stop()
    replica.stop()
    shutil.copytree(fixture, data_folder(primary))
    shutil.copytree(fixture, data_folder(replica), ignore=shutil.ignore_patterns("log-*", "state"))
    primary.start(appendonly="yes")
    link = start_relay(primary.port)
    link.stall()
    replica.start(notify_keyspace_events="EA", replicaof=("127.0.0.1", link.port))
    listener = replica.connect(3)
    listener.pipeline([("PSUBSCRIBE", "*"), ("SSUBSCRIBE", "shard")])
    link.resume()
    sync(primary, replica)
    assert primary.info("stats")["sync_full"] == 0
    events = fixture.with_suffix(".events").read_bytes().splitlines()
    assert [b" ".join(listener.read().items[-2:]) for _ in events] == events
    return primary, replica


def test_the_collections_of_format_1_keep_their_meaning(start_node, start_relay):
    primary, replica = replay_as_announced(start_node, start_relay, FORMATS / "1-collections")
    assert re.search(r"members .*127\.0\.0\.1:\d+", lapse_log(FORMATS / "1-collections"))
    assert replica.info("stats")["expired_subkeys"] == 4

    far_ms = 32503680000000
    expected = {
        ("LRANGE", "saved-list", 0, -1): [b"a", b"1"],
        ("SMEMBERS", "saved-set"): [b"a"],
        ("ZSCORE", "saved-zset", "a"): b"-1.5",
        ("HPEXPIRETIME", "saved-hash", "FIELDS", 2, "a", "b"): [-1, far_ms],
        ("LRANGE", "list", 0, -1): [b"y", b"d", b"x", b"e"],
        ("SMEMBERS", "set"): [b"a", b"b"],
        ("ZRANGE", "zset", 0, -1, "WITHSCORES"): [b"f", b"6.25", b"g", b"7"],
        ("HGETALL", "hash"): [b"a", b"2.5", b"b", b"2"],
        ("HPEXPIRETIME", "hash", "FIELDS", 2, "a", "b"): [-1, far_ms],
        ("DBSIZE",): 11,
        ("SELECT", 2): "OK",
        ("MGET", "flushed", "swapped", "u"): [None, b"x", b"50"],
    }
    for node in (primary, replica):
        assert node.pipeline(expected) == list(expected.values())


def test_the_policies_libraries_and_stream_events_of_format_1_keep_their_meaning(start_node, start_relay):
    def policy(*values):
        names = (b"pattern", b"jitter", b"default-ttl", b"feed", b"maxlen")
        return [word for pair in zip(names, values, strict=True) for word in pair]

    expected = {
        ("LAPSE.POLICY", "LIST"): [policy(b"saved:*", 7, 2**32 - 1, b"out", 300)],
        ("FCALL_RO", "saved", 0): b"saved",
        ("FCALL_RO", "logged", 0): b"logged",
        ("FCALL_RO", "removed", 0): Error("ERR Function not found"),
        ("PFCOUNT", "counted"): 2,
        ("GET", "restored"): b"x",
        ("XRANGE", "stream", "-", "+"): [[b"1-3", [b"f", b"3"]]],
        ("XPENDING", "stream", "g"): [1, b"1-3", b"1-3", [[b"ann", b"1"]]],
        ("XLEN", "out"): 1,
        ("SELECT", 2): "OK",
        ("lapse.policy", "list"): [policy(b"logged:*", 100, None, None, None)],
    }
    for node in replay_as_announced(start_node, start_relay, FORMATS / "1-policies"):
        assert node.pipeline(expected) == list(expected.values())


def test_the_streams_of_format_1_keep_their_meaning(start_node):
    """The same commands made both keys: one before the snapshot, and one after it."""
    node = start_node(appendonly="no")
    node.stop()
    shutil.copytree(FORMATS / "1-streams", data_folder(node))
    node.start(appendonly="yes")
    for key in ("saved", "logged"):
        full = node.connect(3).call("XINFO", "STREAM", key, "FULL")
        (group,) = full[b"groups"]
        (consumer,) = group[b"consumers"]
        counters = [full[name] for name in (b"last-generated-id", b"max-deleted-entry-id", b"entries-added")]
        assert counters == [b"9-9", b"1-3", 50]
        assert full[b"entries"] == [
            [b"1-2", [b"f", b"2"]],
            [b"1-4", [b"f", b"4"]],
            [b"2-0", [b"a", b"", b"b", b"x" * 200]],
        ]
        assert (group[b"name"], group[b"last-delivered-id"], group[b"entries-read"]) == (b"g", b"1-4", 4)
        assert group[b"pending"] == [[b"1-3", b"ann", 1234, 7], [b"1-4", b"ann", 1234, 7]]
        assert consumer[b"seen-time"] == consumer[b"active-time"] > 10**12
