/* The keys that clients WATCH. All of it needs the server's lock exclusively. */
#pragma once

#include "node/commands/command.h"

struct watches;

/* The caller owns the result. It borrows the store and the hasher. */
struct watches *watches_create(const struct store *store, const struct hasher *hasher);
void watches_destroy(struct watches *watches);

/* Call before each change to the store, as its observer. */
void watches_observe(struct watches *watches, const struct change *change, const struct entry *entry);
/* Call before store_adopt(): any key may be about to differ. */
void watches_break_all(struct watches *watches);
/* Drops all of the client's watches. */
void watches_forget(struct watches *watches, struct client *client);
size_t watches_count_of(const struct client *client);
