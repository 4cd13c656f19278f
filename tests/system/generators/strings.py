from generators.draw import INT64_MAX, Command
from generators.expiry import lifetime, then_align, time_options

FLOATS = ["0.1", "-0.1", "1.5", "3.0e3", "-1e-20", "1e30", "1e4932", "1e5000", "1e-5000", ".5", "5.", "0x1p4"]
FLOATS += ["inf", "-inf", "nan", "1,5", "1.5 "]


def plain_set(draw):
    return [Command(draw.choice(["SET", "SET", "SETNX", "GETSET", "APPEND"]), draw.key(), draw.value())]


def set_with_options(draw):
    options = draw.options("NX", "XX", "GET", "KEEPTTL", "PERSIST", *time_options(draw))
    return then_align(draw, Command("SET", draw.key(), draw.value(), *options))


def set_keeping_deadline(draw):
    return [Command("SET", draw.key(), draw.value(), "KEEPTTL")]


def setex(draw):
    name, form = draw.choice([("SETEX", "EX"), ("PSETEX", "PX")])
    return then_align(draw, Command(name, draw.key(), lifetime(draw, form), draw.value()))


def getex(draw):
    options = draw.options("PERSIST", "KEEPTTL", ("PXAT", 1), *time_options(draw), most=2)
    return then_align(draw, Command("GETEX", draw.key(), *options))


def on_one_key(draw):
    return [Command(draw.choice(["GET", "GET", "GETDEL", "STRLEN", "INCR", "DECR"]), draw.key())]


def mget(draw):
    return [Command("MGET", *draw.several(draw.key))]


def mset(draw):
    pairs = draw.several(lambda: (draw.key(), draw.value()))
    return [Command(draw.choice(["MSET", "MSETNX"]), *(word for pair in pairs for word in pair))]


def getrange(draw):
    spread = draw.choice([5, 30, 5000])
    name = draw.choice(["GETRANGE", "SUBSTR"])
    return [Command(name, draw.key(), draw.integer(spread), draw.integer(spread))]


def setrange(draw):
    offset = draw.choice([draw.integer(), draw.randint(0, 30), draw.randint(8176, 8196), INT64_MAX])
    return [Command("SETRANGE", draw.key(), offset, draw.value())]


def incrby(draw):
    return [Command(draw.choice(["INCRBY", "DECRBY"]), draw.key(), draw.integer())]


def incrbyfloat(draw):
    return [Command("INCRBYFLOAT", draw.key(), draw.choice([draw.integer(), draw.choice(FLOATS)]))]


def lcs(draw):
    """Redis is slow with long strings, so this sets its own."""
    first, second = draw.key(), draw.key()
    a, b = (bytes(draw.choices(b"abc\xff", k=draw.choice([0, 1, 9, 63, 64, 65, 200]))) for _ in range(2))
    options = draw.options("LEN", "IDX", "IDX", "WITHMATCHLEN", ("MINMATCHLEN", draw.integer(4)))
    return [
        Command("GET", first),
        Command("MSET", first, a, second, b),
        Command("LCS", first, second, *options),
    ]


MAKERS = [plain_set, set_with_options, on_one_key] * 3
MAKERS += [set_keeping_deadline, setex, getex, mget, mset, getrange, setrange, incrby, incrbyfloat, lcs]
