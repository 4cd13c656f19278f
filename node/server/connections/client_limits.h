/* The settings that a loop needs while it reads and writes, when it does not hold the server's lock. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "node/config/settings.h"

/* Beyond maxclients, so many connections get a moment to show that they are peers. */
enum { SPARE_SOCKETS = 32 };

/* SIZE_MAX means no limit. */
struct client_limits {
    _Atomic bool requires_password, is_protected;
    _Atomic enum client_certificates certificates;
    _Atomic int keepalive_s;
    _Atomic size_t max_clients, max_bulk_bytes, max_input_bytes;
    struct {
        _Atomic size_t hard_bytes, soft_bytes, soft_ms;
    } output[CLIENT_CLASS_COUNT];
    _Atomic size_t max_total_bytes;

    /* Kept by the connections. */
    _Atomic size_t socket_count; /* From the moment of accepting. */
    _Atomic size_t total_bytes, holder_count;
    _Atomic bool awaits_trim;
};

/* Raises the process's limit of open files to fit maxclients. Returns how many clients do fit. */
size_t client_limits_update(struct client_limits *limits, const struct settings *settings);
/* Call when the default user has changed. */
void client_limits_update_login(struct client_limits *limits, const struct settings *settings,
                                bool requires_password);
