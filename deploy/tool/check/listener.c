/* Turns on one node's `expired` events, records them, and puts the setting back. */
#include "deploy/tool/check/keys.h"
#include "deploy/tool/check/run.h"
#include "deploy/tool/clock.h"

enum { LISTEN_MS = 20, RESUBSCRIBE_MS = 100, MAX_FLAGS_BYTES = 64 };

struct listener {
    struct run *run;
    int node;
    struct connection connection;
    int64_t subscribed_us;
    bool was_subscribed, must_restore;
    char original_flags[MAX_FLAGS_BYTES];
};

static bool get_flags(struct connection *connection, char *flags) {
    connection_queue(connection, "CONFIG GET notify-keyspace-events");
    const redisReply *reply = connection_expect(connection, REDIS_REPLY_ARRAY);
    if (reply == NULL)
        return false;
    struct bytes value = reply_bytes(reply_element(reply, 1));
    if (reply->elements != 2 || value.size >= MAX_FLAGS_BYTES)
        return connection_fail(connection, "it has no usable notify-keyspace-events");
    snprintf(flags, MAX_FLAGS_BYTES, "%s", value.data);
    return true;
}

static bool set_flags(struct connection *connection, const char *flags, const char *more) {
    connection_queue(connection, "CONFIG SET notify-keyspace-events %s%s", flags, more);
    return connection_receive(connection) != NULL;
}

static bool announces_expiry(const char *flags) {
    return strchr(flags, 'E') != NULL && strpbrk(flags, "xA") != NULL;
}

static bool subscribe(struct listener *listener) {
    struct connection *connection = &listener->connection;
    char flags[MAX_FLAGS_BYTES] = "";
    if (!run_connect(listener->run, connection, listener->node) || !get_flags(connection, flags))
        return false;
    if (!announces_expiry(flags)) {
        /* Even if no reply comes, the change may have been made. */
        listener->must_restore = true;
        memcpy(listener->original_flags, flags, sizeof flags);
        if (!set_flags(connection, flags, "Ex"))
            return false;
    }
    connection_queue(connection, "SUBSCRIBE __keyevent@0__:expired");
    if (connection_expect(connection, REDIS_REPLY_ARRAY) == NULL)
        return false;
    listener->subscribed_us = run_now_us(listener->run);
    return listener->was_subscribed = true;
}

static void record_event(struct listener *listener, const redisReply *message) {
    struct run *run = listener->run;
    struct operation event = {.kind = OP_EXPIRED_EVENT, .node = (uint8_t)listener->node};
    event.sent_us = event.received_us = run_now_us(run);
    if (!key_parse(&run->history, reply_bytes(reply_element(message, 2)), &event.key))
        return;
    run_lock(run);
    event.is_on_primary = run->term != 0 && run->writing_node == listener->node;
    if (event.key < run->history.key_count)
        run_record(run, &event, 1);
    run_unlock(run);
}

/* The answer to a PING comes after every event that the node had announced before it. */
static bool drain(struct listener *listener) {
    connection_queue(&listener->connection, "PING");
    for (const redisReply *message; (message = connection_receive(&listener->connection)) != NULL;) {
        if (bytes_is_word(reply_bytes(reply_element(message, 0)), "pong"))
            return true;
        record_event(listener, message);
    }
    return false;
}

static void listen_until_audited(struct listener *listener) {
    struct run *run = listener->run;
    for (int64_t heard_us = 0; run->phase < PHASE_AUDITED;) {
        if (!listener->connection.is_open) {
            bool is_subscribed = subscribe(listener);
            run_lock(run);
            run->nodes[listener->node].listener_has_tried = true;
            run_unlock(run);
            sleep_ms(is_subscribed ? 0 : RESUBSCRIBE_MS);
            heard_us = run_now_us(run);
        }
        const redisReply *message = connection_poll(&listener->connection, LISTEN_MS);
        if (message != NULL)
            record_event(listener, message);
        /* Silence may be a dead connection, which only a request will show. */
        if (message != NULL || (run_now_us(run) - heard_us > TIMEOUT_MS * US_PER_MS && drain(listener)))
            heard_us = run_now_us(run);
    }
}

static void finish(struct listener *listener) {
    struct run *run = listener->run;
    struct connection *connection = &listener->connection;
    struct subscription subscription = {listener->subscribed_us, run_now_us(run), (uint8_t)listener->node};
    bool is_whole = drain(listener);
    char failure[CONNECTION_FAILURE_BYTES], flags[MAX_FLAGS_BYTES] = "";
    memcpy(failure, connection->failure, sizeof failure);
    bool is_reached = (is_whole || listener->must_restore) && run_connect(run, connection, listener->node) &&
                      get_flags(connection, flags);
    bool is_restored =
        !listener->must_restore ||
        (is_reached && (!announces_expiry(flags) || set_flags(connection, listener->original_flags, "")));
    const char *address = run->history.nodes[listener->node].address.text;
    run_lock(run);
    if (is_whole && announces_expiry(flags))
        *BUFFER_PUSH(&run->history.subscriptions, struct subscription) = subscription;
    else if (is_whole && is_reached)
        history_omit(&run->history, "Events on %s: something else turned them off during the run.", address);
    else if (!listener->was_subscribed && run->nodes[listener->node].contact.was_reached)
        history_omit(&run->history, "Events on %s: %s", address, failure);
    if (!is_restored)
        history_omit(&run->history,
                     "Could not restore a setting on %s (%s). If it is still running, give it: "
                     "CONFIG SET notify-keyspace-events \"%s\"",
                     address, connection->failure, listener->original_flags);
    run_unlock(run);
    connection_close(connection);
}

void *listener_run(void *argument) {
    const struct contact *contact = argument;
    struct listener listener = {.run = contact->run, .node = contact->index};
    listen_until_audited(&listener);
    finish(&listener);
    return NULL;
}
