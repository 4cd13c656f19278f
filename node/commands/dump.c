/* DUMP and RESTORE, in the format of Redis. */
#include "node/commands/arguments.h"
#include "node/commands/families.h"
#include "node/commands/times.h"
#include "node/rdb/payload.h"

struct restore_options {
    bool replaces, has_idle_time;
    enum time_form form;
    struct past_usage usage;
};

static void command_dump(struct call *call) {
    const struct entry *entry = keyspace_find(call->keyspace, call->argv[1], FIND_READ).entry;
    if (entry == NULL) {
        reply_null(call->reply);
        return;
    }
    struct buffer payload = rdb_payload_write(call->keyspace, entry);
    reply_bulk(call->reply, buffer_bytes(&payload));
    buffer_release(&payload);
}

static bool argument_up_to(struct call *call, size_t index, int64_t most, const char *complaint,
                           int64_t *value) {
    if (!argument_integer(call, index, value))
        return false;
    return (*value >= 0 && *value <= most) || call_refuse(call, complaint);
}

static bool read_restore_options(struct call *call, struct restore_options *options) {
    for (size_t i = 4; i < call->argc; i++) {
        struct bytes word = call->argv[i];
        bool has_value = i + 1 < call->argc;
        int64_t number;
        if (bytes_is_word(word, "replace")) {
            options->replaces = true;
        } else if (bytes_is_word(word, "absttl")) {
            options->form = UNIX_MILLISECONDS;
        } else if (bytes_is_word(word, "idletime") && has_value && !options->usage.has_frequency) {
            if (!argument_up_to(call, ++i, INT64_MAX, "Invalid IDLETIME value, must be >= 0", &number))
                return false;
            options->has_idle_time = true;
            options->usage.idle_s = (uint64_t)number;
        } else if (bytes_is_word(word, "freq") && has_value && !options->has_idle_time) {
            if (!argument_up_to(call, ++i, UINT8_MAX, "Invalid FREQ value, must be >= 0 and <= 255", &number))
                return false;
            options->usage = (struct past_usage){.has_frequency = true, .frequency = (uint8_t)number};
        } else {
            reply_syntax_error(call->reply);
            return false;
        }
    }
    return true;
}

static bool read_restore_deadline(struct call *call, enum time_form form, uint64_t *deadline_ms) {
    int64_t ttl_ms;
    *deadline_ms = DEADLINE_NONE;
    return argument_up_to(call, 2, INT64_MAX, "Invalid TTL value, must be >= 0", &ttl_ms) &&
           (ttl_ms == 0 || argument_deadline(call, (struct time_argument){2, form}, deadline_ms));
}

static bool read_payload(struct call *call, struct rdb_input *input) {
    if (!rdb_payload_open(call->argv[3], input)) {
        reply_error(call->reply, "ERR DUMP payload version or checksum are wrong");
        return false;
    }
    if (!rdb_payload_check(*input, call->keyspace)) {
        reply_error(call->reply, "ERR Bad data format");
        return false;
    }
    return true;
}

static void command_restore(struct call *call) {
    struct keyspace *keyspace = call->keyspace;
    struct restore_options options = {.form = MILLISECONDS_FROM_NOW};
    if (!read_restore_options(call, &options))
        return;
    struct key key = keyspace_find(keyspace, call->argv[1], FIND_WRITE);
    if (key.entry != NULL && !options.replaces) {
        reply_error(call->reply, "BUSYKEY Target key name already exists.");
        return;
    }
    uint64_t deadline_ms;
    struct rdb_input input;
    if (!read_restore_deadline(call, options.form, &deadline_ms) || !read_payload(call, &input))
        return;
    reply_ok(call->reply);
    if (deadline_ms <= keyspace->now_ms) {
        if (key.entry != NULL)
            keyspace_set_deadline(keyspace, &key, deadline_ms);
        return;
    }
    keyspace_clear_target(keyspace, &key, false);
    rdb_payload_restore(input, keyspace, &key);
    if (deadline_ms != DEADLINE_NONE)
        keyspace_change(keyspace, &key, &(struct change){.kind = CHANGE_SET_DEADLINE, .number = deadline_ms});
    usage_restore(key.entry, store_usage_rules(keyspace->store), keyspace->now_ms, options.usage);
}

static const struct command commands[] = {
    {"dump", command_dump, 2, COMMAND_READONLY, CLASS_KEYSPACE, ONE_KEY, "key",
     "Gives a key's value in the form that RESTORE takes, here or on Redis."},
    {"restore", command_restore, -4, COMMAND_WRITE | COMMAND_DENYOOM, CLASS_KEYSPACE | CLASS_DANGEROUS,
     ONE_KEY, "key ttl payload [REPLACE] [ABSTTL] [IDLETIME seconds | FREQ frequency]",
     "Makes a key from what DUMP gave."},
};

const struct command_family dump_commands = COMMAND_FAMILY("generic", commands);
