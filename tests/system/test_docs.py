"""The links in the docs lead somewhere, and the files and functions that they name exist."""

import re

import pytest

from harness.programs import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FOLDERS = ("deploy", "node", "proto", "replication", "tests")
READERS_FILES = {"deploy/.env", "deploy/compose.override.yaml"}  # The reader is to write these.


def prose_of(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(text, page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", text):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield f"{name}#{anchor}"


def unknown_names(text, sources):
    """sources has the text of each C and Python file, by its path."""
    for name in re.findall(r"`([\w./-]+(?:\(\))?)[` ]", text):
        if re.fullmatch(r"\w+\(\)", name):
            is_known = any(name[:-1] in source for source in sources.values())
        elif "/" in name and name.split("/")[0] in FOLDERS:
            is_known = (ROOT / name).exists() or name in READERS_FILES
        else:
            is_known = not name.endswith((".c", ".h")) or any(path.match(name) for path in sources)
        if not is_known:
            yield name


@pytest.fixture(scope="module")
def sources():
    paths = (path for folder in FOLDERS for path in (ROOT / folder).rglob("*"))
    return {path: path.read_text() for path in paths if path.suffix in (".c", ".h", ".py")}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_names_lead_somewhere(page, sources):
    assert [*broken_links(prose_of(page), page), *unknown_names(prose_of(page), sources)] == []


def test_wrong_links_and_names_are_found(sources):
    links, names = ["gone.md#", "README.md#gone", "#gone"], ["node/gone", "gone.h", "long_gone()"]
    others = {path: text for path, text in sources.items() if path.name != "test_docs.py"}
    assert list(broken_links("".join(f"[a]({link})" for link in links), PAGES[0])) == links
    assert list(unknown_names(" ".join(f"`{name}`" for name in names), others)) == names


def test_the_readme_lists_every_page():
    listed = re.findall(r"(?m)^\| \[.*?\]\((docs/.*?)\)", PAGES[0].read_text())
    assert sorted(ROOT / name for name in listed) == PAGES[2:]
