#include "node/server/pubsub.h"

#include <assert.h>

#include "node/base/glob.h"
#include "node/base/memory.h"
#include "node/server/client.h"
#include "node/server/roster.h"

struct pubsub {
    struct roster *rosters[SUBSCRIPTION_KIND_COUNT];
    size_t client_count;
    size_t last_reach;
};

struct subscription {
    struct enrolment enrolment;
    TAILQ_ENTRY(subscription) in_subscriber;
};

/* Lasts as long as its client has a subscription. */
struct subscriber {
    TAILQ_HEAD(, subscription) subscriptions[SUBSCRIPTION_KIND_COUNT];
    size_t counts[SUBSCRIPTION_KIND_COUNT];
    size_t total;
};

struct pubsub *pubsub_create(const struct hasher *hasher) {
    struct pubsub *pubsub = memory_allocate_zeroed(sizeof *pubsub);
    for (size_t kind = 0; kind < SUBSCRIPTION_KIND_COUNT; kind++)
        pubsub->rosters[kind] = roster_create(hasher);
    return pubsub;
}

void pubsub_destroy(struct pubsub *pubsub) {
    for (size_t kind = 0; kind < SUBSCRIPTION_KIND_COUNT; kind++)
        roster_destroy(pubsub->rosters[kind]);
    free(pubsub);
}

static struct subscriber *subscriber_for(struct pubsub *pubsub, struct client *client) {
    if (client->subscriber == NULL) {
        client->subscriber = memory_allocate_zeroed(sizeof *client->subscriber);
        for (size_t kind = 0; kind < SUBSCRIPTION_KIND_COUNT; kind++)
            TAILQ_INIT(&client->subscriber->subscriptions[kind]);
        pubsub->client_count++;
    }
    return client->subscriber;
}

void pubsub_subscribe(struct pubsub *pubsub, struct client *client, enum subscription_kind kind,
                      struct bytes name) {
    struct subscription *subscription =
        (struct subscription *)roster_enrol(pubsub->rosters[kind], name, client, sizeof *subscription);
    if (subscription == NULL)
        return;
    struct subscriber *subscriber = subscriber_for(pubsub, client);
    TAILQ_INSERT_TAIL(&subscriber->subscriptions[kind], subscription, in_subscriber);
    subscriber->counts[kind]++;
    subscriber->total++;
}

void pubsub_unsubscribe(struct pubsub *pubsub, struct client *client, enum subscription_kind kind,
                        struct bytes name) {
    struct subscription *subscription =
        (struct subscription *)roster_find_enrolment(pubsub->rosters[kind], name, client);
    if (subscription == NULL)
        return;
    struct subscriber *subscriber = client->subscriber;
    TAILQ_REMOVE(&subscriber->subscriptions[kind], subscription, in_subscriber);
    roster_withdraw(&subscription->enrolment);
    subscriber->counts[kind]--;
    if (--subscriber->total == 0) {
        free(subscriber);
        client->subscriber = NULL;
        pubsub->client_count--;
    }
}

struct bytes pubsub_oldest_of(const struct client *client, enum subscription_kind kind) {
    assert(pubsub_count_of(client, kind) > 0);
    return TAILQ_FIRST(&client->subscriber->subscriptions[kind])->enrolment.topic->name;
}

void pubsub_forget(struct pubsub *pubsub, struct client *client) {
    for (enum subscription_kind kind = 0; kind < SUBSCRIPTION_KIND_COUNT; kind++)
        while (pubsub_count_of(client, kind) > 0)
            pubsub_unsubscribe(pubsub, client, kind, pubsub_oldest_of(client, kind));
}

size_t pubsub_count_of(const struct client *client, enum subscription_kind kind) {
    return client->subscriber != NULL ? client->subscriber->counts[kind] : 0;
}

size_t pubsub_count(const struct pubsub *pubsub, enum subscription_kind kind) {
    return roster_count(pubsub->rosters[kind]);
}

size_t pubsub_client_count(const struct pubsub *pubsub) {
    return pubsub->client_count;
}

const struct roster *pubsub_roster(const struct pubsub *pubsub, enum subscription_kind kind) {
    return pubsub->rosters[kind];
}

static size_t push_to_topic(const struct topic *topic, const struct bytes *parts, size_t part_count,
                            enum push_timing timing) {
    struct push *push = push_create(parts, part_count, timing);
    const struct enrolment *enrolment;
    TAILQ_FOREACH (enrolment, &topic->enrolments, in_topic)
        client_push(enrolment->client, push);
    push_release(push);
    return topic->client_count;
}

static size_t push_to_channel(const struct roster *roster, struct bytes label, struct bytes channel,
                              struct bytes message, enum push_timing timing) {
    const struct topic *topic = roster_find(roster, channel);
    struct bytes parts[] = {label, channel, message};
    return topic != NULL ? push_to_topic(topic, parts, COUNT_OF(parts), timing) : 0;
}

size_t pubsub_broadcast(const struct pubsub *pubsub, struct bytes channel, struct bytes message,
                        enum push_timing timing) {
    size_t reach =
        push_to_channel(pubsub->rosters[SUBSCRIBED_CHANNEL], BYTES("message"), channel, message, timing);
    const struct roster *patterns = pubsub->rosters[SUBSCRIBED_PATTERN];
    for (const struct topic *pattern = roster_first(patterns); pattern != NULL;
         pattern = roster_next(pattern)) {
        if (glob_matches(pattern->name, channel)) {
            struct bytes parts[] = {BYTES("pmessage"), pattern->name, channel, message};
            reach += push_to_topic(pattern, parts, COUNT_OF(parts), timing);
        }
    }
    return reach;
}

void pubsub_publish(struct pubsub *pubsub, enum subscription_kind kind, struct bytes channel,
                    struct bytes message) {
    if (kind == SUBSCRIBED_SHARD)
        pubsub->last_reach =
            push_to_channel(pubsub->rosters[kind], BYTES("smessage"), channel, message, PUSH_AT_ONCE);
    else
        pubsub->last_reach = pubsub_broadcast(pubsub, channel, message, PUSH_AT_ONCE);
}

size_t pubsub_last_reach(const struct pubsub *pubsub) {
    return pubsub->last_reach;
}
