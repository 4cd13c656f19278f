/* The input is an RDB file if it starts as one, and otherwise a payload for RESTORE. Either way it lacks its
 * checksum, which is added here. */
#include <assert.h>

#include "node/rdb/crc64.h"
#include "node/rdb/file.h"
#include "node/rdb/format.h"
#include "node/rdb/output.h"
#include "node/rdb/payload.h"
#include "tests/fuzz/input.h"
#include "tests/fuzz/stores.h"
#include "tests/fuzz/targets.h"

enum { MAX_LOG_GROWTH = 2048 };

static void import_file(struct store *store, struct bytes file) {
    struct rdb_import import = {.store = store, .now_ms = FUZZ_NOW_MS};
    if (rdb_import(&import, file)) {
        size_t key_count = 0;
        for (unsigned db = 0; db < store_database_count(store); db++)
            key_count += store_summarize(store, db, FUZZ_NOW_MS).key_count;
        assert(key_count == import.key_count);
        check_store(store);
    } else {
        assert(bytes_start_with(buffer_bytes(&import.problem), BYTES("at byte ")));
        for (size_t i = 0; i < import.problem.size; i++)
            assert(import.problem.data[i] >= ' ' && import.problem.data[i] <= '~');
    }
    rdb_import_release(&import);
}

/* The store is empty. Returns the new entry, or NULL if the payload is refused. */
static const struct entry *restore(struct keyspace *keyspace, struct bytes name, struct bytes payload) {
    struct rdb_input input;
    bool is_sound = rdb_payload_open(payload, &input) && rdb_payload_check(input, keyspace);
    assert(store_is_empty(keyspace->store) && !store_has_recorded(keyspace->store));
    if (!is_sound)
        return NULL;
    struct key key = keyspace_find(keyspace, name, FIND_WRITE);
    rdb_payload_restore(input, keyspace, &key);
    assert(key.entry != NULL && !entry_is_empty(key.entry));
    return key.entry;
}

/* DUMP leaves out when a consumer was last active, so a stream is the same only from the second round on. */
static void check_dump(struct keyspace *keyspace, const struct entry *entry) {
    struct hasher hasher;
    struct keyspace other = {.store = fuzz_store_create(&hasher, 2)};
    struct buffer dump = rdb_payload_write(keyspace, entry);
    const struct entry *twin = restore(&other, entry_key(entry), buffer_bytes(&dump));
    assert(twin != NULL);
    if (entry->type == VALUE_STREAM) {
        struct buffer again = rdb_payload_write(&other, twin);
        assert(bytes_equal(buffer_bytes(&again), buffer_bytes(&dump)));
        buffer_release(&again);
    } else {
        assert(fingerprint(other.store) == fingerprint(keyspace->store));
    }
    buffer_release(&dump);
    store_destroy(other.store);
}

/* What RESTORE has logged is in proportion to its payload, and gives a replica the same value. */
static void check_log(struct store *store, size_t payload_size) {
    struct bytes log = store_take_recorded(store);
    assert(log.size <= payload_size * MAX_LOG_GROWTH);
    struct hasher hasher;
    struct store *replica = fuzz_store_create(&hasher, 2);
    const char *fault = fuzz_replay(replica, log);
    assert(fault == NULL && fingerprint(replica) == fingerprint(store));
    store_destroy(replica);
}

static void restore_payload(struct store *store, struct bytes payload) {
    struct keyspace keyspace = {.store = store}; /* At time 0 no field is due. */
    store_set_recording(store, true);
    const struct entry *entry = restore(&keyspace, BYTES("key"), payload);
    if (entry != NULL) {
        check_log(store, payload.size);
        check_dump(&keyspace, entry);
        check_store(store);
    }
}

int fuzz_rdb(const char *data, size_t size) {
    struct buffer sealed = {0};
    buffer_append(&sealed, (struct bytes){data, size});
    rdb_write_unsigned(&sealed, crc64(buffer_bytes(&sealed)), RDB_CHECKSUM_BYTES);
    struct bytes bytes = exact_copy(buffer_bytes(&sealed));
    struct hasher hasher;
    struct store *store = fuzz_store_create(&hasher, 1);
    if (bytes.data[0] == 'R' || bytes.data[0] == 'V')
        import_file(store, bytes);
    else
        restore_payload(store, bytes);
    store_destroy(store);
    exact_release(bytes);
    buffer_release(&sealed);
    return 0;
}
