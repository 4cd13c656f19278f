/* The role that a node starts in. The folder decides, unless the replicaof directive has changed since the
 * node last ran: any failover makes an unchanged one stale. */
#pragma once

struct server;

/* Once the folder is open, with the lock held exclusively. Leaves the role and the setting in agreement. */
void role_settle(struct server *server);
/* With the lock held exclusively, after CONFIG REWRITE: what it wrote will be no news at the next start. */
void role_on_rewrite(struct server *server);
/* With the lock held exclusively: brings the rest of the node into line with group_service(). */
void role_on_service_change(struct server *server);
