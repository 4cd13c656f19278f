#include "node/server/pushes.h"

#include "node/base/memory.h"
#include "node/server/connection.h"
#include "node/server/connection_memory.h"
#include "node/server/server.h"
#include "replication/group.h"

struct push {
    _Atomic size_t references;
    size_t count;
    struct buffer members; /* Encoded; only the header before them differs between the protocols. */
    bool is_answer;        /* The members are the whole reply to a waiting command. */
    bool is_write;
    uint64_t error_count, reign;
};

struct letter {
    struct connection *connection;
    struct push *push; /* NULL to close it. */
};

struct push *push_create(const struct bytes *parts, size_t count) {
    struct reply encoder = {.protocol = RESP2, .max_bytes = SIZE_MAX};
    for (size_t i = 0; i < count; i++)
        reply_bulk(&encoder, parts[i]);
    struct push *push = memory_allocate(sizeof *push);
    *push = (struct push){.references = 1, .count = count, .members = encoder.out};
    return push;
}

void push_release(struct push *push) {
    if (--push->references > 0)
        return;
    buffer_release(&push->members);
    free(push);
}

static void post(struct client *client, struct push *push) {
    struct loop *loop = client->connection->loop;
    if (mailbox_post(&loop->pushes, &(struct letter){client->connection, push}, sizeof(struct letter)))
        loop_wake(loop);
}

void client_push(struct client *client, struct push *push) {
    push->references++;
    post(client, push);
}

void pushes_post_answer(struct client *client, struct reply *reply, bool is_write) {
    struct push *push = memory_allocate(sizeof *push);
    *push = (struct push){.references = 1,
                          .members = reply->out,
                          .is_answer = true,
                          .is_write = is_write,
                          .error_count = reply->error_count,
                          .reign = group_reign(client->server->replication)};
    post(client, push);
}

void client_kill(struct client *client) {
    client->closing = client->killed = true;
    post(client, NULL);
}

static void deliver(struct connection *connection, const struct push *push) {
    if (connection->fate != STAYS_OPEN)
        return;
    connection_limit_replies(connection);
    if (push->is_answer) {
        if (push->is_write)
            holds_open(connection, reply_mark(&connection->client.reply), push->reign);
        loop_count(connection->loop, COUNT_ERROR_REPLIES, push->error_count);
        connection->is_parked = false;
    } else {
        reply_push(&connection->client.reply, push->count);
    }
    reply_raw(&connection->client.reply, buffer_bytes(&push->members));
    connection_check_growth(connection);
}

void pushes_deliver(struct loop *loop) {
    struct buffer letters = mailbox_take(&loop->pushes);
    for (size_t i = 0; i < BUFFER_COUNT(&letters, struct letter); i++) {
        struct letter letter = BUFFER_ITEMS(&letters, struct letter)[i];
        if (letter.push != NULL) {
            deliver(letter.connection, letter.push);
            push_release(letter.push);
        } else {
            letter.connection->fate = CLOSES_NOW;
        }
        connection_schedule(letter.connection);
    }
    buffer_release(&letters);
}
