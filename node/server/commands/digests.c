/* LAPSE.DIGEST, for `lapse verify`. */
#include "node/commands/arguments.h"
#include "node/server/client.h"
#include "node/server/commands/families.h"
#include "node/server/digester.h"
#include "node/server/server.h"

enum { SEED_INDEX = 2, TOKEN_INDEX, REST_INDEX };

static void place(struct call *call, struct digest_order order) {
    int64_t seed;
    if (!argument_integer(call, SEED_INDEX, &seed))
        return;
    order.seed = (uint64_t)seed;
    order.token = call->argv[TOKEN_INDEX];
    if (digester_order(call->client->server->digester, call->client, &order))
        reply_ok(call->reply);
    else
        reply_error(call->reply,
                    "ERR another client is having a digest made; wait for it, or close it with CLIENT KILL");
}

/* Returns false after replying with an error. */
static bool read_below(struct call *call, size_t index, unsigned limit, const char *subject,
                       unsigned *result) {
    int64_t number;
    if (!argument_integer(call, index, &number))
        return false;
    *result = (unsigned)number;
    if (number >= 0 && number < limit)
        return true;
    reply_error(call->reply, "ERR a %s is a number from 0 to %u", subject, limit - 1);
    return false;
}

static void command_all(struct call *call) {
    place(call, (struct digest_order){0});
}

static void command_buckets(struct call *call) {
    bool chosen[DIGEST_BUCKETS] = {0};
    for (size_t i = REST_INDEX; i < call->argc; i++) {
        unsigned bucket;
        if (!read_below(call, i, DIGEST_BUCKETS, "bucket", &bucket))
            return;
        chosen[bucket] = true;
    }
    place(call, (struct digest_order){.chosen = chosen});
}

static void command_key(struct call *call) {
    bool chosen[DIGEST_BUCKETS];
    memset(chosen, true, sizeof chosen);
    struct digest_order order = {.chosen = chosen, .key = &call->argv[REST_INDEX + 1]};
    if (read_below(call, REST_INDEX, store_database_count(call->keyspace->store), "database", &order.db))
        place(call, order);
}

static void reply_digest(struct reply *reply, const struct digest *digest) {
    if (digest_has_failed(digest)) {
        reply_error(
            reply,
            "ERR the digest needs too much memory: over 48 MB for the keys that it lists, or 256 MB for "
            "those written during its scan; try again under fewer writes");
        return;
    }
    reply_array(reply, 3);
    reply_integer(reply, (int64_t)digest_key_count(digest));
    reply_bulk(reply, digest_sums(digest));
    reply_bulk(reply, digest_rows(digest));
}

static void command_result(struct call *call) {
    static const char *const names[] = {[DIGESTER_COPYING] = "copying",
                                        [DIGESTER_READY] = "ready",
                                        [DIGESTER_SCANNING] = "scanning",
                                        [DIGESTER_OVERTAKEN] = "overtaken"};
    struct digester *digester = call->client->server->digester;
    enum digester_state state = digester_state(digester, call->client);
    if (state == DIGESTER_IDLE) {
        reply_error(call->reply, "ERR this connection has ordered no digest");
    } else if (state == DIGESTER_DONE) {
        reply_digest(call->reply, digester_result(digester));
        digester_forget(digester, call->client);
    } else {
        reply_status(call->reply, names[state]);
    }
}

#define FLAGS (COMMAND_ADMIN | COMMAND_NOSCRIPT | COMMAND_STALE | COMMAND_EXCLUSIVE)

static const struct command commands[] = {
    {"lapse.digest", NULL, -2, 0, 0, NO_KEYS, "",
     "Digests the data as it is when a token comes down the log."},
    {"lapse.digest|all", command_all, 4, FLAGS, 0, NO_KEYS, "seed token", "Orders a digest of all keys."},
    {"lapse.digest|buckets", command_buckets, -5, FLAGS, 0, NO_KEYS, "seed token bucket [bucket ...]",
     "Orders a digest that lists the keys of some buckets."},
    {"lapse.digest|key", command_key, 6, FLAGS, 0, NO_KEYS, "seed token db key",
     "Orders a digest of one key, from a copy of it."},
    {"lapse.digest|result", command_result, 2, FLAGS, 0, NO_KEYS, "",
     "Gives the digest, or says how far it is."},
};

const struct command_family digest_commands = COMMAND_FAMILY("server", commands);
