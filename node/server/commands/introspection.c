/* COMMAND: the command table as clients see it. */
#include "node/base/glob.h"
#include "node/commands/arguments.h"
#include "node/commands/categories.h"
#include "node/commands/command_table.h"
#include "node/commands/key_spans.h"
#include "node/commands/sort.h"
#include "node/server/client.h"
#include "node/server/commands/common.h"
#include "node/server/commands/families.h"
#include "node/server/server.h"

static const struct {
    enum command_flags flag;
    const char *name;
} flag_names[] = {
    {COMMAND_WRITE, "write"},       {COMMAND_READONLY, "readonly"}, {COMMAND_DENYOOM, "denyoom"},
    {COMMAND_ADMIN, "admin"},       {COMMAND_PUBSUB, "pubsub"},     {COMMAND_NOSCRIPT, "noscript"},
    {COMMAND_BLOCKING, "blocking"}, {COMMAND_LOADING, "loading"},   {COMMAND_STALE, "stale"},
    {COMMAND_FAST, "fast"},         {COMMAND_NO_AUTH, "no_auth"},   {COMMAND_NO_MULTI, "no_multi"},
};

static const struct command_table *table_of(const struct call *call) {
    return call->client->server->commands;
}

static void reply_words(struct reply *reply, const char *const *words, size_t count) {
    reply_set(reply, count);
    for (size_t i = 0; i < count; i++)
        reply_status(reply, words[i]);
}

static void reply_flags(struct reply *reply, const struct command *command) {
    const char *names[COUNT_OF(flag_names) + 1];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(flag_names); i++)
        if (command->flags & flag_names[i].flag)
            names[count++] = flag_names[i].name;
    if (command_has_movable_keys(command) || (command->flags & COMMAND_KEYS_IN_OPTIONS))
        names[count++] = "movablekeys";
    reply_words(reply, names, count);
}

/* The caller goes on to write the pairs of the step's "spec". */
static void begin_search_step(struct reply *reply, const char *step, const char *type, size_t pair_count) {
    reply_text(reply, step);
    reply_map(reply, 2);
    reply_text_pair(reply, "type", type);
    reply_text(reply, "spec");
    reply_map(reply, pair_count);
}

/* The caller goes on to write the two search steps. */
static void begin_key_specification(struct reply *reply, const struct command *command) {
    reply_map(reply, 3);
    reply_text(reply, "flags");
    reply_set(reply, 1);
    reply_status(reply, command->flags & COMMAND_WRITE ? "RW" : "RO");
}

static void begin_keys_at(struct reply *reply, const struct command *command, int index) {
    begin_key_specification(reply, command);
    begin_search_step(reply, "begin_search", "index", 1);
    reply_integer_pair(reply, "index", index);
}

/* The first half of what follows STREAMS, which is three from the end of the shortest call. */
static void reply_stream_keys(struct reply *reply, const struct command *command) {
    begin_key_specification(reply, command);
    begin_search_step(reply, "begin_search", "keyword", 2);
    reply_text_pair(reply, "keyword", "STREAMS");
    reply_integer_pair(reply, "startfrom", -command->arity - 3);
    begin_search_step(reply, "find_keys", "range", 3);
    reply_integer_pair(reply, "lastkey", -1);
    reply_integer_pair(reply, "keystep", 1);
    reply_integer_pair(reply, "limit", 2);
}

static void reply_key_specifications(struct reply *reply, const struct command *command) {
    struct key_range keys = command->keys;
    bool has_keys_in_options = command->flags & COMMAND_KEYS_IN_OPTIONS;
    bool has_stream_keys = command->flags & COMMAND_STREAM_KEYS;
    reply_set(reply,
              (size_t)(keys.first != 0) + (keys.counted_at != 0) + has_keys_in_options + has_stream_keys);
    if (has_stream_keys)
        reply_stream_keys(reply, command);
    if (keys.first != 0) {
        begin_keys_at(reply, command, keys.first);
        begin_search_step(reply, "find_keys", "range", 3);
        reply_integer_pair(reply, "lastkey", keys.last < 0 ? keys.last : keys.last - keys.first);
        reply_integer_pair(reply, "keystep", keys.step);
        reply_integer_pair(reply, "limit", 0);
    }
    if (keys.counted_at != 0) {
        begin_keys_at(reply, command, keys.counted_at);
        begin_search_step(reply, "find_keys", "keynum", 3);
        reply_integer_pair(reply, "keynumidx", 0);
        reply_integer_pair(reply, "firstkey", 1);
        reply_integer_pair(reply, "keystep", 1);
    }
    if (has_keys_in_options) {
        begin_key_specification(reply, command);
        begin_search_step(reply, "begin_search", "unknown", 0);
        begin_search_step(reply, "find_keys", "unknown", 0);
    }
}

