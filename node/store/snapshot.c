#include "node/store/snapshot.h"

#include <assert.h>
#include <sys/param.h>

#include "node/base/memory.h"
#include "node/store/database.h"
#include "node/store/recorder.h"
#include "node/store/values/value_kind.h"

/* A read scans as much more as was written since the last one, so that writes cannot add to the data faster
 * than it is scanned. The limit keeps the read short. */
static const size_t min_scan_bytes = 128 * KILOBYTE, max_scan_bytes = MEGABYTE;
static const uint64_t all_positions = UINT64_C(1) << 32;

/* A key whose value is part sent. */
struct partial {
    struct key key;  /* Owns its name; its entry is not kept. */
    uint64_t cursor; /* See value_kind.h. */
};

struct snapshot {
    struct store *store;
    enum snapshot_state state;
    uint64_t *scanned;    /* For each database, the positions below this are passed. */
    unsigned scanning_db; /* Those below it are wholly passed. */
    struct buffer partials;
    struct recorder waiting;
    size_t max_waiting_bytes, largest_waiting_bytes;
    size_t written_bytes; /* Since the last read, to any key, passed or not. */
    LIST_ENTRY(snapshot) in_store;
};

static void record(struct snapshot *snapshot, const struct change *change) {
    recorder_add(&snapshot->waiting, change);
}

static void record_delete(struct snapshot *snapshot, const struct key *key) {
    record(snapshot, &(struct change){.kind = CHANGE_DELETE, .db = key->db, .key = key->name});
}

static size_t partial_count(const struct snapshot *snapshot) {
    return BUFFER_COUNT(&snapshot->partials, struct partial);
}

static struct partial *partial_at(const struct snapshot *snapshot, size_t index) {
    return &BUFFER_ITEMS(&snapshot->partials, struct partial)[index];
}

static struct partial *find_partial(const struct snapshot *snapshot, const struct key *key) {
    for (size_t i = 0; i < partial_count(snapshot); i++) {
        struct partial *partial = partial_at(snapshot, i);
        if (partial->key.hash == key->hash && partial->key.db == key->db &&
            bytes_equal(partial->key.name, key->name))
            return partial;
    }
    return NULL;
}

static void add_partial(struct snapshot *snapshot, unsigned db, struct bytes name, uint64_t cursor) {
    struct key key = {{memory_copy_text(name), name.size}, store_hash(snapshot->store, name), db, NULL};
    *BUFFER_PUSH(&snapshot->partials, struct partial) = (struct partial){key, cursor};
}

static void remove_partial(struct snapshot *snapshot, struct partial *partial) {
    free((void *)partial->key.name.data);
    *partial = *partial_at(snapshot, partial_count(snapshot) - 1);
    snapshot->partials.size -= sizeof *partial;
}

static void forget_partial(struct snapshot *snapshot, const struct key *key) {
    struct partial *partial = find_partial(snapshot, key);
    if (partial != NULL)
        remove_partial(snapshot, partial);
}

/* Records the entry, or its first chunk, under a name that the copy does not have. */
static void begin_value(struct snapshot *snapshot, unsigned db, struct bytes name,
                        const struct entry *entry) {
    uint64_t cursor = value_kind_of(entry->type)
                          ->record(entry, 0, &(struct change){.db = db, .key = name}, &snapshot->waiting);
    if (entry->type != VALUE_STRING && entry_has_deadline(entry))
        record(snapshot,
               &(struct change){
                   .kind = CHANGE_SET_DEADLINE, .db = db, .key = name, .number = entry->deadline_ms});
    if (cursor != 0)
        add_partial(snapshot, db, name, cursor);
}

static void continue_value(struct snapshot *snapshot, struct partial *partial) {
    struct key key = store_find(snapshot->store, partial->key.db, partial->key.name, partial->key.hash);
    partial->cursor = value_kind_of(key.entry->type)
                          ->record(key.entry, partial->cursor,
                                   &(struct change){.db = key.db, .key = key.name}, &snapshot->waiting);
    if (partial->cursor == 0)
        remove_partial(snapshot, partial);
}

