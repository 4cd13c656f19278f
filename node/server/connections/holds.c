#include "node/server/connections/holds.h"

#include "node/server/connections/connection.h"
#include "node/server/server.h"
#include "replication/group.h"
#include "replication/replication.h"

struct hold {
    uint64_t place, reign, offset;
};

static enum fate fate_of(const struct connection *connection, const struct hold *hold) {
    return group_fate(connection->loop->server->replication, hold->reign, hold->offset);
}

static struct hold *first_hold(const struct connection *connection) {
    return BUFFER_ITEMS(&connection->holds.list, struct hold);
}

void holds_open(struct connection *connection, size_t mark, uint64_t reign) {
    struct holds *holds = &connection->holds;
    if (holds->is_open)
        return;
    holds->is_open = true;
    holds->open_place = connection->output_dropped + mark;
    holds->open_reign = reign;
}

void holds_close(struct connection *connection) {
    struct holds *holds = &connection->holds;
    struct loop *loop = connection->loop;
    holds->is_open = false;
    struct hold hold = {holds->open_place, holds->open_reign, replication_offset(loop->server->replication)};
    if (fate_of(connection, &hold) == FATE_SAFE)
        return;
    /* The connection settles after this, and looks again, so a waker that saw no holder is not missed. */
    if (holds->list.size == 0) {
        TAILQ_INSERT_TAIL(&loop->holding, connection, in_holding);
        loop->holding_count++;
    }
    /* A client that has turned its replies off must not pile up holds. */
    size_t count = BUFFER_COUNT(&holds->list, struct hold);
    if (count > 0 && first_hold(connection)[count - 1].place == holds->open_place)
        first_hold(connection)[count - 1] = hold;
    else
        *BUFFER_PUSH(&holds->list, struct hold) = hold;
}

void holds_release(struct connection *connection) {
    if (connection->holds.list.size > 0) {
        TAILQ_REMOVE(&connection->loop->holding, connection, in_holding);
        connection->loop->holding_count--;
    }
    buffer_release(&connection->holds.list);
}

/* One error stands for all the held replies, and closing tells a Sentinel-aware client to look again. */
static void give_up(struct connection *connection, const struct hold *hold) {
    struct reply *reply = &connection->client.reply;
    reply_rewind(reply, hold->place - connection->output_dropped);
    reply_error(reply,
                "NOREPLICAS outcome unknown: too few replicas confirmed in time, so this command and those "
                "after it may or may not have taken effect");
    loop_count(connection->loop, COUNT_ERROR_REPLIES, 1);
    connection->fate = CLOSES_WHEN_SENT;
    connection->holds.is_open = false;
    holds_release(connection);
}

static void drop_finished(struct connection *connection) {
    size_t count = BUFFER_COUNT(&connection->holds.list, struct hold);
    size_t finished = 0;
    enum fate fate = FATE_SAFE;
    while (finished < count && (fate = fate_of(connection, first_hold(connection) + finished)) == FATE_SAFE)
        finished++;
    if (fate == FATE_UNKNOWN)
        give_up(connection, first_hold(connection) + finished);
    else if (finished == count)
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
    struct connection *connection;
    TAILQ_FOREACH (connection, &loop->holding, in_holding)
        if (fate_of(connection, first_hold(connection)) != FATE_PENDING)
            connection_schedule(connection);
}

void holds_wake_all(struct server *server) {
    for (size_t i = 0; i < server->loop_count; i++) {
        struct loop *loop = server->loops[i];
        if (loop->holding_count > 0 && !atomic_exchange(&loop->is_woken_for_holds, true))
            loop_post(loop, wake, NULL);
    }
}
