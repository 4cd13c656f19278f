/* The checks that a command passes before it runs. Each writes the error if it refuses. */
#pragma once

#include "node/commands/command.h"

/* The flags are those of all that it would run. */
bool refuses_call(const struct call *call, enum command_flags flags);
/* For a command inside EXEC or a script, which the user or the node's role may no longer allow. */
bool refuses_nested_call(const struct call *call);
/* For a script's first write. */
bool refuses_script_write(const struct call *call, bool lacks_memory);