static void begin_scanned_value(void *context, void *entry) {
    struct snapshot *snapshot = context;
    begin_value(snapshot, snapshot->scanning_db, entry_key(entry), entry);
}

/* Returns false if nothing was left to do. */
static bool advance(struct snapshot *snapshot) {
    if (partial_count(snapshot) > 0) {
        continue_value(snapshot, partial_at(snapshot, 0));
        return true;
    }
    if (snapshot->scanning_db == store_database_count(snapshot->store))
        return false;
    uint64_t *scanned = &snapshot->scanned[snapshot->scanning_db];
    if (*scanned == all_positions) {
        snapshot->scanning_db++;
        return true;
    }
    const struct table *table = store_database(snapshot->store, snapshot->scanning_db)->table;
    uint32_t cursor = table_scan(table, (uint32_t)*scanned, begin_scanned_value, snapshot);
    *scanned = cursor != 0 ? cursor : all_positions;
    return true;
}

/* These are small, so they go whole at the start. */
static void record_all_but_keys(struct snapshot *snapshot) {
    const struct store *store = snapshot->store;
    record(snapshot,
           &(struct change){.kind = CHANGE_WALL_OFFSET, .number = (uint64_t)store_wall_offset_ms(store)});
    for (size_t i = 0; i < libraries_count(store_libraries(store)); i++) {
        const struct library *library = libraries_at(store_libraries(store), i);
        record(snapshot, &(struct change){
                             .kind = CHANGE_LIBRARY_PUT, .field = library->name, .value = library->source});
    }
    for (unsigned db = 0; db < store_database_count(store); db++) {
        for (size_t i = 0; i < policies_count(store_policies(store, db)); i++) {
            struct change change = policy_change(db, policies_at(store_policies(store, db), i));
            record(snapshot, &change);
        }
    }
}

struct snapshot *snapshot_open(struct store *store, size_t max_waiting_bytes) {
    struct snapshot *snapshot = memory_allocate(sizeof *snapshot);
    *snapshot = (struct snapshot){
        .store = store,
        .scanned = memory_allocate_zeroed(store_database_count(store) * sizeof *snapshot->scanned),
        .max_waiting_bytes = max_waiting_bytes,
    };
    LIST_INSERT_HEAD(store_snapshots(store), snapshot, in_store);
    record_all_but_keys(snapshot);
    return snapshot;
}

static void stop_following(struct snapshot *snapshot, enum snapshot_state state) {
    LIST_REMOVE(snapshot, in_store);
    snapshot->state = state;
    while (partial_count(snapshot) > 0)
        remove_partial(snapshot, partial_at(snapshot, 0));
}

void snapshot_close(struct snapshot *snapshot) {
    if (snapshot->state == SNAPSHOT_UNFINISHED)
        stop_following(snapshot, SNAPSHOT_ABANDONED);
    recorder_release(&snapshot->waiting);
    buffer_release(&snapshot->partials);
    free(snapshot->scanned);
    free(snapshot);
}

enum snapshot_state snapshot_read(struct snapshot *snapshot, struct bytes *piece) {
    /* Writes that are waiting do not count, or enough of them would keep the scan from ever ending. */
    size_t goal =
        recorder_size(&snapshot->waiting) + MIN(min_scan_bytes + snapshot->written_bytes, max_scan_bytes);
    while (snapshot->state == SNAPSHOT_UNFINISHED && recorder_size(&snapshot->waiting) < goal)
        if (!advance(snapshot))
            stop_following(snapshot, SNAPSHOT_FINISHED);
    *piece = recorder_take(&snapshot->waiting);
    snapshot->largest_waiting_bytes = snapshot->written_bytes = 0;
    return snapshot->state;
}

static bool has_passed(const struct snapshot *snapshot, const struct key *key) {
    const struct table *table = store_database(snapshot->store, key->db)->table;
    return table_position(table, key->hash) < snapshot->scanned[key->db];
}

