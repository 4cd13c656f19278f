"""The wide benchmark's workloads. Those of a family share a server, and keep its data about as large."""

import hashlib
from dataclasses import dataclass, field


@dataclass
class Workload:
    label: str
    commands: tuple  # Templates: see load/script.h. They take turns, and each counts as one operation.
    options: dict  # For Server.load(), over the family's.
    is_small: bool = True  # Requests and replies are of about a hundred bytes or less.


@dataclass
class Family:
    name: str
    keys: int
    fills: list  # Each template runs once for each key.
    workloads: list
    setup: list = field(default_factory=list)  # Commands as lists of words.


def small(label, *commands, **options):
    return Workload(label, commands, options)


def large(label, *commands, **options):
    return Workload(label, commands, options, is_small=False)


def numbered(template, count):
    return " ".join(template.replace("#", str(10 + number)) for number in range(count))


GET = "GET s:{key}"
SET = "SET s:{key} {v48} EX {2000..8000}"
LIMITER = "local n=redis.call('INCR',KEYS[1]) if n==1 then redis.call('PEXPIRE',KEYS[1],ARGV[1]) end return n"
LIMITER_SHA = hashlib.sha1(LIMITER.encode()).hexdigest()
LIBRARY = "#!lua name=bench\nredis.register_function('read', function(k) return redis.call('GET', k[1]) end)"


def sized(label, size, keys, connections):
    write = f"SET s:{{key}} {{v{size}}} EX 7000"
    workload = small if size <= 100 else large
    pair = [(f"GET, {label}", GET), (f"SET EX, {label}", write)]
    return Family(label, keys, [write], [workload(*each, connections=connections) for each in pair])


