/* Who listens to which channel on this node. Changing it needs the server's lock exclusively. */
#pragma once

#include "node/commands/command.h"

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
