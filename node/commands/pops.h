/* Pops from the first of several keys that exists, for lists and sorted sets alike. */
#pragma once

#include "node/commands/command.h"

enum { NO_COUNT = -1 };

struct pop_kind {
    enum value_type type;
    const char *end_names[2]; /* In lower case. An end is an index into these. */
    /* Pops from a key that exists, and writes the whole reply, with the key's name. The count is positive,
     * or NO_COUNT for a command that takes none. */
    void (*pop)(struct call *call, struct key *key, unsigned end, int64_t count);
};

/* Returns false after replying with Redis's error. */
bool argument_pop_end(struct call *call, size_t index, const struct pop_kind *kind, unsigned *end);

/* The handlers of commands shaped like BLPOP, LMPOP and BLMPOP. */
void run_blocking_pop(struct call *call, const struct pop_kind *kind, unsigned end);
void run_multiple_pop(struct call *call, const struct pop_kind *kind);
void run_blocking_multiple_pop(struct call *call, const struct pop_kind *kind);
