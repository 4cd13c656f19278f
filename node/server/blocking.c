#include "node/server/blocking.h"

#include <sys/random.h>

#include "node/base/memory.h"
#include "node/server/access.h"
#include "node/server/clock.h"
#include "node/server/connections/client_limits.h"
#include "node/server/loops/alarm.h"
#include "node/server/read_guard.h"
#include "node/server/roster.h"
#include "node/server/server.h"
#include "node/server/timeouts.h"
#include "node/server/tracking/tracking.h"
#include "node/server/waiting.h"
#include "node/store/policing.h"
#include "replication/replication.h"

static const uint64_t never = UINT64_MAX;

/* One client under one key. */
struct claim {
    struct enrolment enrolment;
    struct claim *next;
};

/* A saved call. The text of its arguments follows them. */
struct blocked {
    struct timeout timeout; /* First, so that each leads to the other. */
    struct client *client;
    struct claim *claims;
    enum value_type type;
    const struct command *command;
    size_t argc;
    struct bytes argv[];
};

struct ready_key {
    unsigned db;
    struct bytes name; /* Owned. */
};

/* The bits of a topic's version. */
enum { READY = 1 << 0, MAY_HAVE_LOST_STREAM = 1 << 1 };

struct blocking {
    size_t client_count;
    struct buffer ready; /* Of struct ready_key, the oldest first. */
    bool has_news;       /* A key has changed since the readers were last served. */
    struct server *server;
    struct keyspace keyspace;
    struct timeouts timeouts;
    struct alarm *alarm;
    uint64_t alarm_us;        /* When it will ring. */
    struct roster *rosters[]; /* By database; NULL until a client waits in it. */
};

static void ring_by(struct blocking *blocking, uint64_t ends_us, uint64_t now_us) {
    if (ends_us >= blocking->alarm_us)
        return;
    blocking->alarm_us = ends_us;
    alarm_set(blocking->alarm, ends_us - now_us);
}

static void time_out(struct client *client) {
    struct reply reply = answer_for(client);
    reply_null_array(&reply);
    blocking_dismiss(client, &reply);
}

static void on_alarm(void *context) {
    struct blocking *blocking = context;
    server_lock(blocking->server, LOCK_EXCLUSIVE);
    uint64_t now_us = steady_us();
    struct timeout *earliest;
    while ((earliest = timeouts_earliest(&blocking->timeouts)) != NULL && earliest->ends_us <= now_us)
        time_out(((struct blocked *)earliest)->client);
    blocking->alarm_us = never;
    if (earliest != NULL)
        ring_by(blocking, earliest->ends_us, now_us);
    server_unlock(blocking->server, LOCK_EXCLUSIVE);
}

struct blocking *blocking_create(struct server *server, struct event_base *home) {
    struct blocking *blocking = memory_allocate_zeroed(
        sizeof *blocking + store_database_count(server->store) * sizeof(struct roster *));
    blocking->server = server;
    blocking->keyspace = (struct keyspace){.store = server->store};
    getentropy(&blocking->keyspace.random, sizeof blocking->keyspace.random);
    blocking->alarm = alarm_create(home, on_alarm, blocking);
    blocking->alarm_us = never;
    return blocking;
}

static void release_ready(struct buffer *ready) {
    for (size_t i = 0; i < BUFFER_COUNT(ready, struct ready_key); i++)
        free((void *)BUFFER_ITEMS(ready, struct ready_key)[i].name.data);
    buffer_release(ready);
}

void blocking_destroy(struct blocking *blocking) {
    for (unsigned db = 0; db < store_database_count(blocking->server->store); db++)
        if (blocking->rosters[db] != NULL)
            roster_destroy(blocking->rosters[db]);
    release_ready(&blocking->ready);
    keyspace_release(&blocking->keyspace);
    timeouts_release(&blocking->timeouts);
    alarm_destroy(blocking->alarm);
    free(blocking);
}

static struct blocked *save_call(const struct call *call, enum value_type type) {
    size_t size = sizeof(struct blocked) + call->argc * sizeof(struct bytes);
    for (size_t i = 0; i < call->argc; i++)
        size += call->argv[i].size;
    struct blocked *blocked = memory_allocate(size);
    *blocked = (struct blocked){.timeout.ends_us = never,
                                .client = call->client,
                                .type = type,
                                .command = call->command,
                                .argc = call->argc};
    char *text = (char *)(blocked->argv + call->argc);
    for (size_t i = 0; i < call->argc; i++) {
        blocked->argv[i] = (struct bytes){text, call->argv[i].size};
        text = mempcpy(text, call->argv[i].data, call->argv[i].size);
    }
    return blocked;
}

