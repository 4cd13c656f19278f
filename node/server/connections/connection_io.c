#include <errno.h>
#include <event2/event.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "node/server/connections/connection.h"
#include "node/server/connections/connection_memory.h"
#include "node/server/connections/greeting.h"
#include "node/server/server.h"
#include "replication/tls.h"

enum { TRUSTED_GROWTH = 8 };

static const size_t smallest_read_bytes = 16 * KILOBYTE;
static const size_t largest_read_bytes = 128 * KILOBYTE;

/* Plain sockets report in TLS's terms, so that one piece of code serves both. */
static enum tls_status plain_status(ssize_t result, enum tls_status wanted, size_t *moved) {
    *moved = result > 0 ? (size_t)result : 0;
    if (result >= 0)
        return result > 0 ? TLS_DONE : TLS_CLOSED;
    return errno == EAGAIN || errno == EINTR ? wanted : TLS_FAILED;
}

static enum tls_status read_some(struct connection *connection, char *room, size_t capacity, size_t *moved) {
    if (connection->tls != NULL)
        return tls_read(connection->tls, room, capacity, moved);
    return plain_status(recv(connection->client.socket, room, capacity, 0), TLS_WANTS_READ, moved);
}

static enum tls_status write_some(struct connection *connection, const char *bytes, size_t size,
                                  size_t *moved) {
    if (connection->tls != NULL)
        return tls_write(connection->tls, bytes, size, moved);
    return plain_status(send(connection->client.socket, bytes, size, 0), TLS_WANTS_WRITE, moved);
}

/* A few bytes that are left must not keep all the memory of a large request or reply. */
static void keep_rest(struct buffer *buffer, size_t done) {
    if (buffer->capacity <= KEPT_BUFFER_BYTES) {
        buffer_drop_front(buffer, done);
        return;
    }
    struct buffer rest = {0};
    buffer_append(&rest, (struct bytes){buffer->data + done, buffer->size - done});
    buffer_release(buffer);
    *buffer = rest;
}

/* Moves what is left to the front only when that is less work than was done, which keeps the cost linear. */
static void reclaim_front(struct buffer *buffer, size_t *done) {
    if (*done == buffer->size)
        buffer_release(buffer);
    else if (*done >= buffer->size - *done)
        keep_rest(buffer, *done);
    else
        return;
    *done = 0;
}

/* Makes room for all of a large argument at once, since each growth copies what has come, and returns how
 * much to read. A client's word for the length counts only for a few times what it has sent. */
static size_t make_room(struct connection *connection) {
    struct buffer *input = &connection->input;
    size_t size = MAX(connection->input_hint, smallest_read_bytes);
    if (UNLIKELY(input->size > 0)) {
        struct bytes begun = connection_input(connection);
        size_t missing = MAX(request_stated_end(begun, &connection->progress), begun.size) - begun.size;
        if (missing > size)
            size = MAX(size, MIN(missing, begun.size * TRUSTED_GROWTH)) + smallest_read_bytes;
        size_t spare = input->capacity - input->size;
        bool has_room_for_rest = begun.size >= largest_read_bytes && missing > 0 && missing < spare;
        if (has_room_for_rest || spare >= MIN(size / 2, largest_read_bytes))
            size = MIN(size, spare);
    }
    buffer_reserve(input, size - 1);
    return MIN(size, MEGABYTE);
}

static void read_input(struct connection *connection) {
    size_t capacity = make_room(connection);
    char *room = connection->input.data + connection->input.size;
    size_t total = 0;
    enum tls_status status;
    do {
        size_t moved;
        status = read_some(connection, room + total, capacity - total, &moved);
        total += moved;
        connection->is_readable =
            status == TLS_DONE && connection->tls != NULL && tls_has_buffered_input(connection->tls);
    } while (connection->is_readable && total < capacity);

    connection->input.size += total;
    connection->has_requests |= total > 0;
    if (total == capacity)
        connection->input_hint = MIN(MAX(capacity * 2, connection->input_hint), largest_read_bytes);
    else if (connection->input.size < connection->input_hint / 4)
        connection->input_hint /= 2;
    loop_count(connection->loop, COUNT_INPUT_BYTES, total);

    if (status == TLS_WANTS_WRITE) {
        event_add(connection->write_event, NULL);
    } else if (status == TLS_CLOSED || status == TLS_FAILED) {
        connection->has_input_ended = true;
        event_del(connection->read_event);
    }
}

