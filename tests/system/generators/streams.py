"""Ids are explicit, and consumers are made before use, since Redis 7.0 makes them only when it must."""

from generators.draw import Command

UINT64_MAX = 2**64 - 1
BAD_IDS = ["", "x", "1-", "-1", "1-2-3", "1-x", "(", UINT64_MAX + 1, "-", "+"]


def key(draw):
    return draw.choice(["stream:1", "stream:2"]) if draw.chance(0.9) else draw.key()


def group(draw):
    return draw.choice(["g", "g", "g", "h", ""])


def consumer(draw):
    return draw.choice(["ann", "bob", "", b"\xff"])


def item_id(draw):
    if draw.chance(0.02):
        return draw.choice(BAD_IDS)
    ms = draw.randint(0, 5)
    return ms if draw.chance(0.2) else f"{ms}-{draw.randint(0, draw.choice([5, 150]))}"


def bound(draw, widest):
    if draw.chance(0.4):
        return widest
    edge = draw.choice(["0-0", f"{UINT64_MAX}-{UINT64_MAX}"]) if draw.chance(0.05) else item_id(draw)
    return f"({edge}" if draw.chance(0.3) else edge


def threshold(draw):
    kind, value = ("MAXLEN", draw.integer(200)) if draw.chance(0.6) else ("MINID", item_id(draw))
    limit = ["LIMIT", draw.integer(2)] if draw.chance(0.03) else []
    return [draw.spell(kind), *draw.options("=", most=1), value, *limit]


def xadd(draw):
    name = key(draw)
    options = (threshold(draw) if draw.chance(0.1) else []) + draw.options("NOMKSTREAM", most=1)
    new_id = item_id(draw) if draw.chance(0.2) else f"{draw.choice([0, 1, 2, 2, 3, 3, 3, 3])}-*"

    def fields():
        names = draw.several(draw.value, most=3) if draw.chance(0.1) else ["a", "b"]
        return [word for each in names for word in (each, draw.value() if draw.chance(0.2) else "v")]

    repeats = 120 if draw.chance(0.02) else draw.randint(1, 3)
    return [Command("XADD", name, *options, new_id, *fields()) for _ in range(repeats)]


def remove(draw):
    if draw.chance(0.3):
        return [Command("XTRIM", key(draw), *threshold(draw))]
    return [Command("XDEL", key(draw), *draw.several(lambda: item_id(draw), most=8))]


def xsetid(draw):
    """Past every id that can have been deleted, which Redis 7.0 does not check."""
    name = key(draw)
    if draw.chance(0.7):
        return [Command("XSETID", name, draw.choice(BAD_IDS))]
    setid = Command("XSETID", name, "5-1000", *draw.options(("ENTRIESADDED", draw.integer(900))))
    return [setid, Command("XADD", name, "5-*", "a", "b"), Command("DEL", name)]


def ranges(draw):
    first, last, count = bound(draw, "-"), bound(draw, "+"), draw.options(("COUNT", draw.integer(9)), most=1)
    words = ["XRANGE", key(draw), first, last] if draw.chance(0.5) else ["XREVRANGE", key(draw), last, first]
    return [Command("XLEN", key(draw)), Command(*words, *count)]


def xread(draw):
    """Not first in its step, where it might lose an argument: Redis has reworded that error."""
    keys = draw.several(lambda: key(draw), most=3)
    ids = [draw.choice([item_id(draw), item_id(draw), "$"]) for _ in keys]
    ids = [">" if each == "+" else each for each in ids]
    count = draw.options(("COUNT", draw.integer(9)), most=1)
    return [Command("XLEN", keys[0]), Command("XREAD", *count, "STREAMS", *keys, *ids)]


def xgroup(draw):
    start = draw.choice(["$", 0, item_id(draw)])
    subcommand, *rest = draw.choice(
        [["CREATE", start, *draw.options("MKSTREAM", ("ENTRIESREAD", draw.integer(2)), most=1)]] * 4
        + [["SETID", start], ["DESTROY"], ["CREATECONSUMER", consumer(draw)], ["DELCONSUMER", consumer(draw)]]
    )
    return [Command("XLEN", key(draw)), Command("XGROUP", subcommand, key(draw), group(draw), *rest)]


def consume(draw):
    name, team, member = key(draw), group(draw), consumer(draw)
    ids = draw.several(lambda: item_id(draw), most=8)
    count = draw.options(("COUNT", draw.integer(9)), most=1)
    start = ">" if draw.chance(0.7) or ids[0] == "+" else ids[0]
    read = [
        "XREADGROUP",
        "GROUP",
        team,
        member,
        *count,
        *draw.options("NOACK", most=1),
        "STREAMS",
        name,
        start,
    ]
    claim = draw.options("FORCE", "JUSTID", ("RETRYCOUNT", draw.randint(-1, 5)), ("LASTID", item_id(draw)))
    least_idle_ms = draw.choice([0, 0, 0, 10**9])
    sweep = [bound(draw, "-"), *count, *draw.options("JUSTID", most=1)]
    words = draw.choice(
        [
            read,
            read,
            ["XACK", name, team, *ids],
            [
                "XCLAIM",
                name,
                team,
                member,
                0 if "FORCE" in map(str.upper, map(str, claim)) else least_idle_ms,
                *ids,
                *claim,
            ],
            ["XAUTOCLAIM", name, team, member, least_idle_ms, *sweep],
        ]
    )
    return [Command("XLEN", name), Command("XGROUP", "CREATECONSUMER", name, team, member), Command(*words)]


def without_idle_times(rows):
    return [(item, owner, deliveries) for item, owner, _, deliveries in rows]


def xpending(draw):
    name, team = key(draw), group(draw)
    span = [bound(draw, "-"), bound(draw, "+"), draw.integer(30), *draw.several(lambda: consumer(draw), 0, 1)]

    def agree(ours, theirs):
        return without_idle_times(ours) == without_idle_times(theirs)

    return [Command("XPENDING", name, team), Command("XPENDING", name, team, *span, agree=agree)]


MAKERS = [xadd, xadd, consume, consume, consume, remove, xsetid, ranges, xread, xgroup, xpending]
