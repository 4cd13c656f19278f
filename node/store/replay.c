#include "node/store/replay.h"

#include <endian.h>

#include "node/store/lookahead.h"
#include "node/store/recorder.h"
#include "proto/changes.pb-c.h"

static const char malformed[] = "a batch of changes is malformed";

/* What is left of a batch's columns. */
struct reader {
    ChangeBatch rest;
    bool ran_out;
};

static struct bytes read_bytes(struct reader *reader) {
    ChangeBatch *rest = &reader->rest;
    if (rest->n_sizes == 0 || rest->sizes[0] > rest->blob.len || rest->sizes[0] > MAX_STRING_BYTES) {
        reader->ran_out = true;
        return BYTES("");
    }
    struct bytes bytes = {(const char *)rest->blob.data, rest->sizes[0]};
    rest->sizes++;
    rest->n_sizes--;
    rest->blob.data += bytes.size;
    rest->blob.len -= bytes.size;
    return bytes;
}

static uint64_t read_number(struct reader *reader) {
    if (reader->rest.n_numbers == 0) {
        reader->ran_out = true;
        return 0;
    }
    reader->rest.n_numbers--;
    return *reader->rest.numbers++;
}

static inline struct change read_change(struct reader *reader, uint32_t header) {
    struct change change = {.kind = (uint8_t)header,
                            .cause = (uint8_t)(header >> HEADER_CAUSE_SHIFT),
                            .db = header >> HEADER_DB_SHIFT};
    enum change_parts parts = change.kind < CHANGE_KIND_COUNT ? change_parts(change.kind) : 0;
    if (parts & PART_KEY)
        change.key = read_bytes(reader);
    if (parts & PART_FIELD)
        change.field = read_bytes(reader);
    if (parts & PART_VALUE)
        change.value = read_bytes(reader);
    if (parts & PART_NUMBER)
        change.number = read_number(reader);
    return change;
}

/* What is wrong with a change, whatever the store holds. */
static const char *fault_in(const struct change *change, unsigned database_count) {
    if (change->kind >= CHANGE_KIND_COUNT || change->cause >= CAUSE_COUNT)
        return "a change is of a kind that this version does not know (hint: upgrade this node)";
    bool names_other_db =
        change->kind == CHANGE_MOVE || change->kind == CHANGE_COPY || change->kind == CHANGE_SWAP;
    if (change->db >= database_count || (names_other_db && change->number >= database_count))
        return "a change is for a database that this node lacks (hint: give all nodes the same "
               "\"databases\")";
    if (change->kind == CHANGE_WRITE_RANGE && change->number > MAX_STRING_BYTES - change->value.size)
        return malformed;
    return NULL;
}

/* Whether store_apply() may be given this change for the key as it stands. */
static bool suits(const struct change *change, const struct entry *entry) {
    switch (change->kind) {
    case CHANGE_SET_STRING:
        return true;
    case CHANGE_WRITE_RANGE:
        return entry == NULL || entry->type == VALUE_STRING;
    case CHANGE_MOVE:
    case CHANGE_COPY:
        return entry != NULL && !(change->number == change->db && bytes_equal(change->key, change->field));
    default:
        return entry != NULL;
    }
}

static const char *check_and_hash(const struct store *store, const ChangeBatch *batch,
                                  struct lookahead *lookahead) {
    struct reader reader = {*batch, false};
    for (size_t i = 0; i < batch->n_headers; i++) {
        struct change change = read_change(&reader, batch->headers[i]);
        const char *fault = fault_in(&change, store_database_count(store));
        if (fault != NULL)
            return fault;
        if (change_is_to_key(change.kind))
            lookahead_add(lookahead, change.db, store_hash(store, change.key));
    }
    bool has_leftovers = reader.rest.n_sizes > 0 || reader.rest.n_numbers > 0 || reader.rest.blob.len > 0;
    return reader.ran_out || has_leftovers ? malformed : NULL;
}

static const char *apply_batch(struct store *store, const ChangeBatch *batch, struct lookahead *lookahead,
                               uint64_t now_ms) {
    struct reader reader = {*batch, false};
    size_t keys_done = 0;
    for (size_t i = 0; i < batch->n_headers; i++) {
        struct change change = read_change(&reader, batch->headers[i]);
        if (!change_is_to_key(change.kind)) {
            store_apply(store, &change, NULL, now_ms);
            continue;
        }
        lookahead_reach(lookahead, store, keys_done + 1);
        struct key key = store_find(store, change.db, change.key, lookahead_hash(lookahead, keys_done++));
        if (!suits(&change, key.entry))
            return "a change does not fit the data here, so the copies have diverged";
        store_apply(store, &change, &key, now_ms);
    }
    return NULL;
}

static const char *replay_batch(struct store *store, struct bytes packed, uint64_t now_ms) {
    ChangeBatch *unpacked = change_batch__unpack(NULL, packed.size, (const uint8_t *)packed.data);
    if (unpacked == NULL)
        return malformed;
    ChangeBatch batch = *unpacked;
    uint8_t no_bytes = 0;
    if (batch.blob.len == 0)
        batch.blob.data = &no_bytes; /* protobuf-c gives NULL. */
    struct lookahead lookahead = {0};
    const char *fault = check_and_hash(store, &batch, &lookahead);
    if (fault == NULL)
        fault = apply_batch(store, &batch, &lookahead, now_ms);
    lookahead_release(&lookahead);
    change_batch__free_unpacked(unpacked, NULL);
    return fault;
}

const char *replay(struct store *store, struct bytes payload, uint64_t now_ms) {
    while (payload.size > 0) {
        uint32_t prefix;
        if (payload.size < sizeof prefix)
            return malformed;
        memcpy(&prefix, payload.data, sizeof prefix);
        struct bytes packed = {payload.data + sizeof prefix, le32toh(prefix)};
        if (packed.size > payload.size - sizeof prefix)
            return malformed;
        const char *fault = replay_batch(store, packed, now_ms);
        if (fault != NULL)
            return fault;
        payload = (struct bytes){packed.data + packed.size, payload.size - sizeof prefix - packed.size};
    }
    return NULL;
}
