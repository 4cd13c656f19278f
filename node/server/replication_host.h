/* Gives the replication module its view of this node. */
#pragma once

#include "replication/replication.h"

struct server;

struct replication_host replication_host_for(struct server *server);
/* Borrows from the server's settings. */
struct replication_settings replication_settings_of(const struct server *server);
/* From any thread: takes over a peer's socket and stream, and passes them to the home loop. */
void replication_host_accept(struct server *server, int socket, struct tls_stream *stream);
