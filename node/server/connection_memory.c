#include "node/server/connection_memory.h"

#include <inttypes.h>

#include "node/server/client_limits.h"
#include "node/server/clock.h"
#include "node/server/connection.h"
#include "node/server/server.h"
#include "node/server/transaction.h"

static const size_t unauthenticated_max_input_bytes = MEGABYTE;
static const size_t large_buffer_bytes = 256 * KILOBYTE;

static struct client_limits *limits_of(const struct connection *connection) {
    return connection->client.server->limits;
}

static enum client_class class_of(const struct connection *connection) {
    return connection->client.subscriber != NULL ? CLIENT_PUBSUB : CLIENT_NORMAL;
}

void connection_limit_replies(struct connection *connection) {
    struct reply *reply = &connection->client.reply;
    size_t hard_bytes = limits_of(connection)->output[class_of(connection)].hard_bytes;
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
    buffer_release(&connection->client.reply.out);
    connection->output_sent = 0;
}

void connection_release_buffers(struct connection *connection) {
    release_replies(connection);
    buffer_release(&connection->input);
    count_bytes(connection, 0);
}

/* Its input stays until it closes, as a turn's requests may point into it. */
static void doom(struct connection *connection, enum loop_counter counter, const char *what,
                 size_t limit_bytes, const char *setting) {
    struct client *client = &connection->client;
    log_line(&client->server->logger, LOG_WARNING,
             "closing client %" PRIu64 " at %s: %s %zu bytes (hint: the limit is set by %s)", client->id,
             client->address, what, limit_bytes, setting);
    loop_count(connection->loop, counter, 1);
    connection->fate = CLOSES_NOW;
    release_replies(connection);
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

/* When all together hold too much, those that hold more than their share go. */
static void check_share(struct connection *connection) {
    struct client_limits *limits = limits_of(connection);
    struct client *client = &connection->client;
    size_t bytes = connection->input.size + client->reply.out.size + transaction_bytes(client);
    count_bytes(connection, bytes);
    if (bytes == 0 || limits->total_bytes <= limits->max_total_bytes || client->no_evict)
        return;
    size_t holder_count = limits->holder_count;
    if (bytes >= limits->max_total_bytes / (holder_count > 0 ? holder_count : 1))
        doom(connection, COUNT_EVICTED_CLIENTS,
             "it holds more than its share, and the clients' buffers exceed", limits->max_total_bytes,
             "maxmemory-clients");
}

void connection_check_growth(struct connection *connection) {
    if (connection->fate == CLOSES_NOW)
        return;
    if (UNLIKELY(connection->client.reply.overflowed))
        doom(connection, COUNT_OUTPUT_LIMIT_DISCONNECTIONS, "its unread replies would exceed",
             limits_of(connection)->output[class_of(connection)].hard_bytes, "client-output-buffer-limit");
    else if (UNLIKELY(connection->client.reply.out.size >= large_buffer_bytes))
        check_share(connection);
}

void connection_check_memory(struct connection *connection) {
    const struct client_limits *limits = limits_of(connection);
    size_t input_bytes = connection->input.size - connection->input_done;
    atomic_store_explicit(&connection->shown_input_bytes, input_bytes, memory_order_relaxed);
    atomic_store_explicit(&connection->shown_output_bytes, connection_unsent_bytes(connection),
                          memory_order_relaxed);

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
                                   sizeof *connection + connection->counted_bytes};
}
