#include "node/server/tracking/tracking.h"

#include <sys/param.h>

#include "node/base/memory.h"
#include "node/commands/key_spans.h"
#include "node/server/access.h"
#include "node/server/clock.h"
#include "node/server/connections/connection.h"
#include "node/server/loops/alarm.h"
#include "node/server/server.h"
#include "node/server/tracking/broadcasts.h"
#include "node/server/tracking/tracked_keys.h"
#include "node/store/lifetime.h"
#include "replication/replication.h"

enum {
    SLICE_US = 1000,
    LONGEST_WAIT_MS = 100, /* Group time may leap, as when a replica meets its primary again. */
};

static const uint64_t never = UINT64_MAX;

struct tracking {
    struct server *server;
    struct buffer trackers; /* Of struct tracker *, by serial. */
    uint64_t last_serial;
    struct broadcasts *broadcasts;
    uint64_t author;        /* The serial of the NOLOOP tracker whose write is running, or 0. */
    bool owes_flush;        /* Every tracker has yet to hear that all keys are invalid. */
    uint64_t locked_ms;     /* Group time, when the lock was last taken with a tracker about. */
    struct buffer deferred; /* Sized strings: a serial, then a name, and so on. */

    struct alarm *alarm;
    pthread_mutex_t alarm_mutex; /* Readers set the alarm too. */
    _Atomic uint64_t alarm_ms;   /* Group time. */

    struct tracked_keys *tables[]; /* By loop. */
};

static size_t tracker_count(const struct tracking *tracking) {
    return BUFFER_COUNT(&tracking->trackers, struct tracker *);
}

static struct tracker **trackers_of(const struct tracking *tracking) {
    return BUFFER_ITEMS(&tracking->trackers, struct tracker *);
}

static int compare_serial(const void *wanted, const void *tracker) {
    uint64_t a = *(const uint64_t *)wanted, b = (*(struct tracker *const *)tracker)->serial;
    return (a > b) - (a < b);
}

static struct tracker **find_tracker(const struct tracking *tracking, uint64_t serial) {
    return (struct tracker **)bsearch(&serial, (void *)trackers_of(tracking), tracker_count(tracking),
                                      sizeof(struct tracker *), compare_serial);
}

static bool is_present(void *tracking, uint64_t serial) {
    return find_tracker(tracking, serial) != NULL;
}

/* The change may be the client's own blocked command being served, whose reply must come first. */
static void defer(struct tracking *tracking, uint64_t serial, struct bytes name) {
    buffer_append_sized(&tracking->deferred, (struct bytes){(const char *)&serial, sizeof serial});
    buffer_append_sized(&tracking->deferred, name);
}

static void on_dropping(void *context, struct bytes name, const uint64_t *serials, size_t count,
                        bool has_changed) {
    struct tracking *tracking = context;
    struct invalidation invalidation = {.names = &name, .count = 1};
    for (size_t i = 0; i < count; i++) {
        struct tracker **found = find_tracker(tracking, serials[i]);
        if (found == NULL ||
            (has_changed && ((*found)->mode == TRACK_PREFIXES || serials[i] == tracking->author)))
            continue;
        if (has_changed && (*found)->client->blocked != NULL)
            defer(tracking, serials[i], name);
        else
            tracker_send(*found, &invalidation);
    }
    invalidation_release(&invalidation);
}

static void send_deferred(struct tracking *tracking) {
    for (size_t at = 0; at < tracking->deferred.size;) {
        uint64_t serial;
        memcpy(&serial, buffer_next_sized(&tracking->deferred, &at).data, sizeof serial);
        on_dropping(tracking, buffer_next_sized(&tracking->deferred, &at), &serial, 1, false);
    }
    buffer_release(&tracking->deferred);
}

/* Rings once a key with this deadline is due, if not before. */
static void ring_after(struct tracking *tracking, uint64_t deadline_ms) {
    if (deadline_ms >= tracking->alarm_ms)
        return;
    pthread_mutex_lock(&tracking->alarm_mutex);
    if (deadline_ms < tracking->alarm_ms) {
        uint64_t now_us = replication_now_us(tracking->server->replication);
        tracking->alarm_ms = MIN(deadline_ms, now_us / 1000 + LONGEST_WAIT_MS);
        uint64_t alarm_us = (tracking->alarm_ms + 1) * 1000;
        alarm_set(tracking->alarm, alarm_us > now_us ? alarm_us - now_us : 0);
    }
    pthread_mutex_unlock(&tracking->alarm_mutex);
}

static size_t key_count(const struct tracking *tracking) {
    size_t count = 0;
    for (size_t i = 0; i < tracking->server->loop_count; i++)
        count += tracked_keys_count(tracking->tables[i]);
    return count;
}

static bool is_over_limit(const struct tracking *tracking) {
    size_t limit = (size_t)tracking->server->settings.tracking_table_max_keys;
    return limit != 0 && key_count(tracking) > limit;
}

