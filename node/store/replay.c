#include "node/store/replay.h"

#include <endian.h>

#include "node/store/lookahead.h"
#include "node/store/recorder.h"
#include "node/store/values/value_kind.h"
#include "proto/changes.pb-c.h"

static const char malformed[] = "a batch of changes is malformed";

/* What is left of a batch's columns. */
struct reader {
    ChangeBatch rest;
    struct bytes last_key; /* NULL unless the last change edits a value. */
    unsigned last_db;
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
                            .db = (header & ~(uint32_t)HEADER_SAME_KEY) >> HEADER_DB_SHIFT};
    struct change_shape shape =
        change.kind < CHANGE_KIND_COUNT ? change_shape(change.kind) : (struct change_shape){0};
    enum change_parts parts = shape.parts;
    if (header & HEADER_SAME_KEY) {
        reader->ran_out |= !shape.edits || reader->last_key.data == NULL || reader->last_db != change.db;
        change.key = reader->last_key;
    } else if (parts & PART_KEY) {
        change.key = read_bytes(reader);
    }
    reader->last_key = shape.edits ? change.key : (struct bytes){0};
    reader->last_db = change.db;
    if (parts & PART_FIELD)
        change.field = read_bytes(reader);
    if (parts & PART_VALUE)
        change.value = read_bytes(reader);
    if (parts & PART_NUMBER)
        change.number = read_number(reader);
    if (parts & PART_COUNT)
        change.count = read_number(reader);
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
    return NULL;
}

/* Whether store_apply() may be given this change for the key as it stands. */
static bool suits(const struct change *change, const struct entry *entry) {
    struct change_shape shape = change_shape(change->kind);
    if (entry == NULL && !shape.creates)
        return false;
    if (change->kind == CHANGE_MOVE || change->kind == CHANGE_COPY)
        return change->number != change->db || !bytes_equal(change->key, change->field);
    if (!shape.edits)
        return true;
    const struct value_kind *kind = value_kind_of(shape.type);
    return (entry == NULL || entry->type == shape.type) &&
           (kind->accepts == NULL || kind->accepts(entry, change));
}

static const char *check_and_hash(const struct store *store, const ChangeBatch *batch,
                                  struct lookahead *lookahead) {
    struct reader reader = {.rest = *batch};
    for (size_t i = 0; i < batch->n_headers; i++) {
        struct change change = read_change(&reader, batch->headers[i]);
        const char *fault = fault_in(&change, store_database_count(store));
        if (fault != NULL)
            return fault;
        if (change_is_to_key(change.kind) && !(batch->headers[i] & HEADER_SAME_KEY))
            lookahead_add(lookahead, change.db, store_hash(store, change.key));
    }
    bool has_leftovers = reader.rest.n_sizes > 0 || reader.rest.n_numbers > 0 || reader.rest.blob.len > 0;
    return reader.ran_out || has_leftovers ? malformed : NULL;
}

static const char *apply_batch(struct store *store, const ChangeBatch *batch, struct lookahead *lookahead,
                               uint64_t now_ms) {
    struct reader reader = {.rest = *batch};
    size_t keys_done = 0;
    struct key key = {0};
    for (size_t i = 0; i < batch->n_headers; i++) {
        struct change change = read_change(&reader, batch->headers[i]);
        if (!change_is_to_key(change.kind)) {
            store_apply(store, &change, NULL, now_ms);
            continue;
        }
        if (!(batch->headers[i] & HEADER_SAME_KEY)) {
            lookahead_reach(lookahead, store, keys_done + 1);
            key = store_find(store, change.db, change.key, lookahead_hash(lookahead, keys_done++));
        }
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
