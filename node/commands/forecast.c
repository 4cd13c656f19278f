/* LAPSE.FORECAST. */
#include "node/commands/forecast.h"

#include <inttypes.h>
#include <math.h>

#include "node/base/integer.h"
#include "node/base/memory.h"
#include "node/commands/arguments.h"
#include "node/store/forecast.h"

enum { INTERVAL, COUNT, SAMPLES, NUMBER_OPTIONS };

static const struct number_option {
    const char *word, *name;
    int64_t most;
} number_options[NUMBER_OPTIONS] = {
    [INTERVAL] = {"interval", "INTERVAL", 1000000000},
    [COUNT] = {"count", "COUNT", 10000},
    [SAMPLES] = {"samples", "SAMPLES", 1000000},
};

static bool read_number(struct call *call, size_t index, int64_t numbers[NUMBER_OPTIONS]) {
    for (size_t i = 0; i < NUMBER_OPTIONS && index + 1 < call->argc; i++) {
        const struct number_option *option = &number_options[i];
        if (!bytes_is_word(call->argv[index], option->word))
            continue;
        if (integer_parse(call->argv[index + 1], &numbers[i]) && numbers[i] >= 1 &&
            numbers[i] <= option->most)
            return true;
        reply_error(call->reply, "ERR %s takes a number from 1 to %" PRId64, option->name, option->most);
        return false;
    }
    reply_syntax_error(call->reply);
    return false;
}

static bool read_request(struct call *call, struct forecast_request *request) {
    int64_t numbers[NUMBER_OPTIONS] = {[INTERVAL] = 60, [COUNT] = 60, [SAMPLES] = 50000};
    bool is_all = false;
    for (size_t i = 1; i < call->argc; i++) {
        if (bytes_is_word(call->argv[i], "all"))
            is_all = true;
        else if (!read_number(call, i++, numbers))
            return false;
    }
    const struct keyspace *keyspace = call->keyspace;
    *request = (struct forecast_request){.first_db = is_all ? 0 : keyspace->db,
                                         .db_count = is_all ? store_database_count(keyspace->store) : 1,
                                         .now_ms = keyspace->now_ms,
                                         .interval_ms = (uint64_t)numbers[INTERVAL] * 1000,
                                         .interval_count = (size_t)numbers[COUNT],
                                         .samples = (size_t)numbers[SAMPLES]};
    return true;
}

static void reply_tally(struct reply *reply, const struct forecast *forecast,
                        const struct forecast_tally *tally) {
    reply_array(reply, 3);
    reply_integer(reply, llround(tally->keys));
    reply_integer(reply, llround(tally->bytes));
    reply_integer(reply, (int64_t)ceil(forecast_margin(forecast, tally)));
}

void command_forecast(struct call *call) {
    struct forecast_request request;
    if (!read_request(call, &request))
        return;
    struct forecast *forecast = forecast_make(call->keyspace->store, &request, &call->keyspace->random);
    struct reply *reply = call->reply;
    reply_map(reply, 7);
    reply_integer_pair(reply, "time-ms", keyspace_unix_from_deadline(call->keyspace, request.now_ms));
    reply_integer_pair(reply, "interval", (int64_t)(request.interval_ms / 1000));
    reply_integer_pair(reply, "keys", (int64_t)forecast->key_count);
    reply_integer_pair(reply, "covered", (int64_t)forecast->covered_count);
    reply_integer_pair(reply, "exact", forecast->covered_count == forecast->key_count);
    reply_text(reply, "overdue");
    reply_tally(reply, forecast, &forecast->overdue);
    reply_text(reply, "due");
    reply_array(reply, request.interval_count);
    for (size_t i = 0; i < request.interval_count; i++)
        reply_tally(reply, forecast, &forecast->intervals[i]);
    free(forecast);
}
