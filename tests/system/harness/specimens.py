"""Data in every encoding that Redis and Valkey have, and a description by which two servers are compared."""

from harness.resp import Error

FAR_MS = 4_000_000_000_000
INTEGERS = [0, 12, 13, 127, 128, -1, -128, -4096, 4095, 4096, 32767, -32768, 2**23 - 1, -(2**23), 2**31 - 1]
INTEGERS += [-(2**31), 2**31, 2**63 - 1, -(2**63)]
SMALL = [*INTEGERS, "", "007", "-0", 2**63, b"\x00\xff\r\n", "x" * 63, "y" * 64]
SCORES = [0, 1, -7, 0.1, 1e300, -1e-300, 2**53, "inf", "-inf"]
LONG = "z" * 100  # Too long for a packed set, sorted set or hash.
LIBRARY = "#!lua name=moved\nredis.register_function('echo', function(keys, args) return args[1] end)"


def pairs(firsts, seconds):
    return [word for pair in zip(firsts, seconds, strict=False) for word in pair]


def basic_commands():
    yield from (("SET", f"string:{i}", value) for i, value in enumerate([*SMALL, "ab" * 9000]))
    yield "SET", 1234, "its name is an integer"
    yield "SET", "k" * 200, "its name is compressed"
    yield "RPUSH", "list:small", *SMALL
    yield "RPUSH", "list:nodes", *("x" * size for size in (300, 4095, 4096, 16377, 16378, 16379, 9000)), 1
    yield "SADD", "set:16", 1, -2
    yield "SADD", "set:32", 1, -(2**20)
    yield "SADD", "set:64", *INTEGERS
    for size, extra in (("small", []), ("large", [LONG])):
        yield "SADD", f"set:{size}", *SMALL, *extra
        yield "ZADD", f"zset:{size}", *pairs(SCORES, extra + SMALL[::-1])
        yield "HSET", f"hash:{size}", *pairs(extra + SMALL, SMALL[::-1])
    yield from (("PEXPIREAT", key, FAR_MS + i) for i, key in enumerate(("string:0", "list:small", "set:16")))


def timed_hash_commands():
    for size, value in (("small", "v"), ("large", LONG)):
        yield "HSET", f"timed:{size}", "a", value, "b", 2, "c", 3
        yield "HPEXPIREAT", f"timed:{size}", FAR_MS + 70000, "FIELDS", 1, "a"
        yield "HPEXPIREAT", f"timed:{size}", FAR_MS, "FIELDS", 1, "b"


def stream_commands():
    yield from (("XADD", "stream", f"{5 + i // 3}-{9 - i // 3 % 9 + i % 3}", "n", i) for i in range(104))
    yield "XADD", "stream", "50-0", "other", "fields", "", -5000
    yield "XADD", "stream", f"{2**64 - 2}-{2**64 - 1}", "n", "w" * 200
    yield "XGROUP", "CREATE", "stream", "idle", "$"
    yield "XGROUP", "CREATE", "stream", "busy", 0
    yield from (("XREADGROUP", "GROUP", "busy", name, "COUNT", 2, "STREAMS", "stream", ">") for name in "bab")
    yield "XCLAIM", "stream", "busy", "c", 0, "5-10", "RETRYCOUNT", 70
    yield "XDEL", "stream", "5-9", "6-9"
    yield "XADD", "stream:emptied", "7-7", "a", "b"
    yield "XDEL", "stream:emptied", "7-7"
    yield "XGROUP", "CREATE", "stream:unused", "group", "$", "MKSTREAM"


def populate(server):
    """Leaves out what the server lacks."""

    def has(command):
        return server.call("COMMAND", "INFO", command)[0] is not None

    commands = [*basic_commands(), ("SELECT", 3), ("SET", "elsewhere", 3), ("SELECT", 0)]
    commands += stream_commands()
    commands += [
        ("XADD", "stream:idmp", "IDMP", "producer", i, "*", "a", i) for i in range(2 * has("XCFGSET"))
    ]
    commands += timed_hash_commands() if has("HPEXPIREAT") else []
    commands += [("FUNCTION", "LOAD", LIBRARY)] if has("FUNCTION") else []
    assert [reply for reply in server.pipeline(commands) if isinstance(reply, Error)] == []


def as_dict(words):
    return dict(zip(words[::2], words[1::2], strict=True))


def describe_stream(server, key):
    """What every version keeps."""
    stream = as_dict(server.call("XINFO", "STREAM", key, "FULL", "COUNT", 0))
    groups = [
        (
            *(group[name] for name in (b"name", b"last-delivered-id", b"pending")),
            [(one[b"name"], one[b"seen-time"], one[b"pending"]) for one in map(as_dict, group[b"consumers"])],
        )
        for group in map(as_dict, stream[b"groups"])
    ]
    return stream[b"length"], stream[b"last-generated-id"], stream[b"entries"], groups


def describe_hash(server, key):
    fields = sorted(as_dict(server.call("HGETALL", key)).items())
    deadlines = server.call("HPEXPIRETIME", key, "FIELDS", len(fields), *dict(fields))
    return fields, [-1] * len(fields) if isinstance(deadlines, Error) else deadlines


def describe_value(server, key):
    match server.call("TYPE", key):
        case "string":
            return server.call("GET", key)
        case "list":
            return server.call("LRANGE", key, 0, -1)
        case "set":
            return sorted(server.call("SMEMBERS", key))
        case "zset":
            scores = as_dict(server.call("ZRANGE", key, 0, -1, "WITHSCORES"))
            return [(member, repr(float(score))) for member, score in scores.items()]
        case "hash":
            return describe_hash(server, key)
    return describe_stream(server, key)


def describe(server):
    """The type, value and deadline of each key, by database and name."""
    keys = {}
    for db in (3, 0):
        server.call("SELECT", db)
        for key in sorted(server.call("KEYS", "*")):
            keys[db, key] = server.call("TYPE", key), describe_value(server, key), deadline_of(server, key)
    return keys


def deadline_of(server, key):
    deadline = server.call("PEXPIRETIME", key)
    if isinstance(deadline, Error):  # Before Redis 7. The specimens' deadlines are known.
        return {words[1].encode(): words[2] for words in basic_commands() if words[0] == "PEXPIREAT"}.get(
            key, -1
        )
    return deadline
