#include "node/server/insight/meter.h"

#include <ctype.h>

#include "node/server/clock.h"
#include "node/server/insight/latency.h"
#include "node/server/insight/slowlog.h"
#include "node/server/loops/loop.h"
#include "node/server/server.h"

/* A run of brief commands takes less than this. */
enum { LEAST_RUN_THRESHOLD_US = 1000 };

uint64_t meter_lap(struct meter *meter) {
    uint64_t now_ns = steady_ns();
    uint64_t share_ns = meter->run_count > 0 ? (now_ns - meter->run_started_ns) / meter->run_count : 0;
    for (size_t first = 0, end = 0; first < meter->run_count; first = end) {
        struct command_tally *tally = meter->run[first];
        while (end < meter->run_count && meter->run[end] == tally)
            end++;
        tally->calls += end - first;
        tally->spent_ns += (end - first) * share_ns;
    }
    meter->run_count = 0;
    meter->run_started_ns = now_ns;
    return now_ns;
}

void meter_count_timed(struct meter *meter, const struct call *call, uint64_t started_ns) {
    struct server *server = call->client->server;
    struct command_tally *tally = &meter->tallies[command_index(call->command)];
    uint64_t spent_ns = meter_lap(meter) - started_ns;
    tally->calls++;
    tally->spent_ns += spent_ns;

    uint64_t spent_us = spent_ns / 1000;
    /* A negative threshold becomes one that is never reached. */
    if (UNLIKELY(spent_us >= (uint64_t)server->settings.slowlog_log_slower_than))
        slowlog_add(server->slowlog, call, spent_us);
    int64_t threshold_ms = server->settings.latency_monitor_threshold;
    if (UNLIKELY(threshold_ms > 0) && spent_us / 1000 >= (uint64_t)threshold_ms)
        latency_add(server->latency,
                    call->command->flags & COMMAND_FAST ? LATENCY_FAST_COMMAND : LATENCY_COMMAND,
                    spent_us / 1000);
}

void meter_end_run(struct meter *meter, const struct call *last, bool is_large) {
    if (meter->run_count == 0)
        return;
    if ((is_large || meter->run_count == 1) && last->command != NULL &&
        meter->run[meter->run_count - 1] == &meter->tallies[command_index(last->command)]) {
        for (size_t i = 0; i + 1 < meter->run_count; i++)
            meter->run[i]->calls++;
        meter->run_count = 0;
        meter_count_timed(meter, last, meter->run_started_ns);
    } else {
        meter_lap(meter);
    }
}

/* A script can make up codes, so those past the limit go uncounted. */
static void add_error(struct error_tallies *errors, const struct error_tally *added) {
    for (size_t i = 0; i < errors->count; i++) {
        if (strcmp(errors->codes[i].code, added->code) == 0) {
            errors->codes[i].replies += added->replies;
            return;
        }
    }
    if (errors->count < MAX_ERROR_CODES)
        errors->codes[errors->count++] = *added;
}

static bool is_error_at(const struct reply *reply, size_t mark) {
    return !reply->overflowed && mark < reply->out.size && reply->out.data[mark] == '-';
}

void meter_count_error(struct meter *meter, const struct reply *reply, size_t mark) {
    if (!is_error_at(reply, mark))
        return;
    const char *text = reply->out.data + mark + 1;
    struct error_tally error = {.replies = 1};
    for (size_t i = 0; i + 1 < sizeof error.code && text[i] != ' ' && text[i] != '\r'; i++)
        error.code[i] = isalnum((unsigned char)text[i]) ? text[i] : '_';
    add_error(&meter->errors, &error);
}

void meter_count_failure(struct meter *meter, const struct call *call, size_t mark, bool has_run) {
    if (call->command == NULL || !is_error_at(call->reply, mark))
        return;
    struct command_tally *tally = &meter->tallies[command_index(call->command)];
    tally->failed_calls += has_run;
    tally->rejected_calls += !has_run;
}

void meters_adjust(struct server *server) {
    bool times_each = server->monitors.size > 0 ||
                      (uint64_t)server->settings.slowlog_log_slower_than < LEAST_RUN_THRESHOLD_US;
    for (size_t i = 0; i < server->loop_count; i++)
        server->loops[i]->meter.times_each = times_each;
}

void meters_reset(struct server *server) {
    for (size_t i = 0; i < server->loop_count; i++) {
        struct meter *meter = &server->loops[i]->meter;
        meter->errors.count = 0;
        memset(meter->tallies, 0, sizeof meter->tallies);
    }
}

struct command_tally meters_sum_command(const struct server *server, const struct command *command) {
    struct command_tally sum = {0};
    for (size_t i = 0; i < server->loop_count; i++) {
        const struct command_tally *tally = &server->loops[i]->meter.tallies[command_index(command)];
        sum.calls += tally->calls;
        sum.spent_ns += tally->spent_ns;
        sum.rejected_calls += tally->rejected_calls;
        sum.failed_calls += tally->failed_calls;
    }
    return sum;
}

void meters_sum_errors(const struct server *server, struct error_tallies *sum) {
    sum->count = 0;
    for (size_t i = 0; i < server->loop_count; i++) {
        const struct error_tallies *errors = &server->loops[i]->meter.errors;
        for (size_t j = 0; j < errors->count; j++)
            add_error(sum, &errors->codes[j]);
    }
}