static void follow_transfer(struct snapshot *snapshot, const struct change *change,
                            const struct key *source) {
    struct key target = store_find_target(snapshot->store, change);
    bool has_source = has_passed(snapshot, source);
    bool needs_target = has_passed(snapshot, &target);
    forget_partial(snapshot, &target);
    if (has_source && needs_target) {
        record(snapshot, change);
        const struct partial *partial = find_partial(snapshot, source);
        if (partial != NULL)
            add_partial(snapshot, target.db, target.name, partial->cursor);
    } else if (needs_target) {
        if (target.entry != NULL)
            record_delete(snapshot, &target);
        begin_value(snapshot, target.db, target.name, source->entry);
    } else if (has_source && change->kind == CHANGE_MOVE) {
        record_delete(snapshot, source);
    }
    if (change->kind == CHANGE_MOVE)
        forget_partial(snapshot, source);
}

static void follow_flush(struct snapshot *snapshot, unsigned db) {
    snapshot->scanned[db] = all_positions;
    for (size_t i = partial_count(snapshot); i-- > 0;)
        if (partial_at(snapshot, i)->key.db == db)
            remove_partial(snapshot, partial_at(snapshot, i));
}

static void follow_swap(struct snapshot *snapshot, unsigned db, unsigned other_db) {
    uint64_t scanned = snapshot->scanned[db];
    snapshot->scanned[db] = snapshot->scanned[other_db];
    snapshot->scanned[other_db] = scanned;
    snapshot->scanning_db = 0;
    for (size_t i = 0; i < partial_count(snapshot); i++) {
        struct key *key = &partial_at(snapshot, i)->key;
        if (key->db == db || key->db == other_db)
            key->db = db + other_db - key->db;
    }
}

/* Returns whether the change was to a part-sent value whose type has its own way to follow it. */
static bool follow_edit(struct snapshot *snapshot, const struct change *change, const struct key *key) {
    struct change_shape shape = change_shape(change->kind);
    struct partial *partial = shape.edits ? find_partial(snapshot, key) : NULL;
    if (partial == NULL || value_kind_of(shape.type)->follow == NULL)
        return false;
    partial->cursor =
        value_kind_of(shape.type)->follow(key->entry, partial->cursor, change, &snapshot->waiting);
    return true;
}

static void follow(struct snapshot *snapshot, const struct change *change, const struct key *key) {
    switch (change->kind) {
    case CHANGE_PUBLISH:
        return;
    case CHANGE_MOVE:
    case CHANGE_COPY:
        follow_transfer(snapshot, change, key);
        return;
    case CHANGE_SET_STRING:
    case CHANGE_DELETE:
        forget_partial(snapshot, key);
        break;
    case CHANGE_FLUSH:
        follow_flush(snapshot, change->db);
        break;
    case CHANGE_SWAP:
        follow_swap(snapshot, change->db, (unsigned)change->number);
        break;
    default:
        if (follow_edit(snapshot, change, key))
            return;
    }
    if (key == NULL || has_passed(snapshot, key))
        record(snapshot, change);
}

static void abandon(struct snapshot *snapshot) {
    stop_following(snapshot, SNAPSHOT_ABANDONED);
    recorder_discard(&snapshot->waiting);
}

void snapshots_follow(struct snapshot_list *snapshots, const struct change *change, const struct key *key) {
    for (struct snapshot *next = LIST_FIRST(snapshots); next != NULL;) {
        struct snapshot *snapshot = next;
        next = LIST_NEXT(snapshot, in_store);
        snapshot->written_bytes += change->key.size + change->field.size + change->value.size;
        size_t before = recorder_size(&snapshot->waiting);
        follow(snapshot, change, key);
        size_t after = recorder_size(&snapshot->waiting);
        if (after - before > snapshot->largest_waiting_bytes)
            snapshot->largest_waiting_bytes = after - before;
        if (after - snapshot->largest_waiting_bytes > snapshot->max_waiting_bytes)
            abandon(snapshot);
    }
}

void snapshots_abandon(struct snapshot_list *snapshots) {
    while (!LIST_EMPTY(snapshots))
        abandon(LIST_FIRST(snapshots));
}
