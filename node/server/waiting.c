#include "node/server/waiting.h"

#include <event2/event.h>

#include "node/server/clock.h"
#include "node/server/connections/connection.h"
#include "node/server/connections/pushes.h"
#include "node/server/server.h"

void waiting_end(struct connection *connection) {
    enum wait_reason reason = connection->client.waits_for;
    if (reason == WAITS_FOR_NOTHING)
        return;
    TAILQ_REMOVE(&connection->loop->waiting[reason], connection, in_waiting);
    connection->loop->waiting_counts[reason]--;
    connection->client.waits_for = WAITS_FOR_NOTHING;
    event_del(connection->timer);
    if (reason == WAITS_FOR_LOG && !connection->has_input_ended)
        event_add(connection->read_event, NULL);
}

static void begin(struct connection *connection, enum wait_reason reason, uint64_t timeout_ms) {
    waiting_end(connection);
    TAILQ_INSERT_TAIL(&connection->loop->waiting[reason], connection, in_waiting);
    connection->loop->waiting_counts[reason]++;
    connection->client.waits_for = reason;
    if (reason == WAITS_FOR_LOG)
        event_del(connection->read_event);
    connection->wait_ends_ms = timeout_ms > 0 ? steady_ms() + timeout_ms : UINT64_MAX;
}

bool client_wait(struct client *client, enum wait_reason reason, uint64_t timeout_ms) {
    struct connection *connection = client->connection;
    if (client->is_in_exec)
        return false;
    /* A waker that came between the command's check and here saw nobody, so the first try never parks. */
    if (client->waits_for != reason) {
        begin(connection, reason, timeout_ms);
    } else {
        uint64_t now_ms = steady_ms();
        if (now_ms > connection->wait_ends_ms)
            return false;
        if (timeout_ms > 0)
            connection_schedule_in(connection, connection->wait_ends_ms - now_ms + 1);
        connection->is_parked = true;
    }
    client->must_retry = true;
    return true;
}

void client_await_answer(struct client *client) {
    if (client->waits_for != WAITS_FOR_KEY)
        begin(client->connection, WAITS_FOR_KEY, 0);
    client->connection->is_parked = client->must_retry = true;
}

struct reply answer_for(const struct client *client) {
    return (struct reply){.protocol = client->reply.protocol, .max_bytes = SIZE_MAX};
}

void client_answer(struct client *client, struct reply *reply, bool is_write) {
    if (client->reply_mode != REPLIES_ON)
        reply_rewind(reply, 0);
    client->is_answered = true;
    pushes_post_answer(client, reply, is_write);
}

bool client_is_waiting(const struct client *client) {
    return client->waits_for != WAITS_FOR_NOTHING && !client->is_answered;
}

bool waiting_takes_over(struct client *client) {
    if (client->waits_for == WAITS_FOR_NOTHING)
        return false;
    if (client->is_answered) {
        client->is_answered = false;
        loop_count(client->connection->loop, COUNT_COMMANDS, 1);
        return true;
    }
    if (client->waits_for != WAITS_FOR_KEY)
        return false;
    client_await_answer(client);
    return true;
}

static void wake(struct loop *loop, void *waiting) {
    (void)loop;
    struct connection *connection;
    TAILQ_FOREACH (connection, (struct connection_list *)waiting, in_waiting) {
        connection->is_parked = false;
        connection_schedule(connection);
    }
}

void waiting_wake_all(struct server *server, enum wait_reason reason) {
    for (size_t i = 0; i < server->loop_count; i++) {
        struct loop *loop = server->loops[i];
        if (loop->waiting_counts[reason] > 0)
            loop_post(loop, wake, &loop->waiting[reason]);
    }
}
