#include "node/server/connections/connection_memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "node/server/access.h"
#include "node/server/clock.h"
#include "node/server/connections/client_limits.h"
#include "node/server/connections/connection.h"
#include "node/server/server.h"
#include "node/server/transaction.h"

static const size_t unauthenticated_max_input_bytes = MEGABYTE;
static const size_t large_buffer_bytes = 32 * KILOBYTE;
/* What OpenSSL may hold for an unfinished handshake: it sets aside 128 KB if a hello says that it needs it.
 */
static const size_t handshake_bytes = 192 * KILOBYTE;

static struct client_limits *limits_of(const struct connection *connection) {
    return connection->client.server->limits;
}

static enum client_class class_of(const struct connection *connection) {
    return connection->client.subscriber != NULL ? CLIENT_PUBSUB : CLIENT_NORMAL;
}

static size_t hard_reply_bytes(const struct connection *connection) {
    return limits_of(connection)->output[class_of(connection)].hard_bytes;
}

void connection_limit_replies(struct connection *connection) {
    struct reply *reply = &connection->client.reply;
    size_t own_bytes = hard_reply_bytes(connection);
    size_t total_bytes = connection->client.no_evict ? SIZE_MAX : limits_of(connection)->max_total_bytes;
    size_t hard_bytes = MIN(own_bytes, total_bytes);
    reply->max_bytes = hard_bytes == SIZE_MAX ? SIZE_MAX : connection->output_sent + hard_bytes;
    if (reply->out.capacity == 0)
        buffer_reserve(&reply->out, connection->output_hint + connection->output_hint / 8 + 256);
}

static void count_bytes(struct connection *connection, size_t bytes) {
    size_t counted = connection->counted_bytes;
    if (bytes == counted)
        return;
    struct client_limits *limits = limits_of(connection);
    connection->counted_bytes = bytes;
    limits->total_bytes += bytes - counted;
    limits->holder_count += (size_t)(bytes > 0) - (size_t)(counted > 0);
}

static void release_replies(struct connection *connection) {
    reply_rewind(&connection->client.reply, 0);
    buffer_release(&connection->client.reply.out);
    connection->output_sent = 0;
}

void connection_release_buffers(struct connection *connection) {
    release_replies(connection);
    buffer_release(&connection->input);
    count_bytes(connection, 0);
}

static void report_closing(struct loop *loop, const struct client *client, enum loop_counter counter,
                           const char *what, size_t limit_bytes, const char *setting) {
    log_line(&client->server->logger, LOG_WARNING,
             "closing client %" PRIu64 " at %s: %s %zu bytes (hint: the limit is set by %s)", client->id,
             client->address, what, limit_bytes, setting);
    loop_count(loop, counter, 1);
}

static void report_eviction(struct loop *loop, const struct client *client) {
    report_closing(loop, client, COUNT_EVICTED_CLIENTS, "the clients' buffers together exceed",
                   client->server->limits->max_total_bytes, "maxmemory-clients");
}

/* Its input stays until it closes, as a turn's requests may point into it. */
static void condemn(struct connection *connection) {
    connection->fate = CLOSES_NOW;
    release_replies(connection);
    count_bytes(connection, 0);
}

static void doom(struct connection *connection, enum loop_counter counter, const char *what,
                 size_t limit_bytes, const char *setting) {
    report_closing(connection->loop, &connection->client, counter, what, limit_bytes, setting);
    condemn(connection);
}

static void evict(struct connection *connection) {
    report_eviction(connection->loop, &connection->client);
    condemn(connection);
}

static bool has_outstayed_soft_limit(struct connection *connection) {
    const struct client_limits *limits = limits_of(connection);
    if (connection_unsent_bytes(connection) <= limits->output[class_of(connection)].soft_bytes) {
        connection->over_soft_limit_ms = 0;
        return false;
    }
    uint64_t now_ms = steady_ms();
    if (connection->over_soft_limit_ms == 0)
        connection->over_soft_limit_ms = now_ms;
    uint64_t end_ms = connection->over_soft_limit_ms + limits->output[class_of(connection)].soft_ms;
    if (now_ms <= end_ms && connection->client.waits_for == WAITS_FOR_NOTHING)
        connection_schedule_in(connection, end_ms - now_ms + 1);
    return now_ms > end_ms;
}

struct holder {
    struct client *client;
    size_t bytes;
    bool is_stranger;
};

/* Strangers go first, then the largest, then the oldest. */
static int compare_holders(const void *one, const void *other) {
    const struct holder *a = one, *b = other;
    if (a->is_stranger != b->is_stranger)
        return a->is_stranger ? -1 : 1;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return a->client->id < b->client->id ? -1 : 1;
}

/* Lists those that may be closed, and returns what all hold that are not on their way out already. */
static size_t list_holders(struct server *server, struct buffer *holders) {
    size_t total_bytes = 0;
    struct client *client;
    TAILQ_FOREACH (client, &server->clients, in_server) {
        size_t bytes = client->killed ? 0 : client->connection->counted_bytes;
        total_bytes += bytes;
        if (bytes > 0 && !client->no_evict)
            *BUFFER_PUSH(holders, struct holder) =
                (struct holder){client, bytes, client->connection->is_shown_as_stranger};
    }
    return total_bytes;
}

