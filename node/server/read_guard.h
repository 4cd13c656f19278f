/* When a replica sends a command to its primary, or refuses it for stale data. */
#pragma once

#include "node/scripting/shebang.h"
#include "node/server/client.h"
#include "node/server/server.h"

/* False if none of the others can be true. */
static inline bool read_guard_applies(const struct client *client) {
    const struct settings *settings = &client->server->settings;
    return client->takes_redirects || !settings->replica_serve_stale_data ||
           settings->replica_max_staleness_ms > 0;
}

/* Whether a plain read would be refused now. */
bool read_guard_refuses_reads(const struct server *server);

/* These write the error if they return true. The flags of EXEC include those of its commands. */
bool read_guard_redirects(const struct client *client, enum command_flags flags, struct reply *reply);
bool read_guard_refuses(const struct call *call, enum command_flags flags);
/* A script is judged as it begins. With allow-stale it always may, and each of its commands is judged. */
bool read_guard_refuses_script(const struct call *call, enum script_flags flags);
bool read_guard_refuses_in_script(const struct call *call, enum script_flags script_flags,
                                  enum command_flags flags);
