from generators.draw import Command

PATTERN_PARTS = [
    "*",
    "*",
    "?",
    "a",
    "b",
    "user:",
    "[a-c]",
    "[^a]",
    "[b-A]",
    "\\*",
    "\\",
    "[",
    "]",
    "-",
    "^",
    "\0",
]


def pattern(draw):
    return "".join(draw.several(lambda: draw.choice(PATTERN_PARTS), 0, 4))


def same_members(ours, theirs):
    return sorted(ours) == sorted(theirs)


def on_several_keys(draw):
    return [Command(draw.choice(["DEL", "UNLINK", "EXISTS", "TOUCH"]), *draw.several(draw.key, most=3))]


def type_of(draw):
    return [Command("TYPE", draw.key())]


def rename(draw):
    return [Command(draw.choice(["RENAME", "RENAMENX"]), draw.key(), draw.key())]


def copy(draw):
    return [Command("COPY", draw.key(), draw.key(), *draw.options("REPLACE", ("DB", draw.database())))]


def move(draw):
    return [Command("MOVE", draw.key(), draw.database())]


def idletime(draw):
    return [Command("OBJECT", draw.spell("IDLETIME"), draw.key(), agree=lambda ours, _: ours >= 0)]


def keys(draw):
    return [Command("KEYS", pattern(draw), agree=same_members)]


def whole_scan(draw):
    def same_page(ours, theirs):
        return ours[0] == theirs[0] and same_members(ours[1], theirs[1])

    options = draw.options(("MATCH", pattern(draw)), ("COUNT", draw.choice([5000, 0, -1, "x"])), most=2)
    return [Command("SCAN", draw.choice([0, 0, 0, "x", 2**64]), "COUNT", 1000, *options, agree=same_page)]


def on_database(draw):
    if draw.chance(0.05):
        return [Command(draw.choice(["FLUSHDB", "FLUSHALL"]), *draw.options("SYNC", "ASYNC", most=2))]
    if draw.chance(0.3):
        indexes = [draw.integer(1) if draw.chance(0.2) else draw.database() for _ in range(2)]
        return [Command("SWAPDB", *indexes)]
    return [draw.choice([Command("DBSIZE"), Command("RANDOMKEY", agree=lambda *_: True)])]


MAKERS = [on_several_keys, type_of, rename, copy, move, idletime, keys, whole_scan, on_database]
