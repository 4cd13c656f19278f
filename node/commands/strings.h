/* What the files of string commands share. */
#pragma once

#include "node/commands/command.h"
#include "node/store/entry.h"
#include "node/store/values/string.h"

/* The entry is a string, or NULL for an absent key. */
static inline struct bytes string_or_empty(const struct entry *entry) {
    return entry != NULL ? entry_string(entry) : BYTES("");
}

/* The key keeps its deadline, if it exists. */
static inline void replace_string(struct call *call, struct key *key, struct bytes value, enum cause cause) {
    keyspace_set_string(call->keyspace, key, value,
                        key->entry != NULL ? key->entry->deadline_ms : DEADLINE_NONE, cause);
}

/* A negative index counts from the end, and stops at the start. */
static inline size_t offset_of_index(int64_t index, size_t size) {
    int64_t offset = index < 0 ? index + (int64_t)size : index;
    return offset < 0 ? 0 : (size_t)offset;
}
