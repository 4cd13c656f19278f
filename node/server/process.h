/* The node as a process of the system: its log file, the background, its pid file and systemd. */
#pragma once

#include <stdbool.h>

struct server;

struct process {
    int parent;        /* A pipe to the process that waits for this one to start, or -1. */
    bool has_pid_file; /* Of its own. */
};

/* Before any thread is made. With daemonize, only the child returns. False after logging why not. */
bool process_begin(struct server *server);
/* Call once the node has its ports and its folder. */
void process_settle(struct server *server);
/* Tells systemd, if that is watching. The state is as for sd_notify(3). */
void process_notify(struct server *server, const char *state);
void process_end(struct server *server);
