from generators.draw import INT64_MIN, Command

ELEMENTS = ["a", "b", "", 0, 127, 128, -1, "007", b"\xff", "long" * 20]


def key(draw):
    """Mostly one that no other family writes, so that lists get to grow."""
    return draw.choice(["list:1", "list:2", "list:3"]) if draw.chance(0.8) else draw.key()


def element(draw):
    return draw.choice(ELEMENTS) if draw.chance(0.9) else draw.value()


def index(draw):
    return draw.integer(draw.choice([3, 20, 600]))


def signed_count(draw):
    """Redis 7.0 overflows on the lowest."""
    count = draw.integer(4)
    return 0 if count == INT64_MIN else count


def end(draw):
    return draw.spell(draw.choice(["LEFT", "RIGHT"])) if draw.chance(0.97) else "UP"


def push(draw):
    name = draw.choice(["LPUSH", "RPUSH", "LPUSH", "RPUSH", "LPUSHX", "RPUSHX"])
    most = 600 if draw.chance(0.04) else 4
    elements = draw.several(lambda: draw.choice(ELEMENTS), most=most)
    return [Command(name, key(draw), element(draw), *elements[1:])]


def pop(draw):
    count = [index(draw)] if draw.chance(0.3) else []
    return [Command(draw.choice(["LPOP", "RPOP"]), key(draw), *count)]


def read(draw):
    name, index_count = draw.choice([("LLEN", 0), ("LINDEX", 1), ("LRANGE", 2)])
    return [Command(name, key(draw), *(index(draw) for _ in range(index_count)))]


def lset(draw):
    return [Command("LSET", key(draw), index(draw), element(draw))]


def ltrim(draw):
    ends = (draw.randint(0, 3), draw.randint(-4, -1)) if draw.chance(0.8) else (index(draw), index(draw))
    return [Command("LTRIM", key(draw), *ends)]


def linsert(draw):
    side = draw.spell(draw.choice(["BEFORE", "AFTER"] * 9 + ["BESIDE"]))
    return [Command("LINSERT", key(draw), side, element(draw), element(draw))]


def lrem(draw):
    return [Command("LREM", key(draw), signed_count(draw), element(draw))]


def lpos(draw):
    options = draw.options(("RANK", signed_count(draw)), ("COUNT", draw.integer(4)), ("MAXLEN", index(draw)))
    return [Command("LPOS", key(draw), element(draw), *options)]


def lmpop(draw):
    keys = draw.several(lambda: key(draw))
    count = len(keys) if draw.chance(0.9) else draw.integer(5)
    return [Command("LMPOP", count, *keys, end(draw), *draw.options(("COUNT", draw.integer(5)), most=2))]


def lmove(draw):
    if draw.chance(0.3):
        return [Command("RPOPLPUSH", key(draw), key(draw))]
    return [Command("LMOVE", key(draw), key(draw), end(draw), end(draw))]


def blocking(draw):
    """Each names a key that has just been filled, so that it does not wait. test_blocking.py has the rest."""
    ready = key(draw)
    timeout = draw.choice([0, 1, 0.5] * 3 + [-1, "x", "nan"])
    words = draw.choice(
        [
            [draw.choice(["BLPOP", "BRPOP"]), key(draw), ready, timeout],
            ["BRPOPLPUSH", ready, key(draw), timeout],
            ["BLMOVE", ready, key(draw), end(draw), end(draw), timeout],
            ["BLMPOP", timeout, 2, key(draw), ready, end(draw), *draw.options(("COUNT", index(draw)))],
        ]
    )
    return [Command("LLEN", ready), Command("RPUSH", ready, element(draw)), Command(*words)]


MAKERS = [push, push, pop, read] * 2 + [lset, ltrim, linsert, lrem, lpos, lmpop, lmove, blocking]
