"""Deadlines. None falls due during a test: each is either long past or far off."""

from generators.draw import INT64_MAX, INT64_MIN, Command
from harness import PATIENCE_S

FAR_OFF_S = 4_000_000_000
UNITS_PER_SECOND = {"EX": 1, "PX": 1000, "EXAT": 1, "PXAT": 1000}


def future(draw, form):
    """A number for EX, PX, EXAT or PXAT."""
    if form in ("EX", "PX"):
        # One ends well before FAR_OFF_S and one well after, so GT and LT never hang on the clock.
        return draw.choice([100_000, FAR_OFF_S]) * UNITS_PER_SECOND[form]
    if form == "EXAT":
        return draw.choice([FAR_OFF_S, FAR_OFF_S + 1, INT64_MAX // 1000])
    return draw.choice([FAR_OFF_S * 1000 + draw.choice([0, 1, 499, 500, 1000]), INT64_MAX - 1000])


def refused(draw, form):
    """A number that no command takes in this form."""
    too_large = {"EX": INT64_MAX // 1000, "PX": INT64_MAX - 1000, "EXAT": INT64_MAX // 1000 + 1}
    return too_large[form] if form in too_large and draw.chance(0.5) else draw.not_integer()


def lifetime(draw, form):
    """A number for SET and its like, which refuse those below 1."""
    if draw.chance(0.85):
        return future(draw, form)
    return draw.choice([0, -1, INT64_MIN, refused(draw, form)])


def time_options(draw):
    return [(form, lifetime(draw, form)) for form in UNITS_PER_SECOND]


def time_left(name, key):
    slack = PATIENCE_S * (1000 if name == "PTTL" else 1)
    return Command(name, key, agree=lambda ours, theirs: min(ours, theirs) > 0 and abs(ours - theirs) < slack)


def then_align(draw, command):
    """Two servers give a relative time different deadlines. This checks that, and makes them the same."""
    key = command.words[1]
    return [command, time_left("PTTL", key), Command("PEXPIREAT", key, future(draw, "PXAT"), "XX")]


def expire(draw):
    name, form = draw.choice(
        [("EXPIRE", "EX"), ("PEXPIRE", "PX"), ("EXPIREAT", "EXAT"), ("PEXPIREAT", "PXAT")]
    )
    number = future(draw, form) if draw.chance(0.8) else draw.choice([0, -1, INT64_MIN, refused(draw, form)])
    command = Command(name, draw.key(), number, *draw.options("NX", "XX", "GT", "LT", most=2))
    return then_align(draw, command) if form in ("EX", "PX") else [command]


def ttl(draw):
    return [time_left(draw.choice(["TTL", "PTTL"]), draw.key())]


def on_deadline(draw):
    return [Command(draw.choice(["EXPIRETIME", "PEXPIRETIME", "PERSIST"]), draw.key())]


MAKERS = [expire, expire, expire, ttl, on_deadline, on_deadline]
