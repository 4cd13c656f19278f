/* Who listens to which channel on this node. Changing it needs the server's lock exclusively. */
#pragma once

#include "node/commands/command.h"
#include "node/server/client.h"

struct pubsub;

enum subscription_kind { SUBSCRIBED_CHANNEL, SUBSCRIBED_PATTERN, SUBSCRIBED_SHARD, SUBSCRIPTION_KIND_COUNT };

/* The caller owns the result. It borrows the hasher. */
struct pubsub *pubsub_create(const struct hasher *hasher);
void pubsub_destroy(struct pubsub *pubsub);

/* Drops all of the client's subscriptions. */
void pubsub_forget(struct pubsub *pubsub, struct client *client);
size_t pubsub_count_of(const struct client *client, enum subscription_kind kind);
/* How many channels or patterns have a subscriber. */
size_t pubsub_count(const struct pubsub *pubsub, enum subscription_kind kind);
/* Borrowed. */
const struct roster *pubsub_roster(const struct pubsub *pubsub, enum subscription_kind kind);

/* Neither minds whether the client is subscribed to the name already. */
void pubsub_subscribe(struct pubsub *pubsub, struct client *client, enum subscription_kind kind,
                      struct bytes name);
void pubsub_unsubscribe(struct pubsub *pubsub, struct client *client, enum subscription_kind kind,
                        struct bytes name);
/* The client must have one of this kind. The name is valid until it unsubscribes from it. */
struct bytes pubsub_oldest_of(const struct client *client, enum subscription_kind kind);

/* Delivers a client's message. The kind is SUBSCRIBED_SHARD, or SUBSCRIBED_CHANNEL, which reaches patterns
 * too. */
void pubsub_publish(struct pubsub *pubsub, enum subscription_kind kind, struct bytes channel,
                    struct bytes message);
/* How many subscriptions the last pubsub_publish() reached. */
size_t pubsub_last_reach(const struct pubsub *pubsub);

/* For these two the shared lock is enough. */

size_t pubsub_client_count(const struct pubsub *pubsub);
/* Delivers to a channel and to the patterns that match it. Returns how many subscriptions that reached. */
size_t pubsub_broadcast(const struct pubsub *pubsub, struct bytes channel, struct bytes message,
                        enum push_timing timing);
