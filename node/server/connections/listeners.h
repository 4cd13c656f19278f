/* The listening sockets. They accept on the home loop, and deal connections to all loops in turn. */
#pragma once

struct listeners;
struct server;

/* The caller owns the result. Returns NULL after logging why a port could not be had. */
struct listeners *listeners_open(struct server *server);
void listeners_close(struct listeners *listeners);
/* While standing in for the loops: accepts and opens what is waiting, without them. */
void listeners_accept_now(struct listeners *listeners);
