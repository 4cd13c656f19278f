#include "node/server/connections/client_limits.h"

#include <sys/resource.h>

#include "node/server/metrics/http.h"
#include "replication/status.h"

/* A member has one link to this node, and gets another from it during a takeover. */
enum { OWN_FILES = 32, LINK_FILES = 2 * MAX_MEMBERS, FILES_PER_LOOP = 4 };

static size_t limit_or_none(int64_t setting) {
    return setting > 0 ? (size_t)setting : SIZE_MAX;
}

static size_t make_room_for_clients(const struct settings *settings) {
    size_t reserved = OWN_FILES + LINK_FILES + SPARE_SOCKETS + (size_t)settings->io_threads * FILES_PER_LOOP +
                      (settings->metrics_port != 0 ? HTTP_MAX_CONNECTIONS : 0);
    size_t wanted = (size_t)settings->maxclients + reserved;
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    if (files.rlim_cur < wanted) {
        files.rlim_cur = wanted < files.rlim_max ? wanted : files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
        getrlimit(RLIMIT_NOFILE, &files);
    }
    if (files.rlim_cur >= wanted)
        return (size_t)settings->maxclients;
    return files.rlim_cur > reserved ? files.rlim_cur - reserved : 1;
}

void client_limits_update_login(struct client_limits *limits, const struct settings *settings,
                                bool requires_password) {
    limits->requires_password = requires_password;
    limits->is_protected = settings->protected_mode && !requires_password;
}

size_t client_limits_update(struct client_limits *limits, const struct settings *settings) {
    client_limits_update_login(limits, settings, limits->requires_password);
    limits->certificates = settings->tls_auth_clients;
    limits->keepalive_s = (int)settings->tcp_keepalive;
    limits->max_clients = make_room_for_clients(settings);
    limits->max_bulk_bytes = (size_t)settings->proto_max_bulk_len;
    limits->max_input_bytes = (size_t)settings->client_query_buffer_limit;
    limits->max_total_bytes = limit_or_none(settings->maxmemory_clients);
    for (size_t class = 0; class < CLIENT_CLASS_COUNT; class ++) {
        const struct output_limit *limit = &settings->client_output_buffer_limit[class];
        limits->output[class].hard_bytes = limit_or_none(limit->hard_bytes);
        limits->output[class].soft_bytes = limit_or_none(limit->soft_bytes);
        limits->output[class].soft_ms = (size_t)limit->soft_seconds * 1000;
    }
    return limits->max_clients;
}
