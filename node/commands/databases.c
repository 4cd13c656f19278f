/* Commands on a database as a whole. */
#include <limits.h>

#include "node/base/glob.h"
#include "node/base/integer.h"
#include "node/commands/arguments.h"
#include "node/commands/families.h"
#include "node/commands/forecast.h"
#include "node/commands/scan.h"

struct listing {
    struct bytes pattern;
    struct reply *reply;
    size_t count;
};

static void list_key(void *context, const struct entry *entry) {
    struct listing *listing = context;
    if (glob_selects(listing->pattern, entry_key(entry))) {
        reply_bulk(listing->reply, entry_key(entry));
        listing->count++;
    }
}

static void command_keys(struct call *call) {
    enum { KEYS_PER_STEP = 1024 };
    if (!argument_is_pattern(call, 1))
        return;
    struct listing listing = {.pattern = call->argv[1], .reply = call->reply};
    size_t mark = reply_mark(call->reply);
    uint32_t cursor = 0;
    do
        cursor = keyspace_scan(call->keyspace, cursor, KEYS_PER_STEP, list_key, &listing);
    while (cursor != 0 && !call->reply->overflowed);
    reply_array_at(call->reply, mark, listing.count);
}

static void scan_key(void *context, const struct entry *entry) {
    struct scan *scan = context;
    bool is_omitted = entry_has_deadline(entry) ? scan->omits_timed : scan->omits_untimed;
    if (!is_omitted && (!scan->has_type || bytes_is_word(scan->type, entry_type_name(entry))) &&
        glob_selects(scan->pattern, entry_key(entry)))
        scan_add(scan, entry_key(entry));
}

static void command_scan(struct call *call) {
    struct scan scan;
    if (!scan_begin(call, 1, SCAN_TAKES_TYPE | SCAN_TAKES_TTL, &scan))
        return;
    uint32_t next =
        scan.is_past_end ? 0 : keyspace_scan(call->keyspace, scan.cursor, scan.count, scan_key, &scan);
    scan_finish(&scan, next, call->reply);
}

static void command_randomkey(struct call *call) {
    const struct entry *entry = keyspace_random(call->keyspace);
    if (entry != NULL)
        reply_bulk(call->reply, entry_key(entry));
    else
        reply_null(call->reply);
}

static void command_dbsize(struct call *call) {
    const struct keyspace *keyspace = call->keyspace;
    reply_integer(call->reply,
                  (int64_t)store_summarize(keyspace->store, keyspace->db, keyspace->now_ms).key_count);
}

/* SYNC and ASYNC are alike: the keys are gone at once, and their memory is freed in the background. */
static void flush(struct call *call, unsigned first_db, unsigned db_count) {
    bool has_mode =
        call->argc == 2 && (bytes_is_word(call->argv[1], "sync") || bytes_is_word(call->argv[1], "async"));
    if (call->argc > 1 && !has_mode) {
        reply_syntax_error(call->reply);
        return;
    }
    /* There is always one change, since client-side caches hear even of a flush that finds nothing. */
    for (unsigned db = first_db; db < first_db + db_count; db++)
        if (db == first_db ||
            store_summarize(call->keyspace->store, db, call->keyspace->now_ms).key_count > 0)
            keyspace_flush(call->keyspace, db);
    reply_ok(call->reply);
}

static void command_flushdb(struct call *call) {
    flush(call, call->keyspace->db, 1);
}

static void command_flushall(struct call *call) {
    flush(call, 0, store_database_count(call->keyspace->store));
}

static bool read_swapped(struct call *call, size_t index, const char *ordinal, int64_t *number) {
    if (integer_parse(call->argv[index], number) && *number >= INT_MIN && *number <= INT_MAX)
        return true;
    reply_error(call->reply, "ERR invalid %s DB index", ordinal);
    return false;
}

static void command_swapdb(struct call *call) {
    int64_t first, second;
    if (!read_swapped(call, 1, "first", &first) || !read_swapped(call, 2, "second", &second) ||
        !check_database(call, first) || !check_database(call, second))
        return;
    if (first != second)
        keyspace_swap(call->keyspace, (unsigned)first, (unsigned)second);
    reply_ok(call->reply);
}

static const struct command commands[] = {
    {"keys", command_keys, 2, COMMAND_READONLY, CLASS_KEYSPACE | CLASS_DANGEROUS, NO_KEYS, "pattern",
     "Lists, in one go, every key that fits a pattern."},
    {"scan", command_scan, -2, COMMAND_READONLY, CLASS_KEYSPACE, NO_KEYS,
     "cursor [MATCH pattern] [COUNT count] [TYPE type] [TTL YES|NO]", "Lists the keys a few at a time."},
    {"randomkey", command_randomkey, 1, COMMAND_READONLY, CLASS_KEYSPACE, NO_KEYS, "",
     "Picks a key by chance."},
    {"dbsize", command_dbsize, 1, COMMAND_READONLY | COMMAND_FAST, CLASS_KEYSPACE, NO_KEYS, "",
     "Counts the keys that this database stores."},
    {"lapse.forecast", command_forecast, -1, COMMAND_READONLY, CLASS_KEYSPACE, NO_KEYS,
     "[INTERVAL seconds] [COUNT count] [SAMPLES count] [ALL]",
     "Estimates how many keys and bytes fall due in each coming interval."},
    {"flushdb", command_flushdb, -1, COMMAND_WRITE, CLASS_KEYSPACE | CLASS_DANGEROUS, NO_KEYS, "[SYNC|ASYNC]",
     "Empties this database."},
    {"flushall", command_flushall, -1, COMMAND_WRITE, CLASS_KEYSPACE | CLASS_DANGEROUS, NO_KEYS,
     "[SYNC|ASYNC]", "Empties every database."},
    {"swapdb", command_swapdb, 3, COMMAND_WRITE | COMMAND_FAST, CLASS_KEYSPACE | CLASS_DANGEROUS, NO_KEYS,
     "db db", "Makes two databases trade their keys."},
};

const struct command_family database_commands = COMMAND_FAMILY("generic", commands);
