/* The role that a node starts in. The replicaof directive decides if there is one, and else the folder. */
#pragma once

struct server;

/* Once the folder is open, with the lock held exclusively. Leaves the role and the setting in agreement. */
void role_settle(struct server *server);
/* With the lock held exclusively: brings the rest of the node into line with group_service(). */
void role_on_service_change(struct server *server);
