#include "replication/frame.h"

#include <endian.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "replication/wire.h"

/* A message that needs more than this is not one of ours. */
struct arena {
    alignas(max_align_t) uint8_t bytes[4 * FRAME_MAX_MESSAGE_BYTES];
    size_t used;
};

static void *arena_allocate(void *context, size_t size) {
    struct arena *arena = context;
    if (size > sizeof arena->bytes - arena->used)
        return NULL;
    void *block = arena->bytes + arena->used;
    arena->used += roundup(size, alignof(max_align_t));
    return block;
}

static void arena_free(void *context, void *block) {
    (void)context, (void)block;
}

static bool take_hello(const Wire__Hello *message, struct hello *hello) {
    *hello = (struct hello){.version = message->version};
    if (hello->version != LINK_VERSION)
        return true;
    struct sync_request *request = &hello->request;
    if (memccpy(hello->user, message->user, '\0', sizeof hello->user) == NULL)
        return false;
    hello->purpose = message->purpose;
    hello->is_ordered = message->is_ordered;
    hello->database_count = message->database_count;
    wire_take_id(message->history_id, &hello->history_id); /* Without one, it shares no history. */
    hello->password.is_set =
        wire_take_bytes(message->password_digest, hello->password.digest, PASSWORD_DIGEST_BYTES);
    request->requires_history = wire_take_id(message->required_history_id, &request->required_history_id);
    return message->purpose <= PURPOSE_FETCH &&
           wire_take_address(message->announced_host, message->listening_port, &hello->address) &&
           wire_take_ballot(message->promise, &hello->promise) &&
           (hello->password.is_set || message->password_digest.len == 0) &&
           (request->requires_history || message->required_history_id.len == 0) &&
           wire_take_id(message->node_id, &hello->node_id) &&
           wire_take_id(message->epoch_id, &request->position.epoch_id) &&
           wire_take_number(message->offset, &request->position.offset);
}

static bool take_welcome(const Wire__Welcome *message, struct welcome *welcome) {
    struct history *history = &welcome->history;
    welcome->is_full_sync = message->is_full_sync;
    return wire_take_epochs(message->epochs, message->n_epochs, history) &&
           wire_take_id(message->history_id, &history->id) &&
           wire_take_number(message->group_time_us, &welcome->group_time_us) &&
           wire_take_members(message->members, &welcome->members);
}

static bool take_fence_answer(const Wire__FenceAnswer *message, struct fence_answer *answer) {
    answer->verdict = message->verdict;
    answer->standing = message->standing;
    answer->is_chained = message->is_chained;
    answer->is_time_guessed = message->is_time_guessed;
    answer->was_primary = message->was_primary;
    return message->verdict <= FENCE_FOREIGN && message->standing <= STANDS_AS_PRIMARY &&
           wire_take_member(message->node, &answer->node_id, &answer->upstream) &&
           (answer->standing != STANDS_AS_REPLICA || answer->upstream.host[0] != '\0') &&
           wire_take_ballot(message->promise, &answer->promise) &&
           wire_take_ballot(message->log_ballot, &answer->rank.ballot) &&
           wire_take_number(message->log_epoch_number, &answer->rank.epoch_number) &&
           wire_take_number(message->log_offset, &answer->rank.offset) &&
           wire_take_number(message->group_time_us, &answer->group_time_us) &&
           wire_take_members(message->members, &answer->members);
}

static bool take_chain(const Wire__Chain *message, struct chain *chain) {
    chain->count = message->node_ids.len / ID_BYTES;
    return chain->count > 0 && chain->count <= CHAIN_MAX_NODES &&
           wire_take_bytes(message->node_ids, (uint8_t *)chain->ids, chain->count * ID_BYTES);
}

static bool take_ping(const Wire__Ping *message, struct ping *ping) {
    ping->period_ms = message->period_ms;
    ping->clock_offset_ms = message->clock_offset_ms;
    return wire_take_number(message->sent_us, &ping->sent_us);
}

static bool take_pong(const Wire__Pong *message, struct pong *pong) {
    pong->lag_us = message->lag_us;
    return wire_take_number(message->ping_sent_us, &pong->sample.local_us) &&
           wire_take_number(message->group_time_us, &pong->sample.group_us) &&
           wire_take_number(message->unix_us, &pong->unix_us) &&
           wire_take_number(message->end_offset, &pong->end_offset);
}

