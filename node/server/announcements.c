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
    [CAUSE_RESTORE] = {.first = {EVENTS_GENERIC, "restore"}},
    [CAUSE_SET] = {.first = {EVENTS_STRING, "set"}},
    [CAUSE_SET_AND_EXPIRE] = {.first = {EVENTS_STRING, "set"}, .second = {EVENTS_GENERIC, "expire"}},
    [CAUSE_SETRANGE] = {.first = {EVENTS_STRING, "setrange"}},
    [CAUSE_APPEND] = {.first = {EVENTS_STRING, "append"}},
    [CAUSE_INCRBY] = {.first = {EVENTS_STRING, "incrby"}},
    [CAUSE_INCRBYFLOAT] = {.first = {EVENTS_STRING, "incrbyfloat"}},
    [CAUSE_EVICTED] = {.first = {EVENTS_EVICTED, "evicted"}},
    [CAUSE_PFADD] = {.first = {EVENTS_STRING, "pfadd"}},
    [CAUSE_SETBIT] = {.first = {EVENTS_STRING, "setbit"}},
    [CAUSE_LPUSH] = {.first = {EVENTS_LIST, "lpush"}},
    [CAUSE_RPUSH] = {.first = {EVENTS_LIST, "rpush"}},
    [CAUSE_LPOP] = {.first = {EVENTS_LIST, "lpop"}},
    [CAUSE_RPOP] = {.first = {EVENTS_LIST, "rpop"}},
    [CAUSE_LINSERT] = {.first = {EVENTS_LIST, "linsert"}},
    [CAUSE_LSET] = {.first = {EVENTS_LIST, "lset"}},
    [CAUSE_LREM] = {.first = {EVENTS_LIST, "lrem"}},
    [CAUSE_LTRIM] = {.first = {EVENTS_LIST, "ltrim"}},
    [CAUSE_SORTSTORE] = {.first = {EVENTS_LIST, "sortstore"}},
    [CAUSE_SADD] = {.first = {EVENTS_SET, "sadd"}},
    [CAUSE_SREM] = {.first = {EVENTS_SET, "srem"}},
    [CAUSE_SPOP] = {.first = {EVENTS_SET, "spop"}},
    [CAUSE_SINTERSTORE] = {.first = {EVENTS_SET, "sinterstore"}},
    [CAUSE_SUNIONSTORE] = {.first = {EVENTS_SET, "sunionstore"}},
    [CAUSE_SDIFFSTORE] = {.first = {EVENTS_SET, "sdiffstore"}},
    [CAUSE_ZADD] = {.first = {EVENTS_ZSET, "zadd"}},
    [CAUSE_ZINCR] = {.first = {EVENTS_ZSET, "zincr"}},
    [CAUSE_ZREM] = {.first = {EVENTS_ZSET, "zrem"}},
    [CAUSE_ZPOPMIN] = {.first = {EVENTS_ZSET, "zpopmin"}},
    [CAUSE_ZPOPMAX] = {.first = {EVENTS_ZSET, "zpopmax"}},
    [CAUSE_ZREMRANGEBYSCORE] = {.first = {EVENTS_ZSET, "zremrangebyscore"}},
    [CAUSE_ZREMRANGEBYRANK] = {.first = {EVENTS_ZSET, "zremrangebyrank"}},
    [CAUSE_ZREMRANGEBYLEX] = {.first = {EVENTS_ZSET, "zremrangebylex"}},
    [CAUSE_ZINTERSTORE] = {.first = {EVENTS_ZSET, "zinterstore"}},
    [CAUSE_ZUNIONSTORE] = {.first = {EVENTS_ZSET, "zunionstore"}},
    [CAUSE_ZDIFFSTORE] = {.first = {EVENTS_ZSET, "zdiffstore"}},
    [CAUSE_ZRANGESTORE] = {.first = {EVENTS_ZSET, "zrangestore"}},
    [CAUSE_HSET] = {.first = {EVENTS_HASH, "hset"}},
    [CAUSE_HSET_AND_EXPIRE] = {.first = {EVENTS_HASH, "hset"}, .second = {EVENTS_HASH, "hexpire"}},
    [CAUSE_HINCRBY] = {.first = {EVENTS_HASH, "hincrby"}},
    [CAUSE_HINCRBYFLOAT] = {.first = {EVENTS_HASH, "hincrbyfloat"}},
    [CAUSE_HDEL] = {.first = {EVENTS_HASH, "hdel"}},
    [CAUSE_HEXPIRE] = {.first = {EVENTS_HASH, "hexpire"}},
    [CAUSE_HPERSIST] = {.first = {EVENTS_HASH, "hpersist"}},
    [CAUSE_HEXPIRED] = {.first = {EVENTS_HASH, "hexpired"}},
    [CAUSE_HEXPIRED_ALL] = {.first = {EVENTS_HASH, "hexpired"}, .second = {EVENTS_GENERIC, "del"}},
    [CAUSE_XADD] = {.first = {EVENTS_STREAM, "xadd"}},
    [CAUSE_XTRIM] = {.first = {EVENTS_STREAM, "xtrim"}},
    [CAUSE_XDEL] = {.first = {EVENTS_STREAM, "xdel"}},
    [CAUSE_XSETID] = {.first = {EVENTS_STREAM, "xsetid"}},
    [CAUSE_XGROUP_CREATE] = {.first = {EVENTS_STREAM, "xgroup-create"}},
    [CAUSE_XGROUP_SETID] = {.first = {EVENTS_STREAM, "xgroup-setid"}},
    [CAUSE_XGROUP_DESTROY] = {.first = {EVENTS_STREAM, "xgroup-destroy"}},
    [CAUSE_XGROUP_CREATECONSUMER] = {.first = {EVENTS_STREAM, "xgroup-createconsumer"}},
    [CAUSE_XGROUP_DELCONSUMER] = {.first = {EVENTS_STREAM, "xgroup-delconsumer"}},
};

static void broadcast(const struct server *server, const char *family, unsigned db, struct bytes subject,
                      struct bytes message) {
    struct buffer channel = {0};
    buffer_printf(&channel, "__%s@%u__:", family, db);
    buffer_append(&channel, subject);
    pubsub_broadcast(server->pubsub, buffer_bytes(&channel), message, PUSH_ONCE_CONFIRMED);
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

static void announce_events(struct server *server, const struct change *change, const struct entry *entry) {
    bool has_target = change_has_target(change->kind);
    unsigned target_db = has_target ? (unsigned)change->number : change->db;
    struct bytes target = has_target ? change->field : change->key;

    /* As in Redis, a moved or copied key is new even if it replaces another, and a stored result is not. */
    bool is_new = change_shape(change->kind).creates && entry == NULL && !server->is_replacing_key;
    server->is_replacing_key = change->kind == CHANGE_DELETE && change->cause == CAUSE_NONE;
    if (has_target || is_new)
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
