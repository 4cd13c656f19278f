/* A write only raises its key's version, so it costs the same however many clients watch. A key's going is
 * not recorded at all: EXEC sees that it is no longer live. So deletion, flushing and expiry are one case,
 * also on a replica that has yet to hear of the expiry. A hash field's expiry is seen in the same way: fewer
 * fields are live. */
#include "node/server/watches.h"

#include "node/base/memory.h"
#include "node/server/client.h"
#include "node/server/roster.h"
#include "node/store/values/map.h"

struct watches {
    size_t client_count;
    const struct store *store;
    const struct hasher *hasher;
    uint64_t generation;      /* Rises when all data is replaced. */
    uint64_t latest_watch_ms; /* The present is no earlier. */
    struct roster *rosters[]; /* By database; NULL until a key of it is watched. */
};

struct watch {
    struct enrolment enrolment;
    unsigned db;
    size_t seen_live_parts;
    uint64_t seen_version;
    struct watch *next;
};

/* Lasts as long as its client has a watch. */
struct watcher {
    struct watch *first;
    size_t count;
    uint64_t generation;
};

struct watches *watches_create(const struct store *store, const struct hasher *hasher) {
    struct watches *watches =
        memory_allocate_zeroed(sizeof *watches + store_database_count(store) * sizeof(struct roster *));
    watches->store = store;
    watches->hasher = hasher;
    return watches;
}

void watches_destroy(struct watches *watches) {
    for (unsigned db = 0; db < store_database_count(watches->store); db++)
        if (watches->rosters[db] != NULL)
            roster_destroy(watches->rosters[db]);
    free(watches);
}

/* A hash has a part for each field, and any other key has one. */
static size_t live_parts(const struct store *store, unsigned db, struct bytes name, uint64_t now_ms) {
    const struct entry *entry = store_look_up(store, db, name).entry;
    if (entry == NULL || deadline_is_due(entry->deadline_ms, now_ms))
        return 0;
    return entry->type == VALUE_HASH ? map_count(entry, now_ms) : 1;
}

static void note_write(struct watches *watches, unsigned db, struct bytes name) {
    struct topic *topic = watches->rosters[db] != NULL ? roster_find(watches->rosters[db], name) : NULL;
    if (topic != NULL)
        topic->version++;
}

/* The keys of another database are about to become those of db. */
static void note_arrivals(struct watches *watches, unsigned db, unsigned from_db) {
    if (watches->rosters[db] == NULL || db == from_db)
        return;
    for (struct topic *topic = roster_first(watches->rosters[db]); topic != NULL; topic = roster_next(topic))
        if (live_parts(watches->store, from_db, topic->name, watches->latest_watch_ms) > 0)
            topic->version++;
}

static void note_change(struct watches *watches, const struct change *change) {
    switch (change->kind) {
    case CHANGE_MOVE:
    case CHANGE_COPY:
        note_write(watches, (unsigned)change->number, change->field);
        break;
    case CHANGE_SWAP:
        note_arrivals(watches, change->db, (unsigned)change->number);
        note_arrivals(watches, (unsigned)change->number, change->db);
        break;
    case CHANGE_DELETE:
    case CHANGE_FLUSH:
    case CHANGE_WALL_OFFSET:
    case CHANGE_PUBLISH:
    case CHANGE_LIBRARY_PUT:
    case CHANGE_LIBRARY_REMOVE:
    case CHANGE_POLICY_PUT:
    case CHANGE_POLICY_REMOVE:
        break;
    case CHANGE_HASH_REMOVE:
        if (!cause_expires_field(change->cause))
            note_write(watches, change->db, change->key);
        break;
    default:
        if (!change_is_to_group(change->kind))
            note_write(watches, change->db, change->key);
    }
}

void watches_observe(struct watches *watches, const struct change *change) {
    if (UNLIKELY(watches->client_count > 0))
        note_change(watches, change);
}

void watches_break_all(struct watches *watches) {
    watches->generation++;
}

static struct watcher *watcher_for(struct watches *watches, struct client *client) {
    if (client->watcher == NULL) {
        client->watcher = memory_allocate(sizeof *client->watcher);
        *client->watcher = (struct watcher){.generation = watches->generation};
        watches->client_count++;
    }
    return client->watcher;
}

void watches_add(struct watches *watches, struct client *client, struct bytes name, uint64_t now_ms) {
    struct roster **roster = &watches->rosters[client->db];
    if (*roster == NULL)
        *roster = roster_create(watches->hasher);
    struct watch *watch = (struct watch *)roster_enrol(*roster, name, client, sizeof *watch);
    if (watch == NULL)
        return;
    watch->db = client->db;
    watch->seen_live_parts = live_parts(watches->store, client->db, name, now_ms);
    watch->seen_version = watch->enrolment.topic->version;

    struct watcher *watcher = watcher_for(watches, client);
    watch->next = watcher->first;
    watcher->first = watch;
    watcher->count++;
    watches->latest_watch_ms = now_ms;
}

bool watches_are_broken(const struct watches *watches, const struct client *client, uint64_t now_ms) {
    if (client->watcher == NULL)
        return false;
    for (const struct watch *watch = client->watcher->first; watch != NULL; watch = watch->next) {
        const struct topic *topic = watch->enrolment.topic;
        if (topic->version != watch->seen_version ||
            live_parts(watches->store, watch->db, topic->name, now_ms) < watch->seen_live_parts)
            return true;
    }
    return client->watcher->generation != watches->generation;
}

void watches_forget(struct watches *watches, struct client *client) {
    if (client->watcher == NULL)
        return;
    for (struct watch *watch = client->watcher->first, *next; watch != NULL; watch = next) {
        next = watch->next;
        roster_withdraw(&watch->enrolment);
    }
    free(client->watcher);
    client->watcher = NULL;
    watches->client_count--;
}

size_t watches_count_of(const struct client *client) {
    return client->watcher != NULL ? client->watcher->count : 0;
}

size_t watches_client_count(const struct watches *watches) {
    return watches->client_count;
}

size_t watches_key_count(const struct watches *watches) {
    size_t count = 0;
    for (unsigned db = 0; db < store_database_count(watches->store); db++)
        if (watches->rosters[db] != NULL)
            count += roster_count(watches->rosters[db]);
    return count;
}
