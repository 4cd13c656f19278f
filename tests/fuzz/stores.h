/* Stores to load into, and what must hold of one whatever it was given. */
#pragma once

#include "node/store/store.h"

enum { FUZZ_NOW_MS = 1000000 };

/* Stores of different seeds order their keys differently. The hasher must outlive the result. */
struct store *fuzz_store_create(struct hasher *hasher, uint64_t seed);
/* As replay(), but refuses a SETRANGE far into a string, which rightly makes megabytes out of a few bytes. */
const char *fuzz_replay(struct store *store, struct bytes payload);

uint64_t fingerprint(const struct store *store);
/* A snapshot of it loads as the same data, and a replica that has loaded that keeps in step while all that
 * has a deadline expires. */
void check_store(struct store *store);
