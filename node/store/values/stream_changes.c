#include "node/store/values/stream_changes.h"

#include <endian.h>

enum { MAX_SIZE_VARINT_BYTES = 5 };

void packed_words_append(struct buffer *words, struct bytes word) {
    char *room = buffer_reserve(words, VARINT_MAX_BYTES + word.size);
    words->size += (size_t)(packed_words_write(room, word) - room);
}

struct bytes packed_words_take(struct bytes *words) {
    uint64_t size;
    const char *data = varint_read(words->data, &size);
    *words = (struct bytes){data + size, words->size - (size_t)(data - words->data) - size};
    return (struct bytes){data, size};
}

static bool starts_with_word(struct bytes words) {
    for (size_t i = 0; i < words.size && i < MAX_SIZE_VARINT_BYTES; i++) {
        if (!(words.data[i] & 0x80)) {
            uint64_t size;
            varint_read(words.data, &size);
            return size < words.size - i;
        }
    }
    return false;
}

size_t packed_words_count(struct bytes words) {
    size_t count = 0;
    for (; starts_with_word(words); count++)
        packed_words_take(&words);
    return words.size == 0 ? count : 0;
}

static struct change change_with(enum change_kind kind, struct bytes group, struct stream_id id,
                                 const struct buffer *value) {
    return (struct change){
        .kind = kind, .field = group, .value = buffer_bytes(value), .number = id.ms, .count = id.sequence};
}

static void write_numbers(struct buffer *scratch, const uint64_t *numbers, size_t count) {
    scratch->size = 0;
    for (size_t i = 0; i < count; i++)
        *BUFFER_PUSH(scratch, uint64_t) = htole64(numbers[i]);
}

/* Takes them off the front. */
static bool read_numbers(struct bytes *value, uint64_t *numbers, size_t count) {
    size_t size = count * sizeof *numbers;
    if (value->size < size)
        return false;
    memcpy(numbers, value->data, size);
    for (size_t i = 0; i < count; i++)
        numbers[i] = le64toh(numbers[i]);
    *value = (struct bytes){value->data + size, value->size - size};
    return true;
}

struct change stream_state_change(const struct stream_state *state, struct buffer *scratch) {
    const uint64_t numbers[] = {state->max_deleted_id.ms, state->max_deleted_id.sequence, state->added_count};
    write_numbers(scratch, numbers, COUNT_OF(numbers));
    return change_with(CHANGE_STREAM_SET_STATE, (struct bytes){0}, state->last_id, scratch);
}

bool stream_read_state(const struct change *change, struct stream_state *state) {
    struct bytes rest = change->value;
    uint64_t numbers[3] = {0};
    bool is_whole = read_numbers(&rest, numbers, COUNT_OF(numbers)) && rest.size == 0;
    *state = (struct stream_state){stream_change_id(change), {numbers[0], numbers[1]}, numbers[2]};
    return is_whole;
}

struct change stream_group_change(struct bytes group, struct stream_id last_id, int64_t read_count,
                                  struct buffer *scratch) {
    write_numbers(scratch, &(uint64_t){(uint64_t)read_count}, 1);
    return change_with(CHANGE_GROUP_PUT, group, last_id, scratch);
}

bool stream_read_group(const struct change *change, int64_t *read_count) {
    struct bytes rest = change->value;
    uint64_t number = 0;
    bool is_whole = read_numbers(&rest, &number, 1) && rest.size == 0;
    *read_count = (int64_t)number;
    return is_whole;
}

struct change stream_consumer_change(struct bytes group, struct bytes consumer, int64_t seen_ms,
                                     int64_t active_ms) {
    return (struct change){.kind = CHANGE_CONSUMER_PUT,
                           .field = group,
                           .value = consumer,
                           .number = (uint64_t)seen_ms,
                           .count = (uint64_t)active_ms};
}

struct change stream_pending_change(struct bytes group, const struct stream_delivery *delivery,
                                    struct buffer *scratch) {
    const uint64_t numbers[] = {(uint64_t)delivery->delivered_ms, (uint64_t)delivery->delivery_count};
    write_numbers(scratch, numbers, COUNT_OF(numbers));
    buffer_append(scratch, delivery->consumer);
    return change_with(CHANGE_PENDING_PUT, group, delivery->id, scratch);
}

bool stream_read_pending(const struct change *change, struct stream_delivery *delivery) {
    struct bytes rest = change->value;
    uint64_t numbers[2] = {0};
    bool is_whole = read_numbers(&rest, numbers, COUNT_OF(numbers));
    *delivery =
        (struct stream_delivery){stream_change_id(change), rest, (int64_t)numbers[0], (int64_t)numbers[1]};
    return is_whole;
}
