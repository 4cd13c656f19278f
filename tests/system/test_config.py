"""The command line, CONFIG, and docs/configuration.md."""

import re
from pathlib import Path

import pytest

from harness import LAPSE_SERVER, Error, run, sync

MANUAL = Path(__file__).parents[2] / "docs" / "configuration.md"


def settings(node, *patterns):
    words = [word.decode() for word in node.call("CONFIG", "GET", *patterns)]
    found = dict(zip(words[::2], words[1::2], strict=True))
    assert len(words) == 2 * len(found), "a name came twice"
    return found


def manual_section(heading):
    return MANUAL.read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]


def manual_rows(heading):
    """Each row of the section's table: its first name, then its other cells without their backticks."""
    rows = re.findall(r"^\| `([\w-]+)`[^|]*\| (.*) \|$", manual_section(heading), re.MULTILINE)
    return [(name, *cells.replace("`", "").split(" | ")) for name, cells in rows]


def test_version_is_the_one_that_info_gives(node):
    assert run(LAPSE_SERVER, "--version").stdout == f"lapse-server {node.info()['lapse_version']}\n"


def test_a_bad_directive_stops_the_start_with_one_line(tmp_path):
    file = tmp_path / "lapse.conf"
    file.write_text("hz 10\nmaxclient 5\n")
    result = run(LAPSE_SERVER, file)
    assert result.returncode == 1
    assert result.stderr == (
        f'lapse-server: {file}:2: unknown directive "maxclient" (hint: did you mean "maxclients"?)\n'
    )


def test_get_takes_globs_aliases_and_several_patterns(node):
    assert settings(node, "HZ", "h?", "slave-prio*", "slaveof", "no-such") == {
        "HZ": "10",
        "slave-priority": "100",
        "slaveof": "",
    }
    assert node.connect(3).call("CONFIG", "GET", "databases") == {b"databases": b"16"}


@pytest.mark.parametrize(
    "words",
    [
        ("no-such", 1),
        ("hz",),
        ("hz", 1, "hz"),
        ("hz", 1, "HZ", 2),
        ("hz", "x"),
        ("hz", -1),
        ("hz", 9999),
        ("hz", 20, "databases", 3),
        ("dir", "."),
        ("replicaof", "localhost 1"),
        ("protected-mode", "maybe"),
        ("tls-auth-clients", "maybe"),
        ("repl-backlog-size", "1.5gb"),
        ("repl-backlog-size", "2MB"),
        ("maxmemory-clients", "101%"),
        ("maxmemory-clients", "x"),
        ("client-output-buffer-limit", "normal 1"),
        ("client-output-buffer-limit", "master 1 1 1"),
        ("client-output-buffer-limit", "normal x 1 1"),
        ("notify-keyspace-events", "KEA"),
        ("notify-keyspace-events", "Egx$"),
        ("slave-priority", 1, "replica-priority", 2),
        ("zset-max-ziplist-entries", 7),
    ],
    ids=str,
)
def test_set_answers_as_redis_does(node, oracle, words):
    answer = oracle.call("CONFIG", "SET", *words)
    assert node.call("CONFIG", "SET", *words) == answer
    for name in ["hz", words[0]] if answer == "OK" else ["hz"]:
        assert settings(node, name) == settings(oracle, name)


def test_set_takes_effect_at_once(node):
    assert node.call("CONFIG", "SET", "requirepass", "secret") == "OK"
    client = node.connect()
    assert client.call("GET", "key").code == "NOAUTH"
    assert client.call("AUTH", "secret") == "OK"


def test_resetstat_zeroes_the_counters(node):
    node.call("GET", "missing")
    assert node.info("stats")["keyspace_misses"] == 1
    assert node.call("CONFIG", "RESETSTAT") == "OK"
    assert node.info("stats")["keyspace_misses"] == 0


def test_rewrite_needs_a_file(node):
    assert node.call("CONFIG", "REWRITE") == Error("ERR The server is running without a config file")


def test_rewritten_settings_survive_a_restart(start_node, tmp_path):
    file = tmp_path / "lapse.conf"
    file.write_text("# Keep me.\nhz 20\n")
    node = start_node(file)
    changes = ["hz", 30, "masterauth", 'a "b"\n', "client-output-buffer-limit", "pubsub 1mb 0 0"]
    assert node.call("CONFIG", "SET", *changes) == "OK"
    assert node.call("CONFIG", "REWRITE") == "OK"
    before = settings(node, "*")
    node.restart(**dict.fromkeys(node.directives))
    assert settings(node, "*") == before
    assert file.read_text().startswith("# Keep me.\nhz 30\n")


def test_rewrite_follows_replicaof(start_node, tmp_path):
    file = tmp_path / "lapse.conf"
    file.touch()
    primary, replica = start_node(), start_node(file)
    assert replica.pipeline([("REPLICAOF", "127.0.0.1", primary.port), ("CONFIG", "REWRITE")]) == ["OK"] * 2
    replica.restart()
    sync(primary, replica)
    assert replica.pipeline([("REPLICAOF", "NO", "ONE"), ("CONFIG", "REWRITE")]) == ["OK"] * 2
    replica.restart()
    assert replica.info("replication")["role"] == "master"


def test_the_manual_gives_each_setting_as_help_does():
    listed = re.findall(r"^([* ]) --(\S+) (.*)\n +(.*)$", run(LAPSE_SERVER, "--help").stdout, re.MULTILINE)
    assert listed
    assert [
        (name, default, live, meaning) for name, default, _, live, meaning in manual_rows("Settings")
    ] == [(name, default, "yes" if mark == "*" else "no", summary) for mark, name, default, summary in listed]


def test_the_manual_gives_each_range():
    for name, _, limits, _, _ in manual_rows("Settings"):
        if match := re.fullmatch(r"(\d+) to (\d+)", limits):
            refusal = run(LAPSE_SERVER, f"--{name}", int(match[2]) + 1).stderr
            assert f"between {match[1]} and {match[2]} inclusive" in refusal


def test_the_manual_gives_each_fixed_value_and_its_reason(node):
    for name, value, reason in manual_rows("Directives with one value"):
        assert node.call("CONFIG", "SET", name, value.strip('"')) == "OK"
        refusal = node.call("CONFIG", "SET", name, {"no": "yes", "yes": "no"}.get(value, 1))
        assert refusal.text.endswith(f" - {reason}, so the only value it accepts is {value}")


def test_the_manual_names_every_directive_once(node):
    tables = manual_section("Settings") + manual_section("Directives with one value")
    names = " ".join(re.findall(r"^\|(.*?)\|", tables, re.MULTILINE))
    names += manual_section("Directives with no effect").strip().split("\n\n")[-1]
    assert sorted(re.findall(r"`([\w-]+)`", names)) == sorted(settings(node, "*"))
