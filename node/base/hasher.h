/* XXH3 under a secret, so that clients cannot choose keys that collide. */
#pragma once

#include <stdint.h>

#include "node/base/bytes.h"

/* The owner fills the secret with random bytes, and never changes it. */
struct hasher {
    unsigned char secret[192];
};

/* A reproducible secret, for tests. */
struct hasher hasher_from_seed(uint64_t seed);
uint64_t hasher_hash(const struct hasher *hasher, struct bytes bytes);
