/* FCALL and FUNCTION. The store keeps the libraries' sources, and each loop's catalog follows it. */
#include "node/base/glob.h"
#include "node/base/integer.h"
#include "node/commands/arguments.h"
#include "node/scripting/catalog.h"
#include "node/scripting/library_dump.h"
#include "node/server/clock.h"
#include "node/server/commands/common.h"
#include "node/server/commands/families.h"
#include "node/server/connections/connection.h"
#include "node/server/scripts.h"
#include "node/server/server.h"

static struct catalog *catalog_for(const struct call *call) {
    return loop_catalog(call->client->connection->loop);
}

static const struct libraries *libraries_for(const struct call *call) {
    return store_libraries(call->keyspace->store);
}

static void command_fcall(struct call *call) {
    struct catalog *catalog = catalog_for(call);
    const struct function *function = catalog_find_function(catalog, call->argv[1]);
    struct running_script running;
    if (function == NULL) {
        reply_error(call->reply, "ERR Function not found");
    } else if (!integer_parse(call->argv[2], &(int64_t){0})) {
        reply_error(call->reply, "ERR Bad number of keys provided");
    } else if (script_begin(&running, call, function->name, function->flags, true)) {
        catalog_run(catalog, function, &running.run, call->reply);
        script_end(&running);
    }
}

static void change_library(struct call *call, enum change_kind kind, struct bytes name, struct bytes source) {
    store_apply(call->keyspace->store, &(struct change){.kind = kind, .field = name, .value = source}, NULL,
                call->keyspace->now_ms);
}

static void remove_all(struct call *call) {
    for (size_t i = libraries_count(libraries_for(call)); i-- > 0;)
        change_library(call, CHANGE_LIBRARY_REMOVE, libraries_at(libraries_for(call), i)->name, BYTES(""));
}

/* All of them or none. */
static bool install(struct call *call, const struct bytes *sources, size_t count, enum install_mode mode) {
    if (!catalog_check(catalog_for(call), sources, count, mode, call->reply))
        return false;
    if (mode == INSTALL_INSTEAD)
        remove_all(call);
    for (size_t i = 0; i < count; i++)
        change_library(call, CHANGE_LIBRARY_PUT, library_name(sources[i]), sources[i]);
    return true;
}

static void command_load(struct call *call) {
    for (size_t i = 2; i < call->argc - 1; i++) {
        if (!bytes_is_word(call->argv[i], "replace")) {
            reply_error(call->reply, "ERR Unknown option given: %.*s", BYTES_SHOWN(call->argv[i]));
            return;
        }
    }
    struct bytes source = call->argv[call->argc - 1];
    if (install(call, &source, 1, call->argc > 3 ? INSTALL_REPLACING : INSTALL_BESIDE))
        reply_bulk(call->reply, library_name(source));
}

static void command_delete(struct call *call) {
    if (libraries_find(libraries_for(call), call->argv[2]) == NULL) {
        reply_error(call->reply, "ERR Library not found");
        return;
    }
    change_library(call, CHANGE_LIBRARY_REMOVE, call->argv[2], BYTES(""));
    reply_ok(call->reply);
}

static void command_flush(struct call *call) {
    if (call->argc > 3) {
        reply_subcommand_misuse(call, "FUNCTION");
    } else if (flush_mode_check(call, "FUNCTION FLUSH only supports")) {
        remove_all(call);
        reply_ok(call->reply);
    }
}

static void command_dump(struct call *call) {
    struct buffer dump = library_dump_write(libraries_for(call));
    reply_bulk(call->reply, buffer_bytes(&dump));
    buffer_release(&dump);
}

static void command_restore(struct call *call) {
    struct bytes policy = call->argc == 4 ? call->argv[3] : BYTES("append");
    enum install_mode mode = bytes_is_word(policy, "flush")     ? INSTALL_INSTEAD
                             : bytes_is_word(policy, "replace") ? INSTALL_REPLACING
                                                                : INSTALL_BESIDE;
    struct buffer sources = {0};
    if (call->argc > 4)
        reply_subcommand_misuse(call, "FUNCTION");
    else if (mode == INSTALL_BESIDE && !bytes_is_word(policy, "append"))
        reply_error(call->reply,
                    "ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.");
    else if (!library_dump_read(call->argv[2], &sources))
        reply_error(call->reply, "ERR DUMP payload version or checksum are wrong");
    else if (install(call, BUFFER_ITEMS(&sources, struct bytes), BUFFER_COUNT(&sources, struct bytes), mode))
        reply_ok(call->reply);
    buffer_release(&sources);
}

static void reply_function(struct reply *reply, const struct function *function) {
    reply_map(reply, 3);
    reply_text_pair(reply, "name", function->name);
    reply_text(reply, "description");
    if (function->description != NULL)
        reply_text(reply, function->description);
    else
        reply_null(reply);
    reply_text(reply, "flags");
    reply_set(reply, (size_t)__builtin_popcount(function->flags));
    for (unsigned bit = 0; script_flag_names[bit] != NULL; bit++)
        if (function->flags & 1U << bit)
            reply_status(reply, script_flag_names[bit]);
}

