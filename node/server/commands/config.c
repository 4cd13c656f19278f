#include "node/base/memory.h"
#include "node/commands/arguments.h"
#include "node/config/running.h"
#include "node/server/acl/acl.h"
#include "node/server/client.h"
#include "node/server/commands/families.h"
#include "node/server/role.h"
#include "node/server/server.h"
#include "node/server/statistics.h"
#include "replication/tls.h"

static void reply_setting(void *reply, struct bytes name, struct bytes value) {
    reply_bulk(reply, name);
    reply_bulk(reply, value);
}

static void config_get(struct call *call) {
    for (size_t i = 2; i < call->argc; i++)
        if (!argument_is_pattern(call, i))
            return;
    size_t mark = reply_mark(call->reply);
    size_t count = settings_match(&call->client->server->settings, call->argv + 2, call->argc - 2,
                                  reply_setting, call->reply);
    reply_map_at(call->reply, mark, count);
}

/* What the call gives a setting, or NULL. */
static const struct bytes *value_for(const struct call *call, const char *name) {
    for (size_t i = 2; i < call->argc; i += 2)
        if (bytes_is_word(call->argv[i], name))
            return &call->argv[i + 1];
    return NULL;
}

/* If the call names a certificate's file, even the same one, reads all three as they would then be. */
static bool read_certificates(const struct call *call, struct tls **tls, struct buffer *why) {
    const struct server *server = call->client->server;
    const struct settings *settings = &server->settings;
    const char *names[] = {"tls-cert-file", "tls-key-file", "tls-ca-cert-file"}, *named = NULL;
    const char *old_paths[] = {settings->tls_cert_file, settings->tls_key_file, settings->tls_ca_cert_file};
    char *paths[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct bytes *value = value_for(call, names[i]);
        paths[i] = memory_copy_text(value != NULL ? *value : bytes_from_text(old_paths[i]));
        named = value != NULL ? names[i] : named;
    }
    char error[1024] = "this node started without certificates (hint: restart it with them)";
    if (named != NULL && server->tls != NULL)
        *tls = tls_create(&(struct tls_files){paths[0], paths[1], paths[2]}, error, sizeof error);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        free(paths[i]);
    if (named == NULL || *tls != NULL)
        return true;
    buffer_printf(why, "CONFIG SET failed (possibly related to argument '%s') - %s", named, error);
    return false;
}

static void config_set(struct call *call) {
    if (call->argc % 2 != 0) {
        reply_syntax_error(call->reply);
        return;
    }
    struct server *server = call->client->server;
    struct buffer why = {0};
    struct tls *tls = NULL;
    if (read_certificates(call, &tls, &why) &&
        settings_change(&server->settings, call->argv + 2, call->argc / 2 - 1, &why)) {
        if (tls != NULL) {
            tls_replace(server->tls, tls);
            log_line(&server->logger, LOG_NOTICE, "new connections use %s", server->settings.tls_cert_file);
        }
        if (value_for(call, "requirepass") != NULL)
            acl_follow_requirepass(call->client);
        server_apply_settings(server);
        reply_ok(call->reply);
    } else {
        tls_destroy(tls);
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
