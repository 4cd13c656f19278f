/* What a command is, and what its handler gets. */
#pragma once

#include "node/resp/reply.h"
#include "node/store/keyspace.h"

struct block_request;
struct client;

/* Borrows everything. A handler writes exactly one reply, and checks all its arguments before its first
 * change. Its arity has been checked. */
struct call {
    const struct command *command;
    const struct bytes *argv;
    size_t argc;
    struct keyspace *keyspace;
    struct reply *reply;
    size_t max_string_bytes; /* proto-max-bulk-len; at most MAX_STRING_BYTES. */
    struct client *client;   /* Only the server's own commands look inside. */
    /* Behind call_block(). NULL where the call may not wait. */
    bool (*block)(struct call *call, const struct block_request *request);
    bool is_rerun; /* It has been waiting. */
};

static inline int64_t call_unix_ms(const struct call *call) {
    return keyspace_unix_from_deadline(call->keyspace, call->keyspace->now_ms);
}

enum command_flags {
    /* As COMMAND reports them. */
    COMMAND_WRITE = 1 << 0,
    COMMAND_READONLY = 1 << 1,
    COMMAND_DENYOOM = 1 << 2,
    COMMAND_ADMIN = 1 << 3,
    COMMAND_PUBSUB = 1 << 4,
    COMMAND_NOSCRIPT = 1 << 5,
    COMMAND_LOADING = 1 << 6,
    COMMAND_STALE = 1 << 7,
    COMMAND_FAST = 1 << 8,
    COMMAND_NO_AUTH = 1 << 9,
    COMMAND_NO_MULTI = 1 << 10,
    COMMAND_BLOCKING = 1 << 11,
    COMMAND_KEYS_IN_OPTIONS = 1 << 12, /* As in SORT. Reported as movablekeys, like counted keys. */
    COMMAND_STREAM_KEYS = 1 << 13,     /* As in XREAD: see stream_read_layout(). Reported likewise. */

    /* For dispatch alone. */
    COMMAND_EXCLUSIVE = 1 << 14,     /* Needs the lock to itself, as every write does. */
    COMMAND_MAY_REPLICATE = 1 << 15, /* Not a write, but adds to a primary's log. */
    COMMAND_NOT_QUEUED = 1 << 16,    /* Runs at once inside MULTI. */
    COMMAND_SUBSCRIBED = 1 << 17,    /* Allowed to a RESP2 subscriber. */
    COMMAND_BRIEF = 1 << 18,         /* Like a fast command, too short to be worth reading the clock after. */
    COMMAND_SCRIPT = 1 << 19,        /* Runs a script, which decides its other flags. */
    COMMAND_MAY_WRITE = 1 << 20,     /* Of a script that does not say: it is refused at its first write. */
};

/* The ACL categories that do not follow from the flags. */
enum command_class {
    CLASS_KEYSPACE = 1 << 0,
    CLASS_STRING = 1 << 1,
    CLASS_CONNECTION = 1 << 2,
    CLASS_TRANSACTION = 1 << 3,
    CLASS_DANGEROUS = 1 << 4,
    CLASS_LIST = 1 << 5,
    CLASS_SET = 1 << 6,
    CLASS_SORTEDSET = 1 << 7,
    CLASS_HASH = 1 << 8,
    CLASS_BITMAP = 1 << 9,
    CLASS_SCRIPTING = 1 << 10,
    CLASS_STREAM = 1 << 11,
    CLASS_HYPERLOGLOG = 1 << 12,
};

/* The arguments that are keys. First is 0 if none is; a negative last counts from the end. */
struct key_range {
    int first, last, step;
    int counted_at; /* Unless 0, this argument is the number of further keys, which follow it. */
};

/* clang-format off */
#define NO_KEYS {0, 0, 0, 0}
#define ONE_KEY {1, 1, 1, 0}
#define TWO_KEYS {1, 2, 1, 0}
#define ALL_KEYS {1, -1, 1, 0}
#define KEY_VALUE_PAIRS {1, -1, 2, 0}
#define SUBCOMMAND_KEY {2, 2, 1, 0}
#define KEYS_THEN_TIMEOUT {1, -2, 1, 0}
#define COUNTED_KEYS(index) {0, 0, 0, index}
#define TARGET_AND_COUNTED_KEYS {1, 1, 1, 2}
/* clang-format on */

struct command {
    const char *name;               /* In lower case; "client|list" for a subcommand. */
    void (*run)(struct call *call); /* NULL if it needs a subcommand. */
    int arity;                      /* Counts the name; -N means at least N. */
    enum command_flags flags;
    enum command_class classes;
    struct key_range keys;
    const char *syntax;  /* The arguments after the name, for HELP. */
    const char *summary; /* One sentence. */
};

/* One file's commands. A subcommand comes after its container. */
struct command_family {
    const char *group; /* As COMMAND DOCS gives it. */
    const struct command *commands;
    size_t count;
};

#define COMMAND_FAMILY(group, commands)                                                                      \
    { group, commands, COUNT_OF(commands) }
