/* The input is parts that a primary might send, which meet one store in turn:
 *
 *   f  the message of a frame
 *   p  a payload of changes
 *   b  one batch, which gets its size here
 *   c  a change: a struct sketch, a field, "=" and a value. It is encoded here, since a mutation of a batch's
 *      columns seldom leaves them in step.
 */
#include <assert.h>
#include <endian.h>

#include "node/store/recorder.h"
#include "replication/frame.h"
#include "tests/fuzz/input.h"
#include "tests/fuzz/stores.h"
#include "tests/fuzz/targets.h"

/* Enough for each type to outgrow its entry, and to take more than one chunk of a snapshot. */
enum { MAX_MADE_BYTES = 160 * 1024, CHANGE_COST_BYTES = 128, PADDING_UNIT_BYTES = 64 };

struct sketch {
    uint8_t kind, cause, db, key;
    uint8_t repeats; /* Each has a field of its own, and its number is one step further. */
    int8_t step;
    uint8_t field_padding, value_padding;
    uint64_t number, count;
};

struct replica {
    struct store *store;
    size_t made_bytes;
};

/* Leaves the frame's encoding in the output. */
static bool pass_on(struct bytes message, struct spool *output) {
    struct frame frame;
    if (!frame_decode((const uint8_t *)message.data, (struct frame_sizes){.message = message.size}, &frame))
        return false;
    assert(frame_name(frame.kind) != NULL);
    frame_encode(&frame, output);
    assert(frame_read_prefix(output->data).message == output->size - FRAME_PREFIX_BYTES);
    return true;
}

static struct bytes message_in(const struct spool *frame) {
    return (struct bytes){(const char *)frame->data + FRAME_PREFIX_BYTES, frame->size - FRAME_PREFIX_BYTES};
}

static void receive_frame(struct bytes message) {
    struct spool first = {0}, second = {0};
    if (pass_on(message, &first)) {
        bool is_sound = pass_on(message_in(&first), &second);
        assert(is_sound && bytes_equal(message_in(&second), message_in(&first)));
    }
    spool_release(&first);
    spool_release(&second);
}

static void receive_batch(struct replica *replica, struct bytes batch) {
    struct buffer payload = {0};
    *BUFFER_PUSH(&payload, uint32_t) = htole32((uint32_t)batch.size);
    buffer_append(&payload, batch);
    struct bytes copy = exact_copy(buffer_bytes(&payload));
    fuzz_replay(replica->store, copy);
    exact_release(copy);
    buffer_release(&payload);
}

static struct bytes padded(struct bytes text, size_t padding, struct buffer *room) {
    room->size = 0;
    buffer_append(room, text);
    memset(buffer_extend(room, padding * PADDING_UNIT_BYTES), 0, padding * PADDING_UNIT_BYTES);
    return buffer_bytes(room);
}

static void receive_change(struct replica *replica, struct bytes text) {
    struct sketch sketch;
    input_take(&text, &sketch, sizeof sketch);
    if (sketch.kind >= CHANGE_KIND_COUNT)
        return;
    struct buffer field = {0}, value = {0};
    struct change change = {.kind = sketch.kind,
                            .cause = sketch.cause,
                            .db = sketch.db,
                            .key = {(const char *)&sketch.key, sizeof sketch.key},
                            .number = le64toh(sketch.number),
                            .count = le64toh(sketch.count)};
    change.field = padded(input_take_until(&text, BYTES("=")), sketch.field_padding, &field);
    change.value = padded(text, sketch.value_padding, &value);
    struct recorder recorder = {0};
    for (unsigned i = 0; i <= sketch.repeats && replica->made_bytes < MAX_MADE_BYTES; i++) {
        recorder_add(&recorder, &change);
        replica->made_bytes += CHANGE_COST_BYTES + field.size + value.size;
        change.number += (uint64_t)sketch.step;
        if (field.size > 0 && !change_is_to_group(change.kind))
            field.data[field.size - 1] = (char)(field.data[field.size - 1] + 1);
    }
    size_t bytes_before = store_bytes(replica->store);
    if (fuzz_replay(replica->store, recorder_take(&recorder)) != NULL && sketch.repeats == 0)
        assert(store_bytes(replica->store) == bytes_before);
    if (change.kind == CHANGE_COPY && store_bytes(replica->store) > bytes_before)
        replica->made_bytes += store_bytes(replica->store) - bytes_before;
    recorder_release(&recorder);
    buffer_release(&field);
    buffer_release(&value);
}

int fuzz_link(const char *data, size_t size) {
    struct hasher hasher;
    struct replica replica = {.store = fuzz_store_create(&hasher, 1)};
    struct bytes input = {data, size};
    for (struct part part; input_take_part(&input, &part);) {
        struct bytes body = exact_copy(part.body);
        if (part.letter == 'f')
            receive_frame(body);
        else if (part.letter == 'p')
            fuzz_replay(replica.store, body);
        else if (part.letter == 'b')
            receive_batch(&replica, body);
        else if (part.letter == 'c')
            receive_change(&replica, body);
        exact_release(body);
    }
    check_store(replica.store);
    store_destroy(replica.store);
    return 0;
}
