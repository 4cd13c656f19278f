"""Hashes. DEADLINE_MAKERS need Redis 8.8, and none of their deadlines falls due during a test."""

from generators import keys
from generators.draw import Command
from generators.expiry import FAR_OFF_S, UNITS_PER_SECOND
from harness import PATIENCE_S

FIELDS = [b"", b"a", b"b", b"ab", b"\0", b"\xff", 0, 7, -1, 2**40, "007", b"long" * 30, "FIELDS", "NX"]
OWN_KEYS = ["hash:1", "hash:2"]
LATEST_MS = 2**46 - 1
FORMS = {"HEXPIRE": "EX", "HPEXPIRE": "PX", "HEXPIREAT": "EXAT", "HPEXPIREAT": "PXAT"}


def key(draw):
    return draw.choice(OWN_KEYS) if draw.chance(0.7) else draw.key()


def field(draw):
    return draw.choice(FIELDS) if draw.chance(0.7) else f"f{draw.randrange(20)}"


def pairs(draw):
    return [word for name in draw.several(lambda: field(draw)) for word in (name, draw.value())]


def same_pairs(ours, theirs):
    return keys.same_members(*(zip(flat[::2], flat[1::2], strict=True) for flat in (ours, theirs)))


def write(draw):
    if draw.chance(0.04):
        count = draw.choice([100, 505, 600])
        return [Command("HSET", key(draw), *(word for i in range(count) for word in (f"f{i}", i)))]
    if draw.chance(0.2):
        return [Command("HSETNX", key(draw), field(draw), draw.value())]
    return [Command(draw.choice(["HSET", "HMSET"]), key(draw), *pairs(draw))]


def increment(draw):
    if draw.chance(0.6):
        return [Command("HINCRBY", key(draw), field(draw), draw.integer())]
    return [
        Command("HINCRBYFLOAT", key(draw), field(draw), draw.choice([1, "0.5", "-1e3", "1e4932", "x", ""]))
    ]


def by_name(draw):
    if draw.chance(0.5):
        return [Command(draw.choice(["HGET", "HEXISTS", "HSTRLEN"]), key(draw), field(draw))]
    return [Command(draw.choice(["HMGET", "HDEL"]), key(draw), *draw.several(lambda: field(draw), most=8))]


def whole(draw):
    name = draw.choice(["HLEN", "HKEYS", "HVALS", "HGETALL"])
    agree = {"HLEN": None, "HGETALL": same_pairs}.get(name, keys.same_members)
    return [Command(name, key(draw), agree=agree)]


def scan(draw):
    def same_page(ours, theirs):
        return ours[0] == theirs[0] and same_pairs(ours[1], theirs[1])

    options = draw.options(("MATCH", keys.pattern(draw)), ("COUNT", draw.choice([9000, 0, "x"])), most=2)
    return [Command("HSCAN", key(draw), draw.choice([0, 0, "x"]), "COUNT", 5000, *options, agree=same_page)]


def at_random(draw):
    def same_shape(ours, theirs):
        return isinstance(ours, bytes) or list(map(type, ours)) == list(map(type, theirs))

    count = (
        []
        if draw.chance(0.2)
        else [draw.choice([0, 1, 3, -3, 1000, "x"]), *draw.options("WITHVALUES", most=1)]
    )
    return [Command("HRANDFIELD", key(draw), *count, agree=same_shape)]


def named(draw, words, words_per_field=1):
    count = len(words) // words_per_field if draw.chance(0.95) else draw.choice([0, 99, "x"])
    return [draw.spell("FIELDS"), count, *words]


def some_fields(draw):
    return named(draw, draw.several(lambda: field(draw)))


def time(draw, form):
    """Only a relative time of 0 gives both servers the same deadline, so the others are to be aligned."""
    if draw.chance(0.2):
        return draw.choice([0, 0, -1, LATEST_MS + 1, "x"])
    if form in ("EX", "PX"):
        return 100_000 * UNITS_PER_SECOND[form]
    return FAR_OFF_S * UNITS_PER_SECOND[form] + draw.choice([0, 1, 999])


def then_align(command):
    """Checks the deadlines that a relative time gave, and makes them the same on both servers."""

    def near(ours, theirs):
        return all(a == b or abs(a - b) < PATIENCE_S * 1000 for a, b in zip(ours, theirs, strict=True))

    name, names = command.words[1], [*FIELDS, *(f"f{i}" for i in range(20)), "surplus"]
    fields = ["FIELDS", len(names), *names]
    return [
        command,
        Command("HPTTL", name, *fields, agree=near),
        Command("HPEXPIREAT", name, FAR_OFF_S * 1000, "XX", *fields),
    ]


def with_options(draw, words, options, fields):
    command = Command(*words, *(options + fields if draw.chance(0.8) else fields + options))
    is_relative = FORMS.get(words[0]) in ("EX", "PX") or {"EX", "PX"} & {str(w).upper() for w in options}
    return then_align(command) if is_relative else [command]


def expire(draw):
    name, form = draw.choice(list(FORMS.items()))
    is_absolute = form.endswith("AT")
    options = draw.options("NX", "XX", *(["GT", "LT"] if is_absolute else []), most=2)
    return with_options(draw, [name, key(draw), time(draw, form)], options, some_fields(draw))


def on_deadlines(draw):
    name = draw.choice(["HEXPIRETIME", "HPEXPIRETIME", "HPERSIST", "HGETDEL"])
    return [Command(name, key(draw), *some_fields(draw))]


def times(draw):
    return [(form, time(draw, form)) for form in UNITS_PER_SECOND]


def get_and_expire(draw):
    options = draw.options(*times(draw), "PERSIST", most=draw.choice([1, 1, 2]))
    return with_options(draw, ["HGETEX", key(draw)], options, some_fields(draw))


def set_and_expire(draw):
    options = draw.options(*times(draw), "KEEPTTL", "FNX", "FXX", most=2)
    return with_options(draw, ["HSETEX", key(draw)], options, named(draw, pairs(draw), 2))


def transfer(draw):
    return [Command(draw.choice(["RENAME", "COPY"]), key(draw), key(draw))]


MAKERS = [write, write, increment, by_name, by_name, whole, scan, at_random]
DEADLINE_MAKERS = [*MAKERS, expire, expire, on_deadlines, get_and_expire, set_and_expire, transfer]
