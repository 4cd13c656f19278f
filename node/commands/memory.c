/* MEMORY. */
#include "node/commands/arguments.h"
#include "node/commands/families.h"

/* The figure is exact, so SAMPLES is only checked. */
static bool check_samples(struct call *call) {
    for (size_t i = 3; i < call->argc; i += 2) {
        int64_t samples = -1;
        if (i + 1 < call->argc && bytes_is_word(call->argv[i], "samples") &&
            !argument_integer(call, i + 1, &samples))
            return false;
        if (samples < 0) {
            reply_syntax_error(call->reply);
            return false;
        }
    }
    return true;
}

static void command_memory_usage(struct call *call) {
    if (!check_samples(call))
        return;
    const struct entry *entry = keyspace_find(call->keyspace, call->argv[2], 0).entry;
    if (entry != NULL)
        reply_integer(call->reply, (int64_t)entry_bytes(entry));
    else
        reply_null(call->reply);
}

static const struct command commands[] = {
    {"memory", NULL, -2, 0, 0, NO_KEYS, "", "Looks at the memory that data takes."},
    {"memory|usage", command_memory_usage, -3, COMMAND_READONLY, 0, SUBCOMMAND_KEY, "key [SAMPLES count]",
     "Counts the bytes that are set aside for a key and its value."},
};

const struct command_family memory_commands = COMMAND_FAMILY("server", commands);