/* The caller goes on to write the subcommands' details. */
static void begin_details(struct reply *reply, const struct command *command, size_t subcommand_count) {
    reply_array(reply, 10);
    reply_text(reply, command->name);
    reply_integer(reply, command->arity);
    reply_flags(reply, command);
    reply_integer(reply, command->keys.first);
    reply_integer(reply, command->keys.last);
    reply_integer(reply, command->keys.step);
    reply_categories_of(reply, command);
    reply_set(reply, 0); /* Tips, which are for cluster proxies. */
    reply_key_specifications(reply, command);
    if (subcommand_count > 0)
        reply_array(reply, subcommand_count);
    else
        reply_set(reply, 0);
}

/* Writes one pair of a map. The caller goes on to write those of the subcommands. */
static void begin_documentation(struct reply *reply, const struct command *command, size_t subcommand_count) {
    bool has_arguments = command->syntax != NULL && command->syntax[0] != '\0';
    reply_text(reply, command->name);
    reply_map(reply, 2U + has_arguments + (subcommand_count > 0));
    reply_text_pair(reply, "summary", command->summary);
    reply_text_pair(reply, "group", command_group(command));
    if (has_arguments) {
        /* The whole syntax as one argument, which redis-cli shows as its hint. */
        reply_text(reply, "arguments");
        reply_array(reply, 1);
        reply_map(reply, 2);
        reply_text_pair(reply, "name", command->syntax);
        reply_text_pair(reply, "type", "string");
    }
    if (subcommand_count > 0) {
        reply_text(reply, "subcommands");
        reply_map(reply, subcommand_count);
    }
}

typedef void describer(struct reply *reply, const struct command *command, size_t subcommand_count);

static void describe(struct reply *reply, const struct command *command, describer *begin) {
    size_t count = command_subcommand_count(command);
    begin(reply, command, count);
    for (size_t i = 0; i < count; i++)
        begin(reply, command_subcommand_at(command, i), 0);
}

static size_t count_outer_commands(const struct command_table *table) {
    size_t count = 0;
    for (size_t i = 0; i < command_table_count(table);
         i += 1 + command_subcommand_count(command_table_at(table, i)))
        count++;
    return count;
}

static void describe_all(struct call *call, describer *begin) {
    for (size_t i = 0; i < command_table_count(table_of(call));) {
        const struct command *command = command_table_at(table_of(call), i);
        describe(call->reply, command, begin);
        i += 1 + command_subcommand_count(command);
    }
}

static void command_count(struct call *call) {
    reply_integer(call->reply, (int64_t)count_outer_commands(table_of(call)));
}

static void command_info(struct call *call) {
    if (call->argc <= 2) {
        reply_array(call->reply, count_outer_commands(table_of(call)));
        describe_all(call, begin_details);
        return;
    }
    reply_array(call->reply, call->argc - 2);
    for (size_t i = 2; i < call->argc; i++) {
        const struct command *command = command_table_find(table_of(call), call->argv[i]);
        if (command != NULL)
            describe(call->reply, command, begin_details);
        else
            reply_null(call->reply);
    }
}

static void command_docs(struct call *call) {
    if (call->argc == 2) {
        reply_map(call->reply, count_outer_commands(table_of(call)));
        describe_all(call, begin_documentation);
        return;
    }
    size_t mark = reply_mark(call->reply);
    size_t count = 0;
    for (size_t i = 2; i < call->argc; i++) {
        const struct command *command = command_table_find(table_of(call), call->argv[i]);
        if (command != NULL) {
            describe(call->reply, command, begin_documentation);
            count++;
        }
    }
    reply_map_at(call->reply, mark, count);
}

