import json
import os
import subprocess

from engine import ROOT, docker, find_compose, wait_for

NODES = ["node1", "node2", "node3"]
SENTINELS = ["sentinel1", "sentinel2", "sentinel3"]


def start(compose):
    """Gives the id of each service's container, once all are healthy."""
    compose("up", "--detach")
    ids = {service: compose("ps", "-q", service).strip() for service in NODES + SENTINELS}
    health = ["inspect", "--format", "{{.State.Health.Status}}", *ids.values()]
    wait_for(lambda: set(docker(*health).split()) == {"healthy"})
    return ids


def cli(container, *arguments):
    return docker("exec", container, "stack", "cli", *arguments)


def has_two_replicas(container):
    return cli(container, "INFO", "replication").count("state=online") == 2


def test_the_image_builds():
    subprocess.run(
        [*find_compose(), "--file", ROOT / "deploy/compose.yaml", "build", "--force-rm"], check=True
    )
    version = docker(
        "run", "--rm", "--network", "none", os.environ["LAPSE_IMAGE"], "lapse-server", "--version"
    )
    assert version.startswith("lapse-server ")


def test_the_stack_is_locked_down_and_keeps_its_data_and_roles(compose):
    compose("build")
    ids = start(compose)
    for container in json.loads(docker("inspect", *ids.values())):
        published = [each for ports in container["NetworkSettings"]["Ports"].values() for each in ports or []]
        assert [each["HostIp"] for each in published] == ["127.0.0.1"]
        assert docker("exec", container["Id"], "id", "-u") != "0"
    assert "NOAUTH" in docker("exec", ids["node1"], "redis-cli", "PING")
    assert "NOAUTH" in docker("exec", ids["sentinel1"], "redis-cli", "-p", "26379", "PING")
    password = docker("exec", ids["node1"], "cat", "/password/password")
    assert len(password) == 48

    wait_for(lambda: has_two_replicas(ids["node1"]))
    assert cli(ids["node1"], "SET", "kept", "yes") == "OK"
    compose("stop", "node1")
    wait_for(lambda: any(cli(ids[node], "ROLE").startswith("master") for node in NODES[1:]))
    primary = next(node for node in NODES[1:] if cli(ids[node], "ROLE").startswith("master"))
    compose("start", "node1")
    wait_for(lambda: has_two_replicas(ids[primary]))

    compose("down")
    ids = start(compose)
    wait_for(lambda: has_two_replicas(ids[primary]))
    assert [cli(ids[node], "GET", "kept") for node in NODES] == ["yes"] * 3
    assert docker("exec", ids["node1"], "cat", "/password/password") == password


def test_the_plain_image_runs_a_node_without_root():
    base = f"BASE_IMAGE={os.environ['LAPSE_BASE_IMAGE']}"
    docker(
        "build", "--build-arg", base, "--file", ROOT / "deploy/Dockerfile", "--tag", "lapse-test-node", ROOT
    )
    node = docker("run", "--detach", "--network", "none", "lapse-test-node")
    try:
        ping = "exec 3<>/dev/tcp/127.0.0.1/6379 && echo PING >&3 && head -n 1 <&3 || true"
        wait_for(lambda: docker("exec", node, "bash", "-c", ping) == "+PONG")
        assert docker("exec", node, "id", "-u") == "6379"
    finally:
        docker("rm", "--force", "--volumes", node)
