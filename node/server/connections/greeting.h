/* Finds out who a new connection is: a plain client, a TLS client or a peer. */
#pragma once

struct connection;

/* Takes the next step. In the end the connection is greeted, or is to be closed. */
void greet(struct connection *connection);
