from generators.draw import Command

# Texts without a NUL, where Redis stops comparing.
NUMBERS = [0, 1, 2, 3, 10, -4, "1.5", "1e1", "inf"]
WORDS = ["a", "B", "ab", "nan", "1e999"]
GETS = ["#", "weight:*", "weights:*->w", "weights:*->", "weights:*", "weight:1", "*:1"]
# Redis 7.0 takes a range error that an earlier command left in errno for a weight that is no number.
CLEAR_ERRNO = Command("SSCAN", "absent", 0)


def fill(draw, kind, elements):
    if kind == "zset":
        return Command(
            "ZADD", "unsorted", *(word for each in elements for word in (draw.randint(0, 3), each))
        )
    return Command("SADD" if kind == "set" else "RPUSH", "unsorted", *elements)


def sort(draw):
    """Weights are distinct, since Redis leaves open how an alphabetic sort breaks ties."""
    kind = draw.choice(["list", "set", "zset"])
    elements = draw.sample(NUMBERS + WORDS * draw.chance(0.3), draw.randint(1, 8))
    weighed = list(zip(elements, draw.sample(range(-50, 50), len(elements)), strict=True))
    setup = [Command("DEL", *(f"{prefix}:{elements[0]}" for prefix in ("weight", "weights")))]
    for element, weight in weighed[1:]:
        setup += [
            Command("SET", f"weight:{element}", weight),
            Command("HSET", f"weights:{element}", "w", weight),
        ]

    store = draw.options(("STORE", draw.choice(["unsorted", draw.key()])), most=1)
    by = ["weight:*", "weights:*->w", *(["nosort"] if store or kind != "set" else [])]
    options = draw.options(
        "ASC",
        "DESC",
        "ALPHA",
        ("BY", draw.choice(by)),
        ("LIMIT", draw.integer(5), draw.integer(5)),
        *(("GET", pattern) for pattern in draw.sample(GETS, 2)),
        most=5,
    )
    name = "SORT_RO" if draw.chance(0.2) else "SORT"
    start = [Command("EXISTS", "unsorted"), Command("DEL", "unsorted"), fill(draw, kind, elements)]
    return [*start, *setup, CLEAR_ERRNO, Command(name, "unsorted", *options, *store)]


def sort_any_key(draw):
    return [Command("SORT", draw.key(), "LIMIT", 0, 0, "ALPHA")]


MAKERS = [sort, sort_any_key]
