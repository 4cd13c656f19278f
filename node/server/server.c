/* Builds a node from its parts, runs it, and takes it down again. */
#include "node/server/server.h"

#include <assert.h>
#include <event2/event.h>
#include <signal.h>
#include <unistd.h>

#include "node/base/memory.h"
#include "node/commands/command_table.h"
#include "node/rdb/payload.h"
#include "node/scripting/script_cache.h"
#include "node/server/access.h"
#include "node/server/acl/acl.h"
#include "node/server/announcements.h"
#include "node/server/blocking.h"
#include "node/server/clock.h"
#include "node/server/commands/families.h"
#include "node/server/connections/client_limits.h"
#include "node/server/connections/connection.h"
#include "node/server/connections/listeners.h"
#include "node/server/digester.h"
#include "node/server/evictor.h"
#include "node/server/expirer.h"
#include "node/server/insight/latency.h"
#include "node/server/insight/monitors.h"
#include "node/server/insight/slowlog.h"
#include "node/server/pubsub.h"
#include "node/server/replication_host.h"
#include "node/server/shutdown.h"
#include "node/server/tracking/tracking.h"
#include "node/server/upkeep.h"
#include "node/server/watches.h"

static const struct command_family *const families[] = {
    &admin_commands,    &client_commands,        &config_commands,   &connection_commands,
    &info_commands,     &introspection_commands, &pubsub_commands,   &replication_commands,
    &snapshot_commands, &transaction_commands,   &position_commands, &failover_commands,
    &script_commands,   &function_commands,      &digest_commands,   &slowlog_commands,
    &latency_commands,  &monitor_commands,       &acl_commands,
};

static void on_changing(void *context, const struct change *change, const struct entry *entry) {
    struct server *server = context;
    watches_observe(server->watches, change);
    blocking_observe(server->blocking, change, entry);
    tracking_observe(server->tracking, change);
    digester_observe(server->digester, change, entry);
    announce_change(server, change, entry);
    server->persistence.changes += change->kind != CHANGE_PUBLISH;
}

static void on_missed(void *server, unsigned db, struct bytes name) {
    announce_miss(server, db, name);
}

static void on_feed_failed(void *context, unsigned db, struct bytes feed, const char *complaint) {
    struct server *server = context;
    log_recurring(&server->logger, "the expiry feed \"%.*s\" in database %u %s", BYTES_SHOWN(feed), db,
                  complaint);
}

static void draw_secrets(struct server *server) {
    unsigned char id[(sizeof server->run_id - 1) / 2];
    int failure = getentropy(id, sizeof id) | getentropy(&server->hasher, sizeof server->hasher);
    assert(failure == 0);
    for (size_t i = 0; i < sizeof id; i++)
        snprintf(server->run_id + 2 * i, 3, "%02x", id[i]);
}

static bool load_certificates(struct server *server) {
    const struct settings *settings = &server->settings;
    if (settings->tls_cert_file[0] == '\0')
        return true;
    char error[1024];
    struct tls_files files = {settings->tls_cert_file, settings->tls_key_file, settings->tls_ca_cert_file};
    server->tls = tls_create(&files, error, sizeof error);
    if (server->tls == NULL)
        log_line(&server->logger, LOG_WARNING, "%s", error);
    return server->tls != NULL;
}

static void assemble(struct server *server) {
    draw_secrets(server);
    pthread_mutex_init(&server->clients_mutex, NULL);
    TAILQ_INIT(&server->clients);
    server->lock = fair_lock_create();
    server->limits = memory_allocate_zeroed(sizeof *server->limits);
    server->commands = command_table_create(families, COUNT_OF(families));
    server->reclaimer = worker_create("lapse-reclaim");
    server->store = store_create(&(struct store_options){(unsigned)server->settings.databases,
                                                         &server->hasher,
                                                         server->reclaimer,
                                                         {server, on_changing, on_missed, on_feed_failed},
                                                         rdb_payload_write_lasting});
    acl_create(server);
    server->slowlog = slowlog_create();
    server->latency = latency_create();
    server->pubsub = pubsub_create(&server->hasher);
    server->watches = watches_create(server->store, &server->hasher);

    server->loop_count = (size_t)server->settings.io_threads;
    server->loops = memory_allocate(server->loop_count * sizeof(struct loop *));
    for (size_t i = 0; i < server->loop_count; i++)
        server->loops[i] = loop_create(server, i);
    server->scripts = script_cache_create(&server->hasher, server->loop_count);
    struct event_base *home = server->loops[0]->base;
    server->expirer = expirer_create(server, home);
    server->blocking = blocking_create(server, home);
    server->tracking = tracking_create(server, home);
    server->digester = digester_create(server, home);
    server->evictor = evictor_create(server, home);
    server->upkeep = upkeep_create(server, home);
    struct replication_host host = replication_host_for(server);
    struct replication_settings replication_settings = replication_settings_of(server);
    server->replication = replication_create(home, &host, &replication_settings);
}

