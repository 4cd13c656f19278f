#include "node/server/digester.h"

#include <sys/param.h>

#include "node/base/memory.h"
#include "node/server/access.h"
#include "node/server/clock.h"
#include "node/server/loops/alarm.h"
#include "node/server/server.h"
#include "node/store/shadow.h"

/* Clients come first: a slice is a quarter of the rest before it, which a busy loop may have drawn out. */
enum { REST_US = 1000, REST_PER_SLICE = 4, LONGEST_SLICE_US = 1000 };

struct digester {
    enum digester_state state;
    struct server *server;
    struct alarm *alarm;
    uint64_t rested_from_us;

    const struct client *client; /* NULL while it is idle. */
    uint64_t seed;
    struct buffer token;
    bool has_chosen, chosen[DIGEST_BUCKETS];
    struct shadow *shadow; /* Or NULL. */
    struct digest *digest; /* From the token on. */
};

static bool has_work(const struct digester *digester) {
    return digester->state == DIGESTER_COPYING || digester->state == DIGESTER_SCANNING;
}

static void enter(struct digester *digester, enum digester_state state) {
    if (!has_work(digester))
        alarm_set(digester->alarm, 0);
    digester->state = state;
}

static void step(struct digester *digester) {
    if (digester->state == DIGESTER_COPYING) {
        if (!shadow_step(digester->shadow))
            digester->state = DIGESTER_READY;
    } else if (!digest_step(digester->digest)) {
        digester->state = DIGESTER_DONE;
    }
}

/* The shared lock will do, since all else that touches the digester holds it exclusively. */
static void on_alarm(void *context) {
    struct digester *digester = context;
    server_lock(digester->server, LOCK_SHARED);
    uint64_t now_us = steady_us();
    uint64_t end_us = now_us + MIN((now_us - digester->rested_from_us) / REST_PER_SLICE, LONGEST_SLICE_US);
    for (; has_work(digester) && now_us < end_us; now_us = steady_us())
        step(digester);
    digester->rested_from_us = now_us;
    if (has_work(digester))
        alarm_set(digester->alarm, REST_US);
    server_unlock(digester->server, LOCK_SHARED);
}

struct digester *digester_create(struct server *server, struct event_base *home) {
    struct digester *digester = memory_allocate_zeroed(sizeof *digester);
    digester->server = server;
    digester->alarm = alarm_create(home, on_alarm, digester);
    return digester;
}

void digester_destroy(struct digester *digester) {
    alarm_destroy(digester->alarm);
    free(digester);
}

static void drop_work(struct digester *digester, enum digester_state state) {
    if (digester->digest != NULL)
        digest_close(digester->digest, digester->server->reclaimer);
    if (digester->shadow != NULL)
        shadow_close(digester->shadow);
    buffer_release(&digester->token);
    digester->digest = NULL;
    digester->shadow = NULL;
    digester->state = state;
}

void digester_forget(struct digester *digester, const struct client *client) {
    if (digester->client != client)
        return;
    drop_work(digester, DIGESTER_IDLE);
    digester->client = NULL;
}

bool digester_order(struct digester *digester, const struct client *client,
                    const struct digest_order *order) {
    digester_forget(digester, client);
    if (digester->client != NULL)
        return false;
    digester->client = client;
    digester->seed = order->seed;
    buffer_append(&digester->token, order->token);
    digester->has_chosen = order->chosen != NULL;
    if (digester->has_chosen)
        memcpy(digester->chosen, order->chosen, sizeof digester->chosen);
    if (order->key != NULL)
        digester->shadow = shadow_open(digester->server->store, order->db, *order->key);
    enter(digester, order->key != NULL ? DIGESTER_COPYING : DIGESTER_READY);
    return true;
}

enum digester_state digester_state(const struct digester *digester, const struct client *client) {
    return digester->client == client ? digester->state : DIGESTER_IDLE;
}

const struct digest *digester_result(const struct digester *digester) {
    return digester->digest;
}

static bool follows_changes(const struct digester *digester) {
    return digester->state == DIGESTER_COPYING || digester->state == DIGESTER_READY ||
           (digester->state == DIGESTER_SCANNING && digester->shadow == NULL);
}

void digester_overtake(struct digester *digester) {
    if (follows_changes(digester))
        drop_work(digester, DIGESTER_OVERTAKEN);
}

static void begin_if_token(struct digester *digester, const struct change *message) {
    if (digester->digest != NULL || !bytes_equal(message->key, BYTES(DIGEST_CHANNEL)) ||
        !bytes_equal(message->value, buffer_bytes(&digester->token)))
        return;
    const struct store *store =
        digester->shadow != NULL ? shadow_store(digester->shadow) : digester->server->store;
    if (store == NULL) {
        drop_work(digester, DIGESTER_OVERTAKEN);
        return;
    }
    digester->digest = digest_open(store, digester->seed, digester->has_chosen ? digester->chosen : NULL);
    enter(digester, DIGESTER_SCANNING);
}

static void follow_key(struct digester *digester, const struct change *change, const struct entry *entry) {
    if (digester->shadow != NULL) {
        shadow_follow(digester->shadow, change, entry);
        if (shadow_store(digester->shadow) == NULL)
            enter(digester, DIGESTER_COPYING);
    } else if (digester->digest != NULL) {
        if (change->kind != CHANGE_COPY)
            digest_before_change(digester->digest, change->db, change->key);
        if (change_has_target(change->kind))
            digest_before_change(digester->digest, (unsigned)change->number, change->field);
    }
}

void digester_observe(struct digester *digester, const struct change *change, const struct entry *entry) {
    if (!UNLIKELY(digester->state != DIGESTER_IDLE) || !follows_changes(digester))
        return;
    if (change->kind == CHANGE_PUBLISH)
        begin_if_token(digester, change);
    else if (change->kind == CHANGE_FLUSH || change->kind == CHANGE_SWAP)
        digester_overtake(digester);
    else if (change_is_to_key(change->kind))
        follow_key(digester, change, entry);
}
