#pragma once

#include "node/store/entry.h"

/* Valid until the key next changes. */
struct bytes entry_string(const struct entry *entry);
/* A word in which any reader may keep a figure that it has worked out from a long string. Every change makes
 * it 0. It is not part of the data. NULL if the string is short. */
_Atomic uint64_t *string_note(const struct entry *entry);

/* These two are for the store. */

/* It has no deadline. The caller owns it. */
struct entry *string_create(struct bytes key, struct bytes value);
/* Replaces a value of any type. Takes the entry over and returns it, perhaps at a new address. */
struct entry *string_set(struct entry *entry, struct bytes value, struct worker *reclaimer);
