#include "node/store/husks.h"

#include "node/store/database.h"

static bool is_husk(const struct entry *entry) {
    return entry != NULL && entry->type != VALUE_STRING && entry_is_empty(entry);
}

static bool count_key(struct store *store, const struct key *key, int sign) {
    if (!is_husk(key->entry))
        return false;
    store_database(store, key->db)->husk_count += (size_t)sign;
    return true;
}

/* Counts in or out the keys that a change touches. Returns whether any is a husk. */
static bool count_touched(struct store *store, const struct change *change, const struct key *key, int sign) {
    bool found = count_key(store, key, sign);
    if (UNLIKELY(change_has_target(change->kind))) {
        struct key target = store_find_target(store, change);
        found |= count_key(store, &target, sign);
    }
    return found;
}

bool husks_apply(struct store *store, const struct change *change, struct key *key, uint64_t now_ms) {
    count_touched(store, change, key, -1);
    store_apply(store, change, key, now_ms);
    return count_touched(store, change, key, +1);
}

static void note_husk(void *husks, void *entry) {
    if (is_husk(entry))
        *BUFFER_PUSH(husks, struct entry *) = entry;
}

static void delete_in(struct store *store, unsigned db, uint64_t now_ms) {
    struct buffer husks = {0};
    table_each(store_database(store, db)->table, note_husk, &husks, &(bool){false});
    for (size_t i = 0; i < BUFFER_COUNT(&husks, struct entry *); i++) {
        struct bytes name = entry_key(BUFFER_ITEMS(&husks, struct entry *)[i]);
        struct key key = store_look_up(store, db, name);
        husks_apply(store, &(struct change){.kind = CHANGE_DELETE, .db = db, .key = name}, &key, now_ms);
    }
    buffer_release(&husks);
}

bool husks_delete(struct store *store, uint64_t now_ms) {
    bool found = false;
    for (unsigned db = 0; db < store_database_count(store); db++) {
        if (store_database(store, db)->husk_count > 0) {
            delete_in(store, db, now_ms);
            found = true;
        }
    }
    return found;
}
