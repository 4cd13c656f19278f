#include "node/server/connections/pushes.h"

#include "node/base/memory.h"
#include "node/server/connections/connection.h"
#include "node/server/connections/connection_memory.h"
#include "node/server/server.h"
#include "replication/group.h"

/* What a push's members are. */
enum push_kind {
    PUSH_ARRAY,  /* All but the header, which alone differs between the protocols. */
    PUSH_PLAIN,  /* The whole message. */
    PUSH_NOTICE, /* The whole message in RESP3. */
    PUSH_ANSWER, /* The whole reply to a waiting command. */
};

struct push {
    _Atomic size_t references;
    enum push_kind kind;
    struct buffer members; /* Encoded. */
    size_t count;          /* Of an array's members. */
    enum push_timing timing;
    struct buffer resp2_notice;
    bool is_write; /* This and the next are an answer's. */
    uint64_t error_count;
};

struct letter {
    struct connection *connection;
    struct push *push; /* NULL to close it. */
    bool is_held;
    uint64_t reign;
};

struct push *push_create(const struct bytes *parts, size_t count, enum push_timing timing) {
    struct reply encoder = {.protocol = RESP2, .max_bytes = SIZE_MAX};
    for (size_t i = 0; i < count; i++)
        reply_bulk(&encoder, parts[i]);
    struct push *push = memory_allocate(sizeof *push);
    *push = (struct push){
        .references = 1, .kind = PUSH_ARRAY, .count = count, .members = encoder.out, .timing = timing};
    return push;
}

struct push *push_create_notice(struct buffer resp3, struct buffer resp2) {
    struct push *push = memory_allocate(sizeof *push);
    *push = (struct push){.references = 1, .members = resp3, .kind = PUSH_NOTICE, .resp2_notice = resp2};
    return push;
}

struct push *push_create_plain(struct buffer message) {
    struct push *push = memory_allocate(sizeof *push);
    *push = (struct push){.references = 1, .members = message, .kind = PUSH_PLAIN};
    return push;
}

void push_release(struct push *push) {
    if (--push->references > 0)
        return;
    buffer_release(&push->members);
    buffer_release(&push->resp2_notice);
    free(push);
}

static void post(struct client *client, struct push *push) {
    struct loop *loop = client->connection->loop;
    const struct replication *replication = client->server->replication;
    bool is_held = push != NULL && (push->is_write || (push->timing == PUSH_ONCE_CONFIRMED &&
                                                       group_confirmed_offset(replication) != UINT64_MAX));
    struct letter letter = {client->connection, push, is_held, group_reign(replication)};
    if (mailbox_post(&loop->pushes, &letter, sizeof letter))
        loop_wake(loop);
}

void client_push(struct client *client, struct push *push) {
    push->references++;
    post(client, push);
}

void pushes_post_answer(struct client *client, struct reply *reply, bool is_write) {
    struct meter *meter = &client->connection->loop->meter;
    meter_count_error(meter, reply, 0);
    meter_count_failure(meter, &(struct call){.command = client->last_command, .reply = reply}, 0, true);
    struct push *push = memory_allocate(sizeof *push);
    *push = (struct push){.references = 1,
                          .members = reply->out,
                          .kind = PUSH_ANSWER,
                          .is_write = is_write,
                          .error_count = reply->error_count};
    post(client, push);
}

void client_kill(struct client *client) {
    client->closing = client->killed = true;
    post(client, NULL);
}

void client_dismiss(struct client *client, const struct client *caller) {
    if (client == caller)
        client_quit(client);
    else if (!client->killed)
        client_kill(client);
}

static void deliver(const struct letter *letter) {
    struct connection *connection = letter->connection;
    const struct push *push = letter->push;
    if (connection->fate != STAYS_OPEN)
        return;
    const struct buffer *bytes = &push->members;
    connection_limit_replies(connection);
    if (letter->is_held)
        holds_open(connection, reply_mark(&connection->client.reply), letter->reign);
    if (push->kind == PUSH_ANSWER) {
        loop_count(connection->loop, COUNT_ERROR_REPLIES, push->error_count);
        connection->is_parked = false;
    } else if (push->kind == PUSH_ARRAY) {
        reply_push(&connection->client.reply, push->count);
    } else if (push->kind == PUSH_NOTICE && connection->client.reply.protocol == RESP2) {
        if (connection->client.subscriber == NULL)
            return;
        bytes = &push->resp2_notice;
    }
    reply_raw(&connection->client.reply, buffer_bytes(bytes));
    connection_check_growth(connection);
}

void pushes_deliver(struct loop *loop) {
    struct buffer letters = mailbox_take(&loop->pushes);
    for (size_t i = 0; i < BUFFER_COUNT(&letters, struct letter); i++) {
        struct letter letter = BUFFER_ITEMS(&letters, struct letter)[i];
        if (letter.push != NULL) {
            deliver(&letter);
            push_release(letter.push);
        } else {
            letter.connection->fate = CLOSES_NOW;
        }
        connection_schedule(letter.connection);
    }
    buffer_release(&letters);
}
