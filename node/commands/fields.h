/* What the hash commands share: replying with a field's value, and changing one field. */
#pragma once

#include "node/commands/command.h"
#include "node/store/values/map.h"

/* One command's changes to a hash, which may be absent. */
struct hash_edit {
    struct keyspace *keyspace;
    struct key key;   /* Found with FIND_WRITE. */
    enum cause cause; /* For the first change. */
    bool has_expired; /* It has announced the expiry of a field. */
    size_t argc;      /* It names fewer fields than this. */
    bool has_posted;  /* The hash is posted to its feed, in case it ends up empty. */
    size_t feed_mark; /* From before that. */
};

/* Looks up the key in argv[1]. False means that it has replied with an error. */
bool hash_edit_begin(struct call *call, enum cause cause, struct hash_edit *edit);
/* A field that is due is not found, but deleted. */
bool hash_edit_find(struct hash_edit *edit, struct bytes name, struct field *field);
/* Returns whether the field is new. */
bool hash_edit_put(struct hash_edit *edit, struct bytes name, struct bytes value, uint64_t deadline_ms);

/* For these, the field exists. They may leave the hash empty, which hash_edit_end() sees to. */

void hash_edit_remove(struct hash_edit *edit, struct bytes name);
/* DEADLINE_NONE makes the field persist. Returns false if the deadline is not in the future, which expires
 * it. */
bool hash_edit_set_deadline(struct hash_edit *edit, struct bytes name, uint64_t deadline_ms);
void hash_edit_end(struct hash_edit *edit);

/* Replies with the value, or with a null if the field is NULL. */
void reply_field_value(struct reply *reply, const struct field *field);
