#include "node/server/upkeep.h"

#include <inttypes.h>

#include "node/base/memory.h"
#include "node/server/access.h"
#include "node/server/client.h"
#include "node/server/clock.h"
#include "node/server/loops/alarm.h"
#include "node/server/server.h"
#include "node/server/shutdown.h"
#include "node/server/statistics.h"
#include "node/store/store.h"

enum {
    PERIOD_MS = 100,
    DRAINING_PERIOD_MS = 1,
    LOAD_WINDOW_MS = 1000,
    WALL_TOLERANCE_MS = 1000,
    SWEEP_PERIOD_MS = 500
};

struct upkeep {
    struct server *server;
    struct alarm *alarm;
    uint64_t window_start_ms, window_start_commands;
    uint64_t commands_per_second;
    uint64_t swept_ms;
};

void upkeep_follow_wall_clock(struct server *server, uint64_t now_ms) {
    int64_t old_offset_ms = store_wall_offset_ms(server->store);
    if (!server_may_expire(server) ||
        imaxabs((int64_t)(wall_ms() - now_ms) - old_offset_ms) <= WALL_TOLERANCE_MS)
        return;
    /* Both clocks are read again, in case the thread was held up between the first two readings. */
    int64_t offset_ms = (int64_t)(wall_ms() - server_now_ms(server));
    if (imaxabs(offset_ms - old_offset_ms) <= WALL_TOLERANCE_MS)
        return;
    log_line(&server->logger, LOG_NOTICE,
             "the wall clock moved by %+" PRId64
             " ms: absolute times follow it, and keys keep their remaining life",
             offset_ms - old_offset_ms);
    store_apply(server->store, &(struct change){.kind = CHANGE_WALL_OFFSET, .number = (uint64_t)offset_ms},
                NULL, now_ms);
}

static void measure_load(struct upkeep *upkeep, uint64_t now_ms) {
    uint64_t elapsed_ms = now_ms - upkeep->window_start_ms;
    if (elapsed_ms < LOAD_WINDOW_MS)
        return;
    uint64_t commands = server_statistics(upkeep->server).commands;
    bool was_reset = commands < upkeep->window_start_commands;
    upkeep->commands_per_second =
        (commands - (was_reset ? 0 : upkeep->window_start_commands)) * 1000 / elapsed_ms;
    upkeep->window_start_ms = now_ms;
    upkeep->window_start_commands = commands;
}

/* One that has stopped in the middle of a request or a reply is idle too. */
static bool is_idle_since(const struct client *client, uint64_t since_ms) {
    return client->active_ms < since_ms && client_buffers(client).stalled_ms < since_ms &&
           client->waits_for == WAITS_FOR_NOTHING && client->subscriber == NULL && !client->is_monitor;
}

static void close_idle_clients(struct upkeep *upkeep, uint64_t now_ms) {
    uint64_t timeout_ms = (uint64_t)upkeep->server->settings.timeout * 1000;
    if (timeout_ms == 0 || now_ms - upkeep->swept_ms < SWEEP_PERIOD_MS)
        return;
    upkeep->swept_ms = now_ms;
    struct client *client;
    TAILQ_FOREACH (client, &upkeep->server->clients, in_server)
        if (now_ms > timeout_ms && !client->killed && is_idle_since(client, now_ms - timeout_ms))
            client_kill(client);
}

uint64_t upkeep_commands_per_second(const struct upkeep *upkeep) {
    return upkeep->commands_per_second;
}

void upkeep_schedule(struct upkeep *upkeep) {
    const struct server *server = upkeep->server;
    uint64_t now_ms = steady_ms();
    uint64_t wait_ms = server->is_draining ? DRAINING_PERIOD_MS : PERIOD_MS;
    if (server->pause != PAUSE_NOTHING && server->pause_ends_ms < now_ms + wait_ms)
        wait_ms = server->pause_ends_ms > now_ms ? server->pause_ends_ms - now_ms : 0;
    alarm_set(upkeep->alarm, wait_ms * 1000);
}

static void on_alarm(void *context) {
    struct upkeep *upkeep = context;
    struct server *server = upkeep->server;
    server_lock(server, LOCK_EXCLUSIVE);
    uint64_t now_ms = steady_ms();
    if (server->pause != PAUSE_NOTHING && now_ms >= server->pause_ends_ms)
        server_unpause(server);
    upkeep_follow_wall_clock(server, server_now_ms(server));
    persistence_keep_save_points(server);
    measure_load(upkeep, now_ms);
    close_idle_clients(upkeep, now_ms);
    if (server->is_draining)
        shutdown_advance(server);
    upkeep_schedule(upkeep);
    server_unlock(server, LOCK_EXCLUSIVE);
}

struct upkeep *upkeep_create(struct server *server, struct event_base *home) {
    struct upkeep *upkeep = memory_allocate(sizeof *upkeep);
    *upkeep = (struct upkeep){
        .server = server, .alarm = alarm_create(home, on_alarm, upkeep), .window_start_ms = steady_ms()};
    upkeep_schedule(upkeep);
    return upkeep;
}

void upkeep_destroy(struct upkeep *upkeep) {
    alarm_destroy(upkeep->alarm);
    free(upkeep);
}