/* The loops have stopped, so this thread may act for them all. */
static void run_last_errands(struct server *server) {
    for (size_t i = server->loop_count; i-- > 0;)
        while (mailbox_has_letters(&server->loops[i]->errands))
            loop_run_errands(server->loops[i]);
}

/* Returns whether all that had to be kept is on disk. */
static bool wind_down(struct server *server) {
    run_last_errands(server);
    while (!TAILQ_EMPTY(&server->clients))
        connection_close(TAILQ_FIRST(&server->clients)->connection);
    /* Ends with the flag set and no errand behind it, so that the disk's threads can ask for no more. */
    do
        run_last_errands(server);
    while (atomic_exchange(&server->awaits_attention, true));
    bool is_kept = persistence_close(server);
    run_last_errands(server);
    return is_kept;
}

static void dismantle(struct server *server) {
    replication_destroy(server->replication);
    upkeep_destroy(server->upkeep);
    blocking_destroy(server->blocking);
    tracking_destroy(server->tracking);
    digester_destroy(server->digester);
    evictor_destroy(server->evictor);
    expirer_destroy(server->expirer);
    for (size_t i = 0; i < server->loop_count; i++)
        loop_destroy(server->loops[i]);
    free((void *)server->loops);
    script_cache_destroy(server->scripts);
    watches_destroy(server->watches);
    pubsub_destroy(server->pubsub);
    acl_destroy(server->acl);
    slowlog_destroy(server->slowlog);
    free(server->latency);
    buffer_release(&server->monitors);
    store_destroy(server->store);
    worker_destroy(server->reclaimer);
    command_table_destroy(server->commands);
    free(server->limits);
    fair_lock_destroy(server->lock);
}

static void on_signal(evutil_socket_t number, short what, void *context) {
    (void)what;
    struct server *server = context;
    log_line(&server->logger, LOG_NOTICE, "stopping on SIG%s", sigabbrev_np(number));
    server_lock(server, LOCK_EXCLUSIVE);
    if (server->is_draining && number == SIGINT)
        server_stop(server); /* Somebody has pressed Ctrl-C again. */
    else
        shutdown_begin(server);
    server_unlock(server, LOCK_EXCLUSIVE);
}

static void *run_loop(void *loop) {
    loop_run(loop);
    return NULL;
}

static void run_loops(struct server *server) {
    /* Where clients share the cores, a loop that pushed its client aside at each request would serve one at a
     * time. The other loops inherit this. */
    if (server->loop_count > 1 && sched_getscheduler(0) == SCHED_OTHER)
        pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
    pthread_t *threads = memory_allocate(server->loop_count * sizeof *threads);
    for (size_t i = 1; i < server->loop_count; i++) {
        int failure = pthread_create(&threads[i], NULL, run_loop, server->loops[i]);
        assert(failure == 0);
        pthread_setname_np(threads[i], "lapse-loop");
    }
    loop_run(server->loops[0]);
    for (size_t i = 1; i < server->loop_count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

static bool load_users(struct server *server) {
    struct buffer why = {0};
    bool is_loaded = acl_load(server, NULL, &why);
    if (!is_loaded)
        log_line(&server->logger, LOG_WARNING, "%s", why.data);
    buffer_release(&why);
    return is_loaded;
}

static void serve(struct server *server) {
    struct listeners *listeners = server->listeners = listeners_open(server);
    if (listeners == NULL)
        return;
    struct event *signals[] = {evsignal_new(server->loops[0]->base, SIGTERM, on_signal, server),
                               evsignal_new(server->loops[0]->base, SIGINT, on_signal, server)};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        event_add(signals[i], NULL);
    if (persistence_open(server)) {
        process_settle(server);
        run_loops(server);
        process_notify(server, "STOPPING=1");
    }
    /* Freeing an event restores the default, and a second signal must not cut the last writes short. No
     * thread that is left takes signals. */
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        event_free(signals[i]);
    listeners_close(listeners);
}

int server_run(struct settings *settings) {
    struct server server = {
        .logger = {.stream = stdout, .threshold = (enum log_level)settings->loglevel},
        .started_ms = steady_ms(),
        .settings = *settings,
    };
    bool has_ended_well = false;
    if (process_begin(&server) && load_certificates(&server)) {
        assemble(&server);
        if (load_users(&server))
            serve(&server);
        has_ended_well = wind_down(&server);
        dismantle(&server);
    }
    if (server.tls != NULL)
        tls_destroy(server.tls);
    process_end(&server);
    settings_release(&server.settings);
    return has_ended_well ? EXIT_SUCCESS : EXIT_FAILURE;
}
