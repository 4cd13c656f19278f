/* What several of the server's command families share. */
#pragma once

#include "node/commands/command.h"

struct server;

/* For a command that needs no data, and for one that also acts on its own connection. */
#define ANY_STATE_FLAGS (COMMAND_LOADING | COMMAND_STALE)
#define CLIENT_STATE_FLAGS (ANY_STATE_FLAGS | COMMAND_NOSCRIPT)

/* For a FLUSH subcommand. Returns false after replying with an error that starts with the subject. */
bool flush_mode_check(struct call *call, const char *subject);

/* A label is a client's name, or its library's name or version. It must be one word of CLIENT LIST.
 * Returns false after replying with an error that starts with the subject. */
bool label_check(struct call *call, struct bytes text, struct bytes subject);
/* Replaces an owned label. An empty text leaves NULL. */
void label_set(char **label, struct bytes text);

/* By id; NULL if there is none. Needs the lock exclusively. */
struct client *find_client(const struct server *server, int64_t id);
