#include "node/rdb/value_reader.h"

#include <math.h>

#include "node/base/score.h"
#include "node/rdb/builder.h"
#include "node/rdb/format.h"
#include "node/rdb/sequence.h"
#include "node/rdb/stream.h"
#include "node/store/values/map.h"
#include "node/store/values/zset.h"

#define REPEATED "a member or field occurs twice"
#define BAD_SCORE "a score is not a number"

enum { LIST_NODE_SINGLE = 1, LIST_NODE_PACKED = 2 };
enum { TEXT_SCORE_NAN = 253, TEXT_SCORE_INFINITY = 254, TEXT_SCORE_MINUS_INFINITY = 255 };
enum { VALKEY_NO_DEADLINE = -1 };

struct reading {
    struct rdb_builder builder;
    struct rdb_input *input;
    enum rdb_type type;
    struct rdb_sequence elements;
    uint64_t earliest_unix_ms; /* Of the fields of a timed hash. */
};

static struct bytes read_name(struct reading *reading) {
    return rdb_sequence_string(&reading->elements, &reading->builder.name_room);
}

static struct bytes read_content(struct reading *reading) {
    return rdb_sequence_string(&reading->elements, &reading->builder.value_room);
}

static void append_to_list(struct rdb_builder *builder, struct bytes element) {
    rdb_build(builder,
              (struct change){.kind = CHANGE_LIST_INSERT, .value = element, .number = builder->change_count});
}

static void read_list_element(struct reading *reading) {
    append_to_list(&reading->builder, read_content(reading));
}

static void read_list_node(struct reading *reading) {
    struct rdb_builder *builder = &reading->builder;
    bool is_old = reading->type == RDB_LIST_OF_ZIPLISTS;
    uint64_t node = is_old ? LIST_NODE_PACKED : rdb_read_number(reading->input);
    if (node == LIST_NODE_SINGLE) {
        read_list_element(reading);
        return;
    }
    rdb_require(reading->input, node == LIST_NODE_PACKED, "a list has a part of an unknown kind");
    struct rdb_sequence packed = rdb_sequence_open(reading->input, is_old ? RDB_ZIPLIST : RDB_LISTPACK);
    while (rdb_sequence_has_next(&packed))
        append_to_list(builder, rdb_sequence_string(&packed, &builder->value_room));
    rdb_sequence_close(&packed);
}

static void add_to_map(struct rdb_builder *builder, struct change change) {
    if (rdb_build(builder, change))
        rdb_require(builder->input, map_count(builder->key.entry, NOTHING_DUE_MS) == builder->change_count,
                    REPEATED);
}

static void read_set_member(struct reading *reading) {
    add_to_map(&reading->builder, (struct change){.kind = CHANGE_SET_ADD, .field = read_name(reading)});
}

static double parse_score(struct rdb_input *input, struct bytes text) {
    double score = 0;
    rdb_require(input, text.size > 0 && score_parse_loosely(text, &score), BAD_SCORE);
    return score;
}

static double read_score(struct reading *reading) {
    struct rdb_input *input = reading->input;
    if (reading->type == RDB_ZSET)
        return zset_score_from_bits(rdb_read_unsigned(input, sizeof(double)));
    if (reading->type != RDB_ZSET_TEXT_SCORES)
        return parse_score(input, read_content(reading));
    unsigned size = rdb_read_byte(input);
    if (size < TEXT_SCORE_NAN)
        return parse_score(input, rdb_read_bytes(input, size));
    return size == TEXT_SCORE_INFINITY ? INFINITY : size == TEXT_SCORE_MINUS_INFINITY ? -INFINITY : NAN;
}

static void read_zset_member(struct reading *reading) {
    struct rdb_builder *builder = &reading->builder;
    struct bytes member = read_name(reading);
    double score = read_score(reading);
    rdb_require(reading->input, !isnan(score), BAD_SCORE);
    if (rdb_build(builder, (struct change){
                               .kind = CHANGE_ZSET_PUT, .field = member, .number = zset_score_bits(score)}))
        rdb_require(reading->input, zset_count(builder->key.entry) == builder->change_count, REPEATED);
}

static uint64_t field_deadline(struct reading *reading, int64_t unix_ms) {
    rdb_require(reading->input, unix_ms >= 0, "a field's deadline is out of range");
    return keyspace_deadline_from_unix(reading->builder.keyspace, unix_ms);
}

/* 0 is none, and 1 the earliest of the hash. */
static uint64_t read_leading_deadline(struct reading *reading) {
    uint64_t number = rdb_read_number(reading->input);
    if (number == 0)
        return DEADLINE_NONE;
    int64_t unix_ms;
    return field_deadline(
        reading, __builtin_add_overflow(reading->earliest_unix_ms, number - 1, &unix_ms) ? -1 : unix_ms);
}

static uint64_t read_trailing_deadline(struct reading *reading) {
    if (reading->type == RDB_VALKEY_TIMED_HASH) {
        int64_t unix_ms = rdb_read_signed(reading->input, RDB_TIME_BYTES);
        return unix_ms == VALKEY_NO_DEADLINE ? DEADLINE_NONE : field_deadline(reading, unix_ms);
    }
    int64_t unix_ms = rdb_sequence_integer(&reading->elements, &reading->builder.number_room);
    return unix_ms == 0 ? DEADLINE_NONE : field_deadline(reading, unix_ms);
}

