/* MONITOR: the clients that are shown every command. */
#pragma once

#include "node/commands/command.h"

/* Under the server's lock held in either way. */
void monitors_show(const struct call *call);
/* Needs it exclusively. The client need not be a monitor. */
void monitors_forget(struct client *client);

extern const struct command_family monitor_commands;
