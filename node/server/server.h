/* One node: the parts, and the lock that they share.
 *
 * The lock guards the store, the settings, the client list, the pause, the subscriptions, the watches, the
 * blocked clients and the role. A command holds it shared, or exclusively if it is a write or
 * COMMAND_EXCLUSIVE. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "node/base/hasher.h"
#include "node/base/logger.h"
#include "node/config/settings.h"
#include "node/resp/level.h"
#include "node/server/persistence.h"
#include "node/server/process.h"

enum pause_scope { PAUSE_NOTHING, PAUSE_WRITES, PAUSE_ALL };

/* Owns all that it points to. */
struct server {
    /* These never change. */
    struct logger logger;
    struct hasher hasher;
    char run_id[41];
    uint64_t started_ms; /* By steady_ms(). */
    struct fair_lock *lock;
    struct command_table *commands;
    struct worker *reclaimer;
    struct store *store;
    struct replication *replication;
    struct tls *tls; /* NULL without certificates. */
    struct pubsub *pubsub;
    struct watches *watches;
    struct script_cache *scripts;
    struct listeners *listeners;
    struct blocking *blocking;
    struct tracking *tracking;
    struct digester *digester;
    struct client_limits *limits;
    struct expirer *expirer;
    struct evictor *evictor;
    struct upkeep *upkeep;
    struct acl *acl;
    struct slowlog *slowlog;
    struct latency *latency;
    struct loop **loops; /* The first is the home loop: it also accepts, expires and replicates. */
    size_t loop_count;

    _Atomic bool awaits_attention; /* The home loop has been asked to attend to replication. */

    bool is_standing_in; /* Under the batons: see stand_in.h. */

    struct settings settings;
    pthread_mutex_t
        clients_mutex; /* Lets a client be added under the shared lock, so as not to hold up reads. */
    TAILQ_HEAD(, client) clients; /* By id. The loops own them. */
    size_t client_count;
    uint64_t last_client_id;
    struct buffer monitors; /* Of struct client *. */
    enum pause_scope pause;
    uint64_t pause_ends_ms; /* By steady_ms(). */
    bool is_replacing_key;  /* The last change announced cleared a key, which the next will fill. */
    bool has_settled_role, is_stopping;
    bool is_draining;       /* Writes wait, until it stops: see shutdown.h. */
    uint64_t drain_ends_ms; /* By steady_ms(). */
    struct persistence persistence;
    struct process process;
};

/* Takes over the settings, serves until it is told to stop, and returns the exit status. */
int server_run(struct settings *settings);

/* The rest needs the lock exclusively. */

/* Puts server->settings into effect after they have changed. */
void server_apply_settings(struct server *server);
/* Never shortens or narrows a pause that is running. */
void server_pause(struct server *server, enum pause_scope scope, uint64_t duration_ms);
void server_unpause(struct server *server);
/* Stops soon. No more commands run. */
void server_stop(struct server *server);
