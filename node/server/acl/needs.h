/* What each command needs of its keys and channels. A command that is not listed there needs to read its keys
 * if it is read-only, and else to read and write them. */
#pragma once

#include "node/server/acl/selector.h"

/* Where the rest of a command's keys or channels are, beyond what its table row says. */
enum extra_needs {
    EXTRA_NONE,
    EXTRA_READS_WITH_GET,  /* SET */
    EXTRA_READS_WITH_INCR, /* ZADD */
    EXTRA_WRITES_WITH_SET, /* BITFIELD */
    EXTRA_SORT_OPTIONS,
    EXTRA_ANY_KEY, /* They cannot be told. */
    EXTRA_ONE_CHANNEL,
    EXTRA_CHANNELS,
    EXTRA_CHANNEL_PATTERNS,
};

/* An access of 0 is for a command that tells only of a key's existence or size: either right will do. */
struct needs {
    enum key_access first_key, other_keys;
    enum extra_needs extra;
};

/* Fills it by command_index(). */
void needs_fill(struct needs needs[MAX_COMMANDS], const struct command_table *table);
