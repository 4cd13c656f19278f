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
}

static void add_bytes(struct recorder *recorder, struct bytes bytes) {
    *BUFFER_PUSH(&recorder->sizes, uint32_t) = (uint32_t)bytes.size;
    buffer_append(&recorder->blob, bytes);
}

void recorder_add(struct recorder *recorder, const struct change *change) {
    *BUFFER_PUSH(&recorder->headers, uint32_t) =
        change->kind | change->cause << HEADER_CAUSE_SHIFT | change->db << HEADER_DB_SHIFT;
    enum change_parts parts = change_parts(change->kind);
    if (parts & PART_KEY)
        add_bytes(recorder, change->key);
    if (parts & PART_FIELD)
        add_bytes(recorder, change->field);
    if (parts & PART_VALUE)
        add_bytes(recorder, change->value);
    if (parts & PART_NUMBER)
        *BUFFER_PUSH(&recorder->numbers, uint64_t) = change->number;
    if (recorder->blob.size >= batch_bytes || BUFFER_COUNT(&recorder->headers, uint32_t) == batch_changes)
        close_batch(recorder);
}

size_t recorder_size(const struct recorder *recorder) {
    return recorder->payload.size + recorder->headers.size + recorder->numbers.size + recorder->sizes.size +
           recorder->blob.size;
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
