/* The keys that clients WATCH. All of it needs the server's lock exclusively. */
#pragma once

#include "node/commands/command.h"

struct watches;

/* The caller owns the result. It borrows the store and the hasher. */
struct watches *watches_create(const struct store *store, const struct hasher *hasher);
void watches_destroy(struct watches *watches);

/* Call before each change to the store, as its observer. */
void watches_observe(struct watches *watches, const struct change *change);
/* Call before store_adopt(): any key may be about to differ. */
void watches_break_all(struct watches *watches);
/* Drops all of the client's watches. */
void watches_forget(struct watches *watches, struct client *client);
size_t watches_count_of(const struct client *client);

/* Watches a key of the client's database. A key that is due at now_ms counts as absent. */
void watches_add(struct watches *watches, struct client *client, struct bytes name, uint64_t now_ms);
/* Whether a key that the client watches has been written or deleted since, or has fallen due by now_ms. */
bool watches_are_broken(const struct watches *watches, const struct client *client, uint64_t now_ms);

size_t watches_client_count(const struct watches *watches);
size_t watches_key_count(const struct watches *watches);
