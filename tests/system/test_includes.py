"""Includes point one way, as docs/architecture.md draws them."""

import re
from fnmatch import fnmatch
from graphlib import TopologicalSorter
from posixpath import dirname, normpath

import pytest

from harness.programs import ROOT

# A folder, with those inside it, may include whatever its arrows lead to.
ARROWS = {
    "deploy/stack": [],
    "deploy/tool": ["node/store", "replication"],
    "node/base": [],
    "node/commands": ["node/rdb", "node/resp", "node/store"],
    "node/config": ["node/base"],
    "node/rdb": ["node/store"],
    "node/resp": ["node/base"],
    "node/scripting": ["node/resp", "node/store"],
    "node/server": ["node/commands", "node/config", "node/scripting", "replication"],
    "node/store": ["node/base", "proto"],
    "proto": [],
    "replication": ["proto"],
}

# Only these may include libevent or OpenSSL, or a header that does.
IO_SHELL = [
    "deploy/tool/*",
    "node/server/*",
    "replication/tls*",
    *(f"replication/{name}.c" for name in ("dialer", "follower", "group/steward", "intake*", "link")),
]


def is_io_library(header):
    """A digest is plain arithmetic."""
    return header.startswith(("event2/", "event.h", "openssl/")) and header != "openssl/sha.h"


def folder_of(path):
    return next((folder for folder in ARROWS if path.startswith(folder + "/")), None)


def reach_of_folders(arrows):
    """Raises CycleError if the arrows lead in a circle."""
    reach = {}
    for folder in TopologicalSorter(arrows).static_order():
        reach[folder] = {folder}.union(*(reach[target] for target in arrows[folder]))
    return reach


def includes_of(path, sources):
    for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', sources[path], re.MULTILINE):
        beside = normpath(f"{dirname(path)}/{name}")
        yield beside if beside in sources else name


def io_libraries_of(path, includes):
    seen, waiting = set(), [path]
    while waiting:
        new = set(includes.get(waiting.pop(), ())) - seen
        seen |= new
        waiting += new
    return sorted(filter(is_io_library, seen))


def faults(sources):
    """sources has the text of each C file and header, by its path from the root."""
    reach = reach_of_folders(ARROWS)
    includes = {path: list(includes_of(path, sources)) for path in sources}
    for path, headers in includes.items():
        if folder_of(path) is None:
            yield f"{path} is in no folder of the drawing"
            continue
        for header in headers:
            is_ours = header.startswith(("deploy/", "node/", "proto/", "replication/", "tests/"))
            if is_ours and folder_of(header) not in reach[folder_of(path)]:
                yield f"{path} includes {header}, against the arrows"
        if not any(fnmatch(path, pattern) for pattern in IO_SHELL):
            for library in io_libraries_of(path, includes):
                yield f"{path} includes {library}, outside the I/O shell"


@pytest.fixture(scope="module")
def sources():
    paths = (path for top in ("deploy", "node", "replication") for path in (ROOT / top).rglob("*.[ch]"))
    return {path.relative_to(ROOT).as_posix(): path.read_text() for path in paths}


def test_includes_point_one_way(sources):
    assert list(faults(sources)) == []


@pytest.mark.parametrize(
    ("path", "header", "fault"),
    [
        ("replication/disk/new.c", '"node/base/buffer.h"', "against the arrows"),
        ("node/store/new.c", "<node/resp/reply.h>", "against the arrows"),
        ("node/base/new.c", '"../store/store.h"', "against the arrows"),
        ("node/server/new.c", '"tests/unit/unit.h"', "against the arrows"),
        ("node/commands/new.c", "<event2/event.h>", "outside the I/O shell"),
        ("replication/group/new.c", '"replication/tls_explain.h"', "outside the I/O shell"),
        ("node/new/new.c", "<stdio.h>", "no folder of the drawing"),
    ],
)
def test_a_wrong_include_is_found(sources, path, header, fault):
    found = faults(sources | {path: f"#include {header}\n"})
    assert any(each.startswith(path) and each.endswith(fault) for each in found)


def test_arrows_that_lead_in_a_circle_are_refused():
    with pytest.raises(ValueError, match="cycle"):
        reach_of_folders(ARROWS | {"node/base": ["node/server"]})
