/* One loop's count of commands, their time and their errors. Its loop changes it under the server's lock held
 * in either way, so a command that holds the lock exclusively may read or change any meter.
 *
 * Reading the clock costs a fifth of a brief command. So a connection's brief commands are timed together, as
 * a run, and share its time equally. */
#pragma once

#include "node/commands/command_table.h"

enum { MAX_RUN_COMMANDS = 64, MAX_ERROR_CODES = 128, ERROR_CODE_BYTES = 32 };

struct command_tally {
    uint64_t calls, spent_ns;
    uint64_t rejected_calls, failed_calls;
};

struct error_tallies {
    size_t count;
    struct error_tally {
        char code[ERROR_CODE_BYTES];
        uint64_t replies;
    } codes[MAX_ERROR_CODES];
};

struct meter {
    bool times_each; /* Something needs to see every command by itself. */
    size_t run_count;
    uint64_t run_started_ns;
    struct command_tally *run[MAX_RUN_COMMANDS];
    struct error_tallies errors;
    struct command_tally tallies[MAX_COMMANDS]; /* By command_index(). */
};

/* Ends the run, and starts the next. Returns the time, by steady_ns(). */
uint64_t meter_lap(struct meter *meter);
/* Likewise. If the call was the whole run, or is_large and its last, it alone is charged. */
void meter_end_run(struct meter *meter, const struct call *last, bool is_large);
/* For a call that has run since meter_lap() gave started_ns. */
void meter_count_timed(struct meter *meter, const struct call *call, uint64_t started_ns);

static inline void meter_count_brief(struct meter *meter, const struct command *command) {
    if (UNLIKELY(meter->run_count == MAX_RUN_COMMANDS))
        meter_lap(meter);
    meter->run[meter->run_count++] = &meter->tallies[command_index(command)];
}

/* Both count the reply at the mark if it is an error: by its code, and against the command. */
void meter_count_error(struct meter *meter, const struct reply *reply, size_t mark);
void meter_count_failure(struct meter *meter, const struct call *call, size_t mark, bool has_run);

/* The rest needs the lock exclusively. */

struct server;

/* Call when the settings or the monitors have changed. */
void meters_adjust(struct server *server);
void meters_reset(struct server *server);
struct command_tally meters_sum_command(const struct server *server, const struct command *command);
void meters_sum_errors(const struct server *server, struct error_tallies *sum);