/* The filter is a known one. No command comes from a module. */
static bool passes_filter(const struct command *command, struct bytes filter, struct bytes value) {
    if (bytes_is_word(filter, "pattern"))
        return glob_matches_any_case(value, bytes_from_text(command->name));
    const struct category *category = bytes_is_word(filter, "aclcat") ? category_find(value) : NULL;
    return category != NULL && category_has(category, command);
}

static void command_list(struct call *call) {
    const struct bytes *argv = call->argv;
    bool is_filtered = call->argc == 5 && bytes_is_word(argv[2], "filterby") &&
                       (bytes_is_word(argv[3], "pattern") || bytes_is_word(argv[3], "aclcat") ||
                        bytes_is_word(argv[3], "module"));
    if (call->argc > 2 && !is_filtered) {
        reply_syntax_error(call->reply);
        return;
    }
    if (is_filtered && bytes_is_word(argv[3], "pattern") && !argument_is_pattern(call, 4))
        return;
    size_t mark = reply_mark(call->reply);
    size_t count = 0;
    for (size_t i = 0; i < command_table_count(table_of(call)); i++) {
        const struct command *command = command_table_at(table_of(call), i);
        if (!is_filtered || passes_filter(command, argv[3], argv[4])) {
            reply_text(call->reply, command->name);
            count++;
        }
    }
    reply_array_at(call->reply, mark, count);
}

static size_t reply_span(struct reply *reply, const struct bytes *argv, struct key_span span) {
    size_t count = 0;
    for (size_t i = span.first; i < span.end; i += span.step, count++)
        reply_bulk(reply, argv[i]);
    return count;
}

static void reply_keys(struct reply *reply, const struct command *command, const struct bytes *argv,
                       size_t argc) {
    struct key_spans spans = key_spans_of(command, argv, argc);
    if (command_has_movable_keys(command) && spans.movable.first == spans.movable.end) {
        reply_error(reply, "ERR Invalid arguments specified for command");
        return;
    }
    size_t mark = reply_mark(reply);
    size_t count = reply_span(reply, argv, spans.fixed);
    count += reply_span(reply, argv, spans.movable);
    bool may_store = (command->flags & COMMAND_KEYS_IN_OPTIONS) && (command->flags & COMMAND_WRITE);
    size_t target = may_store ? sort_target_index(argv, argc) : 0;
    if (target != 0)
        count += reply_span(reply, argv, (struct key_span){target, target + 1, 1});
    reply_array_at(reply, mark, count);
}

static void command_getkeys(struct call *call) {
    const struct bytes *argv = call->argv + 2;
    size_t argc = call->argc - 2;
    const struct command *command = command_table_resolve(table_of(call), argv, argc);
    if (command == NULL)
        reply_error(call->reply, "ERR Invalid command specified");
    else if (!command_names_keys(command))
        reply_error(call->reply, "ERR The command has no key arguments");
    else if (!command_takes(command, argc))
        reply_error(call->reply, "ERR Invalid number of arguments specified for command");
    else
        reply_keys(call->reply, command, argv, argc);
}

static const struct command commands[] = {
    {"command", command_info, -1, ANY_STATE_FLAGS, CLASS_CONNECTION, NO_KEYS, "", "Describes every command."},
    {"command|count", command_count, 2, ANY_STATE_FLAGS, CLASS_CONNECTION, NO_KEYS, "",
     "Counts the commands, leaving out subcommands."},
    {"command|list", command_list, -2, ANY_STATE_FLAGS, CLASS_CONNECTION, NO_KEYS,
     "[FILTERBY MODULE name|ACLCAT category|PATTERN pattern]", "Names the commands and their subcommands."},
    {"command|info", command_info, -2, ANY_STATE_FLAGS, CLASS_CONNECTION, NO_KEYS, "[command ...]",
     "Gives the arity, flags and key positions of the given commands, or of all."},
    {"command|docs", command_docs, -2, ANY_STATE_FLAGS, CLASS_CONNECTION, NO_KEYS, "[command ...]",
     "Gives the summary and syntax of the given commands, or of all."},
    {"command|getkeys", command_getkeys, -3, ANY_STATE_FLAGS, CLASS_CONNECTION, NO_KEYS,
     "command [argument ...]", "Picks out the arguments of a command that are keys."},
};

const struct command_family introspection_commands = COMMAND_FAMILY("server", commands);
