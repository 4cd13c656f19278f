/* Subscribing, publishing and PUBSUB. */
#include "node/server/pubsub.h"

#include "node/base/glob.h"
#include "node/commands/arguments.h"
#include "node/server/client.h"
#include "node/server/commands/common.h"
#include "node/server/commands/families.h"
#include "node/server/roster.h"
#include "node/server/server.h"
#include "replication/group.h"
#include "replication/replication.h"

static struct pubsub *pubsub_of(const struct call *call) {
    return call->client->server->pubsub;
}

/* Channels and patterns are counted together, and shard channels apart. */
static int64_t reported_count(const struct client *client, enum subscription_kind kind) {
    if (kind == SUBSCRIBED_SHARD)
        return (int64_t)pubsub_count_of(client, kind);
    return (int64_t)(pubsub_count_of(client, SUBSCRIBED_CHANNEL) +
                     pubsub_count_of(client, SUBSCRIBED_PATTERN));
}

/* A confirmation is the command's name, a channel or pattern, and how many the client has after it. */
static void begin_confirmation(struct call *call) {
    reply_push(call->reply, 3);
    reply_text(call->reply, call->command->name);
}

static void change_subscription(struct call *call, enum subscription_kind kind, struct bytes name,
                                typeof(pubsub_subscribe) *change) {
    begin_confirmation(call);
    reply_bulk(call->reply, name);
    change(pubsub_of(call), call->client, kind, name);
    reply_integer(call->reply, reported_count(call->client, kind));
}

static void subscribe(struct call *call, enum subscription_kind kind) {
    for (size_t i = 1; i < call->argc; i++)
        change_subscription(call, kind, call->argv[i], pubsub_subscribe);
}

static void unsubscribe(struct call *call, enum subscription_kind kind) {
    if (call->argc > 1) {
        for (size_t i = 1; i < call->argc; i++)
            change_subscription(call, kind, call->argv[i], pubsub_unsubscribe);
    } else if (pubsub_count_of(call->client, kind) > 0) {
        while (pubsub_count_of(call->client, kind) > 0)
            change_subscription(call, kind, pubsub_oldest_of(call->client, kind), pubsub_unsubscribe);
    } else {
        begin_confirmation(call);
        reply_null(call->reply);
        reply_integer(call->reply, reported_count(call->client, kind));
    }
}

static void command_subscribe(struct call *call) {
    subscribe(call, SUBSCRIBED_CHANNEL);
}

static void command_psubscribe(struct call *call) {
    for (size_t i = 1; i < call->argc; i++)
        if (!argument_is_pattern(call, i))
            return;
    subscribe(call, SUBSCRIBED_PATTERN);
}

static void command_ssubscribe(struct call *call) {
    subscribe(call, SUBSCRIBED_SHARD);
}

static void command_unsubscribe(struct call *call) {
    unsubscribe(call, SUBSCRIBED_CHANNEL);
}

static void command_punsubscribe(struct call *call) {
    unsubscribe(call, SUBSCRIBED_PATTERN);
}

static void command_sunsubscribe(struct call *call) {
    unsubscribe(call, SUBSCRIBED_SHARD);
}

/* A primary's message goes through the log, from which every node delivers it, the primary included. While
 * the log cannot be written or confirmed it would only pile up there. */
static void publish(struct call *call, enum subscription_kind kind, enum cause cause) {
    const struct server *server = call->client->server;
    if (replication_is_primary(server->replication) && server->persistence.ban != BAN_LOG_FAILING &&
        group_service(server->replication) != SERVICE_UNCONFIRMED)
        keyspace_publish(call->keyspace, call->argv[1], call->argv[2], cause);
    else
        pubsub_publish(pubsub_of(call), kind, call->argv[1], call->argv[2]);
    reply_integer(call->reply, (int64_t)pubsub_last_reach(pubsub_of(call)));
}

static void command_publish(struct call *call) {
    publish(call, SUBSCRIBED_CHANNEL, CAUSE_NONE);
}

static void command_spublish(struct call *call) {
    publish(call, SUBSCRIBED_SHARD, CAUSE_SPUBLISH);
}