/* Those that have stalled get no turn in which to notice, so it looks at all. It frees an eighth of the
 * limit, so as not to be needed again at once. */
static void trim(struct loop *loop, void *argument) {
    (void)argument;
    struct server *server = loop->server;
    server_lock(server, LOCK_EXCLUSIVE);
    server->limits->awaits_trim = false;
    size_t max_bytes = server->limits->max_total_bytes;
    struct buffer list = {0};
    size_t total_bytes = list_holders(server, &list);
    struct holder *holders = BUFFER_ITEMS(&list, struct holder);
    size_t count = BUFFER_COUNT(&list, struct holder);
    if (total_bytes > max_bytes && count > 0) {
        qsort(holders, count, sizeof *holders, compare_holders);
        for (size_t i = 0; i < count && total_bytes > max_bytes - max_bytes / 8; i++) {
            report_eviction(loop, holders[i].client);
            client_kill(holders[i].client);
            total_bytes -= holders[i].bytes;
        }
    }
    buffer_release(&list);
    server_unlock(server, LOCK_EXCLUSIVE);
}

static size_t bytes_held_by(const struct buffer *buffer) {
    return MAX(buffer->size, MIN(buffer->capacity, KEPT_BUFFER_BYTES));
}

static bool is_shaking_hands(const struct connection *connection) {
    return connection->tls != NULL && !connection->is_greeted;
}

/* Far over the limit there is no time to wait for a trim, and one that holds more than its share goes. */
static void check_share(struct connection *connection) {
    struct client_limits *limits = limits_of(connection);
    struct client *client = &connection->client;
    size_t bytes = bytes_held_by(&connection->input) + bytes_held_by(&client->reply.out) +
                   transaction_bytes(client) + (is_shaking_hands(connection) ? handshake_bytes : 0);
    count_bytes(connection, bytes);
    if (bytes == 0)
        return;
    bool is_stranger = !connection->is_greeted || connection_needs_password(connection);
    atomic_store_explicit(&connection->is_shown_as_stranger, is_stranger, memory_order_relaxed);
    size_t total_bytes = limits->total_bytes, max_bytes = limits->max_total_bytes;
    if (total_bytes <= max_bytes)
        return;
    size_t holder_count = limits->holder_count;
    if (total_bytes - max_bytes > max_bytes / 4 && bytes >= max_bytes / MAX(holder_count, 1) &&
        !client->no_evict)
        evict(connection);
    else if (!atomic_exchange(&limits->awaits_trim, true))
        loop_post(connection->loop, trim, NULL);
}

static void doom_for_overflow(struct connection *connection) {
    size_t hard_bytes = hard_reply_bytes(connection);
    if (hard_bytes > limits_of(connection)->max_total_bytes && !connection->client.no_evict)
        evict(connection);
    else
        doom(connection, COUNT_OUTPUT_LIMIT_DISCONNECTIONS, "its unread replies would exceed", hard_bytes,
             "client-output-buffer-limit");
}

void connection_check_growth(struct connection *connection) {
    if (connection->fate == CLOSES_NOW)
        return;
    if (UNLIKELY(connection->client.reply.overflowed))
        doom_for_overflow(connection);
    else if (UNLIKELY(connection->client.reply.out.size >= large_buffer_bytes))
        check_share(connection);
}

static void show(struct connection *connection, size_t input_bytes) {
    size_t output_bytes = connection_unsent_bytes(connection);
    uint64_t stalled_ms = 0;
    if (input_bytes + output_bytes > 0)
        stalled_ms = connection->holds.list.size > 0 ? UINT64_MAX : steady_ms();
    atomic_store_explicit(&connection->shown_input_bytes, input_bytes, memory_order_relaxed);
    atomic_store_explicit(&connection->shown_output_bytes, output_bytes, memory_order_relaxed);
    atomic_store_explicit(&connection->shown_stalled_ms, stalled_ms, memory_order_relaxed);
}

void connection_check_memory(struct connection *connection) {
    const struct client_limits *limits = limits_of(connection);
    size_t input_bytes = connection->input.size - connection->input_done;
    show(connection, input_bytes);
    if (connection_needs_password(connection) && input_bytes > unauthenticated_max_input_bytes)
        doom(connection, COUNT_INPUT_LIMIT_DISCONNECTIONS,
             "it has not authenticated, and its requests exceed", unauthenticated_max_input_bytes, "lapse");
    else if (input_bytes + transaction_bytes(&connection->client) > limits->max_input_bytes)
        doom(connection, COUNT_INPUT_LIMIT_DISCONNECTIONS, "its waiting requests exceed",
             limits->max_input_bytes, "client-query-buffer-limit");
    else if (has_outstayed_soft_limit(connection))
        doom(connection, COUNT_OUTPUT_LIMIT_DISCONNECTIONS, "its unread replies have long exceeded",
             limits->output[class_of(connection)].soft_bytes, "client-output-buffer-limit");
    else
        check_share(connection);
}

struct client_buffers client_buffers(const struct client *client) {
    const struct connection *connection = client->connection;
    return (struct client_buffers){connection->shown_input_bytes, connection->shown_output_bytes,
                                   sizeof *connection + connection->counted_bytes,
                                   connection->shown_stalled_ms};
}
