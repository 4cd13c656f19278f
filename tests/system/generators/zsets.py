from generators.draw import Command
from harness import Double

MEMBERS = [b"", b"a", b"b", b"ab", b"\0", b"a\0b", b"\xff", 0, 7, 10, -1, 2**40, b"long" * 70]
SCORES = ["0.1", "-2.5", "1e3", "1e-9", "1e300", "inf", "-inf", "+inf", "0x10", 127, 128, -129, 2**53, 2**63]
NOT_SCORES = ["nan", "", "x", " 1", "1 ", "1e400"]
# Commands on several sorted sets seldom find them among the keys that all types share.
OWN_KEYS = ["scores:1", "scores:2", "scores:3"]
# A range of names means something only where all scores are equal, as they are under these keys.
NAME_KEYS = ["names:1", "names:2"]


def same_scores(ours, theirs):
    """Redis 7.0 prints 17 digits, and keeps the sign of a zero in a large set only."""
    if ours == theirs or type(ours) is not type(theirs):
        return ours == theirs
    if isinstance(ours, list):
        return len(ours) == len(theirs) and all(map(same_scores, ours, theirs))
    if isinstance(ours, Double):
        return float(ours.text) == float(theirs.text)
    try:
        return isinstance(ours, bytes) and float(ours) == float(theirs)
    except ValueError:
        return False


def command(*words):
    return [Command(*words, agree=same_scores)]


def key(draw):
    return draw.choice(OWN_KEYS) if draw.chance(0.7) else draw.key()


def member(draw):
    return draw.choice(MEMBERS) if draw.chance(0.6) else f"m{draw.randrange(300)}"


def score(draw):
    if draw.chance(0.7):
        return draw.randint(-5, 20)
    return draw.choice(NOT_SCORES if draw.chance(0.1) else SCORES)


def score_end(draw):
    return draw.choice(["-inf", "+inf", score(draw), score(draw), f"({score(draw)}"])


def name_end(draw):
    name = member(draw)
    name = name if isinstance(name, bytes) else str(name).encode()
    return draw.choice(["-", "+", "-", "+", b"[" + name, b"[" + name, b"(" + name, b"(" + name, name, "+x"])


def rank(draw):
    return draw.integer(draw.choice([5, 200]))


def limit(draw):
    """Versions differ on a negative offset."""
    return ("LIMIT", draw.choice([0, 0, 1, 3, 40, 2**40, "x"]), draw.integer(8))


def some_range(draw):
    """What ZRANGE calls the kind, then a key and two ends."""
    kind, end = draw.choice([("RANK", rank), ("SCORE", score_end), ("LEX", name_end)])
    return kind, draw.choice(NAME_KEYS) if kind == "LEX" else key(draw), end(draw), end(draw)


def zadd(draw):
    options = draw.options("NX", "XX", "GT", "LT", "CH", "INCR", most=2)
    pairs = draw.several(lambda: (score(draw), member(draw)), most=draw.choice([1, 8]))
    return command("ZADD", key(draw), *options, *(word for pair in pairs for word in pair))


def fill(draw):
    """Often past the 128 members that lie inside a key."""
    name = draw.choice([key(draw), draw.choice(NAME_KEYS)])
    spread = 0 if name in NAME_KEYS else 20
    members = [
        *draw.sample(MEMBERS, 4),
        *(f"m{n}" for n in draw.sample(range(300), draw.choice([5, 120, 200]))),
    ]
    return command("ZADD", name, *(word for each in members for word in (draw.randint(0, spread), each)))


def zincrby(draw):
    return command("ZINCRBY", key(draw), score(draw), member(draw))


def on_members(draw):
    name = draw.choice(["ZREM", "ZMSCORE"])
    return command(name, key(draw), *draw.several(lambda: member(draw)))


def on_one_member(draw):
    """Only the first command is garbled: to later versions, a surplus word after a rank's is an option."""
    name = draw.choice(["ZSCORE", "ZRANK", "ZREVRANK"])
    return [*command("ZCARD", key(draw)), *command(name, key(draw), member(draw))]


def zrange(draw):
    kind, *words = some_range(draw)
    words += [] if kind == "RANK" else [draw.spell("BY" + kind)]
    words += draw.options("REV", "WITHSCORES", limit(draw), most=2)
    return command("ZRANGESTORE", key(draw), *words) if draw.chance(0.2) else command("ZRANGE", *words)


def older_range(draw):
    kind, *words = some_range(draw)
    name = "ZREVRANGE" if kind == "RANK" else draw.choice(["ZRANGEBY", "ZREVRANGEBY"]) + kind
    return command(name, *words, *draw.options("WITHSCORES", "WITHSCORES", "REV", limit(draw), most=2))


def count_or_remove(draw):
    kind, *words = some_range(draw)
    counter = {"SCORE": "ZCOUNT", "LEX": "ZLEXCOUNT"}.get(kind)
    return command(counter if counter and draw.chance(0.7) else "ZREMRANGEBY" + kind, *words)


def zpop(draw):
    return command(draw.choice(["ZPOPMIN", "ZPOPMAX"]), key(draw), *draw.several(draw.integer, 0, 1))


def counted_keys(draw):
    keys = draw.several(lambda: key(draw), most=3)
    return [draw.choice([0, -1, 9, "x"]) if draw.chance(0.05) else len(keys), *keys]


def zmpop(draw):
    end = draw.spell(draw.choice(["MIN", "MAX", "MIN", "MAX", "LEFT"]))
    return command("ZMPOP", *counted_keys(draw), end, *draw.options(("COUNT", draw.integer()), most=2))


def pop_without_waiting(draw):
    keys = [key(draw), "scores:ready"]
    words = draw.choice([("BZPOPMIN", *keys, 0), ("BZPOPMAX", *keys, 0.5), ("BZMPOP", 0, 2, *keys, "MAX")])
    return [Command("EXISTS", keys[0]), Command("ZADD", keys[1], 1.5, member(draw)), *command(*words)]


def combine(draw):
    name = draw.choice(["ZUNION", "ZINTER", "ZDIFF"])
    keys = counted_keys(draw)
    weights = ("WEIGHTS", *(score(draw) for _ in keys[1:]))
    aggregate = ("AGGREGATE", draw.choice(["SUM", "min", "MAX", "mean"]))
    options = draw.options("WITHSCORES", weights, aggregate, most=1 if name == "ZDIFF" else 3)
    start = (name + "STORE", key(draw)) if draw.chance(0.4) else (name,)
    return command(*start, *keys, *options)


def zintercard(draw):
    return command("ZINTERCARD", *counted_keys(draw), *draw.options(("LIMIT", draw.integer()), most=2))


def zrandmember(draw):
    def same_length(ours, theirs):
        return isinstance(ours, bytes) or len(ours) == len(theirs)

    count = draw.choice([draw.randint(-5, 5), 100, 500, draw.not_integer()])
    options = [count, *draw.options("WITHSCORES", most=2)] if draw.chance(0.8) else []
    return [Command("ZRANDMEMBER", key(draw), *options, agree=same_length)]


MAKERS = [zadd, zrange, combine] * 2
MAKERS += [fill, zincrby, on_members, on_one_member, older_range, count_or_remove, zpop, zmpop]
MAKERS += [pop_without_waiting, zintercard, zrandmember]
