from generators.draw import Command
from harness import Set

MEMBERS = [b"", b"a", b"b", b"\0", b"a\0b", b"\xff", 0, 7, "07", -1, 16384, 2**40, -(2**63), b"long" * 70]
# Commands on several sets seldom find them among the keys that all types share.
OWN_KEYS = ["set:1", "set:2", "set:3"]


def items(reply):
    return reply.items if isinstance(reply, Set) else reply


def same_members(ours, theirs):
    return isinstance(ours, list | Set) and sorted(items(ours)) == sorted(items(theirs))


def key(draw):
    return draw.choice(OWN_KEYS) if draw.chance(0.75) else draw.key()


def member(draw):
    return draw.choice(MEMBERS) if draw.chance(0.6) else draw.randrange(700)


def on_members(draw):
    name = draw.choice(["SADD", "SADD", "SREM", "SMISMEMBER"])
    return [Command(name, key(draw), *draw.several(lambda: member(draw), most=6))]


def fill(draw):
    """Often with more members than lie inside a key."""
    return [Command("SADD", key(draw), *draw.sample(range(700), draw.choice([5, 120, 600])))]


def read(draw):
    words = draw.choice(
        [("SCARD", key(draw)), ("SISMEMBER", key(draw), member(draw)), ("SMEMBERS", key(draw))]
    )
    return [Command(*words, agree=same_members)]


def smove(draw):
    return [Command("SMOVE", key(draw), key(draw), member(draw))]


def spop(draw):
    """Only counts that leave nothing to chance."""
    name = key(draw)
    return [
        Command("SCARD", name),
        Command("SPOP", name, draw.choice([0, -1, "x", 10**6]), agree=same_members),
    ]


def srandmember(draw):
    def same_length(ours, theirs):
        return isinstance(ours, bytes) or len(ours) == len(theirs)

    count = draw.choice([draw.randint(-5, 5), 100, -100, 1000, draw.not_integer()])
    return [Command("SRANDMEMBER", key(draw), count, agree=same_length)]


def sscan(draw):
    def same_step(ours, theirs):
        return ours[0] == theirs[0] and same_members(ours[1], theirs[1])

    name = key(draw)
    options = draw.options(("MATCH", draw.choice(["*", "1*", "?", "a*"])), most=1)
    return [Command("SCARD", name), Command("SSCAN", name, 0, "COUNT", 10**6, *options, agree=same_step)]


def combine(draw):
    name = draw.choice(["SINTER", "SUNION", "SDIFF"])
    start = (name + "STORE", key(draw)) if draw.chance(0.4) else (name,)
    return [Command(*start, *draw.several(lambda: key(draw)), agree=same_members)]


def sintercard(draw):
    keys = draw.several(lambda: key(draw), most=3)
    count = draw.choice([0, -1, 9, "x"]) if draw.chance(0.1) else len(keys)
    return [Command("SINTERCARD", count, *keys, *draw.options(("LIMIT", draw.integer()), most=2))]


MAKERS = [on_members, on_members, combine, combine, fill, read, smove, spop, srandmember, sscan, sintercard]
