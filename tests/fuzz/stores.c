#include "tests/fuzz/stores.h"

#include <assert.h>

#include "node/rdb/payload.h"
#include "node/store/change_reader.h"
#include "node/store/digest.h"
#include "node/store/expiry.h"
#include "node/store/husks.h"
#include "node/store/keyspace.h"
#include "node/store/lifetime.h"
#include "node/store/replay.h"
#include "node/store/snapshot.h"

enum { DATABASES = 4, FARTHEST_OFFSET = 200000 };

static const uint64_t last_ms = (UINT64_C(1) << 62) / 1000; /* Of group time. */

/* Takes the place of the background thread, so that an input always runs the same way. */
void worker_submit(struct worker *worker, void (*job)(void *argument), void *argument) {
    (void)worker;
    job(argument);
}

struct store *fuzz_store_create(struct hasher *hasher, uint64_t seed) {
    *hasher = hasher_from_seed(seed);
    return store_create(&(struct store_options){
        .database_count = DATABASES, .hasher = hasher, .dump = rdb_payload_write_lasting});
}

static const char *find_far_write(void *context, struct change_reader reader) {
    (void)context;
    for (struct change change; change_reader_next(&reader, &change);)
        if (change.kind == CHANGE_WRITE_RANGE && change.number > FARTHEST_OFFSET &&
            change.number <= MAX_STRING_BYTES - change.value.size)
            return "a string would be too long to fuzz";
    return NULL;
}

const char *fuzz_replay(struct store *store, struct bytes payload) {
    const char *fault = payload_visit_batches(payload, find_far_write, NULL);
    return fault != NULL ? fault : replay(store, payload, FUZZ_NOW_MS);
}

uint64_t fingerprint(const struct store *store) {
    static const bool all[DIGEST_BUCKETS] = {[0 ... DIGEST_BUCKETS - 1] = true};
    struct digest *digest = digest_open(store, 1, all);
    while (digest_step(digest))
        continue;
    assert(!digest_has_failed(digest));
    struct hasher hasher = hasher_from_seed(1);
    uint64_t sum = (uint64_t)store_wall_offset_ms(store) + store_libraries(store)->bytes;
    struct digest_row row;
    for (struct bytes rows = digest_rows(digest), from = rows; digest_row_take(&rows, &row); from = rows)
        sum += hasher_hash(&hasher, (struct bytes){from.data, from.size - rows.size});
    digest_close(digest, NULL);
    return sum;
}

static void copy_by_snapshot(struct store *store, struct store *copy) {
    struct snapshot *snapshot = snapshot_open(store, SIZE_MAX);
    for (enum snapshot_state state = SNAPSHOT_UNFINISHED; state == SNAPSHOT_UNFINISHED;) {
        struct bytes piece;
        state = snapshot_read(snapshot, &piece);
        const char *fault = replay(copy, piece, FUZZ_NOW_MS);
        assert(fault == NULL);
    }
    snapshot_close(snapshot);
}

static void assert_is_live(void *context, const struct entry *entry) {
    (void)context;
    assert(!entry_is_empty(entry) && !deadline_is_due(entry_earliest_ms(entry), last_ms));
}

/* Returns whether anything had a deadline. */
static bool expire_all(struct store *store, struct store *replica) {
    store_set_recording(store, true);
    while (expire_earliest(store, last_ms))
        continue;
    struct bytes deletions = store_take_recorded(store);
    const char *fault = replay_commands(replica, deletions, FUZZ_NOW_MS);
    assert(fault == NULL);
    for (unsigned db = 0; db < DATABASES; db++) {
        /* At time 0 a scan hides nothing. */
        keyspace_scan(&(struct keyspace){.store = store, .db = db}, 0, SIZE_MAX, assert_is_live, NULL);
    }
    return deletions.size > 0;
}

void check_store(struct store *store) {
    husks_delete(store, FUZZ_NOW_MS);
    bool is_miscounted = husks_delete(store, FUZZ_NOW_MS);
    assert(!is_miscounted);
    if (store_is_empty(store))
        return;
    struct hasher hasher;
    struct store *replica = fuzz_store_create(&hasher, 2);
    copy_by_snapshot(store, replica);
    assert(fingerprint(replica) == fingerprint(store));
    if (expire_all(store, replica))
        assert(fingerprint(replica) == fingerprint(store));
    store_destroy(replica);
}
