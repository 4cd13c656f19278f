/* Makes a digest for `lapse verify`, one at a time, in slices on the home loop.
 *
 * The tool orders a digest on every node, and then publishes its token on the primary. The message is in the
 * log, so each node meets it between the same two changes, and digests its data as it is there.
 *
 * All of this needs the server's lock exclusively. */
#pragma once

#include "node/store/digest.h"

struct client;
struct digester;
struct event_base;
struct server;

/* All is copied. */
struct digest_order {
    uint64_t seed;
    struct bytes token;
    const bool *chosen;      /* See digest_open(). */
    const struct bytes *key; /* Unless NULL, only this key is digested, from a copy: see shadow.h. */
    unsigned db;
};

enum digester_state {
    DIGESTER_IDLE,
    DIGESTER_COPYING,
    DIGESTER_READY, /* For the token. */
    DIGESTER_SCANNING,
    DIGESTER_DONE,
    DIGESTER_OVERTAKEN, /* What it was reading has been replaced. Another try may do. */
};

/* The caller owns the result. Neither of these two needs the lock. */
struct digester *digester_create(struct server *server, struct event_base *home);
void digester_destroy(struct digester *digester);

/* Replaces the client's earlier order. Returns false if another client has one. */
bool digester_order(struct digester *digester, const struct client *client, const struct digest_order *order);
/* Does not mind if the client has no order. */
void digester_forget(struct digester *digester, const struct client *client);
/* Idle, unless the order is this client's. */
enum digester_state digester_state(const struct digester *digester, const struct client *client);
/* Borrowed; once it is done. */
const struct digest *digester_result(const struct digester *digester);

/* Before each change, and before all data is replaced. */
void digester_observe(struct digester *digester, const struct change *change, const struct entry *entry);
void digester_overtake(struct digester *digester);
