"""What `lapse drill` does before it reaches Docker. tests/compose has the drills themselves."""

import pytest

from harness import LAPSE, run


@pytest.mark.parametrize(
    ("docker_script", "problem"),
    [
        (None, "a drill needs Docker, and there is no docker program"),
        ('[ "$1" = --version ]', "a drill needs Docker, and its engine does not answer"),
        ('[ "$1" != compose ]', "a drill needs Docker Compose"),
    ],
)
def test_a_missing_part_of_docker_is_named_in_one_line(tmp_path, docker_script, problem):
    if docker_script:
        (tmp_path / "docker").write_text(f"#!/bin/sh\n{docker_script}\n")
        (tmp_path / "docker").chmod(0o755)
    result = run(LAPSE, "drill", env={"PATH": str(tmp_path)})
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert problem in result.stderr


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["flood"], 'there is no scenario "flood"'),
        (["kill", "kill"], "kill is named twice"),
        (["--report"], "--report needs a value"),
        (["--report", "missing/report.html"], "could not write missing/report.html"),
        (["--file", "missing.yaml"], "could not read missing.yaml"),
    ],
)
def test_a_wrong_command_line_is_refused_before_anything_starts(tmp_path, arguments, problem):
    result = run(LAPSE, "drill", *arguments, cwd=tmp_path, env={"PATH": str(tmp_path)})
    assert result.returncode == 2
    assert problem in result.stderr


def test_a_drill_that_could_not_run_leaves_the_report_as_it_was(tmp_path):
    old, new = tmp_path / "old.html", tmp_path / "new.html"
    old.write_text("kept")
    for report in (old, new):
        assert run(LAPSE, "drill", "--report", report, env={"PATH": str(tmp_path)}).returncode == 2
    assert (old.read_text(), new.exists()) == ("kept", False)