static bool awaits_log(const struct connection *connection) {
    return connection->client.waits_for == WAITS_FOR_LOG;
}

static bool can_read(const struct connection *connection) {
    return connection->is_readable && !connection->has_input_ended && !awaits_log(connection);
}

void connection_receive(struct connection *connection) {
    if (UNLIKELY(!connection->is_greeted) && connection->fate == STAYS_OPEN)
        greet(connection);
    /* One that cannot run still reads: its client may not read a reply until it has sent its whole pipeline,
     * and only reading shows that a waiting client has gone. */
    if (connection->is_greeted && can_read(connection) && !connection_can_run(connection))
        read_input(connection);
}

static void send_replies(struct connection *connection) {
    struct buffer *out = &connection->client.reply.out;
    if (out->size > 0)
        connection->output_hint = MIN(out->size, MEGABYTE);
    size_t end = connection->output_sent + holds_sendable_bytes(connection);
    while (connection->output_sent < end && !connection->is_write_blocked) {
        size_t moved;
        enum tls_status status = write_some(connection, out->data + connection->output_sent,
                                            end - connection->output_sent, &moved);
        connection->output_sent += moved;
        loop_count(connection->loop, COUNT_OUTPUT_BYTES, moved);
        if (status == TLS_WANTS_WRITE) {
            connection->is_write_blocked = true;
            event_add(connection->write_event, NULL);
        } else if (status != TLS_DONE) {
            if (status != TLS_WANTS_READ)
                connection->fate = CLOSES_NOW;
            break;
        }
    }
    size_t size = out->size;
    reclaim_front(out, &connection->output_sent);
    connection->output_dropped += size - out->size;
}

/* A failure is left for send_replies() to meet again. */
static void send_with_loans(struct connection *connection, const struct reply *reply) {
    struct iovec runs[2 * REPLY_MAX_LOANS + 1], *run = runs;
    size_t offset = connection->output_sent;
    for (const struct loan *loan = reply->loans->items; loan < reply->loans->items + reply->loans->count;
         loan++) {
        *run++ = (struct iovec){reply->out.data + offset, loan->offset - offset};
        *run++ = (struct iovec){(char *)loan->bytes.data, loan->bytes.size};
        offset = loan->offset + loan->bytes.size;
    }
    *run++ = (struct iovec){reply->out.data + offset, reply->out.size - offset};
    size_t moved;
    plain_status(writev(connection->client.socket, runs, (int)(run - runs)), TLS_WANTS_WRITE, &moved);
    connection->output_sent += moved;
    loop_count(connection->loop, COUNT_OUTPUT_BYTES, moved);
}

void connection_send_loans(struct connection *connection) {
    struct reply *reply = &connection->client.reply;
    if (connection->fate == STAYS_OPEN && !reply->overflowed && !connection->is_write_blocked &&
        holds_sendable_bytes(connection) == connection_unsent_bytes(connection))
        send_with_loans(connection, reply);
    reply_repay(reply, connection->output_sent);
}

/* A client that has shut its side still gets the replies to what it sent, unless that means waiting for
 * other clients. */
static bool is_finished(const struct connection *connection) {
    bool has_no_more = connection->has_input_ended &&
                       (!connection->has_requests || (connection->is_parked && !awaits_log(connection)));
    return connection->fate == CLOSES_NOW || ((connection->fate == CLOSES_WHEN_SENT || has_no_more) &&
                                              connection_unsent_bytes(connection) == 0);
}

void connection_settle(struct connection *connection) {
    if (connection->fate != CLOSES_NOW) {
        send_replies(connection);
        if (connection->fate != STAYS_OPEN) {
            connection->input_done = connection->input.size;
            connection->progress = (struct request_progress){0};
        }
        reclaim_front(&connection->input, &connection->input_done);
        connection_check_memory(connection);
    }
    if (is_finished(connection))
        connection_close(connection);
    else if (connection_can_run(connection) || can_read(connection))
        connection_schedule(connection);
}
