/* Commands on named keys of any type. */
#include "node/commands/arguments.h"
#include "node/commands/families.h"

static void command_del(struct call *call) {
    int64_t deleted = 0;
    for (size_t i = 1; i < call->argc; i++) {
        struct key key = keyspace_find(call->keyspace, call->argv[i], FIND_TO_WRITE);
        if (key.entry != NULL) {
            keyspace_delete(call->keyspace, &key);
            deleted++;
        }
    }
    reply_integer(call->reply, deleted);
}

static void count_present(struct call *call, enum find_flags flags) {
    int64_t present = 0;
    for (size_t i = 1; i < call->argc; i++)
        present += keyspace_find(call->keyspace, call->argv[i], flags).entry != NULL;
    reply_integer(call->reply, present);
}

static void command_exists(struct call *call) {
    count_present(call, FIND_PEEK);
}

static void command_touch(struct call *call) {
    count_present(call, FIND_READ);
}

static void command_type(struct call *call) {
    const struct entry *entry = keyspace_find(call->keyspace, call->argv[1], FIND_PEEK).entry;
    reply_status(call->reply, entry != NULL ? entry_type_name(entry) : "none");
}

static bool find_renamed(struct call *call, struct key *source, struct key *target) {
    *source = keyspace_find(call->keyspace, call->argv[1], FIND_WRITE);
    if (source->entry == NULL) {
        reply_error(call->reply, "ERR no such key");
        return false;
    }
    *target = keyspace_find(call->keyspace, call->argv[2], FIND_WRITE);
    return true;
}

static void command_rename(struct call *call) {
    struct key source, target;
    if (!find_renamed(call, &source, &target))
        return;
    if (source.entry != target.entry)
        keyspace_move(call->keyspace, &source, &target, CAUSE_RENAME);
    reply_ok(call->reply);
}

static void command_renamenx(struct call *call) {
    struct key source, target;
    if (!find_renamed(call, &source, &target))
        return;
    bool is_free = target.entry == NULL;
    if (is_free)
        keyspace_move(call->keyspace, &source, &target, CAUSE_RENAME);
    reply_integer(call->reply, is_free);
}

struct destination {
    unsigned db;
    struct bytes name;
    bool replaces;
};

/* Replies for MOVE or COPY, and returns whether it is to go ahead. */
static bool agree_transfer(struct call *call, enum find_flags source_flags,
                           const struct destination *destination, struct key *source, struct key *target) {
    if (destination->db == call->keyspace->db && bytes_equal(destination->name, call->argv[1])) {
        reply_error(call->reply, "ERR source and destination objects are the same");
        return false;
    }
    *source = keyspace_find(call->keyspace, call->argv[1], source_flags);
    bool applies = source->entry != NULL;
    if (applies) {
        *target = keyspace_find_in(call->keyspace, destination->db, destination->name, FIND_WRITE);
        applies = target->entry == NULL || destination->replaces;
    }
    reply_integer(call->reply, applies);
    return applies;
}

static void command_move(struct call *call) {
    struct destination destination = {.name = call->argv[1]};
    struct key source, target;
    if (argument_database(call, 2, &destination.db) &&
        agree_transfer(call, FIND_WRITE, &destination, &source, &target))
        keyspace_move(call->keyspace, &source, &target, CAUSE_MOVE);
}

static bool read_copy_options(struct call *call, struct destination *destination) {
    for (size_t i = 3; i < call->argc; i++) {
        if (bytes_is_word(call->argv[i], "replace")) {
            destination->replaces = true;
        } else if (bytes_is_word(call->argv[i], "db") && i + 1 < call->argc) {
            if (!argument_database(call, ++i, &destination->db))
                return false;
        } else {
            reply_syntax_error(call->reply);
            return false;
        }
    }
    return true;
}

static void command_copy(struct call *call) {
    struct destination destination = {.db = call->keyspace->db, .name = call->argv[2]};
    struct key source, target;
    if (read_copy_options(call, &destination) &&
        agree_transfer(call, FIND_READ_WRITE, &destination, &source, &target))
        keyspace_copy(call->keyspace, &source, &target);
}

