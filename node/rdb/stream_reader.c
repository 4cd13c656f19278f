#include <stdlib.h>

#include "node/rdb/sequence.h"
#include "node/rdb/stream.h"
#include "node/store/values/stream_changes.h"

#define BAD_ITEMS "a stream's entries are malformed"
#define BAD_GROUP "a consumer group is malformed"

struct reading {
    struct rdb_builder *builder;
    struct rdb_input *input;
    enum rdb_type type;
    struct stream_id top_id;
    uint64_t length;
    struct buffer block_names, names, values; /* Packed words. */
    struct buffer deliveries;                 /* Of the present group: struct stream_delivery, by id. */
    struct buffer scratch;
};

struct block {
    struct rdb_sequence elements;
    struct stream_id base_id;
    int64_t name_count;
};

static struct stream_id read_id(struct rdb_input *input) {
    uint64_t ms = rdb_read_number(input);
    return (struct stream_id){ms, rdb_read_number(input)};
}

static struct stream_id read_raw_id(struct rdb_input *input) {
    uint64_t ms = rdb_read_big_endian(input, sizeof ms);
    return (struct stream_id){ms, rdb_read_big_endian(input, sizeof ms)};
}

static int64_t read_integer(struct reading *reading, struct block *block) {
    return rdb_sequence_integer(&block->elements, &reading->scratch);
}

static void read_word(struct reading *reading, struct block *block, struct buffer *words) {
    packed_words_append(words, rdb_sequence_string(&block->elements, &reading->scratch));
}

/* Returns whether it is live. */
static bool read_item(struct reading *reading, struct block *block) {
    struct rdb_input *input = reading->input;
    int64_t flags = read_integer(reading, block);
    struct stream_id id = block->base_id;
    id.ms += (uint64_t)read_integer(reading, block);
    id.sequence += (uint64_t)read_integer(reading, block);
    bool has_own_names = !(flags & RDB_ITEM_HAS_BLOCK_NAMES);
    int64_t field_count = has_own_names ? read_integer(reading, block) : block->name_count;
    reading->names.size = reading->values.size = 0;
    for (int64_t i = 0; i < field_count && rdb_is_sound(input); i++) {
        if (has_own_names)
            read_word(reading, block, &reading->names);
        read_word(reading, block, &reading->values);
    }
    read_integer(reading, block);
    if (flags & RDB_ITEM_IS_DELETED)
        return false;
    struct stream_item item = {id, buffer_bytes(has_own_names ? &reading->names : &reading->block_names),
                               buffer_bytes(&reading->values)};
    rdb_require(input, field_count > 0 && stream_id_is_before(reading->top_id, id), BAD_ITEMS);
    reading->top_id = id;
    return rdb_build(reading->builder, stream_add_change(&item));
}

static void read_block(struct reading *reading) {
    struct rdb_input *input = reading->input;
    struct rdb_input base = {.rest = rdb_read_string(input, &reading->scratch)};
    rdb_require(input, base.rest.size == RDB_RAW_ID_BYTES, BAD_ITEMS);
    struct block block = {.base_id = read_raw_id(&base)};
    block.elements = rdb_sequence_open(input, RDB_LISTPACK);
    int64_t claimed_count = read_integer(reading, &block);
    read_integer(reading, &block);
    block.name_count = read_integer(reading, &block);
    reading->block_names.size = 0;
    for (int64_t i = 0; i < block.name_count && rdb_is_sound(input); i++)
        read_word(reading, &block, &reading->block_names);
    rdb_require(input, read_integer(reading, &block) == 0, BAD_ITEMS);
    int64_t live_count = 0;
    while (rdb_sequence_has_next(&block.elements))
        live_count += read_item(reading, &block);
    rdb_require(input, live_count == claimed_count, BAD_ITEMS);
    reading->length += (uint64_t)live_count;
    rdb_sequence_close(&block.elements);
}

static void read_state(struct reading *reading) {
    struct rdb_input *input = reading->input;
    rdb_require(input, rdb_read_number(input) == reading->length, BAD_ITEMS);
    struct stream_state state = {.last_id = read_id(input), .added_count = reading->length};
    if (reading->type >= RDB_STREAM_2) {
        read_id(input); /* The first. */
        state.max_deleted_id = read_id(input);
        state.added_count = rdb_read_number(input);
    }
    bool counts_all = state.added_count >= reading->length && state.added_count <= INT64_MAX;
    rdb_require(input, counts_all && !stream_id_is_before(state.last_id, reading->top_id), BAD_ITEMS);
    rdb_build(reading->builder, stream_state_change(&state, &reading->scratch));
}

static int compare_deliveries(const void *a, const void *b) {
    struct stream_id first = ((const struct stream_delivery *)a)->id;
    struct stream_id second = ((const struct stream_delivery *)b)->id;
    return stream_id_is_before(second, first) - stream_id_is_before(first, second);
}