FAMILIES = [
    Family(
        "strings",
        700_000,
        [SET],
        [
            small("GET", GET),
            small("GET, missing", "GET none:{key}"),
            small("SET EX, mixed TTLs", SET),
            small("SET EX, equal TTLs", "SET s:{key} {v48} EX 5000"),
            small("GETEX", "GETEX s:{key} EX {2000..8000}"),
            small("INCR", "INCR n:{key}", keys=90_000),
            small("SETRANGE + GETRANGE", "SETRANGE s:{key} {10..30} {v8}", "GETRANGE s:{key} 5 25"),
            large("MGET of 12", "MGET " + numbered("s:{key}", 12)),
            large("MSET of 12", "MSET " + numbered("m:{key} {v48}", 12), keys=90_000),
        ],
    ),
    Family(
        "keys",
        700_000,
        [SET],
        [
            small("EXISTS + TYPE", "EXISTS s:{key}", "TYPE s:{key}"),
            small("PEXPIRE + PTTL", "PEXPIRE s:{key} {2000000..8000000}", "PTTL s:{key}"),
            small("SET NX PX + DEL", "SET l:{key} {v20} NX PX 30000", "DEL l:{same}"),
            small("SET PX, expiring at once", "SET e:{key} {v48} PX {10..40}"),
            small("COPY + UNLINK", "COPY s:{key} c:{same}", "UNLINK c:{same}"),
            small("RANDOMKEY", "RANDOMKEY"),
            large("SCAN of 30", "SCAN {1000000000..3999999999} COUNT 30"),
            small("DUMP", "DUMP s:{key}"),
        ],
    ),
    Family(
        "hashes",
        60_000,
        ["HSET h:{key} " + numbered("f# {v24}", 14)],
        [
            small("HGET", "HGET h:{key} f{10..23}"),
            small("HSET", "HSET h:{key} f{10..23} {v24}"),
            small("HINCRBY", "HINCRBY n:{key} f{10..15} 3"),
            large("HGETALL of 14", "HGETALL h:{key}"),
            large("HGETALL of 14, RESP3", "HGETALL h:{key}", resp3=True),
            small(
                "HSET + HDEL, large hash", "HSET big f{100000..399999} {v24}", "HDEL big f{100000..399999}"
            ),
            small(
                "HEXPIRE + HTTL",
                "HEXPIRE h:{key} {2000..8000} FIELDS 1 f{10..23}",
                "HTTL h:{key} FIELDS 1 f12",
            ),
        ],
    ),
    Family(
        "lists",
        7000,
        ["RPUSH l:{key} " + numbered("{v40}", 150)],
        [
            small("RPUSH + LPOP", "RPUSH l:{key} {v40}", "LPOP l:{same}"),
            small("LPUSH + LTRIM", "LPUSH l:{key} {v40}", "LTRIM l:{same} 0 149"),
            small("LMOVE", "LMOVE l:{key} l:{same} LEFT RIGHT"),
            small("RPUSH + BLPOP", "RPUSH l:{key} {v40}", "BLPOP l:{same} 1"),
            small("LINDEX + LSET", "LINDEX l:{key} {10..99}", "LSET l:{key} {10..99} {v40}"),
            large("LRANGE of 60", "LRANGE l:{key} 20 79"),
            large("SORT of 150", "SORT l:{key} ALPHA LIMIT 0 10"),
        ],
    ),
    Family(
        "sets",
        9000,
        ["SADD t:{key} " + numbered("m{100..299}", 45), "SADD i:{key} " + numbered("{1000..1999}", 90)],
        [
            small("SISMEMBER", "SISMEMBER t:{key} m{100..299}"),
            small("SISMEMBER, integers", "SISMEMBER i:{key} {1000..1999}"),
            small("SADD + SREM, large set", "SADD big m{100000..399999}", "SREM big m{100000..399999}"),
            small("SPOP + SADD", "SADD t:{key} m{100000..999999}", "SPOP t:{same}"),
            large("SMEMBERS of 40", "SMEMBERS t:{key}"),
            large("SINTER of 2 by 90", "SINTER i:{key} i:{key}"),
            large("SUNION of 2 by 40", "SUNION t:{key} t:{key}"),
        ],
    ),
    Family(
        "sorted-sets",
        9000,
        [
            "ZADD z:{key} " + numbered("{1000..9999} m#", 50),
            "ZADD big " + numbered("{1000000..9999999} m{100000..399999}", 60),
        ],
        [
            small("ZINCRBY", "ZINCRBY z:{key} {10..99} m{10..59}"),
            small("ZSCORE, RESP3", "ZSCORE z:{key} m{10..59}", resp3=True),
            small("ZADD, large set", "ZADD big {1000000..9999999} m{100000..399999}"),
            small("ZRANK, large set", "ZRANK big m{100000..399999}"),
            small("ZADD + ZPOPMIN", "ZADD q:{key} {1000..9999} j{100000..999999}", "ZPOPMIN q:{same}"),
            large("ZRANGE BYSCORE of 25", "ZRANGE big {1000000..8999999} +inf BYSCORE LIMIT 0 25 WITHSCORES"),
            large("ZUNIONSTORE of 2 by 50", "ZUNIONSTORE u:{key} 2 z:{key} z:{key}"),
        ],
    ),
    Family(
        "streams",
        300,
        ["XGROUP CREATE x:{key} g 0 MKSTREAM"] + ["XADD x:{key} * user {v20} action {v9}"] * 40,
        [
            small("XADD MAXLEN", "XADD x:{key} MAXLEN ~ 700 * user {v20} action {v9}"),
            large("XRANGE of 20", "XRANGE x:{key} - + COUNT 20"),
            small(
                "XADD + XREADGROUP",
                "XADD x:{key} MAXLEN ~ 700 * user {v20} action {v9}",
                "XREADGROUP GROUP g c COUNT 1 NOACK STREAMS x:{same} >",
            ),
        ],
    ),
    Family(
        "bitmaps",
        9000,
        [
            "SETRANGE b:{key} 0 {v3000}",
            "PFADD p:{key} " + numbered("{100000..999999}", 30),
            "PFADD dense{10..29} " + numbered("{100000000..999999999}", 90),
        ],
        [
            small("SETBIT + GETBIT", "SETBIT b:{key} {10000..23999} 1", "GETBIT b:{key} {10000..23999}"),
            small("BITFIELD", "BITFIELD b:{key} INCRBY u12 {10000..23000} 1"),
            large("BITCOUNT of 3 KB", "BITCOUNT b:{key}"),
            large("BITOP of 2 by 3 KB", "BITOP XOR o:{key} b:{key} b:{key}"),
            small("PFADD", "PFADD p:{key} {100..299}"),
            small("PFADD, dense", "PFADD dense{10..29} {100000000..999999999}"),
            small("PFCOUNT", "PFCOUNT p:{key}"),
            small("PFADD + PFCOUNT, dense", "PFADD dense12 {100000000..999999999}", "PFCOUNT dense12"),
        ],
    ),
    Family(
        "scripts",
        90_000,
        [SET],
        [
            small("EVALSHA", f"EVALSHA {LIMITER_SHA} 1 limit:{{key}} 600000"),
            small("FCALL", "FCALL read 1 s:{key}"),
            small("MULTI, INCR, EXPIRE, EXEC", "MULTI", "INCR n:{key}", "EXPIRE n:{same} 900", "EXEC"),
            small("PUBLISH, no subscriber", "PUBLISH c:{key} {v48}"),
            small("PING", "PING"),
        ],
        setup=[["SCRIPT", "LOAD", LIMITER], ["FUNCTION", "LOAD", LIBRARY]],
    ),
    Family(
        "clients",
        700_000,
        [SET],
        [
            small(f"{name}, {label}", command, **options)
            for label, options in [
                ("Zipf keys", {"order": "zipf"}),
                ("RESP3", {"resp3": True}),
                ("TLS", {"tls": True}),
                ("1 connection", {"connections": 1}),
                ("1,000 connections", {"connections": 1000}),
            ]
            for name, command in [("GET", GET), ("SET EX", SET)]
        ],
    ),
    sized("16 B", 16, 700_000, 36),
    sized("700 B", 700, 150_000, 36),
    sized("20 KB", 20_000, 9000, 12),
    sized("1 MB", 1_000_000, 200, 3),
]
