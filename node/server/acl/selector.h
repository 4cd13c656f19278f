/* One set of permissions: commands, keys and channels. A call must fit within a single selector. */
#pragma once

#include "node/commands/command_table.h"

enum key_access { ACCESS_READ = 1 << 0, ACCESS_WRITE = 1 << 1, ACCESS_BOTH = ACCESS_READ | ACCESS_WRITE };

/* The right to replicate, which rules call psync, has the place that no command of the table can have. */
enum { PSYNC_INDEX = MAX_COMMANDS - 1 };

struct pattern {
    char *text;
    enum key_access access; /* For keys. */
};

/* All zeroes allows nothing. Owns its texts. */
struct selector {
    bool has_all_keys, has_all_channels;
    struct buffer keys, channels; /* Of struct pattern. */
    bool starts_from_all_commands;
    struct buffer command_rules; /* Of struct pattern, such as "-@admin": those that still matter. */
    bool commands[MAX_COMMANDS]; /* By command_index(). */
};

void selector_release(struct selector *selector);
/* Returns NULL, or what is wrong with the rule. */
const char *selector_apply(struct selector *selector, const struct command_table *table, struct bytes rule);
bool selector_is_unrestricted(const struct selector *selector);

/* Each appends rules that give the same permissions. */
void selector_describe_keys(const struct selector *selector, struct buffer *out);
void selector_describe_channels(const struct selector *selector, struct buffer *out);
void selector_describe_commands(const struct selector *selector, struct buffer *out);
void selector_describe(const struct selector *selector, struct buffer *out);

struct selector selector_copy(const struct selector *selector);
