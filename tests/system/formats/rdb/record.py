"""Makes NAME.rdb with a real server, and NAME.keys.gz from that server's own replies.

PYTHONPATH=tests/system python tests/system/formats/rdb/record.py NAME PATH-OF-THE-SERVER
"""

import gzip
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from harness import Node, specimens
from harness.ports import Ports

name, program = sys.argv[1:]
here = Path(__file__).parent
with tempfile.TemporaryDirectory() as scratch, closing(Ports()) as ports:
    folder = Path(scratch) / "server"
    folder.mkdir()
    directives = {"port": ports.reserve(), "bind": "127.0.0.1", "save": "", "maxmemory_policy": "allkeys-lru"}
    server = Node([program], directives, folder)
    server.start()
    try:
        specimens.populate(server)
        assert server.call("SAVE") == "OK"
        shutil.copy(folder / "dump.rdb", here / f"{name}.rdb")
        keys = repr(specimens.describe(server)).encode()
        (here / f"{name}.keys.gz").write_bytes(gzip.compress(keys, mtime=0))
    finally:
        server.stop()
