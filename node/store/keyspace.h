/* The store as a command sees it: one database at one frozen time, in which due keys do not exist.
 * Each thread has its own. */
#pragma once

#include "node/base/buffer.h"
#include "node/base/random.h"
#include "node/store/store.h"

struct keyspace {
    struct store *store; /* Borrowed. */
    unsigned db;
    uint64_t now_ms;
    bool may_expire; /* False on a replica and while writes are paused: due keys are then only hidden. */
    bool touches;    /* Whether lookups count as accesses. */
    struct random random;
    uint64_t hits, misses;
    uint64_t hidden_reads; /* The misses at which a due key was hidden. */
    /* While it is not 0, lookups raise it to the mark of their key: see recency.h. */
    uint64_t seen_mark;

    struct bytes hashed_name; /* A name whose hash is known already, recognised by its address. */
    uint64_t hashed;
    struct buffer met_due; /* Keys in which reads met something due, for keyspace_expire_met(). */
    struct buffer untimed; /* Keys that writes left without a deadline, for policing_settle(). */
    size_t last_untimed_at;
};

enum find_flags {
    FIND_COUNTED = 1 << 0, /* Counts as a hit or a miss. */
    FIND_TOUCH = 1 << 1,   /* Counts as an access. */
    FIND_TO_WRITE =
        1 << 2, /* Expires what is due: see expire_met(). Every change needs a key found this way. */

    FIND_PEEK = FIND_COUNTED,
    FIND_READ = FIND_COUNTED | FIND_TOUCH,
    FIND_WRITE = FIND_TO_WRITE | FIND_TOUCH,
    FIND_READ_WRITE = FIND_READ | FIND_WRITE,
};

void keyspace_release(struct keyspace *keyspace);

struct key keyspace_find(struct keyspace *keyspace, struct bytes name, enum find_flags flags);
struct key keyspace_find_in(struct keyspace *keyspace, unsigned db, struct bytes name, enum find_flags flags);

/* Must not change the store. */
typedef void keyspace_visitor(void *context, const struct entry *entry);

/* Examines about count keys, visits the live ones, and returns the next cursor: see table_scan(). */
uint32_t keyspace_scan(struct keyspace *keyspace, uint32_t cursor, size_t count, keyspace_visitor *visit,
                       void *context);
/* Borrowed; NULL if no key is live. */
const struct entry *keyspace_random(struct keyspace *keyspace);

/* Reads change nothing, so they leave lazy expiry to this, which needs the right to change the store. */
void keyspace_expire_met(struct keyspace *keyspace);

/* Absolute times as clients give and see them. A time that has passed may come out as any other such. */
uint64_t keyspace_deadline_from_unix(const struct keyspace *keyspace, int64_t unix_ms);
int64_t keyspace_unix_from_deadline(const struct keyspace *keyspace, uint64_t deadline_ms);

/* Changes. A value must not point into the entry that it changes. They, and lookups to write, are finished by
 * policing_settle(). */

/* Any change to the key, which it must suit. Fills in the change's db and key. A collection that this leaves
 * empty must be refilled or deleted before the command ends. */
void keyspace_change(struct keyspace *keyspace, struct key *key, struct change *change);
/* Deletes a collection that has no elements left. Does nothing to an absent key. */
void keyspace_delete_if_empty(struct keyspace *keyspace, struct key *key);
/* For a command that stores its result: drops what the key holds, if anything. That is announced only if the
 * result is empty, since otherwise the command has an event of its own. */
void keyspace_clear_target(struct keyspace *keyspace, struct key *key, bool result_is_empty);
/* With CAUSE_SET_AND_EXPIRE, a deadline that is not in the future expires the key at once. */
void keyspace_set_string(struct keyspace *keyspace, struct key *key, struct bytes value, uint64_t deadline_ms,
                         enum cause cause);
/* The key is a string or absent, and the range ends within MAX_STRING_BYTES. */
void keyspace_write_range(struct keyspace *keyspace, struct key *key, size_t offset, struct bytes value,
                          enum cause cause);
/* The key exists. DEADLINE_NONE makes it persist; a deadline that is not in the future expires it. */
void keyspace_set_deadline(struct keyspace *keyspace, struct key *key, uint64_t deadline_ms);
/* The key exists. */
void keyspace_delete(struct keyspace *keyspace, struct key *key);
/* The source exists and is not the target, which is overwritten and whose lookup is then stale. */
void keyspace_move(struct keyspace *keyspace, struct key *source, const struct key *target, enum cause cause);
void keyspace_copy(struct keyspace *keyspace, struct key *source, const struct key *target);
void keyspace_flush(struct keyspace *keyspace, unsigned db);
void keyspace_swap(struct keyspace *keyspace, unsigned db, unsigned other_db);
/* Puts a message in the log, and so before the observer of every node. */
void keyspace_publish(struct keyspace *keyspace, struct bytes channel, struct bytes message,
                      enum cause cause);
