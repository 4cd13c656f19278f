#include "node/rdb/payload.h"

#include <assert.h>

#include "node/rdb/crc64.h"
#include "node/rdb/format.h"
#include "node/rdb/output.h"
#include "node/rdb/stream.h"
#include "node/rdb/value_reader.h"
#include "node/store/values/hash.h"
#include "node/store/values/list.h"
#include "node/store/values/string.h"
#include "node/store/values/zset.h"

struct writing {
    struct buffer out;
    const struct keyspace *keyspace; /* For a timed hash. */
    uint64_t now_ms;
    enum rdb_type type;
    int64_t earliest_unix_ms; /* Of the fields of a timed hash. */
};

static const enum rdb_type types[VALUE_TYPE_COUNT] = {
    [VALUE_STRING] = RDB_STRING, [VALUE_LIST] = RDB_LIST, [VALUE_SET] = RDB_SET,
    [VALUE_ZSET] = RDB_ZSET,     [VALUE_HASH] = RDB_HASH, [VALUE_STREAM] = RDB_STREAM_2,
};

static enum rdb_type type_for(const struct entry *entry, uint64_t now_ms) {
    bool is_timed = entry->has_timed_fields && hash_next_deadline_ms(entry, now_ms) != DEADLINE_NONE;
    return is_timed ? RDB_TIMED_HASH : types[entry->type];
}

static enum rdb_version version_for(enum rdb_type type) {
    if (type == RDB_STREAM_2)
        return RDB_VERSION_REDIS_7_0;
    return type == RDB_TIMED_HASH ? RDB_VERSION_REDIS_7_4 : RDB_VERSION_REDIS_5;
}

static void write_list(struct buffer *out, const struct entry *entry) {
    rdb_write_number(out, list_length(entry));
    struct list_iterator iterator = list_iterate(entry, 0);
    for (struct element element; list_next(&iterator, &element);)
        rdb_write_string(out, element.text);
}

static bool write_zset_member(void *out, struct bytes member, double score) {
    rdb_write_string(out, member);
    rdb_write_unsigned(out, zset_score_bits(score), sizeof score);
    return true;
}

static bool write_field(void *context, const struct field *field) {
    struct writing *writing = context;
    if (writing->type == RDB_TIMED_HASH) {
        int64_t later_ms =
            keyspace_unix_from_deadline(writing->keyspace, field->deadline_ms) - writing->earliest_unix_ms;
        rdb_write_number(&writing->out, field->deadline_ms != DEADLINE_NONE ? (uint64_t)later_ms + 1 : 0);
    }
    rdb_write_string(&writing->out, field->name.text);
    if (writing->type != RDB_SET)
        rdb_write_string(&writing->out, field->value.text);
    return true;
}

static void write_map(struct writing *writing, const struct entry *entry) {
    uint64_t now_ms = writing->now_ms;
    if (writing->type == RDB_TIMED_HASH) {
        writing->earliest_unix_ms =
            keyspace_unix_from_deadline(writing->keyspace, hash_next_deadline_ms(entry, now_ms));
        rdb_write_unsigned(&writing->out, (uint64_t)writing->earliest_unix_ms, RDB_TIME_BYTES);
    }
    rdb_write_number(&writing->out, map_count(entry, now_ms));
    map_each(entry, now_ms, write_field, writing);
}

static void write_value(struct writing *writing, const struct entry *entry) {
    switch (writing->type) {
    case RDB_STRING:
        rdb_write_string(&writing->out, entry_string(entry));
        break;
    case RDB_LIST:
        write_list(&writing->out, entry);
        break;
    case RDB_ZSET:
        rdb_write_number(&writing->out, zset_count(entry));
        zset_visit_all(entry, write_zset_member, &writing->out);
        break;
    case RDB_STREAM_2:
        rdb_write_stream(&writing->out, entry);
        break;
    default:
        write_map(writing, entry);
    }
}

static struct buffer write_payload(struct writing writing, const struct entry *entry) {
    rdb_write_byte(&writing.out, writing.type);
    write_value(&writing, entry);
    rdb_write_unsigned(&writing.out, version_for(writing.type), RDB_VERSION_BYTES);
    rdb_write_unsigned(&writing.out, crc64(buffer_bytes(&writing.out)), RDB_CHECKSUM_BYTES);
    return writing.out;
}

struct buffer rdb_payload_write(const struct keyspace *keyspace, const struct entry *entry) {
    uint64_t now_ms = keyspace->now_ms;
    return write_payload(
        (struct writing){.keyspace = keyspace, .now_ms = now_ms, .type = type_for(entry, now_ms)}, entry);
}

struct buffer rdb_payload_write_lasting(const struct entry *entry, uint64_t moment_ms) {
    return write_payload((struct writing){.now_ms = moment_ms, .type = types[entry->type]}, entry);
}

bool rdb_payload_open(struct bytes payload, struct rdb_input *input) {
    if (payload.size < RDB_VERSION_BYTES + RDB_CHECKSUM_BYTES)
        return false;
    struct rdb_input whole = {.rest = payload};
    *input = (struct rdb_input){
        .rest = rdb_read_bytes(&whole, payload.size - RDB_VERSION_BYTES - RDB_CHECKSUM_BYTES)};
    input->version = (unsigned)rdb_read_unsigned(&whole, RDB_VERSION_BYTES);
    return rdb_version_is_known(input->version) &&
           rdb_read_unsigned(&whole, RDB_CHECKSUM_BYTES) ==
               crc64((struct bytes){payload.data, payload.size - RDB_CHECKSUM_BYTES});
}

bool rdb_payload_check(struct rdb_input input, struct keyspace *keyspace) {
    rdb_check_value(&input, rdb_read_byte(&input), keyspace);
    return rdb_is_sound(&input) && input.rest.size == 0;
}

void rdb_payload_restore(struct rdb_input input, struct keyspace *keyspace, struct key *key) {
    rdb_read_value(&input, rdb_read_byte(&input), keyspace, key, CAUSE_RESTORE);
    assert(rdb_is_sound(&input));
}
