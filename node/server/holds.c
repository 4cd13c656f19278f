#include "node/server/holds.h"

#include "node/server/connection.h"
#include "node/server/server.h"
#include "replication/disk.h"
#include "replication/replication.h"

struct hold {
    uint64_t place, offset;
};

static uint64_t safe_offset(const struct server *server) {
    return disk_safe_offset(server->replication);
}

static struct hold *first_hold(const struct connection *connection) {
    return BUFFER_ITEMS(&connection->holds.list, struct hold);
}

void holds_open(struct connection *connection) {
    struct holds *holds = &connection->holds;
    if (!holds->is_open)
        holds->open_place = connection->output_dropped + connection->client.reply.out.size;
    holds->is_open = true;
}

void holds_close(struct connection *connection) {
    struct holds *holds = &connection->holds;
    struct loop *loop = connection->loop;
    holds->is_open = false;
    uint64_t offset = replication_offset(loop->server->replication);
    if (offset <= safe_offset(loop->server))
        return;
    /* The connection settles after this, and looks again, so a waker that saw no holder is not missed. */
    if (holds->list.size == 0) {
        TAILQ_INSERT_TAIL(&loop->holding, connection, in_holding);
        loop->holding_count++;
    }
    /* A client that has turned its replies off must not pile up holds. */
    size_t count = BUFFER_COUNT(&holds->list, struct hold);
    if (count > 0 && first_hold(connection)[count - 1].place == holds->open_place)
        first_hold(connection)[count - 1].offset = offset;
    else
        *BUFFER_PUSH(&holds->list, struct hold) = (struct hold){holds->open_place, offset};
}

void holds_release(struct connection *connection) {
    if (connection->holds.list.size > 0) {
        TAILQ_REMOVE(&connection->loop->holding, connection, in_holding);
        connection->loop->holding_count--;
    }
    buffer_release(&connection->holds.list);
}

static void drop_finished(struct connection *connection) {
    uint64_t offset = safe_offset(connection->loop->server);
    size_t count = BUFFER_COUNT(&connection->holds.list, struct hold);
    size_t finished = 0;
    while (finished < count && first_hold(connection)[finished].offset <= offset)
        finished++;
    if (finished == count)
        holds_release(connection);
    else
        buffer_drop_front(&connection->holds.list, finished * sizeof(struct hold));
}

size_t holds_sendable_bytes(struct connection *connection) {
    const struct holds *holds = &connection->holds;
    if (holds->list.size > 0)
        drop_finished(connection);
    if (holds->list.size == 0 && !holds->is_open)
        return connection_unsent_bytes(connection);
    uint64_t place = holds->list.size > 0 ? first_hold(connection)->place : holds->open_place;
    return place - connection->output_dropped - connection->output_sent;
}

static void wake(struct loop *loop, void *argument) {
    (void)argument;
    loop->is_woken_for_holds = false;
    uint64_t offset = safe_offset(loop->server);
    struct connection *connection;
    TAILQ_FOREACH (connection, &loop->holding, in_holding)
        if (first_hold(connection)->offset <= offset)
            connection_schedule(connection);
}

void holds_wake_all(struct server *server) {
    for (size_t i = 0; i < server->loop_count; i++) {
        struct loop *loop = server->loops[i];
        if (loop->holding_count > 0 && !atomic_exchange(&loop->is_woken_for_holds, true))
            loop_post(loop, wake, NULL);
    }
}
