"""Each program in docs/recipes.md prints what its comments say."""

import re
import sys

import pytest

from harness import run
from harness.programs import ROOT

PAGE = (ROOT / "docs/recipes.md").read_text()
RECIPES = dict(re.findall(r"^## (.*?)\n.*?```python\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE))


def test_every_program_is_run():
    assert len(RECIPES) == PAGE.count("```python") > 0


@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe_prints_what_it_says(node, title):
    program = RECIPES[title]
    result = run(sys.executable, "-c", program.replace("6379", str(node.port)))
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.splitlines() == re.findall(r"print\(.*\)  # (.*)", program) != []
