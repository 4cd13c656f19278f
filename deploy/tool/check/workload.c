#include "deploy/tool/check/workload.h"

enum { SHORTEST_TTL_MS = 100 };

/* Of a hundred writes. Those that are left create keys. */
enum { RENEWALS = 35, OVERWRITES = 10, PERSISTS = 5, LONG_TTLS = 5 };

struct operation workload_next(struct workload *workload) {
    struct random *random = &workload->random;
    struct operation write = {.kind = OP_CREATE, .number = LONG_TTL_MS};
    if (random_below(random, 100) >= LONG_TTLS)
        write.number =
            SHORTEST_TTL_MS + (int64_t)random_below(random, LONGEST_SHORT_TTL_MS - SHORTEST_TTL_MS + 1);
    uint64_t choice = random_below(random, 100);
    uint32_t age = 1 + (uint32_t)random_below(random, workload->recent_keys);
    age += key_is_left_alone(workload->key_count - age);
    if (choice >= RENEWALS + OVERWRITES + PERSISTS || age > workload->key_count - workload->first_key) {
        write.key = workload->key_count++;
        return write;
    }
    write.key = workload->key_count - age;
    write.kind = choice < RENEWALS ? OP_RENEW : choice < RENEWALS + OVERWRITES ? OP_OVERWRITE : OP_PERSIST;
    return write;
}
