/* A private copy of one key, made in chunks as a snapshot is, and then kept up to date. Once it is no longer
 * told of changes, it holds the key as it was at that moment, however large and busy that is. */
#pragma once

#include "node/store/store.h"

struct shadow;

/* The caller owns the result. It must not be stepped or told of changes once the database has been replaced.
 */
struct shadow *shadow_open(const struct store *store, unsigned db, struct bytes name);
void shadow_close(struct shadow *shadow);

/* Only reads the store. Returns false if the copy was whole already. */
bool shadow_step(struct shadow *shadow);
/* Before each change to any key. The entry is the one under change->key, or NULL. */
void shadow_follow(struct shadow *shadow, const struct change *change, const struct entry *entry);
/* A borrowed store with no other key, or NULL while the copy is not whole. */
const struct store *shadow_store(const struct shadow *shadow);
