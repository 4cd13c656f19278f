/* The receiving end of client_push(), client_answer() and client_kill().
 *
 * All are posted under the server's lock, and a loop delivers what has come before each command that it
 * runs. That keeps pushes and replies in the lock's order. A client is forgotten under the lock, and its
 * loop delivers once more before freeing it, so no letter outlives its client. */
#pragma once

#include <stdbool.h>

struct client;
struct loop;
struct reply;

/* For client_answer(). Takes the reply over. */
void pushes_post_answer(struct client *client, struct reply *reply, bool is_write);

/* On the loop's thread, with or without the lock. */
void pushes_deliver(struct loop *loop);
