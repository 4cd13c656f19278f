#include "node/config/running.h"
#include "node/server/acl/acl.h"
#include "node/server/client.h"
#include "node/server/commands/families.h"
#include "node/server/role.h"
#include "node/server/server.h"

static void reply_setting(void *reply, struct bytes name, struct bytes value) {
    reply_bulk(reply, name);
    reply_bulk(reply, value);
}

static void config_get(struct call *call) {
    size_t mark = reply_mark(call->reply);
    size_t count = settings_match(&call->client->server->settings, call->argv + 2, call->argc - 2,
                                  reply_setting, call->reply);
    reply_map_at(call->reply, mark, count);
}

static bool sets(const struct call *call, const char *name) {
    for (size_t i = 2; i < call->argc; i += 2)
        if (bytes_is_word(call->argv[i], name))
            return true;
    return false;
}

static void config_set(struct call *call) {
    if (call->argc % 2 != 0) {
        reply_error(call->reply, "ERR syntax error");
        return;
    }
    struct server *server = call->client->server;
    struct buffer why = {0};
    if (settings_change(&server->settings, call->argv + 2, call->argc / 2 - 1, &why)) {
        if (sets(call, "requirepass"))
            acl_follow_requirepass(call->client);
        server_apply_settings(server);
        reply_ok(call->reply);
    } else {
        reply_error(call->reply, "ERR %s", why.data);
    }
    buffer_release(&why);
}

static void config_rewrite(struct call *call) {
    struct server *server = call->client->server;
    struct buffer why = {0};
    acl_update_directives(server);
    if (settings_rewrite(&server->settings, &why)) {
        log_line(&server->logger, LOG_NOTICE, "saved the settings to %s", server->settings.file);
        role_on_rewrite(server);
        reply_ok(call->reply);
    } else {
        /* Sentinel does not look at the reply, so the operator would not learn of it. */
        log_line(&server->logger, LOG_WARNING, "could not save the settings: %s", why.data);
        reply_error(call->reply, "ERR %s", why.data);
    }
    buffer_release(&why);
}

static void config_resetstat(struct call *call) {
    server_reset_statistics(call->client->server);
    reply_ok(call->reply);
}

#define CONFIG_FLAGS (COMMAND_ADMIN | COMMAND_NOSCRIPT | COMMAND_LOADING | COMMAND_STALE | COMMAND_EXCLUSIVE)

static const struct command commands[] = {
    {"config", NULL, -2, .summary = "Reads, changes and saves the node's settings."},
    {"config|get", config_get, -3, CONFIG_FLAGS, .syntax = "<pattern> [<pattern> ...]",
     .summary = "Returns the settings whose names match any of the patterns."},
    {"config|set", config_set, -4, CONFIG_FLAGS, .syntax = "<directive> <value> [<directive> <value> ...]",
     .summary = "Changes all the given settings, or none of them."},
    {"config|rewrite", config_rewrite, 2, CONFIG_FLAGS,
     .summary = "Saves the running settings to the configuration file."},
    {"config|resetstat", config_resetstat, 2, CONFIG_FLAGS, .summary = "Sets the counters of INFO to zero."},
};

const struct command_family config_commands = COMMAND_FAMILY("server", commands);
