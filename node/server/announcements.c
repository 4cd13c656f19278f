#include "node/server/announcements.h"

#include "node/server/pubsub.h"
#include "node/server/server.h"

struct event {
    enum event_class class;
    const char *name;
};

static const struct event new_key = {EVENTS_NEW_KEY, "new"};
static const struct event key_miss = {EVENTS_KEY_MISS, "keymiss"};

/* The second event is about the target if the change has one, and otherwise about the same key. */
static const struct cause_events {
    struct event first, second;
} events_by_cause[CAUSE_COUNT] = {
    [CAUSE_DEL] = {.first = {EVENTS_GENERIC, "del"}},
    [CAUSE_EXPIRED] = {.first = {EVENTS_EXPIRED, "expired"}},
    [CAUSE_EXPIRE] = {.first = {EVENTS_GENERIC, "expire"}},
    [CAUSE_PERSIST] = {.first = {EVENTS_GENERIC, "persist"}},
    [CAUSE_RENAME] = {.first = {EVENTS_GENERIC, "rename_from"}, .second = {EVENTS_GENERIC, "rename_to"}},
    [CAUSE_MOVE] = {.first = {EVENTS_GENERIC, "move_from"}, .second = {EVENTS_GENERIC, "move_to"}},
    [CAUSE_COPY] = {.second = {EVENTS_GENERIC, "copy_to"}},
    [CAUSE_SET] = {.first = {EVENTS_STRING, "set"}},
    [CAUSE_SET_AND_EXPIRE] = {.first = {EVENTS_STRING, "set"}, .second = {EVENTS_GENERIC, "expire"}},
    [CAUSE_SETRANGE] = {.first = {EVENTS_STRING, "setrange"}},
    [CAUSE_APPEND] = {.first = {EVENTS_STRING, "append"}},
    [CAUSE_INCRBY] = {.first = {EVENTS_STRING, "incrby"}},
    [CAUSE_INCRBYFLOAT] = {.first = {EVENTS_STRING, "incrbyfloat"}},
};

static void broadcast(const struct server *server, const char *family, unsigned db, struct bytes subject,
                      struct bytes message) {
    struct buffer channel = {0};
    buffer_printf(&channel, "__%s@%u__:", family, db);
    buffer_append(&channel, subject);
    pubsub_broadcast(server->pubsub, buffer_bytes(&channel), message);
    buffer_release(&channel);
}

static void announce(const struct server *server, struct event event, unsigned db, struct bytes key) {
    unsigned wanted = server->settings.notify_keyspace_events;
    if (!(wanted & event.class))
        return;
    if (wanted & EVENTS_KEYSPACE)
        broadcast(server, "keyspace", db, key, bytes_from_text(event.name));
    if (wanted & EVENTS_KEYEVENT)
        broadcast(server, "keyevent", db, bytes_from_text(event.name), key);
}

static void announce_events(const struct server *server, const struct change *change,
                            const struct entry *entry) {
    bool has_target = change->kind == CHANGE_MOVE || change->kind == CHANGE_COPY;
    bool writes_value = change->kind == CHANGE_SET_STRING || change->kind == CHANGE_WRITE_RANGE;
    unsigned target_db = has_target ? (unsigned)change->number : change->db;
    struct bytes target = has_target ? change->field : change->key;

    /* As in Redis, a target is new even if it replaces a key. */
    if (has_target || (writes_value && entry == NULL))
        announce(server, new_key, target_db, target);
    announce(server, events_by_cause[change->cause].first, change->db, change->key);
    announce(server, events_by_cause[change->cause].second, target_db, target);
}

static bool events_have_listeners(const struct server *server) {
    return UNLIKELY(server->settings.notify_keyspace_events != 0) && pubsub_client_count(server->pubsub) > 0;
}

void announce_change(struct server *server, const struct change *change, const struct entry *entry) {
    if (UNLIKELY(change->kind == CHANGE_PUBLISH))
        pubsub_publish(server->pubsub,
                       change->cause == CAUSE_SPUBLISH ? SUBSCRIBED_SHARD : SUBSCRIBED_CHANNEL, change->key,
                       change->value);
    else if (events_have_listeners(server))
        announce_events(server, change, entry);
}

void announce_miss(struct server *server, unsigned db, struct bytes name) {
    if (events_have_listeners(server))
        announce(server, key_miss, db, name);
}
