/* A digest of a store as it was at one moment, made in small steps while it is being written to.
 *
 * Stores order their keys and members differently, so a digest is made of sums, under a hash that they share.
 * It scans each database, and takes a key out of turn just before its first change. A large value is too much
 * work for that. It is digested in steps, beside the sums, and has no digest if it changes first: see
 * shadow.h for what to do then. */
#pragma once

#include "node/store/digest_format.h"
#include "node/store/store.h"

struct digest;

/* The caller owns the result, and closes it before the store's data is replaced. It borrows the chosen
 * buckets. With those it looks only at their keys, and gives each a row. With NULL it looks at all keys, and
 * gives rows to the large ones. */
struct digest *digest_open(const struct store *store, uint64_t seed, const bool chosen[DIGEST_BUCKETS]);
void digest_close(struct digest *digest, struct worker *reclaimer);

/* Only reads the store. Returns false if nothing was left to do, or the digest has failed. */
bool digest_step(struct digest *digest);
/* Before each change to a key, and so twice for one that has a target. */
void digest_before_change(struct digest *digest, unsigned db, struct bytes name);

/* Whether it has had to give up, for want of memory. */
bool digest_has_failed(const struct digest *digest);
/* These are borrowed, and laid out as digest_format.h says. */
struct bytes digest_sums(const struct digest *digest);
struct bytes digest_rows(const struct digest *digest);
size_t digest_key_count(const struct digest *digest);
