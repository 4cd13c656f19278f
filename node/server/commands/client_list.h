/* The subcommands of CLIENT that describe clients or pick them out. They need the lock exclusively. */
#pragma once

#include "node/commands/command.h"

void command_client_info(struct call *call);
void command_client_list(struct call *call);
void command_client_kill(struct call *call);

/* Appends its line of CLIENT LIST, without the line ending. The shared lock is enough. */
void describe_caller(struct buffer *out, const struct call *call);
