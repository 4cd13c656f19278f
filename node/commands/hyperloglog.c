#include <sys/param.h>

#include "node/commands/arguments.h"
#include "node/commands/families.h"
#include "node/commands/sketch.h"
#include "node/commands/strings.h"
#include "node/store/values/string.h"

enum { MAX_SPLICES = 8 }; /* For more, it is quicker to unpack a sparse sketch and pack it again. */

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

static bool check_soundness(struct call *call, bool is_sound) {
    if (!is_sound)
        reply_error(call->reply, "INVALIDOBJ Corrupted HLL object detected");
    return is_sound;
}

static bool merge_all_keys(struct call *call, struct registers *registers) {
    struct key key;
    for (size_t i = 1; i < call->argc; i++)
        if (!find_sketch(call, i, FIND_READ, &key) ||
            !check_soundness(call,
                             key.entry == NULL || sketch_merge_into(entry_string(key.entry), registers)))
            return false;
    return true;
}

static void store_registers(struct call *call, struct key *key, const struct registers *registers) {
    struct buffer sketch = {0};
    sketch_write(registers, &sketch);
    replace_string(call, key, buffer_bytes(&sketch), CAUSE_PFADD);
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

/* Adds the elements from the argument at that index on, and writes the sketch afresh. */
static void add_by_rewriting(struct call *call, struct key *key, struct bytes sketch, size_t index) {
    struct registers registers = {0};
    if (!check_soundness(call, sketch_merge_into(sketch, &registers)))
        return;
    for (; index < call->argc; index++) {
        struct sighting sighting = sighting_of(call->argv[index]);
        registers.ranks[sighting.index] = MAX(registers.ranks[sighting.index], sighting.rank);
    }
    store_registers(call, key, &registers);
    reply_integer(call->reply, 1);
}

static void add_to_sparse(struct call *call, struct key *key) {
    struct bytes sketch = key->entry != NULL ? entry_string(key->entry) : SKETCH_EMPTY;
    struct buffer drafts[2] = {0}; /* Each is made from the other. */
    size_t raised_count = 0, index = 2;
    for (; index < call->argc; index++) {
        struct buffer *draft = &drafts[raised_count % 2];
        enum sparse_outcome outcome = sketch_raise_sparse(sketch, sighting_of(call->argv[index]), draft);
        if (outcome == SPARSE_UNFIT || (outcome == SPARSE_RAISED && raised_count == MAX_SPLICES))
            break;
        if (outcome == SPARSE_RAISED) {
            sketch = buffer_bytes(draft);
            raised_count++;
        }
    }
    if (index < call->argc) {
        add_by_rewriting(call, key, sketch, index);
    } else {
        bool has_changed = raised_count > 0 || key->entry == NULL;
        if (has_changed)
            replace_string(call, key, sketch, CAUSE_PFADD);
        reply_integer(call->reply, has_changed);
    }
    buffer_release(&drafts[0]);
    buffer_release(&drafts[1]);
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

/* A dense sketch is slow to count and seldom changes, so its note keeps the count. */
static void count_one(struct call *call) {
    struct key key;
    if (!find_sketch(call, 1, FIND_READ, &key))
        return;
    _Atomic uint64_t *note = key.entry != NULL ? string_note(key.entry) : NULL;
    uint64_t estimate = note != NULL ? *note : 0;
    if (key.entry != NULL && estimate == 0) {
        if (!check_soundness(call, sketch_estimate(entry_string(key.entry), &estimate)))
            return;
        if (note != NULL)
            *note = estimate;
    }
    reply_integer(call->reply, (int64_t)estimate);
}

static void count_union(struct call *call) {
    struct registers registers = {0};
    if (merge_all_keys(call, &registers))
        reply_integer(call->reply, (int64_t)registers_estimate(&registers));
}

/* It neither trusts nor stores the count in a sketch's header: a read changes nothing. */
static void command_pfcount(struct call *call) {
    (call->argc == 2 ? count_one : count_union)(call);
}

static void command_pfmerge(struct call *call) {
    struct registers registers = {0};
    if (!merge_all_keys(call, &registers))
        return;
    struct key key = keyspace_find(call->keyspace, call->argv[1], FIND_WRITE);
    store_registers(call, &key, &registers);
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
