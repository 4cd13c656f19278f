/* Every command, by name. Never changes once made, so any thread may read it. */
#pragma once

#include "node/commands/command.h"

struct command_table;

enum { MAX_COMMANDS = 512 }; /* Subcommands included. */

/* The data commands of this folder, and the given families, which are borrowed. Each container also gets a
 * HELP subcommand. The caller owns the result. */
struct command_table *command_table_create(const struct command_family *const *families, size_t count);
void command_table_destroy(struct command_table *table);

/* The command or subcommand that argv, which is not empty, calls; NULL if that is unknown. */
const struct command *command_table_resolve(const struct command_table *table, const struct bytes *argv,
                                            size_t argc);
/* Writes the error for an argv that resolves to nothing. */
void command_table_explain_unknown(const struct command_table *table, const struct bytes *argv, size_t argc,
                                   struct reply *reply);

/* By full name, such as "get" or "client|list", in any letter case; or NULL. */
const struct command *command_table_find(const struct command_table *table, struct bytes name);

/* Commands and subcommands alike, each container followed by its subcommands. */
size_t command_table_count(const struct command_table *table);
const struct command *command_table_at(const struct command_table *table, size_t index);
/* These take a command that the table gave out. */
size_t command_index(const struct command *command);
const char *command_group(const struct command *command);
size_t command_subcommand_count(const struct command *command);
const struct command *command_subcommand_at(const struct command *command, size_t index);

static inline bool command_takes(const struct command *command, size_t argc) {
    return command->arity < 0 ? argc >= (size_t)-command->arity : argc == (size_t)command->arity;
}

/* The index of the last key in a call that has keys and the right arity. */
static inline size_t command_last_key(const struct command *command, size_t argc) {
    return command->keys.last < 0 ? argc - (size_t)-command->keys.last : (size_t)command->keys.last;
}

/* A guess at the member or field that a call will look for first; empty if there is none. */
static inline struct bytes command_likely_member(const struct command *command, const struct bytes *argv,
                                                 size_t argc) {
    if (!(command->classes & (CLASS_SET | CLASS_HASH | CLASS_SORTEDSET)) || argc < 3)
        return (struct bytes){0};
    return argv[command->classes & CLASS_SORTEDSET ? argc - 1 : 2];
}
