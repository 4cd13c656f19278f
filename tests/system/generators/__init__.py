"""Random commands for test_differential.py.

Each family is a module with a list called MAKERS. A maker takes a Draw and returns the Commands of one
step. It leaves out whatever the Redis versions from 7.0 on answer differently: plain tests pin those.
"""

from generators import bitmaps, expiry, hashes, keys, lists, sets, sorting, streams, strings, zsets
from generators.draw import Command, Draw

MAKERS = [
    maker
    for family in (strings, keys, expiry, hashes, lists, sets, zsets, bitmaps, sorting, streams)
    for maker in family.MAKERS
]


def step(draw, makers=MAKERS):
    """A few commands that belong together, now and then in a transaction."""
    return _transaction(draw, makers) if draw.chance(0.03) else _bare_step(draw, makers)


def _bare_step(draw, makers):
    if draw.chance(0.01):
        return [Command("SELECT", draw.database())]
    if draw.chance(0.005):
        return [Command(draw.choice(["GETT", "GE", "", "get|x"]), *draw.several(draw.value))]
    first, *rest = draw.choice(makers)(draw)
    return [_garble(draw, first), *rest]


def _garble(draw, command):
    name, *arguments = command.words
    if draw.chance(0.02):
        arguments = arguments[:-1] if draw.chance(0.5) else [*arguments, "surplus"]
    return Command(draw.spell(name), *arguments, agree=command.agree)


def _transaction(draw, makers):
    queued = [command for _ in range(draw.randint(0, 5)) for command in _bare_step(draw, makers)]

    def each_agrees(ours, theirs):
        return len(ours) == len(theirs) and all(map(Command.accepts, queued, ours, theirs))

    end = Command("DISCARD") if draw.chance(0.1) else Command("EXEC", agree=each_agrees)
    return [Command("MULTI"), *queued, end]


__all__ = ["Command", "Draw", "step"]
