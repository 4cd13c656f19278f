#include "replication/frame.h"

#include <assert.h>
#include <endian.h>
#include <string.h>

#include "replication/wire.h"

/* Room for whichever body a frame has. */
union body {
    struct hello_body {
        Wire__Hello message;
        Wire__Ballot promise;
    } hello;
    struct fence_answer_body {
        Wire__FenceAnswer message;
        Wire__Member node;
        Wire__Ballot promise, log_ballot;
        struct wire_members members;
    } fence_answer;
    Wire__Handover handover;
    Wire__Goodbye goodbye;
    struct welcome_body {
        Wire__Welcome message;
        struct wire_epochs epochs;
        struct wire_members members;
    } welcome;
    Wire__Refusal refusal;
    Wire__SnapshotSlice snapshot_slice;
    Wire__SnapshotEnd snapshot_end;
    Wire__LogSlice log_slice;
    Wire__Acknowledgement acknowledgement;
    Wire__Ping ping;
    Wire__Pong pong;
    Wire__Chain chain;
};

static Wire__Hello *describe_hello(const struct hello *hello, struct hello_body *body) {
    Wire__Hello *message = &body->message;
    const struct sync_request *request = &hello->request;
    wire__hello__init(message);
    message->version = hello->version;
    message->password_digest =
        wire_lend(hello->password.digest, hello->password.is_set ? PASSWORD_DIGEST_BYTES : 0);
    message->node_id = wire_lend(hello->node_id.bytes, ID_BYTES);
    message->user = (char *)hello->user;
    message->purpose = hello->purpose;
    message->announced_host = (char *)hello->address.host;
    message->listening_port = hello->address.port;
    message->history_id = wire_lend(hello->history_id.bytes, ID_BYTES);
    message->promise = wire_lend_ballot(&hello->promise, &body->promise);
    message->is_ordered = hello->is_ordered;
    message->database_count = hello->database_count;
    message->epoch_id = wire_lend(request->position.epoch_id.bytes, ID_BYTES);
    message->offset = request->position.offset;
    message->required_history_id =
        wire_lend(request->required_history_id.bytes, request->requires_history ? ID_BYTES : 0);
    return message;
}

static Wire__Welcome *describe_welcome(const struct welcome *welcome, struct welcome_body *body) {
    const struct history *history = &welcome->history;
    Wire__Welcome *message = &body->message;
    wire__welcome__init(message);
    message->history_id = wire_lend(history->id.bytes, ID_BYTES);
    message->n_epochs = history->epoch_count;
    message->epochs = wire_lend_epochs(history, &body->epochs);
    message->is_full_sync = welcome->is_full_sync;
    message->group_time_us = welcome->group_time_us;
    message->members = wire_lend_members(&welcome->members, &body->members);
    return message;
}

static Wire__FenceAnswer *describe_fence_answer(const struct fence_answer *answer,
                                                struct fence_answer_body *body) {
    Wire__FenceAnswer *message = &body->message;
    wire__fence_answer__init(message);
    message->verdict = answer->verdict;
    message->node = wire_lend_member(&answer->node_id, &answer->upstream, &body->node);
    message->standing = answer->standing;
    message->is_chained = answer->is_chained;
    message->promise = wire_lend_ballot(&answer->promise, &body->promise);
    message->log_ballot = wire_lend_ballot(&answer->rank.ballot, &body->log_ballot);
    message->log_epoch_number = answer->rank.epoch_number;
    message->log_offset = answer->rank.offset;
    message->group_time_us = answer->group_time_us;
    message->is_time_guessed = answer->is_time_guessed;
    message->was_primary = answer->was_primary;
    message->members = wire_lend_members(&answer->members, &body->members);
    return message;
}

static Wire__Ping *describe_ping(const struct ping *ping, Wire__Ping *message) {
    wire__ping__init(message);
    message->sent_us = ping->sent_us;
    message->period_ms = ping->period_ms;
    message->clock_offset_ms = ping->clock_offset_ms;
    return message;
}

static Wire__Pong *describe_pong(const struct pong *pong, Wire__Pong *message) {
    wire__pong__init(message);
    message->ping_sent_us = pong->sample.local_us;
    message->group_time_us = pong->sample.group_us;
    message->unix_us = pong->unix_us;
    message->end_offset = pong->end_offset;
    message->lag_us = pong->lag_us;
    return message;
}