static void claim_key(struct blocking *blocking, struct blocked *blocked, struct bytes name) {
    struct roster **roster = &blocking->rosters[blocked->client->db];
    if (*roster == NULL)
        *roster = roster_create(&blocking->server->hasher);
    struct claim *claim = (struct claim *)roster_enrol(*roster, name, blocked->client, sizeof *claim);
    if (claim == NULL)
        return;
    claim->next = blocked->claims;
    blocked->claims = claim;
}

bool blocking_begin(struct call *call, const struct block_request *request) {
    struct client *client = call->client;
    if (client->is_in_exec)
        return false;
    struct blocking *blocking = client->server->blocking;
    struct blocked *blocked = save_call(call, request->type);
    for (size_t i = 0; i < request->key_count; i++)
        claim_key(blocking, blocked, request->keys[i]);
    uint64_t now_us = steady_us();
    if (request->timeout_ms > 0 && request->timeout_ms < (never - now_us) / 1000)
        blocked->timeout.ends_us = now_us + request->timeout_ms * 1000;
    timeouts_add(&blocking->timeouts, &blocked->timeout);
    ring_by(blocking, blocked->timeout.ends_us, now_us);
    blocking->client_count++;
    client->blocked = blocked;
    client_await_answer(client);
    return true;
}

void blocking_forget(struct client *client) {
    struct blocked *blocked = client->blocked;
    if (blocked == NULL)
        return;
    for (struct claim *claim = blocked->claims, *next; claim != NULL; claim = next) {
        next = claim->next;
        roster_withdraw(&claim->enrolment);
    }
    timeouts_remove(&client->server->blocking->timeouts, &blocked->timeout);
    client->server->blocking->client_count--;
    client->blocked = NULL;
    free(blocked);
}

struct call blocking_saved_call(const struct client *client) {
    const struct blocked *blocked = client->blocked;
    return (struct call){.command = blocked->command, .argv = blocked->argv, .argc = blocked->argc};
}

void blocking_dismiss(struct client *client, struct reply *reply) {
    blocking_forget(client);
    client_answer(client, reply, false);
}

static bool waits_to_write(const struct client *client) {
    return client->blocked->command->flags & COMMAND_WRITE;
}

void blocking_interrupt_all(struct server *server, const char *error) {
    struct client *client;
    TAILQ_FOREACH (client, &server->clients, in_server) {
        if (client->blocked == NULL)
            continue;
        struct reply reply = answer_for(client);
        if (!read_guard_redirects(client, client->blocked->command->flags, &reply) && waits_to_write(client))
            reply_error(&reply, "%s", error);
        if (reply.out.size > 0)
            blocking_dismiss(client, &reply);
    }
}

static bool needs_stream(const struct client *client) {
    return waits_to_write(client) && client->blocked->type == VALUE_STREAM;
}

struct blocking_counts blocking_counts(const struct blocking *blocking) {
    struct blocking_counts counts = {0};
    for (unsigned db = 0; blocking->client_count > 0 && db < store_database_count(blocking->server->store);
         db++) {
        struct topic *topic = blocking->rosters[db] != NULL ? roster_first(blocking->rosters[db]) : NULL;
        for (; topic != NULL; topic = roster_next(topic)) {
            const struct enrolment *enrolment = TAILQ_FIRST(&topic->enrolments);
            while (enrolment != NULL && !needs_stream(enrolment->client))
                enrolment = TAILQ_NEXT(enrolment, in_topic);
            counts.keys++;
            counts.needed_streams += enrolment != NULL;
        }
    }
    return counts;
}

static struct topic *find_topic(const struct blocking *blocking, unsigned db, struct bytes name) {
    return blocking->rosters[db] != NULL ? roster_find(blocking->rosters[db], name) : NULL;
}

static void note_ready(struct blocking *blocking, unsigned db, struct topic *topic, bool may_lose_stream) {
    if (topic == NULL)
        return;
    if (!(topic->version & READY))
        *BUFFER_PUSH(&blocking->ready, struct ready_key) =
            (struct ready_key){db, {memory_copy_text(topic->name), topic->name.size}};
    topic->version |= READY | (may_lose_stream ? MAY_HAVE_LOST_STREAM : 0);
    blocking->has_news = true;
}

static void note_all_ready(struct blocking *blocking, unsigned db) {
    if (blocking->rosters[db] == NULL)
        return;
    for (struct topic *topic = roster_first(blocking->rosters[db]); topic != NULL; topic = roster_next(topic))
        note_ready(blocking, db, topic, true);
}

