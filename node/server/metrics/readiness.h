/* Whether a load balancer should send clients to this node. Needs the server's lock exclusively, which brings
 * the state of the disk up to date. */
#pragma once

struct server;

/* Each gives NULL if it should, and otherwise a few words on why not. */
const char *readiness_for_reads(const struct server *server);
const char *readiness_for_writes(const struct server *server);
