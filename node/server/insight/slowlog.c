#include "node/server/insight/slowlog.h"

#include <sys/param.h>

#include "node/base/memory.h"
#include "node/commands/arguments.h"
#include "node/server/client.h"
#include "node/server/clock.h"
#include "node/server/commands/common.h"
#include "node/server/insight/secrets.h"
#include "node/server/server.h"

enum { MAX_SHOWN_ARGUMENTS = 32, MAX_SHOWN_BYTES = 128, DEFAULT_LISTED = 10 };

struct slow_command {
    struct buffer encoded; /* As SLOWLOG GET gives it, which is the same in both protocols. */
    TAILQ_ENTRY(slow_command) in_log;
};

struct slowlog {
    pthread_mutex_t mutex;                            /* For adding under the shared lock. */
    TAILQ_HEAD(slow_commands, slow_command) commands; /* The newest first. */
    size_t count;
    int64_t next_id;
};

struct slowlog *slowlog_create(void) {
    struct slowlog *slowlog = memory_allocate_zeroed(sizeof *slowlog);
    pthread_mutex_init(&slowlog->mutex, NULL);
    TAILQ_INIT(&slowlog->commands);
    return slowlog;
}

static void trim(struct slowlog *slowlog, size_t kept_count) {
    for (; slowlog->count > kept_count; slowlog->count--) {
        struct slow_command *oldest = TAILQ_LAST(&slowlog->commands, slow_commands);
        TAILQ_REMOVE(&slowlog->commands, oldest, in_log);
        buffer_release(&oldest->encoded);
        free(oldest);
    }
}

void slowlog_destroy(struct slowlog *slowlog) {
    trim(slowlog, 0);
    free(slowlog);
}

static void reply_arguments(struct reply *reply, const struct call *call) {
    size_t count = MIN(call->argc, MAX_SHOWN_ARGUMENTS);
    struct buffer text = {0};
    reply_array(reply, count);
    for (size_t i = 0; i < count; i++) {
        struct bytes argument = shown_argument(call, i);
        text.size = 0;
        if (i + 1 == count && count < call->argc) {
            buffer_printf(&text, "... (%zu more arguments)", call->argc - i);
        } else {
            buffer_append(&text, (struct bytes){argument.data, MIN(argument.size, MAX_SHOWN_BYTES)});
            if (argument.size > MAX_SHOWN_BYTES)
                buffer_printf(&text, "... (%zu more bytes)", argument.size - MAX_SHOWN_BYTES);
        }
        reply_bulk(reply, buffer_bytes(&text));
    }
    buffer_release(&text);
}

void slowlog_add(struct slowlog *slowlog, const struct call *call, uint64_t spent_us) {
    const struct client *client = call->client;
    /* Its commands are logged in its place. */
    if (strcmp(call->command->name, "exec") == 0)
        return;
    struct reply entry = {.protocol = RESP2, .max_bytes = SIZE_MAX};
    pthread_mutex_lock(&slowlog->mutex);
    reply_array(&entry, 6);
    reply_integer(&entry, slowlog->next_id++);
    reply_integer(&entry, (int64_t)(wall_ms() / 1000));
    reply_integer(&entry, (int64_t)spent_us);
    reply_arguments(&entry, call);
    reply_text(&entry, client->address);
    reply_text(&entry, client->name != NULL ? client->name : "");

    struct slow_command *command = memory_allocate(sizeof *command);
    command->encoded = entry.out;
    TAILQ_INSERT_HEAD(&slowlog->commands, command, in_log);
    slowlog->count++;
    trim(slowlog, (size_t)client->server->settings.slowlog_max_len);
    pthread_mutex_unlock(&slowlog->mutex);
}

static void command_get(struct call *call) {
    const struct slowlog *slowlog = call->client->server->slowlog;
    int64_t wanted = DEFAULT_LISTED;
    if (call->argc > 3) {
        reply_subcommand_misuse(call, "SLOWLOG");
        return;
    }
    if (call->argc == 3 &&
        !argument_at_least(call, 2, -1, "count should be greater than or equal to -1", &wanted))
        return;
    size_t count = MIN((size_t)wanted, slowlog->count);
    reply_array(call->reply, count);
    const struct slow_command *command = TAILQ_FIRST(&slowlog->commands);
    for (size_t i = 0; i < count; i++, command = TAILQ_NEXT(command, in_log))
        reply_raw(call->reply, buffer_bytes(&command->encoded));
}

static void command_len(struct call *call) {
    reply_integer(call->reply, (int64_t)call->client->server->slowlog->count);
}

static void command_reset(struct call *call) {
    trim(call->client->server->slowlog, 0);
    reply_ok(call->reply);
}

#define SLOWLOG_FLAGS (ANY_STATE_FLAGS | COMMAND_ADMIN | COMMAND_EXCLUSIVE)

static const struct command commands[] = {
    {"slowlog", NULL, -2, .summary = "Reports on the latest slow commands."},
    {"slowlog|get", command_get, -2, SLOWLOG_FLAGS, .syntax = "[count]",
     .summary = "Lists the newest entries: 10, or so many, or all for -1."},
    {"slowlog|len", command_len, 2, SLOWLOG_FLAGS, .summary = "Counts the entries."},
    {"slowlog|reset", command_reset, 2, SLOWLOG_FLAGS, .summary = "Drops all entries."},
};

const struct command_family slowlog_commands = COMMAND_FAMILY("server", commands);