static void describe(const struct frame *frame, Wire__Frame *message, union body *body) {
    switch (frame->kind) {
    case FRAME_HELLO:
        message->body_case = WIRE__FRAME__BODY_HELLO;
        message->hello = describe_hello(&frame->hello, &body->hello);
        break;
    case FRAME_WELCOME:
        message->body_case = WIRE__FRAME__BODY_WELCOME;
        message->welcome = describe_welcome(&frame->welcome, &body->welcome);
        break;
    case FRAME_FENCE_ANSWER:
        message->body_case = WIRE__FRAME__BODY_FENCE_ANSWER;
        message->fence_answer = describe_fence_answer(&frame->fence_answer, &body->fence_answer);
        break;
    case FRAME_HANDOVER:
        message->body_case = WIRE__FRAME__BODY_HANDOVER;
        wire__handover__init(message->handover = &body->handover);
        break;
    case FRAME_GOODBYE:
        message->body_case = WIRE__FRAME__BODY_GOODBYE;
        wire__goodbye__init(message->goodbye = &body->goodbye);
        break;
    case FRAME_REFUSAL:
        message->body_case = WIRE__FRAME__BODY_REFUSAL;
        wire__refusal__init(message->refusal = &body->refusal);
        body->refusal.reason = (char *)frame->reason;
        break;
    case FRAME_SNAPSHOT_SLICE:
        message->body_case = WIRE__FRAME__BODY_SNAPSHOT_SLICE;
        wire__snapshot_slice__init(message->snapshot_slice = &body->snapshot_slice);
        body->snapshot_slice.ends_piece = frame->ends_piece;
        break;
    case FRAME_SNAPSHOT_END:
        message->body_case = WIRE__FRAME__BODY_SNAPSHOT_END;
        wire__snapshot_end__init(message->snapshot_end = &body->snapshot_end);
        body->snapshot_end.offset = frame->offset;
        break;
    case FRAME_LOG_SLICE:
        message->body_case = WIRE__FRAME__BODY_LOG_SLICE;
        wire__log_slice__init(message->log_slice = &body->log_slice);
        body->log_slice.offset = frame->offset;
        body->log_slice.may_acknowledge_late = frame->may_acknowledge_late;
        break;
    case FRAME_ACKNOWLEDGEMENT:
        message->body_case = WIRE__FRAME__BODY_ACKNOWLEDGEMENT;
        wire__acknowledgement__init(message->acknowledgement = &body->acknowledgement);
        body->acknowledgement.offset = frame->acknowledgement.offset;
        body->acknowledgement.keeps_log = frame->acknowledgement.keeps_log;
        body->acknowledgement.synced_offset = frame->acknowledgement.synced_offset;
        break;
    case FRAME_PING:
        message->body_case = WIRE__FRAME__BODY_PING;
        message->ping = describe_ping(&frame->ping, &body->ping);
        break;
    case FRAME_PONG:
        message->body_case = WIRE__FRAME__BODY_PONG;
        message->pong = describe_pong(&frame->pong, &body->pong);
        break;
    case FRAME_CHAIN:
        message->body_case = WIRE__FRAME__BODY_CHAIN;
        wire__chain__init(message->chain = &body->chain);
        body->chain.node_ids = wire_lend((const uint8_t *)frame->chain.ids, frame->chain.count * ID_BYTES);
        break;
    }
}

uint8_t *frame_encode(const struct frame *frame, struct spool *output) {
    Wire__Frame message = WIRE__FRAME__INIT;
    union body body;
    describe(frame, &message, &body);
    size_t message_size = wire__frame__get_packed_size(&message);
    assert(message_size <= FRAME_MAX_MESSAGE_BYTES && frame->attachment_size <= FRAME_MAX_ATTACHMENT_BYTES);

    size_t size = FRAME_PREFIX_BYTES + message_size + frame->attachment_size;
    uint8_t *room = spool_reserve(output, size);
    output->size += size;
    uint32_t prefix[] = {htole32((uint32_t)message_size), htole32((uint32_t)frame->attachment_size)};
    memcpy(room, prefix, FRAME_PREFIX_BYTES);
    wire__frame__pack(&message, room + FRAME_PREFIX_BYTES);
    return room + FRAME_PREFIX_BYTES + message_size;
}
