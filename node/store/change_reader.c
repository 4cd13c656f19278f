#include "node/store/change_reader.h"

#include <endian.h>

#include "node/store/recorder.h"

static struct bytes read_bytes(struct change_reader *reader) {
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

static uint64_t read_number(struct change_reader *reader) {
    if (reader->rest.n_numbers == 0) {
        reader->ran_out = true;
        return 0;
    }
    reader->rest.n_numbers--;
    return *reader->rest.numbers++;
}

static inline struct change read_change(struct change_reader *reader, uint32_t header) {
    struct change change = {.kind = (uint8_t)header,
                            .cause = (uint8_t)(header >> HEADER_CAUSE_SHIFT),
                            .db = (header & ~(uint32_t)HEADER_SAME_KEY) >> HEADER_DB_SHIFT};
    struct change_shape shape =
        change.kind < CHANGE_KIND_COUNT ? change_shape(change.kind) : (struct change_shape){0};
    enum change_parts parts = shape.parts;
    reader->repeats_key = (header & HEADER_SAME_KEY) != 0;
    if (reader->repeats_key) {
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

bool change_reader_next(struct change_reader *reader, struct change *change) {
    if (reader->rest.n_headers == 0)
        return false;
    reader->rest.n_headers--;
    *change = read_change(reader, *reader->rest.headers++);
    return true;
}

bool change_reader_is_spent(const struct change_reader *reader) {
    const ChangeBatch *rest = &reader->rest;
    return !reader->ran_out && rest->n_sizes == 0 && rest->n_numbers == 0 && rest->blob.len == 0;
}

static const char *visit_batch(struct bytes packed, batch_visitor *visit, void *context) {
    ChangeBatch *unpacked = change_batch__unpack(NULL, packed.size, (const uint8_t *)packed.data);
    if (unpacked == NULL)
        return MALFORMED_BATCH;
    struct change_reader reader = {.rest = *unpacked};
    uint8_t no_bytes = 0;
    if (reader.rest.blob.len == 0)
        reader.rest.blob.data = &no_bytes; /* protobuf-c gives NULL. */
    const char *fault = visit(context, reader);
    change_batch__free_unpacked(unpacked, NULL);
    return fault;
}

const char *payload_visit_batches(struct bytes payload, batch_visitor *visit, void *context) {
    while (payload.size > 0) {
        uint32_t prefix;
        if (payload.size < sizeof prefix)
            return MALFORMED_BATCH;
        memcpy(&prefix, payload.data, sizeof prefix);
        struct bytes packed = {payload.data + sizeof prefix, le32toh(prefix)};
        if (packed.size > payload.size - sizeof prefix)
            return MALFORMED_BATCH;
        const char *fault = visit_batch(packed, visit, context);
        if (fault != NULL)
            return fault;
        payload = (struct bytes){packed.data + packed.size, payload.size - sizeof prefix - packed.size};
    }
    return NULL;
}
