import re
import signal
import subprocess
from collections import namedtuple

import pytest
from engine import LAPSE, docker, made_for

Row = namedtuple("Row", "verdict downtime_s lost_writes failovers")


def drill(*arguments):
    result = subprocess.run([LAPSE, "drill", *arguments], capture_output=True, text=True)
    print(result.stderr, result.stdout)
    return result


def table_of(result):
    rows = re.findall(r"^(\S+) +(clean|anomalies) +([\d.]+) s +(\d+) +(\d+)$", result.stdout, re.MULTILINE)
    return {row[0]: Row(row[1], float(row[2]), int(row[3]), int(row[4])) for row in rows}


def project_of(progress):
    return re.search(r"lapse-drill-\w+", progress)[0]


def assert_clean(result, scenarios):
    table = table_of(result)
    assert {name: (row.verdict, row.lost_writes) for name, row in table.items()} == dict.fromkeys(
        scenarios, ("clean", 0)
    )
    assert result.returncode == 0
    assert made_for(project_of(result.stderr)) == []
    return table


def test_kill_and_partition_lose_nothing_and_share_one_page(tmp_path):
    page = tmp_path / "report.html"
    table = assert_clean(drill("kill", "partition", "--report", page), ["kill", "partition"])
    assert all(row.failovers >= 1 and row.downtime_s > 0 for row in table.values())
    text = page.read_text()
    assert (text.count("<style>"), text.count("<svg"), text.count("</html>")) == (1, 2, 1)
    assert "kill node1" in text
    assert "cut off node" in text
    assert not re.search(r"<script|src=|href=[^#]", text)


@pytest.mark.parametrize("scenario", ["pause", "failover", "restart", "mass-expiry"])
def test_replacing_the_primary_loses_nothing(scenario):
    assert assert_clean(drill(scenario), [scenario])[scenario].failovers >= 1


@pytest.mark.parametrize("scenario", ["kill-replica", "skew"])
def test_a_fault_that_spares_the_primary_loses_nothing(scenario):
    assert_clean(drill(scenario), [scenario])


def test_the_same_faults_bite_redis():
    result = drill("--redis", "partition", "skew")
    table = table_of(result)
    assert table["partition"].lost_writes > 0
    assert table["skew"].verdict == "anomalies"
    assert result.returncode == 1


@pytest.mark.parametrize("cue", ["Starting", "pause node"])
def test_ctrl_c_removes_everything(cue):
    with subprocess.Popen([LAPSE, "drill", "pause"], stderr=subprocess.PIPE, text=True) as process:
        progress = ""
        while cue not in progress and (line := process.stderr.readline()):
            progress += line
        process.send_signal(signal.SIGINT)
        assert re.findall(r"^lapse: .*", process.stderr.read(), re.MULTILINE) == ["lapse: interrupted"]
    assert process.returncode == 2
    assert made_for(project_of(progress)) == []


def test_a_kept_stack_serves_an_application_until_it_is_removed_as_told():
    result = drill("kill-replica", "--keep")
    project = project_of(result.stderr)
    try:
        sentinel = re.search(r"sentinel1 +([\d.]+):26379 +published at 127\.0\.0\.1:\d+", result.stdout)[1]
        attached = ["--network", f"{project}_default", "--volume", f"{project}_password:/password:ro"]
        question = ["stack", "cli", "-h", sentinel, "-p", "26379", "SENTINEL", "CKQUORUM", "lapse"]
        assert docker("run", "--rm", *attached, "lapse-test-stack", *question).startswith("OK 3 usable")
    finally:
        subprocess.run(re.search(r"To remove it: +(.*)", result.stdout)[1], shell=True, check=True)
    assert made_for(project) == []
