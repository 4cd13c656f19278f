/* XGROUP. */
#include "node/commands/arguments.h"
#include "node/commands/consumers.h"
#include "node/commands/families.h"

struct options {
    bool makes_stream;
    int64_t read_count;
};

static bool read_options(struct call *call, bool is_create, struct options *options) {
    *options = (struct options){.read_count = STREAM_UNKNOWN};
    for (size_t i = 5; i < call->argc; i++) {
        if (is_create && bytes_is_word(call->argv[i], "mkstream")) {
            options->makes_stream = true;
        } else if (i + 1 == call->argc || !bytes_is_word(call->argv[i], "entriesread")) {
            reply_subcommand_misuse(call, "XGROUP");
            return false;
        } else if (!argument_integer(call, ++i, &options->read_count)) {
            return false;
        } else if (options->read_count < STREAM_UNKNOWN) {
            reply_error(call->reply, "ERR value for ENTRIESREAD must be positive or -1");
            return false;
        }
    }
    return true;
}

static bool open_stream(struct call *call, bool may_be_missing, struct group_access *access) {
    if (!open_group(call, call->argv[2], call->argv[3], FIND_WRITE, access))
        return false;
    if (access->stream != NULL || may_be_missing)
        return true;
    reply_error(call->reply,
                "ERR The XGROUP subcommand requires the key to exist. Note that for CREATE you may "
                "want to use the MKSTREAM option to create an empty stream automatically.");
    return false;
}

/* Whether the call's id is $, which it then resolves. */
static bool starts_at_end(const struct group_access *access, struct stream_id *id) {
    *id = access->stream != NULL ? stream_state(access->stream)->last_id : STREAM_ID_MIN;
    return bytes_equal(access->call->argv[4], BYTES("$"));
}

static void command_create(struct call *call) {
    struct options options;
    struct group_access access;
    struct stream_id id;
    if (!read_options(call, true, &options) || !open_stream(call, options.makes_stream, &access) ||
        (!starts_at_end(&access, &id) && !argument_id(call, 4, &id)))
        return;
    if (access.group != NULL) {
        reply_error(call->reply, "BUSYGROUP Consumer Group name already exists");
        return;
    }
    if (access.stream == NULL)
        change_stream(call, &access.key, stream_state_change(&(struct stream_state){0}, &access.scratch),
                      CAUSE_NONE);
    move_group(&access, call->argv[3], id, options.read_count, CAUSE_XGROUP_CREATE);
    close_group(&access);
    reply_ok(call->reply);
}

static void command_setid(struct call *call) {
    struct options options;
    struct group_access access;
    struct stream_id id;
    if (!read_options(call, false, &options) || !open_stream(call, false, &access) ||
        !check_subcommand_group(&access) ||
        (!starts_at_end(&access, &id) && !argument_loose_id(call, 4, &id)))
        return;
    move_group(&access, call->argv[3], id, options.read_count, CAUSE_XGROUP_SETID);
    close_group(&access);
    reply_ok(call->reply);
}

static void command_destroy(struct call *call) {
    struct group_access access;
    if (!open_stream(call, false, &access))
        return;
    reply_integer(call->reply, access.group != NULL);
    if (access.group != NULL)
        change_stream(call, &access.key, (struct change){.kind = CHANGE_GROUP_REMOVE, .field = call->argv[3]},
                      CAUSE_XGROUP_DESTROY);
}

static void command_createconsumer(struct call *call) {
    struct group_access access;
    if (!open_stream(call, false, &access) || !check_subcommand_group(&access))
        return;
    bool is_new = stream_find_consumer(access.group, call->argv[4]) == NULL;
    if (is_new)
        see_consumer(&access, call->argv[4], false);
    reply_integer(call->reply, is_new);
}

static void command_delconsumer(struct call *call) {
    struct group_access access;
    if (!open_stream(call, false, &access) || !check_subcommand_group(&access))
        return;
    const struct stream_consumer *consumer = stream_find_consumer(access.group, call->argv[4]);
    reply_integer(call->reply, consumer != NULL ? (int64_t)rank_tree_count(&consumer->pending) : 0);
    if (consumer != NULL)
        change_stream(
            call, &access.key,
            (struct change){.kind = CHANGE_CONSUMER_REMOVE, .field = call->argv[3], .value = call->argv[4]},
            CAUSE_XGROUP_DELCONSUMER);
}

static const struct command commands[] = {
    {"xgroup", NULL, -2, 0, CLASS_STREAM, NO_KEYS, "subcommand [argument ...]", "Manages consumer groups."},
    {"xgroup|create", command_create, -5, COMMAND_WRITE | COMMAND_DENYOOM, CLASS_STREAM, SUBCOMMAND_KEY,
     "key group id|$ [MKSTREAM] [ENTRIESREAD count]", "Makes a group that will read what follows the id."},
    {"xgroup|setid", command_setid, -5, COMMAND_WRITE, CLASS_STREAM, SUBCOMMAND_KEY,
     "key group id|$ [ENTRIESREAD count]", "Makes a group go on from another id."},
    {"xgroup|destroy", command_destroy, 4, COMMAND_WRITE, CLASS_STREAM, SUBCOMMAND_KEY, "key group",
     "Removes a group, with its consumers and pending entries."},
    {"xgroup|createconsumer", command_createconsumer, 5, COMMAND_WRITE | COMMAND_DENYOOM, CLASS_STREAM,
     SUBCOMMAND_KEY, "key group consumer", "Adds a consumer to a group."},
    {"xgroup|delconsumer", command_delconsumer, 5, COMMAND_WRITE, CLASS_STREAM, SUBCOMMAND_KEY,
     "key group consumer", "Removes a consumer, and counts the pending entries that go with it."},
};

const struct command_family stream_group_commands = COMMAND_FAMILY("stream", commands);
