/* Reads a call's arguments. A function that returns false has replied with Redis's error. */
#pragma once

#include "node/commands/command.h"

/* Replies with the complaint after "ERR ", and returns false. */
bool call_refuse(struct call *call, const char *complaint);

bool argument_integer(struct call *call, size_t index, int64_t *value);
/* The complaint, which follows "ERR ", is also the reply to what is not an integer at all. */
bool argument_at_least(struct call *call, size_t index, int64_t least, const char *complaint, int64_t *value);
bool argument_count(struct call *call, size_t index, int64_t *count); /* Not negative. */
/* Its sign has a meaning of its own, so it must be possible to drop that. */
bool argument_signed_count(struct call *call, size_t index, int64_t *count);
bool argument_timeout_ms(struct call *call, size_t index, uint64_t *timeout_ms);
bool argument_is_pattern(struct call *call, size_t index);
bool argument_database(struct call *call, size_t index, unsigned *db);
/* Whether a number from a client is that of a database. */
bool check_database(struct call *call, int64_t number);

void reply_syntax_error(struct reply *reply);
void reply_arity_error(struct reply *reply, const struct command *command);
void reply_not_an_integer(struct reply *reply);
void reply_string_too_long(struct reply *reply);
/* For a subcommand that got more arguments than it takes. The container's name is in capitals. */
void reply_subcommand_misuse(struct call *call, const char *container);

/* Whether entry, which is NULL for an absent key, can be used as a value of this type. */
static inline bool check_type(struct call *call, const struct entry *entry, enum value_type type) {
    if (UNLIKELY(entry != NULL && entry->type != type)) {
        reply_error(call->reply, "WRONGTYPE Operation against a key holding the wrong kind of value");
        return false;
    }
    return true;
}

/* Looks up the key that the first argument names, which may be absent but not of another type. */
static inline bool argument_key(struct call *call, enum value_type type, enum find_flags flags,
                                struct key *key) {
    *key = keyspace_find(call->keyspace, call->argv[1], flags);
    return check_type(call, key->entry, type);
}
