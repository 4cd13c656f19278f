#include "node/commands/arguments.h"
#include "node/commands/families.h"
#include "node/commands/sketch.h"
#include "node/store/values/string.h"

/* Like the rest that return bool, it has replied with an error if it returns false. */
static bool find_sketch(struct call *call, size_t index, enum find_flags flags, struct key *key) {
    *key = keyspace_find(call->keyspace, call->argv[index], flags);
    if (!check_type(call, key->entry, VALUE_STRING))
        return false;
    if (key->entry == NULL || sketch_is_well_headed(entry_string(key->entry)))
        return true;
    reply_error(call->reply, "WRONGTYPE Key is not a valid HyperLogLog string value.");
    return false;
}

static bool merge_key(struct call *call, const struct key *key, struct registers *registers) {
    if (key->entry == NULL || sketch_merge_into(entry_string(key->entry), registers))
        return true;
    reply_error(call->reply, "INVALIDOBJ Corrupted HLL object detected");
    return false;
}

static bool merge_all_keys(struct call *call, struct registers *registers) {
    struct key key;
    for (size_t i = 1; i < call->argc; i++)
        if (!find_sketch(call, i, FIND_READ, &key) || !merge_key(call, &key, registers))
            return false;
    return true;
}

static void store_sketch(struct call *call, struct key *key, const struct registers *registers) {
    struct buffer sketch = {0};
    sketch_write(registers, &sketch);
    keyspace_set_string(call->keyspace, key, buffer_bytes(&sketch),
                        key->entry != NULL ? key->entry->deadline_ms : DEADLINE_NONE, CAUSE_PFADD);
    buffer_release(&sketch);
}

/* Only the bytes that change go to the log. */
static void add_to_dense(struct call *call, struct key *key) {
    bool has_changed = false;
    for (size_t i = 2; i < call->argc; i++) {
        struct sketch_patch patch;
        if (!sketch_patch_for(entry_string(key->entry), sighting_of(call->argv[i]), &patch))
            continue;
        keyspace_write_range(call->keyspace, key, patch.offset, (struct bytes){patch.bytes, patch.size},
                             CAUSE_NONE);
        has_changed = true;
    }
    if (has_changed)
        keyspace_write_range(call->keyspace, key, SKETCH_STALE_BYTE,
                             (struct bytes){&(char){(char)SKETCH_STALE_BIT}, 1}, CAUSE_PFADD);
    reply_integer(call->reply, has_changed);
}

static void add_to_sparse(struct call *call, struct key *key) {
    struct registers registers = {0};
    if (!merge_key(call, key, &registers))
        return;
    bool has_changed = key->entry == NULL;
    for (size_t i = 2; i < call->argc; i++) {
        struct sighting sighting = sighting_of(call->argv[i]);
        if (sighting.rank > registers.ranks[sighting.index]) {
            registers.ranks[sighting.index] = sighting.rank;
            has_changed = true;
        }
    }
    if (has_changed)
        store_sketch(call, key, &registers);
    reply_integer(call->reply, has_changed);
}

static void command_pfadd(struct call *call) {
    struct key key;
    if (!find_sketch(call, 1, FIND_WRITE, &key))
        return;
    if (key.entry != NULL && sketch_is_dense(entry_string(key.entry)))
        add_to_dense(call, &key);
    else
        add_to_sparse(call, &key);
}

/* It neither reads nor stores the cached count: a read changes nothing. */
static void command_pfcount(struct call *call) {
    struct registers registers = {0};
    if (merge_all_keys(call, &registers))
        reply_integer(call->reply, (int64_t)registers_estimate(&registers));
}

static void command_pfmerge(struct call *call) {
    struct registers registers = {0};
    if (!merge_all_keys(call, &registers))
        return;
    struct key key = keyspace_find(call->keyspace, call->argv[1], FIND_WRITE);
    store_sketch(call, &key, &registers);
    reply_ok(call->reply);
}

static const struct command commands[] = {
    {"pfadd", command_pfadd, -2, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST, CLASS_HYPERLOGLOG, ONE_KEY,
     "key [element ...]", "Shows elements to a sketch that estimates how many different ones it has seen."},
    {"pfcount", command_pfcount, -2, COMMAND_READONLY, CLASS_HYPERLOGLOG, ALL_KEYS, "key [key ...]",
     "Estimates how many different elements the sketches have seen between them."},
    {"pfmerge", command_pfmerge, -2, COMMAND_WRITE | COMMAND_DENYOOM, CLASS_HYPERLOGLOG, ALL_KEYS,
     "target [source ...]", "Makes a sketch know all that others have seen."},
};

const struct command_family hyperloglog_commands = COMMAND_FAMILY("hyperloglog", commands);
