/* An orderly stop. A primary takes no more writes, and stops when its replicas have them all and the held
 * replies have left, or after shutdown-timeout. All with the lock held exclusively. */
#pragma once

struct server;

void shutdown_begin(struct server *server);
/* Stops the server if the wait is over. To be called often while server->is_draining. */
void shutdown_advance(struct server *server);
void shutdown_abort(struct server *server);
