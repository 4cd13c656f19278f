/* From a request to its handler: what may hold a command up, MULTI's queue, and what is counted of it. */
#pragma once

#include "node/commands/command.h"

/* Runs, queues or refuses the call, or has it wait. Its command is NULL if the name is unknown. The server's
 * lock is held as the command needs. */
void dispatch(struct call *call);

/* For the commands inside EXEC or a script: runs one at the time of the outer call, under its lock. It is
 * refused if the user or the node's role does not allow it by now. It may not wait. */
void dispatch_nested(struct call *outer, const struct command *command, const struct bytes *argv,
                     size_t argc);
