from generators.draw import INT64_MAX, Command

TYPES = ["u1", "i1", "u4", "i5", "u8", "i8", "i16", "u31", "i33", "u63", "i63", "i64"]
NOT_TYPES = ["u64", "i65", "i0", "u", "x8", ""]
OPERANDS = [0, 1, -1, 7, 127, 128, -129, 255, 2**31, 2**62 - 1, -(2**62), "x"]
# Redis 7.0 looks a key up before it checks a range, and later versions after it. These are always strings.
OWN_KEYS = ["bits:1", "bits:2"]


def key(draw):
    return draw.choice(OWN_KEYS) if draw.chance(0.5) else draw.key()


def offset(draw):
    if draw.chance(0.05):
        return draw.choice([-1, 2**32, INT64_MAX, draw.not_integer()])
    return draw.randrange(draw.choice([20, 20, 300, 70000]))


def on_one_bit(draw):
    if draw.chance(0.4):
        return [Command("GETBIT", key(draw), offset(draw))]
    return [Command("SETBIT", key(draw), offset(draw), draw.choice([0, 1, 0, 1, 1, 2, "x"]))]


def search(draw):
    """Over runs of equal bytes, so that a search has far to go."""
    runs = draw.several(
        lambda: draw.choice([b"\0", b"\xff", draw.randbytes(1)]) * draw.randrange(20), least=0
    )
    name = draw.choice(OWN_KEYS)
    spread = draw.choice([5, 40, 400])
    ends = [
        draw.randint(-spread, spread),
        draw.randint(-spread, spread),
        draw.spell(draw.choice(["BIT", "BYTE"])),
    ]
    return [
        Command("GET", name),
        Command("SET", name, b"".join(runs)),
        Command("BITCOUNT", name, *ends[: draw.choice([0, 2, 3, 3])]),
        Command("BITPOS", name, draw.randint(0, 1), *ends[: draw.choice([0, 1, 2, 3, 3])]),
        Command("BITCOUNT", draw.key()),
        Command("BITPOS", draw.key(), draw.randint(0, 2)),
    ]


def bitop(draw):
    operation = draw.spell(draw.choice(["AND", "OR", "XOR", "NOT", "NAND"]))
    return [Command("BITOP", operation, key(draw), *draw.several(lambda: key(draw), most=3))]


def bitfield(draw):
    def operation():
        field = [draw.choice(NOT_TYPES if draw.chance(0.03) else TYPES), offset(draw)]
        if draw.chance(0.2):
            field[1] = f"#{draw.randint(-1, 30)}"
        name = draw.choice(["GET", "SET", "INCRBY", "OVERFLOW"])
        if name == "OVERFLOW":
            return [name, draw.spell(draw.choice(["WRAP", "SAT", "SAT", "FAIL", "FAIL", "STOP"]))]
        return [draw.spell(name), *field, *([] if name == "GET" else [draw.choice(OPERANDS)])]

    words = [word for each in draw.several(operation, 0, 5) for word in each]
    return [Command("BITFIELD_RO" if draw.chance(0.15) else "BITFIELD", key(draw), *words)]


MAKERS = [on_one_bit, search, bitop, bitfield, bitfield]