static bool exceeds_share(const struct tracking *tracking, const struct tracked_keys *keys) {
    const struct server *server = tracking->server;
    return tracked_keys_count(keys) > (size_t)server->settings.tracking_table_max_keys / server->loop_count;
}

/* Returns whether there may be more to do. */
static bool tend_tables(struct tracking *tracking, uint64_t now_ms) {
    bool has_worked = false;
    for (size_t i = 0; i < tracking->server->loop_count; i++) {
        has_worked |= tracked_keys_drop_due(tracking->tables[i], now_ms);
        if (is_over_limit(tracking) && exceeds_share(tracking, tracking->tables[i])) {
            tracked_keys_drop_random(tracking->tables[i]);
            has_worked = true;
        }
    }
    return has_worked;
}

static void on_alarm(void *context) {
    struct tracking *tracking = context;
    server_lock(tracking->server, LOCK_EXCLUSIVE);
    uint64_t now_ms = server_now_ms(tracking->server);
    uint64_t end_us = steady_us() + SLICE_US;
    while (tend_tables(tracking, now_ms) && steady_us() < end_us)
        continue;
    tracking->alarm_ms = never;
    tracking_apply_settings(tracking);
    for (size_t i = 0; i < tracking->server->loop_count; i++)
        ring_after(tracking, tracked_keys_earliest_ms(tracking->tables[i]));
    server_unlock(tracking->server, LOCK_EXCLUSIVE);
}

void tracking_apply_settings(struct tracking *tracking) {
    if (is_over_limit(tracking))
        ring_after(tracking, 0);
}

struct tracking *tracking_create(struct server *server, struct event_base *home) {
    struct tracking *tracking =
        memory_allocate(sizeof *tracking + server->loop_count * sizeof(struct tracked_keys *));
    *tracking = (struct tracking){.server = server,
                                  .broadcasts = broadcasts_create(&server->hasher),
                                  .alarm = alarm_create(home, on_alarm, tracking),
                                  .alarm_mutex = PTHREAD_MUTEX_INITIALIZER,
                                  .alarm_ms = never};
    for (size_t i = 0; i < server->loop_count; i++)
        tracking->tables[i] =
            tracked_keys_create(&server->hasher, server->reclaimer,
                                (struct tracked_keys_owner){tracking, is_present, on_dropping});
    return tracking;
}

void tracking_destroy(struct tracking *tracking) {
    for (size_t i = 0; i < tracking->server->loop_count; i++)
        tracked_keys_destroy(tracking->tables[i]);
    broadcasts_destroy(tracking->broadcasts);
    alarm_destroy(tracking->alarm);
    buffer_release(&tracking->trackers);
    free(tracking);
}

/* Any change to the key ends its stay in the table, so the deadline that it has now is the one to wait for.
 */
static void remember(struct tracking *tracking, const struct call *call, struct bytes name) {
    const struct tracker *tracker = call->client->tracker;
    const struct keyspace *keyspace = call->keyspace;
    if (!tracker_caches(tracker, name))
        return;
    struct key key = store_look_up(keyspace->store, keyspace->db, name);
    uint64_t deadline_ms =
        key.entry != NULL ? entry_next_deadline_ms(key.entry, keyspace->now_ms) : DEADLINE_NONE;
    if (tracker->mode == TRACK_PREFIXES && deadline_ms == DEADLINE_NONE)
        return;
    bool is_new = tracked_keys_add(tracker->keys, name, key.hash, tracker->serial, deadline_ms);
    ring_after(tracking, deadline_ms);
    if (!is_new || !is_over_limit(tracking))
        return;
    /* A reader may change only its own loop's table. */
    if (exceeds_share(tracking, tracker->keys))
        tracked_keys_drop_random(tracker->keys);
    else
        ring_after(tracking, keyspace->now_ms);
}

static void remember_span(struct tracking *tracking, const struct call *call, struct key_span span) {
    for (size_t i = span.first; i < span.end; i += span.step)
        remember(tracking, call, call->argv[i]);
}

void tracking_run(struct call *call) {
    struct tracking *tracking = call->client->server->tracking;
    const struct tracker *tracker = call->client->tracker;
    enum command_flags flags = call->command->flags;
    bool is_author = (flags & COMMAND_WRITE) && tracker->no_loop;
    if (is_author)
        tracking->author = tracker->serial;
    call->command->run(call);
    if (is_author)
        tracking->author = 0;
    /* Of a script, what counts is the commands that it calls, and not the keys that it declares. */
    if ((flags & COMMAND_READONLY) && !(flags & COMMAND_NOSCRIPT)) {
        struct key_spans spans = key_spans_of(call->command, call->argv, call->argc);
        remember_span(tracking, call, spans.fixed);
        remember_span(tracking, call, spans.movable);
    }
}

struct tracking_counts tracking_counts(const struct tracking *tracking) {
    struct tracking_counts counts = {.clients = tracker_count(tracking),
                                     .keys = key_count(tracking),
                                     .prefixes = broadcasts_prefix_count(tracking->broadcasts)};
    for (size_t i = 0; i < tracking->server->loop_count; i++)
        counts.items += tracked_keys_item_count(tracking->tables[i]);
    return counts;
}