static bool take_body(const Wire__Frame *message, struct frame *frame) {
    switch (message->body_case) {
    case WIRE__FRAME__BODY_HELLO:
        frame->kind = FRAME_HELLO;
        return take_hello(message->hello, &frame->hello);
    case WIRE__FRAME__BODY_WELCOME:
        frame->kind = FRAME_WELCOME;
        return take_welcome(message->welcome, &frame->welcome);
    case WIRE__FRAME__BODY_FENCE_ANSWER:
        frame->kind = FRAME_FENCE_ANSWER;
        return take_fence_answer(message->fence_answer, &frame->fence_answer);
    case WIRE__FRAME__BODY_HANDOVER:
        frame->kind = FRAME_HANDOVER;
        return true;
    case WIRE__FRAME__BODY_GOODBYE:
        frame->kind = FRAME_GOODBYE;
        return true;
    case WIRE__FRAME__BODY_REFUSAL:
        frame->kind = FRAME_REFUSAL;
        snprintf(frame->reason, sizeof frame->reason, "%s", message->refusal->reason);
        return true;
    case WIRE__FRAME__BODY_SNAPSHOT_SLICE:
        frame->kind = FRAME_SNAPSHOT_SLICE;
        frame->ends_piece = message->snapshot_slice->ends_piece;
        return true;
    case WIRE__FRAME__BODY_SNAPSHOT_END:
        frame->kind = FRAME_SNAPSHOT_END;
        return wire_take_number(message->snapshot_end->offset, &frame->offset);
    case WIRE__FRAME__BODY_LOG_SLICE:
        frame->kind = FRAME_LOG_SLICE;
        frame->may_acknowledge_late = message->log_slice->may_acknowledge_late;
        return wire_take_number(message->log_slice->offset, &frame->offset);
    case WIRE__FRAME__BODY_ACKNOWLEDGEMENT:
        frame->kind = FRAME_ACKNOWLEDGEMENT;
        frame->acknowledgement.keeps_log = message->acknowledgement->keeps_log;
        return wire_take_number(message->acknowledgement->offset, &frame->acknowledgement.offset) &&
               wire_take_number(message->acknowledgement->synced_offset,
                                &frame->acknowledgement.synced_offset);
    case WIRE__FRAME__BODY_PING:
        frame->kind = FRAME_PING;
        return take_ping(message->ping, &frame->ping);
    case WIRE__FRAME__BODY_PONG:
        frame->kind = FRAME_PONG;
        return take_pong(message->pong, &frame->pong);
    case WIRE__FRAME__BODY_CHAIN:
        frame->kind = FRAME_CHAIN;
        return take_chain(message->chain, &frame->chain);
    default:
        return false;
    }
}

struct frame_sizes frame_read_prefix(const uint8_t prefix[FRAME_PREFIX_BYTES]) {
    uint32_t sizes[2];
    memcpy(sizes, prefix, FRAME_PREFIX_BYTES);
    return (struct frame_sizes){.message = le32toh(sizes[0]), .attachment = le32toh(sizes[1])};
}

bool frame_decode(const uint8_t *message, struct frame_sizes sizes, struct frame *frame) {
    struct arena arena;
    arena.used = 0;
    ProtobufCAllocator allocator = {.alloc = arena_allocate, .free = arena_free, .allocator_data = &arena};
    const Wire__Frame *unpacked = wire__frame__unpack(&allocator, sizes.message, message);
    if (unpacked == NULL || !take_body(unpacked, frame))
        return false;
    frame->attachment_size = sizes.attachment;
    return sizes.attachment == 0 || frame->kind == FRAME_SNAPSHOT_SLICE || frame->kind == FRAME_LOG_SLICE;
}

const char *frame_name(enum frame_kind kind) {
    static const char *const names[] = {
        [FRAME_HELLO] = "Hello",
        [FRAME_WELCOME] = "Welcome",
        [FRAME_REFUSAL] = "Refusal",
        [FRAME_SNAPSHOT_SLICE] = "SnapshotSlice",
        [FRAME_SNAPSHOT_END] = "SnapshotEnd",
        [FRAME_LOG_SLICE] = "LogSlice",
        [FRAME_ACKNOWLEDGEMENT] = "Acknowledgement",
        [FRAME_PING] = "Ping",
        [FRAME_PONG] = "Pong",
        [FRAME_FENCE_ANSWER] = "FenceAnswer",
        [FRAME_HANDOVER] = "Handover",
        [FRAME_GOODBYE] = "Goodbye",
        [FRAME_CHAIN] = "Chain",
    };
    return names[kind];
}
