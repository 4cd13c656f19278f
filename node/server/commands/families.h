/* The commands that act on the server or on a client, rather than on data. */
#pragma once

#include "node/commands/command.h"

extern const struct command_family acl_commands;
extern const struct command_family admin_commands;         /* TIME, SHUTDOWN */
extern const struct command_family client_commands;        /* CLIENT */
extern const struct command_family config_commands;        /* CONFIG */
extern const struct command_family connection_commands;    /* PING, HELLO, AUTH, SELECT and the like */
extern const struct command_family failover_commands;      /* FAILOVER, LAPSE.FORGET */
extern const struct command_family function_commands;      /* FCALL, FUNCTION */
extern const struct command_family digest_commands;        /* LAPSE.DIGEST */
extern const struct command_family info_commands;          /* INFO */
extern const struct command_family introspection_commands; /* COMMAND */
extern const struct command_family position_commands;      /* LAPSE.POSITION, LAPSE.WAITFOR */
extern const struct command_family pubsub_commands;
extern const struct command_family replication_commands; /* REPLICAOF, ROLE, WAIT, WAITAOF */
extern const struct command_family script_commands;      /* EVAL, SCRIPT */
extern const struct command_family snapshot_commands;    /* SAVE and the like */
extern const struct command_family transaction_commands;
