/* The commands that a client has queued since MULTI. */
#pragma once

#include "node/commands/command.h"

/* The client must have none yet. */
void transaction_begin(struct client *client);

/* These five need client->transaction. */

/* Copies the arguments, and replies QUEUED. */
void transaction_queue(struct call *call);
/* A command was refused, so EXEC will be. */
void transaction_spoil(struct client *client);
bool transaction_is_spoiled(const struct client *client);
/* The flags of all its commands together, with those of its scripts as they are now. */
enum command_flags transaction_flags(const struct call *exec);
/* Runs its commands, replies with the array of their replies, and ends it. */
void transaction_run(struct call *call);

/* Both are 0 outside a transaction. */
size_t transaction_command_count(const struct client *client);
size_t transaction_bytes(const struct client *client);
/* Ends the transaction, if there is one. */
void transaction_discard(struct client *client);
