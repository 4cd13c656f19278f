/* What the files of string commands share. */
#pragma once

#include "node/store/entry.h"
#include "node/store/values/string.h"

/* The entry is a string, or NULL for an absent key. */
static inline struct bytes string_or_empty(const struct entry *entry) {
    return entry != NULL ? entry_string(entry) : BYTES("");
}
