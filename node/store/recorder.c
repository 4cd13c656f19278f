#include "node/store/recorder.h"

#include <endian.h>

#include "proto/changes.pb-c.h"

/* A batch this large is closed, which keeps it in the cache while it is packed and unpacked. */
static const size_t batch_bytes = 128 * KILOBYTE;
static const size_t batch_changes = 4096;
static const size_t kept_bytes = MEGABYTE;

void recorder_discard(struct recorder *recorder) {
    buffer_release(&recorder->headers);
    buffer_release(&recorder->numbers);
    buffer_release(&recorder->sizes);
    buffer_release(&recorder->blob);
    buffer_release(&recorder->payload);
    recorder->has_last_key = false;
}

void recorder_release(struct recorder *recorder) {
    recorder_discard(recorder);
    buffer_release(&recorder->taken);
}

static void close_batch(struct recorder *recorder) {
    ChangeBatch batch = CHANGE_BATCH__INIT;
    batch.n_headers = BUFFER_COUNT(&recorder->headers, uint32_t);
    batch.headers = BUFFER_ITEMS(&recorder->headers, uint32_t);
    batch.n_numbers = BUFFER_COUNT(&recorder->numbers, uint64_t);
    batch.numbers = BUFFER_ITEMS(&recorder->numbers, uint64_t);
    batch.n_sizes = BUFFER_COUNT(&recorder->sizes, uint32_t);
    batch.sizes = BUFFER_ITEMS(&recorder->sizes, uint32_t);
    batch.blob = (ProtobufCBinaryData){recorder->blob.size, BUFFER_ITEMS(&recorder->blob, uint8_t)};

    size_t size = change_batch__get_packed_size(&batch);
    uint32_t prefix = htole32((uint32_t)size);
    uint8_t *room = buffer_extend(&recorder->payload, sizeof prefix + size);
    change_batch__pack(&batch, mempcpy(room, &prefix, sizeof prefix));

    recorder->headers.size = recorder->numbers.size = recorder->sizes.size = 0;
    buffer_reset(&recorder->blob, kept_bytes);
    recorder->has_last_key = false;
}

static void add_bytes(struct recorder *recorder, struct bytes bytes) {
    *BUFFER_PUSH(&recorder->sizes, uint32_t) = (uint32_t)bytes.size;
    buffer_append(&recorder->blob, bytes);
}

/* A command on a collection makes a change per element, and a long key must not be repeated for each. */
static bool repeats_key(struct recorder *recorder, const struct change *change, bool edits) {
    bool repeats = edits && recorder->has_last_key && change->db == recorder->last_db &&
                   bytes_equal(change->key, (struct bytes){recorder->blob.data + recorder->last_key_at,
                                                           recorder->last_key_size});
    recorder->has_last_key = edits;
    if (edits && !repeats) {
        recorder->last_key_at = recorder->blob.size;
        recorder->last_key_size = change->key.size;
        recorder->last_db = change->db;
    }
    return repeats;
}

void recorder_add(struct recorder *recorder, const struct change *change) {
    if (UNLIKELY(recorder->divert != NULL)) {
        recorder->diverted_bytes += sizeof change->number + change->field.size + change->value.size;
        recorder->divert(recorder->divert_context, change);
        return;
    }
    struct change_shape shape = change_shape(change->kind);
    enum change_parts parts = shape.parts;
    bool is_same_key = repeats_key(recorder, change, shape.edits);
    *BUFFER_PUSH(&recorder->headers, uint32_t) = change->kind | change->cause << HEADER_CAUSE_SHIFT |
                                                 change->db << HEADER_DB_SHIFT |
                                                 (is_same_key ? HEADER_SAME_KEY : 0);
    if ((parts & PART_KEY) && !is_same_key)
        add_bytes(recorder, change->key);
    if (parts & PART_FIELD)
        add_bytes(recorder, change->field);
    if (parts & PART_VALUE)
        add_bytes(recorder, change->value);
    if (parts & PART_NUMBER)
        *BUFFER_PUSH(&recorder->numbers, uint64_t) = change->number;
    if (parts & PART_COUNT)
        *BUFFER_PUSH(&recorder->numbers, uint64_t) = change->count;
    /* A key that fills a batch by itself would otherwise be repeated in each. */
    if (recorder->blob.size >= batch_bytes + (shape.edits ? 2 * change->key.size : 0) ||
        BUFFER_COUNT(&recorder->headers, uint32_t) == batch_changes)
        close_batch(recorder);
}

size_t recorder_size(const struct recorder *recorder) {
    return recorder->payload.size + recorder->headers.size + recorder->numbers.size + recorder->sizes.size +
           recorder->blob.size + recorder->diverted_bytes;
}

struct bytes recorder_take(struct recorder *recorder) {
    if (recorder->headers.size > 0)
        close_batch(recorder);
    struct buffer spare = recorder->taken;
    buffer_reset(&spare, kept_bytes);
    recorder->taken = recorder->payload;
    recorder->payload = spare;
    return buffer_bytes(&recorder->taken);
}