static void list_channels(struct call *call, enum subscription_kind kind) {
    if (call->argc > 3) {
        reply_subcommand_misuse(call, "PUBSUB");
        return;
    }
    if (call->argc == 3 && !argument_is_pattern(call, 2))
        return;
    const struct roster *roster = pubsub_roster(pubsub_of(call), kind);
    size_t mark = reply_mark(call->reply);
    size_t count = 0;
    for (const struct topic *topic = roster_first(roster); topic != NULL; topic = roster_next(topic)) {
        if (call->argc == 2 || glob_matches(call->argv[2], topic->name)) {
            reply_bulk(call->reply, topic->name);
            count++;
        }
    }
    reply_array_at(call->reply, mark, count);
}

static void count_subscribers(struct call *call, enum subscription_kind kind) {
    reply_array(call->reply, (call->argc - 2) * 2);
    for (size_t i = 2; i < call->argc; i++) {
        const struct topic *topic = roster_find(pubsub_roster(pubsub_of(call), kind), call->argv[i]);
        reply_bulk(call->reply, call->argv[i]);
        reply_integer(call->reply, topic != NULL ? (int64_t)topic->client_count : 0);
    }
}

static void command_channels(struct call *call) {
    list_channels(call, SUBSCRIBED_CHANNEL);
}

static void command_shardchannels(struct call *call) {
    list_channels(call, SUBSCRIBED_SHARD);
}

static void command_numsub(struct call *call) {
    count_subscribers(call, SUBSCRIBED_CHANNEL);
}

static void command_shardnumsub(struct call *call) {
    count_subscribers(call, SUBSCRIBED_SHARD);
}

static void command_numpat(struct call *call) {
    reply_integer(call->reply, (int64_t)pubsub_count(pubsub_of(call), SUBSCRIBED_PATTERN));
}

#define INQUIRING (COMMAND_PUBSUB | ANY_STATE_FLAGS)
#define SUBSCRIBING (INQUIRING | COMMAND_NOSCRIPT | COMMAND_SUBSCRIBED | COMMAND_EXCLUSIVE)
#define PUBLISHING (INQUIRING | COMMAND_FAST | COMMAND_MAY_REPLICATE | COMMAND_EXCLUSIVE)

static const struct command commands[] = {
    {"subscribe", command_subscribe, -2, SUBSCRIBING, 0, NO_KEYS, "channel [channel ...]",
     "Starts receiving the messages of channels."},
    {"psubscribe", command_psubscribe, -2, SUBSCRIBING, 0, NO_KEYS, "pattern [pattern ...]",
     "Starts receiving the messages of every channel that matches a pattern."},
    {"ssubscribe", command_ssubscribe, -2, SUBSCRIBING, 0, NO_KEYS, "channel [channel ...]",
     "Starts receiving the messages of shard channels."},
    {"unsubscribe", command_unsubscribe, -1, SUBSCRIBING, 0, NO_KEYS, "[channel ...]",
     "Leaves the given channels, or all."},
    {"punsubscribe", command_punsubscribe, -1, SUBSCRIBING, 0, NO_KEYS, "[pattern ...]",
     "Leaves the given patterns, or all."},
    {"sunsubscribe", command_sunsubscribe, -1, SUBSCRIBING, 0, NO_KEYS, "[channel ...]",
     "Leaves the given shard channels, or all."},
    {"publish", command_publish, 3, PUBLISHING, 0, NO_KEYS, "channel message",
     "Sends a message to a channel's subscribers, here and on this primary's replicas."},
    {"spublish", command_spublish, 3, PUBLISHING, 0, NO_KEYS, "channel message",
     "Like PUBLISH, for a shard channel."},
    {"pubsub", NULL, -2, 0, 0, NO_KEYS, "", "Reports on this node's subscriptions."},
    {"pubsub|channels", command_channels, -2, INQUIRING, 0, NO_KEYS, "[pattern]",
     "Lists the channels that have a subscriber."},
    {"pubsub|shardchannels", command_shardchannels, -2, INQUIRING, 0, NO_KEYS, "[pattern]",
     "Lists the shard channels that have a subscriber."},
    {"pubsub|numsub", command_numsub, -2, INQUIRING, 0, NO_KEYS, "[channel ...]",
     "Counts each channel's subscribers, leaving out patterns."},
    {"pubsub|shardnumsub", command_shardnumsub, -2, INQUIRING, 0, NO_KEYS, "[channel ...]",
     "Counts each shard channel's subscribers."},
    {"pubsub|numpat", command_numpat, 2, INQUIRING, 0, NO_KEYS, "",
     "Counts the patterns that have a subscriber."},
};

const struct command_family pubsub_commands = COMMAND_FAMILY("pubsub", commands);