/* Replies with a null for an absent key. Counts a hit or a miss, but is no access and announces no miss. */
static const struct entry *inspect(struct call *call) {
    const struct entry *entry = keyspace_find(call->keyspace, call->argv[2], 0).entry;
    if (entry != NULL) {
        call->keyspace->hits++;
    } else {
        call->keyspace->misses++;
        reply_null(call->reply);
    }
    return entry;
}

static void command_object_idletime(struct call *call) {
    const struct entry *entry = inspect(call);
    if (entry != NULL)
        reply_integer(call->reply, (int64_t)usage_idle_seconds(entry, call->keyspace->now_ms));
}

static void command_object_freq(struct call *call) {
    const struct entry *entry = inspect(call);
    const struct usage_rules *rules = store_usage_rules(call->keyspace->store);
    if (entry == NULL)
        return;
    if (rules->detail == DETAIL_FREQUENCY)
        reply_integer(call->reply, usage_frequency(entry, rules, call->keyspace->now_ms));
    else
        reply_error(
            call->reply,
            "ERR An LFU maxmemory policy is not selected, access frequency not tracked. Please note that "
            "when switching between policies at runtime LRU and LFU data will take some time to adjust.");
}

static void command_object_encoding(struct call *call) {
    const struct entry *entry = inspect(call);
    if (entry != NULL)
        reply_text(call->reply, entry_encoding_name(entry));
}

static void command_object_refcount(struct call *call) {
    if (inspect(call) != NULL)
        reply_integer(call->reply, 1);
}

static const struct command commands[] = {
    {"del", command_del, -2, COMMAND_WRITE | COMMAND_BRIEF, CLASS_KEYSPACE, ALL_KEYS, "key [key ...]",
     "Deletes keys, and frees large values in the background."},
    {"unlink", command_del, -2, COMMAND_WRITE | COMMAND_FAST, CLASS_KEYSPACE, ALL_KEYS, "key [key ...]",
     "The same as DEL."},
    {"exists", command_exists, -2, COMMAND_READONLY | COMMAND_FAST, CLASS_KEYSPACE, ALL_KEYS, "key [key ...]",
     "Counts how many of the keys are there."},
    {"touch", command_touch, -2, COMMAND_READONLY | COMMAND_FAST, CLASS_KEYSPACE, ALL_KEYS, "key [key ...]",
     "Marks keys as just used, and counts those that are there."},
    {"type", command_type, 2, COMMAND_READONLY | COMMAND_FAST, CLASS_KEYSPACE, ONE_KEY, "key",
     "Names the kind of value that a key holds."},
    {"rename", command_rename, 3, COMMAND_WRITE, CLASS_KEYSPACE, TWO_KEYS, "key new-key",
     "Gives a key another name, in place of any key of that name."},
    {"renamenx", command_renamenx, 3, COMMAND_WRITE | COMMAND_FAST, CLASS_KEYSPACE, TWO_KEYS, "key new-key",
     "Gives a key another name unless that is taken."},
    {"move", command_move, 3, COMMAND_WRITE | COMMAND_FAST, CLASS_KEYSPACE, ONE_KEY, "key db",
     "Takes a key to another database unless its name is taken there."},
    {"copy", command_copy, -3, COMMAND_WRITE | COMMAND_DENYOOM, CLASS_KEYSPACE, TWO_KEYS,
     "key new-key [DB db] [REPLACE]", "Makes a second key with the same value and deadline."},
    {"object", NULL, -2, 0, CLASS_KEYSPACE, NO_KEYS, "", "Looks at how a key is kept, without using it."},
    {"object|encoding", command_object_encoding, 3, COMMAND_READONLY, CLASS_KEYSPACE, SUBCOMMAND_KEY, "key",
     "Names the layout that a value has."},
    {"object|freq", command_object_freq, 3, COMMAND_READONLY, CLASS_KEYSPACE, SUBCOMMAND_KEY, "key",
     "Tells how often a key is used on this node, on a logarithmic scale."},
    {"object|idletime", command_object_idletime, 3, COMMAND_READONLY, CLASS_KEYSPACE, SUBCOMMAND_KEY, "key",
     "Tells how many seconds ago a key was last used on this node."},
    {"object|refcount", command_object_refcount, 3, COMMAND_READONLY, CLASS_KEYSPACE, SUBCOMMAND_KEY, "key",
     "Says 1, since keys never share a value."},
};

const struct command_family key_commands = COMMAND_FAMILY("generic", commands);
