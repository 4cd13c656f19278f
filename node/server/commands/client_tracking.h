/* The subcommands of CLIENT that serve client-side caches. */
#pragma once

#include "node/commands/command.h"

void command_client_tracking(struct call *call);
void command_client_caching(struct call *call);
void command_client_getredir(struct call *call);
void command_client_trackinginfo(struct call *call);

/* As CLIENT GETREDIR gives it: -1 without tracking, and 0 without a redirect. */
int64_t redirect_id_of(const struct client *client);
