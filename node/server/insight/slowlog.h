/* The latest slow commands, and SLOWLOG. */
#pragma once

#include "node/commands/command.h"

struct slowlog;

/* The caller owns the result. */
struct slowlog *slowlog_create(void);
void slowlog_destroy(struct slowlog *slowlog);

/* Under the server's lock held in either way. */
void slowlog_add(struct slowlog *slowlog, const struct call *call, uint64_t spent_us);

extern const struct command_family slowlog_commands;