static struct tracker *create_tracker(struct tracking *tracking, struct client *client) {
    struct tracker *tracker = memory_allocate(sizeof *tracker);
    *tracker = (struct tracker){.serial = ++tracking->last_serial,
                                .client = client,
                                .keys = tracking->tables[client->connection->loop->number]};
    *BUFFER_PUSH(&tracking->trackers, struct tracker *) = tracker;
    return tracker;
}

void tracking_start(struct client *client, const struct tracker_options *options) {
    struct tracking *tracking = client->server->tracking;
    tracking_publish(tracking);
    if (client->tracker == NULL)
        client->tracker = create_tracker(tracking, client);
    struct tracker *tracker = client->tracker;
    tracker->has_opted &= tracker->mode == options->mode;
    tracker->mode = options->mode;
    tracker->no_loop = options->no_loop;
    tracker->is_redirect_broken = false;
    tracker->redirect = options->redirect;
    tracker->redirect_id = options->redirect != NULL ? options->redirect->id : 0;
    if (options->redirect != NULL)
        options->redirect->has_had_redirects = true;

    size_t prefix_count = BUFFER_COUNT(&options->prefixes, struct bytes);
    for (size_t i = 0; i < prefix_count; i++)
        broadcasts_subscribe(tracking->broadcasts, tracker,
                             BUFFER_ITEMS(&options->prefixes, struct bytes)[i]);
    if (options->mode == TRACK_PREFIXES && prefix_count == 0)
        broadcasts_subscribe(tracking->broadcasts, tracker, BYTES(""));
}

static void clear_tables(struct tracking *tracking) {
    for (size_t i = 0; i < tracking->server->loop_count; i++)
        tracked_keys_clear(tracking->tables[i]);
}

void tracking_stop(struct client *client) {
    if (client->tracker == NULL)
        return;
    struct tracking *tracking = client->server->tracking;
    tracking_publish(tracking);
    struct tracker **place = find_tracker(tracking, client->tracker->serial);
    tracking->trackers.size -= sizeof(struct tracker *);
    memmove((void *)place, (void *)(place + 1),
            (size_t)(trackers_of(tracking) + tracker_count(tracking) - place) * sizeof(struct tracker *));
    broadcasts_forget(client->tracker);
    free(client->tracker);
    client->tracker = NULL;
    if (tracker_count(tracking) == 0)
        clear_tables(tracking);
}

void tracking_break_redirects(struct client *target) {
    const struct tracking *tracking = target->server->tracking;
    for (size_t i = 0; target->has_had_redirects && i < tracker_count(tracking); i++)
        if (trackers_of(tracking)[i]->redirect == target)
            trackers_of(tracking)[i]->redirect = NULL;
}

static void invalidate(struct tracking *tracking, struct bytes name) {
    uint64_t hash = hasher_hash(&tracking->server->hasher, name);
    for (size_t i = 0; i < tracking->server->loop_count; i++)
        tracked_keys_drop_changed(tracking->tables[i], name, hash);
    broadcasts_note(tracking->broadcasts, name, tracking->author);
}

static bool is_own_doing(enum cause cause) {
    return cause != CAUSE_EXPIRED && cause != CAUSE_EVICTED && cause != CAUSE_HEXPIRED_ALL &&
           !cause_expires_field(cause);
}

static void note_change(struct tracking *tracking, const struct change *change) {
    if (change->kind == CHANGE_FLUSH || change->kind == CHANGE_SWAP)
        tracking_invalidate_all(tracking);
    if (!change_is_to_key(change->kind) || change_is_to_group(change->kind))
        return;
    uint64_t author = tracking->author;
    if (!is_own_doing(change->cause))
        tracking->author = 0;
    if (change->kind != CHANGE_COPY)
        invalidate(tracking, change->key);
    if (change_has_target(change->kind))
        invalidate(tracking, change->field);
    tracking->author = author;
}

void tracking_observe(struct tracking *tracking, const struct change *change) {
    if (UNLIKELY(tracker_count(tracking) > 0))
        note_change(tracking, change);
}

void tracking_invalidate_all(struct tracking *tracking) {
    clear_tables(tracking);
    tracking->owes_flush = true;
}

void tracking_on_lock(struct tracking *tracking) {
    if (UNLIKELY(tracker_count(tracking) > 0))
        tracking->locked_ms = server_now_ms(tracking->server);
}

void tracking_publish(struct tracking *tracking) {
    if (tracker_count(tracking) > 0) {
        /* A replica has taken back a wrong guess at the time, so keys that it hid are there again. */
        if (server_now_ms(tracking->server) < tracking->locked_ms)
            tracking_invalidate_all(tracking);
        send_deferred(tracking);
        broadcasts_send(tracking->broadcasts);
        struct invalidation everything = {0};
        for (size_t i = 0; tracking->owes_flush && i < tracker_count(tracking); i++)
            tracker_send(trackers_of(tracking)[i], &everything);
        invalidation_release(&everything);
    }
    tracking->owes_flush = false;
}