void blocking_observe_copy(struct blocking *blocking) {
    for (unsigned db = 0; db < store_database_count(blocking->server->store); db++)
        note_all_ready(blocking, db);
}

void blocking_observe(struct blocking *blocking, const struct change *change, const struct entry *entry) {
    if (blocking->client_count == 0)
        return;
    enum change_kind kind = change->kind;
    unsigned other_db = (unsigned)change->number;
    bool loses_stream = entry != NULL && entry->type == VALUE_STREAM &&
                        (kind == CHANGE_DELETE || kind == CHANGE_SET_STRING || kind == CHANGE_MOVE);
    if (loses_stream || kind == CHANGE_STREAM_ADD || kind == CHANGE_GROUP_REMOVE ||
        (entry == NULL && change_shape(kind).edits))
        note_ready(blocking, change->db, find_topic(blocking, change->db, change->key), loses_stream);
    if (change_has_target(kind))
        note_ready(blocking, other_db, find_topic(blocking, other_db, change->field), true);
    if (kind == CHANGE_FLUSH || kind == CHANGE_SWAP)
        note_all_ready(blocking, change->db);
    if (kind == CHANGE_SWAP)
        note_all_ready(blocking, other_db);
}

/* A saved call that finds nothing keeps its place and its timeout. */
static bool keep_waiting(struct call *call, const struct block_request *request) {
    (void)call;
    (void)request;
    return true;
}

static void run_again(struct blocking *blocking, struct client *client) {
    const struct blocked *blocked = client->blocked;
    struct reply reply = answer_for(client);
    blocking->keyspace.touches = !client->no_touch;
    run_handler(&(struct call){.command = blocked->command,
                               .argv = blocked->argv,
                               .argc = blocked->argc,
                               .keyspace = &blocking->keyspace,
                               .reply = &reply,
                               .max_string_bytes = blocking->server->limits->max_bulk_bytes,
                               .client = client,
                               .block = keep_waiting,
                               .is_rerun = true});
    keyspace_expire_met(&blocking->keyspace);
    if (reply.out.size == 0)
        return;
    blocking_forget(client);
    client_answer(client, &reply, replication_is_primary(blocking->server->replication));
}

static bool may_be_served(const struct blocking *blocking, const struct client *client,
                          const struct entry *entry) {
    if (client->closing || (waits_to_write(client) && !blocking->keyspace.may_expire))
        return false;
    return needs_stream(client) || (entry != NULL && entry->type == client->blocked->type);
}

static void serve_key(struct blocking *blocking, struct ready_key ready) {
    struct topic *topic = find_topic(blocking, ready.db, ready.name);
    if (topic == NULL)
        return;
    bool may_write = blocking->keyspace.may_expire,
         may_have_lost_stream = topic->version & MAY_HAVE_LOST_STREAM;
    topic->version = 0;
    /* While writes are held up, only readers are served, and the key stays ready for the others. */
    if (!may_write && replication_is_primary(blocking->server->replication))
        note_ready(blocking, ready.db, topic, may_have_lost_stream);
    blocking->keyspace.db = ready.db;
    /* Serving a client withdraws no other, but the topic goes with its last. */
    for (struct enrolment *next = TAILQ_FIRST(&topic->enrolments); next != NULL;) {
        struct client *client = next->client;
        next = TAILQ_NEXT(next, in_topic);
        const struct entry *entry =
            keyspace_find(&blocking->keyspace, ready.name, may_write ? FIND_TO_WRITE : 0).entry;
        if (entry == NULL && !may_have_lost_stream)
            return;
        if (may_be_served(blocking, client, entry))
            run_again(blocking, client);
    }
}

void blocking_serve(struct blocking *blocking, uint64_t now_ms) {
    /* A stand-in would show a reader half of a script. */
    while (UNLIKELY(blocking->ready.size > 0) && !blocking->server->is_standing_in &&
           (blocking->has_news || server_may_expire(blocking->server))) {
        struct buffer ready = blocking->ready;
        blocking->ready = (struct buffer){0};
        blocking->keyspace.now_ms = now_ms;
        blocking->keyspace.may_expire = server_may_expire(blocking->server);
        for (size_t i = 0; i < BUFFER_COUNT(&ready, struct ready_key); i++)
            serve_key(blocking, BUFFER_ITEMS(&ready, struct ready_key)[i]);
        policing_settle(&blocking->keyspace);
        release_ready(&ready);
        blocking->has_news = false;
    }
}