static void reply_library(struct call *call, const struct library *library, bool with_code) {
    struct reply *reply = call->reply;
    reply_map(reply, with_code ? 4 : 3);
    reply_text_pair(reply, "library_name", library->name.data);
    reply_text_pair(reply, "engine", "LUA");
    reply_text(reply, "functions");
    size_t count;
    const struct function *functions = catalog_functions_of(catalog_for(call), library, &count);
    reply_array(reply, count);
    for (size_t i = 0; i < count; i++)
        reply_function(reply, &functions[i]);
    if (with_code) {
        reply_text(reply, "library_code");
        reply_bulk(reply, library->source);
    }
}

static void command_list(struct call *call) {
    bool with_code = false;
    const struct bytes *pattern = NULL;
    for (size_t i = 2; i < call->argc; i++) {
        if (!with_code && bytes_is_word(call->argv[i], "withcode")) {
            with_code = true;
        } else if (pattern != NULL || !bytes_is_word(call->argv[i], "libraryname")) {
            reply_error(call->reply, "ERR Unknown argument %.*s", BYTES_SHOWN(call->argv[i]));
            return;
        } else if (++i == call->argc) {
            reply_error(call->reply, "ERR library name argument was not given");
            return;
        } else if (!argument_is_pattern(call, i)) {
            return;
        } else {
            pattern = &call->argv[i];
        }
    }
    size_t mark = reply_mark(call->reply);
    size_t count = 0;
    for (size_t i = 0; i < libraries_count(libraries_for(call)); i++) {
        const struct library *library = libraries_at(libraries_for(call), i);
        if (pattern == NULL || glob_matches_any_case(*pattern, library->name)) {
            reply_library(call, library, with_code);
            count++;
        }
    }
    reply_array_at(call->reply, mark, count);
}

static void reply_running(struct reply *reply, const struct running_script *script) {
    reply_map(reply, 3);
    reply_text_pair(reply, "name", script->run.name);
    reply_text(reply, "command");
    reply_array(reply, script->call->argc);
    for (size_t i = 0; i < script->call->argc; i++)
        reply_bulk(reply, script->call->argv[i]);
    reply_integer_pair(reply, "duration_ms", (int64_t)(steady_ms() - script->started_ms));
}

static void command_stats(struct call *call) {
    const struct running_script *script = scripts_find_overdue(call->client->server);
    struct reply *reply = call->reply;
    reply_map(reply, 2);
    reply_text(reply, "running_script");
    if (script != NULL && script->is_function)
        reply_running(reply, script);
    else
        reply_null(reply);
    reply_text(reply, "engines");
    reply_map(reply, 1);
    reply_text(reply, "LUA");
    reply_map(reply, 2);
    reply_integer_pair(reply, "libraries_count", (int64_t)libraries_count(libraries_for(call)));
    reply_integer_pair(reply, "functions_count", (int64_t)catalog_function_count(catalog_for(call)));
}

static void command_kill(struct call *call) {
    scripts_kill(call, true);
}

#define CALLING (COMMAND_NOSCRIPT | COMMAND_STALE | COMMAND_SCRIPT)
#define REMOVING (COMMAND_NOSCRIPT | COMMAND_WRITE)

static const struct command commands[] = {
    {"fcall", command_fcall, -3, CALLING, CLASS_SCRIPTING, COUNTED_KEYS(2),
     "function numkeys [key ...] [arg ...]", "Runs a library's function as one step."},
    {"fcall_ro", command_fcall, -3, CALLING | COMMAND_READONLY, CLASS_SCRIPTING, COUNTED_KEYS(2),
     "function numkeys [key ...] [arg ...]", "Runs a function that has the no-writes flag."},
    {"function", NULL, -2, 0, 0, NO_KEYS, "", "Manages the group's libraries of functions."},
    {"function|load", command_load, -3, REMOVING | COMMAND_DENYOOM, CLASS_SCRIPTING, NO_KEYS,
     "[REPLACE] code", "Stores a library, and gives its name."},
    {"function|delete", command_delete, 3, REMOVING, CLASS_SCRIPTING, NO_KEYS, "library",
     "Removes a library with its functions."},
    {"function|flush", command_flush, -2, REMOVING, CLASS_SCRIPTING, NO_KEYS, "[ASYNC|SYNC]",
     "Removes all libraries."},
    {"function|list", command_list, -2, COMMAND_NOSCRIPT, CLASS_SCRIPTING, NO_KEYS,
     "[LIBRARYNAME pattern] [WITHCODE]", "Describes the libraries and their functions."},
    {"function|dump", command_dump, 2, COMMAND_NOSCRIPT, CLASS_SCRIPTING, NO_KEYS, "",
     "Gives all libraries as a payload for FUNCTION RESTORE."},
    {"function|restore", command_restore, -3, REMOVING | COMMAND_DENYOOM, CLASS_SCRIPTING, NO_KEYS,
     "payload [FLUSH|APPEND|REPLACE]", "Stores all the libraries of a payload, or none."},
    {"function|stats", command_stats, 2, COMMAND_NOSCRIPT | COMMAND_STALE, CLASS_SCRIPTING, NO_KEYS, "",
     "Counts the libraries and functions, and shows one that has run too long."},
    {"function|kill", command_kill, 2, COMMAND_NOSCRIPT | COMMAND_STALE | COMMAND_EXCLUSIVE, CLASS_SCRIPTING,
     NO_KEYS, "", "Stops a function that has run too long, unless it has written."},
};

const struct command_family function_commands = COMMAND_FAMILY("scripting", commands);
