#include "node/store/shadow.h"

#include "node/base/memory.h"
#include "node/store/values/value_kind.h"

enum progress { NOT_BEGUN, PART_COPIED, WHOLE };

struct shadow {
    const struct store *store;
    struct store *copy;
    struct key key; /* In the copy. Owns its name. */
    enum progress progress;
    uint64_t cursor;
    struct recorder copier; /* Diverts changes into the copy. */
};

static void apply(void *context, const struct change *change) {
    struct shadow *shadow = context;
    store_apply(shadow->copy, change, &shadow->key, 0);
}

static void apply_plain(struct shadow *shadow, enum change_kind kind, uint64_t number) {
    if (shadow->key.entry != NULL)
        apply(shadow, &(struct change){
                          .kind = kind, .db = shadow->key.db, .key = shadow->key.name, .number = number});
}

struct shadow *shadow_open(const struct store *store, unsigned db, struct bytes name) {
    struct shadow *shadow = memory_allocate(sizeof *shadow);
    *shadow = (struct shadow){.store = store,
                              .copy = store_create_staged(store),
                              .key = {{memory_copy_text(name), name.size}, store_hash(store, name), db, NULL},
                              .copier = {.divert = apply, .divert_context = shadow}};
    return shadow;
}

void shadow_close(struct shadow *shadow) {
    store_destroy(shadow->copy);
    free((void *)shadow->key.name.data);
    free(shadow);
}

bool shadow_step(struct shadow *shadow) {
    if (shadow->progress == WHOLE)
        return false;
    const struct key *key = &shadow->key;
    const struct entry *entry = store_find(shadow->store, key->db, key->name, key->hash).entry;
    if (entry != NULL) {
        struct change to = {.db = key->db, .key = key->name};
        shadow->cursor = value_kind_of(entry->type)->record(entry, shadow->cursor, &to, &shadow->copier);
        apply_plain(shadow, CHANGE_SET_DEADLINE, entry->deadline_ms);
    }
    shadow->progress = shadow->cursor == 0 ? WHOLE : PART_COPIED;
    return true;
}

static void start_again(struct shadow *shadow, enum progress progress) {
    apply_plain(shadow, CHANGE_DELETE, 0);
    shadow->progress = progress;
    shadow->cursor = 0;
}

static bool is_shadowed(const struct shadow *shadow, uint64_t db, struct bytes name) {
    return db == shadow->key.db && bytes_equal(name, shadow->key.name);
}

static void follow_own(struct shadow *shadow, const struct change *change, const struct entry *entry) {
    struct change_shape shape = change_shape(change->kind);
    if (change->kind == CHANGE_DELETE || change->kind == CHANGE_MOVE || change->kind == CHANGE_SET_STRING)
        start_again(shadow, WHOLE);
    if (shadow->progress == NOT_BEGUN || change->kind == CHANGE_DELETE || change_has_target(change->kind))
        return;
    if (shadow->progress == PART_COPIED && shape.edits && value_kind_of(shape.type)->follow != NULL)
        shadow->cursor = value_kind_of(shape.type)->follow(entry, shadow->cursor, change, &shadow->copier);
    else
        apply(shadow, change);
}

void shadow_follow(struct shadow *shadow, const struct change *change, const struct entry *entry) {
    if (is_shadowed(shadow, change->db, change->key))
        follow_own(shadow, change, entry);
    else if (change_has_target(change->kind) && is_shadowed(shadow, change->number, change->field))
        start_again(shadow, NOT_BEGUN);
}

const struct store *shadow_store(const struct shadow *shadow) {
    return shadow->progress == WHOLE ? shadow->copy : NULL;
}
