#include "node/server/evictor.h"

#include "node/base/memory.h"
#include "node/server/access.h"
#include "node/server/clock.h"
#include "node/server/loops/alarm.h"
#include "node/server/server.h"
#include "node/store/eviction.h"

enum { SLICE_US = 1000, STEPS_PER_CLOCK_READING = 4 };

static const struct memory_policy {
    enum eviction_order order;
    enum usage_detail detail;
    bool needs_deadline;
} policies[] = {
    [POLICY_VOLATILE_LRU] = {EVICT_LEAST_USED, DETAIL_FRACTION, true},
    [POLICY_VOLATILE_LFU] = {EVICT_LEAST_USED, DETAIL_FREQUENCY, true},
    [POLICY_VOLATILE_RANDOM] = {EVICT_RANDOM, DETAIL_NONE, true},
    [POLICY_VOLATILE_TTL] = {EVICT_NEAREST_DEADLINE, DETAIL_NONE, true},
    [POLICY_ALLKEYS_LRU] = {EVICT_LEAST_USED, DETAIL_FRACTION, false},
    [POLICY_ALLKEYS_LFU] = {EVICT_LEAST_USED, DETAIL_FREQUENCY, false},
    [POLICY_ALLKEYS_RANDOM] = {EVICT_RANDOM, DETAIL_NONE, false},
    [POLICY_NOEVICTION] = {EVICT_NOTHING, DETAIL_NONE, false},
};

struct evictor {
    struct server *server;
    struct eviction *eviction;
    struct alarm *alarm;
    size_t limit_bytes;
    /* Where the last slice ran out of time; 0 if it did not. The alarm works off that excess, and commands
     * only make up for what they add, so a pipeline does not pay a slice for each of its writes. */
    size_t tolerated_bytes;
};

bool evictor_is_over_limit(const struct evictor *evictor) {
    return store_bytes(evictor->server->store) > evictor->limit_bytes;
}

bool evictor_make_room(struct evictor *evictor) {
    struct server *server = evictor->server;
    size_t goal_bytes =
        evictor->tolerated_bytes > evictor->limit_bytes ? evictor->tolerated_bytes : evictor->limit_bytes;
    if (store_bytes(server->store) <= goal_bytes || !server_may_expire(server))
        return true;
    uint64_t now_ms = server_now_ms(server), end_us = steady_us() + SLICE_US;
    for (unsigned step = 1; store_bytes(server->store) > goal_bytes; step++) {
        if (step % STEPS_PER_CLOCK_READING == 0 && steady_us() >= end_us) {
            evictor->tolerated_bytes = store_bytes(server->store);
            alarm_set(evictor->alarm, 0);
            break;
        }
        if (!eviction_step(evictor->eviction, now_ms))
            return false;
    }
    return true;
}

/* Releasing the lock makes room. */
static void on_alarm(void *context) {
    struct evictor *evictor = context;
    server_lock(evictor->server, LOCK_EXCLUSIVE);
    evictor->tolerated_bytes = 0;
    server_unlock(evictor->server, LOCK_EXCLUSIVE);
}

void evictor_apply_settings(struct evictor *evictor) {
    const struct settings *settings = &evictor->server->settings;
    const struct memory_policy *policy = &policies[settings->maxmemory_policy];
    evictor->limit_bytes = settings->maxmemory > 0 ? (size_t)settings->maxmemory : SIZE_MAX;
    evictor->tolerated_bytes = 0;
    eviction_configure(evictor->eviction, (struct eviction_rules){policy->order, policy->needs_deadline,
                                                                  (size_t)settings->maxmemory_samples});
    store_set_usage_rules(evictor->server->store,
                          (struct usage_rules){policy->detail, (uint64_t)settings->lfu_log_factor,
                                               (uint64_t)settings->lfu_decay_time * 60});
}

struct evictor *evictor_create(struct server *server, struct event_base *home) {
    struct evictor *evictor = memory_allocate(sizeof *evictor);
    *evictor = (struct evictor){
        .server = server,
        .eviction = eviction_create(server->store, steady_us()),
        .alarm = alarm_create(home, on_alarm, evictor),
        .limit_bytes = SIZE_MAX,
    };
    return evictor;
}

void evictor_destroy(struct evictor *evictor) {
    alarm_destroy(evictor->alarm);
    eviction_destroy(evictor->eviction);
    free(evictor);
}