static void read_hash_field(struct reading *reading) {
    struct change change = {.kind = CHANGE_HASH_PUT, .number = DEADLINE_NONE};
    if (reading->type == RDB_TIMED_HASH)
        change.number = read_leading_deadline(reading);
    change.field = read_name(reading);
    change.value = read_content(reading);
    if (reading->type == RDB_TIMED_HASH_LISTPACK || reading->type == RDB_VALKEY_TIMED_HASH)
        change.number = read_trailing_deadline(reading);
    add_to_map(&reading->builder, change);
}

static const struct collection_encoding {
    void (*read_element)(struct reading *reading);
    enum rdb_layout layout;
} collection_encodings[] = {
    [RDB_LIST] = {read_list_element, RDB_PLAIN},
    [RDB_LIST_ZIPLIST] = {read_list_element, RDB_ZIPLIST},
    [RDB_LIST_OF_ZIPLISTS] = {read_list_node, RDB_PLAIN},
    [RDB_LIST_OF_LISTPACKS] = {read_list_node, RDB_PLAIN},
    [RDB_SET] = {read_set_member, RDB_PLAIN},
    [RDB_SET_INTSET] = {read_set_member, RDB_INTSET},
    [RDB_SET_LISTPACK] = {read_set_member, RDB_LISTPACK},
    [RDB_ZSET] = {read_zset_member, RDB_PLAIN},
    [RDB_ZSET_TEXT_SCORES] = {read_zset_member, RDB_PLAIN},
    [RDB_ZSET_ZIPLIST] = {read_zset_member, RDB_ZIPLIST},
    [RDB_ZSET_LISTPACK] = {read_zset_member, RDB_LISTPACK},
    [RDB_HASH] = {read_hash_field, RDB_PLAIN},
    [RDB_HASH_ZIPLIST] = {read_hash_field, RDB_ZIPLIST},
    [RDB_HASH_LISTPACK] = {read_hash_field, RDB_LISTPACK},
    [RDB_VALKEY_TIMED_HASH] = {read_hash_field, RDB_PLAIN},
    [RDB_TIMED_HASH] = {read_hash_field, RDB_PLAIN},
    [RDB_TIMED_HASH_LISTPACK] = {read_hash_field, RDB_LISTPACK},
};

static bool is_collection(unsigned type) {
    return type < COUNT_OF(collection_encodings) && collection_encodings[type].read_element != NULL;
}

static void read_collection(struct reading *reading) {
    const struct collection_encoding *encoding = &collection_encodings[reading->type];
    if (reading->type == RDB_TIMED_HASH || reading->type == RDB_TIMED_HASH_LISTPACK)
        reading->earliest_unix_ms = rdb_read_unsigned(reading->input, RDB_TIME_BYTES);
    reading->elements = rdb_sequence_open(reading->input, encoding->layout);
    while (rdb_sequence_has_next(&reading->elements))
        encoding->read_element(reading);
    rdb_sequence_close(&reading->elements);
    rdb_require(reading->input, reading->builder.change_count > 0, "a collection is empty");
}

static bool require_known_type(struct rdb_input *input, unsigned type) {
    rdb_require(input, type != RDB_MODULE && type != RDB_MODULE_FIRST_DRAFT, "the value belongs to a module");
    bool is_of_its_family = type < RDB_VALKEY_TIMED_HASH ||
                            (type == RDB_VALKEY_TIMED_HASH) == (input->version == RDB_VERSION_VALKEY_9);
    return rdb_require(input,
                       is_of_its_family && (type == RDB_STRING || is_collection(type) || rdb_is_stream(type)),
                       "the value is of a type that lapse lacks");
}

/* Returns the key as it then is. */
static struct key read_value(struct rdb_builder builder, unsigned type) {
    if (!require_known_type(builder.input, type))
        return builder.key;
    builder.start_size = builder.input->rest.size;
    struct reading reading = {.builder = builder, .input = builder.input, .type = type};
    if (is_collection(type)) {
        read_collection(&reading);
    } else if (rdb_is_stream(type)) {
        rdb_read_stream(&reading.builder, type);
    } else {
        struct bytes text = rdb_read_string(reading.input, &reading.builder.value_room);
        rdb_build(&reading.builder,
                  (struct change){.kind = CHANGE_SET_STRING, .value = text, .number = DEADLINE_NONE});
    }
    rdb_builder_release(&reading.builder);
    return reading.builder.key;
}

void rdb_check_value(struct rdb_input *input, unsigned type, struct keyspace *keyspace) {
    read_value((struct rdb_builder){.input = input, .keyspace = keyspace, .is_rehearsal = true}, type);
}

void rdb_read_value(struct rdb_input *input, unsigned type, struct keyspace *keyspace, struct key *key,
                    enum cause cause) {
    *key = read_value((struct rdb_builder){.input = input, .keyspace = keyspace, .key = *key, .cause = cause},
                      type);
}
