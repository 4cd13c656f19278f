"""The words that commands are made of. There are few of each kind, so that commands meet."""

import random

from harness import Double, Set

INT64_MAX = 2**63 - 1
INT64_MIN = -(2**63)
DATABASES = [0, 1, 15]

KEYS = [b"a", b"b", b"ab", b"abc", b"B", b"user:1", b"user:2", b"", b"\0", b"a\0b", b"\xff\r\n", b"*", b"[a]"]
KEYS += [b"long" * 100, b"huge" * 1500]
EDGE_INTEGERS = [2**31 - 1, 2**31, 2**32, INT64_MAX - 1, INT64_MAX, INT64_MIN, INT64_MIN + 1]
NOT_INTEGERS = ["", "x", "1.5", "+1", " 1", "1 ", "01", "-0", "-", "1e3", b"1\0", 2**63, INT64_MIN - 1, 2**64]


class Command:
    """agree(ours, theirs) judges two replies of one type that are not equal."""

    def __init__(self, *words, agree=None):
        self.words = words
        self.agree = agree

    def accepts(self, ours, theirs):
        if ours == theirs:
            return True
        is_data = type(ours) is type(theirs) and isinstance(ours, int | bytes | list | Set | Double)
        return is_data and self.agree is not None and self.agree(ours, theirs)

    def __repr__(self):
        return " ".join(f"{word!r:.60}" for word in self.words)


class Draw(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def several(self, make, least=1, most=4):
        return [make() for _ in range(self.randint(least, most))]

    def spell(self, word):
        if self.chance(0.7):
            return word
        return "".join(self.choice([letter.lower(), letter.upper()]) for letter in word)

    def options(self, *choices, most=3):
        """Some of the choices, in any order, perhaps twice. Each is a word, or a word and its argument."""
        words = []
        for choice in self.choices(choices, k=self.randint(0, most)):
            name, *arguments = choice if isinstance(choice, tuple) else (choice,)
            words += [self.spell(name), *arguments]
        return words

    def key(self):
        return self.choice(KEYS)

    def database(self):
        return self.choice([-1, 16]) if self.chance(0.1) else self.choice(DATABASES)

    def not_integer(self):
        return self.choice(NOT_INTEGERS)

    def integer(self, spread=20):
        """Mostly a small one, and sometimes none at all."""
        if self.chance(0.8):
            return self.randint(-spread, spread)
        return self.choice(EDGE_INTEGERS + NOT_INTEGERS)

    def value(self):
        if self.chance(0.35):
            return self.integer()
        if self.chance(0.15):
            # A value of over 8191 bytes is kept apart from its key.
            return self.randbytes(self.choice([8186, 8190, 8191, 8192, 8193, 17000]))
        return bytes(self.choices(b"abc\0\r\n\xff", k=self.choice([0, 1, 3, 8, 20, 70, 200])))