static void read_deliveries(struct reading *reading) {
    struct rdb_input *input = reading->input;
    reading->deliveries.size = 0;
    uint64_t count = rdb_read_number(input);
    for (uint64_t i = 0; i < count && rdb_is_sound(input); i++) {
        struct stream_delivery *delivery = BUFFER_PUSH(&reading->deliveries, struct stream_delivery);
        *delivery = (struct stream_delivery){.id = read_raw_id(input)};
        delivery->delivered_ms = rdb_read_signed(input, RDB_TIME_BYTES);
        delivery->delivery_count = (int64_t)rdb_read_number(input);
        bool is_in_order = i == 0 || compare_deliveries(delivery - 1, delivery) < 0;
        rdb_require(input, is_in_order && delivery->delivered_ms >= 0 && delivery->delivery_count >= 0,
                    BAD_GROUP);
    }
}

/* The ids of so many of the group's deliveries follow, which have no consumer yet. */
static void assign_deliveries(struct reading *reading, struct bytes group, struct bytes consumer,
                              uint64_t count) {
    struct rdb_input *input = reading->input;
    size_t known_count = BUFFER_COUNT(&reading->deliveries, struct stream_delivery);
    rdb_require(input, count <= known_count, BAD_GROUP);
    for (; count > 0 && rdb_is_sound(input); count--) {
        struct stream_delivery wanted = {.id = read_raw_id(input)};
        struct stream_delivery *delivery =
            bsearch(&wanted, reading->deliveries.data, known_count, sizeof wanted, compare_deliveries);
        if (delivery == NULL || delivery->consumer.data != NULL) {
            rdb_require(input, false, BAD_GROUP);
            return;
        }
        delivery->consumer = consumer;
        rdb_build(reading->builder, stream_pending_change(group, delivery, &reading->scratch));
    }
}

static const struct stream_group *find_group(const struct reading *reading, struct bytes name) {
    return stream_find_group(stream_of(reading->builder->key.entry), name);
}

static void read_consumer(struct reading *reading, struct bytes group) {
    struct rdb_input *input = reading->input;
    struct bytes name = rdb_read_string(input, &reading->builder->value_room);
    int64_t seen_ms = rdb_read_signed(input, RDB_TIME_BYTES);
    int64_t active_ms = reading->type >= RDB_STREAM_3 ? rdb_read_signed(input, RDB_TIME_BYTES) : seen_ms;
    bool is_new = stream_find_consumer(find_group(reading, group), name) == NULL;
    rdb_require(input, is_new && seen_ms >= 0 && active_ms >= STREAM_UNKNOWN, BAD_GROUP);
    rdb_build(reading->builder, stream_consumer_change(group, name, seen_ms, active_ms));
    assign_deliveries(reading, group, name, rdb_read_number(input));
}

/* A pending item needs a consumer here. Redis shows these under the empty name too. */
static void read_released_deliveries(struct reading *reading, struct bytes group) {
    uint64_t count = rdb_read_number(reading->input);
    if (count > 0 && stream_find_consumer(find_group(reading, group), BYTES("")) == NULL)
        rdb_build(reading->builder, stream_consumer_change(group, BYTES(""), 0, STREAM_UNKNOWN));
    assign_deliveries(reading, group, BYTES(""), count);
}

static void read_group(struct reading *reading) {
    struct rdb_input *input = reading->input;
    struct bytes name = rdb_read_string(input, &reading->builder->name_room);
    struct stream_id last_id = read_id(input);
    int64_t read_count = reading->type >= RDB_STREAM_2 ? (int64_t)rdb_read_number(input) : STREAM_UNKNOWN;
    rdb_require(input, find_group(reading, name) == NULL && read_count >= STREAM_UNKNOWN, BAD_GROUP);
    if (!rdb_build(reading->builder, stream_group_change(name, last_id, read_count, &reading->scratch)))
        return;
    read_deliveries(reading);
    for (uint64_t left = rdb_read_number(input); left > 0 && rdb_is_sound(input); left--)
        read_consumer(reading, name);
    if (reading->type >= RDB_STREAM_5)
        read_released_deliveries(reading, name);
    size_t assigned_count = rank_tree_count(&find_group(reading, name)->pending);
    rdb_require(input, assigned_count == BUFFER_COUNT(&reading->deliveries, struct stream_delivery),
                BAD_GROUP);
}

/* Two settings, each producer's recent ids, and two counters. */
static void skip_idempotence(struct reading *reading) {
    struct rdb_input *input = reading->input;
    rdb_skip_numbers(input, 2);
    for (uint64_t producers = rdb_read_number(input); producers > 0 && rdb_is_sound(input); producers--) {
        rdb_read_string(input, &reading->scratch);
        for (uint64_t left = rdb_read_number(input); left > 0 && rdb_is_sound(input); left--) {
            rdb_read_string(input, &reading->scratch);
            read_id(input);
        }
    }
    rdb_skip_numbers(input, 2);
}

void rdb_read_stream(struct rdb_builder *builder, enum rdb_type type) {
    struct rdb_input *input = builder->input;
    struct reading reading = {.builder = builder, .input = input, .type = type};
    for (uint64_t left = rdb_read_number(input); left > 0 && rdb_is_sound(input); left--)
        read_block(&reading);
    read_state(&reading);
    for (uint64_t left = rdb_read_number(input); left > 0 && rdb_is_sound(input); left--)
        read_group(&reading);
    if (type >= RDB_STREAM_4)
        skip_idempotence(&reading);
    buffer_release(&reading.block_names);
    buffer_release(&reading.names);
    buffer_release(&reading.values);
    buffer_release(&reading.deliveries);
    buffer_release(&reading.scratch);
}
