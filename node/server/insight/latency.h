/* The worst delay in each second that had one, and LATENCY. */
#pragma once

#include "node/commands/command.h"

struct latency;

enum latency_event { LATENCY_COMMAND, LATENCY_FAST_COMMAND, LATENCY_EVENT_COUNT };

/* The caller frees the result. */
struct latency *latency_create(void);
/* Under the server's lock held in either way. */
void latency_add(struct latency *latency, enum latency_event event, uint64_t spent_ms);

extern const struct command_family latency_commands;
