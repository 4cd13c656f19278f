/* A lapse-server that this process runs, and that ends if this process does. */
#pragma once

#include <sys/types.h>

#include "deploy/tool/path.h"

/* In the order in which a node goes through them. */
enum child_state { CHILD_SILENT, CHILD_LOADING, CHILD_LOADED, CHILD_READY };

struct child {
    int port;
    struct path log;
    off_t log_start;  /* Where this run's lines begin. */
    pid_t pid;        /* 0 unless it is running. */
    int wait_status;  /* Once it has ended. */
    int primary_port; /* As last probed; its own port, for a primary. */
};

struct child_plan {
    const struct path *program, *group_folder, *certificate_folder;
    int port;
    int primary_port; /* For a new replica. Otherwise 0: a node remembers its role. */
};

bool child_has_run(const struct path *group_folder, int port);

/* Makes its data folder and log in the group's folder. Complains on failure. */
bool child_start(struct child *child, const struct child_plan *plan);
/* Asks it on its port. A replica is ready when it is in sync, and a primary when it has asked its members. */
enum child_state child_probe(struct child *child);
void child_signal(const struct child *child, int signal);
/* Returns true once: at the first call after it has ended. */
bool child_reap(struct child *child);

/* Says on standard error how it ended, and then the remark. */
void child_report_end(const struct child *child, const char *remark);
/* Copies the last lines of this run's log to standard error. */
void child_show_log(const struct child *child);
