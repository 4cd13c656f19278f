/* Reads a call's arguments. A function that returns false has replied with Redis's error. */
#pragma once

#include "node/commands/command.h"

bool argument_integer(struct call *call, size_t index, int64_t *value);
bool argument_database(struct call *call, size_t index, unsigned *db);

void reply_syntax_error(struct reply *reply);
void reply_arity_error(struct reply *reply, const struct command *command);
