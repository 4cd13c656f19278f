"""docs/commands.md is made from the command table. To write it afresh:

LAPSE_WRITE_DOCS=1 tests/run tests/system/test_command_list.py
"""

import os
from itertools import groupby
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/commands.md"
INTRODUCTION = """# Commands

This is every command, as `COMMAND DOCS` gives it. [Differences from Redis](differences.md) says
where one acts otherwise. After a change to the command table, write this page afresh:

```sh
LAPSE_WRITE_DOCS=1 tests/run tests/system/test_command_list.py
```
"""


def rows(commands):
    """The group, usage and summary of each command and subcommand."""
    for name, docs in commands.items():
        words = [*name.upper().split(b"|"), *(argument[b"name"] for argument in docs.get(b"arguments", []))]
        yield docs[b"group"].decode(), b" ".join(words).decode(), docs[b"summary"].decode()
        yield from rows(docs.get(b"subcommands", {}))


def render(commands):
    lines = [INTRODUCTION]
    for group, members in groupby(sorted(rows(commands)), key=lambda row: row[0]):
        lines += [f"## {group}\n", "| Command | What it does |", "|---|---|"]
        for _, usage, summary in members:
            cells = (cell.replace("|", r"\|") for cell in (f"`{usage}`", summary))
            lines.append(f"| {' | '.join(cells)} |")
        lines.append("")
    return "\n".join(lines)


def test_the_page_lists_just_what_the_command_table_holds(node):
    page = render(node.connect(3).call("COMMAND", "DOCS"))
    if os.environ.get("LAPSE_WRITE_DOCS"):
        PAGE.write_text(page)
    assert PAGE.read_text() == page, f"{PAGE.name} is out of date: its first lines say how to write it afresh"
