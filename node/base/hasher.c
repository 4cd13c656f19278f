#include "node/base/hasher.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "node/base/random.h"

struct hasher hasher_from_seed(uint64_t seed) {
    struct hasher hasher;
    struct random random = {seed};
    for (size_t i = 0; i < sizeof hasher.secret; i++)
        hasher.secret[i] = (unsigned char)random_next(&random);
    return hasher;
}

uint64_t hasher_hash(const struct hasher *hasher, struct bytes bytes) {
    return XXH3_64bits_withSecret(bytes.data, bytes.size, hasher->secret, sizeof hasher->secret);
}
