/* The receiving end of client_push() and client_kill().
 *
 * Both are posted under the server's lock, and a loop delivers what has come before each command that it
 * runs. That keeps pushes and replies in the lock's order. A client is forgotten under the lock, and its
 * loop delivers once more before freeing it, so no letter outlives its client. */
#pragma once

struct loop;

/* On the loop's thread, with or without the lock. */
void pushes_deliver(struct loop *loop);
