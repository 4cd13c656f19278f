#include "node/server/insight/latency.h"

#include <sys/param.h>

#include "node/base/memory.h"
#include "node/server/client.h"
#include "node/server/clock.h"
#include "node/server/commands/common.h"
#include "node/server/server.h"

enum { KEPT_SAMPLES = 160 };

static const char *const event_names[] = {
    [LATENCY_COMMAND] = "command", [LATENCY_FAST_COMMAND] = "fast-command"};

struct sample {
    uint64_t unix_s, worst_ms;
};

struct series {
    size_t count; /* Of all that were ever added. */
    uint64_t worst_ms;
    struct sample ring[KEPT_SAMPLES];
};

struct latency {
    pthread_mutex_t mutex; /* For adding under the shared lock. */
    struct series series[LATENCY_EVENT_COUNT];
};

struct latency *latency_create(void) {
    struct latency *latency = memory_allocate_zeroed(sizeof *latency);
    pthread_mutex_init(&latency->mutex, NULL);
    return latency;
}

static struct sample *latest_of(struct series *series) {
    return &series->ring[(series->count - 1) % KEPT_SAMPLES];
}

void latency_add(struct latency *latency, enum latency_event event, uint64_t spent_ms) {
    struct series *series = &latency->series[event];
    pthread_mutex_lock(&latency->mutex);
    uint64_t unix_s = wall_ms() / 1000;
    if (series->count == 0 || latest_of(series)->unix_s != unix_s)
        series->ring[series->count++ % KEPT_SAMPLES] = (struct sample){.unix_s = unix_s};
    latest_of(series)->worst_ms = MAX(latest_of(series)->worst_ms, spent_ms);
    series->worst_ms = MAX(series->worst_ms, spent_ms);
    pthread_mutex_unlock(&latency->mutex);
}

static struct series *series_of(const struct call *call, size_t event) {
    return &call->client->server->latency->series[event];
}

static void reply_sample(struct reply *reply, const struct sample *sample) {
    reply_integer(reply, (int64_t)sample->unix_s);
    reply_integer(reply, (int64_t)sample->worst_ms);
}

static void command_latest(struct call *call) {
    size_t mark = reply_mark(call->reply), count = 0;
    for (size_t event = 0; event < LATENCY_EVENT_COUNT; event++) {
        struct series *series = series_of(call, event);
        if (series->count == 0)
            continue;
        reply_array(call->reply, 4);
        reply_text(call->reply, event_names[event]);
        reply_sample(call->reply, latest_of(series));
        reply_integer(call->reply, (int64_t)series->worst_ms);
        count++;
    }
    reply_array_at(call->reply, mark, count);
}

static bool is_named(const struct call *call, size_t event) {
    for (size_t i = 2; i < call->argc; i++)
        if (bytes_is_word(call->argv[i], event_names[event]))
            return true;
    return false;
}

static void command_history(struct call *call) {
    size_t event = 0;
    while (event < LATENCY_EVENT_COUNT && !is_named(call, event))
        event++;
    size_t end = event < LATENCY_EVENT_COUNT ? series_of(call, event)->count : 0;
    size_t count = MIN(end, KEPT_SAMPLES);
    reply_array(call->reply, count);
    for (size_t i = end - count; i < end; i++) {
        reply_array(call->reply, 2);
        reply_sample(call->reply, &series_of(call, event)->ring[i % KEPT_SAMPLES]);
    }
}

static void command_reset(struct call *call) {
    int64_t count = 0;
    for (size_t event = 0; event < LATENCY_EVENT_COUNT; event++) {
        if (call->argc == 2 || is_named(call, event)) {
            count += series_of(call, event)->count > 0;
            *series_of(call, event) = (struct series){0};
        }
    }
    reply_integer(call->reply, count);
}

#define LATENCY_FLAGS (CLIENT_STATE_FLAGS | COMMAND_ADMIN | COMMAND_EXCLUSIVE)

static const struct command commands[] = {
    {"latency", NULL, -2, .summary = "Reports on delays of latency-monitor-threshold or more."},
    {"latency|latest", command_latest, 2, LATENCY_FLAGS,
     .summary = "Gives each event's last delay and its worst."},
    {"latency|history", command_history, 3, LATENCY_FLAGS, .syntax = "event",
     .summary = "Gives an event's worst delay in each of the last 160 seconds that had one."},
    {"latency|reset", command_reset, -2, LATENCY_FLAGS, .syntax = "[event ...]",
     .summary = "Forgets the delays of the given events, or of all."},
};

const struct command_family latency_commands = COMMAND_FAMILY("server", commands);
