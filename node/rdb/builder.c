#include "node/rdb/builder.h"

#include "node/store/values/value_kind.h"

/* A stream's changes repeat the names of its fields, groups and consumers, which RDB has once and perhaps
 * compressed. Unchecked, the log would grow with the square of the input. */
enum { MAX_GROWTH = 1024 };

static void rehearse(struct rdb_builder *builder, const struct change *change, enum value_type type) {
    struct key *key = &builder->key;
    if (key->entry == NULL)
        key->entry = entry_create(BYTES(""), type, 0);
    struct value_context context = {.hasher = store_hasher(builder->keyspace->store)};
    key->entry = value_kind_of(type)->edit(key->entry, change, &context);
}

bool rdb_build(struct rdb_builder *builder, struct change change) {
    struct rdb_input *input = builder->input;
    struct change_shape shape = change_shape(change.kind);
    const struct value_kind *kind = value_kind_of(shape.type);
    bool is_small = change.field.size <= MAX_STRING_BYTES && change.value.size <= MAX_STRING_BYTES;
    if (!rdb_require(input, is_small, "a string is longer than 512 MB"))
        return false;
    builder->made_bytes += change.field.size + change.value.size;
    if (!rdb_require(input, builder->made_bytes <= (builder->start_size - input->rest.size) * MAX_GROWTH,
                     "a stream repeats its names to over 1024 times its size"))
        return false;
    bool suits = !shape.edits || kind->accepts == NULL || kind->accepts(builder->key.entry, &change);
    if (!rdb_require(input, suits, "the parts of a value contradict each other"))
        return false;
    change.cause = cause_take(&builder->cause);
    if (!builder->is_rehearsal)
        keyspace_change(builder->keyspace, &builder->key, &change);
    else if (shape.edits)
        rehearse(builder, &change, shape.type);
    builder->change_count++;
    return true;
}

void rdb_builder_release(struct rdb_builder *builder) {
    if (builder->is_rehearsal && builder->key.entry != NULL)
        entry_destroy(builder->key.entry, NULL);
    buffer_release(&builder->name_room);
    buffer_release(&builder->value_room);
    buffer_release(&builder->number_room);
}
