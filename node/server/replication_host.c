#include "node/server/replication_host.h"

#include <sys/param.h>

#include "node/base/memory.h"
#include "node/base/memory_cap.h"
#include "node/server/access.h"
#include "node/server/acl/acl.h"
#include "node/server/blocking.h"
#include "node/server/connections/holds.h"
#include "node/server/digester.h"
#include "node/server/import.h"
#include "node/server/loops/loop.h"
#include "node/server/role.h"
#include "node/server/server.h"
#include "node/server/tracking/tracking.h"
#include "node/server/waiting.h"
#include "node/server/watches.h"
#include "node/store/husks.h"
#include "node/store/replay.h"
#include "node/store/snapshot.h"

struct peer {
    int socket;
    struct tls_stream *stream;
};

/* A full copy that is being received. */
struct copy {
    struct store *store;
    uint64_t opened_ms; /* Stands as the last access of its keys. */
};

static struct store *store_of(void *server) {
    return ((struct server *)server)->store;
}

static struct bytes bytes_of(struct payload payload) {
    return (struct bytes){payload.data, payload.size};
}

static void lock(void *server) {
    server_lock(server, LOCK_EXCLUSIVE);
}

static void unlock(void *server) {
    server_unlock(server, LOCK_EXCLUSIVE);
}

static bool holds_data(void *server) {
    return !store_is_empty(store_of(server));
}

static const char *apply(void *server, struct payload payload) {
    return replay_commands(store_of(server), bytes_of(payload), server_now_ms(server));
}

/* Bursts of writes that have overrun one snapshot are likely to overrun every next one too, so each failure
 * raises the room for them, for as long as the node runs. */
static void *open_snapshot(void *context, size_t max_waiting_bytes) {
    enum { GROWTH = 4, SHARE_OF_MEMORY = 8 };
    struct server *server = context;
    uint64_t failures = server->persistence.abandoned_snapshots;
    size_t most_bytes = failures > 0 ? memory_cap_bytes("") / SHARE_OF_MEMORY : 0;
    for (; failures > 0 && max_waiting_bytes < most_bytes; failures--)
        max_waiting_bytes = MIN(max_waiting_bytes * GROWTH, most_bytes);
    return snapshot_open(server->store, max_waiting_bytes);
}

static enum snapshot_progress read_snapshot(void *context, void *snapshot, struct payload *piece) {
    struct server *server = context;
    struct bytes bytes;
    enum snapshot_state state = snapshot_read(snapshot, &bytes);
    *piece = (struct payload){bytes.data, bytes.size};
    if (state == SNAPSHOT_ABANDONED) {
        server->persistence.abandoned_snapshots++;
        return SNAPSHOT_FAILED;
    }
    return state == SNAPSHOT_FINISHED ? SNAPSHOT_COMPLETE : SNAPSHOT_CONTINUES;
}

static void close_snapshot(void *server, void *snapshot) {
    (void)server;
    snapshot_close(snapshot);
}

static void *open_copy(void *server, uint64_t group_time_us) {
    struct copy *copy = memory_allocate(sizeof *copy);
    server_lock(server, LOCK_SHARED); /* CONFIG SET changes the options that it takes over. */
    *copy = (struct copy){store_create_staged(store_of(server)), group_time_us / 1000};
    server_unlock(server, LOCK_SHARED);
    return copy;
}

static const char *load_copy(void *server, void *argument, struct payload piece) {
    (void)server;
    struct copy *copy = argument;
    return replay(copy->store, bytes_of(piece), copy->opened_ms);
}

static bool import_copy(void *server, void *argument, const struct import_request *request) {
    struct copy *copy = argument;
    return import_from_redis(server, copy->store, copy->opened_ms, request);
}

static void adopt_copy(void *context, void *argument) {
    struct server *server = context;
    struct copy *copy = argument;
    watches_break_all(server->watches);
    tracking_invalidate_all(server->tracking);
    digester_overtake(server->digester);
    blocking_observe_copy(server->blocking);
    husks_delete(copy->store, copy->opened_ms);
    store_adopt(server->store, copy->store);
    server->persistence.changes++;
    free(copy);
}

static void discard_copy(void *server, void *argument) {
    (void)server;
    struct copy *copy = argument;
    store_destroy(copy->store);
    free(copy);
}

static void progressed(void *server) {
    holds_wake_all(server);
    waiting_wake_all(server, WAITS_FOR_REPLICAS);
    waiting_wake_all(server, WAITS_FOR_POSITION);
    waiting_wake_all(server, WAITS_FOR_LOG);
}

static void service_changed(void *server) {
    role_on_service_change(server);
}

static void loaded(void *server, const char *problem) {
    persistence_loaded(server, problem);
}

static void attend(struct loop *home, void *argument) {
    (void)argument;
    home->server->awaits_attention = false;
    replication_attend(home->server->replication);
}

static void wake(void *context) {
    struct server *server = context;
    if (!atomic_exchange(&server->awaits_attention, true))
        loop_post(server->loops[0], attend, NULL);
}

static void report(void *server, enum replication_severity severity, const char *message) {
    log_line(&((struct server *)server)->logger, severity == REPLICATION_WARNING ? LOG_WARNING : LOG_NOTICE,
             "%s", message);
}

static bool admits(void *server, const char *user, const unsigned char *password_digest) {
    return acl_admits_peer(((struct server *)server)->acl, user, password_digest);
}

struct replication_host replication_host_for(struct server *server) {
    return (struct replication_host){
        .context = server,
        .lock = lock,
        .unlock = unlock,
        .admits = admits,
        .holds_data = holds_data,
        .apply = apply,
        .snapshot_open = open_snapshot,
        .snapshot_read = read_snapshot,
        .snapshot_close = close_snapshot,
        .copy_open = open_copy,
        .copy_load = load_copy,
        .copy_import = import_copy,
        .copy_adopt = adopt_copy,
        .copy_discard = discard_copy,
        .progressed = progressed,
        .service_changed = service_changed,
        .loaded = loaded,
        .wake = wake,
        .report = report,
    };
}

struct replication_settings replication_settings_of(const struct server *server) {
    const struct settings *settings = &server->settings;
    int64_t port = settings_main_port(settings);
    return (struct replication_settings){
        .tls = server->tls,
        .peer_name = settings->tls_peer_name,
        .user = settings->masteruser,
        /* A node that began as the primary often has no masterauth, and a group has one password. */
        .password = settings->masterauth[0] != '\0' ? settings->masterauth : settings->requirepass,
        .announced_host = settings->replica_announce_ip,
        .announced_port =
            (uint16_t)(settings->replica_announce_port != 0 ? settings->replica_announce_port : port),
        .database_count = (uint32_t)settings->databases,
        .policy = {.ack_count = (size_t)settings->replica_acks,
                   .ack_timeout_ms = (uint64_t)settings->replica_ack_timeout,
                   .min_good_count = (size_t)settings->min_replicas_to_write,
                   .max_lag_s = (uint64_t)settings->min_replicas_max_lag},
        .backlog_bytes = (size_t)settings->repl_backlog_size,
        .max_staleness_ms = (uint64_t)settings->replica_max_staleness_ms,
        .timeout_s = (unsigned)settings->repl_timeout,
    };
}

static void accept_peer(struct loop *home, void *argument) {
    struct peer *peer = argument;
    replication_accept(home->server->replication, peer->socket, peer->stream);
    free(peer);
}

void replication_host_accept(struct server *server, int socket, struct tls_stream *stream) {
    struct peer *peer = memory_allocate(sizeof *peer);
    *peer = (struct peer){socket, stream};
    loop_post(server->loops[0], accept_peer, peer);
}
