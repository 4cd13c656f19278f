/* A primary and its replicas, as children of this process. */
#pragma once

#include "deploy/tool/path.h"

struct group_plan {
    struct path server_program, folder, certificate_folder;
    int port; /* The primary's. The replicas take the next ones. */
    int replica_count;
};

/* Starts the nodes, says how to connect, and stops them at SIGINT or SIGTERM. Returns false, having
 * complained, if a node failed to start or to stop, or if the last one died. */
bool group_run(const struct group_plan *plan);
