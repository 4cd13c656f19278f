#include "node/commands/fields.h"

#include "node/commands/arguments.h"
#include "node/store/feed.h"
#include "node/store/values/hash.h"

bool hash_edit_begin(struct call *call, enum cause cause, struct hash_edit *edit) {
    *edit = (struct hash_edit){.keyspace = call->keyspace, .cause = cause, .argc = call->argc};
    return argument_key(call, VALUE_HASH, FIND_WRITE, &edit->key);
}

static void remove_field(struct hash_edit *edit, struct bytes name, enum cause cause) {
    keyspace_change(edit->keyspace, &edit->key,
                    &(struct change){.kind = CHANGE_HASH_REMOVE, .cause = cause, .field = name});
}

static void expire_field(struct hash_edit *edit, struct bytes name) {
    remove_field(edit, name, edit->has_expired ? CAUSE_HEXPIRED_MORE : CAUSE_HEXPIRED);
    edit->has_expired = true;
}

bool hash_edit_find(struct hash_edit *edit, struct bytes name, struct field *field) {
    if (!map_find(edit->key.entry, name, NOTHING_DUE_MS, field))
        return false;
    bool is_due = deadline_is_due(field->deadline_ms, edit->keyspace->now_ms);
    if (is_due)
        expire_field(edit, name);
    return !is_due;
}

bool hash_edit_put(struct hash_edit *edit, struct bytes name, struct bytes value, uint64_t deadline_ms) {
    struct field old;
    if (edit->key.entry != NULL && hash_has_due_fields(edit->key.entry, edit->keyspace->now_ms))
        hash_edit_find(edit, name, &old);
    /* Counting spares a second search. */
    size_t old_count = map_count(edit->key.entry, NOTHING_DUE_MS);
    keyspace_change(edit->keyspace, &edit->key,
                    &(struct change){.kind = CHANGE_HASH_PUT,
                                     .cause = cause_take(&edit->cause),
                                     .field = name,
                                     .value = value,
                                     .number = deadline_ms});
    return map_count(edit->key.entry, NOTHING_DUE_MS) > old_count;
}

void hash_edit_remove(struct hash_edit *edit, struct bytes name) {
    remove_field(edit, name, cause_take(&edit->cause));
}

/* If a deadline in the past takes every field, the key expires, and by then its value would be gone. */
static void post_while_whole(struct hash_edit *edit) {
    const struct keyspace *keyspace = edit->keyspace;
    if (edit->has_posted || map_count(edit->key.entry, NOTHING_DUE_MS) >= edit->argc)
        return;
    edit->has_posted = true;
    edit->feed_mark = feed_posted_bytes(keyspace->store);
    feed_post(keyspace->store, &edit->key, keyspace->now_ms);
}

bool hash_edit_set_deadline(struct hash_edit *edit, struct bytes name, uint64_t deadline_ms) {
    if (deadline_ms <= edit->keyspace->now_ms) {
        post_while_whole(edit);
        expire_field(edit, name);
        return false;
    }
    keyspace_change(edit->keyspace, &edit->key,
                    &(struct change){.kind = CHANGE_HASH_SET_DEADLINE,
                                     .cause = cause_take(&edit->cause),
                                     .field = name,
                                     .number = deadline_ms});
    return true;
}

void hash_edit_end(struct hash_edit *edit) {
    if (edit->has_posted && !entry_is_empty(edit->key.entry))
        feed_retract(edit->keyspace->store, edit->feed_mark);
    keyspace_delete_if_empty(edit->keyspace, &edit->key);
}

void reply_field_value(struct reply *reply, const struct field *field) {
    if (field != NULL)
        reply_bulk(reply, field->value.text);
    else
        reply_null(reply);
}
