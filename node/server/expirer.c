#include "node/server/expirer.h"

#include "node/base/memory.h"
#include "node/server/access.h"
#include "node/server/clock.h"
#include "node/server/loops/alarm.h"
#include "node/server/server.h"
#include "node/store/expiry.h"
#include "replication/replication.h"

enum {
    SLICE_US = 1000,
    BEHIND_MS = 2,
    /* The alarm's clock stops while the machine sleeps, and group time does not. */
    LONGEST_WAIT_MS = 1000,
    SAMPLED_DATABASES = 16,
    SAMPLE_SHARE_OF_PERIOD = 4,
};

static const uint64_t never = UINT64_MAX;

struct expirer {
    struct server *server;
    struct alarm *alarm;
    uint64_t alarm_ms; /* Group time. */
    uint64_t next_cycle_ms;
    unsigned next_db;
    uint32_t *cursors; /* For sampling, one per database. */
};

static enum expire_strategy strategy(const struct expirer *expirer) {
    return server_may_expire(expirer->server) ? expirer->server->settings.active_expire_strategy : EXPIRE_OFF;
}

bool expirer_is_behind(const struct expirer *expirer, uint64_t now_ms) {
    return deadline_is_due(store_earliest_ms(expirer->server->store), now_ms - BEHIND_MS) &&
           strategy(expirer) == EXPIRE_BY_DEADLINE;
}

void expirer_work(struct expirer *expirer, uint64_t budget_us) {
    struct server *server = expirer->server;
    if (strategy(expirer) != EXPIRE_BY_DEADLINE)
        return;
    uint64_t now_us = replication_now_us(server->replication);
    uint64_t end_us = steady_us() + (budget_us < SLICE_US ? budget_us : SLICE_US);
    while (expire_earliest(server->store, now_us / 1000) && steady_us() < end_us)
        continue;
}

static void run_sample_cycle(struct expirer *expirer) {
    struct server *server = expirer->server;
    uint64_t now_ms = server_now_ms(server);
    /* A cycle that is further off than any period was planned by the clock of another history. */
    bool is_early = now_ms < expirer->next_cycle_ms && expirer->next_cycle_ms - now_ms <= LONGEST_WAIT_MS;
    if (strategy(expirer) != EXPIRE_BY_SAMPLE || is_early)
        return;
    uint64_t period_ms = 1000 / (uint64_t)server->settings.hz;
    uint64_t end_us = steady_us() + period_ms * 1000 / SAMPLE_SHARE_OF_PERIOD;
    expirer->next_cycle_ms = now_ms + period_ms;
    unsigned database_count = store_database_count(server->store);
    for (unsigned i = 0; i < SAMPLED_DATABASES && i < database_count && steady_us() < end_us; i++) {
        unsigned db = expirer->next_db;
        expirer->next_db = (db + 1) % database_count;
        while (expire_sample(server->store, db, &expirer->cursors[db], now_ms) && steady_us() < end_us)
            continue;
    }
}

static uint64_t next_work_ms(const struct expirer *expirer) {
    uint64_t earliest_ms = store_earliest_ms(expirer->server->store);
    if (earliest_ms == DEADLINE_NONE || strategy(expirer) == EXPIRE_OFF)
        return never;
    return strategy(expirer) == EXPIRE_BY_SAMPLE ? expirer->next_cycle_ms : earliest_ms + 1;
}

void expirer_schedule(struct expirer *expirer) {
    uint64_t work_ms = next_work_ms(expirer);
    if (work_ms >= expirer->alarm_ms)
        return;
    uint64_t now_us = replication_now_us(expirer->server->replication);
    uint64_t latest_ms = now_us / 1000 + LONGEST_WAIT_MS;
    expirer->alarm_ms = work_ms < latest_ms ? work_ms : latest_ms;
    uint64_t alarm_us = expirer->alarm_ms * 1000;
    alarm_set(expirer->alarm, alarm_us > now_us ? alarm_us - now_us : 0);
}

static void on_alarm(void *context) {
    struct expirer *expirer = context;
    server_lock(expirer->server, LOCK_EXCLUSIVE);
    expirer_work(expirer, SLICE_US);
    run_sample_cycle(expirer);
    expirer->alarm_ms = never;
    server_unlock(expirer->server, LOCK_EXCLUSIVE);
}

struct expirer *expirer_create(struct server *server, struct event_base *home) {
    struct expirer *expirer = memory_allocate(sizeof *expirer);
    *expirer = (struct expirer){
        .server = server,
        .alarm = alarm_create(home, on_alarm, expirer),
        .alarm_ms = never,
        .cursors = memory_allocate_zeroed(store_database_count(server->store) * sizeof *expirer->cursors),
    };
    return expirer;
}

void expirer_destroy(struct expirer *expirer) {
    alarm_destroy(expirer->alarm);
    free(expirer->cursors);
    free(expirer);
}
